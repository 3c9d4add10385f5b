import numpy as np
import pytest

from benchmarks import watching
from sacmt5.evidence.sequential import (
    Promise,
    evidence_of_decay,
    evidence_of_gain,
    without_selection,
)
from tests.watch.made_up import noise

FEW = {"count": 300, "seed": 5}


@pytest.mark.parametrize("kind", watching.NOISES)
@pytest.mark.parametrize(("sharpe", "test_years"), [(1, 2), (4, 2)])
def test_daily_looks_for_two_years_seldom_raise_a_false_alarm(kind, sharpe, test_years):
    assert max(watching.false_alarms(kind, sharpe, test_years, **FEW)) <= 0.05


@pytest.mark.parametrize("kind", watching.NOISES)
def test_nor_do_they_often_confirm_what_is_not_there(kind):
    assert watching.false_proofs(kind, **FEW) <= 0.04


def test_a_strong_edge_that_dies_is_noticed_even_after_a_good_year():
    promise, later = watching.accounts(watching.normal, 3, test_years=5, years=5, **FEW)
    first_year = 3 / np.sqrt(260) * (np.arange(5 * 260) < 260)
    assert np.median(watching.years_to_alarm(promise, later)) < 1.5
    assert np.median(watching.years_to_alarm(promise, later + first_year)) < 1 + 2.5


def test_a_gain_of_one_deviation_pays_the_mean_stake():
    # The stakes are 0.04, 0.08 and 0.16.
    assert evidence_of_gain(np.array([2.0]), deviation=2) == pytest.approx([1 + 0.28 / 3])


def test_later_days_change_no_earlier_evidence():
    promise, daily = Promise.of(noise(500) + 0.2, tries=1), noise(100, seed=1)
    np.testing.assert_allclose(
        evidence_of_decay(daily, promise)[:40], evidence_of_decay(daily[:40], promise)
    )


def test_a_test_that_barely_passed_promises_little_and_a_clear_one_all():
    assert without_selection(2.0, hurdle=1.96) == 0
    assert without_selection(6.0, hurdle=1.96) == pytest.approx(6, abs=0.04)
    daily = noise(400) + 0.18
    assert Promise.of(daily, tries=100).mean < Promise.of(daily, tries=1).mean / 2


def test_a_flat_test_or_a_flat_account_is_no_evidence():
    flat = np.zeros(500)
    assert evidence_of_decay(flat, Promise.of(flat, tries=1)) == pytest.approx(1)
    assert evidence_of_decay(flat, Promise.of(noise(500) + 0.3, tries=1)).max() < 3

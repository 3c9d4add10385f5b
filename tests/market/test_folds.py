from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from sacmt5.history.load import History
from sacmt5.market.folds import first_days, first_test_bar
from sacmt5.market.simulated import no_signal, simulate_bars
from sacmt5.runs.split import held_back
from sacmt5.steps.settings import DEFAULTS, load_settings
from tests.markets import experiment_of, with_dip


def weekdays(years):
    days = np.arange("2010-01-04", "2110", dtype="datetime64[D]")[: round(365.25 * years)]
    return days[np.is_busday(days)]


@pytest.mark.parametrize("years", [3.4, 5, 7.4, 7.6, 10, 12.6, 22, 60])
def test_most_of_a_long_history_is_tested_in_yearly_folds(years):
    days = weekdays(years)
    bar = first_test_bar(days, None, 40)
    assert 0.7 <= 1 - bar / len(days) <= 0.87
    *folds, last = first_days(days, bar, None)
    assert all(360 <= step.days <= 370 for step in np.diff(folds))
    assert last == days[-1] + 1


def test_a_short_history_has_one_split_and_more_months_move_no_fold():
    assert first_days(weekdays(1.2), first_test_bar(weekdays(1.2), None, 40), None) == (
        date(2010, 10, 22),
        date(2011, 3, 18),
    )
    shorter, longer = (
        first_days(days, first_test_bar(days, None, 40), None)
        for days in map(weekdays, (9.2, 10.9))
    )
    assert shorter[:-1] == longer[:-2]


@pytest.mark.parametrize(
    "settings",
    [
        DEFAULTS.changed(walk_forward=0),
        DEFAULTS.changed(walk_forward=1),
        load_settings("article"),
        held_back(DEFAULTS),
    ],
)
def test_one_split_tests_the_last_third(settings):
    experiment = experiment_of(
        History(symbol="EURUSD", bars=simulate_bars(years=2.5).bars), settings
    )
    assert len(experiment.fold_days) == 2
    assert 0 <= len(experiment.tests[0]) - 15_600 / 3 < 24


def test_a_dip_that_begins_later_is_guarded_once_a_fold_has_learned_it():
    plain = simulate_bars(no_signal, years=4).bars
    dipped, later = with_dip(plain, 60, hours=(23, 0, 1)), plain.time >= np.datetime64("2016-02-01")
    prices = {
        name: np.where(later, getattr(dipped, name), getattr(plain, name))
        for name in ("open", "low", "close")
    }
    market = experiment_of(
        History(symbol="EURUSD", bars=replace(plain, **prices)), DEFAULTS
    ).markets[0]
    assert (market.guarded_hours, market.later_guards) == (
        (0, 1),
        ((date(2017, 1, 5), (0, 1, 23)),),
    )
    at_23 = market.bars.hour == 23
    assert (market.frozen[at_23] == (market.bars.time[at_23] >= np.datetime64("2017-01-05"))).all()
    assert not market.until(market.first_bar_from(date(2017, 1, 5))).later_guards

"""A run's config.toml repeats the run on the same bars, and learns from newer ones."""

import json
from datetime import date
from pathlib import Path

import pytest

from sacmt5.errors import UserError
from sacmt5.history.load import History
from sacmt5.market.simulated import simulate_bars
from sacmt5.steps.settings import load_settings
from tests.markets import experiment_of

REFERENCE = Path(__file__).parents[2] / "models" / "reference"
NEW = History(symbol="EURUSD", bars=simulate_bars(years=0.6).bars)
TO_DATE = date(2015, 6, 2)
USED = int((NEW.bars.time.astype("datetime64[D]") <= TO_DATE).sum())


@pytest.fixture(params=[("today", 0), ("today", 240), ("0.1.0", 0), ("0.1.0", 240)], ids=str)
def old(request, tmp_path):
    """The old history, its experiment, and the config.toml that a release wrote for it."""
    release, left_out = request.param
    history = History(symbol="EURUSD", bars=NEW.bars[: USED + left_out])
    experiment = experiment_of(history, load_settings(to_date=TO_DATE))
    settings = experiment.settings
    if release == "0.1.0":
        settings = settings.model_copy(update={"cutoff": None, "money_currency": None})
        summary = json.loads((REFERENCE / "summary.json").read_bytes())
        summary["versions"]["sacmt5"] = release
        summary["tested"]["last"] = "2015-06-02T23:00:00"
        summary["notes"] = ["The 240 bars after 2015-06-02 were left out."] if left_out else []
        (tmp_path / "summary.json").write_text(json.dumps(summary))
    (tmp_path / "config.toml").write_text(settings.to_toml())
    return history, experiment, tmp_path / "config.toml"


def test_the_same_bars_repeat_the_run_and_newer_ones_are_learned(old):
    history, experiment, config = old
    assert (
        experiment_of(history, load_settings(config=config)).fingerprint == experiment.fingerprint
    )
    retrained = experiment_of(NEW, load_settings(config=config))
    assert (len(retrained.markets[0].bars), retrained.settings.to_date) == (len(NEW.bars), None)
    assert "pass --to 2015-06-02" in retrained.notes[0]


def test_a_date_that_the_user_gave_holds(old):
    _, _, config = old
    assert experiment_of(NEW, load_settings(config=config, to_date=TO_DATE)).tests[0].stop == USED

    mine = config.with_name("mine.toml")
    mine.write_text("to_date = 2015-06-02")
    assert experiment_of(NEW, load_settings(config=mine)).tests[0].stop == USED

    config.write_text(config.read_text().replace("2015-06-02", "2015-06-16", 1))
    assert experiment_of(NEW, load_settings(config=config)).tests[0].stop == USED + 240


def test_a_runs_dollars_are_not_taken_for_euros(old):
    _, _, config = old
    euros = {"account_currency": "EUR"}
    with pytest.raises(UserError, match="are in USD, and this account is in EUR"):
        experiment_of(NEW, load_settings(config=config, contract=euros))
    as_advised = config.read_text().replace('money_currency = "USD"', "")
    config.write_text(f'money_currency = "EUR"\n{as_advised}')
    assert (
        experiment_of(NEW, load_settings(config=config, contract=euros)).markets[0].rules.deposit
        == 10_000
    )

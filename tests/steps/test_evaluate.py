"""A run meets other files, symbols and accounts, and is never silently given the wrong terms."""

import os
import shutil
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from sacmt5.cli.main import app
from sacmt5.errors import UserError
from sacmt5.evidence.ledger import count_try
from sacmt5.files import new_folder, require_unused
from sacmt5.history.clock import parse_clock
from sacmt5.history.load import History, load_history, write_bars
from sacmt5.steps.evaluate import evaluate
from sacmt5.steps.evaluate.inherited import inherit
from sacmt5.steps.export import export_run
from sacmt5.steps.run_folder import open_run
from sacmt5.steps.settings import load_settings
from tests.command import sacmt5
from tests.markets import experiment_of

PRICES = ("open", "high", "low", "close")
SHORT_SWAP = "swap_short_points_per_night"


@pytest.fixture(scope="module")
def bars(trained_bars_file):
    """The last month or so of the run's test, with five digits."""
    return scaled(load_history(trained_bars_file).bars[-720:], 1, digits=5)


@pytest.fixture
def run_with(trained_run, tmp_path, monkeypatch):
    """A copy of the run, as if it had been trained with the broker's own costs."""
    monkeypatch.setenv("SACMT5_HOME", str(tmp_path / "home"))

    def copy(**changes):
        folder = shutil.copytree(trained_run.folder, tmp_path / "run")
        broker = {"commission_per_lot_per_side": 3.5, SHORT_SWAP: 1.25}
        costs = trained_run.summary.costs.model_copy(update=broker)
        # The run would bring along whatever other tests tried before it was trained.
        changes["significance"] = trained_run.summary.significance.model_copy(update={"tries": 1})
        summary = trained_run.summary.with_terms(costs=costs).model_copy(update=changes)
        (folder / "summary.json").write_text(summary.model_dump_json(), "utf-8")
        return folder

    return copy


def scaled(bars, factor, *, digits):
    return replace(bars, **{name: (getattr(bars, name) * factor).round(digits) for name in PRICES})


def test_a_nameless_file_on_another_clock_keeps_the_runs_terms(run_with, bars, tmp_path):
    run = run_with()
    write_bars(bars, tmp_path / "new data.csv", parse_clock("UTC"))
    nameless = evaluate(run, tmp_path / "new data.csv", tmp_path / "a").summary
    named = evaluate(run, History(symbol="EURUSD", bars=bars), tmp_path / "b").summary
    assert (nameless.contract.symbol, nameless.clock.name) == ("EURUSD", "UTC")
    assert nameless.costs.swap_short_points_per_night == 1.25
    assert nameless.test == named.test
    assert "taken as the run's" in nameless.notes[0]
    assert "Pass --symbol before" not in " ".join(nameless.notes)


@pytest.mark.parametrize(("name", "point"), [("XAUUSD_H1", 0.01), ("data", 0.01), ("EURUSD", 1e-4)])
def test_other_digits_never_get_the_runs_points_but_keep_its_commission(
    run_with, bars, tmp_path, name, point
):
    other = scaled(bars, 2000, digits=2) if point == 0.01 else scaled(bars, 1, digits=4)
    write_bars(replace(other, spread_points=other.open * 0 + 2), tmp_path / f"{name}.csv")
    found = evaluate(run_with(), tmp_path / f"{name}.csv", tmp_path / "out").summary
    assert found.contract.point == point
    assert found.costs.swap_short_points_per_night is None
    assert found.costs.commission_per_lot_per_side == 3.5
    assert "their own terms" in " ".join(found.notes)


def test_a_pulled_swap_beats_the_one_that_the_run_had(run_with, trained_run, bars, tmp_path):
    pulled = trained_run.summary.contract.model_copy(
        update={SHORT_SWAP: -9.0, "swap_long_points_per_night": 1}
    )
    history = History(symbol="EURUSD", bars=bars, known_contract=pulled)
    costs = evaluate(run_with(), history, tmp_path / "out").summary.costs
    assert (costs.swap_short_points_per_night, costs.commission_per_lot_per_side) == (-9, 3.5)


def test_a_config_sets_a_prop_account_and_that_is_not_another_try(run_with, bars, tmp_path):
    run, history, config = run_with(), History(symbol="EURUSD", bars=bars), tmp_path / "prop.toml"
    config.write_text("[rules]\ndeposit = 50\nmax_drawdown_percent = 10\n")
    evaluate(run, history, tmp_path / "plain")
    prop = evaluate(run, history, tmp_path / "prop", config=config, rules={"deposit": 1e5}).summary
    assert (prop.rules.deposit, prop.rules.max_drawdown_percent) == (1e5, 10)
    assert prop.significance.tries == 1
    assert prop.notes[-1].endswith("inputs for: deposit, max_drawdown_percent.")

    smaller = {"contract": {"units_per_lot": 10_000, "lot_step": 0.1}, "rules": {"deposit": 1e5}}
    tenth = evaluate(run, history, tmp_path / "tenth", **smaller).summary
    assert tenth.test.gross_money == pytest.approx(prop.test.gross_money)


def test_a_runs_own_test_again_is_a_try_only_at_lower_costs(
    run_with, trained_run, trained_bars_file, tmp_path
):
    run, history, summary = run_with(), load_history(trained_bars_file), trained_run.summary
    experiment = experiment_of(history, load_settings(config=run / "config.toml"))
    count_try(experiment.markets, experiment.tests, summary.models_sha256)
    next_day = summary.tested.first.date() + timedelta(days=1)

    def tries(name, **changes):
        costs = summary.costs.model_dump() | changes.pop("costs")
        found = evaluate(run, history, tmp_path / name, from_date=next_day, costs=costs, **changes)
        return found.summary.significance.tries

    assert tries("a", costs={"commission_per_lot_per_side": 2}, rules={"risk_percent": 3}) == 1
    assert tries("b", costs={"spread_points": 1}) == 2


@pytest.mark.parametrize("source", ["file", "pulled in dollars", "pulled in euros"])
def test_an_account_in_euros_converts_every_sum_of_money(
    run_with, trained_run, bars, tmp_path, source
):
    run, rate, asked = run_with(), 1 / bars.close[-1], {"account_currency": "eur"}
    history = History(symbol="EURUSD", bars=bars)
    dollars = evaluate(run, history, tmp_path / "usd").summary
    terms = trained_run.summary.contract.model_copy(update={"assumed": ()})
    if source == "pulled in euros":
        terms = terms.model_copy(update={"account_currency": "EUR", "account_per_quote": rate})
        asked = {}
    if source != "file":
        history = replace(history, known_contract=terms)
    euros = evaluate(run, history, tmp_path / "eur", contract=asked).summary
    assert euros.contract.account_currency == "EUR"
    # Each day has its own rate.
    assert euros.test.net_money == pytest.approx(dollars.test.net_money * rate, rel=0.02)
    assert euros.symbols[0].rate_path == ((0, -1),)
    assert euros.costs.commission_per_lot_per_side == pytest.approx(3.5 * rate)
    assert euros.rules.deposit == pytest.approx(10_000 * rate)
    assert euros.significance.tries == 1
    assert "are converted at" in " ".join(euros.notes)


def test_an_old_run_on_an_index_has_its_euros_converted(trained_run, bars):
    old = trained_run.summary.contract.model_copy(update={"symbol": "GER40"})
    trained = trained_run.summary.with_terms(contract=old)
    found = inherit(
        replace(trained_run, summary=trained),
        trained.symbols[0],
        History(symbol="DE40", bars=bars),
        load_settings(),
    )
    assert found.contract.account_per_quote == pytest.approx(1 / 0.9)


@pytest.mark.parametrize("guard", [False, True])
def test_the_guard_is_the_one_in_the_models(run_with, trained_run, bars, tmp_path, guard):
    run = run_with(rules=trained_run.summary.rules.model_copy(update={"rollover_guard": guard}))
    history = History(symbol="EURUSD", bars=bars)
    with pytest.raises(UserError, match=f"trained with rules.rollover_guard = {guard}".lower()):
        evaluate(run, history, tmp_path / "out", rules={"rollover_guard": not guard})


def test_a_weekday_run_is_not_judged_on_weekends(run_with, bars, tmp_path):
    every_hour = replace(bars, time=bars.time[0] + np.arange(len(bars)) * np.timedelta64(1, "h"))
    with pytest.raises(UserError, match="neither sees nor trades them"):
        evaluate(run_with(), History(symbol="EURUSD", bars=every_hour), tmp_path / "out")


@pytest.mark.parametrize("demo", [False, True])
def test_format_1s_learned_dates_are_named_unless_the_run_was_simulated(
    run_with, trained_run, bars, tmp_path, demo
):
    learned = trained_run.summary.learned.model_copy(update={"last": bars.time[300].item()})
    run = run_with(simulated=demo, learned=learned, folds=())
    found = evaluate(run, History(symbol="EURUSD", bars=bars), tmp_path / "out").summary
    next_day = bars.time[300].astype("datetime64[D]") + 1
    assert not found.simulated
    assert (f"--from {next_day}" in " ".join(found.notes)) != demo
    assert ("learned from 61 of these bars" in " ".join(found.reasons)) != demo


def test_export_writes_the_same_run_again_without_noise(trained_run, tmp_path):
    copy = shutil.copytree(trained_run.folder, tmp_path / "run")
    shutil.rmtree(copy / "MQL5")
    loud = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}
    assert sacmt5("export", copy, env=loud).stderr.splitlines() == ["Exporting to ONNX ..."]
    assert open_run(copy).models().sha256() == trained_run.summary.models_sha256


def test_an_evaluation_is_not_taken_for_a_damaged_run(trained_run, tmp_path):
    shutil.copy(trained_run.folder / "summary.json", tmp_path)
    for use in (export_run, lambda folder: open_run(folder).models()):
        with pytest.raises(UserError, match="holds an evaluation"):
            use(tmp_path)


@pytest.mark.parametrize(
    "command",
    [
        "train XAUUSD_H1.csv",
        "train data.csv --symbol XAUUSD",
        "evaluate run GOLD_H1.csv --out out",
        "sweep XAUUSD_H1.csv --out out --trials 2",
        "run XAUUSD",
    ],
)
def test_another_symbols_config_is_refused(tmp_path, command):
    (tmp_path / "config.toml").write_text('symbol = "EURUSD"')
    done = CliRunner().invoke(app, [*command.split(), "--config", str(tmp_path / "config.toml")])
    assert "is for EURUSD, and these bars are" in str(done.exception)


def test_an_out_that_would_fail_at_the_end_is_refused_at_the_start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match="working folder"):
        require_unused(Path())
    Path("file").touch()
    with pytest.raises(UserError, match="not a folder that you can write in"):
        require_unused(Path("file", "run"))
    Path("empty").mkdir()
    with new_folder(Path("empty")) as draft:
        (draft / "summary.json").touch()
    assert Path("empty", "summary.json").is_file()


def test_a_format_1_run_does_not_hand_down_the_swap_that_it_assumed(bars):
    old = Path(__file__).parents[1] / "format1" / "run"
    assert open_run(old).summary.costs.swap_long_points_per_night is not None
    costs = inherit(
        run := open_run(old),
        run.summary.symbols[0],
        History(symbol="EURUSD", bars=bars),
        load_settings(),
    ).costs
    assert (costs.swap_long_points_per_night, costs.spread_floor_bp) == (None, None)

import json
import shutil
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from sacmt5.errors import UserError
from sacmt5.history.load import History, load_history
from sacmt5.market.simulated import simulate_bars
from sacmt5.steps.evaluate import evaluate
from sacmt5.steps.run_folder import open_run
from sacmt5.steps.settings import load_settings
from sacmt5.steps.train import train
from tests.markets import changed_from


def positions(run):
    return pd.read_csv(run.folder / "positions.csv", index_col="time", parse_dates=True)


def settings_of(run, **overrides):
    return load_settings(config=run.folder / "config.toml", **overrides)


def test_a_run_keeps_the_contract(trained_run):
    summary = json.loads((trained_run.folder / "summary.json").read_text("utf-8"))
    assert summary["format"] == 2
    assert summary["significance"]["low"] > 0  # Its bars have an edge far above luck.
    assert summary["test"]["trades"] > 500
    assert {"sharpe", "net_return"} <= summary["test"].keys()
    assert (summary["learned"]["bars"], summary["tested"]["bars"]) == (
        12_480,
        4176,
    )  # From the start of a day.
    held = positions(trained_run)
    assert list(held) == ["position", "stopped", "symbol", "lots"]
    assert len(held) == 4176
    assert held["position"].between(-1, 1).all()
    names = {path.name for path in trained_run.folder.rglob("*")}
    assert {f"EURUSD_H1_D1_{role}.onnx" for role in ("actor", "critic1", "critic2")} <= names
    assert {"config.toml", "report.html", "MQL5"} <= names


def test_tensorboard_has_each_curve(trained_run):
    events = EventAccumulator(str(trained_run.folder / "tensorboard")).Reload()
    wanted = {
        "critic_loss",
        "actor_loss",
        "q1",
        "q2",
        "temperature",
        "entropy",
        "validation_sharpe",
    }
    assert wanted <= set(events.Tags()["scalars"])
    assert [event.step for event in events.Scalars("q1")] == [100, 200, 300, 400]


@pytest.mark.parametrize("first_changed", [11_000, pytest.param(9000, marks=pytest.mark.slow)])
def test_changing_later_bars_changes_later_positions_and_no_earlier_one(
    trained_run, trained_bars_file, tmp_path, first_changed
):
    bars = load_history(trained_bars_file).bars
    factors = np.exp(np.random.default_rng(0).normal(0, 1e-3, len(bars)))
    history = History(symbol="EURUSD", bars=changed_from(bars, first_changed, factors))
    before = positions(trained_run)["position"]
    after = positions(train(history, tmp_path, settings_of(trained_run)))["position"]
    earlier = before.index <= bars.time[first_changed]
    assert before[earlier].diff().ne(0).sum() > 200
    assert before[earlier].equals(after[earlier])
    assert before[~earlier].ne(after[~earlier]).mean() > 0.5


def test_each_fold_is_reported_and_the_last_learned_every_bar(trained_run):
    *tested, last = trained_run.summary.folds
    assert [str(fold.first_day) for fold in (*tested, last)] == [
        "2016-05-03",
        "2016-09-01",
        "2016-12-31",
    ]
    assert (last.learned_bars, last.test) == (12_480, None)
    assert sum(fold.test.net_return for fold in tested) == pytest.approx(
        trained_run.summary.test.net_return
    )
    held = positions(trained_run)["lots"].abs()
    assert held["2016-09-01":].mean() == pytest.approx(tested[1].mean_lots, rel=0.25)


def test_evaluate_repeats_the_test_and_is_flat_before_it(trained_run, trained_bars_file, tmp_path):
    whole = evaluate(trained_run.folder, trained_bars_file, tmp_path / "whole")
    held, tested = positions(whole), positions(trained_run)
    assert held[-len(tested) :].equals(tested)
    assert len(held) > 12_000 and not held["lots"][: -len(tested)].any()
    assert (whole.summary.test, whole.summary.folds) == (
        trained_run.summary.test,
        trained_run.summary.folds,
    )
    assert (whole.folder / "report.html").is_file()

    early = evaluate(
        trained_run.folder, trained_bars_file, tmp_path / "early", to_date="2015-12-31"
    )
    assert (early.summary.test.trades, early.summary.verdict) == (0, "inconclusive")
    assert "flat before 2016-05-03" in " ".join(early.summary.notes)

    dates = {"from_date": "2016-06-01", "to_date": "2016-10-31"}
    wide = evaluate(
        trained_run.folder,
        trained_bars_file,
        tmp_path / "wide",
        costs={"spread_points": 90},
        **dates,
    )
    assert wide.summary.tested.first == datetime(2016, 6, 1)
    assert wide.summary.tested.last == datetime(2016, 10, 31, 23)
    assert wide.summary.test.net_return < 0


def test_the_article_preset_has_its_shapes_states_and_tables(tmp_path):
    bars = simulate_bars(lambda past, hour: 0.6 * np.sign(past[-1]), years=0.5).bars
    settings = load_settings(
        "article", sac={"updates": 200, "batch_size": 128}, rules={"max_lots": 0.05}
    )
    run = train(History(symbol="EURUSD", bars=bars), tmp_path, settings)
    with np.load(run.folder / "weights.npz") as weights:
        kernels = [
            weights[f"{role}/{n}"].shape[2:] for role in ("actor", "critic1") for n in range(3)
        ]
    assert kernels == [(256, 1), (256, 256), (6, 256), (256, 4), (256, 256), (1, 256)]
    assert run.summary.models["actor"].output.shape == (1, 7)
    assert set(positions(run)["position"]) <= {-1, 0, 1}
    assert run.summary.test.sharpe > 10

    states = pd.read_csv(run.folder / "states.csv")
    after_up, _, after_down = states.groupby(states["<STATE>"] // 3)["<REWARD>"].mean()
    assert after_up > 0.3 > -0.3 > after_down
    report = (run.folder / "report.html").read_text("utf-8")
    assert report.count("H1 down, D1 flat") >= 3
    assert "only 5 lot steps" in " ".join(run.summary.notes)


def test_a_nan_loss_stops_the_run_and_exports_nothing(trained_run, trained_bars_file, tmp_path):
    settings = settings_of(trained_run, sac={"learning_rate": 1e30, "automatic_alpha": False})
    with pytest.raises(UserError, match=r"NaN.*Lower sac\.learning_rate"):
        train(trained_bars_file, tmp_path / "run", settings)
    assert not list(tmp_path.iterdir())


def test_a_run_is_never_overwritten(trained_run, trained_bars_file):
    with pytest.raises(UserError, match="never overwritten"):
        train(trained_bars_file, trained_run.folder)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:200], "is damaged"),
        (lambda text: "[]", "is damaged"),
        (lambda text: text.replace('"verdict"', '"verdikt"'), "is damaged"),
        (lambda text: text.replace('"format": 2', '"format": 3'), "Upgrade sacmt5"),
    ],
)
def test_a_damaged_or_newer_run_gets_a_clear_message(trained_run, tmp_path, spoil, message):
    summary = shutil.copy(trained_run.folder / "summary.json", tmp_path / "summary.json")
    summary.write_text(spoil(summary.read_text("utf-8")), "utf-8")
    with pytest.raises(UserError, match=message):
        open_run(tmp_path)

"""`--policy`: a rule, a baseline or a user's model, through the same steps as a trained agent."""

import shutil
from dataclasses import replace

import gymnasium
import numpy as np
import onnx
import pandas as pd
import pytest

from sacmt5.errors import UserError
from sacmt5.export.stages import policies_of
from sacmt5.history.load import History
from sacmt5.history.timeframes import TIMEFRAMES
from sacmt5.market.features import NAMES
from sacmt5.market.policies import BandPolicy
from sacmt5.market.simulated import simulate_bars
from sacmt5.steps.evaluate import evaluate
from sacmt5.steps.export import export_run
from sacmt5.steps.library import ENVIRONMENT, judge_policy, stamp_model
from sacmt5.steps.run_folder import TREE
from sacmt5.steps.settings import load_settings
from sacmt5.steps.train import train
from tests.export.user_models import linear_model
from tests.markets import experiment_of


def mornings_rise_and_moves_fade(past, hour):
    return 0.2 * (8 <= hour < 12) - 0.13 * np.tanh(past[-8:].sum() / 8**0.5)


BARS = simulate_bars(mornings_rise_and_moves_fade, years=0.6, seed=2).bars
HISTORY = History(symbol="EURUSD", bars=BARS)
RULE = "-move(close, 8) / 2"


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("SACMT5_HOME", str(tmp_path / "home"))


def judged(policy, out, history=HISTORY, **settings):
    return train(history, out, load_settings(policy=policy, **settings))


def positions(run):
    return pd.read_csv(run.folder / "positions.csv", index_col="time", parse_dates=True)["position"]


def assert_evaluates_and_exports_alike(run, tmp_path):
    again = evaluate(
        run.folder, HISTORY, tmp_path / "again", from_date=run.summary.tested.first.date()
    )
    pd.testing.assert_series_equal(positions(again), positions(run))
    assert again.summary.significance.tries == run.summary.significance.tries
    assert again.summary.verdict == run.summary.verdict
    shutil.rmtree(run.folder / TREE)
    assert export_run(run.folder).models().sha256() == run.summary.models_sha256


def test_a_rule_holds_its_value_in_whole_steps_and_never_trades_in_the_rollover(tmp_path):
    rule = "where(hour < 2, -1, where(close > open, 3, -0.26))"
    run = judged(rule, tmp_path / "run", rules={"stop_loss_percent": 0, "max_lots": 0.1})
    held, first = positions(run), len(BARS) - run.summary.tested.bars
    expected = pd.Series(np.where(BARS.close > BARS.open, 1, -0.3)[first - 1 : -1], held.index)
    by_day = (held.index.hour > 2) & (held.index.hour < 24)
    assert held[by_day].tolist() == expected[by_day].tolist()
    assert (held.diff().dropna()[lambda moves: moves.index.hour < 2] == 0).all()

    market = experiment_of(HISTORY, load_settings(policy=rule)).markets[0]
    midnight = first + int(np.argmax(BARS.hour[first:] == 0))
    assert run.models().actor(market.rows.at(midnight, 4, 10))[0] == pytest.approx(0.4)
    assert isinstance(
        policies_of(run.models().actor, [market], [range(first, first + 9)])[0].exact(market),
        BandPolicy,
    )
    assert list(run.summary.models) == ["actor"]
    assert rule.replace("<", "&lt;").replace(">", "&gt;") in (run.folder / "report.html").read_text(
        "utf-8"
    )


def test_each_idea_is_a_try_and_a_rule_is_evaluated_and_exported_like_any_run(tmp_path):
    ideas = (RULE, "-move(close, 12) / 2", f" {RULE} ")
    runs = [judged(rule, tmp_path / str(index)) for index, rule in enumerate(ideas)]
    assert [run.summary.significance.tries for run in runs] == [1, 2, 2]
    assert runs[0].summary.test.sharpe > 1
    assert_evaluates_and_exports_alike(runs[2], tmp_path)


@pytest.mark.parametrize(
    ("name", "timeframe"),
    [
        ("ridge", "H1"),
        ("hour_of_day", "H1"),
        ("momentum", "M15"),
        ("reversal", "D1"),
        *(
            pytest.param(*pair, marks=pytest.mark.slow)
            for pair in [("ridge", "D1"), ("ridge", "H4"), ("momentum", "D1"), ("reversal", "H1")]
        ),
        pytest.param("buy_and_hold", "H1", marks=pytest.mark.slow),
    ],
)
def test_an_exported_baseline_trades_what_the_baseline_traded(name, timeframe, tmp_path):
    bars = simulate_bars(years=1.6).bars if timeframe in ("H4", "D1") else BARS
    if timeframe == "M15":
        days = pd.bdate_range("2015-01-05", periods=len(BARS) // 96 + 1).to_numpy("M8[s]")
        time = (days[:, None] + np.arange(96) * 900).ravel()[: len(BARS)]
        bars = replace(BARS, time=time, timeframe=TIMEFRAMES["M15"])
    rules = {"stop_loss_percent": 0 if name == "buy_and_hold" else 0.3, "max_lots": 0.1}
    history = History(symbol="EURUSD", bars=bars)
    run = judged(name, tmp_path / "run", history, timeframe=timeframe, walk_forward=2, rules=rules)
    baseline = run.summary.baselines[name]
    assert baseline.trades
    assert run.summary.test.model_dump(include=set(type(baseline).model_fields)) == dict(baseline)
    if name == "ridge" and timeframe == "H1":
        assert_evaluates_and_exports_alike(run, tmp_path)
        whole = evaluate(run.folder, history, tmp_path / "whole")
        assert whole.summary.tested == run.summary.tested
        assert not positions(whole)[: run.summary.tested.first].iloc[:-1].any()


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ("smaa(close, 20)", r"(?s)The policy.*sma.*\^"),
        ("__import__('os').getcwd()", "The policy"),
        ("rigde", "Did you mean ridge"),
        ("sac.zip", "only as an .onnx file"),
        ("missing.onnx", "no model file missing.onnx"),
        (" ", "The setting policy"),
    ],
)
def test_a_wrong_policy_is_refused_and_nothing_is_written(policy, message, tmp_path):
    with pytest.raises(UserError, match=message):
        judged(policy, tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
def test_the_deepest_rule_that_is_allowed_exports(tmp_path):
    assert judged("log(" * 48 + "close" + ")" * 48, tmp_path / "run").summary.policy.kind == "rule"


def test_a_rules_test_starts_only_once_its_longest_window_is_full():
    experiment = experiment_of(HISTORY, load_settings(policy="close > sma(D1.close, 120)"))
    assert 120 * 24 <= experiment.markets[0].first_bar < experiment.tests[0].start < 140 * 24
    with pytest.raises(UserError, match="The longest window takes 3,744 of these 3,744 bars"):
        experiment_of(HISTORY, load_settings(policy="close > sma(D1.close, 200)"))


WEIGHTS = np.zeros(len(NAMES) + 6, np.float32)
WEIGHTS[[NAMES.index("8 h move"), -4, -2, -1]] = -0.4, 0.1, 0.2, 0.5


def model_file(folder, weights=WEIGHTS, **changes):
    onnx.save(linear_model(weights, **changes), path := folder / "mine.onnx")
    return path


def environment(history=HISTORY, **settings):
    return gymnasium.make(ENVIRONMENT, bars=history, settings=load_settings(**settings))


def test_a_stamped_model_trades_as_in_its_environment_and_only_on_the_bars_held_back(
    tmp_path, monkeypatch
):
    env, path = environment(test_share=0.25), model_file(tmp_path)
    stamp_model(env, path, lambda observation: observation @ WEIGHTS)
    books = judge_policy(env, lambda observation: observation @ WEIGHTS).books
    monkeypatch.setenv("SACMT5_HOME", str(tmp_path / "another machine"))
    run = judged(path, tmp_path / "run", test_share=0.6)
    assert run.summary.tested.first == books.index[0]
    assert positions(run).tolist() == books["position"].tolist()
    assert books["orders"].sum() > 200

    path.unlink()
    assert_evaluates_and_exports_alike(run, tmp_path)
    learned = evaluate(
        run.folder, HISTORY, tmp_path / "early", to_date=run.summary.learned.last.date()
    )
    assert not positions(learned).any()
    repeated = train(
        HISTORY, tmp_path / "repeated", load_settings(config=run.folder / "config.toml")
    )
    assert repeated.summary.models_sha256 == run.summary.models_sha256


@pytest.mark.parametrize("timeframe", ["H1", pytest.param("D1", marks=pytest.mark.slow)])
def test_a_model_keeps_its_environments_features_and_their_scaling(timeframe, tmp_path):
    euro, pound = (
        History(
            symbol=symbol,
            bars=simulate_bars(years=1.6 if timeframe == "D1" else 0.6, seed=seed).bars,
        )
        for seed, symbol in enumerate(["EURUSD", "GBPUSD"])
    )
    features = {"gap": "rsi(close, 5) - rsi(GBPUSD.close, 5)"}
    settings = load_settings(timeframe=timeframe, features=features)
    env = gymnasium.make(ENVIRONMENT, bars=euro, settings=settings, others=[pound])
    weights = np.eye(env.observation_space.shape[0], dtype=np.float32)[-7] / 2
    stamp_model(env, path := model_file(tmp_path, weights))
    books = judge_policy(env, lambda observation: observation @ weights).books

    settings = load_settings(timeframe=timeframe, policy=path, test_share=0.25)
    with pytest.raises(UserError, match="learned with --with GBPUSD"):
        train(euro, tmp_path / "run", settings)
    with pytest.raises(UserError, match="Leave out --feature"):
        train(euro, tmp_path / "run", settings.changed(features={"gap": "1"}), others=[pound])
    held = positions(train(euro, tmp_path / "run", settings, others=[pound]))
    times = held.index + pd.Timedelta(hours=12 * (timeframe == "D1"))
    assert held[2:].tolist() == books["position"][times[2:]].tolist()  # After the first rollover.
    assert held.nunique() > 10


def first_test_time(path, history=HISTORY, **settings):
    experiment = experiment_of(history, load_settings(policy=path, **settings))
    return history.bars.time[experiment.tests[0].start]


def test_a_model_with_no_stamp_is_tested_after_every_environment_made_here(tmp_path):
    path, pound = model_file(tmp_path), History(symbol="GBPUSD", bars=BARS)
    environment(pound, test_share=0.5)
    with pytest.raises(UserError, match=r"no environment on EURUSD H1.*stamp_model"):
        first_test_time(path)
    assert first_test_time(path, pound, test_share=0.6) < BARS.time[len(BARS) * 52 // 100]
    latest = environment(test_share=0.1).unwrapped
    environment(test_share=0.3)
    assert first_test_time(path) == first_test_time(path, pound) == BARS.time[latest.end_bar]


def test_a_model_is_refused_on_bars_that_it_may_have_learned_or_never_knew(tmp_path):
    stamp_model(environment(), path := model_file(tmp_path))
    with pytest.raises(UserError, match="only 0 of these come later"):
        first_test_time(path, History(symbol="EURUSD", bars=BARS[:2000]))
    with pytest.raises(UserError, match="Pass --timeframe H1"):
        first_test_time(
            path, History(symbol="EURUSD", bars=simulate_bars(years=2).bars), timeframe="H4"
        )


def test_stamping_refuses_a_file_that_is_not_the_policy(tmp_path):
    env = environment()
    halved = gymnasium.wrappers.TransformObservation(env, lambda x: x / 2, env.observation_space)
    for message, (given, position, changes) in {
        "takes 3 numbers": (env, None, {"weights": np.ones(3)}),
        "NaN or infinity": (env, None, {"body": "z = MatMul(x, w) y = Sqrt(z)"}),
        "wrappers change": (halved, None, {}),
        "differs from the policy": (halved, lambda observation: observation @ WEIGHTS, {}),
    }.items():
        content = (path := model_file(tmp_path, **changes)).read_bytes()
        with pytest.raises(UserError, match=message):
            stamp_model(given, path, position)
        assert path.read_bytes() == content
    stamp_model(halved, model_file(tmp_path, WEIGHTS / 2), lambda seen: seen @ WEIGHTS)


def test_a_model_that_fails_only_on_a_test_bar_is_refused_with_its_time(tmp_path):
    environment()
    held = np.eye(len(WEIGHTS))[-1]
    at_a_half = """h = MatMul(x, w) half = Constant <value = float {0.5}> () d = Sub(h, half)
        one = Div(d, d) y = Mul(one, half)"""
    with pytest.raises(UserError, match="answers nan at 2015-"):
        judged(model_file(tmp_path, held, body=at_a_half), tmp_path / "run")
    assert not (tmp_path / "run").exists()

"""`--feature`, from the command to the report."""

import html
import re
import shutil

import gymnasium
import numpy as np
import pytest
from typer.testing import CliRunner

from benchmarks.harness import history_of
from benchmarks.ideas import RIGHT, TRIPLE, USELESS
from benchmarks.markets import planted
from sacmt5.agent.training_set import TrainingSets
from sacmt5.cli.main import app
from sacmt5.errors import UserError
from sacmt5.evidence.summary import MATTERS_FROM
from sacmt5.history.load import History, load_history, write_bars
from sacmt5.inputs.ideas import named
from sacmt5.market.features import NAMES, feature_names, observed, row_features
from sacmt5.market.simulated import no_signal, simulate_bars
from sacmt5.steps.evaluate import evaluate
from sacmt5.steps.library import ENVIRONMENT
from sacmt5.steps.run_folder import open_run
from sacmt5.steps.settings import DEFAULTS, load_settings
from tests.markets import changed_from, experiment_of, with_dip
from tests.test_docs import blocks, commands

BARS = simulate_bars(no_signal, years=1).bars


def with_features_of(features, bars=BARS, **changes):
    return experiment_of(
        History(symbol="EURUSD", bars=bars), DEFAULTS.changed(features=features, **changes)
    )


@pytest.fixture(scope="module")
def worked_ideas(trained_bars_file, tmp_path_factory):
    """The folder in which the page's second command ran, and what it printed."""
    desk, page = tmp_path_factory.mktemp("desk"), "docs/ideas.md"
    shutil.copy(trained_bars_file, desk)
    write_bars(simulate_bars(no_signal, years=2, seed=2).bars, desk / "GBPUSD_H1.csv")
    (desk / "ideas.toml").write_text(blocks(page, "toml")[0], "utf-8")
    more = ["--preset", "quick", "--walk-forward", "1", "--feature", "planted=move(close, 8)"]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(desk)
        patch.setenv("SACMT5_HOME", str(desk / "home"))
        result = CliRunner().invoke(app, [*commands(page)[1], *more], catch_exceptions=False)
    return desk, result.stdout


def test_the_five_ideas_train_and_each_gets_its_line(worked_ideas):
    desk, printed = worked_ideas
    run = open_run(desk / "models/ideas")
    names = ["rsi", "trend", "breakout", "squeeze", "stretch", "planted"]
    assert [*run.summary.ideas] == ["GBPUSD", *names]
    assert [*load_settings(config=run.folder / "config.toml").features] == names
    assert run.summary.significance.tries == len(names)
    assert not any("has no scale" in note for note in run.summary.notes)
    assert re.search(r"planted +yes", printed) and re.search(r"GBPUSD +no", printed)
    page = (run.folder / "report.html").read_text("utf-8")
    assert "<th>planted</th><td>yes</td>" in page
    assert f"<code>{html.escape(run.summary.inputs.features[2].expression)}</code>" in page


def test_evaluate_needs_the_features_no_more(worked_ideas, tmp_path):
    desk, _ = worked_ideas
    run, others = open_run(desk / "models/ideas"), [desk / "GBPUSD_H1.csv"]
    again = evaluate(run.folder, desk / "EURUSD_H1.csv", tmp_path / "again", others=others)
    assert run.summary.test.trades
    assert again.summary.test.net_money == pytest.approx(run.summary.test.net_money)


def test_the_pages_fault_is_the_one_that_is_given():
    with pytest.raises(UserError) as error:
        with_features_of({"rsi": "rsii(close, 14)"})
    assert [f"Error: {error.value}\n"] == blocks("docs/ideas.md", "text")


def test_the_right_feature_matters_and_useless_ones_do_not():
    settings = DEFAULTS.changed(features=dict([*USELESS.items()][::4]) | RIGHT)
    market = experiment_of(history_of(planted.simulate(TRIPLE, seed=0, years=3)), settings).markets[
        0
    ]
    day = market.decision_days[-1].item()
    found = TrainingSets([market], [day], settings.agent).until(day).ideas
    assert [name for name, idea in found.items() if idea.evidence >= MATTERS_FROM] == [*RIGHT]


@pytest.mark.parametrize("guard", [True, False])
def test_a_feature_sees_the_rollovers_dip_only_with_the_guard_off(guard):
    wick = {"wick": "sma(min(open, close) - low + abs(close - open), 5)"}
    clean, dipped = (
        with_features_of(wick, bars, rules={"rollover_guard": guard}).markets[0].inputs.features
        for bars in (BARS, with_dip(BARS))
    )
    assert (clean == dipped) == guard


def test_scaling_is_fitted_on_the_learning_bars_and_keeps_a_meaningful_zero():
    texts = {"level": "close", "change": "close - lag(close, 50)", "stuck": "EURUSD.close / 0"}
    experiment = with_features_of(texts)
    level, change, _ = experiment.markets[0].inputs.features
    learned = BARS.close[experiment.markets[0].first_bar : experiment.tests[0].start]
    assert (*level.centres, *level.scales) == pytest.approx(
        (learned.mean(), learned.std()), rel=0.02
    )
    assert change.centres[0] == 0
    assert sum("has no scale" in note for note in experiment.notes) == 1
    later = with_features_of(texts, changed_from(BARS, experiment.tests[0].start, 1.2))
    assert later.markets[0].inputs.features == experiment.markets[0].inputs.features


def test_the_environment_observes_what_the_exported_graph_works_out():
    settings = DEFAULTS.changed(features={"rsi": "rsi(close, 30)", "days": "rsi(D1.close, 3)"})
    history = History(symbol="EURUSD", bars=BARS)
    env = gymnasium.make(ENVIRONMENT, bars=history, settings=settings).unwrapped
    market, spec = env.market, env.market.inputs
    assert feature_names(spec) == (*NAMES, "rsi", "days")
    bars = np.arange(market.first_bar, len(BARS), 37)
    parts = spec.split(market.rows.many(bars, 0, 1))
    seen = row_features(spec, parts, env.scaling.usual, market.guarded_hours)
    np.testing.assert_allclose(observed(seen), env.features[bars], atol=1e-4)
    assert env.features[bars, len(NAMES)].std() == pytest.approx(1, abs=0.3)
    # Longer feeds leave the built-in features as they were.
    plain = gymnasium.make(ENVIRONMENT, bars=history).unwrapped
    np.testing.assert_allclose(
        env.features[bars, : len(NAMES)], plain.features[bars, : len(NAMES)], atol=1e-4
    )


@pytest.mark.parametrize(
    ("features", "changes", "advice"),
    [
        ({"<b>": "close"}, {}, "letters, digits"),
        ({f"f{n}": "close" for n in range(51)}, {}, "50 features at most"),
        ({"rsi": "rsi(close, 14)"}, {"agent": {"kind": "article"}}, "nine states"),
        ({"trend": "sma(D1.close, 200)"}, {"to_date": "2015-07-01"}, "longer history"),
    ],
)
def test_what_cannot_be_trained_is_refused(features, changes, advice):
    with pytest.raises(UserError, match=advice):
        with_features_of(features, **changes)


def test_the_option_is_split_at_its_first_equals_sign():
    assert named(["friday = weekday == 4"]) == {"friday": "weekday == 4"}
    for pairs in (["rsi(close, 14)"], ["weekday == 4"], ["hour>=3"], ["a=1", "a=2"]):
        with pytest.raises(UserError, match=r"NAME=EXPR|Two features"):
            named(pairs)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_files_extra_columns_are_named_in_a_note(suffix, tmp_path):
    frame, path = BARS.to_frame()[:2000].reset_index(), tmp_path / f"EURUSD.{suffix}"

    def notes(**columns):
        getattr(frame.assign(**columns), f"to_{suffix}")(path, index=False)
        return [note for note in load_history(path).notes if "--feature" in note]

    assert notes(real_volume=0, symbol="EURUSD") == []
    [note] = notes(real_volume=0, RSI_14=50.0, sentiment=1.0)
    assert "'RSI_14', 'sentiment'." in note

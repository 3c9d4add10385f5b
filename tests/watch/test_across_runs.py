import json
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

from benchmarks import watching
from sacmt5.cli.main import app
from sacmt5.errors import UserError
from sacmt5.evidence.metrics import sharpe_difference
from sacmt5.steps.compare import compare
from sacmt5.steps.runs import list_runs
from tests.watch.made_up import FORMAT1, daily_money, made_up_run


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_runs_are_found_at_any_depth_and_a_damaged_one_hides_no_other(tmp_path):
    shutil.copytree(FORMAT1 / "run", tmp_path / "old")
    (made_up_run(tmp_path / "sweep/[b]winner") / "config.toml").unlink()
    made_up_run(tmp_path / ".run.0123abcd.draft")
    (made_up_run(tmp_path / "broken") / "summary.json").write_text("{")
    result = invoke("runs", tmp_path, "--json")
    old, winner = json.loads(result.stdout)
    assert (old["name"], old["verdict"], old["trades"]) == ("EURUSD_a2fa2907", "inconclusive", 1171)
    assert (old["has_models"], winner["has_models"]) == (True, False)
    assert "broken" in result.stderr
    assert f"{tmp_path / 'sweep/[b]winner'} (evaluation)" in invoke("runs", tmp_path).stdout


def test_no_runs_yet_is_no_mistake_and_a_wrong_folder_is(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert json.loads(invoke("runs", "--json").stdout) == []
    with pytest.raises(UserError, match="no folder"):
        list_runs("modles")


def test_only_the_shared_dates_count(tmp_path):
    late = np.r_[np.tile([3.0, -1.0], 50), np.full(20, 500.0)]
    early = np.r_[np.full(30, -500.0), np.tile([1.0, -1.0], 50)]
    found = compare(
        [made_up_run(tmp_path / "a", early, end="2020-12-03"), made_up_run(tmp_path / "b", late)]
    )
    assert [(side.days, side.trades) for side in found.runs] == [(100, 200)] * 2
    assert [side.net_return for side in found.runs] == pytest.approx([0, 100 / 10_000])
    assert found.runs[1].sharpe == pytest.approx(1 / 2 * 260**0.5, rel=0.01)
    assert found.differences[0].ahead == tmp_path / "b"


def test_shared_luck_cancels_so_a_small_lead_shows_only_over_a_like_run(tmp_path):
    base = made_up_run(tmp_path / "base", daily_money(1))
    alike = made_up_run(tmp_path / "alike", daily_money(1.5) + daily_money(0, seed=1) / 10)
    unlike = made_up_run(tmp_path / "unlike", daily_money(1.5, seed=2))
    assert "That is more than luck" in invoke("compare", base, alike).stdout
    assert "not shown to be more than luck" in invoke("compare", base, unlike).stdout
    two, three = (compare(runs).differences for runs in ([base, unlike], [base, unlike, alike]))
    [again] = (one for one in three if (one.ahead, one.behind) == (unlike, base))
    assert again.low < two[0].low


@pytest.mark.parametrize("kind", watching.NOISES)
def test_equal_policies_differ_one_time_in_twenty(kind):
    ones, others = kind(np.random.default_rng(0), (1000, 520)).reshape(2, 500, -1) + 0.06
    intervals = [sharpe_difference(*pair, 260) for pair in zip(ones, others, strict=True)]
    assert np.mean([low > 0 or high < 0 for low, high, _ in intervals]) < 0.075


def test_size_few_days_and_learned_bars_win_nothing(tmp_path):
    base = made_up_run(tmp_path / "base", daily_money(1))
    rivals = {
        "larger": {"daily": 7 * daily_money(1)},
        "short": {"daily": daily_money(30, days=40)},
        "seen": {"daily": daily_money(9), "objections": ["learned_bars"]},
    }
    for name, made in rivals.items():
        found = compare([base, made_up_run(tmp_path / name, **made)])
        assert not found.differences[0].more_than_luck, name


def test_flat_runs_are_level_and_runs_apart_are_refused(tmp_path):
    flat = made_up_run(tmp_path / "flat", np.zeros(100))
    assert "are level" in invoke("compare", flat, flat).stdout
    with pytest.raises(UserError, match="share no dates"):
        compare([flat, FORMAT1 / "run"])
    with pytest.raises(UserError, match="two runs"):
        compare([flat])

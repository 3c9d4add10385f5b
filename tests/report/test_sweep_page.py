"""A sweep's page, from made-up trials."""

import pytest

from sacmt5.evidence.overfitting import Overfitting
from sacmt5.steps.run_folder import Run
from sacmt5.steps.settings import DEFAULTS
from sacmt5.sweep import words
from sacmt5.sweep.folder import Plan
from sacmt5.sweep.report import write_sweep_report
from sacmt5.sweep.results import Finding, Sweep
from sacmt5.sweep.space import Range
from sacmt5.sweep.trial import Score, Trial, best
from tests.report.pages import on_each_screen

PLAN = Plan(
    trials=2,
    batch=2,
    bars={"EURUSD": "0", "GBPUSD": "1"},
    settings=DEFAULTS.changed(sac={"gamma": 0.912345}),
    space={"sac.gamma": Range(low=0.5, high=0.99)},
    versions={"sacmt5": "0"},
)


def finding(
    report, symbol="EURUSD", sharpes=(1, 0), gammas=(0.9123, 0.6), tries=4, luck=(0.5, 0.1)
):
    trials = [
        Trial(
            symbol=symbol,
            number=number,
            values={"sac.gamma": gamma},
            score=Score(validation_sharpe=sharpe, block_sums=(), block_squares=()),
        )
        for number, gamma, sharpe in zip((1, 2), gammas, sharpes, strict=True)
    ]
    shown = report.summary.significance.model_copy(update={"tries": tries})
    run = Run(report.folder, report.summary.model_copy(update={"significance": shown}))
    found = {"winner": best(trials), "overfitting": Overfitting(*luck), "importance": {}}
    return Finding(symbol=symbol, trials=trials, run=run, **found)


@on_each_screen
def test_it_says_whether_it_was_luck_with_the_tries_that_the_verdict_counted(
    visit, report, tmp_path, screen
):
    findings = [
        finding(report("edge"), tries=6),
        finding(report("inconclusive"), "GBPUSD", sharpes=(0, 1), luck=(0.1, 0.6)),
    ]
    write_sweep_report(Sweep(folder=tmp_path, plan=PLAN, findings=findings))
    page = visit(tmp_path, screen, color_scheme="dark")
    assert page.locator("#luck p").all_inner_texts() == [
        "EURUSD: No, its profit on unseen bars is more than luck explains. Its verdict allows for "
        "6 tries: this sweep's 4, and 2 from other looks at these bars. Your own settings won: no "
        "trial beat them. The good trials are alike, so which of them won is luck, and hardly "
        "matters.",
        "GBPUSD: It may well be. Luck can give its profit on unseen bars. Its verdict allows for 4 "
        "tries. No setting found a steady profit: the best on one half of the learning bars made "
        "nothing on the other 60% of the time.",
    ]
    assert "6 tries" in page.inner_text("#symbols")
    assert page.locator(".scroll").evaluate_all(
        "all => all.every(box => box.scrollWidth <= box.clientWidth)"
    )


@pytest.mark.parametrize(("gamma", "is_own"), [(0.9123, True), (0.8, False)])
def test_the_first_trial_is_the_users_own_only_if_it_kept_their_settings(report, gamma, is_own):
    assert words.own_settings_won(finding(report("edge"), gammas=(gamma, 0.6)), PLAN) is is_own

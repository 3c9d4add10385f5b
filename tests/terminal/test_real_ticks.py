from datetime import timedelta
from types import SimpleNamespace

import pytest

from sacmt5.steps.forward_test.figures import unseen_days
from sacmt5.steps.forward_test.real_ticks import settle_verdict
from sacmt5.steps.run_folder import Run, open_run


def verdict_after(run, folder, objections=("late_fill",), agreement=1, days_short=0, **changes):
    """Python made 1,000 at a Sharpe ratio of 3, whose interval starts at 1.5."""
    summary = run.summary.model_copy(
        update={
            "verdict": "inconclusive",
            "objections": objections,
            "test": run.summary.test.model_copy(update={"sharpe": 3, "net_money": 1000}),
            "significance": run.summary.significance.model_copy(
                update={"deflated_low": 1.5, "timing_low": 1.5}
            ),
        }
    )
    first, last = unseen_days(summary)
    report = {"net_profit": 600, "currency": "USD", "history_quality": "100% real ticks"}
    report |= {"deposit": 10_000} | changes
    report = SimpleNamespace(from_date=first, to_date=last + timedelta(1 - days_short), **report)
    symbols = {"EURUSD": (9000, 9000), "US500": (1000 * agreement, 1000)}
    found = SimpleNamespace(tested_bars=summary.tested.bars, symbols=symbols)
    why = settle_verdict(Run(folder, summary), report, found)
    return why and open_run(folder).summary


def test_a_fast_edge_that_survives_real_ticks_is_an_edge(trained_run, tmp_path):
    summary = verdict_after(trained_run, tmp_path)
    assert (summary.verdict, summary.objections) == ("edge", ())
    assert "still 0.30" in summary.reasons[0]  # 1.5 - 3 * 0.4


@pytest.mark.parametrize(
    "changes",
    [
        {"net_profit": 499},
        {"history_quality": "40% real ticks"},
        {"currency": "JPY"},
        {"agreement": 0.8},
        {"deposit": 20_000},
        {"days_short": 30},
        {"objections": ("late_fill", "few_bars")},
        {"objections": ()},
    ],
)
def test_nothing_less_changes_the_verdict(trained_run, tmp_path, changes):
    assert verdict_after(trained_run, tmp_path, **changes) is None

"""What a Strategy Tester pass on real ticks settles, that bars alone could not."""

from datetime import timedelta

from sacmt5.evidence.objections import SETTLED_BY_TICKS
from sacmt5.runs.results import write_summary
from sacmt5.steps.forward_test.figures import (
    GOOD_QUALITY_PERCENT,
    has_tested_size,
    quality_percent,
    unseen_days,
)
from sacmt5.steps.reconcile import Reconciliation
from sacmt5.steps.run_folder import Run
from sacmt5.terminal.report import StrategyReport

LEAST_SHARE = 0.95
"""Of the test's bars that the pass must cover, and of each symbol's that must agree with Python."""


def settle_verdict(run: Run, report: StrategyReport, found: Reconciliation) -> str | None:
    """Store the verdict `edge`, and say why, if real ticks answer all that stood in its way."""
    summary, test, shown = run.summary, run.summary.test, run.summary.significance
    first_day, last_day = unseen_days(summary)
    is_the_test = (
        (report.from_date, report.to_date) == (first_day, last_day + timedelta(days=1))
        and report.currency == summary.contract.account_currency
        and found.tested_bars >= LEAST_SHARE * summary.tested.bars
        and has_tested_size(summary, report)
        and all(agreeing >= LEAST_SHARE * bars for agreeing, bars in found.symbols.values())
        and (quality_percent(report) or 0) >= GOOD_QUALITY_PERCENT
    )
    if not (is_the_test and summary.objections and set(summary.objections) <= SETTLED_BY_TICKS):
        return None
    # The positions are the same, and so is the risk: the Sharpe ratio falls as the profit does.
    # A tester that charges less than Python did gets no credit for it.
    lost = test.sharpe * max(1 - report.net_profit / test.net_money, 0)
    low = min(shown.deflated_low, shown.timing_low) - lost
    if low <= 0:
        return None
    reason = (
        f"On real ticks, the Strategy Tester made {report.net_profit:+,.2f} {report.currency} "
        f"against Python's {test.net_money:+,.2f}. At those prices the low end of the Sharpe "
        f"ratio's 95% interval is still {low:.2f}. That settles what the bars alone could not."
    )
    changes = {"verdict": "edge", "reasons": (reason,), "objections": ()}
    write_summary(run.folder, summary.model_copy(update=changes))
    return f"The verdict is now edge. {reason} The EAs show it after `sacmt5 export`."

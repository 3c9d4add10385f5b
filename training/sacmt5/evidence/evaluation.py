"""What the test showed, as it is stored. Money is in the account's currency."""

from datetime import datetime
from typing import Literal

from sacmt5.record import Record

Verdict = Literal["edge", "no-edge", "inconclusive"]


class Metrics(Record):
    """What one way of trading made."""

    sharpe: float
    """Yearly, from daily results after costs."""
    net_return: float
    """A share of the deposit, over the whole period. Sizes follow that, so nothing compounds."""
    max_drawdown: float
    """A share of the deposit."""
    trades: int
    """Orders: each opening, change of size and close."""
    days: int
    """Those that have bars."""


class Performance(Metrics):
    """The exported policy on the test bars."""

    years: float
    days_in_market: int
    time_long: float
    """A share of the bars."""
    time_short: float
    time_flat: float
    mean_size: float
    """A share of a full position."""
    long_share: float
    """The share of all exposure that was long."""
    stops: int
    gross_money: float
    charges_money: dict[str, float]
    """Spread, commission, slippage and swap. Positive is paid."""
    net_money: float
    rollover_money: float
    """The part of `net_money` from the bars that end in the rollover or lie within it."""
    assumed_spread_share: float = 0.0
    """Of the positions traded, those on bars whose spread is the class's and not the file's."""
    mean_spread_points: float | None
    """Paid by the policy's orders, or on offer if it sent none. In a basket, see each symbol."""
    break_even_spread_points: float | None
    """The spread that would take all the profit. None if it makes nothing even at no spread."""
    volatility: float | None = None
    """Yearly, as a share of the deposit. Format 1 has none."""


class Share(Record):
    """One symbol's part in the account's result. Each kind sums to 1, or is 0 for all."""

    profit: float
    """Of the net profit, or of the net loss."""
    costs: float
    risk: float
    """Of the daily results' variance. A hedge has a negative one."""


class Significance(Record):
    """Whether the test Sharpe ratio can be told from luck. Ratios are yearly."""

    low: float
    """The 95% block-bootstrap interval."""
    high: float
    tries: int
    deflated_low: float
    """`low`, less an allowance for the luck of the best of that many tries."""
    deflated_sharpe: float
    """Bailey and Lopez de Prado's probability, 0..1."""
    timing_low: float
    """`deflated_low` without swap received, and without what the average position made."""
    smallest_shown: float
    """The least Sharpe ratio that this much data could have told from luck."""


class Risk(Record):
    """At the tested size."""

    bad_year_drawdown_money: float
    """One resampled year in twenty falls further."""
    worst_day_money: float
    """The deepest fall from a day's first equity, with each bar's extreme counted."""
    monthly_breach_chance: float
    """The share of month-long stretches that reach the daily loss limit."""
    daily_halts: tuple[datetime, ...]
    """When the daily loss limit would have tripped, on the standard clock."""
    drawdown_halt: datetime | None
    wiped_out: datetime | None
    """When the deposit would have been gone, with the loss limits off."""
    peak_leverage: float | None = None
    """The most that the positions were worth at once, in deposits. Format 1 has none."""


class Evaluation(Record):
    verdict: Verdict
    reasons: tuple[str, ...]
    objections: tuple[str, ...] = ()
    """The names of the checks that failed, but for luck."""
    warnings: tuple[str, ...]
    """Dangers for an account, whatever the verdict."""
    test: Performance
    significance: Significance
    risk: Risk
    sampled: Metrics | None
    """With actions drawn at random from the policy, for comparison only."""
    baselines: dict[str, Metrics]
    stress: dict[str, Metrics]
    by_year: dict[str, Metrics]
    by_member: tuple[Metrics, ...]

"""The loss limits, as the EA's guard keeps them. Their levels move only at a bar's open.

Numba compiles these functions: see compiled.py.
"""

DAILY_LOSS, DRAWDOWN = "daily-loss", "drawdown"
NOT_HALTED, FOR_THE_DAY, FOR_GOOD = range(3)
HALT_NAMES = ("", DAILY_LOSS, DRAWDOWN)
MONEY_ROUNDING = 1e-6


class LossLimits:
    """A record of the rules, and of the equity as they have seen it."""

    is_on: bool
    deposit: float
    daily_loss_percent: float
    max_drawdown_percent: float
    max_loss_percent: float

    halted: int
    day: int
    equity: float
    day_equity: float
    peak_equity: float
    lowest_equity: float
    """Since the last open."""
    day_loss: float
    """The deepest fall so far from the day's baseline, in money."""


def watch_open(limits: LossLimits, day: int, equity: float) -> None:
    if day > limits.day:
        # What is lost in the gap between two days counts toward the new one.
        limits.day, limits.day_equity = day, max(equity, limits.equity)
        limits.day_loss = 0.0
        if limits.halted == FOR_THE_DAY:
            limits.halted = NOT_HALTED
    limits.peak_equity, limits.lowest_equity = max(limits.peak_equity, equity), equity
    watch(limits, equity)


def watch(limits: LossLimits, equity: float) -> None:
    limits.equity, limits.lowest_equity = equity, min(equity, limits.lowest_equity)
    limits.day_loss = max(limits.day_loss, limits.day_equity - equity)
    from_peak = _has_fallen(equity, limits.peak_equity, limits.max_drawdown_percent)
    if from_peak or _has_fallen(equity, limits.deposit, limits.max_loss_percent):
        limits.halted = FOR_GOOD
    elif not limits.halted and _has_fallen(equity, limits.day_equity, limits.daily_loss_percent):
        limits.halted = FOR_THE_DAY


def _has_fallen(equity: float, level: float, percent: float) -> bool:
    return percent > 0 and equity <= level * (1 - percent / 100) + MONEY_ROUNDING

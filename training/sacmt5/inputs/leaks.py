"""Whether another symbol's bars are stamped too early, which would show a policy the future."""

import numpy as np
import pandas as pd

from sacmt5.errors import UserError
from sacmt5.history.bars import Bars
from sacmt5.history.history import History
from sacmt5.history.timeframes import H1, HOUR_SECONDS

MOST_HOURS_OUT = 12
IMPOSSIBLE_LEAD, ODD_LEAD = 0.25, 0.1
"""Rank correlations with the traded symbol's later return. Real markets are far below both."""
RELATED, SURE_DEVIATIONS = 0.3, 5.0
FEWEST_BARS = 50


def check_timing(symbol: str, traded: Bars, other: History) -> list[str]:
    """Two markets that move together do so in the same bar. Refuses a plain leak, and notes a hint.

    Each week is looked at too, since summer times that differ put only a few weeks an hour out.
    """
    if traded.timeframe != other.bars.timeframe:
        return []
    step = max(traded.timeframe.seconds, HOUR_SECONDS)
    hours = range(0, max(MOST_HOURS_OUT * HOUR_SECONDS, step) + 1, step)
    ours, theirs = _returns(traded), _returns(other.bars)
    earlier = pd.DataFrame({lead: theirs.shift(lead, "s").reindex(ours.index) for lead in hours})
    whole = _rank_correlations(earlier, ours)
    if 0 not in whole or len(whole) < 2:
        return []
    lead = max(whole.index[1:], key=lambda seconds: abs(whole[seconds]))
    fix = f'Name its clock in --config, as with_clocks = {{"{other.symbol}" = "UTC"}}'
    claim = f"{other.symbol} foretells {symbol}'s move {lead // H1.seconds} h later"
    strength = abs(whole[lead])
    leads = strength > abs(whole[0]) and strength * np.sqrt(earlier[lead].count()) > SURE_DEVIATIONS
    if leads and strength > IMPOSSIBLE_LEAD:
        raise UserError(
            f"{claim}, with a correlation of {whole[lead]:.2f}. No market does, so one file is on "
            f"another clock than it seems. {other.symbol}'s was read as {other.clock.name}. {fix}."
        )
    if abs(whole[0]) > RELATED and (
        weeks := _leaking_weeks(ours, earlier[[0, step]] * np.sign(whole[0]))
    ):
        raise UserError(
            f"In {len(weeks)} weeks, from {weeks[0]} to {weeks[-1]}, {other.symbol} moves one bar "
            f"before {symbol} does. One file is on another clock then, and a policy would see the "
            f"future. {fix}, or leave those dates out."
        )
    if leads and strength > ODD_LEAD:
        return [f"{claim}, with a correlation of {whole[lead]:.2f}. Check both files' clocks."]
    return []


def fits_better(traded: Bars, bars: Bars, than: Bars) -> bool:
    """Of one file on two clocks: whether `bars` plainly move with `traded` where the two differ."""
    ours = _returns(traded)
    both = (
        pd.DataFrame({"bars": _returns(bars), "than": _returns(than)}).reindex(ours.index).dropna()
    )
    both = both[both["bars"] != both["than"]]
    correlation = _rank_correlations(both, ours).abs()
    if len(correlation) < 2 or traded.timeframe != bars.timeframe:
        return False
    return bool((correlation["bars"] - correlation["than"]) * np.sqrt(len(both)) > SURE_DEVIATIONS)


def _rank_correlations(columns: pd.DataFrame, ours: "pd.Series[float]") -> "pd.Series[float]":
    """Of those columns that share enough bars with `ours`, and vary."""
    ranks = columns.assign(ours=ours).rank()
    return ranks.corr(min_periods=FEWEST_BARS)["ours"].drop("ours").dropna()


def _returns(bars: Bars) -> "pd.Series[float]":
    return pd.Series(np.log(bars.close / bars.open), pd.DatetimeIndex(bars.time))


def _leaking_weeks(ours: "pd.Series[float]", theirs: pd.DataFrame) -> list[str]:
    """Where the second column, a bar earlier, goes with `ours`, and the first doesn't."""
    both = theirs.set_axis(["same", "earlier"], axis=1).assign(ours=ours).dropna()
    week = pd.DatetimeIndex(both.index).to_period("W").start_time
    ranks = both.groupby(week).rank()
    scores = (ranks - ranks.groupby(week).transform("mean")) / ranks.groupby(week).transform("std")
    by_week = scores.mul(scores["ours"], axis=0).groupby(week)
    correlation, bars = by_week.mean(), by_week.size()
    is_sure = correlation["earlier"] * np.sqrt(bars) > SURE_DEVIATIONS
    leaks = is_sure & (correlation["earlier"] > 2 * correlation["same"])
    return [f"{monday:%Y-%m-%d}" for monday in correlation.index[leaks]]

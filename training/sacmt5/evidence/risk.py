"""What the test's losses mean for an account."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sacmt5.evidence.books import by_day, days_a_year, trading_days
from sacmt5.evidence.evaluation import Risk
from sacmt5.evidence.metrics import drawdowns, resampled_blocks
from sacmt5.history.bars import Floats, Times
from sacmt5.market.bands import Bands
from sacmt5.market.limits import DAILY_LOSS, DRAWDOWN
from sacmt5.market.market import Market
from sacmt5.market.policies import BandPolicy, without_guards
from sacmt5.market.simulator import Policy, simulate

RESAMPLED_YEARS = 1000
UNROUNDED_STEPS = 100_003
"""A prime, so that a position never falls halfway between two lot steps of another size."""
LEAST_AGREEMENT = 0.99


def assess_risk(books: pd.DataFrame, market: Market, bars: range, policy: Policy) -> Risk:
    """`books` were kept with the loss limits watching."""
    rules = market.rules
    losses = monthly_worst_days(books, market)
    daily_limit_money = rules.daily_loss_percent / 100 * rules.deposit or np.inf
    blocks, picks = resampled_years(by_day(books["net"]), market)
    years = blocks[picks].reshape(RESAMPLED_YEARS, -1).cumsum(axis=1)
    gone = books.index[books["lowest_equity"] <= 0]
    daily_halts, drawdown_halt = (
        _halts(market, policy, bars) if books["steps"].any() else ((), None)
    )
    return Risk(
        bad_year_drawdown_money=np.quantile(drawdowns(years).max(axis=1), 0.95),
        worst_day_money=losses.max(),
        monthly_breach_chance=(losses >= daily_limit_money).mean(),
        daily_halts=daily_halts,
        drawdown_halt=drawdown_halt,
        wiped_out=gone[0] if len(gone) else None,
    )


def monthly_worst_days(books: pd.DataFrame, market: Market) -> Floats:
    """For the month that starts on each day, the deepest fall in money from a day's baseline.

    Bad days come together, so stretches give a truer chance of a breach than single days do. They
    wrap round, or the test's first and last days would lie in fewer of them than the rest.
    """
    # The limit's day may straddle two trading days. A fall belongs to the one that it happened in.
    so_far = books["day_loss"]
    losses = so_far.where(so_far.diff() != 0, 0).groupby(trading_days(books.index)).max().to_numpy()
    length = min(len(losses), month_days(market))
    wrapped = np.r_[losses, losses[: length - 1]]
    worst: Floats = np.lib.stride_tricks.sliding_window_view(wrapped, length).max(axis=1)
    return worst


def month_days(market: Market) -> int:
    return days_a_year(market) // 12


def resampled_years(daily: Floats, market: Market) -> tuple[Floats, NDArray[np.intp]]:
    """Every block of days, and for each year those that it joins."""
    return resampled_blocks(daily, days=days_a_year(market), resamples=RESAMPLED_YEARS)


def unrounded_bands(
    books: pd.DataFrame, market: Market, sized_policy: Callable[[Market], Policy], bars: range
) -> Bands:
    """The policy's band at each of those bars, before a small size rounds small positions away.

    Its edges are where the policy takes a full short and a full long. A policy that no band
    describes, since those don't repeat its `books`, gives its positions instead.
    """
    max_lots = UNROUNDED_STEPS * market.contract.lot_step
    fine = replace(market, rules=market.rules.model_copy(update={"max_lots": max_lots}))
    policy, ends = sized_policy(fine), (-UNROUNDED_STEPS, UNROUNDED_STEPS)
    if isinstance(policy, BandPolicy):
        return Bands(*policy.on(bars).T / UNROUNDED_STEPS)
    edges = [[held if market.frozen[bar] else policy(bar, held) for held in ends] for bar in bars]
    low, high = np.transpose(edges) / UNROUNDED_STEPS
    again = BandPolicy(low * market.allowed_steps, high * market.allowed_steps, bars.start)
    if (simulate(market, again, bars)["steps"] == books["steps"]).mean() < LEAST_AGREEMENT:
        low = high = simulate(without_guards(fine), policy, bars)["position"].to_numpy()
    return Bands(low, high)


def _halts(
    market: Market, policy: Policy, bars: range
) -> tuple[tuple[datetime, ...], datetime | None]:
    """When the daily loss limit would have tripped, and when the drawdown limit would have."""
    halted = simulate(market, policy, bars, loss_limits=True)["halted"].to_numpy()
    time, daily = market.bars.time[bars.start : bars.stop], halted == DAILY_LOSS
    first_of_its_day = np.unique(_limit_day(market, bars)[daily], return_index=True)[1]
    for_good = time[halted == DRAWDOWN].tolist()
    return tuple(time[daily][first_of_its_day].tolist()), for_good[0] if for_good else None


def _limit_day(market: Market, bars: range) -> Times:
    """The daily limit's day runs on the server's clock, from `day_start_hour`."""
    server_time = market.clock.to_server(market.bars.time[bars.start : bars.stop])
    return (server_time - np.timedelta64(market.rules.day_start_hour, "h")).astype("datetime64[D]")

"""What the test's losses mean for an account."""

from collections.abc import Callable, Sequence
from datetime import datetime

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sacmt5.evidence.books import account_books, by_day, trading_days
from sacmt5.evidence.evaluation import Risk
from sacmt5.evidence.metrics import drawdowns, resampled_blocks
from sacmt5.history.bars import Floats
from sacmt5.market.bands import Bands
from sacmt5.market.limits import DAILY_LOSS, DRAWDOWN
from sacmt5.market.market import Market
from sacmt5.market.policies import BandPolicy, without_guards
from sacmt5.market.portfolio import Portfolio, days_a_year
from sacmt5.market.simulator import Leg, Policy, limit_days, simulate, simulate_together

RESAMPLED_YEARS = 1000
LEAST_AGREEMENT = 0.99


def assess_risk(books: Sequence[pd.DataFrame], legs: Sequence[Leg]) -> Risk:
    """`books` were kept with the loss limits watching."""
    markets, account = [leg.market for leg in legs], account_books(books)
    rules, losses = markets[0].rules, monthly_worst_days(account, markets)
    daily_limit_money = rules.daily_loss_percent / 100 * rules.deposit or np.inf
    blocks, picks = resampled_years(by_day(account["net"]), markets)
    years = blocks[picks].reshape(RESAMPLED_YEARS, -1).cumsum(axis=1)
    gone = account.index[account["lowest_equity"] <= 0]
    daily_halts, drawdown_halt = _halts(legs) if account["orders"].any() else ((), None)
    return Risk(
        bad_year_drawdown_money=np.quantile(drawdowns(years).max(axis=1), 0.95),
        worst_day_money=losses.max(),
        monthly_breach_chance=(losses >= daily_limit_money).mean(),
        daily_halts=daily_halts,
        drawdown_halt=drawdown_halt,
        wiped_out=gone[0] if len(gone) else None,
        peak_leverage=_gross_value(books, legs, account.index).max() / rules.deposit,
    )


def daily_losses(books: pd.DataFrame) -> Floats:
    """Each trading day's deepest fall in money, as the daily loss limit measures it."""
    # The limit's day may straddle two trading days. A fall belongs to the one that it happened in.
    so_far = books["day_loss"]
    return np.asarray(so_far.where(so_far.diff() != 0, 0).groupby(trading_days(books.index)).max())


def monthly_worst_days(books: pd.DataFrame, markets: Portfolio) -> Floats:
    """For the month that starts on each day, the deepest fall in money from a day's baseline.

    Bad days come together, so stretches give a truer chance of a breach than single days do. They
    wrap round, or the test's first and last days would lie in fewer of them than the rest.
    """
    losses = daily_losses(books)
    length = min(len(losses), month_days(markets))
    wrapped = np.r_[losses, losses[: length - 1]]
    worst: Floats = np.lib.stride_tricks.sliding_window_view(wrapped, length).max(axis=1)
    return worst


def month_days(markets: Portfolio) -> int:
    return days_a_year(markets) // 12


def resampled_years(daily: Floats, markets: Portfolio) -> tuple[Floats, NDArray[np.intp]]:
    """Every block of days, and for each year those that it joins."""
    return resampled_blocks(daily, days=days_a_year(markets), resamples=RESAMPLED_YEARS)


def unrounded_bands(
    books: pd.DataFrame, market: Market, sized_policy: Callable[[Market], Policy], bars: range
) -> Bands:
    """The policy's band at each of those bars, before a small size rounds small positions away.

    Its edges are where the policy takes a full short and a full long. A policy that no band
    describes, since those don't repeat its `books`, gives its positions instead.
    """
    policy = sized_policy(fine := market.with_fine_steps())
    full_steps = fine.allowed_steps[bars.start : bars.stop].clip(1)
    if isinstance(policy, BandPolicy):
        return Bands(*policy.on(bars).T / full_steps)
    edges = [
        [held if market.frozen[bar] else policy(bar, held) for held in (-full, full)]
        for bar, full in zip(bars, full_steps.tolist(), strict=True)
    ]
    bands = Bands(*np.transpose(edges) / full_steps)
    again = simulate(market, bands.policy(market, bars.start), bars)
    if (again["steps"] == books["steps"]).mean() >= LEAST_AGREEMENT:
        return bands
    position = simulate(without_guards(fine), policy, bars)["position"].to_numpy()
    return Bands(position, position)


def _halts(legs: Sequence[Leg]) -> tuple[tuple[datetime, ...], datetime | None]:
    """When the daily loss limit would have tripped, and when the drawdown limit would have."""
    halted = pd.concat([books["halted"] for books in simulate_together(legs, loss_limits=True)])
    daily, for_good = (np.sort(halted.index[halted == limit]) for limit in (DAILY_LOSS, DRAWDOWN))
    first_of_its_day = np.unique(limit_days(legs[0].market, daily), return_index=True)[1]
    return tuple(daily[first_of_its_day].tolist()), for_good[0].item() if len(for_good) else None


def _gross_value(books: Sequence[pd.DataFrame], legs: Sequence[Leg], times: pd.Index) -> Floats:
    """What all the positions, long or short, are worth at each of those times."""
    total = np.zeros(len(times))
    for own, (market, _, bars) in zip(books, legs, strict=True):
        lot_value = (market.bars.open * market.money_per_price_per_lot)[bars.start : bars.stop]
        value = own["steps"].abs() * market.contract.lot_step * lot_value
        total += value.reindex(times).ffill(limit_area="inside").fillna(0).to_numpy()
    return total

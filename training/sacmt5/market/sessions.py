"""What a market's hours mean for trading: its dips, holes and nights, and its likely class."""

import numpy as np
from numpy.typing import NDArray

from sacmt5.history.bars import Bars, Floats, Times
from sacmt5.history.contract import Contract
from sacmt5.history.markets import AssetClass, identify
from sacmt5.history.timeframes import D1
from sacmt5.market.dips import Guards, Hours, follows_break, is_guarded

LONGEST_HOLIDAY_WEEKDAYS, LONGEST_EXCHANGE_HOLIDAY_WEEKDAYS = 2, 7
"""Christmas; and the Chinese New Year. A longer gap is a hole in the file."""


def dipped_bars(bars: Bars, guarded_hours: Hours, later_guards: Guards) -> NDArray[np.bool_]:
    if bars.timeframe == D1:  # They hold no later price to trade at.
        return np.zeros(len(bars), bool)
    after_break = follows_break(bars.time_of_day, np.roll(bars.time_of_day, 1), bars.timeframe)
    days = np.array([day for day, _ in later_guards], "datetime64[s]")
    tables = np.array(
        [is_guarded(guarded_hours), *(is_guarded(hours) for _, hours in later_guards)]
    )
    return np.asarray(tables[np.searchsorted(days, bars.time, "right"), bars.hour] | after_break)


def first_of_each_day(
    dates: Times, contract: Contract, is_clean: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """When a daily policy decides: at the first clean bar of each trading day."""
    dates = dates.astype("datetime64[D]")
    candidates = np.flatnonzero(is_clean & (np.is_busday(dates) | contract.trades_weekends))
    return np.isin(np.arange(len(dates)), candidates[np.unique(dates[candidates], True)[1]])


def with_class(contract: Contract, bars: Bars) -> Contract:
    """From the name, or else from the hours that the market keeps."""
    if contract.asset_class:
        return contract
    if named := identify(contract.symbol).asset_class:
        return contract.model_copy(update={"asset_class": named})
    first_days = bars[bars.time < bars.time[0] + np.timedelta64(10, "D")]
    hours_open = len(np.unique(first_days.hour)) * max(bars.timeframe.hours, 1)
    rests_daily = bars.timeframe == D1 or (len(bars) >= 2 * 24 and hours_open < 24)
    guess: AssetClass = "major"
    if contract.trades_weekends or rests_daily:
        guess = "crypto" if contract.trades_weekends else "index"
    assumed = (*contract.assumed, "asset_class")
    return contract.model_copy(update={"asset_class": guess, "assumed": assumed})


def bars_before_holes(bars: Bars, contract: Contract) -> NDArray[np.bool_]:
    on_exchange = contract.asset_class in ("index", "share") or "asset_class" in contract.assumed
    longest = LONGEST_EXCHANGE_HOLIDAY_WEEKDAYS if on_exchange else LONGEST_HOLIDAY_WEEKDAYS
    return bars.missing_weekdays > longest


def swap_nights(bars: Bars, contract: Contract) -> Floats:
    """The nights charged between each bar's open and the next's. The triple pays the weekend."""
    day = bars.time.astype("datetime64[D]")
    next_day = np.r_[day[1:], day[-1]]
    if contract.trades_weekends:
        return np.asarray(next_day - day, np.float64)
    triple = [weekday == contract.triple_swap_weekday for weekday in range(7)]
    nights = np.busday_count(day, next_day) + 2 * np.busday_count(day, next_day, weekmask=triple)
    return np.asarray(nights, np.float64)

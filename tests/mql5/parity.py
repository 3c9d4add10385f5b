"""The first promise, as an assertion."""

import numpy as np
import pandas as pd
import pytest

from sacmt5.export.runtime import actor_policy
from sacmt5.history.readers.cells import PRICES
from sacmt5.history.resampling import bar_opens, resampled
from sacmt5.history.timeframes import D1, H1
from sacmt5.market.policies import direction_only, without_guards
from sacmt5.market.simulator import simulate

CENT = 0.01


def python_books(kind, actor, market, first_bar):
    policy, bars = actor_policy(actor, market), range(first_bar, len(market.bars))
    if kind == "wizard":
        return simulate(without_guards(market), direction_only(policy, market), bars)
    return simulate(market, policy, bars, loss_limits=True)


def assert_same_trading(result, books, market):
    """The same lots on every bar, and the same profit to the cent."""
    assert_same_lots(result.bars["lots"], books, market)
    assert result.profit == pytest.approx(books["net"].sum(), abs=CENT / 2)


def assert_same_lots(held, books, market):
    times = market.clock.to_server(books.index.to_numpy("datetime64[s]"))
    if market.bars.timeframe == D1:  # The EA waits out the rollover, and an hour after a holiday.
        times = times + np.timedelta64(3, "h")
    lots, contract = held.dropna().reindex(times, method="bfill").to_numpy(), market.contract
    expected = books["steps"] * contract.lot_step
    np.testing.assert_allclose(lots, expected, atol=1e-9, err_msg=contract.symbol)


def reversals(books):
    sides = np.sign(books["steps"][books["steps"] != 0])
    return int((sides != sides.shift()).sum()) - 1


def served(written, market):
    """A file's bars as the terminal holds them, with the spreads that `market` charges on each.

    A terminal has hours even where the file has none. Those of a long bar are made up: they stay at
    its open, and the last one goes through its range. Also the name of the bars' timeframe.
    """
    step, rows = market.bars.timeframe, written[["time", *PRICES]]
    seconds = rows["time"].diff().min().total_seconds()
    if seconds > H1.seconds:
        hours = rows.loc[rows.index.repeat(round(seconds / H1.seconds))]
        hour = hours.groupby(level=0).cumcount()
        is_last = hour == hour.max()
        rows = hours.assign(
            time=hours["time"] + pd.to_timedelta(hour, unit="h"),
            **{price: hours[price].where(is_last, hours["open"]) for price in PRICES},
        )
    finest = step.hourly_or_finer
    rows = resampled(rows, finest)
    charged = pd.Series(market.spread_points, market.clock.to_server(market.bars.time))
    spreads = charged.reindex(bar_opens(rows["time"].to_numpy(), step)).fillna(0)
    return rows.assign(spread_points=spreads.to_numpy()), finest.name

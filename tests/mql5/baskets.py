"""A basket's target EA against the simulator, with every symbol on one account."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from sacmt5.export.runtime import actor_policy
from sacmt5.market.limits import HALT_NAMES
from sacmt5.market.simulator import Leg, simulate_together
from tests.mql5.parity import CENT, assert_same_lots, served
from tests.mql5.tester import Pass, Traded, run_expert, server_bars


@dataclass(frozen=True)
class Comparison:
    result: Pass
    books: list[pd.DataFrame]
    halted: pd.Series
    restarts: pd.DatetimeIndex

    @property
    def python_profit(self):
        return sum(books["net"].sum() for books in self.books)


def by_time(all_books, column):
    return pd.concat([books[column] for books in all_books], axis=1, sort=True)


def compare(built, actor, markets, start, folder, *, chart=0, ending="", restarts=0, **options):
    """The same lots on every bar, and each symbol's profit to a hundredth of its quote currency.

    Where a market has a path to its rate, the broker converts at that moment's prices. Where none
    has, the account's profit is the same to the cent. The broker's names have this `ending`.
    The terminal crashes `restarts` times, evenly spaced, and a few more during halts.
    """
    clock = markets[0].clock
    legs = []
    for market in markets:
        first_bar = clock.to_server(market.bars.time).searchsorted(np.datetime64(start))
        bars = range(max(first_bar, market.first_bar), len(market.bars))
        legs.append(Leg(market, actor_policy(actor, market), bars))
    all_books = simulate_together(legs, loss_limits=True)
    halted = by_time(all_books, "halted").isin(HALT_NAMES[1:]).any(axis=1)
    evenly = halted.index[np.linspace(0, len(halted), restarts + 2, dtype=int)[1:-1]]
    in_halts = halted.index[halted & halted.shift(fill_value=False)][:restarts:4]
    restart_times = evenly.union(in_halts)

    names = [market.contract.symbol + ending for market in markets]
    traded = [
        Traded(
            served(server_bars(market), market)[0],
            market.contract.model_copy(update={"symbol": name}),
            market.costs,
        )
        for market, name in zip(markets, names, strict=True)
    ]

    def convert_as_a_terminal_does(terminal):
        for market, name in zip(markets, names, strict=True):
            path = tuple((names[index], power) for index, power in market.rate_path)
            terminal.broker.instruments[name].converters = path

    charted = traded.pop(chart)
    result = run_expert(
        built,
        charted.bars,
        contract=charted.contract,
        costs=charted.costs,
        basket=traded,
        clock=clock,
        start=start,
        deposit=markets[0].rules.deposit,
        common_files=folder / "Common",
        prepare=convert_as_a_terminal_does,
        restarts=clock.to_server(restart_times.to_numpy("datetime64[s]")),
        **options,
    )

    for name, (market, _, bars), books in zip(names, legs, all_books, strict=True):
        assert_same_lots(result.lots[name], books, market)
        in_quote = (books["net"] + books["commission"]) / market.account_per_quote[bars.start :]
        assert result.quote_profits[name] == pytest.approx(in_quote.sum(), abs=CENT / 2), name
    found = Comparison(result, all_books, halted, restart_times)
    if not any(market.rate_path for market in markets):
        assert result.profit == pytest.approx(found.python_profit, abs=CENT / 2)
    return found


def assert_a_hard_test(found):
    """Every symbol traded both ways, a limit closed several, and a restart met a halt."""
    for books in found.books:
        assert books["orders"].sum() >= 50
        assert books["steps"].min() < 0 < books["steps"].max()
    was_halted = found.halted.shift(fill_value=False)
    held = by_time(found.books, "steps")[found.halted & ~was_halted]
    assert (held.abs() > 0).sum(axis=1).max() >= 3
    assert set(was_halted[found.restarts]) == {False, True}

"""A basket's target EA against the simulator, with every symbol on one account."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from sacmt5.export.runtime import actor_policy
from sacmt5.market.simulator import Leg, simulate_together
from tests.mql5.parity import CENT, assert_same_lots, served
from tests.mql5.tester import Pass, Traded, run_expert, server_bars


@dataclass(frozen=True)
class Comparison:
    result: Pass
    books: list[pd.DataFrame]

    @property
    def python_profit(self):
        return sum(books["net"].sum() for books in self.books)


def compare(built, actor, markets, start, folder, *, chart=0, ending="", **options):
    """The same lots on every bar, and each symbol's profit to a hundredth of its quote currency.

    Where a market has a path to its rate, the broker converts at that moment's prices. Where none
    has, the account's profit is the same to the cent. The broker's names have this `ending`.
    """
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

    charted, clock = traded.pop(chart), markets[0].clock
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
        **options,
    )
    legs = []
    for market in markets:
        first_bar = clock.to_server(market.bars.time).searchsorted(np.datetime64(start))
        bars = range(max(first_bar, market.first_bar), len(market.bars))
        legs.append(Leg(market, actor_policy(actor, market), bars))
    all_books = simulate_together(legs, loss_limits=True)

    for name, (market, _, bars), books in zip(names, legs, all_books, strict=True):
        assert_same_lots(result.lots[name], books, market)
        in_quote = (books["net"] + books["commission"]) / market.account_per_quote[bars.start :]
        assert result.quote_profits[name] == pytest.approx(in_quote.sum(), abs=CENT / 2), name
    found = Comparison(result, all_books)
    if not any(market.rate_path for market in markets):
        assert result.profit == pytest.approx(found.python_profit, abs=CENT / 2)
    return found


def assert_a_hard_test(found, *, restarts):
    """Every symbol traded both ways, a limit closed several, and a restart met a halt."""
    for books in found.books:
        assert books["orders"].sum() >= 50
        assert books["steps"].min() < 0 < books["steps"].max()
    held, halted = (
        pd.concat([books[column] for books in found.books], axis=1, sort=True)
        for column in ("steps", "halted")
    )
    halted = halted.isin(["daily-loss", "drawdown"]).any(axis=1)
    assert (held[halted & ~halted.shift(fill_value=False)].abs() > 0).sum(axis=1).max() >= 3
    assert set(halted.shift(fill_value=False)[restarts]) == {False, True}

"""One EA on three symbols, each with a lot that gains or loses a dollar a point."""

import math

import numpy as np
import pytest

from sacmt5.history.timeframes import H1
from sacmt5.inputs.spec import SYMBOL, InputSpec
from sacmt5.market.rules import Rules
from tests.mql5.desk import seconds
from tests.mql5.double.broker import DAY, REJECTED
from tests.mql5.double.terminal import HOUR
from tests.mql5.scripted import EURUSD, SPEC, traded_symbol
from tests.mql5.wizard import assemble

SYMBOLS = ("EURUSD", "GBPUSD", "XAUUSD")
ONE_LOT = Rules(max_lots=1)


class Basket:
    """`names` are the broker's. The first has the chart, unless the EA is started on another."""

    def __init__(
        self, desk, names=SYMBOLS, *, rules=ONE_LOT, inputs=SPEC, paths=None, **connection
    ):
        self.desk = desk
        symbols = tuple(
            traded_symbol(
                EURUSD.model_copy(update={"symbol": symbol}),
                inputs.model_copy(update={"symbol_index": index}),
                rules,
                rate_path=(paths or {}).get(symbol, ()),
            )
            for index, symbol in enumerate(SYMBOLS)
        )
        desk.run = desk.install(symbols=symbols, rules=rules, tested_drawdown=0.5)
        desk.connect(symbol=names[0], **connection)
        self.traded = [desk.broker, *map(desk.offer, names[1:])]

    def tick(self, *bids, after=1):
        """None is a symbol that doesn't tick. With no bids all do, where they were."""
        bids = bids or [one.bid or 1.1 for one in self.traded]
        pairs = zip(self.traded, bids, strict=True)
        ticks = {one.contract.symbol: (bid, 0) for one, bid in pairs if bid}
        self.desk.terminal.quote(self.desk.broker.time + after, ticks)
        return [one.lots for one in self.traded]

    def bar(self, target, *bids, at=None):
        self.desk.target, now = target, self.desk.broker.time
        return self.tick(*bids, after=seconds(at) - now if at else HOUR - now % HOUR)


@pytest.mark.parametrize("chart", SYMBOLS[::2])
def test_one_chart_trades_them_all_with_one_set_of_models_and_one_journal(desk, hedging, chart):
    basket = Basket(desk)
    desk.broker.hedging = hedging
    desk.start(on=chart)
    assert [basket.bar(0.5), basket.bar(-1), basket.tick()] == [[0.5] * 3, [-1] * 3, [-1] * 3]
    assert desk.chart.models_created == 3
    assert [row[SPEC.places.now][SYMBOL] for row in desk.rows] == [0, 1, 2] * 2
    for kind in ("bar", "day", "decision", "order", "deal"):
        assert set(desk.journal(kind)["symbol"]) == set(SYMBOLS)
    assert all(f"{symbol}: target -1, held -1 of 1" in desk.chart.panel for symbol in SYMBOLS)
    desk.chart.remove()
    assert not desk.chart.timer_seconds


def test_a_symbol_trades_while_the_charts_is_shut(desk):
    basket = Basket(desk)
    desk.start()
    assert basket.bar(1, None, 1.1, None) == [0, 1, 0]
    assert basket.tick(None, None, 1.1, after=400) == [0, 1, 1]


def test_nothing_is_decided_or_opened_on_a_quote_that_has_stopped(desk):
    basket = Basket(desk)
    basket.tick()
    desk.target = 1
    desk.start()
    assert basket.tick(None, None, None) == [0, 0, 0]
    assert basket.tick(1.1, 1.1, None) == [1, 1, 0]
    for _ in range(5):
        assert basket.bar(-1, 1.1, 1.1, None) == [-1, -1, 0]
    assert "XAUUSD: No quotes since 2024.01.16 09:00" in desk.chart.panel
    basket.traded[2].quoted_at += 600  # An old one, as after a lost connection.
    assert basket.tick(1.1, 1.1, None) == [-1, -1, 0]
    assert not desk.pushed


@pytest.mark.parametrize(
    ("names", "given"),
    [
        (("EURUSD.pro", "GBPUSD.pro", "XAUUSD.pro", "GBPUSD"), ""),
        (("EURUSDm", "GBPUSDm", "GOLD"), ""),
        (("EURUSD", "Cable", "XAUUSD", "GBPUSD"), " GBPUSD = Cable"),
        (("Fiber", "GBPUSD", "Bullion"), "Fiber,,Bullion"),
    ],
)
def test_it_finds_them_under_the_brokers_names(desk, names, given):
    basket = Basket(desk, names)
    desk.start(BrokerSymbol=given)
    assert basket.bar(1) == [1, 1, 1, 0][: len(names)]
    assert [row[SPEC.places.now][SYMBOL] for row in desk.rows] == [0, 1, 2]


@pytest.mark.parametrize(
    ("names", "given", "words"),
    [
        (("USDJPY", "GBPUSD"), "", "learned EURUSD, GBPUSD, XAUUSD. If USDJPY is one of them"),
        (SYMBOLS, "SILVER=XAGUSD", "for none of the run's symbols"),
    ],
)
def test_a_chart_or_a_name_that_is_not_the_runs_is_refused(desk, kind, names, given, words):
    Basket(desk, names)
    assert not desk.start(kind, BrokerSymbol=given).running
    assert words in desk.log


def test_one_name_is_never_traded_as_two_symbols(desk):
    basket = Basket(desk, tester=True)
    desk.start(BrokerSymbol="XAUUSD=GBPUSD")
    assert basket.bar(0.5) == [0.5, 0.5, 0]
    assert len(desk.rows) == 2


def test_a_symbol_that_is_not_found_is_left_out_until_it_is(desk):
    basket = Basket(desk, ("GBPUSD", "XAUUSD"))
    desk.start()
    assert [basket.bar(1), basket.bar(-1)] == [[1, 1], [-1, -1]]
    [alert] = desk.pushed
    assert "left out" in alert and "EURUSD=ITS_NAME" in alert
    assert "Not trading EURUSD" in desk.chart.panel
    basket.traded.append(desk.offer("EURUSD"))
    assert [basket.bar(1), basket.tick()] == [[1, 1, 0], [1, 1, 1]]


def no_history(basket):
    basket.traded[1] = basket.desk.offer("GBPUSD", basket.desk.history[:0])


def loading(basket):
    basket.desk.terminal.symbols["GBPUSD"].synchronized = False


def closed(basket):
    basket.traded[1].sessions = {2: [(20 * HOUR, DAY)]}


def rejecting(basket):
    basket.traded[1].script += [REJECTED] * 100


def another_lot(basket):
    basket.traded[1].contract = basket.traded[1].contract.model_copy(update={"units_per_lot": 1})


@pytest.mark.parametrize(
    ("trouble", "words"),
    [
        (no_history, "Waiting for history"),
        (loading, "Waiting for the terminal"),
        (closed, "The market is closed"),
        (rejecting, "The broker rejected"),
        (another_lot, "A lot is 1 units here"),
    ],
)
def test_one_symbols_trouble_does_not_stop_the_rest(desk, trouble, words):
    basket = Basket(desk)
    trouble(basket)
    desk.start()
    for target in (1, -1, 0.5, 1, -1):
        assert basket.bar(target) == basket.tick(after=5) == [target, 0, target]
    assert f"Not trading GBPUSD: {words}" in desk.chart.panel


def test_a_symbol_whose_history_is_late_joins_once_it_has_enough(desk):
    basket = Basket(desk)
    basket.traded[1] = desk.offer("GBPUSD", desk.history[-239:])
    desk.start()
    assert [basket.bar(1), basket.bar(1)] == [[1, 0, 1], [1, 1, 1]]


def test_they_share_the_margin_and_its_want_is_pushed_once(desk):
    basket = Basket(desk)
    desk.broker.leverage = 25  # 10,000 dollars carry 2.27 lots.
    desk.start()
    for _ in range(2):
        assert basket.bar(1) == basket.tick(after=30) == [1, 1, 0]
    assert not basket.traded[2].requests
    [alert] = desk.pushed
    assert "XAUUSD" in alert and "margin" in alert
    assert basket.bar(0.7) == [0.7] * 3


def test_one_limit_counts_all_their_losses_and_closes_them_all(desk, hedging):
    basket = Basket(desk)
    desk.broker.hedging = hedging
    desk.start()
    basket.bar(1)
    assert basket.tick(1.097, 1.09801, None) == [1, 1, 1]
    assert basket.tick(None, 1.098, None) == [0, 0, 0]
    assert len(desk.pushed) == 1
    desk.restart(on="XAUUSD")
    assert [basket.bar(1), basket.bar(1, at="2024-01-17 10:00")] == [[0] * 3, [1] * 3]


def test_after_a_halt_a_symbol_that_is_shut_closes_at_its_next_quote(desk):
    basket = Basket(desk)
    desk.start()
    basket.bar(1)
    assert basket.bar(1, 1.094, 1.1, None) == [0, 0, 1]
    assert basket.bar(1, None, None, 1.1) == [0, 0, 0]


def test_a_stop_pauses_only_its_own_symbol(desk):
    basket = Basket(desk)
    desk.start(StopLossPercent=0.1)
    basket.bar(1)
    basket.tick(1.1, 1.098, 1.1)
    desk.migrate(StopLossPercent=0.1)
    assert basket.bar(-1) == [-1, 0, -1]


def test_a_migration_finds_a_peak_that_several_symbols_made(desk):
    basket, inputs = Basket(desk), {"DailyLossPercent": 0, "StopLossPercent": 0}
    desk.start(**inputs)
    basket.bar(1)
    basket.bar(1, 1.1, 1.1, 1.105)
    basket.bar(1, 1.12, 1.095, None)  # 12,000.
    basket.bar(1, 1.11, 1.1, 1.1)
    desk.migrate(**inputs)
    assert [basket.tick(1.1, 1.1, 1.09601), basket.tick(1.1, 1.1, 1.096)] == [[1] * 3, [0] * 3]


def test_it_takes_over_from_an_ea_on_one_of_its_symbols_but_never_runs_beside_it(desk):
    lone = desk.install(contract=EURUSD.model_copy(update={"symbol": "GBPUSD"}), name="GBPUSD_1")
    basket = Basket(desk)
    desk.broker.hedging = True
    first = desk.start(run=lone, on="GBPUSD", MaxLots=1)
    basket.bar(1)
    assert not desk.start().running
    assert "GBPUSD: This deployment is running on another chart" in desk.log
    first.remove()
    desk.start()
    assert basket.bar(1) == [1, 1, 1]
    assert len(basket.traded[1].requests) == 1


def test_a_symbol_that_was_hidden_is_put_back(desk):
    basket = Basket(desk)
    desk.start()
    desk.terminal.symbols["GBPUSD"].selected = False
    basket.tick(after=60)
    assert basket.bar(1) == [1, 1, 1]


def test_a_traded_symbol_may_also_be_an_input_under_the_name_that_it_was_given(desk):
    inputs = InputSpec.of(H1).extended(["GBPUSD"])
    basket = Basket(desk, ("EURUSD", "Cable", "XAUUSD"), inputs=inputs)
    desk.start(BrokerSymbol="GBPUSD=Cable")
    assert basket.bar(1) == [1, 1, 1]


@pytest.mark.parametrize(
    ("brokers_rate", "names", "worth"),
    [
        (1.2, SYMBOLS, 100_000 * np.float32(1.1).item()),
        (2.0, SYMBOLS, 200_000),
        (1.2, ("EURUSD", "AUDUSD", "XAUUSD"), 120_000),
    ],
    ids=["the test's", "another contract", "no such symbol"],
)
def test_a_lots_worth_is_at_the_baskets_last_close_unless_the_broker_says_otherwise(
    desk, brokers_rate, names, worth
):
    paths, swing = {"XAUUSD": ((1, 1),)}, 0.1 / math.sqrt(260)
    basket = Basket(desk, names, rules=Rules(risk_percent=20), paths=paths, swing=swing)
    gold = basket.traded[2]
    gold.contract = gold.contract.model_copy(update={"account_per_quote": brokers_rate})
    desk.start()
    basket.bar(1, None, None, 1.1)
    assert desk.journal("decision")["worth"].tolist() == [pytest.approx(worth, rel=1e-10)]


def test_the_wizard_ea_trades_only_its_charts_symbol(desk):
    basket = Basket(desk)
    desk.start("wizard", on="GBPUSD")
    assert basket.bar(-1) == [0, -1, 0]
    assert desk.rows[0][SPEC.places.now][SYMBOL] == 1
    assert not desk.terminal.symbols["XAUUSD"].selected


def test_a_signal_can_be_told_which_symbol_its_chart_is(desk):
    basket = Basket(desk, ("Bullion",))
    built = assemble(desk.tree)
    assert not desk.start(built=built).running
    assert not desk.start(built=built, Signal_SAC0123abcd_SymbolNumber=4).running
    desk.start(built=built, Signal_SAC0123abcd_SymbolNumber=3)
    assert basket.bar(1) == [0.1]
    assert desk.rows[0][SPEC.places.now][SYMBOL] == 2

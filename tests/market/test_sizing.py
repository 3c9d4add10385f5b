"""Sizes by risk, rates to account money, and one set of loss limits for several symbols."""

from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from sacmt5.history.bars import Bars
from sacmt5.history.contract import Contract
from sacmt5.history.timeframes import D1
from sacmt5.market.policies import replay
from sacmt5.market.portfolio import converted, daily_results, days_a_year, even_sizes, fitted_sizes
from sacmt5.market.rates import rate_path
from sacmt5.market.simulated import no_signal, simulate_bars
from sacmt5.market.simulator import Leg, simulate, simulate_together
from sacmt5.market.sizing import Size
from tests.evidence.backtests import FREE, bars_through, market_on
from tests.markets import EURUSD, market_of

DAYS = np.busday_offset("2024-01-01", np.arange(40)).astype("datetime64[s]")


def zigzag(price=1.0, step=0.01):
    """Daily closes that go up and down by `step`, and are at `price` before each even bar."""
    close = price * np.exp(step * (np.arange(1, 41) % 2))
    prices = dict.fromkeys(("high", "low", "close"), close)
    return Bars(timeframe=D1, time=DAYS, open=np.roll(close, 1), **prices, spread_points=0 * close)


def contract_of(symbol, account_per_quote=0.5):
    return Contract(
        symbol=symbol, point=1e-3, units_per_lot=1e5, account_per_quote=account_per_quote
    )


def test_a_full_position_has_the_yearly_risk():
    market = market_of(zigzag(2.0), max_lots=None, deposit=1e6, risk_percent=10)
    # 100,000 / (1% * sqrt(260)) is 620,174 of value, and a step is worth 2,000.
    assert market.allowed_steps[30] == 310
    assert not market.allowed_steps[:9].any()


def test_the_leverage_cap_holds_in_a_quiet_market():
    market = market_of(zigzag(2.0, step=1e-5), max_lots=None, deposit=1e6, max_leverage=3)
    assert market.allowed_steps[30] == 1500


def test_a_guessed_lot_size_does_not_change_what_is_traded():
    units = [
        market_of(
            zigzag(),
            contract=EURUSD.model_copy(update={"units_per_lot": lot}),
            max_lots=None,
            deposit=1e9,
        ).wanted_lots
        * lot
        for lot in (1e3, 1e6)
    ]
    np.testing.assert_allclose(*units)


def test_a_smaller_size_cuts_the_position_back_only_where_the_policy_may_trade():
    market = market_of(
        simulate_bars(years=0.2).bars, max_lots=None, deposit=1e6, stop_loss_percent=0
    )
    day = market.bars.time[984].item().date()
    sizes = [
        Size(first_day=on, risk_share=share, leverage_share=1)
        for on, share in ((date.min, 1), (day, 0))
    ]
    market = market.changed(sizes=tuple(sizes))
    steps = simulate(market, replay(np.full(1000, 10**6)), range(980, 988))["steps"]
    assert steps.tolist() == [market.allowed_steps[983]] * 6 + [0, 0]  # The rollover lasts 2 hours.


@pytest.mark.parametrize(
    ("symbol", "basket", "path"),
    [
        ("USDJPY", "USDJPY", ((0, -1),)),
        ("EURGBP", "EURGBP GBPUSD.m", ((1, 1),)),
        ("EURJPY", "EURJPY EURUSD", ((0, -1), (1, 1))),
        ("GER40", "XAUEUR GER40 XAUUSD", ()),
        ("EURGBP", "EURGBP EURJPY", ()),
        ("EURUSD", "EURUSD GBPUSD", ()),
    ],
)
def test_the_way_to_account_money(symbol, basket, path):
    assert rate_path(contract_of(symbol), basket.split(), [1.0] * 3) == path


def test_prices_in_pence_keep_the_brokers_rate():
    paths = [rate_path(contract_of("BP.LSE", rate), ["GBPUSD"], [1.3]) for rate in (1.25, 0.0125)]
    assert paths == [((0, 1),), ()]


def test_profit_is_converted_at_the_last_days_close():
    yen = market_of(
        zigzag(100, step=np.log(1.25)), FREE, contract_of("USDJPY"), max_lots=1, stop_loss_percent=0
    )
    [market] = converted([yen], keeps_rate=[False])
    net = simulate(market, replay(np.full(40, 100)), range(30, 33))["net"]
    # 2,500,000 yen are made at 100 to the dollar, and lost at 125.
    assert net.tolist()[:2] == pytest.approx([25_000, -20_000])


def test_the_limits_see_all_the_symbols_and_close_a_shut_one_when_it_opens():
    falls = bars_through([1.1, 1.1, 1.097, 1.097, 1.097])
    shuts = replace(bars_through([1.1, 1.097, 1.096]), time=falls.time[[0, 3]])
    markets = [market_on(bars, FREE, max_lots=1, rollover_guard=False) for bars in (falls, shuts)]
    legs = [Leg(one, replay(np.full(4, 100)), range(len(one.bars))) for one in markets]
    first, second = simulate_together(legs, loss_limits=True)
    # Each loses 300, against a daily limit of 500.
    assert (first["steps"].tolist(), second["steps"].tolist()) == ([100, 100, 0, 0], [100, 0])
    assert (first["net"].sum(), second["net"].sum()) == pytest.approx((-300, -300))
    assert not simulate(*legs[0], loss_limits=True)["halted"].astype(str).any()


def test_look_alikes_split_one_share_of_the_risk():
    one, other = (market_of(simulate_bars(no_signal, years=3, seed=seed).bars) for seed in (1, 2))
    day = date(2017, 12, 1)
    sizes = even_sizes([one, one, other, other], [day, day, day, date.max], day)
    # Two unrelated bets, of which each has 1 / sqrt(2) of the risk.
    assert [size.risk_share for size in sizes] == pytest.approx([0.354, 0.354, 0.707, 0], abs=0.02)
    assert sum(size.leverage_share for size in sizes) == pytest.approx(1)


@pytest.mark.parametrize(("position", "risk_share"), [(0.5, 2**0.5), (0.01, 4.5)])
def test_sizes_are_fitted_to_the_policys_results_up_to_a_limit(position, risk_share):
    days = np.arange(4000).astype("datetime64[D]")
    results = np.random.default_rng(0).normal(0, position / 16, (2, 4000))
    table = daily_results([days, days[3000:]], [results[0], results[1, 3000:]])  # One is younger.
    even = [Size(first_day=date.min, risk_share=0.5, leverage_share=0.5)] * 2
    assert fitted_sizes(even, table, 256)[1].risk_share == pytest.approx(risk_share, rel=0.05)


@pytest.mark.parametrize(
    ("second", "risk_share"), [(slice(0), 0.5), (slice(2000), 2**-0.5)], ids=["joins", "has ended"]
)
def test_a_symbol_without_results_is_not_taken_as_riskless(second, risk_share):
    days = np.arange(8000).astype("datetime64[D]")
    results = np.random.default_rng(0).normal(0, 1 / 16, (2, 8000))
    table = daily_results([days, days[second]], [results[0], results[1, second]])
    even = [Size(first_day=date.min, risk_share=0.5, leverage_share=0.5)] * 2
    assert fitted_sizes(even, table, 256)[1].risk_share == pytest.approx(risk_share, rel=0.05)


def test_the_default_slippage_is_the_same_whatever_a_lot_is():
    def slippage(units_per_lot):
        share = Contract(
            symbol="#AAPL", point=0.01, units_per_lot=units_per_lot, lot_step=1 / units_per_lot
        )
        market = market_of(zigzag(20.0), contract=share, max_lots=None)
        return simulate(market, replay(market.allowed_steps), range(30, 31))["slippage"].sum()

    assert 0 < slippage(1) == pytest.approx(slippage(1000))


def test_a_year_has_weekends_only_while_a_symbol_traded_them():
    coin = EURUSD.model_copy(update={"trades_weekends": True})
    markets = [market_of(zigzag(), contract=one) for one in (EURUSD, coin)]
    days = np.arange("2024-01-01", "2024-12-30", dtype="datetime64[D]")
    counts = [
        days_a_year(markets, days[np.is_busday(days) | (days >= start)]) for start in days[[0, 182]]
    ]
    assert [*counts, days_a_year(markets, days[np.is_busday(days)])] == [365, 312, 260]

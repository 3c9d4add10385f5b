"""The simulator's books, worked out by hand. One lot of EURUSD is a dollar a point."""

import math
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sacmt5.history.bars import Bars
from sacmt5.history.clock import STANDARD, parse_clock
from sacmt5.history.contract import Contract
from sacmt5.history.timeframes import D1, H1
from sacmt5.market.costs import Costs
from sacmt5.market.market import open_market
from sacmt5.market.policies import replay
from sacmt5.market.rules import Rules
from sacmt5.market.simulated import simulate_bars
from sacmt5.market.simulator import CHARGES, simulate

EURUSD = Contract(symbol="EURUSD", point=1e-5, units_per_lot=100_000)
FREE = Costs(
    spread_floor_bp=0,
    slippage_points_per_lot=0,
    swap_long_points_per_night=0,
    swap_short_points_per_night=0,
)
SWAPS = {"swap_long_points_per_night": -7, "swap_short_points_per_night": 2}


def trade(
    *rows, timeframe=H1, costs=None, contract=EURUSD, clock=STANDARD, loss_limits=False, **rules
):
    """Each row is a day and hour of January 2024, lots wanted, open, and any of a bar's others."""
    columns = {name: [] for name in ("time", "open", "high", "low", "close", "spread_points")}
    for time, _, open_, *others in rows:
        bar = dict.fromkeys(columns, open_) | {"time": f"2024-01-{time}", "spread_points": 0}
        for name, value in (bar | (others[0] if others else {})).items():
            columns[name].append(value)
    time = np.array(columns.pop("time"), "datetime64[s]")
    market = open_market(
        Bars(
            timeframe=timeframe,
            time=time,
            **{name: np.array(values, float) for name, values in columns.items()},
        ),
        clock=clock,
        contract=contract,
        costs=FREE.model_copy(update=costs or {}),
        rules=Rules(**{"max_lots": 1, "rollover_guard": False} | rules),
    )
    policy = replay(np.array([row[1] * 100 for row in rows]))
    return simulate(market, policy, range(len(rows)), loss_limits=loss_limits)


def cents(money):
    return pytest.approx(money, abs=1e-6)


def test_a_reversal_to_the_cent():
    books = trade(
        ("16T10", 0.3, 1.10000, {"spread_points": 10}),
        ("16T11", -0.1, 1.10200, {"spread_points": 20}),
        ("16T12", 0, 1.10100, {"spread_points": 12}),
        costs={"commission_per_lot_per_side": 3.5, "slippage_points_per_lot": 2},
    )
    # Bought 0.3 at 1.10010 and sold at 1.10200: 57.00. Sold 0.1 there, bought at 1.10112: 8.80.
    # Commission is 0.8 lots x 3.5 = 2.80. Slippage is 2 x (0.3^2 + 0.4^2 + 0.1^2) = 0.52.
    assert books["net"].sum() == cents(57.00 + 8.80 - 2.80 - 0.52)
    assert books[list(CHARGES)].sum().tolist() == cents([1.5 + 4.0 + 0.6, 2.80, 0.52, 0])
    assert books["orders"].tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("evening", "morning", "lots", "swap"),
    [
        ("16T23", "17T00", 0.5, -3.5),
        ("16T23", "17T00", -0.5, 1.0),
        ("17T23", "18T00", 0.5, -10.5),  # Wednesday's night counts three times.
        ("16T22", "16T23", 0.5, 0),
    ],
)
def test_a_swap_night_to_the_cent(evening, morning, lots, swap):
    books = trade((evening, lots, 1.1), (morning, 0, 1.1), costs=SWAPS)
    assert books["net"].sum() == cents(swap)


def test_a_weekend_to_the_cent():
    books = trade(
        ("19T23", 0.5, 1.10000, {"spread_points": 10, "close": 1.10050}),
        ("22T00", 0, 1.09700, {"spread_points": 80}),
        costs=SWAPS,
    )
    # Bought at 1.10010 and sold at Monday's bid: -310 points. Only Friday's night is charged.
    assert books["net"].sum() == cents(0.5 * (-310 - 7))


def test_yen_convert_at_the_contracts_rate():
    usdjpy = Contract(symbol="USDJPY", point=1e-3, units_per_lot=1e5, account_per_quote=1 / 150)
    books = trade(("16T10", 0.1, 150.0), ("16T11", 0, 150.3), contract=usdjpy)
    assert books["net"].sum() == cents(3000 / 150)


def test_the_last_position_is_closed_at_the_last_close():
    books = trade(("16T10", -1, 1.1, {"close": 1.099, "spread_points": 10}))
    assert books["net"].sum() == cents(100 - 10)
    assert books["orders"].tolist() == [2]


@pytest.mark.parametrize(
    ("lots", "bar", "loss"),
    [
        (1, (1.1, {"low": 1.089}), 1100),
        (1, (1.08,), 2000),  # A gap fills at the open, not at the stop.
        (-1, (1.1, {"high": 1.1109, "spread_points": 10}), 1100),  # A short is stopped at the ask.
    ],
)
def test_a_stop_closes_and_pauses(lots, bar, loss):
    later = [(f"16T{hour}", lots, 1.1) for hour in (12, 13)]
    rows = [("16T10", lots, 1.1), ("16T11", lots, *bar), *later]
    books = trade(*rows, stop_loss_percent=1, stop_pause_hours=2)
    assert books["stopped"].tolist() == [False, True, False, False]
    assert books["steps"].tolist()[2:] == [0, 100 * lots]
    assert books["net"].sum() == cents(-loss)


def test_a_days_pause_from_inside_a_daily_bar_covers_the_next_decision():
    rows = [("15", 1, 1.1, {"low": 1.05}), ("16", 1, 1.1), ("17", 1, 1.1)]
    books = trade(*rows, timeframe=D1, stop_loss_percent=1, stop_pause_hours=24)
    assert books["steps"].tolist() == [100, 0, 100]


def test_a_wide_spread_blocks_growth_but_no_reduction():
    wide = {"spread_points": 111}
    wanted = [("16T11", 1), ("16T12", 0.2), ("16T13", -1)]
    books = trade(("16T10", 0.5, 1.1), *((*row, 1.1, wide) for row in wanted))
    assert books["steps"].tolist() == [50, 50, 20, 0]


def test_the_weekend_rule_and_the_rollover_guard():
    times = ("19T20", "19T21", "19T22", "22T00", "22T01", "22T02")
    books = trade(*((time, 1, 1.1) for time in times), flat_over_weekend=True, rollover_guard=True)
    assert books["steps"].tolist() == [0, 100, 0, 0, 0, 100]


LOSING_DAY = (
    ("16T10", 1, 1.1, {"low": 1.09501}),
    ("16T11", 1, 1.1, {"low": 1.094}),
    ("16T23", 1, 1.1),
    ("17T00", 1, 1.1),
    ("17T02", 1, 1.1),
)


def test_the_daily_limit_closes_at_the_bars_worst_price_until_the_next_day():
    books = trade(*LOSING_DAY, loss_limits=True)
    assert books["halted"].tolist() == ["", "daily-loss", "daily-loss", "", ""]
    assert books["steps"].tolist() == [100, 100, 0, 100, 100]
    assert books["net"].sum() == cents(-600)


def test_the_limits_are_off_unless_asked_for():
    books = trade(*LOSING_DAY)
    assert set(books["halted"]) == {""}
    assert books["net"].sum() == cents(0)


@pytest.mark.parametrize("day", [{"day_start_hour": 1}, {"clock": parse_clock("UTC")}])
def test_the_day_starts_at_an_hour_of_the_servers_clock(day):
    assert trade(*LOSING_DAY, loss_limits=True, **day)["steps"].tolist()[3:] == [0, 100]


def test_a_weekends_gap_counts_toward_monday():
    books = trade(("19T23", 1, 1.1), ("22T00", 1, 1.095), loss_limits=True)
    assert books["halted"].tolist() == ["", "daily-loss"]


def test_the_drawdown_limit_counts_from_the_highest_open_and_halts_for_good():
    books = trade(
        ("16T10", 1, 1.1, {"high": 1.2}),
        ("16T11", 1, 1.12, {"low": 1.09601}),
        ("16T12", 1, 1.1, {"low": 1.096}),  # 9,600 is 20% below 12,000.
        ("18T10", 1, 1.1),
        loss_limits=True,
        daily_loss_percent=0,
    )
    assert books["halted"].tolist() == ["", "", "drawdown", "drawdown"]
    assert books["net"].sum() == cents(-400)


def test_the_total_loss_limit_counts_from_the_deposit_and_halts_for_good():
    books = trade(
        ("16T10", 1, 1.1),
        ("16T11", 1, 1.11, {"low": 1.09701}),
        ("16T12", 1, 1.1, {"low": 1.097}),  # 9,700 is 3% below the deposit.
        ("18T10", 1, 1.1),
        loss_limits=True,
        daily_loss_percent=0,
        max_loss_percent=3,
    )
    assert books["halted"].tolist() == ["", "", "drawdown", "drawdown"]
    assert books["net"].sum() == cents(-300)


BARS = simulate_bars(years=0.02).bars


@given(
    st.lists(st.tuples(st.integers(-10, 10), st.integers(0, 60)), min_size=1, max_size=len(BARS)),
    st.floats(0, 10),
)
def test_the_books_equal_the_cash_from_buying_at_the_ask_and_selling_at_the_bid(rows, commission):
    steps, spreads = np.array(rows).T
    bars = Bars(**vars(BARS[: len(rows)]) | {"spread_points": spreads.astype(float)})
    costs = FREE.model_copy(update={"commission_per_lot_per_side": commission})
    rules = Rules(max_lots=0.1, stop_loss_percent=0, rollover_guard=False)
    market = open_market(bars, clock=STANDARD, contract=EURUSD, costs=costs, rules=rules)
    books = simulate(market, replay(steps), range(len(rows)))

    lots = np.diff(np.r_[0, steps, 0]) / 100
    bids = np.r_[bars.open, bars.close[-1]]
    prices = bids + (lots > 0) * np.r_[spreads, spreads[-1]] * 1e-5
    cash = -(lots * prices).sum() * 100_000 - commission * abs(lots).sum()
    assert books["net"].sum() == cents(cash)
    np.testing.assert_allclose(books["gross"] - books[list(CHARGES)].sum(axis=1), books["net"])


@given(st.integers(0, 10**6), st.integers(1, 100), st.booleans())
def test_no_rule_ever_makes_a_position_larger_than_the_target(seed, max_steps, loss_limits):
    targets = np.random.default_rng(seed).integers(-max_steps, max_steps + 1, len(BARS))
    rules = Rules(
        max_lots=max_steps / 100,
        stop_loss_percent=0.1,
        stop_pause_hours=3,
        daily_loss_percent=1,
        flat_over_weekend=True,
    )
    market = open_market(BARS, clock=STANDARD, contract=EURUSD, costs=Costs(), rules=rules)
    books = simulate(market, replay(targets), range(len(BARS)), loss_limits=loss_limits)
    assert (books["steps"] * books["target_steps"] >= books["steps"] ** 2).all()
    assert books["position"].between(-1, 1).all()


@given(st.integers(0, 10**6), st.sampled_from(["0.001", "0.01", "0.05", "0.1", "1"]))
def test_lots_round_down_as_they_would_in_decimals(thousandths, step):
    contract = EURUSD.model_copy(update={"lot_step": float(step)})
    exact = math.floor(Decimal(thousandths) / 1000 / Decimal(step))
    assert contract.whole_steps(thousandths / 1000) == exact

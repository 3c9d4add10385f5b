"""The one simulator: an account that trades its markets' bars by the rules in trading.py."""

from collections.abc import Sequence
from functools import cache
from types import ModuleType
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sacmt5.history.bars import Times
from sacmt5.history.timeframes import D1, HOUR_SECONDS
from sacmt5.market.costs import BASIS_POINT
from sacmt5.market.limits import HALT_NAMES, LossLimits
from sacmt5.market.market import CostRates, Market
from sacmt5.market.policies import BandPolicy, DirectionOnly
from sacmt5.market.policies import Policy as Policy
from sacmt5.market.records import Records, records
from sacmt5.market.trading import Bar, Entry, State

CHARGES = ("spread", "commission", "slippage", "swap")
SWAP = CHARGES.index("swap")
FRIDAY, WEEKEND_FLAT_HOUR = 4, 22


class Step(NamedTuple):
    steps: int
    """What was held from the open, once the rules had their say."""
    net: float


class Leg(NamedTuple):
    """One symbol's part in a pass."""

    market: Market
    policy: Policy
    bars: range


class Account:
    """Trades one market's bars in order, each of them once, from flat, with no loss limits."""

    def __init__(self, market: Market, *, last_bar: int, first_bar: int = 0) -> None:
        self.bars = range(first_bar, last_bar + 1)
        self._desk = _Desk.of([market], [self.bars], loss_limits=False)

    @property
    def steps(self) -> int:
        return int(self._desk.states["steps"][0])

    def step(self, bar: int, policy: Policy) -> Step:
        """Trade at the bar's open, and hold to the next open or the stop."""
        row = bar - self.bars.start
        self._desk.step(np.array([row]), lambda _, held_steps: policy(bar, held_steps))
        return Step(int(self._desk.books["steps"][row]), float(self._desk.books["net"][row]))

    def hold(self, steps: int, *, bid: float) -> None:
        """Take a position as given, at no charge."""
        machine_code().hold(self._desk.states, int(steps), float(bid))


def simulate(
    market: Market, policy: Policy, bars: range, loss_limits: bool = False
) -> pd.DataFrame:
    """The books of one pass over the bars."""
    return simulate_together([Leg(market, policy, bars)], loss_limits)[0]


def simulate_together(legs: Sequence[Leg], loss_limits: bool = False) -> list[pd.DataFrame]:
    """Each symbol's books, on one account. Only its loss limits tie them to each other.

    They are indexed by time, with `Entry`'s columns, and `position` as a share of a full one.
    """
    markets, policies, wanted = zip(*legs, strict=True)
    desk = _Desk.of(markets, wanted, loss_limits)
    by_time = np.argsort(desk.bars["seconds"], kind="stable")
    starts = np.flatnonzero(np.diff(desk.bars["seconds"][by_time], prepend=np.nan, append=np.nan))
    inner = (one.policy if isinstance(one, DirectionOnly) else one for one in policies)
    if len(bands := [one for one in inner if isinstance(one, BandPolicy)]) == len(legs):
        desk.states["only_direction"] = [isinstance(one, DirectionOnly) for one in policies]
        edges = np.concatenate([one.on(bars) for one, bars in zip(bands, wanted, strict=True)])
        machine_code().follow_bands(*desk, by_time, starts, edges)
    else:
        asked = [(policy, bar) for _, policy, bars in legs for bar in bars]
        for now in np.split(by_time, starts[1:-1]):
            desk.step(now, lambda row, held_steps: asked[row][0](asked[row][1], held_steps))
    ends = np.cumsum(list(map(len, wanted)))[:-1]
    return list(map(_books, markets, wanted, np.split(desk.books, ends)))


@cache
def machine_code() -> ModuleType:
    from sacmt5.market import compiled  # Late, so that only what simulates loads Numba.

    return compiled


class _Desk(NamedTuple):
    """The records that the compiled rules work on. A row is one symbol's bar."""

    limits: Records
    states: Records
    bars: Records
    books: Records

    @classmethod
    def of(cls, markets: Sequence[Market], wanted: Sequence[range], loss_limits: bool) -> "_Desk":
        rules, counts = markets[0].rules, list(map(len, wanted))
        bars = records(Bar, sum(counts), symbol=np.repeat(range(len(counts)), counts))
        for market, rows, part in zip(
            markets, wanted, np.split(bars, np.cumsum(counts)[:-1]), strict=True
        ):
            _fill(part, market, rows)
        if loss_limits:  # The EA trades them all on one server.
            bars["limit_day"] = limit_days(markets[0], bars["seconds"].astype("datetime64[s]"))
        levels = ("deposit", "equity", "day_equity", "peak_equity", "lowest_equity")
        limits = records(
            LossLimits,
            is_on=loss_limits,
            daily_loss_percent=rules.daily_loss_percent,
            max_drawdown_percent=rules.max_drawdown_percent,
            max_loss_percent=rules.max_loss_percent,
            day=-1,
            **dict.fromkeys(levels, rules.deposit * loss_limits),
        )
        states = records(State, len(markets))
        for index, market in enumerate(markets):
            states[index] = opening_state(market)[0]
        return cls(limits, states, bars, records(Entry, len(bars)))

    def step(self, now: NDArray[np.intp], policy: Policy) -> None:
        """The rows of one time. `policy` is given a row in place of a bar."""
        machine_code().open_bars(*self, now)
        targets, frozen = self.books["target_steps"], self.bars["frozen"]
        for row in now.tolist():
            if not frozen[row]:
                targets[row] = round(policy(row, int(targets[row])))
        machine_code().trade_bars(*self, now)


def _books(market: Market, bars: range, entries: Records) -> pd.DataFrame:
    rows = slice(bars.start, bars.stop)
    columns = {name: entries[name] for name in Entry.__annotations__} | {
        "halted": pd.Categorical.from_codes(entries["halted"], pd.Index(HALT_NAMES)),
        "position": (entries["steps"] / market.allowed_steps[rows].clip(1)).clip(-1, 1),
    }
    return pd.DataFrame(columns, index=pd.DatetimeIndex(market.bars.time[rows], name="time"))


def opening_state(market: Market) -> Records:
    contract, rules = market.contract, market.rules
    return records(
        State,
        point=contract.point,
        lot_step=contract.lot_step,
        stop_loss_percent=rules.stop_loss_percent,
        stop_pause_seconds=rules.stop_pause_hours * HOUR_SECONDS,
        # The EA pauses from the stop's hour, which a daily bar doesn't show.
        seconds_to_stop=D1.seconds / 2 if market.bars.timeframe == D1 else 0.0,
    )


def limit_days(market: Market, times: Times) -> NDArray[np.int64]:
    """The daily limit's day runs on the server's clock, from `day_start_hour`."""
    server_seconds = market.clock.to_server(times).astype(np.int64)
    return (server_seconds // HOUR_SECONDS - market.rules.day_start_hour) // 24


def bar_records(market: Market, wanted: range) -> Records:
    """One symbol's, as the rules read them."""
    made = records(Bar, len(wanted))
    _fill(made, market, wanted)
    made["limit_day"] = limit_days(market, market.bars.time[wanted.start : wanted.stop])
    return made


def _fill(made: Records, market: Market, wanted: range) -> None:
    part, rules, contract = slice(wanted.start, wanted.stop), market.rules, market.contract
    bars, spread = market.bars[part], market.spread_points[part] * contract.point
    prices = (bars.open, bars.high, bars.low, bars.close)
    columns = {
        "seconds": bars.time.astype(np.int64),
        "open": bars.open,
        "high": np.max(prices, axis=0),
        "low": np.min(prices, axis=0),
        "close": bars.close,
        "spread": spread,
        "move": market.moves[part],
        "money_per_price_per_step": contract.lot_step * market.money_per_price_per_lot[part],
        "allowed_steps": market.allowed_steps[part],
        "direction_steps": market.direction_steps[part],
        "frozen": market.frozen[part],
        "before_hole": market.before_hole[part],
    }
    for name, column in columns.items():
        made[name] = column
    made["is_last"][-1] = True
    for name, rates in zip(CostRates._fields, market.cost_rates, strict=True):
        made["cost_rates"][name] = rates[part]
    if rules.max_spread_bp:
        widest = rules.max_spread_bp * BASIS_POINT * bars.open + contract.point / 100
        made["too_wide"] = spread > widest
    if rules.flat_over_weekend:
        made["weekend"] = bars.weekday * 24 + bars.hour >= FRIDAY * 24 + WEEKEND_FLAT_HOUR

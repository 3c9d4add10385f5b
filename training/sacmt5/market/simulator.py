"""The one simulator: an account that trades a market's bars by the rules in trading.py."""

from functools import cache
from types import ModuleType
from typing import NamedTuple

import numpy as np
import pandas as pd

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


class Account:
    """Trades the market's bars in order, each of them once, from flat."""

    def __init__(
        self, market: Market, *, last_bar: int, first_bar: int = 0, loss_limits: bool = False
    ) -> None:
        self.market, self.bars = market, range(first_bar, last_bar + 1)
        self._state = opening_state(market, loss_limits)
        self._bars = bar_records(market, self.bars, loss_limits)
        self._entries = records(Entry, len(self.bars))
        self._frozen = self._bars["frozen"]

    @property
    def steps(self) -> int:
        return int(self._state["steps"][0])

    def step(self, bar: int, policy: Policy) -> Step:
        """Trade at the bar's open, and hold to the next open, the stop or a loss limit."""
        compiled, index = _compiled(), bar - self.bars.start
        held = compiled.open_bar(self._state, self._bars, self._entries, index)
        target = held if self._frozen[index] else round(policy(bar, held))
        return Step(*compiled.trade(self._state, self._bars, self._entries, index, target))

    def hold(self, steps: int, *, bid: float) -> None:
        """Take a position as given, at no charge."""
        _compiled().hold(self._state, int(steps), float(bid))

    def run(self, policy: Policy) -> None:
        """Step through all the bars."""
        inner, full_steps = policy, 0
        if isinstance(policy, DirectionOnly):
            inner, full_steps = policy.policy, policy.allowed_steps
        if isinstance(inner, BandPolicy):
            edges = inner.on(self.bars)
            _compiled().follow_bands(self._state, self._bars, self._entries, edges, full_steps)
        else:
            for bar in self.bars:
                self.step(bar, policy)

    def books(self) -> pd.DataFrame:
        """Indexed by time: `Entry`'s columns, and `position` as lots over maximum lots."""
        entries, time = self._entries, self.market.bars.time[self.bars.start : self.bars.stop]
        columns = {name: entries[name] for name in Entry.__annotations__} | {
            "halted": pd.array(HALT_NAMES, "str").take(entries["halted"]),
            "position": entries["steps"] / self.market.allowed_steps,
        }
        return pd.DataFrame(columns, index=pd.DatetimeIndex(time, name="time"))


def simulate(
    market: Market, policy: Policy, bars: range, loss_limits: bool = False
) -> pd.DataFrame:
    """The books of one pass over the bars."""
    account = Account(market, first_bar=bars[0], last_bar=bars[-1], loss_limits=loss_limits)
    account.run(policy)
    return account.books()


@cache
def _compiled() -> ModuleType:
    from sacmt5.market import compiled  # Late, so that only what simulates loads Numba.

    return compiled


def opening_state(market: Market, loss_limits: bool) -> Records:
    contract, rules = market.contract, market.rules
    limits = records(
        LossLimits,
        daily_loss_percent=rules.daily_loss_percent,
        max_drawdown_percent=rules.max_drawdown_percent,
        max_loss_percent=rules.max_loss_percent,
        day=-1,
        **dict.fromkeys(
            ("deposit", "equity", "day_equity", "peak_equity", "lowest_equity"), rules.deposit
        ),
    )
    return records(
        State,
        point=contract.point,
        lot_step=contract.lot_step,
        money_per_price_per_step=contract.lot_step * contract.money_per_price_per_lot,
        stop_loss_percent=rules.stop_loss_percent,
        stop_pause_seconds=rules.stop_pause_hours * HOUR_SECONDS,
        # The EA pauses from the stop's hour, which a daily bar doesn't show.
        seconds_to_stop=D1.seconds / 2 if market.bars.timeframe == D1 else 0.0,
        has_limits=loss_limits,
        mid_equity=rules.deposit,
        limits=limits if loss_limits else records(LossLimits),
    )


def bar_records(market: Market, wanted: range, loss_limits: bool) -> Records:
    part, rules, point = slice(wanted.start, wanted.stop), market.rules, market.contract.point
    bars, spread = market.bars[part], market.spread_points[part] * point
    prices = (bars.open, bars.high, bars.low, bars.close)
    made = records(
        Bar,
        len(wanted),
        seconds=bars.time.astype(np.int64),
        open=bars.open,
        high=np.max(prices, axis=0),
        low=np.min(prices, axis=0),
        close=bars.close,
        spread=spread,
        move=market.moves[part],
        frozen=market.frozen[part],
        before_hole=market.before_hole[part],
    )
    made["is_last"][-1] = True
    for name, rates in zip(CostRates._fields, market.cost_rates, strict=True):
        made["cost_rates"][name] = rates[part]
    if rules.max_spread_bp:
        made["too_wide"] = spread > rules.max_spread_bp * BASIS_POINT * bars.open + point / 100
    if rules.flat_over_weekend:
        made["weekend"] = bars.weekday * 24 + bars.hour >= FRIDAY * 24 + WEEKEND_FLAT_HOUR
    if loss_limits:
        server_seconds = market.clock.to_server(bars.time).astype(np.int64)
        made["limit_day"] = (server_seconds // HOUR_SECONDS - rules.day_start_hour) // 24
    return made

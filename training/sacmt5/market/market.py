"""Bars with the price of trading on each of them."""

from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sacmt5.errors import UserError
from sacmt5.history.bars import Bars, Floats, Times
from sacmt5.history.clock import Clock
from sacmt5.history.contract import Contract
from sacmt5.history.resampling import server_days, server_rows
from sacmt5.history.timeframes import D1
from sacmt5.inputs.feeds import FeedBars, decision_days, feed_dates, feed_days
from sacmt5.inputs.others import known_at
from sacmt5.inputs.spec import EPOCH, InputSpec
from sacmt5.market.costs import Costs, completed, swaps
from sacmt5.market.dips import ROLLOVER_HOURS, Guards, Hours
from sacmt5.market.rates import RatePath
from sacmt5.market.row import Rows
from sacmt5.market.rules import Rules
from sacmt5.market.sessions import (
    bars_before_holes,
    dipped_bars,
    first_of_each_day,
    swap_nights,
    with_class,
)
from sacmt5.market.sizing import WHOLE_RISK, Sizes, full_values, in_force
from sacmt5.market.spreads import charged_spreads

FINE_STEPS = 1009
"""A prime, so that a position never falls halfway between two lot steps of another size."""


class CostRates(NamedTuple):
    """What each bar charges, in account money. Arrays, tensors or one bar's numbers."""

    half_spread_per_lot: Any
    commission_per_lot: Any
    slippage_per_lot_squared: Any
    swap_long_per_lot: Any
    """For holding to the next bar. Negative where the broker pays."""
    swap_short_per_lot: Any

    def charges(self, held_lots: Any, lots: Any) -> tuple[Any, Any, Any, Any]:
        """The spread, commission, slippage and swap for moving to `lots` and holding them.

        Plain operators, so that the simulator and the compiled reward share the sums.
        """
        traded = abs(lots - held_lots)
        long, short = (abs(lots) + lots) / 2, (abs(lots) - lots) / 2
        return (
            self.half_spread_per_lot * traded,
            self.commission_per_lot * traded,
            self.slippage_per_lot_squared * traded * traded,
            self.swap_long_per_lot * long + self.swap_short_per_lot * short,
        )

    def net(self, gross: Any, lots: Any) -> Any:
        """The profit at each decision of holding `lots` in turn, from flat."""
        return gross - sum(self.charges(np.r_[0, lots[:-1]], lots))


@dataclass(frozen=True, kw_only=True, eq=False)
class Market:
    """Build one with `open_market`."""

    bars: Bars
    """Those at whose opens it can trade. A daily policy's are H1, where the history has them."""
    days: Bars
    """The D1 feed's."""
    other_bars: FeedBars = field(default_factory=dict)
    """Of the symbols that are only inputs."""
    inputs: InputSpec
    clock: Clock
    """The server's clock. The bars are already on the standard one."""
    contract: Contract
    costs: Costs
    """Completed from the contract and the class."""
    rules: Rules
    spread_points: Floats
    """What a trade at each bar's open pays."""
    spread_assumed: NDArray[np.bool_]
    account_per_quote: Floats
    """At each bar."""
    rate_path: RatePath = ()
    """Where that comes from. Without one it is the contract's."""
    sizes: Sizes = WHOLE_RISK
    """Kept where the rules fix the lots too, so that the run can be sized by risk later."""
    guarded_hours: Hours
    """Those whose closes the features step over. The first fold doesn't trade in them."""
    later_guards: Guards
    dipped: NDArray[np.bool_]
    """Bars that open on a dipped bid."""
    frozen: NDArray[np.bool_]
    """Where the policy may not trade: those, and a daily policy's all but one a day."""
    before_hole: NDArray[np.bool_]
    """Nothing is held past such a bar's close, since the EA would have gone on deciding."""

    @cached_property
    def rows(self) -> Rows:
        by_risk = self.rules.max_lots is None
        return Rows(self.inputs, self.bars, self.days, self.clock, self.other_bars, by_risk=by_risk)

    def __getstate__(self) -> dict[str, Any]:
        """Without the rows, whose overlapping windows would each be copied."""
        return {name: value for name, value in vars(self).items() if name != "rows"}

    def changed(self, **fields: Any) -> "Market":
        """`replace`, for fields that the rows don't depend on. They are slow to build."""
        market = replace(self, **fields)
        vars(market)["rows"] = self.rows
        return market

    def with_rules(self, **rules: Any) -> "Market":
        """Any but `max_lots`."""
        return self.changed(rules=self.rules.model_copy(update=rules))

    def with_fine_steps(self) -> "Market":
        """The same sizes, in lot steps too small to round a position."""
        lot_step = self.contract.lot_step / FINE_STEPS
        return self.changed(contract=self.contract.model_copy(update={"lot_step": lot_step}))

    @cached_property
    def money_per_price_per_lot(self) -> Floats:
        return self.contract.units_per_lot * self.account_per_quote

    @cached_property
    def cost_rates(self) -> CostRates:
        bars, contract, costs = self.bars, self.contract, self.costs
        nights = swap_nights(bars, contract) * ~self.before_hole
        swap_long, swap_short = (
            nights * (swap.fixed + swap.share_of_price * bars.close) * self.money_per_price_per_lot
            for swap in swaps(costs, contract)
        )
        money_per_point = contract.point * self.money_per_price_per_lot
        return CostRates(
            half_spread_per_lot=self.spread_points / 2 * money_per_point,
            commission_per_lot=np.full(len(bars), float(costs.commission_per_lot_per_side or 0)),
            slippage_per_lot_squared=(costs.slippage_points_per_lot or 0) * money_per_point,
            swap_long_per_lot=swap_long,
            swap_short_per_lot=swap_short,
        )

    @cached_property
    def first_bar(self) -> int:
        """The first with enough before it for a decision."""
        return int(np.append(self.rows.is_warm, True).argmax())

    @cached_property
    def dates(self) -> Times:
        """The day of the D1 feed that each bar lies in."""
        return feed_dates(self.inputs, self.bars, self.clock)

    @cached_property
    def decision_days(self) -> Times:
        return decision_days(self.inputs, self.bars, self.clock)

    def first_bar_from(self, day: date) -> int:
        return int(np.searchsorted(self.decision_days, np.datetime64(day)))

    def guarded_hours_on(self, day: date) -> Hours:
        later = [hours for first_day, hours in self.later_guards if first_day <= day]
        return later[-1] if later else self.guarded_hours

    def guarding(self, hours: Hours) -> "Market":
        """As if these hours had always been guarded."""
        if (hours, ()) == (self.guarded_hours, self.later_guards):
            return self
        dipped = dipped_bars(self.bars, hours, ())
        return self.changed(dipped=dipped, frozen=dipped)

    @property
    def bars_a_decision(self) -> int:
        return self.inputs.timeframe.seconds // self.bars.timeframe.seconds

    @property
    def late_open(self) -> Floats | None:
        """The bid soon after each open, where the history is finer than the policy's timeframe."""
        has_finer = self.bars.late_open is not None or self.bars_a_decision == 1
        return self.bars.late_open if has_finer else self.bars.close

    @property
    def days_a_year(self) -> int:
        return 365 if self.contract.trades_weekends else 260

    @cached_property
    def wanted_lots(self) -> Floats:
        """A full position at each bar, before it is made whole lot steps."""
        if self.rules.max_lots:
            return np.asarray(self.allowed_steps * self.contract.lot_step, float)
        return np.asarray(np.minimum(*self.lots_by_risk_and_cap))

    @cached_property
    def allowed_steps(self) -> NDArray[np.int64]:
        """A full position at each bar. It is 0 where the risk doesn't reach half a step."""
        if self.rules.max_lots:
            return np.full(len(self.bars), self.contract.whole_steps(self.rules.max_lots))
        by_risk, by_cap = np.divide(self.lots_by_risk_and_cap, self.contract.lot_step)
        # On USDJPY a step is worth a round sum of dollars, so the nudge keeps 199.999... at 200.
        return np.asarray(np.minimum(np.floor(by_risk + 0.5), np.floor(by_cap + 1e-6)), np.int64)

    @cached_property
    def direction_steps(self) -> NDArray[np.int64]:
        """What the wizard EA holds on either side."""
        if self.rules.max_lots:
            return self.allowed_steps
        fold = in_force([size.first_day for size in self.sizes], self.decision_days)
        steps = self.allowed_steps * np.array([size.direction_share for size in self.sizes])[fold]
        return np.asarray(np.floor(steps + 0.5).clip(1) * (steps > 0), np.int64)

    @property
    def lots_by_risk_and_cap(self) -> tuple[Floats, Floats]:
        yearly_deviation = self.rows.deviation * np.sqrt(self.days_a_year)
        by_risk, by_cap = full_values(self.sizes, self.rules, self.decision_days, yearly_deviation)
        lot_value = self.rows.last_day_close * self.money_per_price_per_lot
        return by_risk / lot_value, by_cap / lot_value

    @cached_property
    def mid_open(self) -> Floats:
        return self.bars.open + self.spread_points * self.contract.point / 2

    @cached_property
    def moves(self) -> Floats:
        """What a position held from each bar's open makes, in price."""
        ends_at_close = self.before_hole | (np.arange(len(self.bars)) == len(self.bars) - 1)
        to_next_open = np.roll(self.mid_open, -1) - self.mid_open
        return np.where(ends_at_close, self.bars.close - self.bars.open, to_next_open)

    def until(self, end_bar: int) -> "Market":
        """The same market, knowing nothing from that bar on."""
        market = open_market(
            self.bars[:end_bar],
            days=self.days[self.days.time < self.dates[end_bar - 1]],
            other_bars=known_at(
                self.other_bars, self.bars.time[end_bar - 1], self.dates[end_bar - 1]
            ),
            inputs=self.inputs,
            clock=self.clock,
            contract=self.contract,
            costs=self.costs,
            rules=self.rules,
            guarded_hours=self.guarded_hours,
            later_guards=tuple(
                one for one in self.later_guards if self.first_bar_from(one[0]) < end_bar
            ),
        )
        return replace(market, account_per_quote=self.account_per_quote[:end_bar], sizes=self.sizes)


def open_market(
    bars: Bars,
    *,
    clock: Clock,
    contract: Contract,
    costs: Costs,
    rules: Rules,
    guarded_hours: Hours = ROLLOVER_HOURS,
    later_guards: Guards = (),
    days: Bars | None = None,
    other_bars: FeedBars | None = None,
    inputs: InputSpec | None = None,
) -> Market:
    """Without `days` they are rebuilt from the bars. Without `inputs` it decides on each bar."""
    first_whole_day = pd.Timestamp(bars.time[0]).date() + timedelta(days=1)
    rebuilt_from = None if bars.timeframe == D1 else EPOCH
    inputs = inputs or InputSpec.of(bars.timeframe, first_whole_day, rebuilt_from)
    if days is None:
        servers = server_days(server_rows(bars, clock), weekends=contract.trades_weekends)
        days = feed_days(inputs, bars, servers)
    if rules.flat_over_weekend and bars.timeframe.hours > 1:
        raise UserError(
            f"rules.flat_over_weekend closes on Friday at 22:00, which {bars.timeframe.name} bars "
            "can't test. Leave it out, or use H1 bars with --timeframe H1 or D1."
        )
    if rules.max_lots and contract.whole_steps(rules.max_lots) < 1:
        raise UserError(
            f"--max-lots {rules.max_lots:g} is below the smallest order of {contract.symbol}, "
            f"{contract.lot_step:g} lots. Raise it."
        )
    contract = with_class(contract, bars)
    costs = completed(costs, contract, bars.open[0])
    spreads, before_hole = charged_spreads(bars, contract, costs), bars_before_holes(bars, contract)
    dipped = dipped_bars(bars, guarded_hours, later_guards) & rules.rollover_guard
    return Market(
        bars=bars,
        days=days,
        other_bars=other_bars or {},
        inputs=inputs,
        clock=clock,
        contract=contract,
        costs=costs,
        rules=rules,
        spread_points=spreads.points,
        spread_assumed=spreads.assumed,
        account_per_quote=np.full(len(bars), contract.account_per_quote),
        guarded_hours=guarded_hours if rules.rollover_guard else (),
        later_guards=later_guards,
        dipped=dipped,
        frozen=~first_of_each_day(feed_dates(inputs, bars, clock), contract, ~dipped)
        if inputs.is_daily
        else dipped,
        before_hole=before_hole,
    )

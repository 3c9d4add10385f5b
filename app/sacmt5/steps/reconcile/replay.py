"""Python's own decisions and costs on the bars that an EA saw."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sacmt5.errors import UserError
from sacmt5.evidence.summary import Summary, SymbolSummary
from sacmt5.export.expert import chosen_clock
from sacmt5.export.runtime import Models
from sacmt5.history.bars import Bars, Floats
from sacmt5.history.resampling import as_bars
from sacmt5.history.timeframes import D1, TIMEFRAMES, Timeframe
from sacmt5.inputs.feeds import FeedBars
from sacmt5.inputs.spec import InputSpec
from sacmt5.market.costs import Costs
from sacmt5.market.market import CostRates, Market, open_market
from sacmt5.market.policies import replay
from sacmt5.market.simulator import CHARGES, SWAP, Account
from sacmt5.steps.reconcile.journal import Bar, Deal, Order, Setup, Stretch, Turn

Q_TOLERANCE = 1e-3


@dataclass(frozen=True)
class Replayed:
    turn: Turn
    standard_time: np.datetime64
    steps: int
    """What Python would hold, given what the EA held before."""
    same_clock: bool
    same_size: bool
    same_answer: bool
    """The models gave the EA the same target and values."""


def replay_market(stretch: Stretch, summary: Summary, *, assumed_costs: bool = False) -> Market:
    """With the EA's inputs, and the spreads that it met or else those that the run assumes."""
    setup, last = stretch.setup, stretch.turns[-1]
    symbol = summary.symbols[setup.symbol_index]
    clock = chosen_clock(summary.clock, setup.server_clock, setup.server_utc_hours)
    times = np.array([*(bar.time for bar in stretch.bars), last.bar_time], "datetime64[s]")
    closed = [(bar.open, bar.high, bar.low, bar.close, bar.spread) for bar in stretch.bars]
    forming = (*[last.decision.bid] * 4, last.decision.spread)
    open_, high, low, close, spread_points = np.array([*closed, forming]).T
    terms = {"lot_step": setup.lot_step, "units_per_lot": setup.units_per_lot}
    contract = symbol.contract.model_copy(update=terms)
    if not assumed_costs:
        spread_points[setup.window_bars :] = [turn.outcome.spread for turn in stretch.turns]
        contract = contract.model_copy(update={"spread_points_by_hour": None})
    bars = Bars(
        timeframe=summary.inputs.timeframe.step,
        time=clock.to_standard(times),
        open=open_,
        high=high,
        low=low,
        close=close,
        spread_points=spread_points * setup.point / contract.point,
    )
    changes: dict[str, float] = {"rollover_guard": summary.rules.rollover_guard}
    if setup.shadow:
        changes["stop_loss_percent"] = 0.0  # No broker holds a shadow's stop.
    costs = _assumed_costs(symbol, setup) if assumed_costs else Costs(spread_floor_bp=0)
    if summary.inputs.timeframe.step.hours > 1:
        changes["flat_over_weekend"] = False  # It acts inside a bar.
    rules = setup.rules.model_copy(update=changes)
    market = open_market(
        bars,
        days=_as_bars(stretch.days, D1),
        other_bars=_further_feeds(stretch, summary.inputs),
        inputs=symbol.inputs,
        clock=clock,
        contract=contract,
        costs=costs,
        rules=rules,
        guarded_hours=summary.guarded_hours,
        later_guards=summary.later_guards,
    )
    rates = _rates(stretch, market, for_sizes=not assumed_costs)
    market = replace(market, sizes=symbol.sizes, account_per_quote=rates)
    # A daily EA that was off at its hour decides later. The test shows that, and this follows it.
    waits = [True] * setup.window_bars + [turn.decision.note == "waits" for turn in stretch.turns]
    return replace(market, frozen=np.array(waits)) if summary.inputs.is_daily else market


def _assumed_costs(symbol: SymbolSummary, setup: Setup) -> Costs:
    """For the broker's lot, which need not be the run's."""
    lot = setup.units_per_lot / symbol.contract.units_per_lot
    commission = (symbol.costs.commission_per_lot_per_side or 0) * lot
    slippage = (symbol.costs.slippage_points_per_lot or 0) * lot
    return symbol.costs.model_copy(
        update={"commission_per_lot_per_side": commission, "slippage_points_per_lot": slippage}
    )


def _rates(stretch: Stretch, market: Market, *, for_sizes: bool) -> Floats:
    """Money for a unit of the quote currency at each bar, as the EA took it.

    A size depends only on the deposit over that rate, so for sizes it carries the day's deposit.
    """
    contract, rates = market.contract, market.account_per_quote.copy()
    if for_sizes or stretch.setup.currency == contract.account_currency:
        for bar, turn in enumerate(stretch.turns, stretch.setup.window_bars):
            if worth := turn.decision.worth:
                rates[bar] = worth / contract.units_per_lot
            if for_sizes and (deposit := turn.decision.deposit):
                rates[bar] *= market.rules.deposit / deposit
    return rates


def _as_bars(rows: list[Bar], timeframe: Timeframe) -> Bars:
    return as_bars(pd.DataFrame(map(dict, rows), columns=list(Bar.model_fields)), timeframe)


def _further_feeds(stretch: Stretch, spec: InputSpec) -> FeedBars:
    found = {}
    for feed in spec.feeds[2:]:
        if not (rows := [row for row in stretch.further if row.note == feed.name]):
            raise UserError(
                f"The journal lacks the {feed.name} bars that the run reads. "
                "Give the file as the EA wrote it."
            )
        found[feed.key] = _as_bars(rows, TIMEFRAMES[feed.timeframe])
    return found


def replay_stretch(stretch: Stretch, market: Market, models: Models) -> Iterator[Replayed]:
    """Each bar starts from the EA's position, so that one fault doesn't spoil all later bars."""
    rows, by_risk = market.rows, market.rules.max_lots is None
    account = Account(market, last_bar=len(market.bars) - 1)
    for bar, turn in enumerate(stretch.turns, stretch.setup.window_bars):
        decision, allowed = turn.decision, turn.allowed_steps
        target = told = max(-max(allowed, 1), min(decision.held, max(allowed, 1)))
        same_values = True
        if decision.note != "waits":
            row = rows.at(bar, told, allowed)
            row[0, market.inputs.places.noise] = decision.noise1, decision.noise2, decision.noise3
            position = np.nan_to_num(models.actor(row)[:1])
            target = round(float(position[0]) * max(allowed, 1))
            values = [one(np.c_[row, position])[0] for one in models.critics]
            written = [decision.q1, decision.q2][: len(values)]
            same_values = np.allclose(written, values, Q_TOLERANCE, Q_TOLERANCE)
        holds_on = by_risk and market.frozen[bar] and target == told
        target = decision.held if holds_on else max(-allowed, min(target, allowed))

        if not turn.was_stopped:  # The simulator has to find a stop for itself.
            account.hold(decision.held, bid=decision.bid)
        steps = account.step(bar, replay(np.array([target]), bar)).steps
        if steps != turn.outcome.holding:
            account.hold(turn.outcome.holding, bid=decision.bid)

        time = market.bars.time[bar]
        same_clock = time == np.datetime64(turn.bar_time) + np.timedelta64(decision.shift, "h")
        same_answer = target == decision.target and same_values
        same_size = allowed == market.allowed_steps[bar]
        yield Replayed(turn, time, steps, bool(same_clock), bool(same_size), bool(same_answer))


def spread_and_slippage(deal: Deal, order: Order | None, turn: Turn, point: float) -> Floats:
    """In price: the spread quoted for a deal, and how much worse than the quote it filled."""
    spread = (order or turn.outcome).spread * point
    quote = order.bid + spread * (deal.lots > 0) if order else deal.price
    return np.array([spread, (deal.price - quote) * np.sign(deal.lots)])


def costs_of(stretch: Stretch, summary: Summary) -> Floats:
    """What the EA's deals paid, then what the run assumes for them. The columns are `CHARGES`."""
    market = replay_market(stretch, summary, assumed_costs=True)
    contract, point = market.contract, stretch.setup.point
    cost_rates = np.stack(market.cost_rates, axis=1)
    paid, assumed = costs = np.zeros((2, len(CHARGES)))
    for bar, turn in enumerate(stretch.turns, stretch.setup.window_bars):
        for deal, order in turn.fills:
            money_per_price = abs(deal.lots) * market.money_per_price_per_lot[bar]
            spread, slippage = money_per_price * spread_and_slippage(deal, order, turn, point)
            paid += spread / 2, -deal.commission, slippage, -deal.swap
            assumed[:SWAP] += CostRates(*cost_rates[bar]).charges(0.0, deal.lots)[:SWAP]
        if not stretch.setup.shadow:
            carried = turn.decision.held * contract.lot_step
            assumed[SWAP] += CostRates(*cost_rates[bar - 1]).charges(carried, carried)[SWAP]
    return costs

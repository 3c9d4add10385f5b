"""A journal as books like the test's: at the tested size, and in the run's money.

They are made of the EA's own positions and deals. The account's equity is never read, since
deposits and other trading move it too.
"""

from dataclasses import dataclass, fields, replace
from datetime import datetime, timedelta
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sacmt5.evidence.summary import Summary, SymbolSummary
from sacmt5.history.bars import Bars, Floats
from sacmt5.history.contract import Contract
from sacmt5.history.money import exact_rate, in_currency
from sacmt5.history.timeframes import H1, TIMEFRAMES
from sacmt5.market.costs import Costs
from sacmt5.market.market import CostRates, Market, open_market
from sacmt5.market.simulator import CHARGES, SWAP
from sacmt5.steps.reconcile.journal import Setup, Stretch, Turn, by_symbol
from sacmt5.steps.reconcile.replay import replay_market, spread_and_slippage

ASSUMED = [f"assumed_{charge}" for charge in CHARGES]
DUST_LOTS = 1e-9


@dataclass(frozen=True)
class Fill:
    """A deal, real or on paper: at the account's size, but in the run's lots and money."""

    lots: float
    mid: float
    """A price, like the spread and the slippage."""
    spread: float
    slippage: float
    commission: float
    swap: float


@dataclass(frozen=True, kw_only=True, eq=False)
class QuotedMarket(Market):
    """Its sizes are given, since they follow from days before its first bar."""

    tested_lots: Floats

    @cached_property
    def wanted_lots(self) -> Floats:
        return self.tested_lots

    @cached_property
    def allowed_steps(self) -> NDArray[np.int64]:
        return np.asarray(np.rint(self.tested_lots / self.contract.lot_step), np.int64)


def turns_of(stretches: list[Stretch]) -> list[tuple[Setup, Turn]]:
    """Of one symbol, in order. A bar that a restart decided again keeps its first decision."""
    kept: list[tuple[Setup, Turn]] = []
    for stretch in stretches:
        for turn in stretch.turns:
            if not kept or standard_time(turn) > standard_time(kept[-1][1]):
                kept.append((stretch.setup, turn))
            elif turn.decision.time > kept[-1][1].decision.time:
                setup, first = kept[-1]
                joined = replace(first, outcome=turn.outcome, fills=first.fills + turn.fills)
                kept[-1] = setup, joined
    return kept


def standard_time(turn: Turn) -> datetime:
    return turn.bar_time + timedelta(hours=turn.decision.shift)


def quoted_market(stretches: list[Stretch], summary: Summary, costs: Costs) -> QuotedMarket:
    """One symbol's bars on which the EA decided, at the spreads that it was quoted."""
    turns, symbol = turns_of(stretches), summary.symbols[stretches[0].setup.symbol_index]
    contract = symbol.contract
    closed = {bar.time: bar for stretch in stretches for bar in stretch.bars}
    rows = []
    for setup, turn in turns:
        bar, spread = closed.get(turn.bar_time), turn.outcome.spread * setup.point / contract.point
        prices = (bar.open, bar.high, bar.low, bar.close) if bar else (turn.decision.bid,) * 4
        rows.append((*prices, spread))
    open_, high, low, close, spread_points = np.array(rows).T
    by_seconds = {timeframe.seconds: timeframe for timeframe in TIMEFRAMES.values()}
    bars = Bars(
        timeframe=by_seconds.get(turns[-1][0].bar_seconds, H1),
        time=np.array([standard_time(turn) for _, turn in turns], "datetime64[s]"),
        open=open_,
        high=high,
        low=low,
        close=close,
        spread_points=spread_points,
    )
    as_quoted = {"spread_points": None, "spread_bp": None, "spread_floor_bp": 0.0}
    market = open_market(
        bars,
        clock=summary.clock,
        contract=contract.model_copy(update={"spread_points_by_hour": None}),
        costs=costs.model_copy(update=as_quoted),
        rules=summary.rules,
        guarded_hours=summary.guarded_hours,
        later_guards=summary.later_guards,
    )
    rates = np.array([_run_rate(setup, turn, contract) for setup, turn in turns])
    lots = _tested_lots(stretches, summary, symbol)
    known = {field.name: getattr(market, field.name) for field in fields(market)}
    known["account_per_quote"] = rates
    return QuotedMarket(**known, tested_lots=np.array([lots[standard_time(it)] for _, it in turns]))


def _tested_lots(
    stretches: list[Stretch], summary: Summary, symbol: SymbolSummary
) -> dict[datetime, float]:
    """The full position that the test would have had at each decision, whatever the EA's inputs."""
    contract, lots = symbol.contract, dict[datetime, float]()
    for stretch in stretches:
        setup, times = stretch.setup, list(map(standard_time, stretch.turns))
        if max_lots := summary.rules.max_lots:
            steps = np.full(len(times), contract.whole_steps(max_lots))
        else:
            rates = [_run_rate(setup, turn, contract) for turn in stretch.turns]
            market = replay_market(stretch, summary).changed(
                contract=contract,
                rules=summary.rules,
                account_per_quote=np.pad(rates, (setup.window_bars, 0), "edge"),
            )
            steps = market.allowed_steps[setup.window_bars :]
        lots |= zip(times, steps * contract.lot_step, strict=True)
    return lots


def _own_rate(setup: Setup, turn: Turn, contract: Contract) -> float:
    """The account's money for a unit of the quote currency."""
    if worth := turn.decision.worth:
        return worth / setup.units_per_lot
    currency = setup.currency or contract.account_currency
    return in_currency(contract, currency, turn.decision.bid).account_per_quote


def _run_rate(setup: Setup, turn: Turn, contract: Contract) -> float:
    """The same in the run's money."""
    if setup.currency in ("", contract.account_currency):
        return _own_rate(setup, turn, contract)
    exact = exact_rate(contract.symbol, contract.account_currency, turn.decision.bid)
    return exact or contract.account_per_quote


def account_books(stretches: list[Stretch], summary: Summary) -> pd.DataFrame:
    """A row for each symbol's decision, up to its next, in the order of time.

    Positions are marked at the mid, as in the test. `symbol` is an index among the run's, `own_net`
    is at the account's own size, and `long_gross` is what a full long position made.
    """
    each = (_symbol_books(own, summary) for own in by_symbol(stretches).values())
    return pd.concat(each).sort_index(kind="stable")


def _symbol_books(stretches: list[Stretch], summary: Summary) -> pd.DataFrame:
    turns, index = turns_of(stretches), stretches[0].setup.symbol_index
    symbol = summary.symbols[index]
    contract, market = symbol.contract, quoted_market(stretches, summary, symbol.costs)
    mids = [turn.decision.bid + turn.decision.spread * setup.point / 2 for setup, turn in turns]
    helds = [turn.decision.held * _step_lots(setup, contract) for setup, turn in turns]
    rows, unpaid_swap = [], 0.0
    for bar, (setup, turn) in enumerate(turns):
        money_per_price, tested_lots = market.money_per_price_per_lot[bar], market.tested_lots[bar]
        full_steps = max(turn.allowed_steps, 1)
        scale = tested_lots / (full_steps * _step_lots(setup, contract))
        end = mids[min(bar + 1, len(mids) - 1)]
        if setup.shadow and market.before_hole[bar]:  # As in the test, which charges no swap there.
            end = mids[bar] + market.moves[bar]

        lots = helds[bar]
        fills = (
            _on_paper(setup, turn, symbol, scale) if setup.shadow else _dealt(setup, turn, contract)
        )
        gross, charges = lots * (end - mids[bar]) * money_per_price, np.zeros(len(CHARGES))
        for fill in fills:
            gross += fill.lots * (end - fill.mid) * money_per_price
            worth = abs(fill.lots) * money_per_price
            charges += worth * fill.spread / 2, fill.commission, worth * fill.slippage, fill.swap
            # The server shows a position's swap as it closes. Until then the run's rate stands in.
            if not setup.shadow and fill.lots * lots < 0:
                settled = unpaid_swap * min(-fill.lots / lots, 1)
                charges[SWAP] -= settled
                unpaid_swap -= settled
            lots += fill.lots
        rates = CostRates(*(rate[bar] for rate in market.cost_rates))
        swap = rates.charges(lots, lots)[SWAP]
        charges[SWAP] += swap
        by_hand = bar + 1 < len(turns) and abs(helds[bar + 1] - lots) > DUST_LOTS
        unpaid_swap = 0.0 if by_hand and not helds[bar + 1] else unpaid_swap + swap

        tested_spread = (symbol.test.mean_spread_points or 0) * contract.point * money_per_price
        rates = rates._replace(half_spread_per_lot=tested_spread / 2)
        traded_lots = scale * sum(abs(fill.lots) for fill in fills)
        assumed = (*rates.charges(0.0, traded_lots)[:SWAP], swap * scale)
        rows.append(
            {
                "symbol": index,
                "position": turn.outcome.holding / full_steps,
                "orders": len(fills),
                "traded_lots": traded_lots,
                "money_a_point": traded_lots * money_per_price * contract.point,
                "gross": gross * scale,
                **dict(zip(CHARGES, charges * scale, strict=True)),
                **dict(zip(ASSUMED, assumed, strict=True)),
                "net": (gross - charges.sum()) * scale,
                "own_net": gross - charges.sum(),
                "long_gross": (end - mids[bar]) * tested_lots * money_per_price,
                "by_hand": by_hand,
            }
        )
    return pd.DataFrame(rows, index=pd.DatetimeIndex(market.bars.time, name="time"))


def _step_lots(setup: Setup, contract: Contract) -> float:
    """The broker's lot step in the run's lots, which may be of another size."""
    return setup.lot_step * setup.units_per_lot / contract.units_per_lot


def _on_paper(setup: Setup, turn: Turn, symbol: SymbolSummary, scale: float) -> list[Fill]:
    """At the real quote, with the run's own slippage and commission."""
    costs, outcome = symbol.costs, turn.outcome
    if not (lots := (outcome.holding - turn.decision.held) * _step_lots(setup, symbol.contract)):
        return []
    spread = outcome.spread * setup.point
    slippage = abs(lots) * scale * (costs.slippage_points_per_lot or 0) * symbol.contract.point
    commission = abs(lots) * (costs.commission_per_lot_per_side or 0)
    return [Fill(lots, outcome.bid + spread / 2, spread, slippage, commission, swap=0)]


def _dealt(setup: Setup, turn: Turn, contract: Contract) -> list[Fill]:
    fills = []
    for deal, order in turn.fills:
        rate = _run_rate(setup, turn, contract) / _own_rate(setup, turn, contract)
        lots = deal.lots * setup.units_per_lot / contract.units_per_lot
        spread, slippage = spread_and_slippage(deal, order, turn, setup.point)
        mid = deal.price - np.sign(lots) * (spread / 2 + slippage)
        fills.append(Fill(lots, mid, spread, slippage, -deal.commission * rate, -deal.swap * rate))
    return fills

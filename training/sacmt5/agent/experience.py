"""Transitions straight from history.

A retail order doesn't move the price, so any bar, position held and action make a true transition.
No environment is stepped, and batches are drawn inside the compiled loop.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sacmt5.agent.kind import Kind
from sacmt5.agent.observation import Observation
from sacmt5.backend import Tensor, ops, tf
from sacmt5.history.bars import Floats, Times
from sacmt5.inputs.spec import Singles
from sacmt5.market.features import Features
from sacmt5.market.market import CostRates, Market
from sacmt5.market.reward import unit_in_price
from sacmt5.sac.learner import Transitions

COST_RATES = len(CostRates._fields)


class Decisions(NamedTuple):
    """The bars at which the policy may trade, each with what follows up to the next one.

    Money is in a typical bar's moves of a full position.
    """

    symbol: NDArray[np.int64]
    bar: NDArray[np.int64]
    next_bar: NDArray[np.int64]
    time: Times
    """A daily policy's is its date."""
    profit: Floats
    """Of a full long position, before charges."""
    volatility: Singles
    """The forecast of that profit's deviation."""
    cost_rates: CostRates

    def at(self, rows: slice | NDArray[Any]) -> "Decisions":
        found: Decisions = tf.nest.map_structure(lambda column: column[rows], self)
        return found

    def before(self, end_bar: int) -> "Decisions":
        """Of one symbol's, those that read nothing at or after this bar."""
        return self.at(slice(np.searchsorted(self.next_bar, end_bar)))

    @property
    def follows_on(self) -> NDArray[np.bool_]:
        """Whether each comes straight after the one before it here."""
        return np.append(False, (self.bar[1:] == self.next_bar[:-1]) & (np.diff(self.symbol) == 0))

    def net(self, gross: Floats, positions: Floats) -> Floats:
        """After charges. Where a stretch begins, its position is taken as given."""
        held = np.where(self.follows_on, np.roll(positions, 1), positions)
        return np.asarray(gross - sum(self.cost_rates.charges(held, positions)))


def decisions(market: Market, features: Features, usual: Singles) -> Decisions:
    open_bars = market.first_bar + np.flatnonzero(~market.frozen[market.first_bar :])
    bar, next_bar = open_bars[:-1], open_bars[1:]
    spread, commission, slippage, *swaps = market.cost_rates
    moves, *swaps = (np.add.reduceat(x[: next_bar[-1]], bar) for x in (market.moves, *swaps))
    per_lot = (spread[bar], commission[bar], (slippage * market.wanted_lots)[bar], *swaps)
    unit, is_daily = unit_in_price(market, usual)[bar], market.inputs.is_daily
    return Decisions(
        symbol=np.full(len(bar), market.inputs.symbol_index),
        bar=bar,
        next_bar=next_bar,
        time=(market.dates if is_daily else market.bars.time)[bar],
        profit=moves / unit,
        volatility=features.volatility[bar, 0]
        * np.sqrt(1 if is_daily else next_bar - bar, dtype="f"),
        cost_rates=CostRates(
            *(one / unit / market.money_per_price_per_lot[bar] for one in per_lot)
        ),
    )


def pack(observation: Observation, profit: Floats, stride: int, capacity: int) -> dict[str, Tensor]:
    """The source of `transitions`. Its length is a power of two, so few shapes are compiled."""
    common = np.c_[observation.volatility[0], np.stack(observation.cost_rates, axis=1)]
    own = np.concatenate([profit[..., None], observation.inputs], axis=-1, dtype=np.float32)
    spare = (1 << capacity.bit_length()) - len(common)
    return {
        "own": tf.pad(own, [[0, 0], [0, spare], [0, 0]]),
        "common": tf.pad(common.astype(np.float32), [[0, spare], [0, 0]]),
        "risk_aversion": tf.constant(observation.risk_aversion),
        "stride": tf.constant(stride),
    }


def mean_ahead(values: Floats, stride: int) -> Floats:
    """Along the last axis: of each decision's and the next ones', which make one step."""
    sums = np.cumsum(np.pad(values, [(0, 0)] * (values.ndim - 1) + [(1, stride - 1)]), -1, float)
    return np.asarray((sums[..., stride:] - sums[..., :-stride]) / stride)


def learned_rows(
    found: Decisions, blocks: NDArray[np.int64], members: int, stride: int
) -> list[NDArray[np.intp]]:
    """Member m never gets a step that touches block m. A lone member gets every one."""
    is_broken = mean_ahead(np.append(~found.follows_on[1:], True), stride) > 0
    if members == 1:
        return [np.flatnonzero(~is_broken)]
    touches = mean_ahead(np.equal.outer(range(members), blocks), stride + 1) > 0
    return [np.flatnonzero(~(is_broken | own)) for own in touches]


def draw(
    rng: np.random.Generator, rows: list[NDArray[np.intp]], shape: tuple[int, int, int]
) -> dict[str, Any]:
    """Each member's rows, and random numbers, for `shape` = (updates, batch, 1 + actions)."""
    places = rng.random(shape[:2])
    index = np.stack([own[(places * len(own)).astype(int)] for own in rows], axis=1)
    return {"row": index.astype(np.int32), "uniform": rng.uniform(-1, 1, shape).astype(np.float32)}


def transitions(kind: Kind, source: dict[str, Tensor], drawn: dict[str, Tensor]) -> Transitions:
    def at(index: Tensor) -> tuple[Tensor, Observation]:
        volatility, *cost_rates = ops.split(tf.gather(source["common"], index), 1 + COST_RATES, -1)
        own = tf.gather(source["own"], index, batch_dims=1)
        return own[..., :1], Observation(
            own[..., 1:], volatility, CostRates(*cost_rates), source["risk_aversion"], None
        )

    (profit, now), (_, later) = at(drawn["row"]), at(drawn["row"] + source["stride"])
    held, action = kind.explore(now, drawn["uniform"])
    now, position = now._replace(held=held), kind.position(action, held)
    reward = ops.squeeze(position * profit - now.known_cost(position), -1)
    # History is cut off, but it never truly ends.
    return Transitions(now, action, reward, later._replace(held=position), terminal=0.0)

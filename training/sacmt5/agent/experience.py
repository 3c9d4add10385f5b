"""Transitions straight from history.

A retail order doesn't move the price, so any bar, position held and action make a true transition.
No environment is stepped, and batches are drawn inside the compiled loop.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sacmt5.agent.kind import Kind
from sacmt5.agent.observation import Observation
from sacmt5.backend import Tensor, ops, tf
from sacmt5.history.bars import Floats
from sacmt5.market.market import CostRates, Market
from sacmt5.market.reward import money_unit
from sacmt5.sac.learner import Transitions

COST_RATES = len(CostRates._fields)


@dataclass(frozen=True, kw_only=True, eq=False)
class Decisions:
    """The bars at which the policy may trade, each with what follows up to the next one.

    Money is in a typical bar's moves of a full position.
    """

    bar: NDArray[np.int64]
    next_bar: NDArray[np.int64]
    bars_held: NDArray[np.int64]
    """Of the decision timeframe."""
    profit: Floats
    """Of a full long position, before charges."""
    cost_rates: CostRates

    def before(self, end_bar: int) -> "Decisions":
        """Those that read nothing at or after this bar."""
        rows = slice(np.searchsorted(self.next_bar, end_bar))
        return Decisions(**tf.nest.map_structure(lambda column: column[rows], vars(self)))


def decisions(market: Market, *, typical_volatility: float) -> Decisions:
    open_bars = market.first_bar + np.flatnonzero(~market.frozen[market.first_bar :])
    bar, next_bar = open_bars[:-1], open_bars[1:]
    moves, lots = np.add.reduceat(market.moves[: next_bar[-1]], bar), market.max_lots
    unit = money_unit(market, typical_volatility)[bar]
    spread, commission, slippage, *swaps = market.cost_rates
    swap_long, swap_short = (np.add.reduceat(swap[: next_bar[-1]], bar) for swap in swaps)
    per_lot = (spread[bar], commission[bar], slippage[bar] * lots, swap_long, swap_short)
    return Decisions(
        bar=bar,
        next_bar=next_bar,
        bars_held=np.ones_like(bar) if market.inputs.is_daily else next_bar - bar,
        profit=moves / market.mid_open[bar] / typical_volatility,
        cost_rates=CostRates(*(charge * lots / unit for charge in per_lot)),
    )


def pack(observation: Observation, profit: Floats, capacity: int) -> dict[str, Tensor]:
    """The source of `transitions`. Its length is a power of two, so few shapes are compiled."""
    common = np.c_[observation.volatility[0], np.stack(observation.cost_rates, axis=1)]
    own = np.concatenate([profit[..., None], observation.inputs], axis=-1, dtype=np.float32)
    spare = (1 << capacity.bit_length()) - len(common)
    return {
        "own": tf.pad(own, [[0, 0], [0, spare], [0, 0]]),
        "common": tf.pad(common.astype(np.float32), [[0, spare], [0, 0]]),
        "risk_aversion": tf.constant(observation.risk_aversion),
    }


def learned_rows(blocks: NDArray[np.int64], members: int) -> list[NDArray[np.intp]]:
    """Member m never gets a row of block m, even as the next one. A lone member gets every row."""
    if members == 1:
        return [np.arange(len(blocks) - 1)]
    return [np.flatnonzero((blocks[:-1] != m) & (blocks[1:] != m)) for m in range(members)]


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

    (profit, now), (_, later) = at(drawn["row"]), at(drawn["row"] + 1)
    held, action = kind.explore(now, drawn["uniform"])
    now, position = now._replace(held=held), kind.position(action, held)
    reward = ops.squeeze(position * profit - now.known_cost(position), -1)
    # History is cut off, but it never truly ends.
    return Transitions(now, action, reward, later._replace(held=position), terminal=0.0)

"""The exported actor on a whole test at once, with the answers that it gives one bar at a time.

Nearly all of its work is the plan, which doesn't depend on the position held. So the graph is cut
there: the plans are made once, in batches, and only the small rest is asked about positions.
"""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import onnx
from numpy.typing import NDArray

from sacmt5.export.runtime import Model, actor_policy
from sacmt5.inputs.spec import NOISE_SLOTS, Singles
from sacmt5.market.bands import EDGE_STEPS
from sacmt5.market.market import Market
from sacmt5.market.policies import BandPolicy, Policy, replay
from sacmt5.market.portfolio import Portfolio, Spread
from sacmt5.progress import Progress, silent

PLAN = "plan"
"""The tensor at the cut. Only an actor that keeps to a band has one of this name."""
FOLD_DAYS = "fold_days"
"""A model with this property takes many rows at once, if none of these days parts them."""
TESTING = "Testing the exported policy"
ROWS_AT_ONCE, STRETCHES, SHORTEST_STRETCH = 256, 128, 500
BATCH_ROUNDING = 1e-4
"""A batch adds in another order than one row does. This is the most that it moves an edge."""

Indices = NDArray[np.intp]


class Policies(Protocol):
    """One actor's, on the bars of one market. That may come again with other `sizes`."""

    def exact(self, market: Market) -> Policy: ...

    def sampled(self, market: Market, seed: int) -> Policy: ...


def policies_of(
    actor: Model,
    markets: Portfolio,
    bars: Sequence[range],
    progress: Progress = silent,
    spread: Spread = map,
) -> list[Policies]:
    """For each symbol, on its own bars."""
    proto = onnx.load_model_from_string(actor.content)
    if not any(PLAN in node.output for node in proto.graph.node):
        return [_BarByBar(actor)] * len(markets)
    stages, found = _Stages(proto), list[Policies]()
    progress(TESTING, 0, len(markets))
    for own, plans in zip(
        bars, spread(stages.plans, markets, [np.array(own) for own in bars]), strict=True
    ):
        found.append(_Staged(stages, own, plans))
        progress(TESTING, len(found), len(markets))
    return found


@dataclass(frozen=True)
class _BarByBar:
    actor: Model

    def exact(self, market: Market) -> Policy:
        return actor_policy(self.actor, market)

    def sampled(self, market: Market, seed: int) -> Policy:
        return actor_policy(self.actor, market, noise_seed=seed)


class _Stages:
    def __init__(self, proto: onnx.ModelProto) -> None:
        [self._row], [output] = (
            [port.name for port in ports] for ports in (proto.graph.input, proto.graph.output)
        )
        self._head = _part(proto, [self._row], PLAN)
        self._tail = _part(proto, [self._row, PLAN], output)
        self._fold_days = {one.key: one.value for one in proto.metadata_props}.get(FOLD_DAYS)

    def plans(self, market: Market, bars: Indices) -> Singles:
        """Each trades as the EA's does. The bars at which the policy isn't asked have none."""
        asked, at_once = np.flatnonzero(~market.frozen[bars]), self._fold_days is not None
        made = self._planned(market, bars[asked] if len(asked) else bars[:1], at_once=at_once)
        plans = np.zeros((len(bars), made.shape[1]), np.float32)
        plans[asked] = made
        edges = plans[:, :2] * EDGE_STEPS
        is_near_half = np.abs(edges - np.rint(edges)) > 0.5 - BATCH_ROUNDING * EDGE_STEPS
        if at_once and len(doubted := np.flatnonzero(is_near_half.any(axis=1))):
            plans[doubted] = self._planned(market, bars[doubted], at_once=False)
        return plans

    def targets(self, rows: Singles, plans: Singles) -> Singles:
        targets: Singles = self._tail.session.run(None, {self._row: rows, PLAN: plans})[0][:, 0]
        return targets

    def _planned(self, market: Market, bars: Indices, *, at_once: bool) -> Singles:
        def plan(part: Indices) -> Singles:
            rows = market.rows.many(part, 0, 1)
            batches = [rows] if at_once else rows[:, None]
            return np.concatenate(
                [self._head.session.run(None, {self._row: one})[0] for one in batches]
            )

        fold_days = np.array((self._fold_days or "").split(), "datetime64[D]")
        fold_starts = np.searchsorted(market.decision_days[bars], fold_days)
        cuts = np.union1d(fold_starts, range(0, len(bars), ROWS_AT_ONCE))
        with ThreadPoolExecutor(os.cpu_count()) as cores:  # onnxruntime lets go of the interpreter.
            return np.concatenate(list(cores.map(plan, filter(len, np.split(bars, cuts)))))


@dataclass(frozen=True)
class _Staged:
    stages: _Stages
    bars: range
    plans: Singles

    def exact(self, market: Market) -> Policy:
        """Its edges are where a full short is taken, and a full long."""
        edges, held = np.empty((2, len(self.bars))), market.inputs.places.held.start
        for first in range(0, len(self.bars), ROWS_AT_ONCE):
            bars = np.array(self.bars[part := slice(first, first + ROWS_AT_ONCE)])
            rows = market.rows.bare(bars, 0, allowed_steps := market.allowed_steps[bars])
            for edge, side in zip(edges, (-1, 1), strict=True):
                rows[:, held] = side * allowed_steps
                edge[part] = self.stages.targets(rows, self.plans[part]) * allowed_steps
        return BandPolicy(edges[0], edges[1], self.bars.start)

    def sampled(self, market: Market, seed: int) -> Policy:
        """Stretches are walked side by side, each from flat, and the rules don't feed back."""
        rng = np.random.default_rng([seed, market.inputs.symbol_index])
        noises = rng.standard_normal((count := len(self.bars), NOISE_SLOTS))
        targets, stretch = np.zeros(count), max(-(-count // STRETCHES), SHORTEST_STRETCH)
        for step in range(min(stretch, count)):
            places = np.arange(step, count, stretch)
            bars, held_steps = self.bars.start + places, targets[places - 1] if step else 0
            rows = market.rows.bare(bars, held_steps, allowed_steps := market.allowed_steps[bars])
            rows[:, market.inputs.places.noise] = noises[places]
            wanted = np.rint(self.stages.targets(rows, self.plans[places]) * allowed_steps)
            targets[places] = np.where(market.frozen[bars], held_steps, wanted)
        return replay(targets, self.bars.start)


def _part(whole: onnx.ModelProto, inputs: list[str], output: str) -> Model:
    """What makes `output` from `inputs`, for any number of rows."""
    needed, nodes = {output}, list[onnx.NodeProto]()
    for node in reversed(whole.graph.node):
        if needed.intersection(node.output).difference(inputs):
            needed.update(node.input)
            nodes.insert(0, node)
    *sources, result = (
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None, None])
        for name in (*inputs, output)
    )
    constants = [tensor for tensor in whole.graph.initializer if tensor.name in needed]
    graph = onnx.helper.make_graph(nodes, output, sources, [result], constants)
    part = onnx.helper.make_model(
        graph, ir_version=whole.ir_version, opset_imports=whole.opset_import
    )
    return Model(part.SerializeToString())

"""The exported actor on a whole test at once, with the answers that it gives one bar at a time.

Nearly all of its work is the plan, which doesn't depend on the position held. So the graph is cut
there: the plans are made once, in batches, and only the small rest is asked about positions.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Protocol

import numpy as np
import onnx
from numpy.typing import NDArray

from sacmt5.export.runtime import Model, actor_policy
from sacmt5.inputs.spec import NOISE_SLOTS, Singles
from sacmt5.market.market import Market
from sacmt5.market.policies import BandPolicy, Policy
from sacmt5.progress import Progress, silent

PLAN = "plan"
"""The tensor at the cut. Only an actor that keeps to a band has one of this name."""
FOLD_DAYS = "fold_days"
"""A model with this property takes many rows at once, if none of these days parts them."""
ROWS_AT_ONCE, STRETCHES = 256, 32
UNROUNDED_STEPS = 2**20
BATCH_ROUNDING = 3e-4
"""A batch adds in another order than one row does. This is the most that it moves a position."""

Indices = NDArray[np.intp]


class Policies(Protocol):
    """One actor's, on the bars of one test."""

    def exact(self) -> Policy: ...

    def sized(self, market: Market) -> Policy:
        """At this market's `max_lots`. It may differ from the EA by a lot step now and then."""

    def sampled(self, seed: int) -> Policy: ...


def policies_of(actor: Model, market: Market, bars: range, progress: Progress = silent) -> Policies:
    proto = onnx.load_model_from_string(actor.content)
    if any(PLAN in node.output for node in proto.graph.node):
        return _Staged(proto, market, bars, progress)
    return _BarByBar(actor, market)


class _BarByBar:
    def __init__(self, actor: Model, market: Market) -> None:
        self._actor, self._market = actor, market

    def exact(self) -> Policy:
        return self.sized(self._market)

    def sized(self, market: Market) -> Policy:
        return actor_policy(self._actor, market)

    def sampled(self, seed: int) -> Policy:
        return actor_policy(self._actor, self._market, noise_seed=seed)


class _Staged:
    def __init__(
        self, proto: onnx.ModelProto, market: Market, bars: range, progress: Progress
    ) -> None:
        self._market, self._bars, self._progress = market, np.array(bars), progress
        [row], [output] = (
            [port.name for port in ports] for ports in (proto.graph.input, proto.graph.output)
        )
        self._head, self._tail = _part(proto, [row], PLAN), _part(proto, [row, PLAN], output)
        self._row, properties = row, {one.key: one.value for one in proto.metadata_props}
        self._fold_days = properties.get(FOLD_DAYS)

    def exact(self) -> Policy:
        allowed, plans = self._market.allowed_steps, self._plans
        if self._fold_days is not None:
            steps = self._unrounded * allowed
            is_near_half = np.abs(steps - np.rint(steps)) > 0.5 - BATCH_ROUNDING * allowed
            doubted, plans = np.flatnonzero(is_near_half.any(axis=0)), plans.copy()
            if len(doubted):
                plans[doubted] = self._planned(self._bars[doubted], at_once=False)
        return self._policy(self._edges(plans, allowed) * allowed)

    def sized(self, market: Market) -> Policy:
        return self._policy(self._unrounded * market.allowed_steps)

    def sampled(self, seed: int) -> Policy:
        """Stretches are walked side by side. A bar is asked again if another position is held."""
        market, count, first = self._market, len(self._bars), int(self._bars[0])
        noises = np.random.default_rng(seed).standard_normal((count, NOISE_SLOTS))

        def targets(places: Indices, held_steps: Indices) -> Indices:
            rows = market.rows.many(first + places, held_steps, market.allowed_steps)
            rows[:, market.inputs.places.noise] = noises[places]
            wanted = self._targets(rows, self._plans[places]).astype(float) * market.allowed_steps
            return np.where(market.frozen[first + places], held_steps, np.rint(wanted).astype(int))

        guessed, answered = np.zeros((2, count), np.intp)
        stretch = -(-count // STRETCHES)
        for step in range(stretch):
            places = np.arange(step, count, stretch)
            guessed[places] = answered[places - 1] if step else 0
            answered[places] = targets(places, guessed[places])

        def policy(bar: int, held_steps: int) -> int:
            if held_steps == guessed[bar - first]:
                return int(answered[bar - first])
            return int(targets(np.array([bar - first]), np.array([held_steps]))[0])

        return policy

    @cached_property
    def _plans(self) -> Singles:
        """The bars at which the policy isn't asked have none."""
        asked = np.flatnonzero(~self._market.frozen[self._bars])
        made = self._planned(
            self._bars[asked] if len(asked) else self._bars[:1], at_once=self._fold_days is not None
        )
        plans = np.zeros((len(self._bars), made.shape[1]), np.float32)
        plans[asked] = made
        return plans

    @cached_property
    def _unrounded(self) -> NDArray[np.float64]:
        return self._edges(self._plans, UNROUNDED_STEPS)

    def _planned(self, bars: Indices, *, at_once: bool) -> Singles:
        def plan(part: Indices) -> Singles:
            rows = self._market.rows.many(part, 0, 1)
            batches = [rows] if at_once else rows[:, None]
            return np.concatenate(
                [self._head.session.run(None, {self._row: one})[0] for one in batches]
            )

        fold_days = np.array((self._fold_days or "").split(), "datetime64[D]")
        fold_starts = np.searchsorted(self._market.decision_days[bars], fold_days)
        cuts = np.union1d(fold_starts, range(0, len(bars), ROWS_AT_ONCE))
        parts, plans = [part for part in np.split(bars, cuts) if len(part)], list[Singles]()
        with ThreadPoolExecutor(os.cpu_count()) as cores:  # onnxruntime lets go of the interpreter.
            for made in cores.map(plan, parts):
                self._progress("Testing the exported policy", len(plans), len(parts))
                plans.append(made)
        return np.concatenate(plans)

    def _edges(self, plans: Singles, allowed_steps: int) -> NDArray[np.float64]:
        """Where a full short is taken, and a full long: shape (2, bars), in -1..1."""
        edges, held = np.empty((2, len(plans))), self._market.inputs.places.held
        for first in range(0, len(plans), ROWS_AT_ONCE):
            part = slice(first, first + ROWS_AT_ONCE)
            rows = self._market.rows.many(self._bars[part], 0, allowed_steps)
            for edge, side in zip(edges, (-1, 1), strict=True):
                rows[:, held] = side * allowed_steps
                edge[part] = self._targets(rows, plans[part])
        return edges

    def _targets(self, rows: Singles, plans: Singles) -> Singles:
        targets: Singles = self._tail.session.run(None, {self._row: rows, PLAN: plans})[0][:, 0]
        return targets

    def _policy(self, edge_steps: NDArray[np.float64]) -> Policy:
        return BandPolicy(edge_steps[0], edge_steps[1], int(self._bars[0]))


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

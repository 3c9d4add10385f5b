"""A policy as named arrays. Each of an agent's folds' has a leading axis of folds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sacmt5.agent.agent import Agent, FoldWeights
from sacmt5.agent.own import OWN_POLICY, OwnPolicy
from sacmt5.agent.preprocessor import Preprocessor
from sacmt5.agent.screen import Screen
from sacmt5.inputs.spec import FORMAT_1, InputSpec
from sacmt5.market.dips import ROLLOVER_HOURS, is_guarded

Arrays = dict[str, NDArray[Any]]

NETWORKS = ("actor", "critic1", "critic2")


def to_arrays(agent: Agent | OwnPolicy) -> Arrays:
    if not isinstance(agent, Agent):
        return {"own_policy": np.frombuffer(agent.model_dump_json().encode(), np.uint8)}
    folds = [_named(fold) for fold in agent.folds]
    return {
        "kind": np.array(agent.kind_name),
        "inputs": np.array(agent.inputs.model_dump_json()),
        "usual_volatility": agent.usual_volatility,
        "guarded_hours": np.array(agent.guarded_hours, np.int64),
        "first_days": np.array(agent.first_days, "datetime64[D]"),
        **{name: np.stack([fold[name] for fold in folds]) for name in folds[0]},
    }


def from_arrays(arrays: Arrays) -> Agent | OwnPolicy:
    if "own_policy" in arrays:
        return OWN_POLICY.validate_json(arrays["own_policy"].tobytes())
    if "inputs" not in arrays:
        arrays = _from_format_1(arrays)
    return Agent(
        kind_name=str(arrays["kind"]),
        inputs=InputSpec.model_validate_json(str(arrays["inputs"])),
        usual_volatility=arrays["usual_volatility"],
        guarded_hours=tuple(arrays["guarded_hours"].tolist()),
        folds=tuple(_fold(arrays, index) for index in range(len(arrays["size"]))),
        first_days=tuple(arrays["first_days"].tolist()),
    )


def _named(fold: FoldWeights) -> Arrays:
    cost_rates, screen, risk_aversion = fold.preprocessor
    named = {"size": fold.size, "is_guarded": fold.is_guarded}
    named |= {"usual_cost_rates": cost_rates, "risk_aversion": risk_aversion}
    named |= {f"screen/{name}": x for name, x in screen._asdict().items()} if screen else {}
    for role, weights in zip(NETWORKS, fold.networks, strict=True):
        named |= {f"{role}/{index}": x for index, x in enumerate(weights)}
    return named


def _fold(arrays: Arrays, index: int) -> FoldWeights:
    def under(prefix: str) -> list[Any]:
        return [x[index, ...] for name, x in arrays.items() if name.startswith(prefix)]

    screen = Screen(*under("screen/")) if under("screen/") else None
    return FoldWeights(
        Preprocessor(
            arrays["usual_cost_rates"][index], screen, arrays["risk_aversion"][index, ...]
        ),
        [under(f"{role}/") for role in NETWORKS],
        arrays["size"][index, ...],
        arrays["is_guarded"][index],
    )


def _from_format_1(arrays: Arrays) -> Arrays:
    hours = ROLLOVER_HOURS if arrays["rollover_guard"] else ()
    fold = {
        "usual_cost_rates": arrays["usual_tariff"],
        "is_guarded": is_guarded(hours),
        **{name: arrays[name] for name in ("size", "risk_aversion")},
    }
    return {
        **arrays,
        "inputs": np.array(FORMAT_1.model_dump_json()),
        "guarded_hours": np.array(hours, np.int64),
        "first_days": np.array([], "datetime64[D]"),
        **{name: x[None].astype(np.float32) for name, x in fold.items()},
        **{name: x[None] for name, x in arrays.items() if "/" in name},
    }

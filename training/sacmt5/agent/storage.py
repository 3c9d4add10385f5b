"""A policy as named arrays. Each of an agent's folds' has a leading axis of folds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sacmt5.agent.agent import Agent, FoldWeights
from sacmt5.agent.own import OWN_POLICY, OwnPolicy
from sacmt5.agent.preprocessor import Preprocessor
from sacmt5.agent.screen import SIGNALS, Screen
from sacmt5.agent.wrapper import Wrapper
from sacmt5.inputs.spec import FORMAT_1
from sacmt5.market.dips import ROLLOVER_HOURS

Arrays = dict[str, NDArray[Any]]

NETWORKS = ("actor", "critic1", "critic2")


def to_arrays(agent: Agent | OwnPolicy) -> Arrays:
    if not isinstance(agent, Agent):
        return {"own_policy": np.frombuffer(agent.model_dump_json().encode(), np.uint8)}
    folds = [_named(fold) for fold in agent.folds]
    return {
        "kind": np.array(agent.kind_name),
        "wrapper": np.array(agent.wrapper.model_dump_json()),
        "usual_volatility": agent.usual_volatility,
        "first_days": np.array(agent.first_days, "datetime64[D]"),
        **{name: np.stack([fold[name] for fold in folds]) for name in folds[0]},
    }


def from_arrays(arrays: Arrays) -> Agent | OwnPolicy:
    if "own_policy" in arrays:
        return OWN_POLICY.validate_json(arrays["own_policy"].tobytes())
    if "wrapper" not in arrays:
        arrays = _from_format_1(arrays)
    return Agent(
        kind_name=str(arrays["kind"]),
        wrapper=Wrapper.model_validate_json(str(arrays["wrapper"])),
        usual_volatility=arrays["usual_volatility"],
        folds=tuple(_fold(arrays, index) for index in range(len(arrays["size"]))),
        first_days=tuple(arrays["first_days"].tolist()),
    )


def _named(fold: FoldWeights) -> Arrays:
    named = {"size": fold.size, **fold.preprocessor._asdict()}
    screen = named.pop("screen")
    named |= {f"screen/{name}": x for name, x in screen._asdict().items()} if screen else {}
    for role, weights in zip(NETWORKS, fold.networks, strict=True):
        named |= {f"{role}/{index}": x for index, x in enumerate(weights)}
    return named


def _fold(arrays: Arrays, index: int) -> FoldWeights:
    def under(prefix: str) -> list[Any]:
        return [x[index, ...] for name, x in arrays.items() if name.startswith(prefix)]

    screen = Screen(*under("screen/")) if under("screen/") else None
    fitted = {name: under(name)[0] for name in Preprocessor._fields if name != "screen"}
    networks = [under(f"{role}/") for role in NETWORKS]
    return FoldWeights(Preprocessor(screen=screen, **fitted), networks, under("size")[0])


def _from_format_1(arrays: Arrays) -> Arrays:
    """It has one fold and one symbol, and its networks have no inputs for the swaps."""
    wrapper = Wrapper(
        inputs=FORMAT_1, guarded_hours=ROLLOVER_HOURS if arrays["rollover_guard"] else ()
    )
    fold = {name: x for name, x in arrays.items() if "/" in name}
    fold |= {name: arrays[name].astype(np.float32) for name in ("size", "risk_aversion")}
    fold["usual_cost_rates"] = arrays["usual_tariff"][None].astype(np.float32)
    fold["relative_costs"] = np.zeros((1, 3), np.float32)
    fold["hour_factors"] = np.ones((1, 24), np.float32)
    if arrays["kind"] == "band":
        fold["screen/mixing"] = np.tile(np.eye(SIGNALS, dtype="f"), (1, len(fold["actor/0"]), 1, 1))
        fold |= {
            f"{role}/0": np.pad(fold[f"{role}/0"], [(0, 0), (0, 0), (0, 2)]) for role in NETWORKS
        }
    return {
        "kind": arrays["kind"],
        "wrapper": np.array(wrapper.model_dump_json()),
        "usual_volatility": arrays["usual_volatility"][None],
        "first_days": np.array([], "datetime64[D]"),
        **{name: x[None] for name, x in fold.items()},
    }

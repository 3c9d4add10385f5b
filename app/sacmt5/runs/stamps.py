"""Which bars a user's model may have learned from, and what it saw of them. No TensorFlow here.

A stamp in the model's file says so. For a file with none, this machine's record of the
environments that it has made gives a bound.
"""

import hashlib
from contextlib import suppress
from datetime import date
from pathlib import Path

import onnx
from pydantic import ValidationError

from sacmt5.errors import UserError
from sacmt5.evidence.summary import Period
from sacmt5.export.user_model import UserModel
from sacmt5.files import home, write_whole
from sacmt5.history.markets import identify
from sacmt5.inputs.spec import InputSpec
from sacmt5.market.scaling import Scaling
from sacmt5.market.simulated import is_simulated
from sacmt5.record import Record

KEY, ENVIRONMENTS = "sacmt5.environment", "environments"
HOW_TO_STAMP = (
    "Where it was trained, call sacmt5.steps.library.stamp_model(env, path) on its environment. "
    "docs/policies.md has an example."
)


class Stamp(Record):
    """An environment."""

    symbol: str
    learned: Period
    """The bars of its episodes, and those before them."""
    held_back_from: date
    inputs: InputSpec
    scaling: Scaling
    observation: tuple[str, ...]
    """The name of each number."""


def stamped(content: bytes, stamp: Stamp) -> bytes:
    model = onnx.ModelProto.FromString(content)
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    onnx.helper.set_model_props(model, metadata | {KEY: stamp.model_dump_json()})
    return bytes(model.SerializeToString())


def record_environment(stamp: Stamp) -> None:
    content = stamp.model_dump_json().encode()
    path = home() / ENVIRONMENTS / f"{hashlib.sha256(content).hexdigest()[:16]}.json"
    if not path.exists():
        write_whole(path, content)


def stamp_of(model: UserModel, path: Path, symbol: str, timeframe: str) -> Stamp:
    """Its own, or else the latest that it could have. It is to be tested on that market."""
    if KEY not in model.metadata:
        return _from_the_record(model, path, symbol, timeframe)
    try:
        stamp = Stamp.model_validate_json(model.metadata[KEY])
    except ValidationError as error:
        raise UserError(
            f"{path} has a stamp that is damaged, or of another release. {HOW_TO_STAMP}"
        ) from error
    require_size(model, path, stamp)
    if stamp.inputs.decision != timeframe:
        own = stamp.inputs.decision
        raise UserError(f"{path} decides on {own} bars, not {timeframe}. Pass --timeframe {own}.")
    return stamp


def require_size(model: UserModel, path: Path, stamp: Stamp) -> None:
    if model.observation_size != len(stamp.observation):
        raise UserError(
            f"{path} takes {model.observation_size} numbers, and the environment's observation has "
            f"{len(stamp.observation)}. Export a model that takes the whole observation, with "
            "whatever its wrappers did inside it."
        )


def _from_the_record(model: UserModel, path: Path, symbol: str, timeframe: str) -> Stamp:
    recorded = sorted(_recorded(), key=lambda stamp: stamp.held_back_from)
    market = identify(symbol).market
    here = [
        one
        for one in recorded
        if (identify(one.symbol).market, one.inputs.decision) == (market, timeframe)
    ]
    if not here:
        raise UserError(
            f"{path} doesn't say which bars it learned from, and this machine has made no "
            f"environment on {symbol} {timeframe}. A test might be of learned bars. {HOW_TO_STAMP}"
        )
    fitting = [one for one in here if len(one.observation) == model.observation_size]
    require_size(model, path, (fitting or here)[-1])
    if (
        len({(one.observation, *(x.expression for x in one.inputs.features)) for one in fitting})
        > 1
    ):
        raise UserError(
            f"{path} doesn't say which environment it learned in, and several on {symbol} have "
            f"other inputs of its size. {HOW_TO_STAMP}"
        )
    # By time alone, whatever the symbol, since markets move together.
    *_, last = (
        one
        for one in recorded
        if len(one.observation) == model.observation_size
        and is_simulated(one.symbol) == is_simulated(symbol)
    )
    return fitting[-1].model_copy(
        update={"learned": last.learned, "held_back_from": last.held_back_from}
    )


def _recorded() -> list[Stamp]:
    stamps = []
    for path in sorted((home() / ENVIRONMENTS).glob("*.json")):
        with suppress(ValidationError):  # Another release's, whose observation is not ours.
            stamps.append(Stamp.model_validate_json(path.read_bytes()))
    return stamps

"""What `--policy` names, read and checked before anything slow starts. No TensorFlow here."""

from dataclasses import dataclass
from datetime import date
from difflib import get_close_matches
from pathlib import Path, PurePath

from sacmt5.errors import UserError
from sacmt5.evidence.baselines import MOMENTUM_HOURS, REVERSAL_HOURS, bars_in
from sacmt5.export.user_model import UserModel
from sacmt5.history.markets import identify
from sacmt5.inputs.ideas import with_features
from sacmt5.inputs.language.parser import parse
from sacmt5.inputs.language.tree import Expression
from sacmt5.inputs.spec import InputSpec
from sacmt5.runs.stamps import Stamp, stamp_of
from sacmt5.steps.settings import names_a_model

FIXED = {"flat": "0", "buy_and_hold": "1"}
MOVES = {"momentum": (MOMENTUM_HOURS, 1), "reversal": (REVERSAL_HOURS, -1)}
"""The hours of the move that each follows, and its side."""
FITTED = ("hour_of_day", "ridge")
BASELINES = (*FIXED, *MOVES, *FITTED)
OTHER_FORMATS = {".zip", ".pt", ".pth", ".pkl", ".h5", ".keras", ".safetensors", ".npz", ".py"}


@dataclass(frozen=True, kw_only=True, eq=False)
class Given:
    """A baseline's name, a rule or a model."""

    text: str
    inputs: InputSpec
    """The run's, with all that the policy reads."""
    rule: Expression | None = None
    model: UserModel | None = None
    stamp: Stamp | None = None

    @property
    def held_back_from(self) -> date | None:
        return self.stamp.held_back_from if self.stamp else None


def read_given(text: str, symbol: str | None, inputs: InputSpec) -> Given:
    """`symbol` is None for a basket."""
    if names_a_model(text):
        if symbol is None:
            raise UserError(
                "A model from elsewhere learned in one symbol's environment, so it can't trade a "
                "basket. Give that symbol's bars."
            )
        path = Path(text)
        model = UserModel.read(path)
        stamp = stamp_of(model, path, symbol, inputs.decision)
        inputs = _as_the_model_saw(inputs, stamp.inputs, path)
        return Given(text=path.name, inputs=inputs, model=model, stamp=stamp)
    if text == "hour_of_day" and inputs.is_daily:
        raise UserError(
            "A daily policy decides at one hour, so it has no hour_of_day baseline. Pass a "
            "shorter --timeframe."
        )
    if text in MOVES:
        bars = bars_in(MOVES[text][0], inputs.timeframe) + 1
        return Given(text=text, inputs=inputs.extended(needs={(None, inputs.decision): bars}))
    if text in FITTED:
        return Given(text=text, inputs=inputs)
    _require_no_slip(text)
    rule = parse(
        FIXED.get(text, text),
        inputs.timeframe,
        traded=symbol,
        others=inputs.others,
        label="The policy",
    )
    return Given(
        text=rule.text if text not in FIXED else text,
        inputs=inputs.extended(needs=rule.windows),
        rule=rule,
    )


def _as_the_model_saw(inputs: InputSpec, seen: InputSpec, path: Path) -> InputSpec:
    """With its environment's features, which needn't be given again."""
    markets = [[identify(symbol).market for symbol in spec.others] for spec in (inputs, seen)]
    if markets[0] != markets[1]:
        wanted = " ".join(f"--with {symbol}" for symbol in seen.others) or "no --with"
        raise UserError(f"{path} learned with {wanted}. Give the same symbols, in that order.")
    own, given = ({one.name: one.expression for one in spec.features} for spec in (seen, inputs))
    if given and given != own:
        raise UserError(f"{path} takes the features of its environment. Leave out --feature.")
    return with_features(inputs, own, seen.traded or "")


def _require_no_slip(text: str) -> None:
    """These would be refused as expressions too, but with no useful advice."""
    if PurePath(text).suffix.lower() in OTHER_FORMATS:
        raise UserError(
            f"--policy takes a model only as an .onnx file, which holds no code. Export {text} to "
            "ONNX: docs/policies.md shows how."
        )
    if text not in BASELINES and (near := get_close_matches(text.lower(), BASELINES, 1, 0.8)):
        raise UserError(
            f"There is no baseline {text}. Did you mean {near[0]}? The baselines are "
            f"{', '.join(BASELINES)}."
        )

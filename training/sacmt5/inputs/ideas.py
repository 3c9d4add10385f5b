"""A user's own features: their names, their expressions, and the feeds that they need."""

import re
from collections.abc import Iterable, Mapping

from sacmt5.errors import UserError
from sacmt5.inputs.language.parser import parse
from sacmt5.inputs.language.tree import Expression
from sacmt5.inputs.spec import Feature, InputSpec

MOST_FEATURES = 50
NAME = re.compile(r"\w[\w .-]{0,39}")
EXAMPLE = '--feature "rsi=rsi(close, 14)"'


def named(pairs: Iterable[str]) -> dict[str, str]:
    """From the NAME=EXPR of each `--feature`."""
    features: dict[str, str] = {}
    for pair in pairs:
        name, equals, text = (part.strip() for part in pair.partition("="))
        if not (equals and NAME.fullmatch(name)) or text.startswith("="):
            raise UserError(f"--feature {pair[:80]!r} is not NAME=EXPR. Write it as {EXAMPLE}.")
        if name in features:
            raise UserError(f"Two features are named {name}. Rename one.")
        features[name] = text
    return features


def with_features(spec: InputSpec, texts: Mapping[str, str], traded: str | None) -> InputSpec:
    """With these features, not yet scaled, and with feeds that are long enough for them."""
    if len(texts) > MOST_FEATURES:
        raise UserError(
            f"A run takes {MOST_FEATURES} features at most, and this has {len(texts):,}. Keep "
            "those that you have a reason to believe in."
        )
    for name in texts:
        if not NAME.fullmatch(name) or name in spec.others:
            raise UserError(
                f"A feature can't be named {name[:80]!r}. Use up to 40 letters, digits and "
                "underscores, and not the name of a --with symbol."
            )
    if not texts:
        return spec
    features = tuple(Feature(name=name, expression=text) for name, text in texts.items())
    spec = spec.model_copy(update={"features": features, "traded": traded})
    for expression in expressions(spec):
        spec = spec.extended(needs=expression.windows)
    return spec


def expressions(spec: InputSpec) -> list[Expression]:
    return [
        parse(
            feature.expression,
            spec.timeframe,
            traded=spec.traded,
            others=spec.others,
            label=f"The feature {feature.name}",
        )
        for feature in spec.features
    ]

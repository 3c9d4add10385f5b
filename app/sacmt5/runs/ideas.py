"""A user's own features in an experiment: the history that they take, and their scaling."""

from collections.abc import Sequence
from datetime import date

import numpy as np
from numpy.typing import NDArray

from sacmt5.errors import UserError
from sacmt5.history.bars import Times
from sacmt5.inputs.spec import InputSpec
from sacmt5.market.market import Market
from sacmt5.market.portfolio import Portfolio
from sacmt5.steps.settings import Settings

SCALING_DAYS = np.timedelta64(183, "D")
"""In fewer, a slow feature shows too little of its range."""


def features_of(settings: Settings) -> dict[str, str]:
    if settings.features and settings.agent.kind == "article":
        raise UserError(
            "The article's agent sees only its nine states, so it can't use a feature. Leave out "
            "--preset article, or the features."
        )
    return settings.features


def bars_for_scaling(inputs: InputSpec, bar_days: Times, is_warm: NDArray[np.bool_]) -> int:
    """How many should come before the first fold: the warm-up, and then enough to scale on."""
    if not inputs.features or not is_warm.any():
        return 0
    return int(np.searchsorted(bar_days, bar_days[is_warm][0] + SCALING_DAYS))


def scaled(markets: Portfolio, first_days: Sequence[date]) -> tuple[Portfolio, list[str]]:
    """With the features scaled on the bars before those days, and a note on any that is stuck."""
    if not markets[0].inputs.features:
        return markets, []
    from sacmt5.market.feature_history import with_scaled_features  # Late: it loads TensorFlow.

    markets, constants = with_scaled_features(
        markets, list(map(Market.first_bar_from, markets, first_days))
    )
    return markets, [
        f"The feature {name} is {value:g} on all of the first fold's learning bars, so it has no "
        "scale. Check its expression. What has no value, such as x / 0, is 0."
        for name, value in constants.items()
    ]

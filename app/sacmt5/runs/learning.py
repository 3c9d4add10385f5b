"""What a training has to say in the report."""

import pandas as pd

from sacmt5.evidence.learning import Learning
from sacmt5.runs.article_tables import state_tables
from sacmt5.runs.walk import Walk

REWARD_UNIT = (
    "The reward is profit after costs, less any penalty for risk. The temperature shares its unit. "
    "The curves run through all the folds in turn."
)


def describe(walk: Walk) -> Learning:
    curves = pd.DataFrame(walk.curves)
    article = walk.agent.kind_name == "article"
    lone = ["One actor learned from every learning bar, so its validation curve is in sample."]
    return Learning(
        updates=curves.pop("update").tolist(),
        curves={str(name): values.tolist() for name, values in curves.items()},
        input_importance={name: source.share for name, source in walk.last_set.sources.items()},
        tables=state_tables(walk) if article else [],
        notes=[REWARD_UNIT, *lone * article],
    )

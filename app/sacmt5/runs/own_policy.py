"""Build the graph of the policy that `--policy` names, on an experiment's market and folds."""

from datetime import date
from typing import NamedTuple

import numpy as np

from sacmt5.agent.own import Direction, Imported, Linear, OwnPolicy, Rule
from sacmt5.agent.wrapper import Wrapper
from sacmt5.errors import UserError
from sacmt5.evidence.baselines import Forecast, bars_in, hourly_sides, ridge_forecast
from sacmt5.evidence.summary import Period, PolicySource
from sacmt5.export.convert import PolicyGraph
from sacmt5.export.user_model import UserModel
from sacmt5.market.feature_history import feature_history, usual_volatility
from sacmt5.market.features import Features, observation_names, with_hours
from sacmt5.market.scaling import Scaling
from sacmt5.runs.experiment import Experiment, period
from sacmt5.runs.given import BASELINES, MOVES, Given
from sacmt5.runs.stamps import HOW_TO_STAMP, KEY, Stamp


class Candidate(NamedTuple):
    """A policy that is ready to be exported and judged, whoever made it."""

    policy: PolicyGraph
    features: Features
    """At every bar, for the ridge baseline."""
    learned: Period
    source: PolicySource | None = None
    notes: tuple[str, ...] = ()


def build_policy(experiment: Experiment, given: Given) -> Candidate:
    market, test = experiment.market, experiment.test
    usual = usual_volatility(market, test.start)
    scaling = Scaling(usual_volatility=usual.tolist(), guarded_hours=market.guarded_hours)
    features, learned = feature_history(market, usual), period(market.bars, range(test.start))

    policy: OwnPolicy
    if given.model and (stamp := given.stamp):
        policy, learned = _imported(experiment, given, given.model, stamp), stamp.learned
    elif given.rule:
        wrapper, symbol = _wrapper(experiment), market.contract.symbol
        policy = Rule(wrapper=wrapper, scaling=scaling, expression=given.rule.text, symbol=symbol)
    elif given.text in MOVES:
        hours, side = MOVES[given.text]
        bars = bars_in(hours, market.inputs.timeframe)
        policy = Direction(wrapper=_wrapper(experiment), scaling=scaling, bars=bars, side=side)
    else:
        policy = _fitted(experiment, given.text, scaling, features)
        learned = period(market.bars, range(len(market.bars)))

    source = PolicySource(
        kind="model" if given.model else "baseline" if given.text in BASELINES else "rule",
        text=given.text,
        first_day=policy.wrapper.first_day,
    )
    return Candidate(policy, features, learned, source, (_note(given, source),))


def _wrapper(experiment: Experiment, first_day: date | None = None) -> Wrapper:
    market = experiment.market
    return Wrapper(
        inputs=market.inputs,
        guarded_hours=market.guarded_hours,
        later_guards=market.later_guards,
        first_day=first_day,
    )


def _imported(experiment: Experiment, given: Given, model: UserModel, stamp: Stamp) -> Imported:
    """Its features are scaled as they were in its environment, whatever these bars are."""
    if stamp.observation != observation_names(stamp.inputs):
        raise UserError(
            f"{given.text} learned on the observation of another release of sacmt5. Train it again."
        )
    scaled = {"features": stamp.inputs.features, "traded": stamp.inputs.traded}
    inputs = experiment.market.inputs.model_copy(update=scaled)
    wrapper = _wrapper(experiment, stamp.held_back_from).model_copy(update={"inputs": inputs})
    return Imported(wrapper=wrapper, scaling=stamp.scaling, content=model.content)


def _fitted(experiment: Experiment, name: str, scaling: Scaling, features: Features) -> Linear:
    """As the verdict fits it, and once more on all the bars."""
    market, inputs = experiment.market, np.asarray(with_hours(features))
    unused = np.zeros(features.values.shape[1])
    forecasts = [
        ridge_forecast(market, inputs, learn)
        if name == "ridge"
        else Forecast(np.r_[unused, hourly_sides(market, learn)], offset=0.0, band=0.0)
        for learn, _ in experiment.folds
    ]
    return Linear(
        wrapper=_wrapper(experiment, experiment.first_days[0]),
        scaling=scaling,
        fold_days=experiment.first_days,
        weights=[one.weights.tolist() for one in forecasts],
        offsets=[one.offset for one in forecasts],
        bands=[one.band for one in forecasts],
    )


def _note(given: Given, source: PolicySource) -> str:
    if given.model and KEY in given.model.metadata:
        return (
            f"The policy is the model {source.text}. Its stamp says that its environment held back "
            f"the bars from {source.first_day}, and it is flat before that day."
        )
    if given.model:
        return (
            f"The policy is the model {source.text}, which has no stamp. Every environment of its "
            f"size that this machine has made held back the bars from {source.first_day}, and it "
            "is flat before that day. If it learned on another machine, this test may be of "
            f"learned bars. {HOW_TO_STAMP}"
        )
    if source.kind == "rule":
        return (
            f"The policy is the rule {source.text}. If you shaped it on these dates elsewhere, "
            "the verdict can't know, and only newer bars can test it."
        )
    fitted = ", fitted again for each fold" if source.first_day else ""
    return f"The policy is the {source.text} baseline{fitted}."

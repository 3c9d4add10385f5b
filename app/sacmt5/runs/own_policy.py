"""Build the graph of the policy that `--policy` names, on an experiment's market and folds."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from sacmt5.agent.own import Direction, Imported, Linear, OwnPolicy, Rule
from sacmt5.agent.wrapper import Wrapper
from sacmt5.errors import UserError
from sacmt5.evidence.baselines import bars_in, hourly_sides
from sacmt5.evidence.ridge import Forecast, ridge_forecasts
from sacmt5.evidence.summary import Period, PolicySource
from sacmt5.export.convert import PolicyGraph
from sacmt5.export.stages import Policies
from sacmt5.export.user_model import UserModel
from sacmt5.inputs.spec import EPOCH
from sacmt5.market.feature_history import feature_history, usual_volatility
from sacmt5.market.features import Features, observation_names, with_hours
from sacmt5.market.policies import without_guards
from sacmt5.market.portfolio import Portfolio, daily_results, days_a_year, fitted_sizes, with_sizes
from sacmt5.market.scaling import Scaling
from sacmt5.market.simulator import simulate
from sacmt5.market.sizing import WHOLE_RISK
from sacmt5.runs.experiment import Experiment, period
from sacmt5.runs.given import BASELINES, MOVES, Given
from sacmt5.runs.stamps import HOW_TO_STAMP, KEY, Stamp
from sacmt5.runs.walk import wrapper_of

MOST_FACTOR = 3.0
"""On even sizes. A rule that has only held small positions may yet ask for a full one."""


class Candidate(NamedTuple):
    """A policy that is ready to be exported and judged, whoever made it."""

    policy: PolicyGraph
    features: Sequence[Features]
    """At every bar of each symbol, for the ridge baseline."""
    learned: Period
    source: PolicySource | None = None
    notes: tuple[str, ...] = ()


def build_policy(experiment: Experiment, given: Given) -> Candidate:
    markets, learns = experiment.markets, [range(test.start) for test in experiment.tests]
    usuals = [usual_volatility(one, len(learn)) for one, learn in zip(markets, learns, strict=True)]
    scalings = tuple(
        Scaling(usual_volatility=x.tolist(), guarded_hours=markets[0].guarded_hours) for x in usuals
    )
    features, learned = list(map(feature_history, markets, usuals)), period(markets, learns)
    # A rule has learned nothing, so only a symbol that joins late has to wait.
    late = tuple(day if day > experiment.fold_days[0] else EPOCH for day in experiment.first_days)
    wrapper = wrapper_of(experiment).model_copy(
        update={"first_days": late if max(late) > EPOCH else ()}
    )

    policy: OwnPolicy
    first_day: date | None = None
    if given.model and (stamp := given.stamp):
        policy, learned, first_day = (
            _imported(wrapper, given, given.model, stamp),
            stamp.learned,
            stamp.held_back_from,
        )
    elif given.rule:
        policy = Rule(
            wrapper=wrapper,
            scalings=scalings,
            expression=given.rule.text,
            symbol=experiment.settings.symbol,
        )
    elif given.text in MOVES:
        hours, side = MOVES[given.text]
        bars = bars_in(hours, wrapper.inputs.timeframe)
        policy = Direction(wrapper=wrapper, scalings=scalings, bars=bars, side=side)
    else:
        policy = _fitted(experiment, given.text, scalings, features)
        learned, first_day = period(markets), experiment.fold_days[0]

    source = PolicySource(
        kind="model" if given.model else "baseline" if given.text in BASELINES else "rule",
        text=given.text,
        first_day=first_day,
    )
    return Candidate(policy, features, learned, source, (_note(given, source),))


def sizing_bars(experiment: Experiment, candidate: Candidate) -> list[range]:
    """The tests, and the earlier bars where a rule trades those too: they set its first size."""
    if candidate.source and candidate.source.first_day:
        return experiment.tests
    each = zip(experiment.markets, experiment.tests, experiment.first_days, strict=True)
    first_day = experiment.fold_days[0]
    return [
        range(one.first_bar, test.stop) if day == first_day else test for one, test, day in each
    ]


def sized_to_the_risk(
    experiment: Experiment, exported: Sequence[Policies], bars: Sequence[range]
) -> Portfolio:
    """Each fold at the size at which the policy's earlier positions, on `bars`, had the risk."""
    markets, days, results = experiment.markets, [], []
    for market, policies, own in zip(markets, exported, bars, strict=True):
        fine, rows = (
            without_guards(market.changed(sizes=WHOLE_RISK).with_fine_steps()),
            slice(own.start, own.stop),
        )
        position = simulate(fine, policies.exact(fine), own)["position"].to_numpy()
        yearly = market.rows.deviation[rows] * np.sqrt(market.days_a_year)
        result = (
            position * (market.moves / market.mid_open)[rows] / np.where(yearly, yearly, np.inf)
        )
        # The last bar before a fold ends at that fold's first price, so it counts as the fold's.
        days.append(np.append(market.decision_days[rows][1:], market.decision_days[-1] + 1))
        results.append(result)
    # Unlike a learned policy, it may be flat for a year and then in full, so idle days don't count.
    table = daily_results(days, results).replace(0, np.nan)
    pasts = (table[table.index < np.datetime64(day)] for day in experiment.fold_days)
    by_fold = zip(*(market.sizes for market in markets), strict=True)
    return with_sizes(
        markets,
        [
            fitted_sizes(even, past, days_a_year(markets, past.index), MOST_FACTOR)
            for even, past in zip(by_fold, pasts, strict=True)
        ],
    )


def _imported(wrapper: Wrapper, given: Given, model: UserModel, stamp: Stamp) -> Imported:
    """Its features are scaled as they were in its environment, whatever these bars are."""
    if stamp.observation != observation_names(stamp.inputs):
        raise UserError(
            f"{given.text} learned on the observation of another release of sacmt5. Train it again."
        )
    inputs = wrapper.inputs.model_copy(
        update={"features": stamp.inputs.features, "traded": stamp.inputs.traded}
    )
    wrapper = wrapper.model_copy(update={"inputs": inputs, "first_days": (stamp.held_back_from,)})
    return Imported(wrapper=wrapper, scalings=(stamp.scaling,), content=model.content)


def _fitted(
    experiment: Experiment, name: str, scalings: tuple[Scaling, ...], features: Sequence[Features]
) -> Linear:
    """As the verdict fits it, and once more on all the bars."""
    markets, folds = experiment.markets, experiment.folds
    if name == "ridge":
        pooled = ridge_forecasts(markets, [np.asarray(with_hours(one)) for one in features], folds)
        forecasts = pooled * len(markets)
    else:
        unused = np.zeros(features[0].values.shape[1])
        forecasts = [
            Forecast(
                np.r_[unused, hourly_sides(market, learn) if learn else np.zeros(24)], 0.0, 0.0
            )
            for market, own in zip(markets, folds, strict=True)
            for learn, _ in own
        ]
    return Linear(
        wrapper=wrapper_of(experiment),
        scalings=scalings,
        fold_days=experiment.fold_days,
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

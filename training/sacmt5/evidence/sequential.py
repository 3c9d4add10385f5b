"""Tests that may be looked at every day, as bets on each day's result.

A bettor starts with 1, and stakes by earlier days alone. If the bets are fair, the chance that his
wealth ever reaches 1 / a is at most a (Ville's inequality), however often it is looked at. Payoffs
are linear in the result, so fat tails and changing volatility leave them fair.

Days run along the last axis, so many accounts can be tested at once.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from sacmt5.evidence.metrics import CONFIDENCE, NORMAL, hurdle, long_run_variance
from sacmt5.history.bars import Floats

ALARM_WEALTH = 1 / (1 - CONFIDENCE)
PROOF_WEALTH = 2 / (1 - CONFIDENCE)
"""As strict as the low end of the verdict's interval."""
STAKES = np.array([0.04, 0.08, 0.16])
"""Shares of wealth on one deviation. They suit yearly Sharpe ratios from 0.6 up.

A bet is unfair on a day that would cost more than all its wealth, so none is larger.
"""
MOST_OWED_SHARPE = 0.2
"""A day, which is 3.2 a year. Held to more, an account would fail whenever its market calmed."""
VOLATILITY_HALF_LIFE_DAYS = 15
SHARE_ON_LOSSES = 0.2
"""Of the alarm's first wealth. The rest is bet on falling short of the test."""
SHARE_AT_ONCE, MEAN_LIFE_DAYS = 0.5, 500
"""An edge may be gone from the start, or die later, so the rest is paid in day by day."""


@dataclass(frozen=True, kw_only=True)
class Promise:
    """What a test says of each later day's result. Many can be stacked in arrays."""

    mean: float
    """Without the luck that it took to pass the test, and never below zero."""
    deviation: float
    days: int
    persistence: float
    """The variance of a long sum, over that of as many independent days. At least 1."""

    @classmethod
    def of(cls, daily: Floats, tries: int) -> Self:
        deviation = float(daily.std())
        if deviation == 0:
            return cls(mean=0, deviation=0, days=len(daily), persistence=1)
        persistence = max(long_run_variance(daily) / deviation**2, 1)
        error = deviation * math.sqrt(persistence / len(daily))
        mean = error * without_selection(float(daily.mean()) / error, hurdle(tries))
        return cls(mean=mean, deviation=deviation, days=len(daily), persistence=persistence)


def without_selection(score: float, hurdle: float) -> float:
    """The likeliest mean m >= 0 of a unit normal `score` that is only seen above `hurdle`.

    log L(m) = -(score - m)^2 / 2 - log Phi(m - hurdle)
    """
    means = np.linspace(0, max(score, 0), 200).tolist()
    return float(min(means, key=lambda m: (score - m) ** 2 / 2 + math.log(NORMAL.cdf(m - hurdle))))


def evidence_of_gain(daily: Floats, deviation: float, persistence: float = 1) -> Floats:
    """The wealth after each day, from bets that the mean is above zero."""
    # The floor keeps a calm spell from inviting a stake that one bad day would ruin.
    scores = _ratio(daily, np.maximum(_expected_deviation(daily, deviation), deviation))
    wealth = [np.cumprod(_payoff(stake * scores, persistence), axis=-1) for stake in STAKES]
    return np.asarray(np.mean(wealth, axis=0))


def evidence_of_decay(daily: Floats, promise: Promise) -> Floats:
    """The wealth after each day, from bets that the mean is below the test's, or below zero.

    The test's mean is an estimate, so each day is held against the mean of all days before it,
    the test's included. An error in the estimate then fades, where it would otherwise add up.
    """
    earlier_days = np.arange(daily.shape[-1])
    earlier_sum = daily.cumsum(axis=-1) - daily
    mean = (promise.mean * promise.days + earlier_sum) / (promise.days + earlier_days)
    deviation = _expected_deviation(daily, promise.deviation)
    # A quiet market, or a policy that is mostly flat, owes only the same Sharpe ratio.
    owed = mean.clip(0, MOST_OWED_SHARPE * promise.deviation)
    owed *= _ratio(deviation, promise.deviation).clip(max=1)
    scale = np.maximum(deviation, promise.deviation)
    payoffs = _payoff(_ratio(owed * (owed - daily), scale**2), promise.persistence)

    reserve = (1 - SHARE_AT_ONCE) * (1 - 1 / MEAN_LIFE_DAYS) ** earlier_days
    in_play, short = np.zeros(daily.shape[:-1]), np.empty(daily.shape)
    for day, paid_in in enumerate(-np.diff(reserve, prepend=1)):
        in_play = (in_play + paid_in) * payoffs[..., day]
        short[..., day] = in_play + reserve[day]
    losses = evidence_of_gain(-daily, promise.deviation, promise.persistence)
    return (1 - SHARE_ON_LOSSES) * short + SHARE_ON_LOSSES * losses


def _payoff(gain: Floats, persistence: float) -> Floats:
    """Days that come in runs are worth less than a bet each."""
    return np.asarray((1 + gain).clip(0) ** (1 / persistence))


def _expected_deviation(daily: Floats, first: float) -> Floats:
    """From the days before each, starting at `first`."""
    kept = 0.5 ** (1 / VOLATILITY_HALF_LIFE_DAYS)
    variance = np.broadcast_to(np.square(first), daily.shape).astype(float)
    for day in range(1, daily.shape[-1]):
        variance[..., day] = kept * variance[..., day - 1] + (1 - kept) * daily[..., day - 1] ** 2
    return np.asarray(np.sqrt(variance))


def _ratio(above: Floats, below: Floats | float) -> Floats:
    return np.asarray(above / np.where(below > 0, below, np.inf))

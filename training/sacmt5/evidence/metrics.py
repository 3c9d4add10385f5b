"""The statistics. Arrays of daily results go in, and numbers come out."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sacmt5.history.bars import Floats

CONFIDENCE = 0.95
RESAMPLES = 4000
NORMAL = NormalDist()
Z = NORMAL.inv_cdf((1 + CONFIDENCE) / 2)


class Interval(NamedTuple):
    low: float
    high: float
    standard_error: float

    def deflated_low(self, tries: int) -> float:
        return self.low - (hurdle(tries) - Z) * self.standard_error


def sharpe(daily: Floats, days_a_year: float) -> float:
    """mean / deviation * sqrt(days a year). It is 0 for results that never vary."""
    if len(daily) < 2 or np.ptp(daily) == 0:
        return 0.0
    return float(daily.mean() / daily.std(ddof=1)) * math.sqrt(days_a_year)


def drawdowns(equity: Floats) -> Floats:
    """The fall from the highest point so far, along the last axis. Equity starts from 0."""
    falls: Floats = np.maximum.accumulate(np.maximum(equity, 0), axis=-1) - equity
    return falls


def block_days(days: int) -> int:
    """The cube root is the usual rate for the variance of a mean."""
    return max(1, round(math.cbrt(days)))


def long_run_variance(daily: Floats) -> float:
    """The variance of a long sum, for each day in it, from the sums of overlapping blocks."""
    length = block_days(len(daily))
    return float(np.mean(np.convolve(daily - daily.mean(), np.ones(length), "valid") ** 2) / length)


def resampled_blocks(
    daily: Floats, *, days: int, resamples: int
) -> tuple[Floats, NDArray[np.intp]]:
    """A circular block bootstrap: every block of `daily`, and those that each resample joins.

    Blocks keep the runs of good and bad days that single days would lose. The seed is fixed, so
    that the same results always get the same verdict.
    """
    length = block_days(len(daily))
    blocks = np.lib.stride_tricks.sliding_window_view(np.r_[daily, daily[: length - 1]], length)
    shape = (resamples, max(1, round(days / length)))
    return blocks, np.random.default_rng(0).integers(len(daily), size=shape)


def sharpe_interval(daily: Floats, days_a_year: float) -> Interval:
    """The wider of the block bootstrap's percentile and studentised intervals, at CONFIDENCE.

    The first is too narrow for a short test, or for small gains with rare large losses. The second
    is too narrow for a handful of trades.
    """
    blocks, picks = resampled_blocks(daily, days=len(daily), resamples=RESAMPLES)
    means, mean_squares = blocks.mean(axis=1), (blocks**2).mean(axis=1)
    observed, scatter = _sharpe_of_blocks(means, mean_squares)
    sharpes, scatters = _sharpe_of_blocks(means[picks], mean_squares[picks])
    t = (sharpes - observed) / np.where(scatters > 1e-9, scatters, np.inf)
    tails = [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]
    ends = np.r_[np.quantile(sharpes, tails), observed - scatter * np.quantile(t, tails)]
    yearly = math.sqrt(days_a_year)
    return Interval(ends.min() * yearly, ends.max() * yearly, sharpes.std() * yearly)


def _sharpe_of_blocks(means: Floats, mean_squares: Floats) -> tuple[Floats, Floats]:
    """Along the last axis: the daily Sharpe ratio, and the deviation of the blocks' pull on it.

    With S = m / sqrt(q - m^2), a block's pull is dS = (q dm - m dq / 2) / (q - m^2)^1.5.
    """
    m, q = means.mean(axis=-1, keepdims=True), mean_squares.mean(axis=-1, keepdims=True)
    variance = np.where(q - m**2 > 1e-12 * q, q - m**2, np.inf)
    pull = (q * means - m * mean_squares / 2) / variance**1.5
    return (m / np.sqrt(variance))[..., 0], pull.std(axis=-1)


def sharpe_difference(one: Floats, other: Floats, days_a_year: float, pairs: int = 1) -> Interval:
    """One Sharpe ratio less another on the same days, at CONFIDENCE for that many pairs at once.

    A day whose score is z pulls a daily Sharpe ratio S by z - S (z^2 - 1) / 2. Luck that the two
    share cancels in the difference of their pulls.
    """

    def pulls(daily: Floats) -> Floats:
        z = (daily - daily.mean()) / (daily.std() or 1)
        return np.asarray(z - sharpe(daily, days_a_year=1) * (z**2 - 1) / 2)

    # Rounded, or the float dust between one policy at two sizes would be told from luck.
    difference = round(sharpe(one, days_a_year) - sharpe(other, days_a_year), 4)
    apart, days = (pulls(one) - pulls(other)).round(4), len(one)
    variance = max(long_run_variance(apart), float(apart.var()))
    error = math.sqrt(variance / days * days_a_year)
    reach = NORMAL.inv_cdf(1 - (1 - CONFIDENCE) / 2 / pairs) * error
    return Interval(difference - reach, difference + reach, error)


def expected_best(tries: int) -> float:
    """E[the largest of `tries` standard normals], as in Bailey and Lopez de Prado (2014)."""
    if tries <= 1:
        return 0.0
    gamma = np.euler_gamma
    return (1 - gamma) * NORMAL.inv_cdf(1 - 1 / tries) + gamma * NORMAL.inv_cdf(
        1 - 1 / (tries * math.e)
    )


def hurdle(tries: int) -> float:
    """The standard errors that a Sharpe ratio must stand above zero.

    For one try that is the interval's own. For more, it is a deflated Sharpe ratio of CONFIDENCE.
    """
    return max(Z, expected_best(tries) + NORMAL.inv_cdf(CONFIDENCE))


def deflated_sharpe(
    *, sharpe: float, days: int, skew: float, kurtosis: float, tries: int, tries_deviation: float
) -> float:
    """DSR = Phi((SR - SR0) sqrt(T - 1) / sqrt(1 - skew SR + (kurtosis - 1) / 4 SR^2)).

    SR0 = tries_deviation * expected_best(tries) is what luck gives the best try. Sharpe ratios
    here are daily, and a normal distribution has a kurtosis of 3.
    """
    luck = tries_deviation * expected_best(tries)
    variance = 1 - skew * sharpe + (kurtosis - 1) / 4 * sharpe**2
    return NORMAL.cdf((sharpe - luck) * math.sqrt((days - 1) / max(variance, 1e-12)))


def smallest_shown_sharpe(years: float, tries: int) -> float:
    """A yearly Sharpe ratio has a standard error of about 1 / sqrt(years)."""
    return hurdle(tries) / math.sqrt(years)

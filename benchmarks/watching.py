"""How often `watch` errs when it is looked at daily, and how soon it notices a change.

Each account is a test and the days after it, drawn from one process, as daily results.
"""

import math

import numpy as np
import pandas as pd

from sacmt5.evidence.metrics import hurdle
from sacmt5.evidence.sequential import (
    ALARM_WEALTH,
    PROOF_WEALTH,
    Promise,
    evidence_of_decay,
    evidence_of_gain,
)

YEAR, ACCOUNTS, SEED = 260, 1000, 101


def normal(rng, shape):
    return rng.standard_normal(shape)


def fat_tails(rng, shape):
    return rng.standard_t(3, shape) / math.sqrt(3)


def rare_losses(rng, shape):
    """Small gains, and a loss of five deviations about five times a year."""
    return 0.7 * rng.standard_normal(shape) - 5.1 * ((rng.random(shape) < 0.02) - 0.02)


def rare_gains(rng, shape):
    return -rare_losses(rng, shape)


def clustered(rng, shape):
    """GARCH(1, 1), with Student's t of 5 degrees."""
    shocks, variance = rng.standard_t(5, shape) * math.sqrt(3 / 5), np.ones(shape[0])
    for today in shocks.T:
        today *= np.sqrt(variance)
        variance = 0.02 + 0.1 * today**2 + 0.88 * variance
    return shocks


def in_runs(rng, shape):
    """Each day is correlated 0.2 with the one before."""
    shocks = rng.standard_normal(shape) * math.sqrt(1 - 0.2**2)
    for day in range(1, shape[1]):
        shocks[:, day] += 0.2 * shocks[:, day - 1]
    return shocks


def mostly_flat(rng, shape):
    return rng.standard_normal(shape) * (rng.random(shape) < 0.2) / math.sqrt(0.2)


NOISES = (normal, fat_tails, rare_losses, rare_gains, clustered, in_runs, mostly_flat)


def accounts(noise, sharpe, *, test_years, years, passed=True, count=ACCOUNTS, seed=SEED):
    """Promises, and the noise of the days after. `passed` keeps only tests that beat luck."""
    rng, test_days, promises, later = np.random.default_rng(seed), test_years * YEAR, [], []
    while len(later) < count:
        days = noise(rng, (count, test_days + years * YEAR))
        tests = days[:, :test_days] + sharpe / math.sqrt(YEAR)
        scores = tests.mean(axis=1) / tests.std(axis=1) * math.sqrt(test_days)
        kept = np.flatnonzero((scores > hurdle(1)) | (not passed))[: count - len(later)]
        promises += [vars(Promise.of(test, tries=1)) for test in tests[kept]]
        later += list(days[kept, test_days:])
    stacked = pd.DataFrame(promises)
    return Promise(**{name: stacked[[name]].to_numpy() for name in stacked}), np.array(later)


def years_until(crossed):
    return np.where(crossed.any(axis=1), crossed.argmax(axis=1) + 1, np.inf) / YEAR


def years_to_alarm(promise, daily):
    return years_until(evidence_of_decay(daily, promise) >= ALARM_WEALTH)


def years_to_proof(promise, daily):
    wealth = evidence_of_gain(daily, promise.deviation, promise.persistence)
    return years_until(wealth >= PROOF_WEALTH)


def false_alarms(noise, sharpe, test_years, **options):
    """The share within two years: as tested, and at the worst of a lasting change in volatility."""
    promise, later = accounts(noise, sharpe, test_years=test_years, years=2, **options)
    mean = sharpe / math.sqrt(YEAR)
    cases = mean + later, mean + 2 * later, (mean + later) / 2, 2 * (mean + later)
    same, *changed = (np.isfinite(years_to_alarm(promise, daily)).mean() for daily in cases)
    return same, max(changed)


def false_proofs(noise, **options):
    promise, later = accounts(noise, 0, test_years=2, years=2, passed=False, **options)
    return np.isfinite(years_to_proof(promise, later)).mean()


def noticing(sharpe):
    promise, later = accounts(clustered, sharpe, test_years=5, years=10)
    mean, first_year = sharpe / math.sqrt(YEAR), np.arange(10 * YEAR) < YEAR
    dead = years_to_alarm(promise, later)
    return {
        "dead": np.median(dead),
        "share in 2 years": (dead <= 2).mean(),
        "dead after a year": np.median(years_to_alarm(promise, later + mean * first_year)) - 1,
        "losing as fast": np.median(years_to_alarm(promise, later - mean)),
        "confirmed": np.median(years_to_proof(promise, later + mean)),
    }


def main():
    from benchmarks.harness import show

    edges = [(0.5, 5), (0.5, 15), (1, 2), (1, 5), (2, 1), (2, 5), (4, 2), (7, 3)]
    shares = np.array([[false_alarms(noise, *edge) for edge in edges] for noise in NOISES])
    names = [noise.__name__ for noise in NOISES]
    columns = pd.MultiIndex.from_tuples(edges, names=["Sharpe", "test years"])
    for case, title in enumerate(("as tested", "with volatility doubled or halved")):
        table = pd.DataFrame(100 * shares[..., case], names, columns)
        show(f"False alarms in two years, {title}, %", table)
    proofs = pd.Series([100 * false_proofs(noise) for noise in NOISES], names)
    show("Confirmed in two years with no edge, %", proofs)
    delays = pd.DataFrame({sharpe: noticing(sharpe) for sharpe in (0.5, 1, 2, 3, 5)}).T
    show("Median years to notice, by the true Sharpe ratio of a five-year test", delays)


if __name__ == "__main__":
    main()

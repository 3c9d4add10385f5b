"""The rule that says `edge`, `no-edge` or `inconclusive`, and its reasons in plain sentences."""

import math

from sacmt5.evidence.evaluation import Performance, Significance, Verdict
from sacmt5.evidence.metrics import (
    deflated_sharpe,
    sharpe,
    sharpe_interval,
    smallest_shown_sharpe,
)
from sacmt5.evidence.objections import UNFAIR, Case, count
from sacmt5.history.bars import Floats

USEFUL_SHARPE = 0.5

HEADLINES: dict[Verdict, str] = {
    "edge": "The profit on unseen bars is more than luck explains.",
    "no-edge": "This policy has no useful edge. Do not trade it.",
    "inconclusive": "No edge was shown. Do not trade it.",
}


def significance(daily: Floats, timing: Floats, *, days_a_year: int, tries: int) -> Significance:
    interval, timed = sharpe_interval(daily, days_a_year), sharpe_interval(timing, days_a_year)
    probability = 0.0
    if daily_sharpe := sharpe(daily, days_a_year=1):
        scores = (daily - daily.mean()) / daily.std()
        probability = deflated_sharpe(
            sharpe=daily_sharpe,
            days=len(daily),
            skew=(scores**3).mean(),
            kurtosis=(scores**4).mean(),
            tries=tries,
            tries_deviation=interval.standard_error / math.sqrt(days_a_year),
        )
    return Significance(
        low=interval.low,
        high=interval.high,
        tries=tries,
        deflated_low=interval.deflated_low(tries),
        deflated_sharpe=probability,
        timing_low=timed.deflated_low(tries),
        smallest_shown=smallest_shown_sharpe(len(daily) / days_a_year, tries),
    )


def decide(case: Case, objections: dict[str, str]) -> tuple[Verdict, tuple[str, ...]]:
    test, shown, flaws = case.test, case.shown, objections.values()
    reach = (
        f"With {span(test)} of test bars and {_tries(shown)}, the smallest Sharpe ratio that "
        f"could have been shown is about {shown.smallest_shown:.1f}."
    )
    if not test.trades and "coarse" in objections:
        return "inconclusive", (*flaws, "It sent no order at this size.", reach)
    if not test.trades:
        flat = (
            "The policy stayed flat for the whole test, so it made and lost nothing. That is a "
            "finding about this policy: it does not show that the market has no edge."
        )
        return "no-edge", (flat, reach)

    if case.seldom_in_market:
        too_few = f"Its Sharpe ratio, {test.sharpe:z.2f}, rests on too few days to mean anything."
        return "inconclusive", (*flaws, too_few, reach)
    measured = (
        f"The Sharpe ratio after costs was {test.sharpe:z.2f}, with a 95% interval of "
        f"{shown.low:z.2f} to {shown.high:z.2f}."
    )
    deflated = (
        f"Allowing for {_tries(shown)} on these bars, the low end is {shown.deflated_low:z.2f}."
    )
    if shown.deflated_low > 0 and not flaws:
        clear = f"{deflated} That is above zero." if shown.tries > 1 else "All of it is above zero."
        survives = (
            f"It still made {case.stress['costs_x1.5'].net_return:+.2%} at 1.5 times the costs, "
            "with no credit for swap."
        )
        return "edge", (f"{measured} {clear}", survives, reach)
    if shown.high < USEFUL_SHARPE and UNFAIR.isdisjoint(objections):
        ruled_out = f"That rules out a useful edge, which is {USEFUL_SHARPE} or more."
        return "no-edge", (*flaws, f"{measured} {ruled_out}", reach)

    if shown.deflated_low > 0:
        meaning = "That does not count as evidence here."
    elif shown.low > 0:
        meaning = f"{deflated} With no edge, the best of so many can do that by luck."
    elif test.net_return > 0:
        meaning = "A policy with no edge can do that by luck."
    else:
        meaning = "It made no money, and nothing here is evidence of an edge."
    return "inconclusive", (*flaws, f"{measured} {meaning}", reach)


def span(test: Performance) -> str:
    return f"{test.years:.1f} years" if test.years >= 1 else count(test.days, "day")


def _tries(shown: Significance) -> str:
    return "1 try" if shown.tries == 1 else f"{shown.tries:,} tries"

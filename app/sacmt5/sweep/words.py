"""Whether a sweep's winner was luck, in plain sentences."""

from collections.abc import Iterator
from math import isclose

from sacmt5.evidence.overfitting import Overfitting
from sacmt5.sweep.folder import Plan
from sacmt5.sweep.results import Finding
from sacmt5.sweep.space import value_of

SELDOM = 0.25


def answer(finding: Finding) -> str:
    assert finding.run
    summary = finding.run.summary
    if summary.verdict == "edge":
        return "No, its profit on unseen bars is more than luck explains."
    if not summary.test.trades:
        return "There is no profit to explain, since the winner never traded."
    if summary.test.net_return <= 0:
        return "There is no profit to explain, since the winner made none on unseen bars."
    if summary.significance.deflated_low > 0:
        return "Not luck, but its profit failed another check. Its own report says which."
    return "It may well be. Luck can give its profit on unseen bars."


def reasons(finding: Finding, plan: Plan) -> Iterator[str]:
    assert finding.run
    counted = finding.run.summary.significance.tries
    earlier = counted - plan.all_trials
    whose = f"this sweep's {plan.all_trials:,}, and {earlier:,} from other looks at these bars"
    yield f"Its verdict allows for {tries(counted)}{f': {whose}' if earlier > 0 else ''}."
    if own_settings_won(finding, plan):
        yield "Your own settings won: no trial beat them."
    yield _choice(finding.overfitting)


def own_settings_won(finding: Finding, plan: Plan) -> bool:
    """Trial 1 keeps those that are inside the space, to the four digits that a trial has."""
    if not finding.winner or finding.winner.number != 1:
        return False
    pairs = (
        (value, value_of(plan.settings, name)) for name, value in finding.winner.values.items()
    )
    return all(
        isclose(tried, own, rel_tol=5e-4)
        if isinstance(tried, float) and isinstance(own, float)
        else tried == own
        for tried, own in pairs
    )


def tries(count: int) -> str:
    return "1 try" if count == 1 else f"{count:,} tries"


def _choice(luck: Overfitting | None) -> str:
    if luck is None:
        return "No two trials differed, so there was nothing to choose."
    if luck.loss_probability > SELDOM:
        return (
            "No setting found a steady profit: the best on one half of the learning bars made "
            f"nothing on the other {luck.loss_probability:.0%} of the time."
        )
    if luck.probability > SELDOM:
        return "The good trials are alike, so which of them won is luck, and hardly matters."
    return "The winning settings were steadily better than the others on the learning bars."

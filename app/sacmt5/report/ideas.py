"""Whether each of a user's ideas mattered, in words for the terminal and the report."""

from typing import NamedTuple

from sacmt5.evidence.summary import MATTERS_FROM, Summary

EXPLANATION = (
    f"An idea mattered if the last fold found its effect to be {MATTERS_FROM:g} standard errors or "
    "more. Whether that pays after costs is for the verdict to say."
)
HEADINGS = ("Idea", "Mattered", "Evidence", "Share", "In folds", "Expression")


class Line(NamedTuple):
    name: str
    mattered: str
    evidence: str
    share: str
    folds: str
    expression: str


def idea_lines(summary: Summary) -> list[Line]:
    texts = {feature.name: feature.expression for feature in summary.inputs.features}
    return [
        Line(
            name=name,
            mattered="yes" if idea.mattered else "no",
            evidence=f"{idea.evidence:.1f}",
            share=f"{idea.share:.0%}" if idea.mattered else "-",
            folds=f"{sum(f.ideas[name].mattered for f in summary.folds)} of {len(summary.folds)}",
            expression=texts.get(name, "its built-in features"),
        )
        for name, idea in summary.ideas.items()
    ]

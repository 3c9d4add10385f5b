"""What each fold learned, and what will trade next, in words for the terminal and the report."""

from sacmt5.evidence.summary import FoldSummary, Summary

MUCH_LARGER = 1.5


def signals_in_words(fold: FoldSummary) -> str:
    if not fold.mean_lots:
        return "flat"
    return ", ".join(f"{name} {share:.0%}" for name, share in fold.signals.items()) or "-"


def goes_flat(summary: Summary) -> bool:
    return bool(summary.folds) and not summary.folds[-1].mean_lots


def sizes(summary: Summary) -> list[float]:
    """Each fold's mean lots, or its share of the usual size where lots follow the volatility."""
    if summary.rules.max_lots:
        return [fold.mean_lots for fold in summary.folds]
    return [fold.trust if fold.mean_lots else 0 for fold in summary.folds]


def size_unit(summary: Summary) -> str:
    return "mean lots" if summary.rules.max_lots else "% of usual"


def size_figure(summary: Summary, size: float) -> str:
    return f"{size:.3f}" if summary.rules.max_lots else f"{size:.0%}"


def outgrows_the_test(summary: Summary) -> bool:
    by_fold = sizes(summary)
    return bool(by_fold) and by_fold[-1] > MUCH_LARGER * max(by_fold[:-1])


def what_trades_next(summary: Summary) -> str:
    """Of a run with folds. The last one learned from every bar, and is what a live EA uses."""
    last, rules, largest = summary.folds[-1], summary.rules, max(sizes(summary)[:-1])
    opening = f"From {last.first_day} the EA"
    if not last.mean_lots and last.trust:
        return f"{opening} is flat, and will not trade: it never asks for as much as one lot step."
    if not last.mean_lots:
        return (
            f"{opening} is flat, and will not trade: on all the bars so far, no signal is sure "
            "enough to pay its costs."
        )
    if rules.max_lots:
        in_all = ", over all its symbols" if summary.is_basket else ""
        size = f"{opening} holds {last.mean_lots:.2g} lots on average{in_all}"
        tested = f"at most {largest:.2g}"
    else:
        size = f"{opening} aims for a yearly volatility of {last.trust * rules.risk_percent:.2g}%"
        tested = f"at most {largest:.0%} of the usual size"
    if round(last.trust, 2) < 1:
        size += f", which is {last.trust:.0%} of its usual size, since the evidence is weak"
    if not outgrows_the_test(summary):
        return f"{size}."
    held = tested if largest else "nothing"
    return f"{size}. The tested folds held {held}, so it risks more than the test shows."

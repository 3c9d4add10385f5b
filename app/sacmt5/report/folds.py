"""What each fold learned, and what will trade next, in words for the terminal and the report."""

from sacmt5.evidence.summary import FoldSummary, Summary

MUCH_LARGER = 1.5


def signals_in_words(fold: FoldSummary) -> str:
    if not fold.mean_lots:
        return "flat"
    return ", ".join(f"{name} {share:.0%}" for name, share in fold.signals.items()) or "-"


def goes_flat(summary: Summary) -> bool:
    return bool(summary.folds) and not summary.folds[-1].mean_lots


def outgrows_the_test(summary: Summary) -> bool:
    sizes = [fold.mean_lots for fold in summary.folds]
    return bool(sizes) and sizes[-1] > MUCH_LARGER * max(sizes[:-1])


def what_trades_next(summary: Summary) -> str:
    """Of a run with folds. The last one learned from every bar, and is what a live EA uses."""
    *earlier, last = summary.folds
    opening = f"From {last.first_day} the EA"
    if not last.mean_lots:
        return (
            f"{opening} is flat, and will not trade: on all the bars so far, no signal is sure "
            "enough to pay its costs."
        )
    size = f"{opening} holds {last.mean_lots:.2g} lots on average"
    if last.trust < 1:
        size += f", which is {last.trust:.0%} of its usual size, since the evidence is weak"
    largest = max(fold.mean_lots for fold in earlier)
    if not outgrows_the_test(summary):
        return f"{size}."
    tested = f"at most {largest:.2g}" if largest else "nothing"
    return f"{size}. The tested folds held {tested}, so it risks more than the test shows."

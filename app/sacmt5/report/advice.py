"""What a report's first screen tells the trader to mind, and to do next."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sacmt5.evidence.judge import BacktestResult
from sacmt5.evidence.metrics import NORMAL, Z, hurdle
from sacmt5.evidence.objections import SETTLED_BY_TICKS
from sacmt5.evidence.summary import Summary
from sacmt5.evidence.verdict import USEFUL_SHARPE
from sacmt5.market.bands import Bands
from sacmt5.report.figures import Page
from sacmt5.report.folds import goes_flat, outgrows_the_test, what_trades_next

LONGEST_HISTORY_YEARS = 50
SPREAD_OBJECTIONS = frozenset({"assumed_spread", "no_spread"})


class Step(NamedTuple):
    title: str
    text: str
    commands: tuple[str, ...] = ()


def command(*words: str) -> str:
    """To be pasted into this system's shell."""
    if os.name != "nt":
        return shlex.join(("sacmt5", *words))
    quoted = (word if re.fullmatch(r"[\w.:\\/-]+", word) else f'"{word}"' for word in words)
    return " ".join(("sacmt5", *quoted))


def retrain(page: Page) -> str:
    return command("retrain", page.run_path or "RUN", *page.bars_paths or ["BARS"])


def years_to_show(sharpe: float, *, tries: int, chance: float) -> float:
    """The test in which a true Sharpe ratio passes the luck check with this chance.

    A measured one scatters by 1 / sqrt(years), so sqrt(years) * sharpe = hurdle + z(chance).
    """
    return ((hurdle(tries) + NORMAL.inv_cdf(chance)) / sharpe) ** 2


def flat_reason(run: Summary, result: BacktestResult, unrounded: Sequence[Bands]) -> str:
    # A target is clipped to the steps allowed, which may be none.
    if any(
        one.books["target_steps"][one.backtest.market.allowed_steps[one.backtest.test] > 0].any()
        for one in result.symbols
    ):
        return (
            "It asked for positions, but the rules let none open. The spread limit is "
            f"{run.rules.max_spread_bp:g} basis points: see rules.max_spread_bp."
        )
    if largest := max(abs(bands.follow()).max() for bands in unrounded):
        more = "--max-lots" if run.rules.max_lots else "--deposit or --risk"
        return (
            f"Its largest was {largest:.1%} of the full size, which is under half a lot step. A "
            f"larger {more} would trade."
        )
    if tested := [fold.validation_sharpe for fold in run.folds if fold.test]:
        return (
            "No fold found a signal sure enough to pay its costs. On held-out learning bars, the "
            f"best had a Sharpe ratio of {max(tested):z.2f}."
        )
    if run.folds:
        return f"These bars end before its first fold starts, on {run.folds[0].first_day}."
    return "The policy asked for none on any bar."


def notices(run: Summary, page: Page) -> Iterator[tuple[str, str]]:
    """Each has a few bold words, and then a sentence."""
    if not run.test.trades:  # A run of format 1 gives the reason among its notes.
        yield "It never opened a position.", page.flat_reason or " ".join(run.notes)
    if goes_flat(run):
        yield "Flat from now on.", what_trades_next(run)
    elif outgrows_the_test(run):
        yield "It will trade more than it did.", what_trades_next(run)
    if run.refit:
        yield (
            "These models learned from the test bars too.",
            "The verdict and the figures are about the method, and not about them.",
        )
    if run.simulated:
        yield "These bars are simulated.", "They say nothing about any real market."
    elif run.verdict == "edge":
        yield (
            "Be careful.",
            "Real edges are rare and they fade, and one policy in forty with none passes by luck. "
            "Expect less profit than this, and a deeper drawdown.",
        )
    elif run.verdict == "inconclusive":
        yield "What would settle it:", _what_would_settle_it(run)


def next_steps(run: Summary, page: Page) -> list[Step]:
    folder, bars = page.run_path or "RUN", page.bars_paths or ("BARS",)
    if run.simulated:
        return [
            Step(
                "Try a real market",
                "Beside a MetaTrader 5 terminal, the first command does it all. Elsewhere, export "
                "bars from one and use the second. Expect a duller report: most give no edge.",
                (command("run", "EURUSD"), command("train", "EURUSD_H1.csv")),
            )
        ]
    wait = Step(
        "Wait for newer bars",
        "The EA has nothing to trade on now. Once the history has grown, add a fold on it.",
        (retrain(page),),
    )
    if run.verdict == "edge" and goes_flat(run):
        return [wait]
    if run.verdict == "edge":
        steps = _toward_an_account(run, page, folder)
        return [step._replace(title=f"{n}. {step.title}") for n, step in enumerate(steps, 1)]
    no_fishing = Step(
        "Don't try seeds or settings until one passes",
        "Each run on these bars counts as another try, and raises the hurdle for all of them.",
    )
    if "coarse" in run.objections:
        return [_larger_size(run, folder, bars), no_fishing]
    if run.verdict == "no-edge":
        return [_other_symbols(run, folder, bars), _more_years(run, folder), no_fishing]

    onward = wait if goes_flat(run) else _shadow(folder)
    if "faded" in run.objections:
        return [onward, _other_symbols(run, folder, bars), no_fishing]
    ways = [_more_years(run, folder), _other_symbols(run, folder, bars), onward]
    spreads = _real_spreads(run, folder, bars)
    ways.insert(0 if SPREAD_OBJECTIONS.intersection(run.objections) else 2, spreads)
    if _ticks_would_settle_it(run):
        ticks = Step(
            "Test it on real ticks",
            "If the Strategy Tester's profit on your broker's ticks passes the luck check, over "
            "the whole test, the verdict becomes edge.",
            (command("forward-test", folder),),
        )
        ways.insert(0, ticks)
    elif _only_checks_stand_in_the_way(run) and SPREAD_OBJECTIONS.isdisjoint(run.objections):
        ways.insert(0, Step("Deal with the check that failed", run.reasons[0]))
    return [*ways, no_fishing]


def _what_would_settle_it(run: Summary) -> str:
    test, shown = run.test, run.significance
    if "coarse" in run.objections:
        return "a larger size. The lot step rounds this one into another strategy."
    if _ticks_would_settle_it(run):
        return (
            "real prices. The profit is more than luck, but these bars can't show that it is real."
        )
    if "faded" in run.objections:
        return "only newer bars. The edge that it had has faded, and older years can't revive it."
    if _only_checks_stand_in_the_way(run):
        return "not more of the same bars. The evidence below says what stands in the way."
    if "activity" in run.objections:
        return "more trades. It made too few to say how many years that would take."
    has = f"This one has {test.years:.1f}."
    if test.sharpe <= 0:
        years = max((Z / (USEFUL_SHARPE - test.sharpe)) ** 2, test.years + 1)
        return (
            f"it made no money, and about {years:.0f} years of test like this would rule out a "
            f"useful edge. {has}"
        )
    # A longer history is one more try.
    even, likely = (
        years_to_show(test.sharpe, tries=shown.tries + 1, chance=chance) for chance in (0.5, 0.8)
    )
    if even > LONGEST_HISTORY_YEARS:
        return (
            f"no history is long enough. A true Sharpe ratio of {test.sharpe:.2f} takes over "
            f"{LONGEST_HISTORY_YEARS} years of test to tell from luck. {has}"
        )
    return (
        f"if its Sharpe ratio is truly {test.sharpe:.2f}, a test of {even:.1f} years would show it "
        f"half the time, and one of {likely:.1f} years four times in five. {has}"
    )


def _only_checks_stand_in_the_way(run: Summary) -> bool:
    return run.significance.deflated_low > 0


def _ticks_would_settle_it(run: Summary) -> bool:
    shown = run.significance
    is_beyond_luck = min(shown.deflated_low, shown.timing_low) > 0
    return is_beyond_luck and bool(run.objections) and SETTLED_BY_TICKS.issuperset(run.objections)


def _toward_an_account(run: Summary, page: Page, folder: str) -> Iterator[Step]:
    if not page.forward:
        yield Step(
            "Test the EA on your broker's ticks",
            "Beside a MetaTrader 5 terminal, build the EA and run the Strategy Tester. Its result "
            "joins this report.",
            (command("compile", folder), command("forward-test", folder)),
        )
    yield Step(
        "Trade it on a demo account for some months",
        ("If the Strategy Tester below agrees with Python, attach" if page.forward else "Attach")
        + " the EA to a chart. Then check its journal, which is in the terminal's "
        f"Common\\Files\\sacmt5\\{run.name}.",
        (command("reconcile", folder, "JOURNAL"), command("watch", folder, "JOURNAL")),
    )
    yield Step(
        "Check the costs, and choose a size",
        "Hold the assumptions below against your broker's terms. Under Risk in money, find a "
        f"{'--max-lots' if run.rules.max_lots else '--risk'} whose bad year you could sit through.",
    )
    if run.folds:
        yield Step(
            "Retrain about once a year",
            "Bring the history up to date, and add a fold on it. The earlier ones don't change.",
            (retrain(page),),
        )


def _more_years(run: Summary, folder: str) -> Step:
    longer = f"{run.name.rpartition('_')[0]}_history"
    options = ("--timeframe", run.inputs.decision, "--from", "1990-01-01", "--out", longer)
    return Step(
        "More years",
        "Train on the longest history that your broker or a data vendor has. First raise Max bars "
        "in chart, in the terminal's options.",
        (
            command("pull", *(symbol.contract.symbol for symbol in run.symbols), *options),
            command("train", longer, *_same_settings(folder)),
        ),
    )


def _other_symbols(run: Summary, folder: str, bars: Sequence[str]) -> Step:
    # A lone symbol's settings name it, so they don't fit a basket.
    options = _same_settings(folder) if run.is_basket else ("--timeframe", run.inputs.decision)
    return Step(
        "More symbols",
        "An effect that is too faint on one symbol can show in a basket, which gets one policy and "
        "one verdict. Add the bars of all that you would trade, and don't choose them by their "
        "results. More symbols need a larger --deposit.",
        (command("train", *bars, "MORE_BARS", *options),),
    )


def _larger_size(run: Summary, folder: str, bars: Sequence[str]) -> Step:
    option = ("--max-lots", "LOTS") if run.rules.max_lots else ("--deposit", "MONEY")
    return Step(
        "A larger size",
        "The evidence says what it takes. If that is more than you would trade, look for an "
        "account with a smaller lot step, such as a cent account.",
        (command("train", *bars, *_same_settings(folder), *option),),
    )


def _same_settings(folder: str) -> tuple[str, str]:
    return "--config", str(Path(folder, "config.toml"))


def _real_spreads(run: Summary, folder: str, bars: Sequence[str]) -> Step:
    def evaluate(*costs: str) -> tuple[str]:
        options = ("--from", f"{run.tested.first:%Y-%m-%d}", *costs, "--out", f"{folder}_spread")
        return (command("evaluate", folder, *bars, *options),)

    test, even = run.test, run.test.break_even_spread_points
    if run.is_basket:
        spreads, money = test.charges_money["spread"], run.contract.account_currency
        paid = f"The test paid {spreads:,.0f} {money} in spreads"
        if test.net_money + spreads <= 0:
            return Step(
                "Real spreads", f"{paid}. It loses even with none, so no account would help."
            )
        return Step(
            "Real spreads",
            f"{paid}, and breaks even at {1 + test.net_money / max(spreads, 0.01):,.1f} times "
            "that. Put your broker's in a file, as spread_points under a table for each symbol, "
            f'such as [symbols."{run.contract.symbol}".costs].',
            evaluate("--config", "COSTS.toml"),
        )
    paid = f"The test paid a spread of {test.mean_spread_points:,.1f} points"
    if even is None:
        return Step("Real spreads", f"{paid}. It loses even with none, so no account would help.")
    return Step(
        "Real spreads",
        f"{paid}, and breaks even at {even:,.1f}. Judge it at your broker's average spread, with "
        "any --commission.",
        evaluate("--spread", "POINTS"),
    )


def _shadow(folder: str) -> Step:
    return Step(
        "Shadow mode",
        "With its Shadow input on, the EA decides on live prices and sends no order. That risks "
        "nothing, and the new bars can confirm an edge. Expect that to take years.",
        (command("compile", folder), command("watch", folder, "JOURNAL")),
    )

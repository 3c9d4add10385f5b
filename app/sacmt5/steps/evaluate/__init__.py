"""Judge a run's exported actor on other bars. It needs no TensorFlow."""

from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from sacmt5.errors import UserError
from sacmt5.evidence.judge import Backtest, judge
from sacmt5.evidence.ledger import count_try
from sacmt5.evidence.summary import Summary
from sacmt5.export.stages import policies_of
from sacmt5.files import new_folder, require_unused
from sacmt5.history.load import History
from sacmt5.market.market import Market
from sacmt5.market.notes import merged_notes
from sacmt5.market.portfolio import Portfolio, converted, even_sizes, with_sizes
from sacmt5.market.simulated import is_simulated
from sacmt5.progress import Progress, silent
from sacmt5.runs.basket import Sources, matched, read_basket
from sacmt5.runs.experiment import period, require_one_currency, settle_to_date
from sacmt5.runs.results import size_notes, symbol_summaries, with_results, write_results
from sacmt5.steps.evaluate.reopened import Asked, reopen
from sacmt5.steps.run_folder import Run, open_run
from sacmt5.steps.settings import DEFAULTS, read_toml


def evaluate(
    run_folder: Path | str,
    bars: Sources,
    out: Path | str,
    *,
    config: Path | str | None = None,
    daily: Path | None = None,
    others: Sequence[Path | str | History] = (),
    progress: Progress = silent,
    **overrides: Any,
) -> Run:
    """Write `positions.csv`, `summary.json` and a report at `out`.

    `overrides` are settings, such as `from_date` or `costs={"spread_points": 12}`, and they beat
    those in the TOML file `config`. Without either, the run's own costs and rules hold, and every
    bar after the first window is tested. `others` are the bars of the run's other symbols.
    """
    run, out = open_run(run_folder), Path(out)
    require_unused(out)
    trained, actor = run.summary, run.models().actor
    layers = [read_toml(Path(config)) if config else {}, overrides]
    asked = (DEFAULTS.with_config(Path(config)) if config else DEFAULTS).changed(**overrides)
    progress("Reading the bars")
    if asked.timeframe not in (None, decision := trained.inputs.decision):
        raise UserError(
            f"The run decides on {decision} bars, and its models know no others. Leave the "
            f"timeframe out, or train again with --timeframe {asked.timeframe}."
        )
    basket = read_basket(bars, asked.changed(timeframe=decision), daily, others)
    histories, notes = matched(basket, [symbol.contract.symbol for symbol in trained.symbols])
    asked.require_symbols_among(
        [one.symbol for one in basket.histories] + [one.contract.symbol for one in trained.symbols]
    )
    asked, date_notes = settle_to_date(list(histories.values()), asked)
    opened, short_notes = reopen(run, histories, Asked(asked, layers))
    markets = converted([one.market for one in opened], [one.keeps_rate for one in opened])
    require_one_currency(markets)
    tests = [one.test for one in opened]

    simulated = any(is_simulated(market.contract.symbol) for market in markets)
    never_learned = not trained.trades_learned_bars or (trained.simulated and not simulated)
    seen_bars = 0 if never_learned else _learned_bars(trained, markets[0], tests[0])
    has_no_fold = not any(one.has_fold for one in opened)
    even = _at_even_sizes(markets, [one.symbol.first_day for one in opened])
    backtests = [
        Backtest(
            market=market,
            test=test,
            policy=exported.exact(market),
            sized_policy=exported.exact,
            sampled_policy=None if trained.policy else exported.sampled(market, asked.seed),
            baseline_sizes=baseline.sizes,
            seen_bars=seen_bars,
        )
        for market, test, exported, baseline in zip(
            markets, tests, policies_of(actor, markets, tests, progress), even, strict=True
        )
    ]
    tries = trained.significance.tries if has_no_fold else _tries(trained, markets, tests)
    result = judge(*backtests, tries=tries, progress=progress)
    changes: dict[str, Any] = {
        "simulated": simulated,
        "refit": False,
        "tested": period(markets, tests),
        "folds": with_results(trained.folds, result),
        "symbols": symbol_summaries(result, [one.symbol.first_day for one in opened]),
        "rules": markets[0].rules,
        "notes": (
            *size_notes(result),
            *basket.notes,
            *notes,
            *short_notes,
            *merged_notes({one.market.contract.symbol: one.notes for one in opened}),
            *date_notes,
            *_advice(trained, markets, seen_bars),
        ),
    }
    if has_no_fold:
        reason = (
            f"These bars end before the policy starts to trade, on {opened[0].symbol.first_day}."
        )
        changes |= {"verdict": "inconclusive", "reasons": (f"{reason} They say nothing of it.",)}
    with new_folder(out) as draft:
        summary = trained.model_copy(update=dict(result.judgement) | changes)
        first_bars = [one.asked_for.start for one in opened]
        write_results(
            draft, summary, result, run=run.folder, bars=basket.paths, flat_from=first_bars
        )
    return open_run(out)


def _at_even_sizes(markets: Portfolio, first_days: Sequence[date | None]) -> Portfolio:
    """For the baselines, on the run's own folds."""
    if markets[0].rules.max_lots:
        return markets
    fold_days = [size.first_day for size in markets[0].sizes]
    joins = [day or fold_days[0] for day in first_days]
    return with_sizes(
        markets, [even_sizes(markets, joins, max(day, min(joins))) for day in fold_days]
    )


def _tries(trained: Summary, markets: Portfolio, tests: Sequence[range]) -> int:
    """On its own test's dates, a run brings its tries to a machine whose ledger lacks them."""
    counted, tested = count_try(markets, tests, trained.models_sha256), period(markets, tests)
    overlaps = tested.first <= trained.tested.last and trained.tested.first <= tested.last
    is_own = overlaps and trained.simulated == is_simulated(markets[0].contract.symbol)
    return max(counted, trained.significance.tries) if is_own else counted


def _learned_bars(trained: Summary, market: Market, test: range) -> int:
    """Of a run of format 1. By time alone, whatever the symbol, since markets move together."""
    first, last = np.datetime64(trained.learned.first), np.datetime64(trained.learned.last)
    time = market.bars.time[test.start :]
    return int(((time >= first) & (time <= last)).sum())


def _advice(trained: Summary, markets: Portfolio, seen_bars: int) -> list[str]:
    notes = []
    if seen_bars:
        notes.append(
            f"The models learned until {trained.learned.last:%Y-%m-%d}. For a fair test, pass "
            f"--from {trained.learned.last + timedelta(days=1):%Y-%m-%d}."
        )
    if len(markets) < len(trained.symbols):
        notes.append(
            f"These are {len(markets)} of the run's {len(trained.symbols)} symbols, each at its "
            "share of the risk. Its EA trades them all."
        )
    if trained.clock.contradicted and not markets[0].clock.contradicted:
        notes.append(
            f"The run's EAs keep the clock {trained.clock.name}, which its bars contradicted. To "
            "trade as tested here, set their ServerClock input."
        )
    rules = markets[0].rules
    changed = [name for name, value in rules if value != getattr(trained.rules, name)]
    if inputs := [name for name in changed if name != "deposit" or not rules.max_lots]:
        notes.append(
            "The run's EAs keep the defaults that they were trained with. To trade as tested "
            f"here, change their inputs for: {', '.join(inputs)}."
        )
    return notes

"""Judge a run's exported actor on other bars. It needs no TensorFlow."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np

from sacmt5.errors import UserError
from sacmt5.evidence.judge import Backtest, judge
from sacmt5.evidence.ledger import count_try
from sacmt5.evidence.summary import Summary
from sacmt5.export.stages import policies_of
from sacmt5.files import new_folder, require_unused
from sacmt5.history.bars import Bars
from sacmt5.history.load import History
from sacmt5.inputs.feeds import feed_days
from sacmt5.inputs.others import aligned, as_the_runs, other_feeds
from sacmt5.inputs.spec import YEAR_DAYS
from sacmt5.market.market import Market, open_market
from sacmt5.market.notes import market_notes
from sacmt5.market.simulated import SIMULATED
from sacmt5.progress import Progress, silent
from sacmt5.runs.experiment import as_history, between, from_a_whole_day, period, settle_to_date
from sacmt5.runs.results import with_results, write_results
from sacmt5.runs.split import fewest_bars
from sacmt5.steps.evaluate.inherited import inherit, require_baked_rules
from sacmt5.steps.run_folder import Run, open_run
from sacmt5.steps.settings import DEFAULTS, Settings, read_toml


def evaluate(
    run_folder: Path | str,
    bars: Path | str | History,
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
    in_file = read_toml(Path(config)) if config else {}
    asked = (DEFAULTS.with_config(Path(config)) if config else DEFAULTS).changed(**overrides)
    progress("Reading the bars")
    spec = trained.inputs
    if asked.timeframe not in (None, spec.decision):
        raise UserError(
            f"The run decides on {spec.decision} bars, and its models know no others. Leave the "
            f"timeframe out, or train again with --timeframe {asked.timeframe}."
        )
    history = as_history(bars, asked.changed(timeframe=spec.decision), daily, others)
    history = aligned(as_the_runs(spec, history).at(spec.timeframe))
    asked, date_notes = settle_to_date(history.bars, asked)
    assert history.days is not None
    dated = between(history.bars, asked.from_date, asked.to_date)
    terms = inherit(run, history, asked)
    contract = terms.contract
    asked.require_money_in(contract.account_currency)
    settings = Settings(costs=terms.costs, rules=terms.rules)
    settings = settings.changed(**in_file).changed(**overrides)
    require_baked_rules(trained, settings.rules)
    used = history.bars[: max(dated.stop, 1)]
    other_bars, other_notes = other_feeds(
        spec, history, used[max(dated.start - spec.window_bars, 0) :]
    )
    market = open_market(
        used,
        other_bars=other_bars,
        days=feed_days(spec, history.bars, history.days),
        inputs=spec,
        clock=history.clock,
        contract=contract,
        costs=settings.costs,
        rules=settings.rules,
        guarded_hours=trained.guarded_hours,
        later_guards=trained.later_guards,
    )

    asked_for = _test_bars(history, market, dated)
    test = _within_the_folds(trained, market, asked_for)

    simulated, tested = contract.symbol == SIMULATED, period(market.bars, test)
    never_learned = not trained.trades_learned_bars or (trained.simulated and not simulated)
    seen_bars = 0 if never_learned else _learned_bars(trained, market.bars[test.start :])
    has_no_fold = bool(trained.first_day and market.first_bar_from(trained.first_day) > test.start)
    exported = policies_of(actor, market, test, progress)
    backtest = Backtest(
        market=market,
        learn=range(0),
        test=test,
        policy=exported.exact(),
        sized_policy=exported.sized,
        sampled_policy=None if trained.policy else exported.sampled(settings.seed),
        tries=trained.significance.tries if has_no_fold else _tries(trained, market, test),
        seen_bars=seen_bars,
    )
    result = judge(backtest, progress)
    changes: dict[str, Any] = {
        "simulated": simulated,
        "refit": False,
        "tested": tested,
        "folds": with_results(trained.folds, result),
        "clock": market.clock,
        "contract": market.contract,
        "costs": market.costs,
        "rules": market.rules,
        "notes": (
            *terms.notes,
            *other_notes,
            *date_notes,
            *market_notes(market),
            *_short_feed_note(market, test),
            *_advice(trained, market, asked_for, seen_bars),
        ),
        "bars_sha256": market.bars.sha256(),
    }
    if has_no_fold:
        reason = f"These bars end before the policy starts to trade, on {trained.first_day}."
        changes |= {"verdict": "inconclusive", "reasons": (f"{reason} They say nothing of it.",)}
    with new_folder(out) as draft:
        summary = trained.model_copy(update=dict(result.judgement) | changes)
        write_results(
            draft, summary, result, run=run.folder, bars=history.path, flat_from=asked_for.start
        )
    return open_run(out)


def _tries(trained: Summary, market: Market, test: range) -> int:
    """On its own test bars, a run brings its tries to a machine whose ledger lacks them."""
    counted, tested = count_try(market, test, trained.models_sha256), period(market.bars, test)
    overlaps = tested.first <= trained.tested.last and trained.tested.first <= tested.last
    is_own = overlaps and market.contract.symbol == trained.contract.symbol
    return max(counted, trained.significance.tries) if is_own else counted


def _short_feed_note(market: Market, test: range) -> list[str]:
    """The EA looks a year back, or to the run's first day, wherever these bars start."""
    spec, first, weekend = market.inputs, market.days.time[:1], np.timedelta64(3, "D")
    if not spec.has_days or first <= np.datetime64(spec.first_day) + weekend:
        return []
    whole_from = first[0] + np.timedelta64(YEAR_DAYS, "D")
    if not (count := (market.dates[test.start :] < whole_from).sum()):
        return []
    return [
        f"On {count:,} test bars the policy saw under a year of days, so the EA, which has more, "
        "may hold other positions. Give a history that starts earlier, or D1 bars with --daily, "
        f"or pass --from {whole_from.astype('datetime64[D]')}."
    ]


def _test_bars(history: History, market: Market, dated: range) -> range:
    test = from_a_whole_day(market, range(max(dated.start, market.first_bar), dated.stop))
    if len(test) < (fewest := fewest_bars(history)[1]):
        first, last = history.bars.time[[0, -1]].astype("datetime64[D]")
        raise UserError(
            f"Only {len(test)} bars of a history from {first} to {last} are left to test, after "
            f"the first {market.first_bar}, which the policy only looks back on. It takes "
            f"{fewest}. Give a longer history, or wider dates."
        )
    return test


def _within_the_folds(trained: Summary, market: Market, bars: range) -> range:
    """The flat days before the first fold are no part of the evidence, unless they are all."""
    first = market.first_bar_from(trained.first_day) if trained.first_day else 0
    return range(max(bars.start, first), bars.stop) if first < bars.stop - 1 else bars


def _learned_bars(trained: Summary, bars: Bars) -> int:
    """Of a run of format 1. By time alone, whatever the symbol, since markets move together."""
    first, last = np.datetime64(trained.learned.first), np.datetime64(trained.learned.last)
    return int(((bars.time >= first) & (bars.time <= last)).sum())


def _advice(trained: Summary, market: Market, bars: range, seen_bars: int) -> list[str]:
    notes = []
    if trained.first_day and bars.start < market.first_bar_from(trained.first_day):
        notes.append(
            f"The policy is flat before {trained.first_day}, since it has no weights that "
            "were learned before those days."
        )
    if seen_bars:
        notes.append(
            f"The models learned until {trained.learned.last:%Y-%m-%d}. For a fair test, pass "
            f"--from {trained.learned.last + timedelta(days=1):%Y-%m-%d}."
        )
    if trained.clock.contradicted and not market.clock.contradicted:
        notes.append(
            f"The run's EAs keep the clock {trained.clock.name}, which its bars contradicted. To "
            "trade as tested here, set their ServerClock input."
        )
    changed = [name for name, value in market.rules if value != getattr(trained.rules, name)]
    if inputs := [name for name in changed if name != "deposit"]:
        notes.append(
            "The run's EAs keep the defaults that they were trained with. To trade as tested "
            f"here, change their inputs for: {', '.join(inputs)}."
        )
    return notes

"""A run's symbols as markets again, on other bars."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from sacmt5.errors import UserError
from sacmt5.evidence.summary import SymbolSummary
from sacmt5.history.bars import Bars
from sacmt5.history.load import History
from sacmt5.history.timeframes import D1
from sacmt5.inputs.feeds import feed_days
from sacmt5.inputs.others import aligned, as_the_runs, other_feeds
from sacmt5.inputs.spec import YEAR_DAYS, InputSpec
from sacmt5.market.market import Market, open_market
from sacmt5.market.notes import market_notes
from sacmt5.runs.enough import fewest_bars
from sacmt5.runs.experiment import from_a_whole_day
from sacmt5.runs.tracks import between
from sacmt5.steps.evaluate.inherited import inherit, require_baked_rules
from sacmt5.steps.run_folder import Run
from sacmt5.steps.settings import Settings, Tree

WEEKEND = np.timedelta64(3, "D")


class Asked(NamedTuple):
    settings: Settings
    """On top of the defaults."""
    layers: Sequence[Tree]
    """The same changes, to go on top of the run's own."""


class TooFewBars(UserError):
    pass


@dataclass(frozen=True, kw_only=True, eq=False)
class Reopened:
    symbol: SymbolSummary
    market: Market
    keeps_rate: bool
    asked_for: range
    test: range
    """Without the flat days before the first fold, unless they are all."""
    has_fold: bool
    notes: tuple[str, ...]


def reopen(
    run: Run, histories: Mapping[int, History], asked: Asked
) -> tuple[list[Reopened], list[str]]:
    """By their places in the run. Also a note on those that have nothing to be tested on."""
    opened, errors = [], []
    for index, history in histories.items():
        try:
            opened.append(_reopen(run, run.summary.symbols[index], history, asked))
        except TooFewBars as error:
            errors.append(error)
    if not opened:
        raise errors[0]
    opened = [one for one in opened if one.has_fold] or opened
    kept = {one.symbol.inputs.symbol_index for one in opened}
    idle = ", ".join(history.symbol for index, history in histories.items() if index not in kept)
    return opened, [
        f"{idle}: Too few of these bars are in a fold, so it was left out."
    ] if idle else []


def _reopen(run: Run, symbol: SymbolSummary, history: History, asked: Asked) -> Reopened:
    trained, spec, own = run.summary, symbol.inputs, asked.settings.of_symbol(history.symbol)
    history = aligned(as_the_runs(spec, history), in_basket=trained.is_basket)
    dated, terms = (
        between(history.bars, own.from_date, own.to_date),
        inherit(run, symbol, history, own),
    )
    own.require_money_in(terms.contract.account_currency)
    inherited = Settings(costs=terms.costs, rules=terms.rules)
    settings = reduce(lambda base, layer: base.changed(**layer), asked.layers, inherited).of_symbol(
        history.symbol
    )
    require_baked_rules(trained, settings.rules)
    used = history.bars[: max(dated.stop, 1)]
    other_bars, other_notes = other_feeds(
        spec, history, used[max(dated.start - spec.window_bars, 0) :]
    )
    market = open_market(
        used,
        other_bars=other_bars,
        days=_days(spec, history),
        inputs=spec,
        clock=history.clock,
        contract=terms.contract,
        costs=settings.costs,
        rules=settings.rules,
        guarded_hours=trained.guarded_hours,
        later_guards=trained.later_guards,
    ).changed(sizes=symbol.sizes)

    test = asked_for = _test_bars(history, market, dated)
    first = market.first_bar_from(symbol.first_day) if symbol.first_day else 0
    if has_fold := first < test.stop - 1:
        test = range(max(test.start, first), test.stop)
    notes = [*terms.notes, *other_notes, *market_notes(market), *_short_feed_note(market, test)]
    if asked_for.start < first:
        notes.append(
            f"The policy is flat before {symbol.first_day}, since it has no weights that were "
            "learned before those days."
        )
    had_its_own_rate = terms.contract == symbol.contract and not symbol.rate_path
    return Reopened(
        symbol=symbol,
        market=market,
        keeps_rate=had_its_own_rate or "account_per_quote" in own.contract,
        asked_for=asked_for,
        test=test,
        has_fold=has_fold,
        notes=tuple(notes),
    )


def _days(spec: InputSpec, history: History) -> Bars:
    """Where the run built its days of hours, a file's first few must not be its server's."""
    assert history.days is not None
    days, first = feed_days(spec, history.bars, history.days), history.bars.time[0]
    starts_later = spec.rebuilt_from and first > np.datetime64(spec.rebuilt_from)
    has_earlier_days = (days.time < first - WEEKEND).any()
    is_stub = starts_later and history.bars.timeframe != D1 and not has_earlier_days
    return days[days.time > first] if is_stub else days


def _short_feed_note(market: Market, test: range) -> list[str]:
    """The EA looks a year back, or to the run's first day, wherever these bars start."""
    spec, first = market.inputs, market.days.time[:1]
    if not spec.has_days or first <= np.datetime64(spec.first_day) + WEEKEND:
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
        raise TooFewBars(
            f"Only {len(test)} bars of a history from {first} to {last} are left to test, after "
            f"the first {market.first_bar}, which the policy only looks back on. It takes "
            f"{fewest}. Give a longer history, or wider dates."
        )
    return test

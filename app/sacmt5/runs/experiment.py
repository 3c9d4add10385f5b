"""From a history and settings to a market with its learning and test bars. No TensorFlow here."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from importlib import metadata
from pathlib import Path

import numpy as np

from sacmt5.evidence.summary import Period
from sacmt5.history.bars import Bars
from sacmt5.history.load import History, load_history
from sacmt5.history.timeframes import D1, TIMEFRAMES
from sacmt5.inputs.feeds import decision_days, feed_days
from sacmt5.inputs.ideas import with_features
from sacmt5.inputs.others import aligned, other_feeds, with_others
from sacmt5.inputs.spec import InputSpec
from sacmt5.market.dips import dipped_hours, later_guards
from sacmt5.market.folds import Fold, first_days, folds_of
from sacmt5.market.market import Market, open_market
from sacmt5.market.notes import market_notes
from sacmt5.market.row import Rows
from sacmt5.runs.given import Given, read_given
from sacmt5.runs.ideas import features_of, scaled
from sacmt5.runs.others import Source, require_named_in_config, with_sources
from sacmt5.runs.split import first_tested_bar, require_enough
from sacmt5.steps.settings import Settings
from sacmt5.steps.settings.cutoff import Cutoff

PACKAGES = ("sacmt5", "tensorflow", "keras", "tf2onnx", "onnx", "onnxruntime", "numpy", "pandas")


@dataclass(frozen=True, kw_only=True, eq=False)
class Experiment:
    settings: Settings
    """With the symbol resolved. Unset costs stay unset, so that newer bars bring their own."""
    market: Market
    first_days: tuple[date, ...]
    """From which each fold trades. The last is the day after the bars."""
    notes: tuple[str, ...]
    bars_path: Path | None
    given: Given | None = None
    """The policy that the settings name, in place of one to be learned."""

    @cached_property
    def folds(self) -> list[Fold]:
        return folds_of(self.market, self.first_days)

    @property
    def test(self) -> range:
        """The bars before it are only for learning and choosing."""
        return range(self.folds[0].test.start, len(self.market.bars))

    @cached_property
    def training_key(self) -> str:
        """Of what is learned, so a checkpoint outlasts a change of the packages that export it."""
        parts = (
            self.settings.model_dump_json(exclude={"cutoff"}),
            str(self.first_days),
            self.market.contract.model_dump_json(),
            self.market.bars.sha256(),
            self.market.days.sha256(),
            *(bars.sha256() for bars in self.market.other_bars.values()),
            metadata.version("sacmt5"),
        )
        return hashlib.sha256("".join(parts).encode()).hexdigest()

    @cached_property
    def fingerprint(self) -> str:
        """The same for an identical rerun."""
        return hashlib.sha256(f"{self.training_key}{versions()}".encode()).hexdigest()


def set_up(history: History, settings: Settings) -> Experiment:
    require_named_in_config(history, settings)
    history = aligned(history.at(TIMEFRAMES.get(settings.timeframe or "")))
    settings, date_notes = settle_to_date(history.bars, settings)
    rows = between(history.bars, settings.from_date, settings.to_date)
    used = history.bars[rows.start : rows.stop]
    require_enough(history, len(used), settings)
    inputs, days = _inputs(history, used, keeps_earlier_days=not settings.from_date)
    inputs = with_features(inputs, features_of(settings), history.symbol)
    given = read_given(settings.policy, history.symbol, inputs) if settings.policy else None
    inputs = given.inputs if given else inputs
    other_bars, other_notes = other_feeds(inputs, history, used)
    bar_days = decision_days(inputs, used, history.clock)
    is_warm = Rows(inputs, used, days, history.clock, other_bars).is_warm
    test_bar = first_tested_bar(
        history, settings, inputs, bar_days, is_warm, given.held_back_from if given else None
    )
    fold_days = first_days(bar_days, test_bar, settings.walk_forward)
    guarded_hours = dipped_hours(used[:test_bar])
    guards = settings.rules.rollover_guard and not inputs.is_daily
    market = open_market(
        used,
        days=days,
        other_bars=other_bars,
        inputs=inputs,
        clock=history.clock,
        contract=history.contract(used[:test_bar], settings.contract),
        costs=settings.costs,
        rules=settings.rules,
        guarded_hours=guarded_hours,
        later_guards=later_guards(used, guarded_hours, fold_days[1:]) if guards else (),
    )
    currency = market.contract.account_currency
    settings.require_money_in(currency)
    market, feature_notes = scaled(market, test_bar)
    return Experiment(
        settings=settings.changed(
            symbol=history.symbol,
            timeframe=inputs.decision,
            with_symbols=inputs.others,
            money_currency=currency,
        ),
        market=market,
        first_days=fold_days,
        notes=(*history.notes, *other_notes, *date_notes, *feature_notes, *market_notes(market)),
        bars_path=history.path,
        given=given,
    )


def _inputs(history: History, used: Bars, *, keeps_earlier_days: bool) -> tuple[InputSpec, Bars]:
    """The feeds, and the days for the D1 one. The EA is told how far back Python could see."""
    assert history.timeframe and history.days is not None
    is_hourly = used.timeframe.hours <= 1
    time = used.time if is_hourly else history.clock.to_server(used.time)
    first_date, last_date = time[[0, -1]].astype("datetime64[D]").tolist()
    first_day = first_whole_day = first_date + timedelta(days=used.timeframe != D1)
    if keeps_earlier_days and len(history.days) and history.days.time[0].item().date() < first_date:
        first_day = history.days.time[0].item().date()
    inputs = InputSpec.of(history.timeframe, first_day, first_whole_day if is_hourly else None)
    inputs = with_others(inputs, history)
    days = feed_days(inputs, used, history.days)
    return inputs, days[
        (days.time >= np.datetime64(first_day)) & (days.time < np.datetime64(last_date))
    ]


def settle_to_date(bars: Bars, settings: Settings) -> tuple[Settings, list[str]]:
    """Drop a `to_date` that came with an earlier run's settings, if these bars are newer."""
    if (to_date := settings.to_date) is None:
        return settings, []
    later = len(bars) - between(bars, None, to_date).stop
    if settings.cutoff and settings.inherits_to_date and settings.cutoff.lapses(later):
        note = (
            f"These bars are newer than those of the run in --config, so its last day, {to_date}, "
            f"no longer holds. To stop there, pass --to {to_date}."
        )
        return settings.model_copy(update={"to_date": None, "cutoff": None}), [note]
    notes = [f"The {later:,} bars after {to_date} were left out."] if later else []
    return settings.changed(cutoff=Cutoff(to_date=to_date, bars_left_out=later)), notes


def as_history(
    bars: Source, settings: Settings, daily: Path | None = None, others: Sequence[Source] = ()
) -> History:
    if isinstance(bars, History):
        return with_sources(bars, others, settings)
    history = load_history(
        Path(bars),
        symbol=settings.symbol,
        clock=settings.clock,
        daily=daily,
        day_first=settings.day_first,
        timeframe=settings.timeframe,
    )
    return with_sources(history, others, settings)


def from_a_whole_day(market: Market, bars: range) -> range:
    """A daily policy decides early in the day, so its test can't start in the middle of one."""
    if not market.inputs.is_daily or not bars:
        return bars
    return range(np.searchsorted(market.dates, market.dates[bars.start - 1], "right"), bars.stop)


def between(bars: Bars, first_day: date | None, last_day: date | None) -> range:
    """The bars from one day to another, both included."""
    days = bars.time.astype("datetime64[D]")
    start = np.searchsorted(days, np.datetime64(first_day or date.min))
    return range(start, np.searchsorted(days, np.datetime64(last_day or date.max), side="right"))


def period(bars: Bars, rows: range) -> Period:
    return Period(first=bars.time[rows[0]].item(), last=bars.time[rows[-1]].item(), bars=len(rows))


def versions() -> dict[str, str]:
    return {package: metadata.version(package) for package in PACKAGES}

"""From histories and settings to markets with their learning and test bars. No TensorFlow here."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from importlib import metadata
from pathlib import Path

import numpy as np

from sacmt5.errors import UserError
from sacmt5.evidence.summary import Period
from sacmt5.history.history import History
from sacmt5.inputs.others import aligned
from sacmt5.market.dips import Guards, Hours, guards
from sacmt5.market.folds import Fold, folds_of
from sacmt5.market.market import Market, open_market
from sacmt5.market.notes import market_notes, merged_notes
from sacmt5.market.portfolio import Portfolio, converted, even_sizes, with_sizes
from sacmt5.market.rules import Rules
from sacmt5.market.simulated import SIMULATED, is_simulated
from sacmt5.runs.basket import Basket
from sacmt5.runs.given import Given
from sacmt5.runs.ideas import scaled
from sacmt5.runs.others import require_named_in_config
from sacmt5.runs.split import schedule
from sacmt5.runs.tracks import Track, between, tracks_of
from sacmt5.steps.settings import Settings
from sacmt5.steps.settings.cutoff import Cutoff

PACKAGES = ("sacmt5", "tensorflow", "keras", "tf2onnx", "onnx", "onnxruntime", "numpy", "pandas")
STALE_AFTER = np.timedelta64(31, "D")


@dataclass(frozen=True, kw_only=True, eq=False)
class Experiment:
    settings: Settings
    """With the symbol resolved. Unset costs stay unset, so that newer bars bring their own."""
    markets: Portfolio
    """At even sizes, which a policy's own are fitted from."""
    fold_days: tuple[date, ...]
    """From which each fold trades. The last is the day after the bars."""
    first_days: tuple[date, ...]
    """For each symbol, the one of those on which it joins."""
    notes: tuple[str, ...]
    bars_paths: tuple[Path, ...]
    given: Given | None = None
    """The policy that the settings name, in place of one to be learned."""

    @cached_property
    def folds(self) -> list[list[Fold]]:
        """Each symbol's."""
        pairs = zip(self.markets, self.first_days, strict=True)
        return [folds_of(market, self.fold_days, first_day) for market, first_day in pairs]

    @cached_property
    def tests(self) -> list[range]:
        """Each symbol's. The bars before are only for learning and choosing."""
        pairs = zip(self.markets, self.first_days, strict=True)
        return [range(market.first_bar_from(day), len(market.bars)) for market, day in pairs]

    @property
    def label(self) -> str:
        first, count = self.markets[0].contract.symbol, len(self.markets)
        return first if count == 1 else f"{SIMULATED if is_simulated(first) else 'BASKET'}_{count}"

    @cached_property
    def training_key(self) -> str:
        """Of what is learned, so a checkpoint outlasts a change of the packages that export it."""
        parts = [self.settings.model_dump_json(exclude={"cutoff"}), str(self.fold_days)]
        for market in self.markets:
            feeds = (market.bars, market.days, *market.other_bars.values())
            parts += [market.contract.model_dump_json(), *(bars.sha256() for bars in feeds)]
        return hashlib.sha256("".join([*parts, metadata.version("sacmt5")]).encode()).hexdigest()

    @cached_property
    def fingerprint(self) -> str:
        """The same for an identical rerun."""
        return hashlib.sha256(f"{self.training_key}{versions()}".encode()).hexdigest()


def set_up(basket: Basket, settings: Settings) -> Experiment:
    require_named_in_config(basket.histories[0], settings)
    settings.require_symbols_among([history.symbol for history in basket.histories])
    histories = [aligned(one, in_basket=len(basket.histories) > 1) for one in basket.histories]
    settings, date_notes = settle_to_date(histories, settings)
    tracks, given = tracks_of(histories, settings)
    fold_days, first_days = schedule(tracks, settings, given.held_back_from if given else None)
    joined = [track for track in tracks if track.history.symbol in first_days]
    if short := ", ".join(one.symbol for one in histories if one.symbol not in first_days):
        date_notes.append(
            f"{short}: Too few bars to learn from and then be tested, so it was left out."
        )

    markets = _markets(joined, list(first_days.values()), fold_days, settings)
    markets, feature_notes = scaled(markets, list(first_days.values()))
    spec, currency = markets[0].inputs, markets[0].contract.account_currency
    settings.require_money_in(currency)
    notes = {
        track.history.symbol: (*track.history.notes, *track.notes, *market_notes(market))
        for track, market in zip(joined, markets, strict=True)
    }
    date_notes += _stale_note(markets)
    return Experiment(
        settings=settings.changed(
            symbol=histories[0].symbol if len(histories) == 1 else None,
            timeframe=spec.decision,
            with_symbols=spec.others,
            money_currency=currency,
        ),
        markets=markets,
        fold_days=fold_days,
        first_days=tuple(first_days.values()),
        notes=(*basket.notes, *merged_notes(notes), *date_notes, *feature_notes),
        bars_paths=basket.paths,
        given=given,
    )


def on_one_account(
    markets: Portfolio,
    keeps_rate: Sequence[bool],
    first_days: Sequence[date],
    fold_days: Sequence[date],
) -> Portfolio:
    """With each day's rates, and even sizes."""
    markets = converted(markets, keeps_rate)
    return with_sizes(markets, [even_sizes(markets, first_days, day) for day in fold_days])


def fold_guards(
    tracks: Sequence[Track], first_days: Sequence[date], fold_days: Sequence[date], rules: Rules
) -> tuple[Hours, Guards]:
    has_later = rules.rollover_guard and not tracks[0].inputs.is_daily
    return guards(
        [one.bars for one in tracks], first_days, fold_days if has_later else fold_days[:1]
    )


def require_one_currency(markets: Portfolio) -> None:
    first = markets[0].contract
    for other in (market.contract for market in markets):
        if other.account_currency != first.account_currency:
            raise UserError(
                f"{first.symbol} is on an account in {first.account_currency}, and {other.symbol} "
                f"on one in {other.account_currency}. Set account_currency under [contract]."
            )


def _markets(
    tracks: Sequence[Track],
    first_days: Sequence[date],
    fold_days: Sequence[date],
    settings: Settings,
) -> Portfolio:
    guarded_hours, later_guards = fold_guards(tracks, first_days, fold_days, settings.rules)
    own_settings, markets = [settings.of_symbol(track.history.symbol) for track in tracks], []
    for index, (track, own, day) in enumerate(zip(tracks, own_settings, first_days, strict=True)):
        learning_bars = track.bars[track.bar_days < np.datetime64(day)]
        markets.append(
            open_market(
                track.bars,
                days=track.days,
                other_bars=track.other_bars,
                inputs=track.inputs.model_copy(update={"symbol_index": index}),
                clock=track.history.clock,
                contract=track.history.contract(learning_bars, own.contract),
                costs=own.costs,
                rules=settings.rules,
                guarded_hours=guarded_hours,
                later_guards=later_guards,
            )
        )
    require_one_currency(markets)
    keeps_rate = ["account_per_quote" in own.contract for own in own_settings]
    return on_one_account(markets, keeps_rate, first_days, fold_days)


def _stale_note(markets: Portfolio) -> list[str]:
    end = max(market.bars.time[-1] for market in markets) - STALE_AFTER
    stale = ", ".join(one.contract.symbol for one in markets if one.bars.time[-1] < end)
    note = (
        f"{stale}: The bars end over a month before the basket's do. The test has less risk from "
        "then on, and the EA trades it again. Give newer bars, or leave it out."
    )
    return [note] if stale else []


def settle_to_date(histories: Sequence[History], settings: Settings) -> tuple[Settings, list[str]]:
    """Drop a `to_date` that came with an earlier run's settings, if these bars are newer."""
    if (to_date := settings.to_date) is None:
        return settings, []
    later = sum(len(one.bars) - between(one.bars, None, to_date).stop for one in histories)
    if settings.cutoff and settings.inherits_to_date and settings.cutoff.lapses(later):
        note = (
            f"These bars are newer than those of the run in --config, so its last day, {to_date}, "
            f"no longer holds. To stop there, pass --to {to_date}."
        )
        return settings.model_copy(update={"to_date": None, "cutoff": None}), [note]
    notes = [f"The {later:,} bars after {to_date} were left out."] if later else []
    return settings.changed(cutoff=Cutoff(to_date=to_date, bars_left_out=later)), notes


def from_a_whole_day(market: Market, bars: range) -> range:
    """A daily policy decides early in the day, so its test can't start in the middle of one."""
    if not market.inputs.is_daily or not bars:
        return bars
    return range(np.searchsorted(market.dates, market.dates[bars.start - 1], "right"), bars.stop)


def period(markets: Portfolio, rows: Sequence[range] = ()) -> Period:
    """Of those bars of each symbol, or of all."""
    rows = rows or [range(len(market.bars)) for market in markets]
    ends = [one.bars.time[[own[0], own[-1]]] for one, own in zip(markets, rows, strict=True)]
    return Period(first=np.min(ends).item(), last=np.max(ends).item(), bars=sum(map(len, rows)))


def versions() -> dict[str, str]:
    return {package: metadata.version(package) for package in PACKAGES}

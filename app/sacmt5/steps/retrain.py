"""Add a fold to a run, on bars that are newer than its own."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np

from sacmt5.errors import UserError
from sacmt5.evidence.summary import SymbolSummary
from sacmt5.files import require_unused
from sacmt5.history.bars import COLUMNS, Bars
from sacmt5.history.clock import Clock
from sacmt5.history.load import History
from sacmt5.history.markets import identify
from sacmt5.inputs.feeds import feed_days
from sacmt5.inputs.others import aligned, as_the_runs, other_feeds
from sacmt5.market.market import open_market
from sacmt5.market.notes import market_notes, merged_notes
from sacmt5.progress import Progress, silent
from sacmt5.runs.basket import Basket, Sources, matched, read_basket
from sacmt5.runs.experiment import Experiment, fold_guards, on_one_account
from sacmt5.runs.kept_bars import read_bars
from sacmt5.runs.tracks import Track, closed_days
from sacmt5.steps.run_folder import CONFIG, Run, open_run
from sacmt5.steps.settings import Settings, load_settings
from sacmt5.steps.train import new_run_folder

FEWEST_NEW_DAYS, FEWEST_SHARED_BARS = 5, 20
LEAST_AGREEMENT = 0.8
"""The correlation of returns on the shared bars. Another clock or symbol falls far short of it."""
LARGEST_PRICE_GAP = 0.001
"""A steady gap between two files would be a false move where they join."""


def retrain(
    run_folder: Path | str,
    bars: Sources,
    out: Path | str | None = None,
    *,
    others: Sequence[Path | str | History] = (),
    clock: str | None = None,
    day_first: bool | None = None,
    progress: Progress = silent,
) -> Run:
    """Write a new run at `out`. `bars` must overlap the run's last ones, and may go further back.

    The run's last fold is tested on the newer bars, and then one more learns from them all.
    `others` are the newer bars of the run's other symbols.
    """
    run = open_run(run_folder)
    run.require_trained()
    if out is not None:
        require_unused(Path(out))
    if not run.summary.folds:
        raise UserError(
            f"{run.folder} has no folds to add to. Train on the whole history instead: "
            f'sacmt5 train BARS --config "{run.folder / CONFIG}"'
        )
    progress("Reading the bars")
    settings = load_settings(config=run.folder / CONFIG)
    settings = settings.model_copy(update={"to_date": None, "cutoff": None})
    reading = settings.model_copy(update={"symbol": None}).changed(day_first=day_first, clock=clock)
    if not clock:  # A few months of bars fit several clocks, and the run knows which.
        clocks = {one.contract.symbol: {"clock": one.clock.name} for one in run.summary.symbols}
        reading = reading.changed(clock=run.summary.clock.name, symbols=clocks)
    experiment = _extended(run, read_basket(bars, reading, others=others), settings)
    folder = Path(out or new_run_folder(run.summary.label))

    progress("Starting TensorFlow")
    from sacmt5.runs.training import run_experiment  # Late, so that bad input is refused at once.

    tries = run.summary.significance.tries
    return run_experiment(
        experiment, folder, progress=progress, tries=tries, notes=(), continued=run
    )


def _extended(run: Run, basket: Basket, settings: Settings) -> Experiment:
    """On the run's own bars and terms, so that none of its positions can change."""
    trained, symbols = run.summary, [one.contract.symbol for one in run.summary.symbols]
    histories, notes = matched(basket, symbols)
    if missing := [symbol for index, symbol in enumerate(symbols) if index not in histories]:
        raise UserError(
            f"The run also trades {', '.join(missing)}. Give every symbol's newer bars."
        )
    tracks = [_longer_track(run, index, history, settings) for index, history in histories.items()]
    old_days = tuple(fold.first_day for fold in trained.folds)
    days = np.unique(np.concatenate([track.bar_days for track in tracks]))
    if (count := (days >= np.datetime64(old_days[-1])).sum()) < FEWEST_NEW_DAYS:
        raise UserError(
            f"The run's bars end on {trained.learned.last:%Y-%m-%d}, and these have {count} days "
            f"after that. A fold needs {FEWEST_NEW_DAYS}. Export or pull newer bars."
        )
    fold_days = (*old_days, days[-1].item() + timedelta(days=1))
    first_days = tuple(one.first_day or old_days[0] for one in trained.symbols)
    later_guards = fold_guards(tracks, first_days, fold_days, trained.rules)[1]
    markets = [
        open_market(
            track.bars,
            days=track.days,
            other_bars=track.other_bars,
            inputs=track.inputs,
            clock=track.history.clock,
            contract=symbol.contract,
            costs=symbol.costs,
            rules=trained.rules,
            guarded_hours=trained.guarded_hours,
            later_guards=later_guards,
        )
        for track, symbol in zip(tracks, trained.symbols, strict=True)
    ]
    added = sum(len(track.bars) for track in tracks) - trained.learned.bars
    own_notes = {
        symbol: (*track.history.notes, *track.notes, *market_notes(market))
        for symbol, track, market in zip(symbols, tracks, markets, strict=True)
    }
    keeps_rate = [not symbol.rate_path for symbol in trained.symbols]
    return Experiment(
        settings=settings,
        markets=on_one_account(markets, keeps_rate, first_days, fold_days),
        fold_days=fold_days,
        first_days=first_days,
        notes=(
            f"This run goes on from {trained.name}, with {added:,} newer bars.",
            *notes,
            *merged_notes(own_notes),
        ),
        bars_paths=basket.paths,
    )


def _longer_track(run: Run, index: int, history: History, settings: Settings) -> Track:
    trained, (old_bars, old_days, old_others) = run.summary.symbols[index], read_bars(run, index)
    spec = trained.inputs
    history = aligned(as_the_runs(spec, history), in_basket=run.summary.is_basket)
    _require_same_market(trained, old_bars, history)
    assert history.days is not None
    point = float(
        settings.of_symbol(history.symbol).contract.get("point")
        or history.contract(history.bars).point
    )
    newer = replace(
        history.bars, spread_points=history.bars.spread_points * (point / trained.contract.point)
    )
    bars = _joined(old_bars, newer, renews_last=True)
    days = _joined(old_days, feed_days(spec, bars, history.days), renews_last=False)
    new_others, notes = other_feeds(
        spec, history, history.bars[history.bars.time >= old_bars.time[-1]]
    )
    for other in history.others:
        key = other.symbol, spec.decision
        _require_same_prices(old_others[key], new_others[key], other.clock.name, f"{other.symbol} ")
    history = replace(history, clock=_clock(trained.clock, history.clock, old_bars))
    return Track(
        history=history,
        bars=bars,
        days=closed_days(spec, bars, days, history),
        other_bars={
            key: _joined(old, new_others[key], renews_last=False) for key, old in old_others.items()
        },
        inputs=spec,
        notes=notes,
    )


def _clock(own: Clock, given: Clock, old: Bars) -> Clock:
    """The EA's. It changes only to one that adds to it, as when the server has changed since."""
    adds_to_it = (own.to_server(old.time) == given.to_server(old.time)).all()
    contradicted = own.contradicted or given.contradicted
    return (given if adds_to_it else own).model_copy(update={"contradicted": contradicted})


def _require_same_market(trained: SymbolSummary, old: Bars, history: History) -> None:
    symbol, new = trained.contract.symbol, history.bars
    if (
        history.named
        and identify(history.symbol).known
        and identify(history.symbol).market != identify(symbol).market
    ):
        raise UserError(
            f"The run learned {symbol}, and these bars are {history.symbol}. Give {symbol}'s."
        )
    if (new.timeframe, history.has_weekends) != (old.timeframe, trained.contract.trades_weekends):
        weekends = " with weekends" if trained.contract.trades_weekends else " without weekends"
        raise UserError(
            f"The run learned from {old.timeframe.name} bars{weekends}. Give the same kind."
        )
    kinds = {
        "ask prices": (old.has_asks, new.has_asks),
        "finer bars": (old.late_open is not None, new.late_open is not None),
    }
    for kind, (had, has) in kinds.items():
        if had and not has:
            raise UserError(
                f"The run was tested with {kind}, and these bars have none. Give the same kind."
            )
    _require_same_prices(old, new, history.clock.name)


def _require_same_prices(old: Bars, new: Bars, clock_name: str, whose: str = "") -> None:
    _, in_old, in_new = np.intersect1d(old.time, new.time, return_indices=True)
    if len(in_old) < FEWEST_SHARED_BARS or new.time[0] >= old.time[-1].astype("datetime64[D]"):
        start = old.time[-2 * FEWEST_SHARED_BARS].astype("datetime64[D]") - 1
        raise UserError(
            f"These {whose}bars hardly overlap the run's, so they can't be checked against them. "
            f"Export or pull from {start} or earlier."
        )
    prices = np.log([old.close[in_old], new.close[in_new]])[:, -10 * FEWEST_SHARED_BARS :]
    if not np.corrcoef(np.diff(prices))[0, 1] > LEAST_AGREEMENT:
        raise UserError(
            f"On the dates that they share, these {whose}prices are not the run's: they are of "
            f"another symbol, or on another clock than {clock_name}. Give the same broker's bars, "
            "or pass --clock."
        )
    if (
        gap := abs(np.median(np.diff(prices, axis=0)[0, -FEWEST_SHARED_BARS:]))
    ) > LARGEST_PRICE_GAP:
        raise UserError(
            f"These {whose}prices are {gap:.1%} from the run's on the same dates, as they are once "
            "adjusted again for dividends or rolls. They can't be joined: train on the whole file."
        )


def _joined(old: Bars, new: Bars, *, renews_last: bool) -> Bars:
    """The old last bar may have been still forming. Only later decisions read it."""
    if renews_last and old.time[-1] in new.time:
        old = old[:-1]
    new = new[new.time > old.time[-1]]
    columns = {name: np.r_[getattr(old, name), getattr(new, name)] for name in COLUMNS}
    late_open = None
    if old.late_open is not None and new.late_open is not None:
        late_open = np.r_[old.late_open, new.late_open]
    return replace(old, **columns, late_open=late_open)

"""A file's rows, and the steps that make a clean history of them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from sacmt5.errors import UserError
from sacmt5.history import cleaning
from sacmt5.history.bars import Floats, Times
from sacmt5.history.cleaning import Notes
from sacmt5.history.clock import Clock, UnknownClock
from sacmt5.history.clock.detection import detect_clock
from sacmt5.history.contract import Contract
from sacmt5.history.daily import check_daily, dated, likely_clock
from sacmt5.history.history import History, WrongTimeframe, step_for
from sacmt5.history.markets import identify
from sacmt5.history.readers.parts import Part
from sacmt5.history.readers.table import BarTable
from sacmt5.history.resampling import as_bars, bar_opens, resampled, server_days
from sacmt5.history.scale import require_true_scale, written_point
from sacmt5.history.symbols import (
    infer_point,
    unnamed_note,
)
from sacmt5.history.timeframes import D1, H1, Timeframe

FEWEST_ASK_SPREADS = 3


@dataclass(frozen=True, kw_only=True)
class RawHistory:
    """What a file or a pulled folder says, with the user's choices laid over it."""

    path: Path
    table: BarTable
    timeframe: Timeframe
    """The policy's."""
    daily: BarTable | None
    daily_must_match: bool
    symbol: str | None
    shown_symbol: str | None
    """What the source itself says."""
    clock: Clock | None
    """As the user named it, now or at the pull."""
    pulled_clock: Clock | None
    """As the pull detected it. It serves only where the bars no longer show one."""
    contract: Contract | None

    def clean(self, notes: Notes) -> History:
        """`notes` keeps what was found, even if the bars then prove unfit for training."""
        symbol = self.symbol or Part(self.path.absolute()).name.stem
        if self.symbol is None:
            notes.append(unnamed_note(symbol))
        elif (shown := self.shown_symbol) and identify(shown).market != identify(symbol).market:
            notes.append(f"These bars are taken as {symbol}, though their source says {shown}.")
        table = self.table
        holds = f"{self.path.name} holds {table.timeframe} bars"
        step = step_for(self.timeframe, table.step_seconds, holds)
        if table.adjusted:
            notes.append("The prices are adjusted for splits and dividends, by the adjusted close.")
        if table.ignored:
            notes.append(_ignored_note(table.ignored))
        written = cleaning.tidy(table.rows, notes)
        if table.step_seconds == D1.seconds:
            written = dated(written)
        rows, clock = self._with_clock(written, symbol, notes)
        rows = self._as_steps(rows, step, notes)
        weekends = self._trades_weekends(clock.to_standard(rows["time"].to_numpy()), step)
        rows = _within_the_week(rows, step, clock, notes, weekends=weekends)
        if rows.empty:
            raise WrongTimeframe(f"{self.path.name} has no weekday bars. Export a longer history.")
        if not self.contract:
            require_true_scale(symbol, rows["close"].to_numpy())

        server_times = rows["time"].to_numpy()
        spread_points, point = self._spread_points(rows, symbol, notes)
        bars = as_bars(
            rows.assign(time=clock.to_standard(server_times), spread=spread_points),
            step,
            # An ask that is the bid plus a constant was made up, and says nothing of any moment.
            has_asks="ask" in rows and len(np.unique(spread_points)) > FEWEST_ASK_SPREADS,
        )
        bars = cleaning.without_filler_spreads(bars, server_times, notes)
        cleaning.report_oddities(bars, server_times, notes)
        return History(
            symbol=symbol,
            named=self.symbol is not None,
            bars=bars,
            days=server_days(self._days(written, clock, notes), weekends=weekends),
            timeframe=self.timeframe,
            clock=clock,
            notes=tuple(notes),
            known_contract=self.contract,
            point=point,
        )

    def _with_clock(
        self, rows: pd.DataFrame, symbol: str, notes: Notes
    ) -> tuple[pd.DataFrame, Clock]:
        """Also without any daily bars among finer ones, which would hide the clock."""
        seconds = self.table.step_seconds
        if seconds == D1.seconds:
            clock = self.clock or self.pulled_clock or likely_clock(rows)
            notes.append(
                f"Daily bars show no hours. The server's clock is taken as {clock.name}, and "
                "orders fill at each day's open, where the EA waits out the rollover. For a test "
                "of just what it trades, give H1 bars and --timeframe D1."
            )
            return rows, clock
        if seconds > H1.seconds:
            return rows, self._clock(rows, symbol, notes)
        hourly = cleaning.without_daily_bars(
            rows if seconds == H1.seconds else resampled(rows, H1), notes
        )
        if seconds < H1.seconds:
            rows = rows[np.isin(bar_opens(rows["time"].to_numpy(), H1), hourly["time"])]
        return hourly if seconds == H1.seconds else rows, self._clock(hourly, symbol, notes)

    def _as_steps(self, rows: pd.DataFrame, step: Timeframe, notes: Notes) -> pd.DataFrame:
        if step.seconds > self.table.step_seconds:
            longer = resampled(rows, step)
            what = f"{len(rows):,} {self.table.timeframe} bars to {len(longer):,} {step.name} bars"
            notes.append(f"Resampled {what}.")
            return longer
        astray = rows["time"][rows["time"] != bar_opens(rows["time"].to_numpy(), step)]
        if not astray.empty:
            raise WrongTimeframe(
                f"Line {astray.index[0]:,} is a bar at {astray.iloc[0]}, where no terminal opens "
                f"one of {step.name} ({len(astray):,} such). Export finer bars, or the terminal's."
            )
        return rows

    def _trades_weekends(self, times: Times, step: Timeframe) -> bool:
        known_open = self.contract is not None and self.contract.trades_weekends
        return known_open or cleaning.has_whole_weekends(times, step)

    def _days(self, rows: pd.DataFrame, clock: Clock, notes: Notes) -> pd.DataFrame:
        """Rows to make the days of. Another source's days may close later, so they only fill in."""
        if self.daily is None:
            return rows
        given = dated(cleaning.tidy(self.daily.rows, Notes()))
        if not check_daily(given, rows, clock, notes):
            if self.daily_must_match:
                raise UserError(
                    f"Most of the D1 bars differ from the days rebuilt from {self.path}. "
                    "Export both from one symbol on one server, or leave --daily out."
                )
            return rows
        both = [resampled(rows, D1).iloc[1:], given]
        days = pd.concat(both if self.daily_must_match else both[::-1])
        return days.drop_duplicates("time").sort_values("time")

    def _clock(self, rows: pd.DataFrame, symbol: str, notes: Notes) -> Clock:
        try:
            found = detect_clock(rows, symbol, max(self.table.step_seconds // H1.seconds, 1))
            if not self.clock:
                found.require_no_guess()
        except UnknownClock:
            if not (known := self.clock or self.pulled_clock):
                raise
            return known
        clock, shown, times = self.clock or found.clock, found.clock, rows["time"].to_numpy()
        if len(clock.eras) > 1:
            notes.append(f"The server's clock changed: {clock.name}. The EA assumes the last.")
        if not self.clock and found.may_be_an_hour_out:
            notes.append(
                "The bars don't show just when the weeks open and close, so the clock "
                f"{clock.name} may be an hour out. If the terminal shows another, pass --clock."
            )
        what = f"The bars show the clock {shown.name}, not {clock.name}. Bars affected"
        notes.tally(shown.to_standard(times) != clock.to_standard(times), times, what)
        return clock.model_copy(update={"contradicted": found.plainly_beats(clock)})

    def _spread_points(
        self, rows: pd.DataFrame, symbol: str, notes: Notes
    ) -> tuple[Floats, float | None]:
        """Also the point, if the file shows it or one had to be chosen to count spreads in."""
        written = rows["ask"] - rows["open"] if "ask" in rows else rows.get("spread")
        spread = np.zeros(len(rows)) if written is None else written.fillna(0).clip(0).to_numpy()
        known, early = spread[spread > 0], rows["open"].to_numpy()[: cleaning.RECENT_BARS]
        point = self.contract.point if self.contract else None
        point = point or written_point(symbol, early, self.table.digits)
        as_prices = known.size and np.median(known) < min(1, 0.002 * np.median(early))
        if "ask" not in rows and not as_prices:
            fractional = spread != spread.round()
            what = "Spreads with fractions, read as points (if they are pips, pass --spread)"
            notes.tally(fractional, rows["time"].to_numpy(), what)
            return spread, point
        point = point or infer_point(symbol, early, np.zeros(0))
        source = "the ask's open less the bid's" if "ask" in rows else "written as prices"
        notes.append(f"Spreads are {source}, and were turned into points of {point:g}.")
        return (spread / point).round(1), point


def _within_the_week(
    rows: pd.DataFrame, step: Timeframe, clock: Clock, notes: Notes, *, weekends: bool
) -> pd.DataFrame:
    """The bars that `CSacPolicy::IsTraded` keeps. A long one counts if any of it is in the week."""
    opens = clock.to_standard(rows["time"].to_numpy())
    if weekends:
        repeated = opens <= np.maximum.accumulate(
            np.r_[opens[:1] - np.timedelta64(1, "s"), opens[:-1]]
        )
        return notes.drop(rows, repeated, "bars in the hour that repeats when summer time ends")
    ends = np.stack([opens, opens + np.timedelta64(step.seconds - 1, "s")])
    is_stub = np.asarray(~np.is_busday(ends.astype("datetime64[D]")).any(axis=0))
    return notes.drop(rows, is_stub, "stub bars outside the trading week")


def _ignored_note(columns: tuple[str, ...]) -> str:
    shown = ", ".join(map(repr, columns[:5])) + (" and more" if columns[5:] else "")
    return (
        f"These columns are ignored, since an EA has only the terminal's bars: {shown}. Give an "
        'indicator as --feature "rsi=rsi(close, 14)", and another market as --with BARS. '
        "See docs/ideas.md."
    )

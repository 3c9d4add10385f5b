"""One symbol's past, clean and ready for a market to be opened on it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from sacmt5.errors import UserError
from sacmt5.history import cleaning
from sacmt5.history.bars import Bars
from sacmt5.history.clock import STANDARD, Clock
from sacmt5.history.contract import Contract
from sacmt5.history.resampling import as_bars, resampled, server_days, server_rows
from sacmt5.history.symbols import (
    infer_contract,
    overridden,
)
from sacmt5.history.timeframes import D1, H1, H4, Timeframe


class WrongTimeframe(UserError):
    """The bars are sound, but those asked for can't be made of them."""


@dataclass(frozen=True, kw_only=True)
class History:
    """One symbol's past. `History(symbol=..., bars=...)` wraps bars that need no reading."""

    symbol: str
    named: bool = True
    """False where `symbol` is only the name of a file that shows none."""
    bars: Bars
    """Clean bars on the standard clock, at whose opens a policy trades."""
    days: Bars | None = None
    """The server's D1 bars, which may start earlier. Unset, they are rebuilt from `bars`."""
    timeframe: Timeframe | None = None
    """That of the policy, which `bars` were made for."""
    clock: Clock = STANDARD
    """The clock that the source was written in."""
    notes: tuple[str, ...] = ()
    """What was repaired, assumed or found odd, in plain sentences."""
    known_contract: Contract | None = None
    """The terminal's own terms, where the history was pulled."""
    point: float | None = None
    """The unit of the bars' spreads, where the file shows it or gave those as prices."""
    path: Path | None = None
    """The file or folder that it was read from."""
    others: tuple["History", ...] = ()
    """Of the symbols that are only inputs."""

    @property
    def has_weekends(self) -> bool:
        return cleaning.has_whole_weekends(self.bars.time, self.bars.timeframe)

    def at(self, timeframe: Timeframe | None) -> "History":
        """With the bars and days that a policy of this timeframe needs. None is the default one."""
        own, bars = self.bars.timeframe, self.bars
        timeframe = timeframe or self.timeframe or default_timeframe(own.seconds)
        step = step_for(timeframe, own.seconds, f"The history holds {own.name} bars")
        rows = server_rows(bars, self.clock)
        days = server_days(rows, weekends=self.has_weekends) if self.days is None else self.days
        if step != own:
            bars = as_bars(resampled(rows, step), step)
            bars = replace(bars, time=self.clock.to_standard(bars.time))
        return replace(self, bars=bars, days=days, timeframe=timeframe)

    def contract(self, bars: Bars, overrides: Mapping[str, object] | None = None) -> Contract:
        """The terms of one lot. Whatever depends on prices is taken from `bars` alone."""
        if not len(bars):
            raise UserError("There are no bars in that period. Widen --from and --to.")
        overrides = overrides or {}
        terms = self.known_contract or infer_contract(self.symbol, bars)
        weekends = terms.trades_weekends or self.has_weekends
        settled = {"symbol": self.symbol, "point": self.point or terms.point}
        if self.known_contract and "account_currency" in terms.assumed:
            # The terminal's money is the account's own. Only its name was guessed.
            named = overrides.get("account_currency", terms.account_currency)
            settled["account_currency"] = str(named).strip().upper()
        terms = terms.model_copy(update=settled | {"trades_weekends": weekends})
        terms = overridden(terms, overrides, price=float(bars.close[-1]))
        if terms.trades_weekends != weekends:
            raise UserError(
                f"These bars have {'' if weekends else 'no '}weekends, and the EA must see what "
                "training saw. Take trades_weekends out of the contract's settings."
            )
        return terms


def default_timeframe(bar_seconds: int) -> Timeframe:
    """H1, or the bars' own where they are longer."""
    return next((one for one in (H1, H4) if one.seconds % bar_seconds == 0), D1)


def step_for(timeframe: Timeframe, bar_seconds: int, source: str) -> Timeframe:
    """The bars to trade on, for a policy of this timeframe and a source of such bars."""
    for step in (timeframe.step, timeframe):
        if step.seconds % bar_seconds == 0:
            return step
    raise WrongTimeframe(
        f"{source}, and {timeframe.name} bars can't be made of those. Export {timeframe.name} "
        "bars or finer ones, or use `sacmt5 pull`."
    )

"""The timeframes that a policy can decide on."""

from typing import Literal, NamedTuple

from sacmt5.errors import UserError

TimeframeName = Literal["M5", "M15", "M30", "H1", "H4", "D1"]

HOUR_SECONDS, DAY_SECONDS = 3600, 86_400


class Timeframe(NamedTuple):
    name: TimeframeName
    seconds: int
    mt5_code: int

    @property
    def hours(self) -> float:
        return self.seconds / HOUR_SECONDS

    @property
    def step(self) -> "Timeframe":
        """The bars at whose opens it trades. A daily policy waits out the rollover."""
        return H1 if self == D1 else self

    @property
    def hourly_or_finer(self) -> "Timeframe":
        """The finest bars that its EA reads."""
        return self if self.hours < 1 else H1


M5, M15, M30 = Timeframe("M5", 300, 5), Timeframe("M15", 900, 15), Timeframe("M30", 1800, 30)
H1, H4 = Timeframe("H1", HOUR_SECONDS, 16385), Timeframe("H4", 4 * HOUR_SECONDS, 16388)
D1 = Timeframe("D1", DAY_SECONDS, 16408)
TIMEFRAMES: dict[str, Timeframe] = {one.name: one for one in (M5, M15, M30, H1, H4, D1)}


def timeframe_named(name: str) -> Timeframe:
    if (found := TIMEFRAMES.get(name.strip().upper())) is None:
        raise UserError(f"There is no timeframe {name!r} here. Use {', '.join(TIMEFRAMES)}.")
    return found

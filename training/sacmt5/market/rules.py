"""The sizes and safety rules that the EA keeps."""

from pydantic import Field

from sacmt5.record import Record

ACCOUNT_RULES = {
    "deposit",
    "daily_loss_percent",
    "max_drawdown_percent",
    "max_loss_percent",
    "day_start_hour",
    "news_pause_minutes",
}
"""At one size, these change no trade of a run's test."""
SIZE_RULES = {"risk_percent", "max_lots"}


class Rules(Record):
    """Sizes and safety rules. They are simulated, and they are the EA's defaults."""

    risk_percent: float = Field(default=5.0, gt=0, le=100)
    """The yearly volatility aimed for, as a share of the deposit."""
    max_leverage: float = Field(default=30.0, gt=0, le=1000)
    """The most that all the positions together may be worth, in deposits."""
    max_lots: float | None = Field(default=None, gt=0, le=1_000_000)
    """A fixed size for each symbol's full position, in place of those two."""
    deposit: float = Field(default=10_000, ge=0.01, le=10**14)
    """In account money. Risk, returns and loss limits are shares of it."""
    stop_loss_percent: float = Field(default=3.0, ge=0, lt=100)
    """The broker-side stop, as a share of the bid at which the position opened. 0 is none."""
    stop_pause_hours: int = Field(default=24, ge=0, le=1_000_000)
    """No new position for this long after the stop is hit."""
    max_spread_bp: float = Field(default=10.0, ge=0, le=1_000_000)
    """No position is opened or increased at a wider spread. 0 is no limit."""
    daily_loss_percent: float = Field(default=5.0, ge=0, lt=100)
    """Close, and halt until the next day, at this loss from the day's first equity. 0 is none."""
    max_drawdown_percent: float = Field(default=20.0, ge=0, lt=100)
    """Close, and halt for good, at this fall from the highest equity. 0 is none."""
    max_loss_percent: float = Field(default=0.0, ge=0, lt=100)
    """Close, and halt for good, at this fall from the starting balance. 0 is none."""
    day_start_hour: int = Field(default=0, ge=0, le=23)
    """The server hour at which the daily loss limit starts again."""
    flat_over_weekend: bool = False
    """Close at 22:00 on Friday, on the standard clock."""
    news_pause_minutes: int = Field(default=0, ge=0, le=240)
    """The EA holds orders back for this long either side of high-impact news. Never simulated."""
    rollover_guard: bool = True
    """Leave the position alone while the bid dips at rollover. Off, results are false."""

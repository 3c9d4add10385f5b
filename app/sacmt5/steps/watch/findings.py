"""What `watch` found. Money is in the run's currency and at the tested size, unless named own."""

from datetime import date, datetime
from pathlib import Path
from typing import Literal

from sacmt5.evidence.evaluation import Verdict
from sacmt5.record import Record

Status = Literal["alarm", "costly", "stopped", "confirmed", "unproven", "too-early", "on-track"]

HEADLINES: dict[Status, str] = {
    "alarm": "The account is doing worse than luck explains. Stop trading it.",
    "costly": "Trading costs much more than the test assumed.",
    "stopped": "The EA has stopped trading, or has left a symbol out.",
    "confirmed": "The forward bars show the edge that the test could not.",
    "unproven": "No edge has been shown. Do not trade it with real money.",
    "too-early": "There are too few forward days to say.",
    "on-track": "Nothing so far contradicts the test.",
}
EXIT_CODES: dict[Status, int] = {"alarm": 3, "costly": 4, "stopped": 5}
"""Any other status is 0. A mistake in the command is 1 or 2."""


class Cost(Record):
    name: str
    symbol: str | None = None
    """In a basket, the one that it is of. Without one it is the account's."""
    unit: str
    paid: float | None
    """None where the journal doesn't show it."""
    assumed: float

    @property
    def label(self) -> str:
        return f"{self.symbol} {self.name}" if self.symbol else self.name.capitalize()


class Profit(Record):
    """On the bars after the run's data."""

    first: datetime
    """On the standard clock, like `last`."""
    last: datetime
    days: int
    orders: int
    net_money: float
    own_net_money: float
    """At the sizes that the EA really had."""
    expected_money: float
    low_money: float
    """With `high_money`, the range that the test gives 95% of accounts of this age."""
    high_money: float
    sharpe: float
    drawdown_money: float


class Watch(Record):
    run: str
    verdict: Verdict
    """The run's, which `watch` never changes."""
    journal: Path
    page: Path
    shadow: bool
    status: Status
    reasons: tuple[str, ...]
    currency: str
    profit: Profit | None
    costs: tuple[Cost, ...]
    evidence_of_decay: float
    """The most that it has been. The alarm is raised at 20."""
    evidence_of_edge: float
    """The same. At 40 it is more than luck."""
    alarm_day: date | None
    notes: tuple[str, ...]

    @property
    def headline(self) -> str:
        return HEADLINES[self.status]

    @property
    def exit_code(self) -> int:
        return EXIT_CODES.get(self.status, 0)

"""A day's bars in order, and how the dipped bids of the guarded hours touch each."""

from typing import Any

import numpy as np

from sacmt5.history.bars import Floats
from sacmt5.history.timeframes import Timeframe
from sacmt5.inputs.spec import MOST_GUARDED_HOURS


class DayOfBars:
    """On H4 and D1 the dip is lost in the noise."""

    def __init__(self, timeframe: Timeframe, guarded_hours: tuple[int, ...]) -> None:
        self.bars_an_hour = max(round(1 / timeframe.hours), 1)
        is_guarded = np.isin(np.arange(24), guarded_hours) & (timeframe.hours <= 1)
        self.opens_dipped = np.repeat(is_guarded, self.bars_an_hour)
        # A bar closes at the next one's open.
        closes = [
            np.roll(self.opens_dipped, back - 1)
            for back in range(MOST_GUARDED_HOURS * self.bars_an_hour)
        ]
        self.bars_to_clean_close: Floats = np.cumprod(closes, axis=0).sum(axis=0, dtype=float)
        self.is_clean = ~(self.opens_dipped | closes[0])

    def place(self, time_of_day: Any) -> Any:
        """Rounded down, it is the bar's index in the day."""
        return time_of_day * self.bars_an_hour + 0.5

"""Whether an edge died during the test, and when."""

from typing import NamedTuple

import numpy as np

from sacmt5.evidence.metrics import Z
from sacmt5.history.bars import Floats

EARLIEST_SHARE, LATEST_SHARE = 0.25, 0.9
FEWEST_DAYS_AFTER = 60
DOUBTFUL_ODDS = 3.0
"""That it died, against its having held. Low, as a false edge is worse than a missed one."""


class Fade(NamedTuple):
    day: int
    """The index of the likeliest first day without the edge."""
    z_before: float


def fade(daily: Floats) -> Fade | None:
    """A stretch with profit S and sum of squares V has a log likelihood of S^2 / 2V above no edge.

    A steady edge is one stretch. A dead one is a stretch that gains, then one that doesn't.
    """
    days = np.arange(int(EARLIEST_SHARE * len(daily)), int(LATEST_SHARE * len(daily)))
    days = days[days <= len(daily) - FEWEST_DAYS_AFTER]
    if not len(days):
        return None
    profit, squares = np.r_[0, daily.cumsum()], np.r_[0, np.square(daily).cumsum()]
    z_before = profit[days] / np.sqrt(squares[days] + 1e-12)
    z_after = (profit[-1] - profit[days]) / np.sqrt(squares[-1] - squares[days] + 1e-12)
    steady = profit[-1] ** 2 / (squares[-1] + 1e-12) / 2
    died = (np.maximum(z_before, 0) ** 2 + np.minimum(z_after, 0) ** 2) / 2
    log_odds, likeliest = np.logaddexp.reduce(died - steady) - np.log(len(days)), died.argmax()
    has_stopped_trading = squares[-1] == squares[days[-1]]
    if has_stopped_trading and profit[-1] > 0:
        return Fade(int(np.flatnonzero(daily)[-1]) + 1, float(z_before[-1]))
    if log_odds < np.log(DOUBTFUL_ODDS) or z_after[likeliest] > Z:  # Weaker, but plainly alive.
        return None
    return Fade(int(days[likeliest]), float(z_before[likeliest]))

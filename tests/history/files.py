"""Small histories of our own, and ways to write them."""

from functools import cache

import numpy as np
import pandas as pd

from sacmt5.history.load import load_history

PRICES = ["open", "high", "low", "close"]
OHLC = {"open": "first", "high": "max", "low": "min", "close": "last"}


def market(weeks=8, *, start="2023-01-02", price=1.1, digits=5, step="h", weekends=False):
    """A random walk in the layout of `copy_rates`, on the standard clock."""
    return _market(weeks, start, price, digits, step, weekends).copy()


@cache
def _market(weeks, start, price, digits, step, weekends):
    end = pd.Timestamp(start) + pd.Timedelta(weeks=weeks)
    time = pd.date_range(start, end, freq=step, inclusive="left", unit="s")
    time = time if weekends else time[time.day_of_week < 5]
    rng = np.random.default_rng(0)
    walk = price * np.exp(np.cumsum(rng.normal(0, 1e-3, len(time) + 1)))
    prices = {
        "open": walk[:-1],
        "high": np.maximum(walk[:-1], walk[1:]) * (1 + rng.uniform(1e-4, 5e-4, len(time))),
        "low": np.minimum(walk[:-1], walk[1:]) * (1 - rng.uniform(1e-4, 5e-4, len(time))),
        "close": walk[1:],
    }
    return pd.DataFrame(
        {
            "time": time,
            **{name: values.round(digits) for name, values in prices.items()},
            "tick_volume": rng.integers(900, 1500, len(time)),
            "spread": rng.integers(3, 9, len(time)),
        }
    )


def in_zone(standard_times, zone, plus_hours=0):
    """The same moments on another wall clock, by pandas alone."""
    new_york = (standard_times - pd.Timedelta(hours=7)).dt.tz_localize("America/New_York")
    return new_york.dt.tz_convert(zone).dt.tz_localize(None) + pd.Timedelta(hours=plus_hours)


def longer(frame, period):
    return frame.resample(period, on="time").agg(OHLC | {"spread": "min"}).dropna().reset_index()


def save(frame, folder, name="EURUSD.csv", **options):
    frame.to_csv(folder / name, index=False, **options)
    return folder / name


def loaded(frame, folder, name="EURUSD.csv", **options):
    return load_history(save(frame, folder, name), **options)


def assert_bars(bars, frame):
    np.testing.assert_array_equal(bars.time, frame["time"])
    np.testing.assert_array_equal(bars.to_frame()[PRICES], frame[PRICES])


def note(history, words):
    """The one note that has these words."""
    (found,) = (sentence for sentence in history.notes if words in sentence)
    return found

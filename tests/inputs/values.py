"""Expressions' values on simulated bars."""

from dataclasses import replace

import numpy as np

from sacmt5.history.timeframes import D1, H1
from sacmt5.inputs.feeds import feed_days
from sacmt5.inputs.language.parser import parse
from sacmt5.inputs.language.scope import Scope
from sacmt5.inputs.spec import InputSpec
from sacmt5.market.row import Rows
from sacmt5.market.simulated import no_signal, simulate_bars
from tests.markets import windows_at


def as_singles(bars):
    """With the prices that the row holds."""
    names = ("open", "high", "low", "close")
    return replace(bars, **{x: getattr(bars, x).astype(np.float32).astype(float) for x in names})


BARS, GOLD = (as_singles(simulate_bars(no_signal, years=1.5, seed=s).bars) for s in (0, 1))
LAST_BARS = np.arange(len(BARS) - 150, len(BARS))


def parsed(text, timeframe=H1):
    return parse(text, timeframe, traded="EURUSD", others=["XAUUSD"])


def days_of(bars):
    return feed_days(InputSpec.of(H1), bars, replace(bars[:0], timeframe=D1))


def rows_for(expression, bars=BARS, gold=GOLD):
    spec = InputSpec.of(H1).extended(["XAUUSD"], expression.windows)
    others = {("XAUUSD", "H1"): gold, ("XAUUSD", "D1"): days_of(gold)}
    return Rows(spec, bars, days_of(bars), other_bars=others)


def values(text, bars=BARS, gold=GOLD, at=LAST_BARS, **options):
    expression = parsed(text)
    rows = rows_for(expression, bars, gold)
    return Scope(windows_at(rows, at), rows.now[at], H1, **options)(expression).numpy()[:, 0]

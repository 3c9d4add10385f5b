"""Made-up rows, ordinary and awkward, on which ONNX must agree with Keras."""

import numpy as np

from sacmt5.history.bars import Bars
from sacmt5.history.timeframes import D1, DAY_SECONDS, TIMEFRAMES, Timeframe
from sacmt5.inputs.spec import BAR_FIELDS, HIGH, HOUR, LOW, NOISE_SLOTS, Feed, InputSpec, Singles
from sacmt5.market.row import Rows

PRICE_LEVELS = ((1.1, 5), (150.0, 3), (4500.0, 2))
"""Like EURUSD, USDJPY and gold, with their digits."""
HOURLY_VOLATILITY = 9e-4
ALLOWED_STEPS = 100
ROWS_A_LEVEL = 24
MISSING_SHARE = 0.1
LAST_DAY = np.datetime64("2024-02-03", "s")


def probe_rows(spec: InputSpec) -> Singles:
    """Rows for a critic. Leave off the last column for the actor."""
    rng, probes = np.random.default_rng(0), []
    spec, step = spec.layout, spec.timeframe.step
    stride = 5 * max(round(1 / step.hours), 1)
    for (price, digits), days in zip(PRICE_LEVELS, (400, 400, 150), strict=True):
        bars = _walk(rng, step, spec.window_bars + ROWS_A_LEVEL * stride, price, digits)
        day_bars = _walk(rng, D1, days, price, digits)
        more = {
            feed.key: _further_bars(rng, feed, len(bars), days, price, digits)
            for feed in spec.feeds[2:]
        }
        rows = Rows(spec, bars, day_bars, other_bars=more, by_risk=spec.has_days and digits < 5)
        for bar in range(spec.window_bars, len(bars), stride):
            held_steps = int(rng.choice([-100, -37, 0, 8, 100]))
            ordinary = rows.at(bar, held_steps, ALLOWED_STEPS)[0]
            flat, gapped, sampled = ordinary.copy(), ordinary.copy(), ordinary.copy()
            for feed in spec.places.feeds:
                flat[feed].reshape(-1, BAR_FIELDS)[:, :HOUR] = price
                gapped[feed].reshape(-1, BAR_FIELDS)[-3:, :HOUR] *= 1.03
            sampled[spec.places.noise] = rng.standard_normal(NOISE_SLOTS)
            probes += [ordinary, flat, gapped, sampled]
    return np.concatenate([probes, rng.uniform(-1, 1, (len(probes), 1))], axis=1, dtype=np.float32)


def nudged(spec: InputSpec, rows: Singles, seed: int) -> Singles:
    """With about half of the highs and lows moved outward, by the least that a float32 can."""
    rng, moved = np.random.default_rng(seed), rows.copy()
    for field, outward in ((HIGH, np.inf), (LOW, 0)):
        prices = moved[:, field : spec.places.now.start : BAR_FIELDS]
        np.nextafter(prices, outward, out=prices, where=rng.random(prices.shape) < 0.5)
    return moved


def _further_bars(
    rng: np.random.Generator, feed: Feed, steps: int, days: int, price: float, digits: int
) -> Bars:
    """They reach back past the first row's window. Another symbol's have holes."""
    count = days if feed.timeframe == D1.name else feed.bars + steps
    bars = _walk(rng, TIMEFRAMES[feed.timeframe], count, price, digits)
    return bars[rng.random(count) > MISSING_SHARE] if feed.symbol else bars


def _walk(
    rng: np.random.Generator, timeframe: Timeframe, count: int, last_price: float, digits: int
) -> Bars:
    back = np.arange(2 * count + 3 * DAY_SECONDS // timeframe.seconds, 0, -1)
    time = LAST_DAY - back * np.timedelta64(timeframe.seconds, "s")
    deviation = HOURLY_VOLATILITY * np.sqrt(timeframe.hours)
    path = last_price * np.exp(np.r_[0, rng.normal(0, deviation, count).cumsum()][::-1])
    above, below = rng.rayleigh(0.3, (2, count)) * deviation
    return Bars(
        timeframe=timeframe,
        time=time[np.is_busday(time.astype("datetime64[D]"))][-count:],
        open=path[:-1].round(digits),
        high=(np.maximum(path[:-1], path[1:]) * (1 + above)).round(digits),
        low=(np.minimum(path[:-1], path[1:]) * (1 - below)).round(digits),
        close=path[1:].round(digits),
        spread_points=np.zeros(count),
    )

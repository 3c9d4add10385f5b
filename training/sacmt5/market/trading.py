"""What happens on a bar: the EA's rules, in the EA's order.

Positions are marked at the mid, and each trade pays half the spread. In total that is the same as
buying at the ask and selling at the bid. Numba compiles these functions: see compiled.py,
which calls `open_bar`, `trade` and `close_bar` on every symbol, and watches the limits after each.
"""

import numpy as np

from sacmt5.market.market import CostRates

charges = CostRates.charges


class Bar:
    """A record of all that the rules read of one bar."""

    symbol: int
    seconds: float
    open: float
    high: float
    low: float
    close: float
    spread: float
    move: float
    """What a position held from the open makes, in price."""
    money_per_price_per_step: float
    allowed_steps: int
    direction_steps: int
    cost_rates: CostRates
    limit_day: int
    frozen: bool
    too_wide: bool
    weekend: bool
    before_hole: bool
    is_last: bool


class State:
    """A record of one symbol's terms, and of where its position stands."""

    point: float
    lot_step: float
    stop_loss_percent: float
    stop_pause_seconds: float
    seconds_to_stop: float
    """How far into a bar its stop is taken to be hit."""
    only_direction: bool
    """Whatever the policy wants, the bar's `direction_steps` are held on that side."""

    steps: int
    stop_price: float
    paused_until: float
    virtual_steps: int
    """What the policy last wanted, where only its direction is traded."""
    booked: float
    """The profit so far, with the position at the mid."""
    shown: float
    """The same as a terminal shows it now, with a long at the bid and a short at the ask."""


class Entry:
    """A record of one bar of the books. Money is the account's, and charges are positive."""

    target_steps: int
    """What the policy asked for."""
    steps: int
    """What was held from the open, once the rules had their say."""
    stopped: bool
    """Closed within the bar: by the stop, or before a hole in the bars."""
    orders: int
    gross: float
    spread: float
    commission: float
    slippage: float
    swap: float
    net: float
    halted: int
    """The loss limit in force at the bar's end."""
    day_loss: float
    lowest_equity: float
    """In the day so far and in this bar, as the loss limits see them. Both are 0 without those."""


def open_bar(state: State, bar: Bar, entry: Entry) -> None:
    """All that comes before the policy is asked."""
    steps = state.steps
    if _stop_hit(state, bar.seconds, bar.open, bar.open + bar.spread):
        entry.stopped = True
        _close(state, bar, entry, steps, bar.open)
    _show(state, bar, entry, bar.open)


def trade(state: State, bar: Bar, entry: Entry, halted: int) -> None:
    """Go to `entry.target_steps` at the open, and hold to the bar's worst price or the stop."""
    held, lot_step = state.steps, state.lot_step
    steps = entry.target_steps
    if not bar.frozen:
        steps = max(-bar.allowed_steps, min(steps, bar.allowed_steps))
    if entry.stopped or bar.weekend or halted:
        steps = 0
    elif bar.too_wide or bar.seconds < state.paused_until:  # No guard ever blocks a reduction.
        steps = max(min(held, 0), min(steps, max(held, 0)))
    entry.steps = steps

    if steps or held:
        hold(state, steps, bar.open)
        _pay(entry, charges(bar.cost_rates, held * lot_step, steps * lot_step))
        entry.orders += steps != held
    if _stop_hit(state, bar.seconds + state.seconds_to_stop, bar.low, bar.high + bar.spread):
        entry.stopped = True
        _close(state, bar, entry, steps, state.stop_price - (0.0 if steps > 0 else bar.spread))
    _show(state, bar, entry, _worst_bid(state, bar))


def close_bar(state: State, bar: Bar, entry: Entry, halted: int) -> None:
    """Book the bar. What is still held is held to the next open."""
    steps, lots = state.steps, state.steps * state.lot_step
    if steps and halted:
        # A bar doesn't say where its ticks fell, so a limit closes at the worst of them.
        _close(state, bar, entry, steps, _worst_bid(state, bar))
    elif steps and (bar.before_hole or bar.is_last):
        entry.stopped = bar.before_hole
        _close(state, bar, entry, steps, bar.close)
    _show(state, bar, entry, bar.close)

    if state.steps:
        entry.gross = steps * bar.move * bar.money_per_price_per_step
        entry.swap = charges(bar.cost_rates, lots, lots)[-1]
    entry.net = entry.gross - (entry.spread + entry.commission + entry.slippage + entry.swap)
    state.booked += entry.net


def hold(state: State, steps: int, bid: float) -> None:
    """The stop is set when a position opens or reverses, and stays while its size changes."""
    if np.sign(steps) * np.sign(state.steps) <= 0:
        point = state.point
        distance = np.trunc(bid * state.stop_loss_percent / 100 / point + 0.5) * point
        state.stop_price = distance and (bid - distance if steps > 0 else bid + distance)
    state.steps = steps


def _close(state: State, bar: Bar, entry: Entry, steps: int, bid: float) -> None:
    _pay(entry, charges(bar.cost_rates, steps * state.lot_step, 0.0))
    entry.gross = steps * (bid - bar.open) * bar.money_per_price_per_step
    entry.orders += 1
    state.steps = 0


def _worst_bid(state: State, bar: Bar) -> float:
    return bar.low if state.steps > 0 else bar.high


def _stop_hit(state: State, seconds: float, lowest_bid: float, highest_ask: float) -> bool:
    if not state.steps or not state.stop_price:
        return False
    stop = state.stop_price
    room = lowest_bid - stop if state.steps > 0 else stop - highest_ask
    if room > state.point / 100:
        return False
    state.steps, state.paused_until = 0, seconds + state.stop_pause_seconds
    return True


def _show(state: State, bar: Bar, entry: Entry, bid: float) -> None:
    price_gain = state.steps * (bid - bar.open) - abs(state.steps) * bar.spread / 2
    closed = entry.gross - (entry.spread + entry.commission + entry.slippage)
    state.shown = state.booked + closed + price_gain * bar.money_per_price_per_step


def _pay(entry: Entry, charged: tuple[float, float, float, float]) -> None:
    """Book what an order costs. The swap is not due until the position is held overnight."""
    spread, commission, slippage, _ = charged
    entry.spread += spread
    entry.commission += commission
    entry.slippage += slippage

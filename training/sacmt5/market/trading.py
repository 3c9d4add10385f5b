"""What happens on a bar: the EA's rules, in the EA's order.

Positions are marked at the mid, and each trade pays half the spread. In total that is the same as
buying at the ask and selling at the bid. Numba compiles these functions: see compiled.py.
"""

import numpy as np

from sacmt5.market.limits import LossLimits, watch, watch_open
from sacmt5.market.market import CostRates

charges = CostRates.charges


class Bar:
    """A record of all that the rules read of one bar."""

    seconds: float
    open: float
    high: float
    low: float
    close: float
    spread: float
    move: float
    """What a position held from the open makes, in price."""
    cost_rates: CostRates
    limit_day: int
    frozen: bool
    too_wide: bool
    weekend: bool
    before_hole: bool
    is_last: bool


class State:
    """A record of an account's terms, and of where it stands."""

    point: float
    lot_step: float
    money_per_price_per_step: float
    stop_loss_percent: float
    stop_pause_seconds: float
    seconds_to_stop: float
    """How far into a bar its stop is taken to be hit."""
    has_limits: bool

    steps: int
    stop_price: float
    paused_until: float
    mid_equity: float
    limits: LossLimits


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
    """So far, as the loss limits see them. Both are 0 without those."""


def open_bar(account: State, bar: Bar, entry: Entry) -> None:
    """All that comes before the policy is asked."""
    held_lots = account.steps * account.lot_step
    entry.stopped = _stop_hit(account, bar.seconds, bar.open, bar.open + bar.spread)
    paid = _pay(entry, charges(bar.cost_rates, held_lots, 0.0)) if entry.stopped else 0.0
    entry.orders = int(entry.stopped)
    if account.has_limits:
        watch_open(account.limits, bar.limit_day, _equity(account, bar, bar.open) - paid)


def trade(account: State, bar: Bar, entry: Entry, target: int) -> None:
    """Trade at the bar's open, and hold to the next open, the stop or a loss limit."""
    held, limits, lot_step = account.steps, account.limits, account.lot_step
    steps = target
    if entry.stopped or bar.weekend or limits.halted:
        steps = 0
    elif bar.too_wide or bar.seconds < account.paused_until:  # No guard ever blocks a reduction.
        steps = max(min(held, 0), min(target, max(held, 0)))
    entry.target_steps, entry.steps = target, steps

    if steps or held:
        hold(account, steps, bar.open)
        opening = charges(bar.cost_rates, held * lot_step, steps * lot_step)
        exit_bid = _exit_bid(account, bar, entry, _pay(entry, opening))
        if np.isnan(exit_bid):
            move, entry.swap = bar.move, opening[-1]
        else:
            move = exit_bid - bar.open
            _pay(entry, charges(bar.cost_rates, steps * lot_step, 0.0))
        entry.orders = (steps != held) + (steps != 0 and not np.isnan(exit_bid))
        entry.gross = steps * move * account.money_per_price_per_step

    entry.net = entry.gross - (entry.spread + entry.commission + entry.slippage + entry.swap)
    account.mid_equity += entry.net
    if account.has_limits and not account.steps:
        watch(limits, account.mid_equity)
    entry.halted, entry.day_loss = limits.halted, limits.day_loss
    entry.lowest_equity = limits.lowest_equity


def hold(account: State, steps: int, bid: float) -> None:
    """The stop is set when a position opens or reverses, and stays while its size changes."""
    if np.sign(steps) * np.sign(account.steps) <= 0:
        point = account.point
        distance = np.trunc(bid * account.stop_loss_percent / 100 / point + 0.5) * point
        account.stop_price = distance and (bid - distance if steps > 0 else bid + distance)
    account.steps = steps


def _exit_bid(account: State, bar: Bar, entry: Entry, paid: float) -> float:
    """Where the position closes inside the bar. NaN if it is held to the next open."""
    is_long = account.steps > 0
    if _stop_hit(account, bar.seconds + account.seconds_to_stop, bar.low, bar.high + bar.spread):
        entry.stopped = True
        return account.stop_price - (0.0 if is_long else bar.spread)
    if account.has_limits and account.steps:
        # A bar doesn't say where its ticks fell, so a limit closes at the worst of them.
        worst_bid = bar.low if is_long else bar.high
        watch(account.limits, _equity(account, bar, worst_bid) - paid)
        if account.limits.halted:
            account.steps = 0
            return worst_bid
        watch(account.limits, _equity(account, bar, bar.close) - paid)
    if bar.before_hole and account.steps:
        account.steps, entry.stopped = 0, True
        return bar.close
    return bar.close if bar.is_last else np.nan


def _stop_hit(account: State, seconds: float, lowest_bid: float, highest_ask: float) -> bool:
    if not account.steps or not account.stop_price:
        return False
    stop = account.stop_price
    room = lowest_bid - stop if account.steps > 0 else stop - highest_ask
    if room > account.point / 100:
        return False
    account.steps, account.paused_until = 0, seconds + account.stop_pause_seconds
    return True


def _equity(account: State, bar: Bar, bid: float) -> float:
    """As a terminal shows it, with a long at the bid and a short at the ask."""
    price_gain = account.steps * (bid - bar.open) - abs(account.steps) * bar.spread / 2
    return account.mid_equity + price_gain * account.money_per_price_per_step


def _pay(entry: Entry, charged: tuple[float, float, float, float]) -> float:
    """Book what an order costs. The swap is not due until the position is held overnight."""
    spread, commission, slippage, _ = charged
    entry.spread += spread
    entry.commission += commission
    entry.slippage += slippage
    return spread + commission + slippage

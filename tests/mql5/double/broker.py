"""A trade server with books of its own: it buys at the ask, sells at the bid, and shares no sums
with the simulator. Money is not rounded."""

import itertools
from collections import deque
from dataclasses import dataclass, field, replace

from sacmt5.history.contract import Contract

PLACED, DONE, PARTIAL, TIMEOUT = 10008, 10009, 10010, 10012
REQUOTE, REJECTED, INVALID, BAD_VOLUME, BAD_STOPS = 10004, 10006, 10013, 10014, 10016
MARKET_CLOSED, NO_MONEY, BAD_FILLING, NO_CONNECTION, GONE = 10018, 10019, 10030, 10031, 10036
DEAL, PENDING, SET_STOPS, REMOVE = 1, 5, 6, 8
BUY, SELL, BALANCE, CREDIT = range(4)
BUY_LIMIT, SELL_LIMIT = 2, 3
IN, OUT = range(2)
BY_HAND, BY_EXPERT, BY_STOP, BY_TAKE = 0, 3, 4, 5
BY_STOP_OUT, BY_ROLLOVER, BY_VARIATION_MARGIN, BY_SPLIT = 6, 7, 8, 9
FOK, IOC = 1, 2
INSTANT, MARKET, EXCHANGE = 1, 2, 3
DAY = 86_400
DUST = 1e-9


@dataclass
class Request:
    action: int
    symbol: str
    magic: int
    position: int
    type: int
    volume: float
    price: float = 0.0
    sl: float = 0.0
    tp: float = 0.0
    filling: int = 0
    order: int = 0
    deviation: int = 0
    comment: str = ""

    @property
    def side(self):
        return 1 if self.type == BUY else -1


@dataclass
class Position:
    ticket: int
    symbol: str
    magic: int
    side: int
    volume: float
    price: float
    sl: float
    tp: float
    swap: float = 0.0


@dataclass
class Deal:
    ticket: int
    time: int
    type: int
    symbol: str = ""
    entry: int = IN
    magic: int = 0
    reason: int = BY_HAND
    position_id: int = 0
    volume: float = 0.0
    price: float = 0.0
    commission: float = 0.0
    swap: float = 0.0
    profit: float = 0.0
    comment: str = ""


@dataclass(frozen=True)
class Late:
    """The server answers with `retcode`, and fills the order `seconds` later."""

    retcode: int
    seconds: int


@dataclass(frozen=True)
class Partly:
    lots: float


@dataclass(kw_only=True, eq=False)
class Instrument:
    """One symbol on an account: its terms, its price, its positions and its orders."""

    contract: Contract
    commission_per_lot: float = 0.0
    swap_points: tuple[float, float] = (0.0, 0.0)
    """A night, long and short. Negative is a charge."""
    swap_shares: tuple[float, float] = (0.0, 0.0)
    """Of the night's last bid, for a swap that is quoted as interest."""
    converters: tuple[tuple[str, int], ...] = ()
    """The symbols whose prices, to these powers, turn its quote currency into the account's at
    that moment. Without any, the contract's fixed rate does."""
    execution: int = INSTANT
    filling_mask: int = FOK | IOC
    tick_points: int = 1
    stops_level_points: int = 0
    volume_step: float = 0.01
    volume_min: float = 0.01
    volume_max: float = 100.0
    sessions: dict = field(default_factory=dict)
    """From a weekday (Sunday is 0) to the seconds at which its sessions start and end. Quotes come
    all day, and so does trading on a day that is left out."""
    keeps_order_stops: bool = True
    script: deque = field(default_factory=deque)
    """What happens to the next orders: a retcode, `Late` or `Partly`."""

    def __post_init__(self):
        self.account, self.quoted_at, self.bid, self.ask = None, 0, 0.0, 0.0
        self.positions, self.requests, self.late, self.pending_orders = [], [], [], []
        self.quote_profit = 0.0
        """What its closes and swaps have made, in the currency of its prices."""

    @property
    def lots(self):
        return round(sum(position.side * position.volume for position in self.positions), 8)

    @property
    def working_orders(self):
        placed = [request for _, request, retcode in self.late if retcode == PLACED]
        return self.pending_orders + placed

    def sessions_on(self, weekday):
        return self.sessions.get(weekday, [(0, DAY)])

    def profit(self, position, price=None):
        price = price or (self.bid if position.side > 0 else self.ask)
        return self.money(position.side * position.volume * (price - position.price))

    def margin(self, lots):
        return lots and self.money(abs(lots) * self.bid) / self.account.leverage

    def match_orders(self, *, jumped):
        """At a new price. After a jump, a stop fills there and not at its own."""
        for due, request, _ in list(self.late):
            if due <= self.account.time:
                self.late = [entry for entry in self.late if entry[1] is not request]
                if not self.refusal(request, is_accepted=True):
                    self.fill(request)
        for position in list(self.positions):
            price = self.bid if position.side > 0 else self.ask
            for level, sign, reason in ((position.sl, 1, BY_STOP), (position.tp, -1, BY_TAKE)):
                if level and sign * position.side * (price - level) <= DUST:
                    self.close(position, reason=reason, price=price if jumped else level)

    def reopen(self, position, reason):
        """As some servers do each night, with deals that carry no magic number."""
        facts = {"reason": reason, "position_id": position.ticket, "volume": position.volume}
        for entry, side in ((OUT, -position.side), (IN, position.side)):
            self._book(type=BUY if side > 0 else SELL, entry=entry, price=self.bid, **facts)

    def refusal(self, request, *, is_accepted=False):
        """The retcode that a request would fail with, or 0."""
        closed = self.position(request.position)
        if request.symbol != self.contract.symbol or request.action not in (DEAL, SET_STOPS):
            return INVALID
        sessions = self.sessions_on((self.account.time // DAY + 4) % 7)
        if not any(start <= self.account.time % DAY < end for start, end in sessions):
            return MARKET_CLOSED
        if request.position and closed is None:
            return GONE
        side = closed.side if request.action == SET_STOPS else request.side
        if not (self._may_stop_at(request.sl, side, 1) and self._may_stop_at(request.tp, side, -1)):
            return BAD_STOPS
        if request.action == SET_STOPS:
            return 0
        off_points = abs(request.price - (self.ask if side > 0 else self.bid)) / self.contract.point
        if self.execution == INSTANT and off_points > request.deviation + 1e-6 and not is_accepted:
            return REQUOTE
        steps = request.volume / self.volume_step
        closes_whole = closed and abs(closed.volume - request.volume) < DUST
        too_small = request.volume < self.volume_min - DUST and not closes_whole
        if abs(steps - round(steps)) > 1e-6 or too_small or request.volume > self.volume_max + DUST:
            return BAD_VOLUME
        allowed = (self.filling_mask & FOK, self.filling_mask & IOC, self.execution == EXCHANGE)
        if not allowed[request.filling]:
            return BAD_FILLING
        if closed:
            fits = closed.side != side and request.volume <= closed.volume + DUST
            return 0 if fits else INVALID
        more_margin = self.margin(self.lots + side * request.volume) - self.margin(self.lots)
        return NO_MONEY if more_margin > max(self.account.free_margin, 0) else 0

    def _may_stop_at(self, price, side, sign):
        """On the grid of ticks, and far enough from the price that would close the position."""
        ticks = price / self.contract.point / self.tick_points
        points = sign * side * ((self.bid if side > 0 else self.ask) - price) / self.contract.point
        is_far_enough = points > max(self.stops_level_points - 1e-6, 1e-6)
        return not price or (abs(ticks - round(ticks)) < 1e-4 and is_far_enough)

    def send(self, request):
        """The retcode, and the volume filled."""
        self.requests.append(request)
        if request.action == REMOVE:
            del self.pending_orders[request.order - 1 : request.order]
            return DONE, 0.0
        fate = self.refusal(request) or (self.script.popleft() if self.script else DONE)
        if isinstance(fate, Late):
            self.late.append((self.account.time + fate.seconds, request, fate.retcode))
            return fate.retcode, 0.0
        if isinstance(fate, Partly):
            self.fill(replace(request, volume=fate.lots))
            return PARTIAL, fate.lots
        if fate != DONE:
            return fate, 0.0
        self.fill(request)
        return DONE, request.volume

    def fill(self, request):
        """With no ticket, a hedging account opens another position, and a netting one nets."""
        held = self.position(request.position)
        if request.action == SET_STOPS:
            held.sl, held.tp = request.sl, request.tp
            return
        if not self.account.hedging and self.positions:
            [held] = self.positions
        volume, reason = request.volume, BY_EXPERT if request.magic else BY_HAND
        if held and held.side != request.side:
            closed = min(volume, held.volume)
            self.close(held, closed, reason=reason, magic=request.magic, comment=request.comment)
            volume, held = round(volume - closed, 8), None
        if volume > DUST:
            self._open(request, volume, held, reason)

    def close(self, position, volume=None, *, reason=BY_EXPERT, price=None, magic=None, comment=""):
        volume = volume or position.volume
        price = price or (self.bid if position.side > 0 else self.ask)
        share = volume / position.volume
        if magic is not None:
            position.magic = magic  # No manual promises that it keeps its own.
        self._book(
            type=SELL if position.side > 0 else BUY,
            entry=OUT,
            magic=position.magic,
            reason=reason,
            position_id=position.ticket,
            volume=volume,
            price=price,
            swap=position.swap * share,
            profit=self.profit(position, price) * share,
            comment=comment,
        )
        gain = position.side * volume * (price - position.price)
        self.quote_profit += gain * self.contract.units_per_lot
        position.swap *= 1 - share
        position.volume = round(position.volume - volume, 8)
        if not position.volume:
            self.positions.remove(position)

    def _open(self, request, volume, held, reason):
        price = self.ask if request.side > 0 else self.bid
        if held is None:
            ticket = next(self.account.tickets)
            held = Position(
                ticket, request.symbol, request.magic, request.side, 0.0, price, 0.0, 0.0
            )
            self.positions.append(held)
            self.account.opening_orders[ticket] = request
        held.price = (held.price * held.volume + price * volume) / (held.volume + volume)
        held.volume = round(held.volume + volume, 8)
        # The latest order sets the stops of a netting position, even to none.
        held.sl, held.tp = (request.sl, request.tp) if self.keeps_order_stops else (0.0, 0.0)
        self._book(
            type=request.type,
            magic=request.magic,
            reason=reason,
            position_id=held.ticket,
            volume=volume,
            price=price,
        )

    def _book(self, **facts):
        commission = -self.commission_per_lot * facts["volume"]
        self.account.book(symbol=self.contract.symbol, commission=commission, **facts)

    def charge_swap(self, weekday):
        nights = 3 if weekday == self.contract.triple_swap_weekday else 1 if weekday < 5 else 0
        for position in self.positions:
            points = self.swap_points[position.side < 0]
            points += self.swap_shares[position.side < 0] * self.bid / self.contract.point
            points *= 1 if self.contract.trades_weekends else nights
            position.swap += self.money(position.volume * points * self.contract.point)
            self.quote_profit += (
                position.volume * points * self.contract.point * self.contract.units_per_lot
            )

    def position(self, ticket):
        return next((held for held in self.positions if held.ticket == ticket), None)

    def money(self, lots_times_price):
        """A gain is sold, and a loss is bought, each at the worse side of the spread."""
        amount = lots_times_price * self.contract.units_per_lot
        for symbol, power in self.converters:
            pair = self.account.instruments[symbol]
            amount *= (pair.bid if (amount > 0) == (power > 0) else pair.ask) ** power
        return amount if self.converters else amount * self.contract.account_per_quote


@dataclass(kw_only=True, eq=False)
class Broker(Instrument):
    """An account. It is also its own first symbol, since most tests need no other."""

    hedging: bool = False
    balance: float = 10_000.0
    credit: float = 0.0
    leverage: float = 500.0

    def __post_init__(self):
        super().__post_init__()
        self.account, self.time, self._day = self, 0, None
        self.instruments = {self.contract.symbol: self}
        self.deals, self.opening_orders, self.tickets = [], {}, itertools.count(2)
        self.elsewhere, self.profit_elsewhere = [], 0.0
        """Positions in symbols that have no prices here, and what they have made so far."""

    def offer(self, instrument):
        instrument.account, self.instruments[instrument.contract.symbol] = self, instrument

    @property
    def all_positions(self):
        return self.elsewhere + [held for it in self.instruments.values() for held in it.positions]

    @property
    def equity(self):
        floating = sum(
            it.profit(held) + held.swap for it in self.instruments.values() for held in it.positions
        )
        return self.balance + self.credit + floating + self.profit_elsewhere

    @property
    def free_margin(self):
        return self.equity - sum(it.margin(it.lots) for it in self.instruments.values())

    def quote(self, time, prices, *, day, jumped):
        """`prices` has a bid and an ask by symbol. `day` counts midnights in New York + 7 h."""
        for night in range(day if self._day is None else self._day, day):
            for instrument in self.instruments.values():
                instrument.charge_swap(weekday=(night + 3) % 7)
        self.time, self._day = time, day
        quoted = [self.instruments[symbol] for symbol in prices]
        for instrument, (bid, ask) in zip(quoted, prices.values(), strict=True):
            instrument.quoted_at, instrument.bid, instrument.ask = time, bid, ask
        for instrument in quoted:
            instrument.match_orders(jumped=jumped)

    def book(self, **facts):
        deal = Deal(next(self.tickets), self.time, **facts)
        self.balance += deal.profit + deal.swap + deal.commission
        self.deals.append(deal)

    def transfer(self, money):
        self.book(type=BALANCE, profit=money)

    def lend(self, money):
        self.book(type=CREDIT, profit=money)
        self.balance, self.credit = self.balance - money, self.credit + money

    def trade_elsewhere(self, *, magic=0, profit=0.0):
        """A deal in another symbol, which leaves a position and a pending order there."""
        ticket = next(self.tickets)
        self.elsewhere.append(Position(ticket, "OTHER", magic, 1, 0.7, 50.0, 0.0, 0.0))
        self.pending_orders.append(Request(PENDING, "OTHER", magic, 0, BUY_LIMIT, 1.0))
        facts = {"position_id": ticket, "volume": 0.7, "price": 50.0, "profit": profit}
        self.book(type=BUY, symbol="OTHER", magic=magic, **facts)

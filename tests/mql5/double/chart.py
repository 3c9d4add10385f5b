"""A chart that runs one EA, and answers its calls from the terminal and the broker."""

import bisect
import ctypes
import math

import numpy as np

from sacmt5.history.clock import parse_clock
from tests.mql5.double.broker import BUY, DONE, PARTIAL, PLACED, Request
from tests.mql5.double.market_watch import MarketWatch
from tests.mql5.double.program import Program, ProgramStopped
from tests.mql5.double.services import Files, Onnx, Text, write

UTC = parse_clock("UTC")
CALENDAR_TIMEOUT, CALENDAR_NO_DATA, NOT_ALLOWED, NO_PHONE = 5401, 5402, 4014, 4517


class Chart(Text, Files, Onnx, MarketWatch):
    """What one EA sees. Methods in capitals have their MQL5 names."""

    def __init__(self, terminal, built, inputs, period, symbol):
        Files.__init__(self, terminal.common_files)
        Onnx.__init__(self)
        self.terminal, self.broker, self.built = terminal, terminal.broker, built
        self.inputs, self.defaults, self.period, self.charted = inputs, {}, period, symbol
        self.timer_seconds = self.next_timer = 0
        self.panel, self.running, self.asked_to_go = "", False, False
        self._position = self._order = None
        self._deals, self._tickets = {}, []
        self.program = Program(built, self, terminal.common_files.parent)
        if unknown := inputs.keys() - self.defaults.keys():
            raise KeyError(f"the EA has no input called {unknown}")

    def start(self):
        self.running = self.program.event("OnInit") == 0
        if not self.running:
            self.remove()

    def change_period(self, period):
        """The platform keeps an EA's global variables across this."""
        self.program.event("OnDeinit", 3)
        self.period = period
        self.start()

    def remove(self):
        self.program.event("OnDeinit", 1)
        if self.models or self.program.undeleted_objects:
            raise ProgramStopped("the EA left models or objects behind")
        self.unload()

    def unload(self):
        for handle in list(self.files):
            self.FileClose(handle)
        self.running = False
        self.terminal.charts.remove(self)

    def wake(self, ticked):
        """Only its own symbol's ticks reach an EA. Timer events that were missed don't queue up."""
        if self.charted in ticked:
            self.program.event("OnTick")
        if self.timer_seconds and self.next_timer <= self.broker.time and not self.asked_to_go:
            self.next_timer = self.broker.time + self.timer_seconds
            self.program.event("OnTimer")
        if self.asked_to_go:
            self.remove()

    def input(self, name, default):
        self.defaults[name] = default
        return type(default)(self.inputs.get(name, default))

    def resource(self, name, address):
        content = self.built.resources[name]
        if address:
            ctypes.memmove(address, content, len(content))
        return len(content)

    def Print(self, *parts):
        self.terminal.log.append("".join(map(str, parts)))

    def Alert(self, *parts):
        if not self.terminal.tester:
            self.Print(*parts)

    def SendNotification(self, text):
        ages = [self.broker.time - time for time, _ in self.terminal.pushed]
        if len(text) > 255 or ages.count(0) >= 2 or sum(age < 60 for age in ages) >= 10:
            raise ProgramStopped("the terminal turns off notifications that break its limits")
        if self.terminal.tester or not self.terminal.has_phone:
            self.error = NO_PHONE
            return False
        self.terminal.pushed.append((self.broker.time, text))
        return True

    def CalendarValueHistory(self, start, end, currency, address, room):
        events = list(enumerate(self.terminal.calendar))
        if self.terminal.tester or not self.terminal.calendar_answers:
            self.error = NOT_ALLOWED if self.terminal.tester else CALENDAR_TIMEOUT
            return -1
        if currency.startswith("X"):  # A metal has no country.
            self.error = CALENDAR_NO_DATA
            return -1
        found = [
            (key, event.time)
            for key, event in events
            if start <= event.time < end and currency in ("", event.currency)
        ][:room]
        write(address, "Qq" * len(found), *(number for value in found for number in value))
        return len(found)

    def CalendarEventById(self, key, address):
        return write(address, "i", self.terminal.calendar[key].importance)

    def Comment(self, *parts):
        self.panel = "".join(map(str, parts))

    def ExpertRemove(self):
        self.asked_to_go = True

    def Symbol(self):
        return self.charted

    def EventSetTimer(self, seconds):
        self.timer_seconds, self.next_timer = seconds, self.broker.time
        return seconds > 0

    def EventKillTimer(self):
        self.timer_seconds = 0

    def Period(self):
        return self.period

    def TimeCurrent(self):
        watched = (one.last_time for one in self.terminal.symbols.values() if one.selected)
        return max(self.broker.time + self.terminal.lead_seconds, *watched)

    def TimeGMT(self):
        if self.terminal.tester:
            return self.broker.time
        standard = np.array([self.terminal.standard_time(self.broker.time)], "datetime64[s]")
        return UTC.to_server(standard).astype(np.int64)[0]

    def MQLInfoInteger(self, name):
        flags = {"TESTER": self.terminal.tester, "OPTIMIZATION": self.terminal.optimizing}
        return flags.get(name.removeprefix("MQL_"), name == "MQL_TRADE_ALLOWED")

    def TerminalInfoInteger(self, name):
        connected = self.terminal.connected and self.terminal.knows_account
        return connected if "CONNECTED" in name else self.terminal.algo_trading

    def TesterStatistics(self, name):
        return float(self.terminal.statistics[name])

    def account(self, name):
        if name == "ACCOUNT_CURRENCY":
            return self.broker.contract.account_currency if self.terminal.knows_account else ""
        if not self.terminal.knows_account and name not in ("ACCOUNT_LOGIN", "ACCOUNT_SERVER"):
            return 0
        if name in ("ACCOUNT_EQUITY", "ACCOUNT_BALANCE"):
            return float(getattr(self.broker, name.removeprefix("ACCOUNT_").lower()))
        if name == "ACCOUNT_MARGIN_MODE":
            return 2 * self.broker.hedging
        return getattr(self.terminal, name.removeprefix("ACCOUNT_").lower())

    def symbol(self, symbol, name):
        if not self._quotes(symbol):
            return "" if "CURRENCY" in name else 0
        broker = self._instrument(symbol)
        contract = broker.contract
        return {
            "POINT": contract.point,
            "TRADE_TICK_SIZE": contract.point * broker.tick_points,
            "TRADE_STOPS_LEVEL": broker.stops_level_points,
            "TRADE_EXEMODE": broker.execution,
            "TRADE_CONTRACT_SIZE": contract.units_per_lot,
            "DIGITS": round(-math.log10(contract.point)),
            "FILLING_MODE": broker.filling_mask,
            "VOLUME_MIN": broker.volume_min,
            "VOLUME_MAX": broker.volume_max,
            "VOLUME_STEP": broker.volume_step,
            "BID": broker.bid,
            "ASK": broker.ask,
            "CURRENCY_BASE": symbol[:3],
            "CURRENCY_PROFIT": symbol[3:6],
        }[name.removeprefix("SYMBOL_")]

    def SymbolInfoSessionTrade(self, symbol, day, index, start, end):
        sessions = self._instrument(symbol).sessions_on(day) if self.terminal.lists_sessions else []
        if index >= len(sessions):
            return False
        return write(start, "q", sessions[index][0]) and write(end, "q", sessions[index][1])

    def PositionsTotal(self):
        return len(self.broker.all_positions)

    def PositionGetTicket(self, index):
        self._position = self.broker.all_positions[index]
        return self._position.ticket

    def PositionSelectByTicket(self, ticket):
        self._position = next((it for it in self.broker.all_positions if it.ticket == ticket), None)
        return self._position is not None

    def position(self, name):
        held, name = self._position, name.removeprefix("POSITION_").lower()
        if name == "profit":
            return self._instrument(held.symbol).profit(held)
        return (
            held.side < 0 if name == "type" else getattr(held, name.replace("identifier", "ticket"))
        )

    @property
    def _orders(self):
        return [order for it in self.broker.instruments.values() for order in it.working_orders]

    def OrdersTotal(self):
        return len(self._orders)

    def OrderGetTicket(self, index):
        self._order = self._orders[index]
        return index + 1

    def order(self, name):
        return getattr(self._order, name.removeprefix("ORDER_").lower())

    def HistorySelect(self, start, end):
        deals = self.broker.deals
        first = bisect.bisect_left(deals, start, key=lambda deal: deal.time)
        arrived = deals[first : len(deals) - self.terminal.hidden_deals]
        self._deals = {deal.ticket: deal for deal in arrived if deal.time <= end}
        self._tickets = list(self._deals)
        return True

    def HistoryOrderSelect(self, ticket):
        self._deals, self._tickets = {}, []
        return ticket in self.broker.opening_orders

    def HistoryOrderGetInteger(self, ticket, name):
        return getattr(self.broker.opening_orders[ticket], name.removeprefix("ORDER_").lower())

    def HistoryDealsTotal(self):
        return len(self._deals)

    def HistoryDealGetTicket(self, index):
        return self._tickets[index]

    def deal(self, ticket, name):
        return getattr(self._deals[ticket], name.removeprefix("DEAL_").lower())

    def OrderCalcProfit(self, type_, symbol, lots, open_, close, address):
        side = 1 if type_ == BUY else -1
        return write(address, "d", self._instrument(symbol).money(side * lots * (close - open_)))

    def OrderCheck(self, address, *fields):
        request = Request(*fields)
        retcode = self._instrument(request.symbol).refusal(request)
        return write(address, "I", retcode) and not retcode

    def OrderSend(self, address, *fields):
        request = Request(*fields)
        retcode, volume = self._instrument(request.symbol or self.charted).send(request)
        return write(address, "Idd", retcode, volume, 0.0) and retcode in (DONE, PARTIAL, PLACED)

    def GlobalVariableGet(self, name, address):
        return name in self.terminal.variables and write(
            address, "d", self.terminal.variables[name]
        )

    def GlobalVariableSet(self, name, value):
        if len(name) > 63:
            raise ProgramStopped(f"the variable's name is too long: {name}")
        self.terminal.variables[name] = value
        return 1

    def GlobalVariablesFlush(self):
        self.terminal.saved_variables = dict(self.terminal.variables)

    def _instrument(self, symbol):
        if symbol not in self.broker.instruments:
            raise ProgramStopped(f"the double has no terms for {symbol}")
        return self.broker.instruments[symbol]

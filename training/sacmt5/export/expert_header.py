"""The MQL5 that differs from run to run. Every name in it holds the run's, so two runs can meet."""

import calendar
import struct
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np

from sacmt5.errors import UserError
from sacmt5.export.expert_names import other_names
from sacmt5.export.probes import probe_rows
from sacmt5.export.runtime import Models, file_name
from sacmt5.history.clock import Clock, parse_clock
from sacmt5.history.contract import Contract
from sacmt5.history.timeframes import TIMEFRAMES
from sacmt5.inputs.spec import EPOCH, LONGEST_SILENCE_DAYS, YEAR_DAYS, InputSpec
from sacmt5.market.dips import Guards, Hours
from sacmt5.market.rates import RatePath
from sacmt5.market.rules import Rules
from sacmt5.market.sizing import Sizes

LIBRARY_FORMAT = 5
MOST_LOT_STEPS = 10**8
SELF_TEST_PROBE = 11
"""A sampled row, at an hour when the policy may trade."""
NOTICE = "// Written by `sacmt5 export`, which replaces any change made here."

Value = bool | int | float | str
Arrays = dict[str, tuple[str, list[int] | list[float]]]


@dataclass(frozen=True, kw_only=True)
class TradedSymbol:
    contract: Contract
    inputs: InputSpec
    sizes: Sizes
    """Empty where the run's size is fixed."""
    rate_path: RatePath
    tested_steps: int
    """The test's usual full position."""


@dataclass(frozen=True, kw_only=True)
class Deployment:
    """What the EAs are told about a run."""

    name: str
    label: str
    """Its symbol or its basket, for the models' file names."""
    symbols: tuple[TradedSymbol, ...]
    clock: Clock
    guarded_hours: Hours
    later_guards: Guards
    rules: Rules
    verdict: str
    simulated: bool
    learned_until: datetime
    tested_drawdown: float
    """As a share of the deposit."""

    def __post_init__(self) -> None:
        if not (self.name.isascii() and f"_{self.name}".isidentifier()):
            raise UserError(
                f"The run's name, {self.name!r}, can't be part of an MQL5 name. "
                "Restore summary.json from a copy, or train again."
            )
        for contract in (symbol.contract for symbol in self.symbols):
            if contract.whole_steps(self.rules.max_lots or 0) >= MOST_LOT_STEPS:
                raise UserError(
                    f"--max-lots {self.rules.max_lots:g} is more steps of {contract.lot_step:g} "
                    f"lots than an EA can count, {MOST_LOT_STEPS:,}. Lower it."
                )

    @property
    def inputs(self) -> InputSpec:
        """The first symbol's. All have its layout."""
        return self.symbols[0].inputs


def literal(value: Value) -> str:
    """As MQL5 source, in ASCII, since MetaEditor guesses at a file's encoding."""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return repr(value)
    units = (unit for [unit] in struct.iter_unpack("<H", value.encode("utf-16-le")))
    plain = set(range(32, 127)) - set(b'"\\')
    return '"' + "".join(chr(u) if u in plain else f"\\x{u:04x}" for u in units) + '"'


def resource_path(deployment: Deployment, models: Models, role: str) -> tuple[str, str]:
    """A folder and a file, from the run's header. Unique in an EA, and within 63 characters."""
    return models.sha256()[:16], file_name(deployment.label, deployment.inputs, role)


def self_test(spec: InputSpec, models: Models) -> tuple[list[float], list[float]]:
    """A row, which is made up and so gives away no data, and the models' answers to it."""
    row = probe_rows(spec)[SELF_TEST_PROBE, None, : spec.row_size]
    # With this many steps, a rounding that falls the other way stays within the tolerance.
    row[0, spec.places.held], row[0, spec.places.allowed] = -3000, 10_000
    output = models.actor(row)
    valued = np.c_[row, output[:1]]
    answers = [*output, *(critic(valued)[0] for critic in models.critics)]
    return [float(str(number)) for number in row[0]], [float(f"{one:.7g}") for one in answers]


def run_header(deployment: Deployment, models: Models) -> str:
    """The models as resources, and the function that fills a `CSacRun`."""
    name, spec, rules = deployment.name, deployment.inputs, deployment.rules
    roles, outputs = models.by_role(), models.actor.signature.output.shape[1]
    facts: dict[str, Value] = {
        "format": LIBRARY_FORMAT,
        "name": name,
        "verdict": str(deployment.verdict),
        "sha256": models.sha256(),
        "currency": deployment.symbols[0].contract.account_currency,
        "simulated": deployment.simulated,
        "tested_drawdown": abs(float(deployment.tested_drawdown)),
        "sizing.max_lots": rules.max_lots or 0.0,
        "sizing.risk_percent": rules.risk_percent,
        "sizing.deposit": float(rules.deposit),
        "sizing.max_leverage": rules.max_leverage,
        "row_size": spec.row_size,
        "now_fields": spec.now_fields,
        "is_daily": spec.is_daily,
        "oldest_days": YEAR_DAYS,
        "longest_silence_days": LONGEST_SILENCE_DAYS,
        "outputs": outputs,
        "actions": outputs // 2 if models.critics else 0,
    }
    paths = {role: r"\\".join(resource_path(deployment, models, role)) for role in roles}
    clocks = {"clock": deployment.clock, "utc": parse_clock("UTC"), "europe": parse_clock("EU+0")}
    arrays: Arrays = {}
    for prefix, clock in clocks.items():
        table = clock.table()
        arrays[f"{prefix}_from_hour"] = "int", [_seconds(since) // 3600 for since, _ in table]
        arrays[f"{prefix}_shift_hours"] = "int", [int(hours) for _, hours in table]
    guards = ((EPOCH, deployment.guarded_hours), *deployment.later_guards)
    arrays["guard_days"] = "int", [_days(day) for day, _ in guards]
    arrays["guarded_hours"] = "int", [sum(1 << hour for hour in hours) for _, hours in guards]
    arrays["feed_periods"] = "int", [TIMEFRAMES[feed.timeframe].mt5_code for feed in spec.feeds]
    arrays["feed_bars"] = "int", [feed.bars for feed in spec.feeds]
    arrays["feed_least_bars"] = "int", [spec.least_bars(feed) for feed in spec.feeds]
    symbols = [None, *spec.others]
    arrays["feed_others"] = "int", [symbols.index(feed.symbol) - 1 for feed in spec.feeds]
    row, answers = self_test(spec, models)
    arrays |= {"self_test_row": ("double", row), "self_test": ("double", answers)}
    body = [
        *_filled("run", facts, arrays),
        f"run.learned_until = (datetime){_seconds(deployment.learned_until)};",
        *(f"ArrayCopy(run.{role}, Sac_{role}_{name});" for role in roles),
        f"ArrayResize(run.others, {len(spec.others)});",
        f"ArrayResize(run.markets, {len(deployment.symbols)});",
    ]
    for index, symbol in enumerate(spec.others):
        body += _listing(f"run.others[{index}]", symbol, symbol in spec.weekend_symbols)
    for index, traded in enumerate(deployment.symbols):
        body += ["{", *(f"   {line}" for line in _market(f"run.markets[{index}]", traded)), "}"]
    return _lines(
        NOTICE,
        f"#ifndef SACMT5_RUN_{name}",
        f"#define SACMT5_RUN_{name}",
        "",
        r"#include <sacmt5\Run.mqh>",
        "",
        *(f'#resource "{paths[role]}" as uchar Sac_{role}_{name}[]' for role in roles),
        "",
        f"void SacDescribe_{name}(CSacRun &run)",
        "{",
        *(f"   {line}" for line in body),
        "}",
        "",
        "#endif",
    )


def this_run_header(name: str, defaults: Mapping[str, Value]) -> str:
    """It lies beside the EAs, and tells them which run is theirs."""
    return _lines(
        NOTICE,
        rf"#include <sacmt5\runs\{name}.mqh>",
        "",
        *(f"#define SAC_RUN_{field.upper()} {literal(value)}" for field, value in defaults.items()),
        "",
        f"void SacDescribeThisRun(CSacRun &run) {{ SacDescribe_{name}(run); }}",
    )


def signal_header(deployment: Deployment) -> str:
    """The subclass of `CSignalSAC` that the wizard lists."""
    name, flat = deployment.name, literal(deployment.rules.flat_over_weekend)
    rules = deployment.rules
    sizing = (
        f"Parameter=RiskPercent,double,{rules.risk_percent},Yearly volatility in %",
        "Parameter=Deposit,double,0.0,Money to size for (0 as run)",
        f"Parameter=MaxLeverage,double,{rules.max_leverage},Leverage cap",
    )
    description = (
        "Description of the class",
        f"Title=Soft Actor-Critic {name}",
        "Type=SignalAdvanced",
        "Name=SAC",
        f"ShortName=SAC{name[-8:]}",
        f"Class=CSignalSAC_{name}",
        "Page=",
        "Parameter=AllowRealAccount,bool,false,Trade a real account",
        f"Parameter=FlatOverWeekend,bool,{flat},Vote 0 over the weekend",
        *(() if rules.max_lots else sizing),
        "Parameter=AnySymbol,bool,false,Trade a symbol of any name"
        if len(deployment.symbols) == 1
        else "Parameter=SymbolNumber,int,0,Which symbol (0 goes by its name)",
        "Parameter=ServerClock,int,0,Clock (0 as run; see the manual)",
        "Parameter=ServerUtcHours,int,2,Winter hours for clocks 3 to 5",
        "Parameter=Sample,bool,false,Sample actions",
        "Parameter=Seed,int,1,Seed for sampling",
    )
    rule = f"//+{'-' * 66}+"
    return _lines(
        NOTICE,
        r"#include <sacmt5\SignalSAC.mqh>",
        rf"#include <sacmt5\runs\{name}.mqh>",
        "",
        "// wizard description start",
        rule,
        *(f"//| {row:<64} |" for row in description),
        rule,
        "// wizard description end",
        f"class CSignalSAC_{name} : public CSignalSAC",
        "{",
        "public:",
        f"   CSignalSAC_{name}(void) {{ SacDescribe_{name}(m_run); SizeAsTested(); }}",
        "};",
    )


def _market(holder: str, traded: TradedSymbol) -> Iterator[str]:
    contract, spec, sizes = traded.contract, traded.inputs, traded.sizes
    facts: dict[str, Value] = {
        "first_day": _days(spec.first_day),
        "rebuilds_days": spec.rebuilt_from is not None,
        "rebuilt_from": _days(spec.rebuilt_from),
        "units_per_lot": float(contract.units_per_lot),
        "lot_step": contract.lot_step,
        "tested_steps": min(traded.tested_steps, MOST_LOT_STEPS),
    }
    arrays: Arrays = {
        "size_days": ("int", [_days(size.first_day) for size in sizes]),
        "risk_shares": ("double", [float(size.risk_share) for size in sizes]),
        "leverage_shares": ("double", [float(size.leverage_share) for size in sizes]),
        "direction_shares": ("double", [float(size.direction_share) for size in sizes]),
        "rate_markets": ("int", [index for index, _ in traded.rate_path]),
        "rate_powers": ("int", [power for _, power in traded.rate_path]),
    }
    yield from _listing(f"{holder}.listing", contract.symbol, contract.trades_weekends)
    yield from _filled(holder, facts, arrays)


def _filled(holder: str, facts: Mapping[str, Value], arrays: Arrays) -> Iterator[str]:
    for field, value in facts.items():
        yield f"{holder}.{field} = {literal(value)};"
    for field, (kind, values) in arrays.items():
        if values:  # MQL5 has no empty list.
            yield from _array(kind, field, values)
            yield f"ArrayCopy({holder}.{field}, {field});"


def _listing(holder: str, symbol: str, trades_weekends: bool) -> list[str]:
    names = " ".join(other_names(symbol))
    lines_of_names = textwrap.wrap(names, 76, break_long_words=False, break_on_hyphens=False)
    return [
        f"{holder}.symbol = {literal(symbol)};",
        f"{holder}.trades_weekends = {literal(trades_weekends)};",
        f'{holder}.other_names = " ";',
        *(f"{holder}.other_names += {literal(f'{line} ')};" for line in lines_of_names),
    ]


def _days(day: date | None) -> int:
    return ((day or EPOCH) - EPOCH).days


def _seconds(time: datetime) -> int:
    return calendar.timegm(time.timetuple())


def _array(kind: str, name: str, values: Iterable[float]) -> list[str]:
    declaration = f"const {kind} {name}[] = {{{', '.join(map(literal, values))}}};"
    return textwrap.wrap(declaration, 96, subsequent_indent="   ", break_on_hyphens=False)


def _lines(*lines: str) -> str:
    return "\n".join(lines) + "\n"

"""The MQL5 that differs from run to run. Every name in it holds the run's, so two runs can meet."""

import calendar
import struct
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from sacmt5.errors import UserError
from sacmt5.export.expert_names import other_names
from sacmt5.export.probes import probe_rows
from sacmt5.export.runtime import Models, file_name
from sacmt5.history.clock import Clock, parse_clock
from sacmt5.history.contract import Contract
from sacmt5.history.timeframes import TIMEFRAMES
from sacmt5.inputs.spec import EPOCH, LONGEST_SILENCE_DAYS, YEAR_DAYS, InputSpec
from sacmt5.market.costs import Costs
from sacmt5.market.dips import Hours
from sacmt5.market.rules import Rules

LIBRARY_FORMAT = 4
MOST_LOT_STEPS = 10**8
SELF_TEST_PROBE = 11
"""A sampled row, at an hour when the policy may trade."""
NOTICE = "// Written by `sacmt5 export`, which replaces any change made here."


@dataclass(frozen=True, kw_only=True)
class Deployment:
    """What the EAs are told about a run."""

    name: str
    contract: Contract
    clock: Clock
    inputs: InputSpec
    guarded_hours: Hours
    costs: Costs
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
        if self.contract.whole_steps(self.rules.max_lots or 0) >= MOST_LOT_STEPS:
            raise UserError(
                f"--max-lots {self.rules.max_lots:g} is more steps of {self.contract.lot_step:g} "
                f"lots than an EA can count, {MOST_LOT_STEPS:,}. Lower it."
            )


def literal(value: bool | int | float | str) -> str:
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
    return models.sha256()[:16], file_name(deployment.name[:-9], deployment.inputs, role)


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
    name, contract, spec = deployment.name, deployment.contract, deployment.inputs
    roles, outputs = models.by_role(), models.actor.signature.output.shape[1]
    facts: dict[str, bool | int | float | str] = {
        "format": LIBRARY_FORMAT,
        "name": name,
        "verdict": str(deployment.verdict),
        "sha256": models.sha256(),
        "simulated": deployment.simulated,
        "tested_drawdown": abs(float(deployment.tested_drawdown)),
        "units_per_lot": contract.units_per_lot,
        "allowed_steps": contract.whole_steps(deployment.rules.max_lots or 0),
        "row_size": spec.row_size,
        "now_fields": spec.now_fields,
        "is_daily": spec.is_daily,
        "oldest_days": YEAR_DAYS,
        "longest_silence_days": LONGEST_SILENCE_DAYS,
        "first_day": ((spec.first_day or EPOCH) - EPOCH).days,
        "rebuilds_days": spec.rebuilt_from is not None,
        "rebuilt_from": ((spec.rebuilt_from or EPOCH) - EPOCH).days,
        "guarded_hours": sum(1 << hour for hour in deployment.guarded_hours),
        "outputs": outputs,
        "actions": outputs // 2 if models.critics else 0,
    }
    paths = {role: r"\\".join(resource_path(deployment, models, role)) for role in roles}
    clocks = {"clock": deployment.clock, "utc": parse_clock("UTC"), "europe": parse_clock("EU+0")}
    arrays: dict[str, tuple[str, Iterable[float]]] = {}
    for prefix, clock in clocks.items():
        table = clock.table()
        arrays[f"{prefix}_from_hour"] = "int", [_seconds(since) // 3600 for since, _ in table]
        arrays[f"{prefix}_shift_hours"] = "int", [int(hours) for _, hours in table]
    arrays["feed_periods"] = "int", [TIMEFRAMES[feed.timeframe].mt5_code for feed in spec.feeds]
    arrays["feed_bars"] = "int", [feed.bars for feed in spec.feeds]
    arrays["feed_least_bars"] = "int", [spec.least_bars(feed) for feed in spec.feeds]
    symbols = [None, *spec.others]
    arrays["feed_others"] = "int", [symbols.index(feed.symbol) - 1 for feed in spec.feeds]
    row, answers = self_test(spec, models)
    arrays |= {"self_test_row": ("double", row), "self_test": ("double", answers)}
    body = [
        *(f"run.{field} = {literal(value)};" for field, value in facts.items()),
        *_market("run", contract.symbol, contract.trades_weekends),
        f"ArrayResize(run.others, {len(spec.others)});",
        f"run.learned_until = (datetime){_seconds(deployment.learned_until)};",
        *(f"ArrayCopy(run.{role}, Sac_{role}_{name});" for role in roles),
    ]
    for index, symbol in enumerate(spec.others):
        body += _market(f"run.others[{index}]", symbol, symbol in spec.weekend_symbols)
    for field, (kind, values) in arrays.items():
        body += [*_array(kind, field, values), f"ArrayCopy(run.{field}, {field});"]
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


def this_run_header(name: str, defaults: dict[str, bool | int | float | str]) -> str:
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
        "Parameter=AnySymbol,bool,false,Trade a symbol of any name",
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
        f"   CSignalSAC_{name}(void) {{ SacDescribe_{name}(m_run); }}",
        "};",
    )


def _market(holder: str, symbol: str, trades_weekends: bool) -> list[str]:
    names = " ".join(other_names(symbol))
    lines_of_names = textwrap.wrap(names, 76, break_long_words=False, break_on_hyphens=False)
    return [
        f"{holder}.symbol = {literal(symbol)};",
        f"{holder}.trades_weekends = {literal(trades_weekends)};",
        f'{holder}.other_names = " ";',
        *(f"{holder}.other_names += {literal(f'{line} ')};" for line in lines_of_names),
    ]


def _seconds(time: datetime) -> int:
    return calendar.timegm(time.timetuple())


def _array(kind: str, name: str, values: Iterable[float]) -> list[str]:
    declaration = f"const {kind} {name}[] = {{{', '.join(map(literal, values))}}};"
    return textwrap.wrap(declaration, 96, subsequent_indent="   ", break_on_hyphens=False)


def _lines(*lines: str) -> str:
    return "\n".join(lines) + "\n"

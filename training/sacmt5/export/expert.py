"""A run's `MQL5/` tree: the shipped sources, the models, and the little that is generated."""

from importlib import resources
from pathlib import Path
from typing import Literal

from sacmt5.export.expert_header import (
    Deployment,
    TradedSymbol,
    resource_path,
    run_header,
    signal_header,
    this_run_header,
)
from sacmt5.export.runtime import Models
from sacmt5.files import write_whole
from sacmt5.history.clock import STANDARD, Clock, Era, parse_clock

__all__ = [
    "Deployment",
    "ExpertKind",
    "Inputs",
    "TradedSymbol",
    "expert_inputs",
    "expert_path",
    "write_tree",
]

ExpertKind = Literal["target", "wizard"]
Inputs = dict[str, bool | int | float | str]

RULE_INPUTS = {
    "RiskPercent": "risk_percent",
    "MaxLeverage": "max_leverage",
    "MaxLots": "max_lots",
    "StopLossPercent": "stop_loss_percent",
    "StopPauseHours": "stop_pause_hours",
    "MaxSpreadBp": "max_spread_bp",
    "DailyLossPercent": "daily_loss_percent",
    "MaxDrawdownPercent": "max_drawdown_percent",
    "MaxLossPercent": "max_loss_percent",
    "DayStartHour": "day_start_hour",
    "FlatOverWeekend": "flat_over_weekend",
    "NewsPauseMinutes": "news_pause_minutes",
}
"""The target EA's inputs that are fields of `Rules`."""

LIBRARY = Path("Include", "sacmt5")
RUNS = LIBRARY / "runs"
MONEY = Path("Include", "Expert", "Money", "MoneySAC.mqh")


def expert_path(name: str, kind: ExpertKind = "target") -> Path:
    """Relative to the tree."""
    suffix = {"target": "", "wizard": "_Wizard"}[kind]
    return Path("Experts", "sacmt5", name, f"{name}{suffix}.mq5")


def signal_path(name: str) -> Path:
    """The class that the MQL5 Wizard lists, relative to the tree."""
    return Path("Include", "Expert", "Signal", f"SignalSAC_{name}.mqh")


def expert_inputs(deployment: Deployment, kind: ExpertKind = "target") -> Inputs:
    """Every input with its default, in the EA's order."""
    defaults = _defaults(deployment)
    rules = {name: defaults[field] for name, field in RULE_INPUTS.items()}
    sizing = {"RiskPercent": rules["RiskPercent"], "Deposit": 0.0}
    common: Inputs = {
        "BrokerSymbol": "",
        "WithSymbols": "",
        "UnitsPerLot": defaults["units_per_lot"],
        "ServerClock": 0,
        "ServerUtcHours": 2,
        "Sample": False,
        "Seed": 1,
    }
    if kind == "wizard":
        return {
            "Deployment": "wizard",
            "AllowRealAccount": False,
            **sizing,
            "MaxLeverage": rules["MaxLeverage"],
            "MaxLots": rules["MaxLots"],
            "StopLevelPips": 0.0,
            "TakeLevelPips": 0.0,
            "FlatOverWeekend": rules["FlatOverWeekend"],
            "NewsPauseMinutes": rules["NewsPauseMinutes"],
            **common,
        }
    account: Inputs = {"Deployment": "main", "AllowRealAccount": False, "Shadow": False}
    return {**account, **sizing, **rules, "StartingBalance": 0.0, "ResumeFrom": "", **common}


def _defaults(deployment: Deployment) -> Inputs:
    """Those that are the run's own. In a basket no one size of lot is, and 0 stands for each's."""
    first, *others = deployment.symbols
    return {field: getattr(deployment.rules, field) for field in RULE_INPUTS.values()} | {
        "max_lots": float(deployment.rules.max_lots or 0),
        "units_per_lot": 0.0 if others else float(first.contract.units_per_lot),
    }


def chosen_clock(of_run: Clock, server_clock: int, server_utc_hours: int) -> Clock:
    """What the inputs `ServerClock` and `ServerUtcHours` mean."""
    offset = (
        Clock(eras=(Era(winter_utc_offset_hours=server_utc_hours, summer_time=rule),))
        for rule in ("EU", "US", "none")
    )
    return (of_run, STANDARD, parse_clock("UTC"), *offset)[server_clock]


def write_tree(folder: Path, deployment: Deployment, models: Models) -> None:
    """Write what is copied over a terminal's own `MQL5` folder. Runs share the library."""
    name, sources = deployment.name, resources.files("sacmt5.expert")
    defaults = _defaults(deployment)
    files = {LIBRARY / file.name: file.read_bytes() for file in (sources / "Include").iterdir()}
    files |= {
        expert_path(name, "target"): (sources / "Experts" / "Target.mq5").read_bytes(),
        expert_path(name, "wizard"): (sources / "Experts" / "Wizard.mq5").read_bytes(),
        expert_path(name).with_name("ThisRun.mqh"): this_run_header(name, defaults).encode(),
        RUNS / f"{name}.mqh": run_header(deployment, models).encode(),
        # The wizard reads these two by lines, and the stock files' end in CRLF.
        signal_path(name): signal_header(deployment).replace("\n", "\r\n").encode(),
        MONEY: (sources / "Money" / MONEY.name).read_text("ascii").replace("\n", "\r\n").encode(),
    }
    for role, model in models.by_role().items():
        files[Path(RUNS, *resource_path(deployment, models, role))] = model.content
    for path, content in files.items():
        write_whole(folder / path, content)

"""A run's `MQL5/` tree: the shipped sources, the models, and the little that is generated."""

from importlib import resources
from pathlib import Path
from typing import Literal

from sacmt5.export.expert_header import (
    Deployment,
    resource_path,
    run_header,
    signal_header,
    this_run_header,
)
from sacmt5.export.runtime import Models
from sacmt5.files import write_whole
from sacmt5.history.clock import STANDARD, Clock, Era, parse_clock

__all__ = ["Deployment", "ExpertKind", "Inputs", "expert_inputs", "expert_path", "write_tree"]

ExpertKind = Literal["target", "wizard"]
Inputs = dict[str, bool | int | float | str]

RULE_INPUTS = {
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


def expert_path(name: str, kind: ExpertKind = "target") -> Path:
    """Relative to the tree."""
    suffix = {"target": "", "wizard": "_Wizard"}[kind]
    return Path("Experts", "sacmt5", name, f"{name}{suffix}.mq5")


def signal_path(name: str) -> Path:
    """The class that the MQL5 Wizard lists, relative to the tree."""
    return Path("Include", "Expert", "Signal", f"SignalSAC_{name}.mqh")


def expert_inputs(deployment: Deployment, kind: ExpertKind = "target") -> Inputs:
    """Every input with its default, in the EA's order."""
    rules = {name: getattr(deployment.rules, field) for name, field in RULE_INPUTS.items()}
    common: Inputs = {
        "BrokerSymbol": "",
        "WithSymbols": "",
        "UnitsPerLot": float(deployment.contract.units_per_lot),
        "ServerClock": 0,
        "ServerUtcHours": 2,
        "Sample": False,
        "Seed": 1,
    }
    if kind == "wizard":
        return {
            "Deployment": "wizard",
            "AllowRealAccount": False,
            "MaxLots": rules["MaxLots"],
            "StopLevelPips": 0.0,
            "TakeLevelPips": 0.0,
            "FlatOverWeekend": rules["FlatOverWeekend"],
            "NewsPauseMinutes": rules["NewsPauseMinutes"],
            **common,
        }
    account: Inputs = {"Deployment": "main", "AllowRealAccount": False, "Shadow": False}
    return {**account, **rules, "StartingBalance": 0.0, "ResumeFrom": "", **common}


def chosen_clock(of_run: Clock, server_clock: int, server_utc_hours: int) -> Clock:
    """What the inputs `ServerClock` and `ServerUtcHours` mean."""
    offset = (
        Clock(eras=(Era(winter_utc_offset_hours=server_utc_hours, summer_time=rule),))
        for rule in ("EU", "US", "none")
    )
    return (of_run, STANDARD, parse_clock("UTC"), *offset)[server_clock]


def write_tree(folder: Path, deployment: Deployment, models: Models) -> None:
    """Write what is copied over a terminal's own `MQL5` folder. Runs share only the library."""
    name, sources = deployment.name, resources.files("sacmt5.expert")
    defaults = {field: getattr(deployment.rules, field) for field in RULE_INPUTS.values()}
    defaults["units_per_lot"] = float(deployment.contract.units_per_lot)
    files = {LIBRARY / file.name: file.read_bytes() for file in (sources / "Include").iterdir()}
    files |= {
        expert_path(name, "target"): (sources / "Experts" / "Target.mq5").read_bytes(),
        expert_path(name, "wizard"): (sources / "Experts" / "Wizard.mq5").read_bytes(),
        expert_path(name).with_name("ThisRun.mqh"): this_run_header(name, defaults).encode(),
        RUNS / f"{name}.mqh": run_header(deployment, models).encode(),
        # The wizard reads this one by lines, and the stock signals' end in CRLF.
        signal_path(name): signal_header(deployment).replace("\n", "\r\n").encode(),
    }
    for role, model in models.by_role().items():
        files[Path(RUNS, *resource_path(deployment, models, role))] = model.content
    for path, content in files.items():
        write_whole(folder / path, content)

"""Arguments and options that several commands share."""

from collections.abc import Callable
from datetime import datetime
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Argument, Option

from sacmt5.errors import UserError

if TYPE_CHECKING:
    from sacmt5.steps.settings import Settings

Tree = dict[str, Any]

DAY = ["%Y-%m-%d", "%Y.%m.%d"]

BasketArgument = Annotated[
    list[Path],
    Argument(
        metavar="BARS...",
        help="Files, archives or folders of bars. Several symbols are one basket.",
    ),
]
RunArgument = Annotated[Path, Argument(metavar="RUN", help="A folder that train wrote.")]
Out = Annotated[Path | None, Option(help="A new folder for the run. [default: under models/]")]
Symbol = Annotated[str | None, Option(help="Else it comes from the folder or the file's name.")]
From = Annotated[
    datetime | None, Option("--from", formats=DAY, metavar="DATE", help="First day: 2024-12-12.")
]
To = Annotated[
    datetime | None, Option("--to", formats=DAY, metavar="DATE", help="Last day, included.")
]
ClockName = Annotated[
    str | None, Option("--clock", help="The bars' clock: NY+7, UTC, EU+2 ... Else it is detected.")
]
TimeframeName = Annotated[
    str | None,
    Option("--timeframe", metavar="T", help="M5, M15, M30, H1, H4 or D1. [default: H1, or longer]"),
]
Daily = Annotated[Path | None, Option(help="A D1 file, for the days before the other bars.")]
With = Annotated[
    list[Path] | None,
    Option("--with", metavar="BARS", help="Another symbol's bars, as an input only. Repeatable."),
]
DayFirst = Annotated[
    bool | None, Option("--day-first/--month-first", help="How to read dates like 01/02/2024.")
]
CostsFrom = Annotated[
    Path | None, Option(metavar="JOURNAL", help="Charge the costs that an EA's journal shows.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler. Else this machine is used.")
]
Command = Callable[..., None]


class Setting(NamedTuple):
    """An option that changes a setting."""

    path: str
    option: Any
    read: Callable[[Any], Any] = lambda value: value


def _number(path: str, metavar: str, text: str) -> Setting:
    return Setting(path, Annotated[float | None, Option(metavar=metavar, help=text)])


def _features(pairs: list[str] | None) -> dict[str, str]:
    from sacmt5.inputs.ideas import named

    return named(pairs or ())


FILE = {"symbol": Setting("symbol", Symbol), "day_first": Setting("day_first", DayFirst)}
TRADING = {
    "timeframe": Setting("timeframe", TimeframeName),
    "first": Setting("from_date", From),
    "last": Setting("to_date", To),
    "clock": Setting("clock", ClockName),
    "spread": _number("costs.spread_points", "POINTS", "In place of the file's spreads."),
    "spread_bp": _number("costs.spread_bp", "BP", "The same, in basis points of each price."),
    "swap_percent": _number("costs.swap_percent", "P", "A year, on the value of either side."),
    "commission": _number(
        "costs.commission_per_lot_per_side", "MONEY", "In account money, for one lot and one side."
    ),
    "risk": _number(
        "rules.risk_percent", "P", "Yearly volatility, in % of the deposit. [default: 5]"
    ),
    "max_lots": _number(
        "rules.max_lots", "LOTS", "A fixed size for a full position, in place of --risk."
    ),
    "deposit": _number("rules.deposit", "MONEY", "In account money. [default: 10000]"),
}
LEARNING = {
    "feature": Setting(
        "features",
        Annotated[
            list[str] | None,
            Option(
                metavar="NAME=EXPR", help='One more input, as "rsi=rsi(close, 14)". Repeatable.'
            ),
        ],
        _features,
    ),
    "seed": Setting(
        "seed",
        Annotated[int | None, Option(help="The same seed gives the same run. [default: 0]")],
    ),
    "walk_forward": Setting(
        "walk_forward",
        Annotated[
            int | None, Option(metavar="N", help="N folds over the last third. [default: yearly]")
        ],
    ),
}
POLICY = {
    "policy": Setting(
        "policy",
        Annotated[
            str | None,
            Option(
                metavar="EXPR|FILE.onnx",
                help="Your own rule or model, or a baseline such as ridge. Nothing is trained.",
            ),
        ],
    )
}
Preset = Annotated[str | None, Option(help="quick, prop or article.")]
Config = Annotated[
    Path | None, Option(help="A TOML file of settings, such as a run's config.toml.")
]


def with_settings(settings: dict[str, Setting]) -> Callable[[Command], Command]:
    """Give a command these options. They reach it as one tree, in its parameter `overrides`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_overrides(**given: Any) -> None:
            if None not in (given.get("risk"), given.get("max_lots")):
                raise UserError("--risk and --max-lots are two ways to set the size. Keep one.")
            overrides: Tree = {}
            for name, setting in settings.items():
                table, _, key = setting.path.rpartition(".")
                value = setting.read(given.pop(name))
                branch = overrides.setdefault(table, {}) if table else overrides
                branch[key] = value.date() if isinstance(value, datetime) else value
            command(overrides=overrides, **given)

        own = [one for one in signature(command).parameters.values() if one.name != "overrides"]
        added = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=setting.option)
            for name, setting in settings.items()
        ]
        vars(with_overrides)["__signature__"] = Signature([*own, *added])
        with_overrides.__annotations__ = {one.name: one.annotation for one in (*own, *added)}
        return with_overrides

    return decorate


def settings(preset: str | None, config: Path | None, overrides: Tree, *bars: Path) -> "Settings":
    from sacmt5.steps.settings import load_settings

    require_config_fits(config, overrides, *bars)
    return load_settings(preset, config, **overrides)


def require_config_fits(config: Path | None, overrides: Tree, *bars: Path) -> None:
    """A run's config.toml names its symbol. Unchecked, it would trade gold on EURUSD's terms."""
    from sacmt5.steps.settings import load_settings

    if not config or not (own := load_settings(config=config).symbol):
        return
    if other := other_market(own, overrides, *bars):
        raise UserError(
            f"{config} is for {own}, and these bars are {other}. In a copy of it, delete the "
            "symbol, and whatever under [costs] and [contract] belongs to that symbol. "
            f'If the bars really are {own}, pass --symbol "{own}".'
        )


def other_market(own: str, overrides: Tree, *bars: Path) -> str | None:
    from sacmt5.history.load import symbol_of
    from sacmt5.history.markets import identify

    named = overrides.get("symbol")
    # A name such as BARS_H1.csv may be no symbol at all, so only a known one counts against it.
    shown = [symbol for symbol in map(symbol_of, bars) if symbol and identify(symbol).known]
    others = [named] if named else shown
    return next((one for one in others if identify(one).market != identify(own).market), None)

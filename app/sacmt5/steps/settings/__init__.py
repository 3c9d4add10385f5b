"""Every setting of a run: the defaults, then a preset, then a file, then single overrides."""

import tomllib
from collections.abc import Sequence
from datetime import date
from importlib import resources
from pathlib import Path
from typing import Annotated, Any

import tomli_w
from pydantic import BeforeValidator, Field, NonNegativeInt, ValidationError

from sacmt5.agent.settings import AgentSettings
from sacmt5.errors import UserError
from sacmt5.history.timeframes import TimeframeName
from sacmt5.inputs.spec import symbol_named
from sacmt5.market.costs import RIVALS, Costs
from sacmt5.market.rules import Rules
from sacmt5.record import Record
from sacmt5.sac.settings import SacSettings
from sacmt5.steps.settings.cutoff import Cutoff, marks_of_old_run

Tree = dict[str, Any]
Terms = dict[str, bool | int | float | str]

MAX_NESTING = 20


def _upper(value: object) -> object:
    return value.strip().upper() if isinstance(value, str) else value


def _text(value: object) -> object:
    return str(value).strip() if isinstance(value, str | Path) else value


def names_a_model(policy: str | None) -> bool:
    return policy is not None and policy.lower().endswith(".onnx")


class SymbolSettings(Record):
    clock: str | None = None
    contract: Terms = Field(default_factory=dict)
    costs: dict[str, float] = Field(default_factory=dict)


class Settings(Record):
    seed: NonNegativeInt = 0
    """The same seed and bars give the same run."""
    symbol: str | None = None
    """Unset, it comes from the pulled folder or the file's name."""
    timeframe: Annotated[TimeframeName | None, BeforeValidator(_upper)] = None
    """How often the policy decides. Unset, it is H1, or the bars' own where they are longer."""
    from_date: date | None = None
    """The first day used, on the standard clock."""
    to_date: date | None = None
    """The last day used."""
    clock: str | None = None
    """The clock that the file is written in. Unset, it is read from the bars."""
    with_symbols: tuple[str, ...] = ()
    """The other symbols that `--with` must give. A run writes down those that it read."""
    with_clocks: dict[str, str] = Field(default_factory=dict)
    """The clocks of their files, by symbol, where the bars don't show them."""
    day_first: bool | None = None
    """How to read a date such as 01/02/2024, where the file doesn't show it."""
    test_share: float | None = Field(default=None, ge=0.05, le=0.9)
    """Of the bars, at the end. Unset, it is about four fifths, or a third with `walk_forward`."""
    walk_forward: int | None = Field(default=None, ge=0, le=100)
    """Learn again before each of this many slices of the test. Unset, it learns again yearly."""
    policy: Annotated[str | None, BeforeValidator(_text)] = Field(default=None, min_length=1)
    """A rule, a baseline's name or an ONNX file, to be judged and exported. Unset, SAC learns."""
    features: dict[str, str] = Field(default_factory=dict)
    """Inputs of your own: an expression for each name."""
    contract: Terms = Field(default_factory=dict)
    """Terms of the symbol that replace those pulled or assumed."""
    symbols: dict[str, SymbolSettings] = Field(default_factory=dict)
    """By symbol, what one of a basket has in place of the rest's."""
    costs: Costs = Costs()
    rules: Rules = Rules()
    agent: AgentSettings = AgentSettings()
    sac: SacSettings = SacSettings()
    money_currency: str | None = None
    """Written by a run. The currency of its deposit and commission, which no other may take."""
    cutoff: Cutoff | None = None
    """Written by a run. It marks `to_date` as that run's, which newer bars are not held to."""

    @property
    def inherits_to_date(self) -> bool:
        return self.cutoff is not None and self.cutoff.to_date == self.to_date

    def changed(self, **overrides: Any) -> "Settings":
        """A copy, as in `changed(seed=1, rules={"max_lots": 0.5})`. None changes nothing."""
        tree = self.model_dump(exclude={"cutoff"} if overrides.get("to_date") else None)
        if isinstance(costs := overrides.get("costs"), dict):
            tree["costs"] |= _displaced(costs)
        for symbol, own in tree["symbols"].items():
            for name in _displaced(_table(overrides, "symbols", symbol, "costs")):
                own["costs"].pop(name, None)
        if (
            isinstance(rules := overrides.get("rules"), dict)
            and rules.get("risk_percent") is not None
        ):
            tree["rules"]["max_lots"] = None
        try:
            return Settings.model_validate(_merged(tree, overrides))
        except ValidationError as error:
            faults = "; ".join(map(_fault, error.errors()))
            raise UserError(f"{faults}. The settings are listed in docs/settings.md.") from error

    def of_symbol(self, symbol: str) -> "Settings":
        name = symbol_named(symbol, list(self.symbols))
        return self.changed(**self.symbols[name].model_dump()) if name else self

    def require_symbols_among(self, symbols: Sequence[str]) -> None:
        if unknown := [name for name in self.symbols if not symbol_named(name, symbols)]:
            raise UserError(
                f"The settings have [symbols.{unknown[0]}], and the bars are {', '.join(symbols)}. "
                "Correct the name, or take that table out."
            )

    def with_config(self, path: Path) -> "Settings":
        settings = self.changed(**read_toml(path))
        if settings.policy != self.policy and names_a_model(settings.policy):
            settings = settings.changed(policy=path.parent / str(settings.policy))
        marks = marks_of_old_run(path, settings.to_date).items()
        return settings.changed(**{name: old for name, old in marks if not getattr(settings, name)})

    def require_money_in(self, currency: str) -> None:
        if self.money_currency not in (None, currency):
            raise UserError(
                f"The deposit and commission in --config are in {self.money_currency}, and this "
                f"account is in {currency}. In a copy of the file, convert them, and put "
                f'money_currency = "{currency}" on its first line, in place of any other.'
            )

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump(exclude_none=True))


DEFAULTS = Settings()


def load_settings(
    preset: str | None = None, config: Path | str | None = None, **overrides: Any
) -> Settings:
    settings = DEFAULTS
    if preset is not None:
        files = (resources.files("sacmt5.steps.settings") / "presets").iterdir()
        presets = {file.name.removesuffix(".toml"): file for file in files}
        if preset not in presets:
            raise UserError(f"There is no preset {preset!r}. Use {' or '.join(sorted(presets))}.")
        settings = settings.changed(**tomllib.loads(presets[preset].read_text("utf-8")))
    if config is not None:
        settings = settings.with_config(Path(config))
    return settings.changed(**overrides)


def read_toml(path: Path) -> Tree:
    if not path.is_file():
        raise UserError(f"There is no settings file {path}. Check the path.")
    try:
        tree = tomllib.loads(path.read_text("utf-8-sig"))
        _require_shallow(tree)
        tree.pop("refit", None)  # Format 1's config.toml has it. Every run now ends in a refit.
    except UnicodeDecodeError as error:
        raise UserError(
            f"{path} is not UTF-8 text, as TOML must be. Save it again with the encoding UTF-8."
        ) from error
    except ValueError as error:
        raise UserError(f"{path} is not valid TOML: {error}. Correct that line.") from error
    except RecursionError:
        raise UserError(
            f"{path} nests its tables or lists over {MAX_NESTING} deep, and no setting does. "
            "The settings are listed in docs/settings.md."
        ) from None
    return tree


def _require_shallow(value: object, depth: int = 0) -> None:
    """The parser takes a.b.c to any depth, which would overflow whatever walks it later."""
    if depth > MAX_NESTING:
        raise RecursionError
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            _require_shallow(inner, depth + 1)


def _displaced(costs: Tree) -> Tree:
    """The earlier costs that these set in another way."""
    given = {name for name, value in costs.items() if value is not None}
    if given >= {"spread_points", "spread_bp"}:
        raise UserError("The spread is given both in points and in basis points. Keep one.")
    ways = [way for one, other in RIVALS for way in ((one, other), (other, one))]
    return {name: None for new, old in ways if given >= set(new) for name in old}


def _table(tree: Tree, *path: str) -> Tree:
    """Empty where there is none. Validation names anything else that stands there."""
    for name in path:
        tree = inner if isinstance(inner := tree.get(name), dict) else {}
    return tree


def _merged(tree: Tree, changes: Tree) -> Tree:
    merged = dict(tree)
    for name, value in changes.items():
        if isinstance(value, dict) and isinstance(tree.get(name), dict):
            merged[name] = _merged(tree[name], value)
        elif value is not None:
            merged[name] = value
    return merged


def _fault(error: Any) -> str:
    name = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        return f"There is no setting {name}"
    return f"The setting {name} can't be {error['input']!r}: {error['msg'].lower()}"

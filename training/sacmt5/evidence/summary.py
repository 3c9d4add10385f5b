"""A run's summary: the judgement, and what was judged."""

from datetime import date, datetime
from typing import Any, Literal, Self

from pydantic import Field, computed_field, model_validator

from sacmt5.evidence.evaluation import Evaluation, Metrics, Performance, Share
from sacmt5.export.runtime import Signature
from sacmt5.history.clock import Clock
from sacmt5.history.contract import Contract
from sacmt5.inputs.spec import FORMAT_1, InputSpec
from sacmt5.market.costs import Costs
from sacmt5.market.dips import ROLLOVER_HOURS, Guards, Hours
from sacmt5.market.rates import RatePath
from sacmt5.market.rules import Rules
from sacmt5.market.sizing import WHOLE_RISK, Sizes
from sacmt5.record import Record

MATTERS_FROM = 3.0


class Period(Record):
    """The opening times of its first and last bars, on the standard clock."""

    first: datetime
    last: datetime
    bars: int


class Idea(Record):
    """What the screen made of a user's feature, or of another symbol's built-in ones."""

    mattered: bool
    evidence: float
    """The size of its effect in standard errors, after the screen's doubt has shrunk it."""
    share: float
    """Of the forecast's variance."""


class FoldSummary(Record):
    """The weights that trade from one day until the next fold's."""

    first_day: date
    learned_bars: int
    """All those before that day."""
    trust: float
    """The share of its usual size that the evidence allowed, 0..1."""
    mean_lots: float
    """Its mean size on held-out learning bars, summed over the symbols. At 0 it is flat."""
    validation_sharpe: float
    """On those bars, after costs."""
    signals: dict[str, float]
    """The inputs that it mostly trades on, with their shares."""
    effects: dict[str, dict[str, float]] = Field(default_factory=dict)
    """In a basket, each of those on each symbol: 1 at the strongest, and negative if reversed."""
    ideas: dict[str, Idea] = Field(default_factory=dict)
    test: Metrics | None
    """What it made. The last fold starts after the bars, and has none."""


class PolicySource(Record):
    """What `--policy` named."""

    kind: Literal["rule", "baseline", "model"]
    text: str
    """The expression, the baseline's name, or the file's."""
    first_day: date | None
    """Before it the policy is flat, since it learned from those days."""


class SymbolSummary(Record):
    """One traded symbol's terms and sizes, and what it made."""

    contract: Contract
    costs: Costs
    clock: Clock
    """That of its bars."""
    inputs: InputSpec = FORMAT_1
    sizes: Sizes = WHOLE_RISK
    rate_path: RatePath = ()
    first_day: date | None = None
    """Before it the models are flat on this symbol."""
    tested_steps: int | None = None
    """In a usual full position. Format 1 has none."""
    bars_sha256: str
    test: Performance
    share: Share = Share(profit=1, costs=1, risk=1)


class Summary(Evaluation):
    """`summary.json`: the judgement, and all that it takes to deploy the models."""

    format: Literal[1, 2] = 2
    name: str
    """Unique to the models, and a valid MQL5 identifier, such as EURUSD_3fa9c2d1."""
    label: str
    """The run's symbol, or a word for its basket. The models' files are named by it."""
    simulated: bool
    refit: bool = False
    """Of format 1: the models learned from the test bars too, so the verdict is of the method."""
    learned: Period
    """The bars that the models learned from. They have seen nothing later."""
    tested: Period
    folds: tuple[FoldSummary, ...] = ()
    """Each day is traded with weights learned before it. Format 1 has one set for any day."""
    policy: PolicySource | None = None
    """Unset where SAC learned it."""
    ideas: dict[str, Idea] = Field(default_factory=dict)
    """The last fold's, by the name of the feature or the symbol."""
    symbols: tuple[SymbolSummary, ...] = Field(min_length=1)
    rules: Rules
    guarded_hours: Hours = ROLLOVER_HOURS
    """When the bid dips, and the models don't trade. Format 1 had no others."""
    later_guards: Guards = ()
    notes: tuple[str, ...]
    """What was repaired, assumed or worth knowing, in plain sentences."""
    models: dict[str, Signature]
    models_sha256: str
    earlier_models_sha256: tuple[str, ...] = ()
    """Of the same policy as other releases exported it. Their EAs' journals still reconcile."""
    versions: dict[str, str]

    @model_validator(mode="before")
    @classmethod
    def _with_symbols(cls, stored: Any) -> Any:
        """The first symbol's terms also stand at the top, which is all that format 1 has."""
        if not isinstance(stored, dict):
            return stored
        first = {name: stored[name] for name in cls.model_computed_fields if name in stored}
        rest = {name: value for name, value in stored.items() if name not in first}
        if "symbols" in stored:
            return rest
        return {
            "symbols": [first | {"test": rest["test"]}],
            "label": first["contract"]["symbol"],
            **rest,
        }

    @computed_field  # type: ignore[prop-decorator]
    @property
    def contract(self) -> Contract:
        return self.symbols[0].contract

    @computed_field  # type: ignore[prop-decorator]
    @property
    def costs(self) -> Costs:
        return self.symbols[0].costs

    @computed_field  # type: ignore[prop-decorator]
    @property
    def clock(self) -> Clock:
        return self.symbols[0].clock

    @computed_field  # type: ignore[prop-decorator]
    @property
    def inputs(self) -> InputSpec:
        return self.symbols[0].inputs

    @computed_field  # type: ignore[prop-decorator]
    @property
    def bars_sha256(self) -> str:
        return self.symbols[0].bars_sha256

    @property
    def is_basket(self) -> bool:
        return len(self.symbols) > 1

    def with_terms(self, **terms: Any) -> Self:
        """With these fields changed on every symbol."""
        symbols = tuple(symbol.model_copy(update=terms) for symbol in self.symbols)
        return self.model_copy(update={"symbols": symbols})

    @property
    def first_day(self) -> date | None:
        """Before it the models are flat."""
        if self.policy:
            return self.policy.first_day
        return self.folds[0].first_day if self.folds else None

    @property
    def trades_learned_bars(self) -> bool:
        """Only the models of format 1 do."""
        return not (self.folds or self.policy)

    @property
    def all_models_sha256(self) -> tuple[str, ...]:
        return self.models_sha256, *self.earlier_models_sha256

"""Each fold's bars, made ready for the learner. Nothing fitted here reads a later bar."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from sacmt5.agent.basis import Basis
from sacmt5.agent.experience import Decisions, decisions
from sacmt5.agent.forecast import Forecast, forecast, realised
from sacmt5.agent.influence import Influence
from sacmt5.agent.observation import Observation
from sacmt5.agent.preprocessor import Preprocessor, network_inputs
from sacmt5.agent.screen import SIGNALS, Findings, Screen, fit_screen
from sacmt5.agent.settings import AgentSettings
from sacmt5.agent.sums import Sums
from sacmt5.inputs.spec import Singles
from sacmt5.market.dips import Hours
from sacmt5.market.feature_history import feature_history, usual_volatility
from sacmt5.market.features import Features
from sacmt5.market.market import CostRates, Market

BARS_AT_ONCE = 8192


@dataclass(frozen=True, kw_only=True, eq=False)
class TrainingSet:
    """One fold's."""

    settings: AgentSettings
    guarded_hours: Hours
    decisions: Decisions
    blocks: NDArray[np.int64]
    """At each decision, the member that never learns from it."""
    screen: Screen | None
    inputs: Singles
    """The networks': shape (members, decisions, n)."""
    volatility: Singles
    """Up to the next decision."""
    hours: NDArray[np.int64]
    forecast: Forecast
    input_shares: dict[str, float]
    ideas: dict[str, Influence]
    years: float
    capacity: int
    """More than the decisions of any fold."""

    @cached_property
    def observation(self) -> Observation:
        """At each decision, with its own charges."""
        scale, risk_aversion = self.forecast.reward_scale, self.settings.risk_aversion
        return Observation(
            inputs=self.inputs,
            volatility=self.volatility[None, :, None],
            cost_rates=CostRates(*(scale * rate for rate in self.decisions.cost_rates)),
            risk_aversion=np.array(self.forecast.risk_scale * risk_aversion, np.float32),
            held=0.0,
        )

    @property
    def preprocessor(self) -> Preprocessor:
        by_hour = pd.DataFrame(self.observation.cost_rates._asdict()).groupby(self.hours).mean()
        usual = by_hour.reindex(range(24)).fillna(by_hour.median()).to_numpy(np.float32)
        return Preprocessor(usual, self.screen, self.observation.risk_aversion)


class TrainingSets:
    """Keeps the features and the screen's sums from each fold to the next.

    The features are scaled on the first fold's learning bars, which end at `first_end_bar`.
    """

    def __init__(self, market: Market, first_end_bar: int, settings: AgentSettings) -> None:
        self.market, self.settings, self.basis = market, settings, Basis(market.inputs)
        self.usual_volatility = usual_volatility(market, first_end_bar)
        self.features = feature_history(market, self.usual_volatility)
        """At every bar of the market, later ones too. Each row depends on its own past alone."""
        self._block_bars = (first_end_bar - market.first_bar) / settings.members
        self._guarded_hours: Hours | None = None

    def until(self, end_bar: int) -> TrainingSet:
        """Ask for the folds in order."""
        if (guarded_hours := self.market.guarded_hours_after(end_bar)) != self._guarded_hours:
            self._start_again(guarded_hours)
        found, bars = self._decisions.before(end_bar), self.market.bars
        members = self.settings.members
        blocks = ((found.bar - self.market.first_bar) // self._block_bars).astype(int) % members
        volatility = self.features.volatility[found.bar, 0] * np.sqrt(found.bars_held, dtype="f")
        findings = None
        if self.settings.kind == "band":
            findings = self._screened(found.profit.astype(np.float32) / volatility, blocks)
        screen = findings.screen if findings else None
        inputs = self._inputs(screen, len(blocks))
        signal = inputs[..., :SIGNALS].sum(axis=-1)
        return TrainingSet(
            settings=self.settings,
            guarded_hours=guarded_hours,
            decisions=found,
            blocks=blocks,
            screen=screen,
            inputs=inputs,
            volatility=volatility,
            hours=self.features.hour[found.bar, 0].astype(int),
            forecast=forecast(findings, signal, volatility, found) if findings else realised(found),
            input_shares=findings.shares if findings else {},
            ideas=findings.ideas if findings else {},
            years=(bars.time[found.bar[-1]] - bars.time[found.bar[0]]) / np.timedelta64(8766, "h"),
            capacity=len(bars),
        )

    def observation(self, preprocessor: Preprocessor, bars: range) -> Observation:
        seen = Features(*(field[bars.start : bars.stop] for field in self.features))
        return preprocessor.observation(seen, self._columns_at(np.array(bars)), None)

    def _start_again(self, guarded_hours: Hours) -> None:
        """Other guarded hours make other decisions, on the earlier bars too."""
        self._guarded_hours, typical = guarded_hours, float(self.usual_volatility.mean())
        self._decisions = decisions(self.market.guarding(guarded_hours), typical_volatility=typical)
        self._columns = self._columns_at(self._decisions.bar)
        self._sums = Sums(self.basis, self.settings.members)

    def _screened(self, scores: Singles, blocks: NDArray[np.int64]) -> Findings:
        new = slice(self._sums.rows, len(scores))
        with threadpool_limits(1, "blas"):  # Else the rounding depends on the number of cores.
            self._sums.add(self._columns[:, new], scores[new], blocks[new])
            return fit_screen(self.basis, self._sums, self._columns[:, : len(scores)])

    def _columns_at(self, bars: NDArray[np.int64]) -> Singles:
        columns = np.empty((len(self.basis.centre), len(bars)), np.float32)
        for part in _parts(len(bars)):
            seen = Features(*(field[bars[part]] for field in self.features))
            columns[:, part] = (np.asarray(self.basis(seen)) - self.basis.centre).T
        return columns

    def _inputs(self, screen: Screen | None, count: int) -> Singles:
        inputs = []
        for part in _parts(count):
            seen = Features(*(field[self._decisions.bar[part]] for field in self.features))
            inputs.append(network_inputs(screen, seen, self._columns[:, part]))
        return np.concatenate(inputs, axis=1)


def prepare(market: Market, end_bar: int, settings: AgentSettings) -> TrainingSet:
    """For a single split."""
    return TrainingSets(market, end_bar, settings).until(end_bar)


def _parts(count: int) -> list[slice]:
    return [
        slice(first, min(first + BARS_AT_ONCE, count)) for first in range(0, count, BARS_AT_ONCE)
    ]

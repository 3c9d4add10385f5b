"""Each fold's bars, made ready for the learner. Nothing fitted here reads a later bar."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from sacmt5.agent.basis import basis_of
from sacmt5.agent.experience import Decisions, mean_ahead
from sacmt5.agent.forecast import Forecast, forecast, realised
from sacmt5.agent.influence import Influence, Source
from sacmt5.agent.observation import Observation
from sacmt5.agent.preprocessor import Preprocessor
from sacmt5.agent.screen import SIGNALS, Findings, Screen, fit_screen
from sacmt5.agent.settings import AgentSettings
from sacmt5.agent.sums import held_out
from sacmt5.agent.symbol_set import SymbolSet
from sacmt5.backend import tf
from sacmt5.history.bars import Floats, Times
from sacmt5.inputs.spec import Singles
from sacmt5.market.market import CostRates
from sacmt5.market.portfolio import Portfolio, Spread, correlations

MOST_DECISIONS = 100_000
"""The screen sums every bar. The networks learn its forecast, for which stretches are enough."""
SAMPLED_ROWS = 8192
"""Enough to tell how alike two terms are."""
USUAL_HOURLY_SWAP = 0.003
"""In a typical bar's moves: 2% a year, on a volatility of 8%."""


@dataclass(frozen=True, kw_only=True, eq=False)
class TrainingSet:
    """One fold's."""

    settings: AgentSettings
    by_risk: bool
    decisions: Decisions
    """One symbol's after another's."""
    share: float
    """Of all the fold's decisions, those that are here."""
    blocks: NDArray[np.int64]
    """At each decision, the member that never learns from it."""
    hours: NDArray[np.int64]
    screen: Screen | None
    relative_costs: Singles
    hour_factors: Singles
    volatility: Singles
    """At each decision, with those factors."""
    inputs: Singles
    """The networks': shape (members, decisions, n)."""
    forecast: Forecast
    sources: dict[str, Source]
    ideas: dict[str, Influence]
    correlation: Floats
    """Of the symbols' returns."""
    years: float
    capacity: int
    """More than the decisions of any fold."""

    @cached_property
    def observation(self) -> Observation:
        """At each decision, with its own charges. Money is that of one decision of a step."""
        scale, stride = self.forecast.reward_scale, self.forecast.stride
        *of_trades, swap_long, swap_short = self.decisions.cost_rates
        rates = (
            *(rate / stride for rate in of_trades),
            *mean_ahead(np.array([swap_long, swap_short]), stride),
        )
        return Observation(
            inputs=self.inputs,
            volatility=self.volatility[None, :, None],
            cost_rates=CostRates(*(scale * rate for rate in rates)),
            risk_aversion=np.array(
                self.forecast.risk_scale * self.settings.risk_aversion, np.float32
            ),
            held=0.0,
        )

    @property
    def profit(self) -> Floats:
        """What the members learn from, in the same unit."""
        expected, benefit, scale = self.forecast[:3]
        return mean_ahead(scale * benefit * expected * self.volatility, self.forecast.stride)

    @cached_property
    def moments(self) -> NDArray[np.intp]:
        """At each decision, the index of its time."""
        return np.unique(self.decisions.time, return_inverse=True)[1]

    @property
    def preprocessor(self) -> Preprocessor:
        rates, symbols = pd.DataFrame(self.observation.cost_rates._asdict()), len(self.correlation)
        by_hour = rates.groupby(24 * self.decisions.symbol + self.hours).mean()
        usual = by_hour.reindex(range(24 * symbols)).fillna(by_hour.median()).to_numpy(np.float32)
        return Preprocessor(
            usual.reshape(symbols, 24, -1),
            self.relative_costs,
            self.hour_factors,
            self.screen,
            self.observation.risk_aversion,
        )


class TrainingSets:
    """Keeps the features and the screen's sums from each fold to the next.

    Each symbol joins at the fold of its own one of `first_days`, and is scaled on the bars before.
    """

    def __init__(
        self,
        markets: Portfolio,
        first_days: Sequence[date],
        settings: AgentSettings,
        spread: Spread = map,
    ) -> None:
        self.markets, self.settings, self._basis = (
            markets,
            settings,
            basis_of(markets[0].inputs.layout),
        )
        members = [settings.members] * len(markets)
        self.symbols: list[SymbolSet] = list(spread(SymbolSet, markets, first_days, members))
        self._origin = min(market.bars.time[market.first_bar] for market in markets)
        self._block_span = (np.datetime64(min(first_days), "s") - self._origin) / settings.members

    def until(self, day: date) -> TrainingSet:
        """Ask for the folds in order."""
        whole = [one.decisions_before(day) for one in self.symbols]
        total, correlation = sum(len(one.bar) for one in whole), correlations(self.markets, day)
        findings = self._screened(whole, correlation) if self.settings.kind == "band" else None
        # The same last days of each block, for every symbol.
        phases = (self._in_blocks(one.time.astype("datetime64[D]")) % 1 for one in whole)
        parts = [
            one.at(phase >= 1 - MOST_DECISIONS / total)
            for one, phase in zip(whole, phases, strict=True)
        ]
        found = tf.nest.map_structure(lambda *each: np.concatenate(each), *parts)
        screen, costs = findings.screen if findings else None, self._relative_costs(whole)
        pairs = [
            (one, part.bar) for one, part in zip(self.symbols, parts, strict=True) if len(part.bar)
        ]
        inputs = np.concatenate([one.inputs(screen, costs, bars) for one, bars in pairs], axis=1)
        span = np.ptp(np.concatenate([one.time for one in whole])) / np.timedelta64(8766, "h")
        share = len(found.bar) / total
        expected = (
            forecast(findings, inputs[..., :SIGNALS].sum(-1), found)
            if findings
            else realised(found)
        )
        factors = np.stack(
            [
                one.hour_factors(part, expected.horizon)
                for one, part in zip(self.symbols, whole, strict=True)
            ]
        )
        hours = np.concatenate([one.features.hour[bars, 0] for one, bars in pairs]).astype(int)
        volatility = np.concatenate([one.features.volatility[bars, 0] for one, bars in pairs])
        return TrainingSet(
            settings=self.settings,
            by_risk=self.markets[0].rules.max_lots is None,
            decisions=found,
            share=share,
            blocks=self._blocks(found.time),
            hours=hours,
            hour_factors=factors,
            volatility=volatility * factors[found.symbol, hours] if findings else found.volatility,
            screen=screen,
            relative_costs=costs,
            inputs=inputs,
            forecast=expected,
            sources=findings.sources if findings else {},
            ideas=findings.ideas if findings else {},
            correlation=correlation,
            years=span * share,
            capacity=max(
                min(sum(len(one.bars) for one in self.markets), MOST_DECISIONS), len(found.bar)
            ),
        )

    def _in_blocks(self, times: Times) -> Floats:
        return np.asarray((times - self._origin) / self._block_span)

    def _blocks(self, times: Times) -> NDArray[np.int64]:
        """Periods of time, so that no symbol shows a member what another held out."""
        return np.asarray(self._in_blocks(times).astype(int) % self.settings.members)

    def _screened(self, whole: list[Decisions], correlation: Floats) -> Findings:
        times = np.unique(np.concatenate([one.time for one in whole]))
        times = times[np.linspace(0, len(times) - 1, SAMPLED_ROWS // len(whole)).astype(int)]
        sample = np.zeros((len(self._basis.centre), len(whole), len(times)), np.float32)
        with threadpool_limits(1, "blas"):  # Else the rounding depends on the number of cores.
            for index, (symbol, found) in enumerate(zip(self.symbols, whole, strict=True)):
                symbol.sum_up(found, self._blocks(found.time))
                if (has_bar := np.isin(times, found.time)).any():
                    bars = found.bar[np.searchsorted(found.time, times[has_bar])]
                    sample[:, index, has_bar] = symbol.columns(bars).T
            evidence = held_out([symbol.sums for symbol in self.symbols])
            return fit_screen(self._basis, evidence, sample, correlation)

    def _relative_costs(self, whole: list[Decisions]) -> Singles:
        """See `Preprocessor`. A symbol that has yet to join is given the mean."""
        usual_swap = USUAL_HOURLY_SWAP * np.sqrt(self._basis.hours_a_decision)
        costs = np.full((len(whole), 3), np.nan)
        for row, symbol, found in zip(costs, self.symbols, whole, strict=True):
            if len(found.bar):
                spread, commission, _, *swaps = found.cost_rates
                regime = symbol.features.regime[found.bar, 0]
                row[0] = np.log(np.mean((spread + commission) * regime) + 1e-4)
                row[1:] = np.mean(swaps, axis=1) / usual_swap
        return np.asarray(np.nan_to_num(costs - np.nanmean(costs, axis=0)).clip(-6, 6), np.float32)

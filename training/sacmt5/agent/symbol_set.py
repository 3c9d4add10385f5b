"""One symbol's features, decisions and sums, which serve every fold."""

from collections.abc import Iterator
from datetime import date

import numpy as np
from numpy.typing import NDArray

from sacmt5.agent.basis import Basis
from sacmt5.agent.experience import Decisions, decisions
from sacmt5.agent.observation import Observation
from sacmt5.agent.preprocessor import Preprocessor, network_inputs
from sacmt5.agent.screen import Screen
from sacmt5.agent.sums import Sums
from sacmt5.inputs.spec import Singles
from sacmt5.market.dips import Hours
from sacmt5.market.feature_history import feature_history, usual_volatility
from sacmt5.market.features import Features
from sacmt5.market.market import Market

BARS_AT_ONCE = 4096

Indices = NDArray[np.int64]


class SymbolSet:
    def __init__(self, market: Market, first_day: date, basis: Basis, members: int) -> None:
        self.market, self._first_day, self._basis, self._members = market, first_day, basis, members
        self.usual_volatility = usual_volatility(market, market.first_bar_from(first_day))
        self.features = feature_history(market, self.usual_volatility)
        """At every bar of the market, later ones too. Each row depends on its own past alone."""
        self._start_again(market.guarded_hours)

    def decisions_before(self, day: date) -> Decisions:
        """None until the symbol has joined."""
        if (guarded_hours := self.market.guarded_hours_on(day)) != self._guarded_hours:
            self._start_again(guarded_hours)
        return self._decisions.before(
            self.market.first_bar_from(day) if self._first_day <= day else 0
        )

    def sum_up(self, found: Decisions, blocks: Indices) -> None:
        """Add those that the sums lack."""
        for first in range(self.sums.rows, len(blocks), BARS_AT_ONCE):
            part = found.at(rows := slice(first, first + BARS_AT_ONCE))
            scores = part.profit.astype(np.float32) / part.volatility
            self.sums.add(self.columns(part.bar), scores, blocks[rows])

    def seen(self, bars: Indices) -> Features:
        return Features(*(field[bars] for field in self.features))

    def columns(self, bars: Indices) -> Singles:
        """The basis's, centred: shape (bars, columns)."""
        return np.asarray(self._basis(self.seen(bars)) - self._basis.centre)

    def inputs(self, screen: Screen | None, relative_costs: Singles, bars: Indices) -> Singles:
        """The networks': shape (members, bars, n)."""
        inputs = (
            network_inputs(screen, relative_costs, *part) for part in self._parts(screen, bars)
        )
        return np.concatenate(list(inputs), axis=1)

    def observations(self, fitted: Preprocessor, bars: Indices) -> Iterator[Observation]:
        return (fitted.observation(*part, held=None) for part in self._parts(fitted.screen, bars))

    def _parts(
        self, screen: Screen | None, bars: Indices
    ) -> Iterator[tuple[Features, Singles | None, int]]:
        for part in np.split(bars, range(BARS_AT_ONCE, len(bars), BARS_AT_ONCE)):
            columns = self.columns(part).T if screen else None
            yield self.seen(part), columns, self.market.inputs.symbol_index

    def _start_again(self, guarded_hours: Hours) -> None:
        """Other guarded hours make other decisions, on the earlier bars too."""
        self._guarded_hours, self.sums = guarded_hours, Sums(self._basis, self._members)
        market = self.market.guarding(guarded_hours)
        self._decisions = decisions(market, self.features, self.usual_volatility)

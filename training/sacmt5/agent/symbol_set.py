"""One symbol's features, decisions and sums, which serve every fold."""

from collections.abc import Iterator
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sacmt5.agent.basis import Basis, basis_of
from sacmt5.agent.experience import Decisions, decisions
from sacmt5.agent.preprocessor import network_inputs
from sacmt5.agent.screen import Screen
from sacmt5.agent.sums import Sums
from sacmt5.backend import Tensor, ops, tf
from sacmt5.history.timeframes import D1
from sacmt5.inputs.spec import Singles
from sacmt5.market.dips import Hours
from sacmt5.market.feature_history import batches, feature_history, usual_volatility
from sacmt5.market.features import Features, columns
from sacmt5.market.market import Market

BARS_AT_ONCE, BARS_A_SUM = 2048, 8192
PATTERN_DECISIONS = 2000
"""Enough to show the hours that a symbol keeps."""

Indices = NDArray[np.int64]


class SymbolSet:
    def __init__(self, market: Market, first_day: date, members: int) -> None:
        self.market, self._first_day, self._members = market, first_day, members
        self.usual_volatility = usual_volatility(market, market.first_bar_from(first_day))
        self.features = feature_history(market, self.usual_volatility)
        """At every bar of the market, later ones too. Each row depends on its own past alone."""
        self._screened = (
            _a_day_old(self.features, market) if _opens_are_doubtful(market) else self.features
        )
        self._guarded_hours: Hours | None = None

    @cached_property
    def _basis(self) -> Basis:
        return basis_of(self.market.inputs.layout)

    def decisions_before(self, day: date) -> Decisions:
        """None until the symbol has joined."""
        if (guarded_hours := self.market.guarded_hours_on(day)) != self._guarded_hours:
            self._start_again(guarded_hours)
        return self._decisions.before(
            self.market.first_bar_from(day) if self._first_day <= day else 0
        )

    def sum_up(self, found: Decisions, blocks: Indices) -> None:
        """Add those that the sums lack."""
        for first in range(self.sums.rows, len(blocks), BARS_A_SUM):
            part = found.at(rows := slice(first, first + BARS_A_SUM))
            scores = part.profit.astype(np.float32) / part.volatility
            self.sums.add(self.columns(part.bar), scores, blocks[rows])

    def hour_factors(self, found: Decisions, horizon: float) -> Singles:
        """For each hour, the usual deviation of the decisions ahead, against its own bar's."""
        recent = found.at(slice(-PATTERN_DECISIONS, None))
        hours, usual = self.features.hour[recent.bar, 0].astype(int), self.usual_volatility
        variance = (usual[hours] * recent.volatility / self.features.volatility[recent.bar, 0]) ** 2
        ahead = pd.Series(variance[::-1]).ewm(alpha=1 / horizon).mean()[::-1]
        by_hour = ahead.groupby(hours).mean().reindex(range(24)).to_numpy()
        return np.asarray(np.nan_to_num(np.sqrt(by_hour) / usual, nan=1), np.float32)

    def columns(self, bars: Indices) -> Singles:
        """The basis's, as the screen is shown them: centred, with shape (bars, columns)."""
        return np.concatenate(
            [_columns(self._basis, seen) for seen in _seen(self._screened, bars)]
        )[: len(bars)]

    def inputs(self, screen: Screen | None, relative_costs: Singles, bars: Indices) -> Singles:
        """The networks': shape (members, bars, n)."""
        fitted = tf.nest.map_structure(tf.constant, screen) if screen else None, relative_costs
        symbol = np.array(self.market.inputs.symbol_index)
        inputs = [
            _inputs(self._basis, *fitted, seen, symbol) for seen in _seen(self.features, bars)
        ]
        return np.concatenate(inputs, axis=1)[:, : len(bars)]

    def _start_again(self, guarded_hours: Hours) -> None:
        """Other guarded hours make other decisions, on the earlier bars too."""
        self._guarded_hours, self.sums = guarded_hours, Sums(self._basis, self._members)
        market = self.market.guarding(guarded_hours)
        self._decisions = decisions(market, self.features, self.usual_volatility)


def _opens_are_doubtful(market: Market) -> bool:
    """A daily bar's open is no price that the EA gets, since it waits for the market to settle."""
    return market.bars.timeframe == D1 and not market.bars.has_asks


def _a_day_old(features: Features, market: Market) -> Features:
    """With yesterday's prices and today's calendar. No noise is shared with today's open, and a
    profit that needs that very price could never get an `edge`.
    """
    of_prices = [column.is_built_on_prices for column in columns(market.inputs)]
    older = np.r_[features.values[:1], features.values[:-1]]
    return features._replace(values=np.where(of_prices, older, features.values))


def _seen(features: Features, bars: Indices) -> Iterator[Features]:
    for batch in batches(bars, BARS_AT_ONCE):
        yield Features(*(field[batch] for field in features))


@tf.function(jit_compile=True, autograph=False)  # type: ignore[untyped-decorator]
def _columns(basis: Basis, seen: Features) -> Tensor:
    return basis(seen) - basis.centre


@tf.function(jit_compile=True, autograph=False)  # type: ignore[untyped-decorator]
def _inputs(
    basis: Basis, screen: Screen | None, relative_costs: Tensor, seen: Features, symbol: Tensor
) -> Tensor:
    return network_inputs(
        screen, relative_costs, seen, ops.transpose(_columns(basis, seen)), symbol
    )

"""The screen's evidence on each term, as sums that a refit only adds the newer bars to."""

import numpy as np
from numpy.typing import NDArray

from sacmt5.agent.basis import HOUR, SLOW, Basis
from sacmt5.history.bars import Floats
from sacmt5.inputs.spec import Singles

LARGEST_SCORE = 5.0


class Sums:
    """Kept apart for each member's block. A term is the product of a column and a partner."""

    def __init__(self, basis: Basis, members: int) -> None:
        # A pair of windows is only another window, and those of the month are too rare to divide.
        self._partners = int((basis.families <= SLOW).sum())
        self._paired = int((basis.families <= HOUR).sum())
        shape = (members, len(basis.families), self._partners)
        self._moments, self._squares = np.zeros(shape), np.zeros(shape)
        self._score_squares, self._rows = np.zeros(members), np.zeros(members)

    @property
    def rows(self) -> int:
        return int(self._rows.sum())

    def add(self, columns: Singles, scores: Singles, blocks: NDArray[np.int64]) -> None:
        """`columns` is (columns, rows), centred. `scores` are next returns over volatility."""
        for block in np.unique(blocks):
            x = np.compress(blocks == block, columns, axis=1)
            y = scores[blocks == block].clip(-LARGEST_SCORE, LARGEST_SCORE)
            self._add_products(self._moments[block], x, x[: self._partners] * y)
            np.square(x, out=x)
            self._add_products(self._squares[block], x, x[: self._partners])
            self._score_squares[block] += y @ y
            self._rows[block] += len(y)

    def held_out(self) -> tuple[Floats, Floats, Floats]:
        """Without each member's own block: each term's z and root mean square, and the rows."""
        moments, squares, score_squares, rows = (
            sums.sum(axis=0) - sums
            for sums in (self._moments, self._squares, self._score_squares, self._rows)
        )
        variance = (score_squares / rows + 1e-12)[:, None, None]
        return (
            moments / np.sqrt(variance * (squares + 1)),
            np.sqrt(squares / rows[:, None, None]),
            rows,
        )

    def _add_products(self, total: Floats, x: Singles, partners: Singles) -> None:
        total[: self._paired] += x[: self._paired] @ partners.T
        total[self._paired :, 0] += x[self._paired :] @ partners[0]

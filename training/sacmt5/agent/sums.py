"""The screen's evidence on each term, as sums that a refit only adds the newer bars to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sacmt5.agent.basis import HOUR, SLOW, Basis
from sacmt5.inputs.spec import Singles

LARGEST_SCORE = 5.0


class Evidence(NamedTuple):
    """Without each member's own block. The leading axes are (members, symbols)."""

    moments: Singles
    """The sum of each term times the next score, which is given a variance of one."""
    squares: Singles
    """The sum of each term's squares."""
    rows: Singles


class Sums:
    """One symbol's, kept apart for each member's block. A term is a column times a partner."""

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
        """`columns` is (rows, columns), centred. `scores` are next returns over volatility."""
        for block in np.unique(blocks):
            x, y = columns[blocks == block], scores[blocks == block]
            y = y.clip(-LARGEST_SCORE, LARGEST_SCORE)
            self._add_products(self._moments[block], x, x[:, : self._partners] * y[:, None])
            np.square(x, out=x)
            self._add_products(self._squares[block], x, x[:, : self._partners])
            self._score_squares[block] += y @ y
            self._rows[block] += len(y)

    def held_out(self) -> Evidence:
        moments, squares, score_squares, rows = (
            (sums.sum(axis=0) - sums).astype(np.float32)
            for sums in (self._moments, self._squares, self._score_squares, self._rows)
        )
        moments /= np.sqrt(score_squares / rows.clip(1) + 1e-12)[:, None, None]
        return Evidence(moments, squares, rows)

    def _add_products(self, total: NDArray[np.float64], x: Singles, partners: Singles) -> None:
        total[: self._paired] += x[:, : self._paired].T @ partners
        total[self._paired :, 0] += partners[:, 0] @ x[:, self._paired :]


def held_out(sums: Sequence[Sums]) -> Evidence:
    return Evidence(
        *(np.stack(each, axis=1) for each in zip(*map(Sums.held_out, sums), strict=True))
    )

"""A Nash equilibrium of two players, by complementary pivots (Lemke and Howson 1964)."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from eqlearn.analysis.matrices.tableau import exchange
from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.blas import one_blas_thread

_PATHS, _PIVOTS_PER_ACTION = 48, 4
"""The lengths of paths vary widely, so many short tries beat a long one. Later ones get more pivots."""
_MOST_WORK = 10**9
"""No path starts once pivots have updated so many entries."""
_NUDGE, _LEAST_PIVOT, _ROUNDING = 1e-9, 1e-9, 1e-13


@one_blas_thread()
def pivoted(payoffs: Floats, rng: np.random.Generator) -> list[Floats] | None:
    """Each player's strategy in the game `payoffs[player, row, column]`, or None if no path gets there."""
    first, second = (1 + (own - own.min()) / (np.ptp(own) or 1) for own in payoffs)
    for rows, columns in _ends(first, second, rng):
        paid = first @ columns, rows @ second
        if paid[0].max() - rows @ paid[0] + paid[1].max() - columns @ paid[1] <= _ROUNDING:
            return [rows, columns]
    return None


def _ends(first: Floats, second: Floats, rng: np.random.Generator) -> Iterator[list[Floats]]:
    rows, columns = np.split(labels := np.arange(sum(first.shape)), [len(first)])
    work = 0
    for path, dropped in enumerate(rng.choice(labels, _PATHS)):
        if work > _MOST_WORK:
            return
        sides = _Polytope(second.T, rows, columns, rng), _Polytope(first, columns, rows, rng)
        label, turn = dropped, int(dropped >= len(first))
        with suppress(np.linalg.LinAlgError):
            for pivot in range(_PIVOTS_PER_ACTION * len(labels) * (1 + path // 16)):
                work += first.size
                if (label := sides[(turn + pivot) % 2].enter(label)) == dropped:
                    yield [side.strategy() for side in sides]
                    break


class _Polytope:
    """The x >= 0 with `matrix @ x <= 1`. The limits are nudged apart, so that ties cause no cycles."""

    def __init__(self, matrix: Floats, own: Integers, others: Integers, rng: np.random.Generator) -> None:
        self._matrix, self._own, self._others = matrix, own, others
        self._tableau = np.column_stack([matrix, 1 + _NUDGE * rng.random(len(matrix)), np.ones(len(matrix))])
        self._labels = np.concatenate([own, others])
        self._zero, self._basic = np.split(self._labels, [len(own)])

    def enter(self, label: int) -> int:
        """Let the variable with this label grow, and return the label of the one that falls to 0."""
        tableau, column = self._tableau, int((self._zero == label).argmax())
        rates = tableau[:, column]
        if not len(falling := np.flatnonzero(rates > _LEAST_PIVOT)):
            raise np.linalg.LinAlgError("rounding has lost the path")
        exchange(tableau, self._labels, falling[(tableau[falling, -2] / rates[falling]).argmin()], column)
        return int(self._zero[column])

    def strategy(self) -> Floats:
        """The vertex, worked out afresh for the true limits."""
        played, tight = np.isin(self._own, self._basic), np.isin(self._others, self._zero)
        mix = np.zeros(len(played))
        mix[played] = np.linalg.solve(self._matrix[np.ix_(tight, played)], np.ones(tight.sum())).clip(0)
        return np.asarray(mix / (mix.sum() or np.nan))

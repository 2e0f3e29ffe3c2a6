"""The set of all a player's optimal strategies in a matrix game."""

import numpy as np

from eqlearn.analysis.matrices.accuracy import ROUNDING, Accuracy
from eqlearn.analysis.matrices.minimax import bordered
from eqlearn.analysis.programs.checked import minimise
from eqlearn.analysis.programs.constraints import Explicit
from eqlearn.analysis.programs.objectives import Metric, RelativeEntropy
from eqlearn.analysis.programs.scaling import largest, rounding, unit
from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.spreads import OUTLIER

_CLEAR = 1e-7
"""A probability or a shortfall above this is not rounding."""
_TOLERANCE = 1e-5
"""Programs keep gains within 2e-8 of a unit, which is at most `OUTLIER` stakes."""
_BALANCINGS, _SMALL_SHARE = 4, 0.05


class OptimalStrategies:
    """The row player's set of optimal strategies, described by one equilibrium `(own, other)`."""

    def __init__(self, payoffs: Floats, own: Floats, other: Floats) -> None:
        centred = payoffs - payoffs[own.argmax(), other.argmax()]
        self._scale = max(Accuracy.of(payoffs, [own, other]).stake, _small_step(centred, payoffs))
        self._matrix, self._own, self._other = centred / min(unit(centred), OUTLIER * self._scale), own, other
        self._payoffs, sizes = payoffs, np.abs(self._matrix)
        earned, self._conceded = self._matrix @ other, own @ self._matrix + ROUNDING * own @ sizes
        # Only best replies to `other` can be played, and all that `other` plays must concede the value.
        self._usable = np.flatnonzero((earned + ROUNDING * sizes @ other > own @ earned - _CLEAR) | (own > 0))
        played = np.flatnonzero(other * np.maximum(sizes[own > 0].max(axis=0), 1) > _CLEAR)
        self.is_single = len(self._usable) == 1 or _has_full_rank(
            bordered(self._matrix, self._usable, played)
        )

    def nearest(self, metric: type[Metric], target: Floats) -> tuple[Floats, bool]:
        """The one that is nearest to `target`, and whether that was verified."""
        return self._minimise(metric(target), slice(None))

    def most_even(self) -> tuple[Floats, bool]:
        """The one with the most entropy, and whether that was verified."""
        count = len(self._usable)
        return self._minimise(RelativeEntropy(np.full(count, 1 / count)), self._usable)

    def _minimise(self, objective: Metric, actions: slice | Integers) -> tuple[Floats, bool]:
        """If outliers defeat the program, the known optimal strategy stands in for its answer."""
        if self.is_single:
            return self._own.copy(), True
        shortfalls, strategy = self._conceded.min() - self._matrix[actions], np.zeros(len(self._own))
        strategy[actions] = minimise(
            lambda coarse: (Explicit(shortfalls / max(largest(shortfalls) * coarse, 1)), objective)
        ).p
        if Accuracy.of(self._payoffs, [strategy, self._other]).error <= _TOLERANCE * self._scale:
            return strategy, True
        return self._own.copy(), False


def _small_step(centred: Floats, payoffs: Floats) -> float:
    """One of the smallest of the `centred` payoffs, rounding aside. Pure play has no other scale."""
    sizes = np.abs(centred)
    steps = sizes[sizes > rounding(payoffs, sizes.max())]
    return float(np.quantile(steps, _SMALL_SHARE, method="lower")) if len(steps) else 1.0


def _has_full_rank(system: Floats) -> bool:
    """Whether the rows are independent. Sizes are balanced first, or an outlier would hide the rest."""
    for _ in range(_BALANCINGS):
        sizes = np.abs(system)
        system = system / np.sqrt(np.outer(sizes.max(axis=1), sizes.max(axis=0)))
    return bool(np.linalg.matrix_rank(system, rtol=1e-9) == len(system))

"""A double oracle for a large matrix whose equilibrium uses few actions, as those of structured games do."""

import numpy as np

from eqlearn.analysis.matrices.tableau import Tableau
from eqlearn.core.arrays import Floats, Integers

_SPREAD = np.arange(50) * 0.6180339887498949 % 1
"""Where the first actions are taken from. A fixed stride could fall in step with the game's structure."""
_REPLIES = 40
_PATIENCE = 3
"""An action that has not been played in this many subgames is dropped, unless it keeps coming back."""
_MOST_SUBGAMES = 25
_MOST_ACTIONS = 450
_CROWDED_SHARE, _CROWDED_SUPPORT = 0.4, 75
"""In a random game every subgame plays about half its actions. Give up if the last few did, at this size."""
_CROWDED_SUBGAMES = 4
_LARGE_SHARE, _NEARLY_HALF = 0.25, 0.45
"""Two are enough if the last holds this share of all actions, and plays nearly half of them."""
_ASTRAY = 1e-2
"""A subgame's own gap is this large only if rounding has defeated the pivots."""


def solve_by_subgames(matrix: Floats, tolerance: float) -> list[Floats] | None:
    """Strategies that no action outside their subgame beats, or None if the subgames grow too large."""
    pools, crowded = [_Pool(actions) for actions in matrix.shape], 0
    for _ in range(_MOST_SUBGAMES):
        rows, columns = (pool.members for pool in pools)
        found = Tableau(matrix[np.ix_(rows, columns)]).advance(20 * (len(rows) + len(columns)))
        if not all(0 < mix.max() < np.inf for mix in found):
            return None
        x, y = (pool.strategy(mix) for pool, mix in zip(pools, found, strict=True))
        earned, conceded = matrix @ y, x @ matrix
        if (within := earned[rows].max() - conceded[columns].min()) > _ASTRAY:
            return None
        if earned.max() - conceded.min() <= within + tolerance:
            return [x, y]
        support, size = np.count_nonzero(x), min(len(rows), len(columns))
        crowded = crowded + 1 if support >= _CROWDED_SHARE * size else 0
        if crowded >= _CROWDED_SUBGAMES and support >= _CROWDED_SUPPORT:
            return None
        if crowded > 1 and size > _LARGE_SHARE * min(matrix.shape) and support >= _NEARLY_HALF * size:
            return None
        pools[0].renew(x, earned)
        pools[1].renew(y, -conceded)
        if min(len(pool.members) for pool in pools) > _MOST_ACTIONS:
            return None
    return None


class _Pool:
    """The actions that one player has in the subgame."""

    def __init__(self, actions: int) -> None:
        self.members: Integers = np.flatnonzero(np.bincount((_SPREAD * actions).astype(np.int64)))
        self._idle, self._entries = np.zeros((2, actions), np.int64)

    def strategy(self, mix: Floats) -> Floats:
        """Probabilities of all actions, from multiples of the members'."""
        strategy = np.zeros(len(self._idle))
        strategy[self.members] = np.maximum(mix, 0)
        strategy /= strategy.sum()
        return strategy

    def renew(self, strategy: Floats, payoffs: Floats) -> None:
        """Drop members that have long been idle, and take in the best replies."""
        self._idle = np.where(strategy > 0, 0, self._idle + 1)
        outside = np.setdiff1d(np.arange(len(payoffs)), self.members, assume_unique=True)
        replies = outside[np.argsort(-payoffs[outside])[:_REPLIES]]
        self._idle[replies] = 0
        self._entries[replies] += 1
        staying = (self._idle < _PATIENCE) | (self._entries > 1)
        self.members = np.append(self.members[staying[self.members]], replies)

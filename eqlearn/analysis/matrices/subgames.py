"""A double oracle for a large matrix whose equilibrium uses few actions, as those of structured games do."""

import numpy as np

from eqlearn.analysis.matrices.tableau import Tableau
from eqlearn.core.arrays import Floats, Integers

_SPREAD = np.arange(50) * 0.6180339887498949 % 1
"""Where the first actions are taken from. A fixed stride could fall in step with the game's structure."""
_LEAST_REPLIES = 20
_PATIENCE = 4
"""An action that has not been played in this many subgames is dropped."""
_MOST_SUBGAMES = 25
_MOST_ACTIONS = 450
_CROWDED_SUPPORT, _CROWDED_SHARE = 80, 0.45
"""A subgame that plays this many actions and this share of its own looks random, and half of all will be needed."""


def solve_by_subgames(matrix: Floats, tolerance: float) -> list[Floats] | None:
    """Strategies that no action outside their subgame beats, or None if the subgames grow too large."""
    pools = [_Pool(actions) for actions in matrix.shape]
    fair = len(matrix) == matrix.shape[1] and np.ptp(matrix[0] + matrix[:, 0]) <= tolerance
    for _ in range(_MOST_SUBGAMES):
        rows, columns = (pool.members for pool in pools)
        found = Tableau(matrix[np.ix_(rows, columns)]).advance(20 * (len(rows) + len(columns)))
        if not all(0 < mix.max() < np.inf for mix in found):
            return None
        x, y = (pool.strategy(mix) for pool, mix in zip(pools, found, strict=True))
        earned, conceded = matrix @ y, x @ matrix
        if earned.max() - conceded.min() <= earned[rows].max() - conceded[columns].min() + tolerance:
            return [x, y]
        # In a symmetric game, either strategy would do for both players.
        if fair:
            for mix, gains, losses in (x, matrix @ x, conceded), (y, earned, y @ matrix):
                if gains.max() - losses.min() <= tolerance:
                    return [mix, mix]
        if np.count_nonzero(x) >= max(_CROWDED_SUPPORT, _CROWDED_SHARE * min(len(rows), len(columns))):
            return None
        pools[0].renew(x, earned)
        pools[1].renew(y, -conceded)
        if min(len(pool.members) for pool in pools) > _MOST_ACTIONS:
            return None
    return None


class _Pool:
    """The actions that one player has in the subgame."""

    def __init__(self, actions: int) -> None:
        self.members: Integers = np.unique((_SPREAD * actions).astype(np.int64))
        self._idle = np.zeros(actions, np.int64)

    def strategy(self, mix: Floats) -> Floats:
        """Probabilities of all actions, from multiples of the members'."""
        strategy = np.zeros(len(self._idle))
        strategy[self.members] = np.maximum(mix, 0)
        return strategy / strategy.sum()

    def renew(self, strategy: Floats, payoffs: Floats) -> None:
        """Drop members that have long been idle, and take in the best replies."""
        self._idle = np.where(strategy > 0, 0, self._idle + 1)
        outside = np.setdiff1d(np.arange(len(payoffs)), self.members, assume_unique=True)
        replies = outside[np.argsort(-payoffs[outside])[: _LEAST_REPLIES + np.count_nonzero(strategy) // 2]]
        self._idle[replies] = 0
        self.members = np.append(self.members[self._idle[self.members] < _PATIENCE], replies)

"""Row generation: where players have many actions, only those that have been best replies are in play."""

import numpy as np

from eqlearn.concepts.deviations import ALWAYS, Deviations
from eqlearn.core.arrays import Floats, Integers, offsets

_FEW_ROWS, _FEW_ACTIONS = 1000, 30
_LEAST_REPLIES = 4


class Subgame:
    """Some actions of each player, at first those in `profiles`. A game with few deviations starts whole.

    Attributes
    ----------
    deviations
        The rows of the whole game that stay among these actions.
    """

    def __init__(self, whole: Deviations, profiles: Integers) -> None:
        self.whole, firsts = whole, offsets(whole.shape)
        self._targets = firsts[whole.players] + whole.actions
        self._sources = np.where(whole.told == ALWAYS, self._targets, firsts[whole.players] + whole.told)
        self._in_play = np.full(firsts[-1], not has_many_actions(whole))
        self._in_play[profiles + firsts[:-1]] = True
        self._select()

    @property
    def is_whole(self) -> bool:
        return self.deviations.count == self.whole.count

    @property
    def actions(self) -> list[Integers]:
        """Those of each player."""
        return list(map(np.flatnonzero, np.split(self._in_play, offsets(self.whole.shape)[1:-1])))

    def widen(self, gains: Floats) -> bool:
        """Bring in the actions with the largest of the whole game's `gains`, and say if any were positive."""
        best, before = np.zeros(len(self._in_play)), self._in_play.sum()
        paying = np.flatnonzero((gains > 0) & ~self._in_play[self._targets])
        np.maximum.at(best, self._targets[paying], gains[paying])
        for player_best, in_play in zip(
            *(np.split(values, offsets(self.whole.shape)[1:-1]) for values in (best, self._in_play)),
            strict=True,
        ):
            ranked = np.argsort(-player_best, kind="stable")[: np.count_nonzero(player_best)]
            # The very best are often nearly the same action, so ranks are spread over all that pay.
            ranks = np.geomspace(1, max(len(ranked), 1), _LEAST_REPLIES + in_play.sum() // 4).astype(np.int64)
            in_play[ranked[ranks[: len(ranked)] - 1]] = True
        self._select()
        return bool(self._in_play.sum() > before)

    def _select(self) -> None:
        self.deviations = self.whole.only(self._in_play[self._targets] & self._in_play[self._sources])


def has_many_actions(deviations: Deviations) -> bool:
    return deviations.count > _FEW_ROWS and sum(deviations.shape) > _FEW_ACTIONS * len(deviations.shape)

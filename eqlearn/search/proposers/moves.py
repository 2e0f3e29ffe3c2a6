"""Gains by move. Of a player's K^2 swaps only K apply at any profile, so K numbers hold all its gains."""

import numpy as np

from eqlearn.concepts.deviations import ALWAYS, Deviations
from eqlearn.core.arrays import Integers, offsets


class Moves:
    """The pairs of a player and an action that some row of `deviations` leads to, in order.

    Attributes
    ----------
    of_row
        The move that each row makes. Without swaps, rows and moves are the same.
    """

    def __init__(self, deviations: Deviations) -> None:
        self._firsts, self._swaps = offsets(deviations.shape), bool((deviations.told != ALWAYS).any())
        starts = self._firsts[deviations.players]
        _, rows, self.of_row = np.unique(starts + deviations.actions, return_index=True, return_inverse=True)
        self.players, self.actions, self.count = deviations.players[rows], deviations.actions[rows], len(rows)
        self._keys = (
            starts + deviations.told
        ) * self.count + self.of_row  # They rise, as swaps are in order.

    def rows_at(self, profiles: Integers) -> Integers:
        """[profile, move]: the row that makes the move there, or -1 if none does or it changes nothing."""
        played, rows = profiles[:, self.players], np.arange(self.count)
        if not self._swaps:
            return np.where(played != self.actions, rows, -1)
        keys = (self._firsts[self.players] + played) * self.count + rows
        rows = self._keys[:-1].searchsorted(keys)
        return np.where((played != self.actions) & (self._keys[rows] == keys), rows, -1)

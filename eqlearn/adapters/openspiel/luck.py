"""Separate random streams within one episode, so that what one party draws does not shift another's luck."""

from collections.abc import Iterable

import numpy as np

CHANCE = -1
"""OpenSpiel's number for chance. As an index, it is the stream after the players'."""

_DRAWS_AT_ONCE = 8
_SEEDS = 2**31 - 2
"""OpenSpiel's seeds are C ints, and some games count on from theirs."""


class Luck:
    """A stream of uniform numbers for each player, and one for chance.

    They are the columns of one table, which grows by whole rows. A stream's k-th number therefore follows
    from `rng` alone, whatever the others have drawn. A Generator for each would cost more than an episode.
    """

    def __init__(self, rng: np.random.Generator, players: int) -> None:
        self._rng, self._width = rng, players + 1
        self._table: list[float] = []
        self._positions = list(range(self._width))

    def uniform(self, stream: int) -> float:
        """Draw the stream's next number."""
        position = self._positions[stream]
        self._positions[stream] += self._width
        if position >= len(self._table):
            self._table += self._rng.random(_DRAWS_AT_ONCE * self._width).tolist()
        return self._table[position]

    def seed(self, stream: int) -> int:
        """Draw a seed for another generator."""
        return int(self.uniform(stream) * _SEEDS)


def pick(chances: Iterable[tuple[int, float]], uniform: float) -> int:
    """Find the action at this quantile. It is a plain loop, as `rng.choice` costs more than most moves."""
    left, drawn = uniform, 0
    for action, chance in chances:
        if chance > 0:
            left, drawn = left - chance, action
            if left < 0:
                break
    return drawn

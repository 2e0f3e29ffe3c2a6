"""The tape: the latest rounds of play, through which learners, games and tallies talk to each other."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.jit import Lanes, compiled, no_simd


@compiled
class Tape(NamedTuple):
    """A window of rounds, short enough to stay in the processor's cache."""

    actions: Array  # [row, column, lane]; a player has one column, or one for each coordinate of its point
    losses: Floats  # [row, player, lane]

    def find_cells(self, lanes: Lanes, row: int, strides: Integers, cells: Array) -> None:
        """Write each lane's profile as an index into a flattened table."""
        last = len(strides) - 1  # Its stride is 1.
        for lane in lanes:
            cells[lane] = self.actions[np.uint32(row), np.uint32(last), lane]
        for player in range(last):
            no_simd()
            stride = np.uint32(strides[player])
            for lane in lanes:
                cells[lane] += self.actions[np.uint32(row), player, lane] * stride


class BlockContext(NamedTuple):
    """What the scorer and the tally of one block of replicas are built on."""

    lanes: Lanes
    tape: Tape
    mixed: Floats | None
    """[row, action of any player, lane]: the strategies behind the tape's actions, if they are recorded."""
    weights: Floats
    """The weight of each round of the current chunk."""
    seeds: Array
    """[lane, 2]: for the game's own randomness."""
    blocks: int
    """How many blocks the run has, and so how many share its memory."""
    checks: list[Callable[[], None]]
    """Called often during play. A compiled step notes a fault, and adds a check here to raise it."""
    carried: dict[str, Any]
    """Scorers add here, by name, the arrays and generators that they carry from round to round."""


def table_strides(shape: tuple[int, ...]) -> Integers:
    """How far one more action of each player moves in a flattened table."""
    return np.cumprod([1, *shape[:0:-1]], dtype=np.int64)[::-1].copy()

"""The joint distribution as a list of visited profiles, for games that are too large for a table."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.engine.tallies.base import Joint
from eqlearn.engine.tape import BlockContext
from eqlearn.jit import Lanes, Span, bind, kernel

MAX_SUPPORT = 2**18
MAX_ENTRIES = 2**23
"""The support is thinned to stay within both limits: on profiles, and on profiles times players."""


def support_limit(columns: int) -> int:
    return max(min(MAX_SUPPORT, MAX_ENTRIES // columns), 2**8)


def sparse_bytes(rows: int, columns: int) -> int:
    """About the peak memory of recording so many rows: a chunk, twice the support, and copies of both."""
    return min(rows, 4 * support_limit(columns)) * (8 * columns + 64)


@kernel
def _keep(span: Span, lanes: Lanes, actions: Array, kept: Array) -> None:
    for row in range(span.start, span.stop):
        for column in range(actions.shape[1]):
            for lane in lanes:
                kept[span.offset + row, lane, column] = actions[row, column, lane]


class SparseJoint(Joint):
    stored = ("thinnings",)
    grown = ("points", "masses")

    def __init__(self, context: BlockContext) -> None:
        actions = context.tape.actions
        self._weights, self._seed = context.weights, context.seeds[0].tolist()
        self._kept = np.zeros((len(context.weights), len(context.lanes), actions.shape[1]), actions.dtype)
        self._limit = support_limit(actions.shape[1])
        self._share = -(-self._limit // min(context.blocks, 16))
        self.step = bind(_keep, context.lanes, actions, self._kept)
        self.points: list[Array] = []
        self.masses: list[Floats] = []
        self.thinnings = 0

    @property
    def collected(self) -> tuple[Array, ...]:
        return (self._kept,)

    def collect(self, start: int, stop: int) -> None:
        self.points.append(self._kept[start:stop].reshape(-1, self._kept.shape[2]).copy())
        self.masses.append(np.repeat(self._weights[start:stop], self._kept.shape[1]))
        if sum(map(len, self.masses)) > 2 * self._share:
            points, masses = self._condensed([self], self._share)
            self.points, self.masses = [points], [masses]
            self.thinnings += 1

    def pooled(self, others: Sequence[Self]) -> tuple[Array, Floats]:
        return self._condensed([self, *others], self._limit)

    def _condensed(self, blocks: Sequence[Self], limit: int) -> tuple[Array, Floats]:
        points = np.concatenate([part for block in blocks for part in block.points])
        masses = np.concatenate([part for block in blocks for part in block.masses])
        # Rows are long in games of many players, so only those that stay are moved.
        rows, masses = thin(
            *distinct(points, masses), limit, np.random.default_rng([*self._seed, self.thinnings])
        )
        return points[rows], masses


def distinct(points: Array, masses: Floats) -> tuple[Integers, Floats]:
    """The index of one row of each kind, and the total mass of that kind."""
    words = points.view(np.uint32)
    multipliers = np.random.default_rng(0).integers(0, 2**64, words.shape[1], np.uint64)
    # Sorting a hash is far quicker than sorting rows. A collision could only leave a row listed twice.
    hashes = np.einsum("ij,j->i", words, multipliers)
    order = np.argsort(hashes)
    is_first = np.concatenate([[True], np.diff(hashes[order]) != 0])
    repeats = np.flatnonzero(~is_first)
    is_first[repeats] = (points[order[repeats]] != points[order[repeats - 1]]).any(axis=1)
    firsts = np.flatnonzero(is_first)
    return order[firsts], np.add.reduceat(masses[order], firsts)


def thin(points: Array, masses: Floats, limit: int, rng: np.random.Generator) -> tuple[Array, Floats]:
    """Keep `limit` of the rows, without changing the expected mass of any.

    Rows heavier than a threshold stay as they are. The others are sampled systematically, in proportion
    to their mass, and get the threshold as their new mass.
    """
    if len(masses) <= limit:
        return points, masses
    lighter_sums = np.cumsum(np.sort(masses))[::-1][:limit]
    threshold = (lighter_sums / np.arange(limit, 0, -1)).min()
    ticks = np.floor(np.cumsum(np.minimum(masses / threshold, 1)) + rng.random())
    kept = np.diff(ticks, prepend=0) > 0
    return points[kept], np.maximum(masses[kept], threshold)

"""Weights on actions that can be changed one at a time, and drawn from in proportion."""

from typing import Any, NamedTuple

import numpy as np

from eqlearn.arrays import Array, Floats
from eqlearn.jit import Lanes, compiled, no_simd, scratch
from eqlearn.jit.streams import Streams

_MOST_IN_A_ROW = 32
_FEWEST_LANES = 8
_SHORT_OF_ONE = 1 - 2.0**-46
"""Keeps rounding from carrying a draw past the last action that has any weight."""


@compiled
class RowUrn(NamedTuple):
    """For few actions in many lanes. A draw scans them all, four at a time, which vectorises over lanes."""

    weights: Floats  # [action, lane], padded with zeros to a multiple of four actions

    def put(self, action: Any, lane: int, weight: float) -> None:
        no_simd()
        self.weights[action, lane] = weight

    def fill(self, lanes: Lanes, weights: Floats) -> None:
        """Replace all weights by `weights[action, lane]`."""
        for action in range(len(weights)):
            for lane in lanes:
                self.weights[action, lane] = weights[action, lane]

    def add_up(self, lanes: Lanes, totals: Floats) -> None:
        weights = self.weights
        for lane in lanes:
            totals[lane] = 0.0
        for four in range(len(weights) >> 2):
            a = np.uint32(4 * four)
            for lane in lanes:
                pair = weights[a, lane] + weights[a + 1, lane]
                totals[lane] += pair + (weights[a + 2, lane] + weights[a + 3, lane])

    def draw(self, lanes: Lanes, rng: Streams, drawn: Array, chances: Floats) -> None:
        """Write each lane's action, and the probability that it had."""
        weights, totals, targets = self.weights, scratch(lanes, np.float64), scratch(lanes, np.float64)
        self.add_up(lanes, totals)
        for lane in lanes:
            targets[lane], drawn[lane] = rng.uniform(lane) * _SHORT_OF_ONE * totals[lane], 0
        for four in range(len(weights) >> 2):
            a = np.uint32(4 * four)
            for lane in lanes:
                target, one = targets[lane], weights[a, lane]
                two = one + weights[a + 1, lane]
                three = two + weights[a + 2, lane]
                all_four = two + (weights[a + 2, lane] + weights[a + 3, lane])
                drawn[lane] += int(target >= one) + (target >= two) + (target >= three) + (target >= all_four)
                targets[lane] = target - all_four
        for lane in lanes:
            no_simd()
            chances[lane] = weights[drawn[lane], lane]
        for lane in lanes:
            chances[lane] /= totals[lane]

    def chances(self, lanes: Lanes, out: Floats) -> None:
        totals = scratch(lanes, np.float64)
        self.add_up(lanes, totals)
        for action in range(len(out)):
            for lane in lanes:
                out[action, lane] = self.weights[action, lane] / totals[lane]


@compiled
class TreeUrn(NamedTuple):
    """A binary tree of sums, so that a change or a draw costs O(log K)."""

    sums: Floats  # [node, lane]; the root is node 1, and node n has the children 2n and 2n + 1
    depth: int

    def put(self, action: Any, lane: int, weight: float) -> None:
        node = np.uint64((1 << self.depth) + int(action))
        self.sums[node, lane] = weight
        for _ in range(self.depth):
            weight += self.sums[node ^ np.uint64(1), lane]
            node >>= np.uint64(1)
            self.sums[node, lane] = weight

    def fill(self, lanes: Lanes, weights: Floats) -> None:
        sums, leaves = self.sums, 1 << self.depth
        for action in range(len(weights)):
            for lane in lanes:
                sums[np.uint32(leaves + action), lane] = weights[action, lane]
        for index in range(1, leaves):
            node, left = np.uint32(leaves - index), np.uint32(2 * (leaves - index))
            for lane in lanes:
                sums[node, lane] = sums[left, lane] + sums[np.uint32(left + 1), lane]

    def draw(self, lanes: Lanes, rng: Streams, drawn: Array, chances: Floats) -> None:
        targets = scratch(lanes, np.float64)
        for lane in lanes:
            targets[lane], drawn[lane] = rng.uniform(lane) * _SHORT_OF_ONE * self.sums[1, lane], 1
        for _ in range(self.depth):
            for lane in lanes:
                left = np.uint32(2 * drawn[lane])
                goes_right = int(targets[lane] >= self.sums[left, lane])
                targets[lane] -= goes_right * self.sums[left, lane]
                drawn[lane] = left + goes_right
        for lane in lanes:
            chances[lane] = self.sums[drawn[lane], lane] / self.sums[1, lane]
            drawn[lane] -= 1 << self.depth

    def chances(self, lanes: Lanes, out: Floats) -> None:
        for action in range(len(out)):
            for lane in lanes:
                out[action, lane] = self.sums[(1 << self.depth) + action, lane] / self.sums[1, lane]


Urn = RowUrn | TreeUrn


def uniform_urn(actions: int, lanes: int) -> Urn:
    """An urn in which every action has weight 1."""
    if actions <= _MOST_IN_A_ROW and lanes >= _FEWEST_LANES:
        weights = np.zeros((actions + -actions % 4, lanes))
        weights[:actions] = 1
        return RowUrn(weights)
    depth = (actions - 1).bit_length()
    sums = np.zeros((2 << depth, lanes))
    sums[1 << depth :][:actions] = 1
    for width in (1 << level for level in reversed(range(depth))):
        sums[width : 2 * width] = sums[2 * width : 4 * width].reshape(width, 2, lanes).sum(axis=1)
    return TreeUrn(sums, depth)

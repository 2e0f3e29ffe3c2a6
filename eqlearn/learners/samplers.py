"""Weights on actions that can be changed one at a time, and drawn from in proportion."""

from typing import Any, NamedTuple

import numpy as np

from eqlearn.core.arrays import Floats, aligned_zeros
from eqlearn.jit import Lanes, compiled, kernel, no_simd, scratch
from eqlearn.jit.streams import Streams

_MOST_IN_A_ROW = 32
_FEWEST_LANES = 8
_SHORT_OF_ONE = 1 - 2.0**-46
"""Keeps rounding from carrying a draw past the last action that has any weight."""


@kernel
def _four_by_many(weights: Floats) -> bool:
    """Whether one loop can take all actions. In fewer lanes, the compiler would leave it scalar."""
    return len(weights) == 4 and len(weights[0]) >= 32


@kernel
def _less(target: float, amount: float, otherwise: float) -> float:
    """`target - amount`, unless that is negative. Tested after subtracting, it compiles with no branch."""
    rest = target - amount
    return rest if rest >= 0 else otherwise


@compiled
class RowSampler(NamedTuple):
    """For few actions in many lanes. A draw scans them all, four at a time, which vectorises over lanes."""

    weights: Floats  # [action, lane], padded with zeros to a multiple of four actions

    def weight(self, action: Any, lane: int) -> float:
        return float(self.weights[action, lane])

    def put(self, action: Any, lane: int, weight: float) -> None:
        self.weights[action, lane] = weight

    def scale(self, lanes: Lanes, actions: Floats, factors: Floats, before: Floats) -> None:
        """Multiply the weight of each lane's action by its factor, and write what it was `before`."""
        weights = self.weights
        if _four_by_many(weights):  # Passing over all four in vectors is quicker than looking up one.
            for lane in lanes:
                chosen, factor, found = actions[lane], factors[lane], 0.0
                for action in range(4):
                    weight = weights[action, lane]
                    found += weight if chosen == action else 0.0
                    weights[action, lane] = weight * (factor if chosen == action else 1.0)
                before[lane] = found
        else:
            for lane in lanes:
                no_simd()
                row = np.uint32(actions[lane])
                before[lane] = weight = weights[row, lane]
                weights[row, lane] = weight * factors[lane]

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

    def draw(self, lanes: Lanes, rng: Streams, drawn: Floats, found: Floats, totals: Floats) -> None:
        """Write each lane's action, its weight, and the total weight. A caller may need only one division."""
        shares = scratch(lanes, np.float64)
        for lane in lanes:
            shares[lane] = rng.uniform(lane) * _SHORT_OF_ONE
        if _four_by_many(self.weights):
            self.pick_from_four(lanes, shares, drawn, found, totals)
        else:
            self.scan(lanes, shares, drawn, found, totals)

    def pick_from_four(
        self, lanes: Lanes, shares: Floats, drawn: Floats, found: Floats, totals: Floats
    ) -> None:
        """What `scan` does, in one pass."""
        weights = self.weights
        for lane in lanes:
            one, second = weights[0, lane], weights[1, lane]
            third, fourth = weights[2, lane], weights[3, lane]
            two = one + second
            three, total = two + third, two + (third + fourth)
            target = shares[lane] * total
            weight, action = (second, 1.0) if target >= one else (one, 0.0)
            weight, action = (third, 2.0) if target >= two else (weight, action)
            weight, action = (fourth, 3.0) if target >= three else (weight, action)
            drawn[lane], found[lane], totals[lane] = action, weight, total

    def scan(self, lanes: Lanes, shares: Floats, drawn: Floats, found: Floats, totals: Floats) -> None:
        """Find the action at which the weights so far pass each lane's share of their total."""
        targets, passed = scratch(lanes, np.float64), scratch(lanes, np.float64)
        self.add_up(lanes, totals)
        for lane in lanes:
            targets[lane], found[lane], passed[lane] = shares[lane] * totals[lane], 0.0, -1.0
        for four in range(len(self.weights) >> 2):
            for lane in lanes:
                target, weight, count = targets[lane], found[lane], passed[lane]
                for step in range(4):
                    candidate = self.weights[np.uint32(4 * four + step), lane]
                    weight = candidate if target >= 0 else weight
                    count += 1.0 if target >= 0 else 0.0
                    target -= candidate
                targets[lane], found[lane], passed[lane] = target, weight, count
        for lane in lanes:
            drawn[lane] = passed[lane]

    def chances(self, lanes: Lanes, out: Floats) -> None:
        totals = scratch(lanes, np.float64)
        self.add_up(lanes, totals)
        for action in range(len(out)):
            for lane in lanes:
                out[action, lane] = self.weights[action, lane] / totals[lane]


@compiled
class TreeSampler(NamedTuple):
    """A tree of sums, so that a change or a draw costs O(log K). Four branches halve a draw's latency."""

    sums: Floats  # [node, lane]; the root is node 1, and node n has the children 4n to 4n + 3
    depth: int
    first_leaf: int

    def weight(self, action: Any, lane: int) -> float:
        return float(self.sums[np.uint32(self.first_leaf + action), lane])

    def put(self, action: Any, lane: int, weight: float) -> None:
        sums, node = self.sums, np.uint32(self.first_leaf + action)
        sums[node, lane] = weight
        while node > 1:
            cousins = sums[np.uint32(node ^ 2), lane] + sums[np.uint32(node ^ 3), lane]
            weight += sums[np.uint32(node ^ 1), lane] + cousins
            node = np.uint32(node >> 2)
            sums[node, lane] = weight

    def scale(self, lanes: Lanes, actions: Floats, factors: Floats, before: Floats) -> None:
        for lane in lanes:
            no_simd()
            action = np.uint32(actions[lane])
            before[lane] = weight = self.weight(action, lane)
            self.put(action, lane, weight * factors[lane])

    def fill(self, lanes: Lanes, weights: Floats) -> None:
        sums, first, count = self.sums, self.first_leaf, len(weights)
        for action in range(count):
            for lane in lanes:
                sums[np.uint32(first + action), lane] = weights[action, lane]
        while first > 1:
            first, count = first >> 2, (count + 3) >> 2
            for node in range(first, first + count):
                child = np.uint32(4 * node)
                for lane in lanes:
                    pair = sums[child, lane] + sums[child + 1, lane]
                    sums[np.uint32(node), lane] = pair + (sums[child + 2, lane] + sums[child + 3, lane])

    def draw(self, lanes: Lanes, rng: Streams, drawn: Floats, found: Floats, totals: Floats) -> None:
        sums, targets, nodes = self.sums, scratch(lanes, np.float64), scratch(lanes, np.uint32)
        for lane in lanes:
            totals[lane], nodes[lane] = sums[1, lane], 1
            targets[lane] = rng.uniform(lane) * _SHORT_OF_ONE * totals[lane]
        for _ in range(self.depth):
            for lane in lanes:
                child, target = np.uint32(4 * nodes[lane]), targets[lane]
                one = sums[child, lane]
                two = one + sums[child + 1, lane]
                three = two + sums[child + 2, lane]
                targets[lane] = _less(target, three, _less(target, two, _less(target, one, target)))
                nodes[lane] = child + (target >= one) + (target >= two) + (target >= three)
        for lane in lanes:
            drawn[lane], found[lane] = nodes[lane] - self.first_leaf, sums[nodes[lane], lane]

    def chances(self, lanes: Lanes, out: Floats) -> None:
        for action in range(len(out)):
            for lane in lanes:
                out[action, lane] = self.sums[self.first_leaf + action, lane] / self.sums[1, lane]


WeightedSampler = RowSampler | TreeSampler


def row_sampler(actions: int, lanes: int) -> RowSampler:
    """A row in which every action has weight 1. It beats a tree at any size if all weights keep changing."""
    weights = aligned_zeros((actions + -actions % 4, lanes))
    weights[:actions] = 1
    return RowSampler(weights)


def uniform_sampler(actions: int, lanes: int) -> WeightedSampler:
    """The quicker kind of sampler, with weight 1 on every action."""
    if actions <= _MOST_IN_A_ROW and lanes >= _FEWEST_LANES:
        return row_sampler(actions, lanes)
    depth = ((actions - 1).bit_length() + 1) // 2
    sums = np.zeros((4**depth + actions + 3, lanes))
    for level in range(depth + 1):
        leaves_each = 4 ** (depth - level)
        leaves = np.minimum(np.arange(actions, 0, -leaves_each), leaves_each)
        sums[4**level :][: len(leaves)] = leaves[:, None]
    return TreeSampler(sums, depth, 4**depth)

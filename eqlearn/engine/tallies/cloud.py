"""The tally of a continuous game: each replica's losses and mean points, and one cloud of points for all."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.engine.tallies.atoms import support_limit, thin
from eqlearn.engine.tallies.base import Joint, Tally, Totals
from eqlearn.engine.tallies.marginals import add_rows
from eqlearn.engine.tape import BlockContext
from eqlearn.jit import Lanes, Span, bind, kernel
from eqlearn.jit.lockstep import common

QUOTA, ROUNDS, TOTAL, CREDIT, COUNT = range(5)  # the sieve, which is the same in all lanes


@kernel
def _sample_rounds(
    span: Span, lanes: Lanes, actions: Floats, weights: Floats, sieve: Floats, kept: Floats, masses: Floats
) -> None:
    """Keep a quota of rounds; then those with a quota's share of the weight, and a fair sample of others."""
    quota, rounds = common(lanes, sieve[QUOTA]), common(lanes, sieve[ROUNDS])
    total, credit = common(lanes, sieve[TOTAL]), common(lanes, sieve[CREDIT])
    count = int(common(lanes, sieve[COUNT]))
    for row in range(span.start, span.stop):
        weight = weights[span.offset + row]
        rounds += 1
        total += weight
        threshold = total / quota if rounds > quota else 0.0
        if weight < threshold:
            credit += weight / threshold
            if credit < 1:
                continue
            credit -= 1
        for lane in lanes:
            if lane == 0:
                masses[count] = max(weight, threshold)
            for column in range(actions.shape[1]):
                kept[count, lane, column] = actions[row, column, lane]
        count += 1
    for lane in lanes:
        sieve[ROUNDS, lane], sieve[TOTAL, lane] = rounds, total
        sieve[CREDIT, lane], sieve[COUNT, lane] = credit, count


class SampledJoint(Joint):
    """Points hardly ever repeat, so on a long run most are dropped as they come, and none is merged."""

    stored = ("sieve",)
    grown = ("points", "masses")

    def __init__(self, context: BlockContext) -> None:
        (_, columns, lanes), chunk = context.tape.actions.shape, len(context.weights)
        self._weights, self._seed = context.weights, context.seeds[0].tolist()
        self._limit = support_limit(columns)
        self._share = max(-(-self._limit // min(context.blocks, 16)), lanes)
        self._kept, self._kept_masses = np.zeros((chunk, lanes, columns)), np.zeros(chunk)
        self.sieve = np.zeros((COUNT + 1, lanes))
        self.sieve[QUOTA] = self._share / lanes
        self.sieve[CREDIT] = np.random.default_rng(self._seed).random()
        self.points, self.masses = [np.zeros((0, columns))], [np.zeros(0)]
        buffers = self.sieve, self._kept, self._kept_masses
        self.step = bind(_sample_rounds, context.lanes, context.tape.actions, context.weights, *buffers)

    @property
    def collected(self) -> tuple[Array, ...]:
        return self.sieve, self._kept, self._kept_masses

    @property
    def adjusted(self) -> tuple[Array, ...]:
        return (self.sieve,)

    def collect(self, start: int, stop: int) -> None:
        count, (chunk, lanes, columns) = int(self.sieve[COUNT, 0]), self._kept.shape
        self.points.append(self._kept[:count].reshape(-1, columns).copy())
        self.masses.append(self._kept_masses[:count].repeat(lanes))
        self.sieve[COUNT] = 0
        # Thinning only between chunks keeps the record independent of when it is looked at.
        if stop == chunk and sum(map(len, self.masses)) > 3 * self._share:
            points, masses = self._thinned([self], self._share)
            self.points, self.masses = [points], [masses]

    def pooled(self, others: Sequence[Self]) -> tuple[Array, Floats]:
        return self._thinned([self, *others], self._limit)

    def _thinned(self, blocks: Sequence[Self], limit: int) -> tuple[Array, Floats]:
        masses = np.concatenate([part for block in blocks for part in block.masses])
        rng = np.random.default_rng([*self._seed, int(self.sieve[ROUNDS, 0])])
        # In the order of play, a systematic sample could fall on the same few lanes in every round.
        order = rng.permutation(len(masses)) if len(masses) > limit else np.arange(len(masses))
        rows, masses = thin(order, masses[order], limit, rng)
        return np.concatenate([part for block in blocks for part in block.points])[rows], masses


class PointTally(Tally):
    def __init__(self, context: BlockContext) -> None:
        lanes, tape, weights = context.lanes, context.tape, context.weights
        self.joint = SampledJoint(context)
        self.losses, self.means = (np.zeros((2, *rows.shape[1:])) for rows in (tape.losses, tape.actions))
        self.steps = [
            self.joint.step,
            bind(add_rows, lanes, tape.losses, weights, self.losses),
            bind(add_rows, lanes, tape.actions, weights, self.means),
        ]

    def totals(self) -> Totals:
        return Totals(self.losses, self.means, None)

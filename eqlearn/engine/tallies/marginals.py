"""The tally of any finite game: each replica's losses and marginals, and one joint record for all."""

import math
from collections.abc import Callable

import numpy as np

from eqlearn.core.arrays import Floats, Integers, offsets
from eqlearn.engine.tallies.atoms import MAX_SUPPORT, SparseJoint
from eqlearn.engine.tallies.base import PLAIN, WEIGHTED, Tally, Totals
from eqlearn.engine.tallies.table import MAX_CELLS, JointTable
from eqlearn.engine.tape import BlockContext, Tape
from eqlearn.jit import Lanes, Span, Step, bind, kernel


@kernel
def add_rows(span: Span, lanes: Lanes, values: Floats, weights: Floats, sums: Floats) -> None:
    """Add `values[row, entry, lane]` to `sums[plain or weighted, entry, lane]`."""
    for row in range(span.start, span.stop):
        weight = weights[span.offset + row]
        for entry in range(values.shape[1]):
            for lane in lanes:
                value = values[row, entry, lane]
                sums[PLAIN, entry, lane] += value
                sums[WEIGHTED, entry, lane] += weight * value


@kernel
def _add_actions(
    span: Span, lanes: Lanes, tape: Tape, weights: Floats, firsts: Integers, sums: Floats
) -> None:
    for row in range(span.start, span.stop):
        weight = weights[span.offset + row]
        for player in range(len(firsts) - 1):
            first = firsts[player]
            for lane in lanes:
                action = np.uint32(first + tape.actions[row, player, lane])
                sums[PLAIN, action, lane] += 1.0
                sums[WEIGHTED, action, lane] += weight


class MarginalTally(Tally):
    """The joint record is a table if the game has at most `dense_up_to` profiles, and sparse otherwise."""

    def __init__(self, context: BlockContext, shape: tuple[int, ...], dense_up_to: int = MAX_SUPPORT) -> None:
        lanes, tape, mixed, weights = context[:4]
        dense = mixed is not None or math.prod(shape) <= min(dense_up_to, MAX_CELLS // context.blocks)
        self.joint = JointTable(context, shape, per_lane=False) if dense else SparseJoint(context)
        self.losses = np.zeros((2, len(shape), len(lanes)))
        self.means = np.zeros((2, sum(shape), len(lanes)))
        self.steps = [
            self.joint.step,
            bind(add_rows, lanes, tape.losses, weights, self.losses),
            bind(_add_actions, lanes, tape, weights, offsets(shape), self.means)
            if mixed is None
            else bind(add_rows, lanes, mixed, weights, self.means),
        ]

    def totals(self) -> Totals:
        return Totals(self.losses, self.means, None)


class DeviationTally(MarginalTally):
    """Also looks up the loss of every deviation in every round, for games where marginals do not tell."""

    stored = (*Tally.stored, "deviations")

    def __init__(
        self,
        context: BlockContext,
        shape: tuple[int, ...],
        full_feedback: Callable[[BlockContext, Floats], Step],
        dense_up_to: int,
    ) -> None:
        super().__init__(context, shape, dense_up_to)
        self.deviations = np.zeros_like(self.means)
        by_round = np.zeros((len(context.tape.losses), *self.means.shape[1:]))
        self.steps += (
            full_feedback(context, by_round),
            bind(add_rows, context.lanes, by_round, context.weights, self.deviations),
        )

    def totals(self) -> Totals:
        return Totals(self.losses, self.means, self.deviations)

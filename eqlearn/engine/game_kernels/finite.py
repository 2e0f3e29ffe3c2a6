"""Play from a payoff table."""

import math
from functools import cached_property

import numpy as np

from eqlearn.core.arrays import Floats, Integers
from eqlearn.engine.game_kernels.base import DiscreteKernels, kernels_for
from eqlearn.engine.tallies.base import Tally, Totals
from eqlearn.engine.tallies.marginals import DeviationTally, MarginalTally
from eqlearn.engine.tallies.table import BYTES_PER_CELL, MAX_CELLS, JointTable
from eqlearn.engine.tape import BlockContext, Tape, table_strides
from eqlearn.games.finite import FiniteGame
from eqlearn.jit import Lanes, Span, Step, bind, kernel, no_simd, scratch

_BYTES_PER_PAYOFF = 20
"""The table of losses, and the copies that making it and looking at it take."""
_CACHED_CELLS = 2**15
"""Up to this many profiles times lanes, a table for each lane is the quickest tally."""


@kernel
def _score(span: Span, lanes: Lanes, tape: Tape, losses: Floats, strides: Integers) -> None:
    cells = scratch(lanes, np.uint32)
    for row in range(span.start, span.stop):
        tape.find_cells(lanes, row, strides, cells)
        for player in range(len(strides)):
            no_simd()
            for lane in lanes:
                tape.losses[np.uint32(row), player, lane] = losses[cells[lane], player]


@kernel
def _score_deviations(
    span: Span, lanes: Lanes, tape: Tape, losses: Floats, strides: Integers, firsts: Integers, out: Floats
) -> None:
    cells = scratch(lanes, np.uint32)
    for row in range(span.start, span.stop):
        tape.find_cells(lanes, row, strides, cells)
        for player in range(len(strides)):
            stride, first = strides[player], firsts[player]
            for action in range(firsts[player + 1] - first):
                for lane in lanes:
                    moved = np.uint32(cells[lane] + (action - int(tape.actions[row, player, lane])) * stride)
                    out[row, np.uint32(first + action), lane] = losses[moved, player]


class FiniteKernels(DiscreteKernels):
    def __init__(self, game: FiniteGame) -> None:
        super().__init__(game)
        self.pairwise = game.players <= 2
        self._table = game

    @cached_property
    def losses(self) -> Floats:
        """[profile, player]. Players come last, so that a round reads one cache line."""
        game = self._table
        return game.losses(np.ascontiguousarray(game.to_finite().payoffs.reshape(game.players, -1).T))

    def record_bytes(self, horizon: int, replicas: int, blocks: int, mixed: bool) -> float:
        cells, players = math.prod(self.shape), len(self.shape)
        losses = _BYTES_PER_PAYOFF * cells * players
        if mixed or cells * blocks > MAX_CELLS:
            return losses + super().record_bytes(horizon, replicas, blocks, mixed)
        copies = replicas if cells * (replicas // blocks) <= _CACHED_CELLS else blocks
        return losses + BYTES_PER_CELL * cells * copies

    def scorer(self, context: BlockContext) -> Step:
        return bind(_score, context.lanes, context.tape, self.losses, table_strides(self.shape))

    def full_feedback(self, context: BlockContext, gradients: Floats) -> Step:
        table = self.losses, table_strides(self.shape), self.mean_offsets
        return bind(_score_deviations, context.lanes, context.tape, *table, gradients)

    def tally(self, context: BlockContext) -> Tally:
        if context.mixed is not None or len(self.losses) * len(context.lanes) <= _CACHED_CELLS:
            return TablesTally(self, context)
        if len(self.shape) == 2:
            return MarginalTally(context, self.shape, dense_up_to=len(self.losses))
        return DeviationTally(context, self.shape, self.full_feedback, dense_up_to=len(self.losses))

    def deviations(self, totals: Totals) -> Floats:
        if totals.deviations is not None:
            return totals.deviations
        rows, columns = np.split(totals.means, [self.shape[0]], axis=-2)
        first, second = self.losses.T.reshape(2, *self.shape)
        return np.concatenate([_applied(first, columns), _applied(second.T, rows)], axis=-2)


def _applied(matrix: Floats, vectors: Floats) -> Floats:
    """`matrix @ vectors`, reading the matrix once however many leading axes there are."""
    return np.moveaxis(np.tensordot(matrix, vectors, (1, -2)), 0, -2)


class TablesTally(Tally):
    """One joint table for each lane, from which all else follows."""

    stored = ("joint",)

    def __init__(self, kernels: FiniteKernels, context: BlockContext) -> None:
        self._kernels = kernels
        self.joint = self._tables = JointTable(context, kernels.shape, per_lane=True)
        self.steps = [self.joint.step]

    def totals(self) -> Totals:
        losses, tables = self._kernels.losses, self._tables.table.reshape(len(self._kernels.losses), -1)
        means, deviations, before = [], [], 1
        for player, actions in enumerate(self._kernels.shape):
            around = tables.reshape(before, actions, -1, tables.shape[1])
            by_action = losses[:, player].reshape(before, actions, -1).swapaxes(0, 1).reshape(actions, -1)
            means.append(around.sum(axis=(0, 2)))
            deviations.append(by_action @ around.sum(axis=1).reshape(-1, tables.shape[1]))
            before *= actions
        sums = losses.T @ tables, np.concatenate(means), np.concatenate(deviations)
        return Totals(*(total.reshape(len(total), -1, 2).transpose(2, 0, 1) for total in sums))


kernels_for.register(FiniteGame, FiniteKernels)

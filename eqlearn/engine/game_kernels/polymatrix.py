"""Play on a network, at one lookup for each edge and round."""

import numpy as np

from eqlearn.core.arrays import Floats
from eqlearn.core.errors import InputError
from eqlearn.engine.game_kernels.base import DiscreteKernels, kernels_for
from eqlearn.engine.game_kernels.finite import FiniteKernels
from eqlearn.engine.tallies.base import Tally, Totals
from eqlearn.engine.tape import BlockContext, Tape
from eqlearn.games.edge_table import EdgeTable, as_matrix, row_players
from eqlearn.games.polymatrix import PolymatrixGame
from eqlearn.jit import Lanes, Span, Step, bind, kernel, scratch


@kernel
def _add_up_edges(
    lanes: Lanes, tape: Tape, table: EdgeTable, row: int, player: int, starts: Floats, out: Floats
) -> None:
    """Write each lane's loss from the row of the table at `starts[lane]`."""
    sums = scratch(lanes, np.float64)
    for lane in lanes:
        sums[lane] = 0.0
    for edge in range(np.uint32(table.first_edges[player]), np.uint32(table.first_edges[player + 1])):
        opponent, column = np.uint32(table.opponents[edge]), table.columns[edge]
        for lane in lanes:
            sums[lane] += table.entries[np.uint64(starts[lane] + column + tape.actions[row, opponent, lane])]
    for lane in lanes:
        out[lane] = min(sums[lane], 1.0)  # Only rounding can lift it past 1.


@kernel
def _score(span: Span, lanes: Lanes, tape: Tape, table: EdgeTable) -> None:
    starts = scratch(lanes, np.int64)
    for row in range(span.start, span.stop):
        for player in range(tape.losses.shape[1]):
            first = table.first_actions[player]
            for lane in lanes:
                starts[lane] = table.rows[np.uint64(first + tape.actions[row, player, lane])]
            _add_up_edges(lanes, tape, table, row, player, starts, tape.losses[row, player])


@kernel
def _score_deviations(span: Span, lanes: Lanes, tape: Tape, table: EdgeTable, out: Floats) -> None:
    starts = scratch(lanes, np.int64)
    for row in range(span.start, span.stop):
        for player in range(tape.losses.shape[1]):
            for action in range(table.first_actions[player], table.first_actions[player + 1]):
                for lane in lanes:
                    starts[lane] = table.rows[action]
                _add_up_edges(lanes, tape, table, row, player, starts, out[row, action])


class PolymatrixKernels(DiscreteKernels):
    pairwise = True
    game: PolymatrixGame

    def __init__(self, game: PolymatrixGame) -> None:
        super().__init__(game)
        table = game.shortfalls
        units = np.repeat(game.loss_units[row_players(table)], np.diff(table.rows))
        self.table = table._replace(entries=table.entries / units)
        self._matrix = as_matrix(self.table)

    def scorer(self, context: BlockContext) -> Step:
        return bind(_score, context.lanes, context.tape, self.table)

    def full_feedback(self, context: BlockContext, gradients: Floats) -> Step:
        return bind(_score_deviations, context.lanes, context.tape, self.table, gradients)

    def tally(self, context: BlockContext) -> Tally:
        if context.mixed is None:
            return super().tally(context)
        try:
            return FiniteKernels(self.game.to_finite()).tally(context)
        except InputError as error:
            raise InputError(f"this game is too large for mixed=True: {error}") from None

    def deviations(self, totals: Totals) -> Floats:
        if totals.deviations is not None:
            return totals.deviations
        by_action = np.moveaxis(totals.means, -2, 0)
        losses: Floats = self._matrix @ by_action.reshape(len(by_action), -1)
        return np.moveaxis(losses.reshape(by_action.shape), 0, -2)


kernels_for.register(PolymatrixGame, PolymatrixKernels)

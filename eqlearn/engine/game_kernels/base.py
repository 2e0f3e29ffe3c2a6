"""What the engine needs of a game."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import singledispatch
from typing import Any

import numpy as np

from eqlearn.core.arrays import Array, Floats, offsets
from eqlearn.core.errors import InputError, kind_of
from eqlearn.distributions import JointDistribution
from eqlearn.engine.tallies.atoms import MAX_SUPPORT, sparse_bytes
from eqlearn.engine.tallies.base import WEIGHTED, Tally, Totals
from eqlearn.engine.tallies.marginals import MarginalTally
from eqlearn.engine.tallies.table import BYTES_PER_CELL, MAX_CELLS
from eqlearn.engine.tape import BlockContext
from eqlearn.games.base import DiscreteGame, Game, QueriedGame
from eqlearn.jit import Step
from eqlearn.queries.journal import RecordedCall, RecordedCalls
from eqlearn.queries.source import PayoffSource
from eqlearn.queries.workers import Workers


class GameKernels(ABC):
    """A game as the engine sees it, for one run.

    Parameters
    ----------
    columns
        How many numbers make up an action of each player.
    means
        How many make up its average: its actions, or the coordinates of its points.
    """

    action_type: type = np.float64
    calls_python = False
    """If so, blocks are as wide as they can be, since one call scores all their lanes."""
    source: PayoffSource | None = None
    """Where a simulator is asked, if the job counts or keeps its answers."""
    simulator: QueriedGame | None = None
    """The user's function of the profile, if play is scored by one."""
    calls_function = False
    """Whether play is scored by any function of the user's, compiled or not."""
    recorded: RecordedCalls | None = None
    """Where a scorer that has no `source` notes some of its calls, if the run has a checkpoint."""
    stored: tuple[str, ...] = ()

    def __init__(self, game: Game, columns: Sequence[int], means: Sequence[int]) -> None:
        self.game = game
        self.column_offsets, self.mean_offsets = offsets(columns), offsets(means)
        self.workers = Workers()

    def source_of(self, function: QueriedGame, rng: np.random.Generator) -> PayoffSource:
        """Open the way to a function whose answers the job does not keep, such as a gradient."""
        return PayoffSource(function, rng, workers=self.workers.for_another_function())

    def check_horizon(self, horizon: int) -> None:  # noqa: B027
        """Refuse a run that this game cannot cover."""

    @abstractmethod
    def scorer(self, context: BlockContext) -> Step:
        """The step that turns rows of the tape's actions into rows of its losses."""

    def full_feedback(self, context: BlockContext, gradients: Floats) -> Step:
        """The step that writes `gradients[row, action, lane]` for learners with full information."""
        raise InputError(f"a {type(self.game).__name__} gives bandit feedback only, not full information")

    def test_calls(self, played: int, rng: np.random.Generator) -> list[RecordedCall]:
        """Draw a call, yet to be answered, for each function whose calls in play are not recorded."""
        return []

    def answer(self, call: RecordedCall) -> Floats:
        """Make a call that has no place in a `PayoffSource`, since it depends on the course of play."""
        raise NotImplementedError

    @abstractmethod
    def tally(self, context: BlockContext) -> Tally: ...

    def record_bytes(self, horizon: int, replicas: int, blocks: int, mixed: bool) -> float:
        """About the peak memory of the joint record of play, and of any table that is played from."""
        return sparse_bytes(horizon * replicas, int(self.column_offsets[-1]))

    @abstractmethod
    def distribution(self, points: Array, weights: Floats) -> Any:
        """The record of play in the form that users get."""

    def deviations(self, totals: Totals) -> Floats | None:
        """Return `totals.deviations`, or work them out from the means if the game allows."""
        return totals.deviations

    def regrets(self, totals: Totals, mass: Floats) -> Floats | None:
        """[..., plain or weighted, player, lane], in losses, or None if the game does not reveal them.

        `totals` may have leading axes. `mass[..., plain or weighted, 1, 1]` is the sum of the weights.
        """
        return None

    def nash_gains(self, totals: Totals, mass: Floats) -> Floats | None:
        """[..., player, lane]: the loss that each could save against the others' ergodic averages."""
        return None


class DiscreteKernels(GameKernels):
    action_type = np.uint32
    pairwise = False
    """Whether a loss is a sum of terms in two players, so that marginals settle what a deviation gains."""

    def __init__(self, game: DiscreteGame) -> None:
        super().__init__(game, [1] * game.players, game.shape)
        self.shape = game.shape

    def tally(self, context: BlockContext) -> Tally:
        return MarginalTally(context, self.shape)

    def record_bytes(self, horizon: int, replicas: int, blocks: int, mixed: bool) -> float:
        cells = math.prod(self.shape)
        if mixed:  # A larger table is refused for its own reason.
            return BYTES_PER_CELL * cells * replicas if cells * replicas <= MAX_CELLS else 0
        if cells <= min(MAX_SUPPORT, MAX_CELLS // blocks):
            return BYTES_PER_CELL * cells * blocks
        return super().record_bytes(horizon, replicas, blocks, mixed)

    def distribution(self, points: Array, weights: Floats) -> JointDistribution:
        return JointDistribution(points, weights, self.shape)

    def regrets(self, totals: Totals, mass: Floats) -> Floats | None:
        deviations = self.deviations(totals)
        return None if deviations is None else totals.losses - self._by_player(np.minimum, deviations)

    def nash_gains(self, totals: Totals, mass: Floats) -> Floats | None:
        if not self.pairwise or (deviations := self.deviations(totals)) is None:
            return None
        weighted = np.s_[..., WEIGHTED, :, :]
        strategies, losses = (sums[weighted] / mass[weighted] for sums in (totals.means, deviations))
        return self._by_player(np.add, strategies * losses) - self._by_player(np.minimum, losses)

    def _by_player(self, combine: np.ufunc, by_action: Floats) -> Floats:
        return combine.reduceat(by_action, self.mean_offsets[:-1], axis=-2)


@singledispatch
def kernels_for(game: Any) -> GameKernels:
    raise InputError(f"the engine cannot play {kind_of(game)}")

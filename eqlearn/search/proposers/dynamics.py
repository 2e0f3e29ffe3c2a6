"""Ways of learning in a zero-sum game. Each can be advanced, and shows its averages and its last iterate."""

from functools import singledispatch
from typing import Any, Protocol

import numpy as np

from eqlearn.analysis.matrices.regret_matching import PredictiveRegretMatching
from eqlearn.core.arrays import Floats
from eqlearn.games.edge_table import as_matrix, row_players
from eqlearn.games.finite import FiniteGame
from eqlearn.games.polymatrix import PolymatrixGame
from eqlearn.queries.opening import QueryJob


class Dynamics(Protocol):
    name: str
    patience: int
    """After this many rounds, a solver is the quicker way on."""

    def advance(self, rounds: int, /) -> Any: ...

    def positions(self) -> tuple[list[Floats], list[Floats]]:
        """Each player's ergodic average, and each one's last iterate."""


@singledispatch
def dynamics_for(game: Any, job: QueryJob) -> Dynamics:
    raise NotImplementedError


@dynamics_for.register
def _matrix_dynamics(game: FiniteGame, job: QueryJob) -> Dynamics:
    return MatrixRegretMatching(game.payoffs[0])


@dynamics_for.register
def _network_dynamics(game: PolymatrixGame, job: QueryJob) -> Dynamics:
    return NetworkRegretMatching(game)


class MatrixRegretMatching(PredictiveRegretMatching):
    name, patience = "predictive regret matching+", 200

    def positions(self) -> tuple[list[Floats], list[Floats]]:
        return [total / total.sum() for total in self._sums], [own.copy() for own in self._current]


class NetworkRegretMatching:
    """Predictive regret matching+ for all players of a constant-sum polymatrix game at once.

    Two copies of the players take turns, each facing the other's strategies. That is a constant-sum game of
    two teams, and the mean of the teams' optimal strategies is an equilibrium of the network.
    """

    name, patience = MatrixRegretMatching.name, 10_000

    def __init__(self, game: PolymatrixGame) -> None:
        self._owners, self._firsts = row_players(game.shortfalls), game.shortfalls.first_actions[:-1]
        self._losses = as_matrix(game.shortfalls) / game.loss_units.max()
        self._current = np.tile(1 / np.array(game.shape)[self._owners], (2, 1))
        self._regrets, self._sum = np.zeros_like(self._current), self._current[0].copy()
        self._rounds = 0

    def advance(self, rounds: int) -> None:
        for t in range(self._rounds + 1, self._rounds + rounds + 1):
            for own, other, regrets in zip(self._current, self._current[::-1], self._regrets, strict=True):
                losses = self._losses @ other
                latest = self._totals(losses * own) - losses
                np.maximum(regrets + latest, 0, out=regrets)
                predicted = np.maximum(regrets + latest, 0)
                np.divide(predicted, mass := self._totals(predicted), out=own, where=mass > 0)
                self._sum += float(t * t) * own
        self._rounds += rounds

    def positions(self) -> tuple[list[Floats], list[Floats]]:
        average, iterate = self._sum / self._totals(self._sum), self._current.mean(axis=0)
        return np.split(average, self._firsts[1:]), np.split(iterate, self._firsts[1:])

    def _totals(self, values: Floats) -> Floats:
        """For each action, the sum over all actions of its player."""
        return np.add.reduceat(values, self._firsts)[self._owners]

"""Ways of learning in a zero-sum game. Each can be advanced, and shows its averages and its last iterate."""

from functools import singledispatch
from typing import Any, Protocol

import numpy as np

from eqlearn.analysis.continuous.responses import payoffs_at
from eqlearn.analysis.matrices.regret_matching import PredictiveRegretMatching
from eqlearn.core.arrays import Floats
from eqlearn.games.edge_table import as_matrix, row_players
from eqlearn.games.finite import FiniteGame
from eqlearn.games.polymatrix import PolymatrixGame
from eqlearn.games.saddle import SaddleGame
from eqlearn.queries.opening import QueryJob

_PROBE = 1e-5


class Dynamics(Protocol):
    name: str
    patience: int
    """After this many rounds, a solver is the quicker way on."""

    def advance(self, rounds: int, /) -> Any: ...

    def positions(self) -> tuple[list[Floats], list[Floats]]:
        """Each player's ergodic average, and each one's last iterate."""


@singledispatch
def dynamics_for(game: Any, job: QueryJob) -> Dynamics:
    return Extragradient(game, job)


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


class Extragradient:
    """Korpelevich's method in the frames of the sets, with a step that shrinks as gradients surprise it.

    That suits smooth and kinked costs alike. A black box is differenced, at feasible points only.
    """

    name, patience = "extragradient", 1000

    def __init__(self, game: SaddleGame, job: QueryJob) -> None:
        self._game, self._job = game, job
        self._geometries = [own.geometry(1) for own in game.sets]
        self._anchor = self._leader = self._sum = np.zeros(sum(own.dimension for own in game.sets))
        self._radius = max(own.outer_radius for own in game.sets)
        self._rounds, self._surprise = 0, 0.0
        first, second = (own.basis for own in game.sets)
        self._basis = np.zeros((sum(game.sizes), len(self._sum)))
        self._basis[: len(first), : first.shape[1]] = first
        self._basis[len(first) :, first.shape[1] :] = second
        self._center = np.concatenate([own.center for own in game.sets])
        self._split = first.shape[1]
        self._signs = np.where(np.arange(len(self._sum)) < self._split, -1, 1) / game.loss_units[1]

    def advance(self, rounds: int) -> None:
        for _ in range(rounds):
            guess = self._ascent(self._anchor)
            self._surprise = self._surprise or float(guess @ guess)
            step = self._radius / (np.sqrt(self._surprise) or 1)
            self._leader = self._projected(self._anchor + step * guess)
            ascent = self._ascent(self._leader)
            self._anchor = self._projected(self._anchor + step * ascent)
            self._surprise += float((ascent - guess) @ (ascent - guess))
            self._rounds += 1
            self._sum = self._sum + self._rounds * self._leader

    def positions(self) -> tuple[list[Floats], list[Floats]]:
        average = self._sum / max(self._rounds * (self._rounds + 1) / 2, 1)
        return self._points(average), self._points(self._leader)

    def _ascent(self, position: Floats) -> Floats:
        """The direction in which each player's payoff rises."""
        if (form := self._game.form) is not None:
            gradient = form.slopes[1] + form.hessians[1] @ (self._basis @ position)
            return np.asarray(self._signs * (gradient @ self._basis))
        if not len(position):
            return position
        # Every set holds the unit ball of its frame, so a mixture with an axis stays inside.
        middle, moves = self._center + self._basis @ position * (1 - _PROBE), _PROBE * self._basis.T
        above, below = np.split(
            payoffs_at(self._game, np.vstack([middle + moves, middle - moves]), self._job.source), 2
        )
        return np.asarray(self._signs * (above - below)[:, 1] / (2 * _PROBE))

    def _projected(self, position: Floats) -> Floats:
        for geometry, own in zip(self._geometries, np.split(position, [self._split]), strict=True):
            geometry.project(range(1), own[:, None])
        return position

    def _points(self, position: Floats) -> list[Floats]:
        parts = np.split(position, [self._split])
        return [own.point_at(part) for own, part in zip(self._game.sets, parts, strict=True)]

"""Ways of learning with full information. Each can be advanced, and shows its averages."""

from functools import singledispatch
from typing import Any, Protocol

import numpy as np

from eqlearn.analysis.matrices.regret_matching import PredictiveRegretMatching
from eqlearn.analysis.network_moments import Moments
from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.errors import InputError, kind_of
from eqlearn.games.base import Game
from eqlearn.games.edge_table import as_matrix, row_players, worth_playing
from eqlearn.games.finite import FiniteGame
from eqlearn.games.polymatrix import PolymatrixGame

_SNAPSHOTS = 128
_ROUNDING = 1e-12


class Dynamics(Protocol):
    name: str
    patience: int
    """After this many rounds, a solver is the quicker way on."""

    def advance(self, rounds: int, /) -> Any: ...

    def positions(self) -> tuple[list[Floats], list[Floats]]:
        """Each player's ergodic average, and each one's last iterate."""


@singledispatch
def dynamics_for(game: Game) -> Dynamics:
    """The dynamics that suit a known zero-sum game."""
    raise InputError(f"learning with full information needs a payoff table or a network, not {kind_of(game)}")


@dynamics_for.register
def _matrix_dynamics(game: FiniteGame) -> Dynamics:
    return MatrixRegretMatching(game.payoffs[0])


@dynamics_for.register
def _network_dynamics(game: PolymatrixGame) -> Dynamics:
    return NetworkRegretMatching(game)


class MatrixRegretMatching(PredictiveRegretMatching):
    name, patience = "predictive regret matching+", 200

    def __init__(self, matrix: Floats) -> None:
        super().__init__(matrix)
        self._symmetric = (
            len(matrix) == matrix.shape[1] and np.ptp(self._matrix + self._matrix.T) <= _ROUNDING
        )

    def positions(self) -> tuple[list[Floats], list[Floats]]:
        return self._shown([total / total.sum() for total in self._sums]), self._shown(self._current)

    def _shown(self, strategies: list[Floats]) -> list[Floats]:
        """In a symmetric game both players get the mean, whose gap is no larger, as the gap is convex."""
        return [
            np.mean(strategies, axis=0) if self._symmetric else strategy.copy() for strategy in strategies
        ]


class _NetworkLearning:
    """Predictive regret matching+ for all players of a polymatrix game, with their actions end to end."""

    def __init__(self, game: PolymatrixGame) -> None:
        self._owners, self._firsts = row_players(game.shortfalls), game.shortfalls.first_actions[:-1]
        self._unit = game.loss_units.max()
        self._losses = as_matrix(game.shortfalls) / self._unit
        playable = 1.0 * worth_playing(game.shortfalls)[0]
        self._uniform = playable / self._totals(playable)
        self._rounds = 0

    def _learn(self, strategies: Floats, regrets: Floats, against: Floats) -> Floats:
        """Update `strategies` and `regrets` by one round, and return what each player lost in it."""
        losses = self._losses @ against
        suffered = np.add.reduceat(losses * strategies, self._firsts)
        latest = suffered[self._owners] - losses
        np.maximum(regrets + latest, 0, out=regrets)
        predicted = np.maximum(regrets + latest, 0)
        np.divide(predicted, mass := self._totals(predicted), out=strategies, where=mass > 0)
        return suffered

    def _totals(self, values: Floats) -> Floats:
        """For each action, the sum over all actions of its player."""
        return np.add.reduceat(values, self._firsts)[self._owners]


class NetworkRegretMatching(_NetworkLearning):
    """Approaches a Nash equilibrium of a constant-sum network.

    Two copies of the players take turns, each facing the other's strategies. That is a constant-sum game of
    two teams, and the mean of the teams' optimal strategies is an equilibrium of the network.
    """

    name, patience = MatrixRegretMatching.name, 10_000

    def __init__(self, game: PolymatrixGame) -> None:
        super().__init__(game)
        self._current = np.tile(self._uniform, (2, 1))
        self._regrets, self._sum = np.zeros_like(self._current), self._uniform.copy()

    def advance(self, rounds: int) -> None:
        for t in range(self._rounds + 1, self._rounds + rounds + 1):
            for team, other, regrets in zip(self._current, self._current[::-1], self._regrets, strict=True):
                self._learn(team, regrets, other)
                self._sum += float(t * t) * team
        self._rounds += rounds

    def positions(self) -> tuple[list[Floats], list[Floats]]:
        average, iterate = self._sum / self._totals(self._sum), self._current.mean(axis=0)
        return np.split(average, self._firsts[1:]), np.split(iterate, self._firsts[1:])


class SimultaneousRegretMatching(_NetworkLearning):
    """Approaches a CCE of any network: the mixture of the rounds' product distributions, weighted by t^2."""

    def __init__(self, game: PolymatrixGame) -> None:
        super().__init__(game)
        self._current, self._regrets = self._uniform.copy(), np.zeros_like(self._uniform)
        self._played, self._suffered, self._weight = np.zeros_like(self._uniform), np.zeros(game.players), 0.0
        self._snapshots: list[Floats] = []

    def advance(self, rounds: int) -> None:
        self._snapshots, spacing = [], rounds // _SNAPSHOTS + 1
        for done in range(rounds):
            weight = float(self._rounds + done + 1) ** 2
            if not done % spacing:
                self._snapshots.append(self._current.copy())
            self._played += weight * self._current
            self._suffered += weight * self._learn(self._current, self._regrets, self._current)
            self._weight += weight
        self._rounds += rounds

    def moments(self) -> Moments:
        return Moments(self._played / self._weight, self._suffered * (self._unit / self._weight))

    def draw(self, size: int, rng: np.random.Generator) -> Integers:
        """Profiles from the rounds of the latest `advance`, in random order."""
        profiles = np.empty((size, len(self._firsts)), np.int64)
        for profile, snapshot in zip(profiles, rng.integers(len(self._snapshots), size=size), strict=True):
            # Each player's chances sum to 1, so player i owns the stretch from i to i + 1 of the running sum.
            points = np.arange(len(profile)) + rng.uniform(1e-6, 1 - 1e-6, len(profile))
            profile[:] = np.cumsum(self._snapshots[snapshot]).searchsorted(points) - self._firsts
        return profiles

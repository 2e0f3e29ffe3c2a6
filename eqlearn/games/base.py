"""What all games have in common."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from eqlearn.arrays import Floats, frozen
from eqlearn.checks import finite_array
from eqlearn.errors import InputError, kind_of
from eqlearn.notebook import Displayed

Labels = Iterable[Any]

MAX_ACTIONS = 10**7
ROUNDING = 1e-12
"""A payoff may pass its bound by this share of the range, as rounding can make it do."""


class Game(Displayed):
    """Players, what each may do, and the range of each one's payoffs.

    Attributes
    ----------
    action_sets
        For each player, the number of its actions, or the convex set of its points.
    bounds
        Shape (N, 2): each player's lowest and highest payoff.
    """

    def __init__(
        self, action_sets: Sequence[Any], bounds: Any, player_labels: Labels | None = None, title: str = ""
    ) -> None:
        self.action_sets = tuple(action_sets)
        self.players = len(self.action_sets)
        if not self.players:
            raise InputError("a game needs at least one player")
        if player_labels is None:
            player_labels = (f"Player {player}" for player in range(self.players))
        self.player_labels = _labels(player_labels, self.players, "player_labels")
        self.bounds = frozen(_bounds(bounds, self.players))
        self.title = title

    @cached_property
    def ranges(self) -> Floats:
        """Each player's highest payoff less its lowest."""
        return frozen(self.bounds[:, 1] - self.bounds[:, 0])

    @cached_property
    def loss_units(self) -> Floats:
        """The payoff that a loss of 1 stands for: the range, or 1 where all payoffs are equal."""
        return frozen(np.where(self.ranges > 0, self.ranges, 1.0))

    def losses(self, payoffs: Floats) -> Floats:
        """Map payoffs, with players on the last axis, to the losses in [0, 1] that learners see."""
        return (self.bounds[:, 1] - payoffs) / self.loss_units

    def _repr(self, details: str) -> str:
        title = f"{self.title!r}, " if self.title else ""
        return f"{type(self).__name__}({title}{details})"


class DiscreteGame(Game):
    """A game in which each player picks one of finitely many actions, numbered from 0."""

    def __init__(
        self,
        shape: Sequence[int],
        bounds: Any,
        player_labels: Labels | None = None,
        action_labels: Iterable[Labels] | None = None,
        title: str = "",
    ) -> None:
        super().__init__(shape, bounds, player_labels, title)
        self.shape = tuple(shape)
        if action_labels is not None:
            lists = list(action_labels)
            if len(lists) != self.players:
                raise InputError(f"action_labels needs one list for each of the {self.players} players")
            self.action_labels = tuple(
                _labels(labels, actions, f"action_labels[{player}]")
                for player, (labels, actions) in enumerate(zip(lists, self.shape, strict=True))
            )

    @cached_property
    def action_labels(self) -> tuple[tuple[str, ...], ...]:
        return tuple(tuple(map(str, range(actions))) for actions in self.shape)

    @property
    def profile_count(self) -> int:
        return math.prod(self.shape)

    def __repr__(self) -> str:
        counts = " x ".join(map(str, self.shape[:8])) + (" x ..." if self.players > 8 else "")
        return self._repr(f"players={self.players}, actions={counts}")


def require_game(game: Any) -> None:
    if not isinstance(game, Game):
        raise InputError(
            f"expected a game, not {kind_of(game)}: wrap payoffs in FiniteGame or a function in "
            "SimulatorGame, or read a file with load_game"
        )


def bounds_pair(bounds: Any, of: str) -> Floats:
    pair = finite_array(bounds, "bounds")
    if pair.shape != (2,) or pair[0] > pair[1]:
        raise InputError(f"bounds must be (low, high): the lowest and the highest {of}, not {bounds!r}")
    return pair


def _labels(labels: Labels, count: int, name: str) -> tuple[str, ...]:
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise InputError(f"{name} must be a list of {count} labels, not {labels!r}")
    texts = tuple(map(str, labels))
    if len(texts) != count:
        raise InputError(f"{name} has {len(texts)} labels where {count} are needed")
    return texts


def _bounds(bounds: Any, players: int) -> Floats:
    pairs = finite_array(bounds, "bounds")
    if pairs.shape not in {(2,), (players, 2)}:
        raise InputError(f"bounds must be (low, high), or one such pair for each of the {players} players")
    pairs = np.broadcast_to(pairs, (players, 2)).copy()
    for player, (low, high) in enumerate(pairs.tolist()):
        if low > high:
            raise InputError(f"the bounds of player {player} are in the wrong order: {low:g} > {high:g}")
        if high - low == math.inf:
            raise InputError(f"the payoffs of player {player} span more than a float can hold; rescale them")
    return pairs

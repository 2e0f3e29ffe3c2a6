"""What all games have in common."""

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import cached_property
from typing import Any, Self, TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Array, Floats, frozen
from eqlearn.core.checks import finite_array
from eqlearn.core.errors import BadAnswerError, InputError, kind_of
from eqlearn.core.hooks import Displayed

Labels = Iterable[Any]

SHARED_ROLE = "all"
"""The role of every player in a symmetric game."""
MAX_ACTIONS = 10**7
ROUNDING = 1e-12
"""A payoff may pass its bound by this share of the range, as rounding can make it do."""

_FEW_PLAYERS = 16
_REPEATABLE, _NOTICEABLE = 1e-9, 1e-6
_MOST_ROWS = 2**20


class Game(Displayed):
    """Players, what each may do, and the range of each one's payoffs.

    Parameters
    ----------
    action_sets, bounds
        As the attributes. Users build a subclass.
    player_labels
        A name for each player.
    title
        A name for the game, which summaries and figures show.

    Attributes
    ----------
    action_sets
        For each player, the number of its actions, or the convex set of its points.
    bounds
        Shape (N, 2): each player's lowest and highest payoff.
    discrete
        Whether each player has finitely many actions.
    tabular
        Whether the game holds its whole payoff table.
    simulated
        Whether payoffs come from a user's function of the profile, which any worker can be asked for.
    is_grid
        Whether the actions are some points of a continuous game, so that gaps leave out all other points.
    presumed_noise_free
        Whether this is a job's copy of a game that counts as free of noise until it shows some.
    adversarial
        Whether payoffs change from round to round, so that there is no equilibrium.
    empirical
        Whether payoffs are known only through a fixed set of observations.
    roles
        A role's name for each player, if players of one role are known to be interchangeable. Otherwise None.
        Their payoffs may differ by a constant, as those of a league's two seats do.
    reading
        For a game that was loaded from a table: how it was read, in one line.
    bayesian
        Whether each player learns a private type before it acts.
    """

    _clips = False
    discrete = False
    tabular = False
    simulated = False
    deterministic = False
    presumed_noise_free = False
    is_grid = False
    adversarial = False
    empirical = False
    roles: tuple[str, ...] | None = None
    reading = ""
    bayesian = False
    version: str | None = None
    _given_action_labels: tuple[tuple[str, ...], ...] | None = None

    def __init__(
        self,
        action_sets: Sequence[Any],
        bounds: ArrayLike | None,
        player_labels: Labels | None = None,
        title: str = "",
    ) -> None:
        self.action_sets = tuple(action_sets)
        self.players = len(self.action_sets)
        if not self.players:
            raise InputError("a game needs at least one player")
        if player_labels is None:
            player_labels = (f"Player {player}" for player in range(self.players))
        self.player_labels = checked_labels(player_labels, self.players, "player_labels")
        self.bounds = frozen(checked_bounds(bounds, self.players))
        self.title = title

    @property
    def given_action_labels(self) -> tuple[tuple[str, ...], ...] | None:
        """None if actions go by their numbers."""
        return self._given_action_labels

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """Each player's number of actions, or of coordinates."""
        return tuple(actions if self.discrete else actions.size for actions in self.action_sets)

    @cached_property
    def ranges(self) -> Floats:
        """Each player's highest payoff less its lowest."""
        return frozen(self.bounds[:, 1] - self.bounds[:, 0])

    @cached_property
    def loss_units(self) -> Floats:
        """The payoff that a loss of 1 stands for: the range, or 1 where all payoffs are equal."""
        return frozen(np.where(self.ranges > 0, self.ranges, 1.0))

    @cached_property
    def _highest(self) -> Floats:
        return self.bounds[:, 1].copy()

    def losses(self, payoffs: Floats) -> Floats:
        """Map payoffs, with players on the last axis, to the losses in [0, 1] that learners see."""
        losses = (self._highest - payoffs) / self.loss_units
        return losses.clip(0, 1) if self._clips else losses

    def seen_within(self, bounds: Floats) -> Self:
        """This game for learners, whose losses are cut off at these bounds."""
        seen = self._with_bounds(bounds)
        seen._clips = True
        return seen

    def _with_bounds(self, bounds: Floats) -> Self:
        other = copy(self)
        for derived in "ranges", "loss_units", "_highest":
            vars(other).pop(derived, None)
        other.bounds = frozen(bounds)
        return other

    def presuming_no_noise(self) -> Self:
        """The game as a job first tries it. Where users do not declare noise, it is `presumed_noise_free`."""
        return self

    def _repr(self, details: str) -> str:
        title = f"{self.title!r}, " if self.title else ""
        return f"{type(self).__name__}({title}{details})"


class QueriedGame(Game, ABC):
    """What a `PayoffSource` needs of a game that is a user's function. Nothing else calls these methods.

    Attributes
    ----------
    signs
        What turns the function's values into each player's payoff.
    """

    vectorized = False
    batch_size: int | None = None
    signs: Floats

    @property
    def rows_per_call(self) -> int:
        """How many answers one call can give that are independent of each other."""
        return self.batch_size or (_MOST_ROWS if self.vectorized and self.deterministic else 1)

    @abstractmethod
    def answer_calls(
        self, calls: Array, states: Array, payoffs: Floats, progress: Callable[[int], None]
    ) -> None:
        """Fill `payoffs[call, row]` in turn, with the generator set to `states[call]` before each call.

        If answers are slow to come, `progress` hears how many calls are done.
        """

    def answer_call(self, profiles: Array, state: Array) -> Floats:
        """The payoffs [row, player] of one call, in an array of their own."""
        payoffs = np.empty((1, len(profiles), self.players))
        self.answer_calls(profiles[None], state[None], payoffs, lambda done: None)
        return payoffs[0]  # type: ignore[no-any-return]

    @abstractmethod
    def where(self, profiles: Array) -> str:
        """Words that point to a profile, or to a batch of them."""

    def allows(self, payoffs: Floats) -> bool:
        """Whether all of `payoffs[..., player]` are within the bounds."""
        if payoffs.size == self.players <= _FEW_PLAYERS:  # Plain floats are quicker than three NumPy calls.
            lowest, highest = self._limit_lists
            values = payoffs.ravel().tolist()
            return all(map(operator.le, lowest, values)) and all(map(operator.le, values, highest))
        return bool(np.count_nonzero(self._inside(payoffs)) == payoffs.size)

    def check_bounds(self, profiles: Array, payoffs: Floats) -> None:
        if not self.allows(payoffs):
            place = tuple(np.argwhere(~self._inside(payoffs))[0])
            low, high = self.bounds[player := place[-1]]
            raise BadAnswerError(
                f"the simulator returned {payoffs[place]} for player {player} "
                f"{self.where(profiles[place[:-1]])}, outside its bounds ({low:g}, {high:g}); "
                "state bounds= that hold"
            )

    def differs(self, payoffs: Floats, others: Floats) -> Array:
        """Where two answers differ by more than rounding, which can depend on the batch."""
        size = np.abs(others).max(initial=0)
        slack = _REPEATABLE * np.minimum(self.ranges, size)
        if others.size and (spreads := np.ptp(others.reshape(-1, self.players), axis=0)).any():
            # Neither an offset nor another player's larger payoffs may hide a difference.
            slack = np.minimum(slack, _NOTICEABLE * spreads + ROUNDING / 10 * size)
        return np.abs(payoffs - others) > slack + 4 * np.spacing(np.abs(payoffs))  # type: ignore[no-any-return]

    @cached_property
    def limits(self) -> Floats:
        """[lowest or highest, player]: the bounds, with room for rounding."""
        slack = ROUNDING * np.maximum(self.ranges, 0 if self.discrete else np.abs(self.bounds).max(axis=1))
        largest = np.finfo(np.float64).max
        return frozen(np.clip(self.bounds.T + np.outer([-1, 1], slack), -largest, largest).copy())

    def _inside(self, payoffs: Floats) -> Array:
        lowest, highest = self._limit_rows
        return (payoffs >= lowest) & (payoffs <= highest)

    @cached_property
    def _limit_lists(self) -> list[list[float]]:
        return self.limits.tolist()  # type: ignore[no-any-return]

    @cached_property
    def _limit_rows(self) -> tuple[Floats, Floats]:
        return self.limits[0], self.limits[1]


class DiscreteGame(Game):
    """A game in which each player picks one of finitely many actions, numbered from 0."""

    discrete = True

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
            self.action_labels = self._given_action_labels = tuple(
                checked_labels(labels, actions, f"action_labels[{player}]")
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


def is_discrete(game: Game) -> TypeGuard[DiscreteGame]:
    """Return `game.discrete`, in a form from which a type checker learns of `shape` and `action_labels`."""
    return game.discrete


def require_game(game: Any) -> None:
    if not isinstance(game, Game):
        raise InputError(
            f"expected a game, not {kind_of(game)}: wrap payoffs in FiniteGame or a function in "
            "SimulatorGame, or read a file with load_game"
        )


def checked_version(version: object) -> str | None:
    if version is not None and (not isinstance(version, str | int) or version == ""):
        raise InputError(f"version must be a name such as 'v3', not {version!r}")
    return None if version is None else str(version)


def bounds_pair(bounds: Any, of: str) -> Floats:
    pair = finite_array(bounds, "bounds")
    if pair.shape != (2,) or pair[0] > pair[1]:
        raise InputError(f"bounds must be (low, high): the lowest and the highest {of}, not {bounds!r}")
    return pair


def checked_labels(labels: Labels, count: int, name: str) -> tuple[str, ...]:
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise InputError(f"{name} must be a list of {count} labels, not {labels!r}")
    texts = tuple(map(str, labels))
    if len(texts) != count:
        raise InputError(f"{name} has {len(texts)} labels where {count} are needed")
    return texts


def checked_bounds(bounds: Any, players: int) -> Floats:
    if bounds is None:
        return np.tile([-math.inf, math.inf], (players, 1))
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

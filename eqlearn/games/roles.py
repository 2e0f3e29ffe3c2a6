"""Players who are interchangeable, and so share one strategy."""

import math
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from eqlearn.core.arrays import Array, Floats, Integers, offsets
from eqlearn.core.errors import InputError
from eqlearn.games.base import SHARED_ROLE, DiscreteGame, Game, Labels, checked_labels

_Value = TypeVar("_Value")


@dataclass(frozen=True, eq=False)
class Seating:
    """Which role each player has. Roles are numbered as they first appear. Without any, each player is one.

    A *row* is an action of a role. Rows lie end to end, role after role.
    """

    role_of: Integers
    shape: tuple[int, ...]

    @classmethod
    def of(cls, game: Game) -> Self:
        numbers: dict[object, int] = {}
        names = game.roles or range(game.players)
        return cls(np.array([numbers.setdefault(name, len(numbers)) for name in names]), game.sizes)

    @classmethod
    def apart(cls, game: Game) -> Self:
        """Every player in a role of its own, whatever the game declares."""
        return cls(np.arange(game.players), game.sizes)

    @property
    def shared(self) -> bool:
        """Whether any role has several players."""
        return len(self.counts) < len(self.role_of)

    @cached_property
    def counts(self) -> Integers:
        """How many players each role has."""
        return np.bincount(self.role_of)

    @cached_property
    def members(self) -> list[Integers]:
        return np.split(np.argsort(self.role_of, kind="stable"), offsets(self.counts)[1:-1])

    @cached_property
    def firsts(self) -> Integers:
        """The first player of each role."""
        return np.array([members[0] for members in self.members])

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """Each role's number of actions."""
        return tuple(self.shape[player] for player in self.firsts)

    @cached_property
    def starts(self) -> Integers:
        """The first row of each role."""
        return offsets(self.sizes)[:-1]

    @cached_property
    def owners(self) -> Integers:
        """The role of each row."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def rows(self, profiles: Integers) -> Integers:
        """The row that each player of `profiles[..., player]` plays."""
        return profiles + self.starts[self.role_of]

    def totals(self, values: Floats) -> Floats:
        """For each row of `values[..., row]`, the sum over all rows of its role."""
        return np.add.reduceat(values, self.starts, axis=-1)[..., self.owners]

    def by_player(self, by_role: Sequence[_Value]) -> list[_Value]:
        return [by_role[role] for role in self.role_of]

    def strategies(self, mixes: Floats) -> list[Floats]:
        """Each player's strategy, given a probability for each row."""
        return self.by_player(np.split(mixes, self.starts[1:]))

    def mixes(self, strategies: Sequence[Floats]) -> Floats:
        """The inverse of `strategies`."""
        return np.concatenate([strategies[player] for player in self.firsts])

    def treats_alike(self, by_player: Sequence[Array]) -> bool:
        """Whether the players of each role have equal entries."""
        leaders = self.firsts[self.role_of]
        return all(
            np.array_equal(by_player[player], by_player[leader]) for player, leader in enumerate(leaders)
        )

    def role_means(self, by_player: Floats) -> Floats:
        """For each player, the mean entry of its role."""
        return (np.bincount(self.role_of, by_player) / self.counts)[self.role_of]

    @property
    def period(self) -> int:
        """After how many turns all are back in their seats."""
        return math.lcm(*self.counts.tolist())

    def turned(self, turns: int) -> Integers:
        """The player in each seat, once the players of every role have moved on by so many seats."""
        sitters = np.empty(len(self.role_of), np.int64)
        for members in self.members:
            sitters[members] = np.roll(members, turns)
        return sitters

    def draw_seats(self, roles: Integers, rng: np.random.Generator) -> Integers:
        """A random player of each of `roles`."""
        places = offsets(self.counts)[roles] + rng.integers(self.counts[roles])
        return np.concatenate(self.members)[places]  # type: ignore[no-any-return]

    def shuffled(self, profiles: Integers, rng: np.random.Generator) -> Integers:
        """`profiles[row, player]`, with the seats of each role dealt afresh in each row."""
        seated = profiles.copy()
        for members in self.members:
            if len(members) > 1:
                seated[:, members] = rng.permuted(profiles[:, members], axis=1)
        return seated


def checked_roles(game: DiscreteGame, symmetric: bool, roles: Labels | None) -> tuple[str, ...] | None:
    """Return each player's role, or None if the user declared none."""
    if symmetric not in (True, False):
        raise InputError(
            f"symmetric must be True or False, not {symmetric!r}; name several roles with roles="
        )
    if symmetric and roles is not None:
        raise InputError("give symmetric=True or roles, not both: symmetric means one role for all")
    if not symmetric and roles is None:
        return None
    if isinstance(roles, Mapping | Set):
        raise InputError(f"roles must list each player's role in order, not be a {type(roles).__name__}")
    names = (SHARED_ROLE,) * game.players if roles is None else checked_labels(roles, game.players, "roles")
    require_alike(names, "number of actions", game.shape)
    require_alike(names, "bounds", list(map(tuple, game.bounds.tolist())))
    if game.given_action_labels:
        require_alike(names, "action_labels", game.given_action_labels)
    return names


def require_alike(roles: Sequence[str], what: str, by_player: Sequence[object]) -> None:
    firsts: dict[str, int] = {}
    for player, role in enumerate(roles):
        if by_player[player] != by_player[first := firsts.setdefault(role, player)]:
            raise InputError(
                f"players {first} and {player} are declared interchangeable, so they need the same {what}, "
                f"not {by_player[first]!r:.60} and {by_player[player]!r:.60}"
            )

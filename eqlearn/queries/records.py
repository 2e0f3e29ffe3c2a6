"""The forms in which answers are kept: call by call, or summed up by profile."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.games.base import Game
from eqlearn.queries.draws import row_keys


@dataclass(frozen=True, eq=False)
class Origin:
    """The game that some answers came from.

    Attributes
    ----------
    sizes
        Each player's number of actions or, if the game is not `discrete`, of coordinates.
    action_labels
        None if actions go by their numbers.
    seed
        What the random numbers of every search under this `version` follow from.
    """

    sizes: tuple[int, ...]
    player_labels: tuple[str, ...]
    action_labels: tuple[tuple[str, ...], ...] | None
    discrete: bool
    version: str | None
    seed: int = 0

    @classmethod
    def of(cls, game: Game, seed: int = 0) -> Self:
        return cls(
            game.sizes, game.player_labels, game.given_action_labels, game.discrete, game.version, seed
        )

    @property
    def identity(self) -> tuple[object, ...]:
        return self.sizes, self.player_labels, self.action_labels, self.discrete, self.version, self.seed

    @cached_property
    def names(self) -> list[list[str]]:
        """What each action is known by: its label, and which of them it is if the label is repeated."""
        if self.action_labels is None:
            return [list(map(str, range(size))) for size in self.sizes]
        return list(map(_told_apart, self.action_labels))

    def shares_actions_with(self, other: "Origin") -> bool:
        if self.discrete and other.discrete:
            return len(self.sizes) == len(other.sizes)
        return (self.discrete, self.sizes) == (other.discrete, other.sizes)

    def translate(self, profiles: Array, other: "Origin") -> tuple[Array, Array]:
        """`profiles[..., column]` in the numbers of `other`, and whether it has all the actions of each."""
        if not self.discrete:
            return profiles, np.ones(profiles.shape[:-1], bool)
        moved = profiles.astype(np.int64)
        if self.action_labels != other.action_labels:
            for player, (ours, theirs) in enumerate(zip(self.names, other.names, strict=True)):
                places = {name: place for place, name in enumerate(theirs)}
                moved[..., player] = np.array([places.get(name, -1) for name in ours])[moved[..., player]]
        return moved, np.asarray(((moved >= 0) & (moved < other.sizes)).all(axis=-1))


def _told_apart(labels: Sequence[str]) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for label in labels:
        seen[label] += 1
        names.append(label if seen[label] == 1 else f"{label} (#{seen[label]})")
    return names


class Calls(NamedTuple):
    """Calls with equally many rows. Only those of a game with a version have `states` and `keys`."""

    profiles: Array  # [call, row, column]
    payoffs: Floats  # [call, row, player]
    states: Array  # [call, word]: of the generator that each call got
    keys: Array  # [call, row]: what a later search knows each answer by

    @property
    def queries(self) -> int:
        return int(self.payoffs.shape[0] * self.payoffs.shape[1])

    def select(self, calls: Array | slice) -> Self:
        return type(self)(*(field[calls] if len(field) else field for field in self))

    def summary(self) -> "ProfileSummary":
        profiles, payoffs = (field.reshape(self.queries, -1) for field in self[:2])
        return ProfileSummary(profiles, np.ones(self.queries, np.int64), payoffs, np.zeros(payoffs.shape))


class ProfileSummary(NamedTuple):
    """For each profile: how often it was played, its mean payoffs, and their sums of squared errors."""

    profiles: Array  # [profile, column]
    counts: Integers
    means: Floats  # [profile, player]
    scatter: Floats  # [profile, player]

    @property
    def queries(self) -> int:
        return int(self.counts.sum())

    def select(self, rows: Array | slice) -> Self:
        return type(self)(self.profiles[rows], self.counts[rows], self.means[rows], self.scatter[rows])

    @classmethod
    def pooled(cls, parts: Sequence["ProfileSummary"]) -> Self:
        """One row for each profile that is in any of `parts`."""
        profiles, counts, means, scatter = map(np.concatenate, zip(*parts, strict=True))
        _, firsts, places = np.unique(row_keys(profiles), return_index=True, return_inverse=True)

        def sums(values: Floats) -> Floats:
            return np.column_stack([np.bincount(places, column, len(firsts)) for column in values.T])

        totals = sums(counts[:, None])
        # Measured from a profile's first answer, equal answers keep their exact value and no spread.
        pooled = means[firsts] + sums(counts[:, None] * (means - means[firsts][places])) / totals
        spread = sums(scatter + counts[:, None] * (means - pooled[places]) ** 2)
        return cls(profiles[firsts], totals[:, 0].astype(np.int64), pooled, spread)


class Batch(NamedTuple):
    """Answers with their source. They are `independent` if no two of them share any noise."""

    origin: Origin
    independent: bool
    answers: Calls | ProfileSummary

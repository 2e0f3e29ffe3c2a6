"""The forms in which answers are kept: call by call, or summed up by profile."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from eqlearn.core.arrays import Array, Floats, Integers, row_slices
from eqlearn.games.base import Game
from eqlearn.queries.draws import row_keys

_POOLED_AT_ONCE = 2**20
"""Rows. Sorting them takes far more memory than the answers of a few players do."""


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
        scatter = np.broadcast_to(0.0, payoffs.shape)
        return ProfileSummary(profiles, np.ones(self.queries, np.int64), payoffs, scatter)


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

    def summary(self) -> Self:
        return self

    @classmethod
    def pooled(cls, parts: Sequence["ProfileSummary"], most: int | None = None) -> Self:
        """One row for each profile that is in any of `parts`, or for the `most` that were played most."""
        profiles, counts = (np.concatenate([part[field] for part in parts]) for field in range(2))
        _, firsts, places = np.unique(row_keys(profiles), return_index=True, return_inverse=True)
        totals, rows = np.bincount(places, counts), np.arange(len(counts))
        if most is not None and most < len(totals):
            rows = np.flatnonzero(np.isin(places, np.argsort(-totals, kind="stable")[:most]))
            kept, firsts, places = np.unique(places[rows], return_index=True, return_inverse=True)
            totals, counts = totals[kept], counts[rows]

        def sums(by_player: Array) -> Floats:
            return np.array([np.bincount(places, values, len(firsts)) for values in by_player])

        pooled, spread = np.empty((2, len(firsts), parts[0].means.shape[1]))
        for some in row_slices(pooled.shape[1], len(profiles)):  # A few players at a time, to spare memory.
            means = np.vstack([part.means[:, some] for part in parts]).take(rows, axis=0).T
            scatter = np.vstack([part.scatter[:, some] for part in parts]).take(rows, axis=0).T
            # Measured from a profile's first answer, equal answers keep their exact value and no spread.
            centres = means[:, firsts]
            centres = centres + sums(counts * (means - centres[:, places])) / totals
            pooled[:, some] = centres.T
            spread[:, some] = sums(scatter + counts * (means - centres[:, places]) ** 2).T
        return cls(profiles[rows[firsts]], totals.astype(np.int64), pooled, spread)


class Batch(NamedTuple):
    """Answers with their source. They are `independent` if no two of them share any noise."""

    origin: Origin
    independent: bool
    answers: Calls | ProfileSummary

    def summary_in(self, game: Origin) -> ProfileSummary:
        """The answers at profiles that `game` has, in its numbers."""
        summary = self.answers.summary()
        profiles, present = self.origin.translate(summary.profiles, game)
        return summary._replace(profiles=profiles).select(slice(None) if present.all() else present)


def size_in_bytes(answers: Calls | ProfileSummary) -> int:
    return sum(field.nbytes for field in answers)


def _row_bytes(summary: ProfileSummary) -> int:
    return sum(field.itemsize * math.prod(field.shape[1:]) for field in summary)


def summed_up(parts: Iterable[Calls | ProfileSummary], most_bytes: float | None = None) -> ProfileSummary:
    """Pool one or more parts, some at a time. Past `most_bytes`, drop the profiles that were played least."""
    held: list[ProfileSummary] = []
    waiting = 0
    for part in (part.summary() for part in parts):
        most = None if most_bytes is None else max(int(most_bytes // _row_bytes(part)), 1)
        if waiting and waiting > _POOLED_AT_ONCE + len(held[0].counts) // 4:
            held, waiting = [ProfileSummary.pooled(held, most)], 0
        held.append(part)
        waiting += len(part.counts)
    return ProfileSummary.pooled(held, most)

"""The forms in which answers are kept: call by call, or summed up by profile."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from eqlearn.core.arrays import Array, Floats, Integers, offsets, row_slices
from eqlearn.games.base import Game
from eqlearn.games.replayable_rng import STATE_WORDS
from eqlearn.queries.draws import row_keys

NO_STATES, NO_KEYS = np.zeros((0, STATE_WORDS), np.uint64), np.zeros((0, 0), np.uint64)

_POOLED_AT_ONCE = 2**20
"""Rows. Sorting them takes far more memory than the answers of a few players do."""
_SHORT_ROW, _SMALL_PART = 8, 512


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

    def shares_profiles_with(self, other: "Origin") -> bool:
        if not (self.shares_actions_with(other) and self.discrete):
            return self.shares_actions_with(other)
        return all(set(ours) & set(theirs) for ours, theirs in zip(self.names, other.names, strict=True))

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
        profiles, all_counts, all_means, all_scatter = zip(*parts, strict=True)
        counts, places = np.concatenate(all_counts), np.unique(_keys(profiles), return_inverse=True)[1]
        totals = np.bincount(places, counts)
        firsts = np.full(len(totals), len(places))  # `return_index` would need a far slower, stable sort.
        np.minimum.at(firsts, places, np.arange(len(places)))
        kept = np.ones(len(totals), bool)
        if most is not None and most < len(totals):
            kept[np.argsort(-totals, kind="stable")[most:]] = False
        # With many players few profiles come twice, and the others need only be copied.
        repeated = kept & (np.bincount(places) > 1)
        rows, targets = np.flatnonzero(repeated[places]), np.flatnonzero(repeated[kept])
        places, weights = (np.cumsum(repeated) - 1)[places[rows]], counts[rows, None]
        firsts, totals = firsts[kept], totals[kept]
        pooled, spread = (
            np.asarray(_rows_of(field, firsts), np.float64) for field in (all_means, all_scatter)
        )
        for some in row_slices(pooled.shape[1], len(rows)):  # A few players at a time, to spare memory.
            means = _rows_of([part[:, some] for part in all_means], rows)
            scatter = _rows_of([part[:, some] for part in all_scatter], rows)
            # Measured from a profile's first answer, equal answers keep their exact value and no spread.
            centres = pooled[targets, some]
            cells = np.arange(centres.size).reshape(centres.shape).take(places, axis=0)
            shifts = np.bincount(cells.ravel(), (weights * (means - centres.take(cells))).ravel())
            centres += shifts.reshape(centres.shape) / totals[targets, None]
            squares = np.bincount(
                cells.ravel(), (scatter + weights * (means - centres.take(cells)) ** 2).ravel()
            )
            pooled[targets, some], spread[targets, some] = centres, squares.reshape(centres.shape)
        return cls(_rows_of(profiles, firsts), totals.astype(np.int64), pooled, spread)


def _is_cheap_to_join(parts: Sequence[Array]) -> bool:
    """Whether a copy of them all takes less time than going through them one by one."""
    return parts[0].shape[1] <= _SHORT_ROW or sum(part.size for part in parts) < _SMALL_PART * len(parts)


def _keys(parts: Sequence[Array]) -> Array:
    """A key for each profile. Long rows of small integers are read as fewer large ones, which is quicker."""
    if _is_cheap_to_join(parts):
        return row_keys(np.vstack(parts))
    kind, keys = np.result_type(*parts), []
    for part in parts:
        padding = -part.shape[1] % (8 // kind.itemsize)
        padded = np.pad(part, [(0, 0), (0, padding)]) if padding else part
        keys.append(row_keys(np.ascontiguousarray(padded, kind).view(np.uint64)))
    return np.concatenate(keys)


def _rows_of(parts: Sequence[Array], rows: Integers) -> Array:
    """`np.vstack(parts)[rows]`, without a copy of the other rows."""
    if _is_cheap_to_join(parts):
        return np.vstack(parts).take(rows, axis=0)
    taken = np.empty((len(rows), parts[0].shape[1]), np.result_type(*parts))
    starts = offsets([len(part) for part in parts])
    order = rows.argsort()
    by_part = np.split(order, rows[order].searchsorted(starts[1:-1]))
    for part, start, places in zip(parts, starts[:-1], by_part, strict=True):
        for some in row_slices(len(places), taken.shape[1]):
            taken[places[some]] = part[rows[places[some]] - start]
    return taken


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


class Dispute(NamedTuple):
    """One stored call that a spot check answered otherwise. It is `settled` once a repeat has cleared it."""

    origin: Origin
    settled: bool
    call: Calls

    @property
    def identity(self) -> tuple[object, ...]:
        return self.origin.identity, self.call.profiles.tobytes(), self.call.states.tobytes()

    def call_in(self, game: Origin) -> Calls | None:
        """The call in the numbers of `game`, if that has all its actions."""
        profiles, present = self.origin.translate(self.call.profiles, game)
        return self.call._replace(profiles=profiles) if present.all() else None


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
        if waiting and waiting > _POOLED_AT_ONCE + len(held[0].counts):
            held, waiting = [ProfileSummary.pooled(held, most)], 0
        waiting += len(part.counts) if held else 0
        held.append(part)
    return ProfileSummary.pooled(held, most)

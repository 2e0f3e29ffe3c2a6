"""A concept of equilibrium, as the deviations that must not pay.

Each deviation is a *row*. Rows fall into *blocks*, of which a player would take the best, and blocks into
*groups*, whose gains add up. The gap is the largest over groups.

| concept       | group  | block          |
|---------------|--------|----------------|
| CCE; Nash gap | player | player         |
| duality gap   | one    | player         |
| CE            | player | recommendation |
| Bayesian      | player | type           |

Where players share a role, the first of them stands for all.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from eqlearn.core.arrays import Array, Floats, Integers, offsets, row_slices
from eqlearn.distributions import JointDistribution

ALWAYS = -1
"""In `told`: the row applies whatever the player was going to do."""


class RiskSplit(NamedTuple):
    """The chance with which one row's bound may fail, for each claim that rests on it."""

    gap: float
    """The upper bound on the gap, and whether every group is within its target."""
    groups: float
    """An upper bound for each group."""
    high: float
    low: float
    """With `high`, an interval for each row."""


@dataclass(frozen=True, eq=False)
class Deviations:
    """Row r has player `players[r]` play `actions[r]` where it was `told[r]` to play something else.

    Attributes
    ----------
    block_starts, group_starts
        The first row of each block, and the first block of each group.
    """

    shape: tuple[int, ...]
    players: Integers
    actions: Integers
    told: Integers
    block_starts: Integers
    group_starts: Integers

    @classmethod
    def fixed_actions(cls, shape: Sequence[int]) -> Self:
        """Always playing one action. Against joint play that is a CCE; against strategies, Nash."""
        firsts, players = offsets(shape)[:-1], np.repeat(np.arange(len(shape)), shape)
        actions = np.arange(len(players)) - firsts[players]
        return cls(
            tuple(shape), players, actions, np.full(len(players), ALWAYS), firsts, np.arange(len(shape))
        )

    @classmethod
    def best_replies(cls, players: int) -> Self:
        """One row for each player, which stands for the best of all its deviations."""
        return cls.fixed_actions((1,) * players)

    @classmethod
    def swaps(cls, shape: Sequence[int]) -> Self:
        """Playing one action in place of another that was recommended: a CE."""
        sizes = np.repeat(shape, shape)
        players = np.repeat(np.arange(len(shape)), np.square(shape))
        told, actions = np.divmod(
            np.arange(len(players)) - offsets(np.square(shape))[players], np.take(shape, players)
        )
        return cls(tuple(shape), players, actions, told, offsets(sizes)[:-1], offsets(shape)[:-1])

    @classmethod
    def by_role(cls, shape: Sequence[int], players: Integers) -> Self:
        """The `fixed_actions` of these players alone."""
        alone = cls.fixed_actions(np.take(shape, players).tolist())
        return replace(alone, shape=tuple(shape), players=players[alone.players])

    @classmethod
    def by_type(cls, shape: Sequence[int], types: Sequence[int], players: Integers) -> Self:
        """One of `players` plays one action whenever it is `told` a certain type."""
        counts = np.take(types, players)
        blocks = cls.by_role(shape, np.repeat(players, counts))
        told = np.concatenate(list(map(np.arange, counts)))[blocks.blocks]
        return replace(blocks, told=told, group_starts=offsets(counts)[:-1])

    def summed(self) -> Self:
        """The same rows, with the gains of all players added up, as in the duality gap."""
        return replace(self, group_starts=np.zeros(1, np.int64))

    def only(self, wanted: Array) -> Self:
        """The rows that are `wanted`, in the blocks and groups that keep any."""
        rows = np.flatnonzero(wanted)
        block_starts = np.flatnonzero(np.diff(self.blocks[rows], prepend=-1))
        group_starts = np.flatnonzero(np.diff(self.groups[rows[block_starts]], prepend=-1))
        fields = self.players[rows], self.actions[rows], self.told[rows]
        return type(self)(self.shape, *fields, block_starts, group_starts)

    @property
    def count(self) -> int:
        return len(self.players)

    @cached_property
    def rows(self) -> Integers:
        return np.arange(self.count)

    @cached_property
    def blocks(self) -> Integers:
        """The block of each row."""
        return np.repeat(np.arange(len(self.block_starts)), np.diff(self.block_starts, append=self.count))

    @cached_property
    def block_counts(self) -> Integers:
        """How many blocks each group has."""
        return np.diff(self.group_starts, append=len(self.block_starts))

    @cached_property
    def groups(self) -> Integers:
        """The group of each row."""
        return np.repeat(np.arange(len(self.group_starts)), self.block_counts)[self.blocks]

    @cached_property
    def moves(self) -> int:
        """The most rows that change any one profile."""
        return sum(self.shape) - len(self.shape)

    def changes(self, profiles: Integers, rows: Integers) -> Array:
        """[profile, row]: whether the row leads anywhere else. Where it does not, it gains 0."""
        played, told = profiles[:, self.players[rows]], self.told[rows]
        return (played != self.actions[rows]) & ((told == ALWAYS) | (told == played))  # type: ignore[no-any-return]

    def apply(self, profiles: Integers, rows: Integers) -> tuple[Integers, Integers, Integers]:
        """Each pair that `changes`: its place in `profiles`, its place in `rows`, and where it leads."""
        places, columns = np.nonzero(self.changes(profiles, rows))
        moved = profiles[places]
        moved[np.arange(len(moved)), self.players[rows[columns]]] = self.actions[rows[columns]]
        return places, columns, moved

    def gains_in(self, table: Floats, profiles: Integers) -> Floats:
        """The gains [profile, row] if the payoffs are `table[player, *profile]`."""
        places, rows, moved = self.apply(profiles, self.rows)
        gains, players = np.zeros((len(profiles), self.count)), self.players[rows]
        gains[places, rows] = table[players, *moved.T] - table[players, *profiles[places].T]
        return gains

    def row_gains(self, profiles: Integers, differences: Floats, rows: Integers) -> Floats:
        """[profile, row], given `differences[profile]`: what each action of each player gains there."""
        targets = offsets(self.shape)[self.players[rows]] + self.actions[rows]
        gains: Floats = self.changes(profiles, rows) * differences[:, targets]
        return gains

    def mean_gains(self, play: JointDistribution, differences: Floats) -> Floats:
        """What each row gains against `play`, given the `differences` at its support."""
        gains, possible = np.zeros(self.count), np.flatnonzero(self.chances(play.marginals()))
        for some in row_slices(len(possible), len(play.weights)):
            gains[possible[some]] = play.weights @ self.row_gains(play.profiles, differences, possible[some])
        return gains

    def chances(self, marginals: Sequence[Floats]) -> Floats:
        """How likely each row is to change the profile, given each player's own share of play."""
        shares, firsts = np.concatenate(marginals), offsets(self.shape)[self.players]
        others = (
            np.array([marginal.sum() for marginal in marginals])[self.players] - shares[firsts + self.actions]
        )
        swapped = shares[firsts + self.told] * (self.told != self.actions)
        return np.asarray(np.where(self.told == ALWAYS, others, swapped))

    def by_block(self, gains: Floats) -> Floats:
        best: Floats = np.maximum.reduceat(gains, self.block_starts)
        return best

    def gaps(self, gains: Floats) -> Floats:
        """Each group's gain, given that of each row."""
        gaps: Floats = np.add.reduceat(self.by_block(gains), self.group_starts)
        return gaps

    def split_risk(self, risk: float, two_sided: bool, equal_targets: bool) -> RiskSplit:
        """Share out `risk`, so that all claims hold together.

        If play is fixed before it is sampled, so are its worst group and the best row of each block, and the
        bound on the gap fails only if the bound of one of those rows does. With unequal targets, another
        group may be furthest past its target.
        A `two_sided` question gives half the risk to all else, and otherwise the intervals get a twentieth.
        """
        deciding = int(self.block_counts.max()) * (1 if equal_targets else 2)
        gap, groups, high, low = (0.5, 0.2, 0.05, 0.25) if two_sided else (0.95, 0, 0.025, 0.025)
        return RiskSplit(
            gap * risk / deciding,
            groups * risk / len(self.block_starts),
            high * risk / self.count,
            low * risk / self.count,
        )


def share_of_risk(attempt: int, last: bool) -> float:
    """The first candidate gets 2/3, number j > 1 gets 1 / (3 j (j - 1)), and the last all that is left."""
    left = 1 if attempt == 1 else 1 / (3 * (attempt - 1))
    return left if last else left - 1 / (3 * attempt)


def split_side_risk(risk: float) -> tuple[float, float]:
    """A small part for a claim on the side, such as one from stored samples, and the rest."""
    return 0.05 * risk, 0.95 * risk

"""Observations of players who are interchangeable, pooled over their seats.

What a player gets depends only on its role, its action, and how many others of each role take each action.
So each such case is kept at one profile: the player sits in its role's first seat, and the rest are in order.
"""

from collections.abc import Sequence

import numpy as np

from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.queries.draws import row_keys
from eqlearn.queries.records import ProfileSummary


def seats_by_role(roles: Sequence[str]) -> list[Integers]:
    return [np.flatnonzero(np.array(roles) == role) for role in dict.fromkeys(roles)]


def seated_first(profiles: Integers, players: Integers, roles: Sequence[str]) -> tuple[Integers, Integers]:
    """Return the profile and the seat at which the payoff of `players[k]` at `profiles[k]` is kept."""
    rows = np.arange(len(profiles))
    actions, moved, firsts = profiles[rows, players], profiles.copy(), np.zeros(len(roles), np.int64)
    moved[rows, players] = -1
    for seats in seats_by_role(roles):
        moved[:, seats], firsts[seats] = np.sort(moved[:, seats], axis=1), seats[0]
    moved[rows, firsts[players]] = actions
    return moved, firsts[players]


def pooled_by_role(summary: ProfileSummary, roles: Sequence[str]) -> ProfileSummary:
    """Return one row for each way to fill the roles, with each role's actions in ascending order.

    Players who take the same action in one observation may share its noise, so they count once, with their
    mean payoff. Its scatter is at most the mean of theirs.
    """
    profiles, means, scatter = (np.array(field) for field in (summary[0], *summary[2:]))
    for seats in seats_by_role(roles):
        order = np.argsort(profiles[:, seats], axis=1, kind="stable")
        actions = profiles[:, seats] = np.take_along_axis(profiles[:, seats], order, axis=1)
        runs = np.cumsum(np.diff(actions, axis=1, prepend=-1) != 0) - 1
        for values in means, scatter:
            ordered = np.take_along_axis(values[:, seats], order, axis=1).ravel()
            values[:, seats] = (np.bincount(runs, ordered) / np.bincount(runs))[runs].reshape(actions.shape)
    return ProfileSummary.pooled([ProfileSummary(profiles, summary.counts, means, scatter)])


def by_first_seat(pooled: ProfileSummary, roles: Sequence[str]) -> ProfileSummary:
    """Spread `pooled_by_role` over the profiles that `seated_first` leads to."""
    parts = []
    for player in range(len(roles)):
        order = np.arange(len(roles))
        seats = np.flatnonzero(np.array(roles) == roles[player])
        order[seats] = [player, *seats[seats != player]]
        profiles, counts, means, scatter = pooled
        parts.append(ProfileSummary(profiles[:, order], counts, means[:, order], scatter[:, order]))
    joined = ProfileSummary(*map(np.concatenate, zip(*parts, strict=True)))
    return joined.select(np.unique(row_keys(joined.profiles), return_index=True)[1])


def mirrored(summary: ProfileSummary, evens: Floats) -> ProfileSummary:
    """Pool a league's seats: each match counts for both orders of its pair. Self-play tells nothing."""
    matches = summary.select(summary.profiles[:, 0] != summary.profiles[:, 1])
    turned = matches._replace(profiles=matches.profiles[:, ::-1], means=2 * evens - matches.means)
    return ProfileSummary.pooled([matches, turned]) if len(matches.counts) else matches


def widest_scatter(summary: ProfileSummary, bounds: Array) -> Floats:
    """Return the scatter, with the most that `bounds` allow wherever it is unknown."""
    low, high = bounds.T
    widest = summary.counts[:, None] * (summary.means - low) * (high - summary.means)
    return np.where(np.isnan(summary.scatter), widest.clip(0), summary.scatter)

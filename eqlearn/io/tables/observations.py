"""From rows of observations to a summary of each profile, and from that to a game."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.errors import InputError
from eqlearn.io.names import counted
from eqlearn.io.tables.leagues import ROUNDING
from eqlearn.queries.empirical import EmpiricalGame
from eqlearn.queries.records import Batch, Origin, ProfileSummary
from eqlearn.queries.samples import Samples


class GameNames(NamedTuple):
    players: Sequence[str] | None
    actions: Sequence[Sequence[str]]
    title: str


def tallied(profiles: Integers, wins: Floats, losses: Floats, ties: Floats | float = 0.0) -> ProfileSummary:
    """Sum up the first player's record at each profile, counting a tie as half a win."""
    games = wins + losses + ties
    means = (wins + ties / 2) / np.maximum(games, 1)
    scatter = (wins + ties / 4 - games * means**2).clip(0)
    return ProfileSummary(profiles, games.astype(np.int64), means[:, None], scatter[:, None]).select(
        games > 0
    )


def by_profile(rows: ProfileSummary, shape: Sequence[int]) -> ProfileSummary:
    """Pool the rows of each profile. If the table is not much larger than the log, nothing is sorted."""
    if not len(rows.counts):
        raise InputError("the table holds no games")
    if math.prod(shape) > 4 * len(rows.counts) or len(shape) > 32:
        return ProfileSummary.pooled([rows])
    cells = np.ravel_multi_index(tuple(rows.profiles.T), tuple(shape))
    if (cells[1:] > cells[:-1]).all():
        return rows
    counts = np.bincount(cells, rows.counts)
    means, scatter = np.empty((2, rows.means.shape[1], len(counts)))
    for player, (payoffs, spreads) in enumerate(zip(rows.means.T, rows.scatter.T, strict=True)):
        means[player] = np.bincount(cells, rows.counts * payoffs) / np.maximum(counts, 1)
        scatter[player] = np.bincount(cells, spreads + rows.counts * (payoffs - means[player][cells]) ** 2)
    played = np.flatnonzero(counts)
    profiles = np.column_stack(np.unravel_index(played, tuple(shape)))
    return ProfileSummary(profiles, counts[played].astype(np.int64), means.T[played], scatter.T[played])


def as_matrix(
    summary: ProfileSummary, values: Floats | Integers, size: int, unseen: float = np.nan
) -> Floats:
    matrix = np.full((size, size), unseen, np.float64)
    matrix[tuple(summary.profiles.T)] = values
    return matrix


def listed_once(summary: ProfileSummary, size: int, even: float) -> ProfileSummary:
    """Keep one of each pair's two rows, if they tell of the same games from either side."""
    counts, means = as_matrix(summary, summary.counts, size, 0), as_matrix(summary, summary.means[:, 0], size)
    twice = np.triu((counts > 0) & (counts.T > 0), 1)
    excess = (means + means.T - 2 * even)[twice] / (2 * even or np.nanmax(np.abs(means)) or 1)
    alike = (counts == counts.T)[twice]
    # Wins that leave out ties fall short of the games in every pair, as separate games would not.
    without_ties = len(excess) > 5 and alike.all() and (excess <= ROUNDING).all()
    if not (without_ties or 2 * np.count_nonzero(alike & (np.abs(excess) <= ROUNDING)) > len(excess)):
        return summary
    first, second = summary.profiles.T
    both = (twice | twice.T)[first, second]
    means = np.where(both, (means - means.T)[first, second] / 2 + even, summary.means[:, 0])
    scatter = np.where(both & without_ties, np.nan, summary.scatter[:, 0])
    return summary._replace(means=means[:, None], scatter=scatter[:, None]).select(~both | (first < second))


def of_first_player(summary: ProfileSummary) -> ProfileSummary:
    return summary._replace(means=summary.means[:, :1], scatter=summary.scatter[:, :1])


def against(summary: ProfileSummary, total: float = 0.0) -> ProfileSummary:
    """Give the second player `total` less the payoff of the first."""
    means = np.column_stack([summary.means[:, 0], total - summary.means[:, 0]])
    return summary._replace(means=means, scatter=summary.scatter[:, [0, 0]])


def opposed_bounds(bounds: ArrayLike | None, total: float = 0.0) -> ArrayLike | None:
    """Return both players' bounds in the game that `against` makes, given those of the first."""
    if bounds is None:
        return None
    low, high = np.ravel(bounds)[:2]
    return [[low, high], [total - high, total - low]]


def empirical_game(
    summary: ProfileSummary,
    names: GameNames,
    bounds: ArrayLike | None,
    roles: Sequence[str] | None = None,
    even: float | None = None,
) -> EmpiricalGame:
    players = tuple(names.players or counted(len(names.actions), 0, "Player "))
    origin = Origin(tuple(map(len, names.actions)), players, tuple(map(tuple, names.actions)), True, None)
    samples = Samples()
    samples.add(Batch(origin, True, summary))
    return EmpiricalGame(samples, bounds, roles=roles, even=even, title=names.title)


def extent(game: EmpiricalGame) -> str:
    """Say how many observations a game has, and what is assumed of their range."""
    low, high = game.observation_bounds[0]
    limits = f"results from {low:g} to {high:g}" if np.isfinite(low) else "no bounds on results"
    return f"{game.observed.queries:,} games, {game.coverage} played, {limits}"

"""From rows of observations to a summary of each profile, and from that to a game."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Floats, Integers
from eqlearn.io.names import counted, described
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
    means = (wins + ties / 2) / games
    scatter = (wins + ties / 4 - games * means**2).clip(0)
    return ProfileSummary(profiles, games.astype(np.int64), means[:, None], scatter[:, None])


def profile_numbers(profiles: Integers, shape: Sequence[int]) -> Integers:
    """Number the profiles in the order of a table, with gaps only if that is not much larger than the log."""
    numbers, size = profiles[:, 0], shape[0]
    for actions, count in zip(profiles.T[1:], shape[1:], strict=True):
        numbers, size = numbers * count + actions, size * count
        if size > 4 * len(profiles):
            numbers, size = np.unique(numbers, return_inverse=True)[1], len(profiles)
    return numbers


def by_profile(rows: ProfileSummary, shape: Sequence[int]) -> tuple[ProfileSummary, Integers, Floats]:
    """Pool the rows of each profile. Also return each row's place there, and its results less the means."""
    cells = profile_numbers(rows.profiles, shape)
    if (cells[1:] > cells[:-1]).all():
        return rows, np.arange(len(cells)), np.zeros(rows.means.shape)
    played = np.bincount(cells) > 0
    cells, some = cells if played.all() else (played.cumsum() - 1)[cells], np.empty(played.sum(), np.int64)
    some[cells] = np.arange(len(cells))
    weights = rows.counts.astype(np.float64)
    counts, means = np.bincount(cells, weights), rows.means[some].T
    scatter, residuals = np.empty_like(means), np.empty(rows.means.T.shape)
    for player, (payoffs, spreads) in enumerate(zip(rows.means.T, rows.scatter.T, strict=True)):
        # Measured from one of a profile's rows, equal results keep their exact value and no spread.
        left = np.subtract(payoffs, means[player].take(cells), out=residuals[player])
        means[player] += np.bincount(cells, weights * left) / counts
        squares = np.square(np.subtract(payoffs, means[player].take(cells), out=left))
        squares *= weights
        scatter[player] = np.bincount(cells, np.add(squares, spreads, out=squares))
    pooled = ProfileSummary(rows.profiles[some], counts.astype(np.int64), means.T, scatter.T)
    return pooled, cells, residuals.T


def as_matrix(
    summary: ProfileSummary, values: Floats | Integers, size: int, unseen: float = np.nan
) -> Floats:
    matrix = np.full((size, size), unseen, np.float64)
    matrix[tuple(summary.profiles.T)] = values
    return matrix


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


def league_log(
    first: ProfileSummary,
    names: GameNames,
    even: float,
    bounds: ArrayLike | None,
    what: str,
    total: float = 0.0,
) -> EmpiricalGame:
    """Build a league from the first seat's results. `what` says where those came from."""
    log = empirical_game(against(first, total), names, opposed_bounds(bounds, total), even=even)
    return described(log, f"a league's {what}, with seats pooled: {extent(log)}, and {even:g} is even")


def extent(game: EmpiricalGame) -> str:
    """Say how many observations a game has, and what is assumed of their range."""
    low, high = game.observation_bounds[0]
    limits = f"results from {low:g} to {high:g}" if np.isfinite(low) else "no bounds on results"
    return f"{game.observed.queries:,} games, {game.coverage} played, {limits}"

"""Distributions over action profiles, stored by their support."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Floats, Integers, Seed, frozen
from eqlearn.core.checks import finite_array, generator, whole_number
from eqlearn.core.errors import InputError
from eqlearn.core.hooks import Displayed

MAX_DENSE_PROFILES = 10**9
_SUM_TOLERANCE = 1e-6
_ROUNDING = 1e-9  # Solvers return zeros that are this far below 0.


@dataclass(frozen=True, eq=False, init=False)
class JointDistribution(Displayed):
    """A probability distribution over the profiles of a finite game.

    Parameters
    ----------
    profiles
        Shape (M, N): the support, with actions numbered from 0. The weights of repeated rows add up.
    weights
        Shape (M,): probabilities that sum to 1.
    shape
        The number of actions of each player.
    """

    profiles: Integers
    weights: Floats
    shape: tuple[int, ...]

    def __init__(self, profiles: ArrayLike, weights: ArrayLike, shape: Iterable[int]) -> None:
        counts = tuple(whole_number(count, "each entry of shape") for count in shape)
        support = checked_profiles(profiles, counts)
        chances = probabilities(weights, "weights")
        if chances.shape != (len(support),):
            raise InputError(f"there are {len(support)} profiles, but weights has shape {chances.shape}")
        vars(self).update(profiles=frozen(support), weights=frozen(chances), shape=counts)

    @classmethod
    def from_dense(cls, table: ArrayLike) -> Self:
        """Build a distribution from the probability of every profile.

        Parameters
        ----------
        table
            An array of shape (A1, ..., AN) that sums to 1.

        Returns
        -------
        JointDistribution
        """
        dense = probabilities(table, "a distribution")
        return cls(np.argwhere(dense), dense[dense > 0], dense.shape)

    def to_dense(self) -> Floats:
        """List the probability of every profile.

        Returns
        -------
        numpy.ndarray
            Of shape (A1, ..., AN).
        """
        size = math.prod(self.shape)
        if size > MAX_DENSE_PROFILES:
            raise InputError(
                f"a dense table is limited to {MAX_DENSE_PROFILES:,} profiles, and this one would have "
                f"about 1e{math.log10(size):.0f}; use .profiles and .weights"
            )
        cells = np.ravel_multi_index(tuple(self.profiles.T), self.shape)
        return np.asarray(np.bincount(cells, self.weights, size), np.float64).reshape(self.shape)

    def marginals(self) -> list[Floats]:
        """Find each player's own mixed strategy.

        Returns
        -------
        list of numpy.ndarray
        """
        columns = zip(self.profiles.T, self.shape, strict=True)
        return [np.asarray(np.bincount(own, self.weights, count), np.float64) for own, count in columns]

    def sample(self, size: int, rng: Seed = None) -> Integers:
        """Draw profiles independently.

        Parameters
        ----------
        size
            The number of draws.
        rng
            A seed or a Generator.

        Returns
        -------
        numpy.ndarray
            Of shape (size, N).
        """
        draws = generator(rng).choice(len(self.weights), whole_number(size, "size", 0), p=self.weights)
        return self.profiles[draws]

    def __repr__(self) -> str:
        return f"JointDistribution(players={len(self.shape)}, support={len(self.weights):,})"


def probabilities(values: Any, name: str) -> Floats:
    """Check that `values` are non-negative and sum to 1, up to rounding, and remove that rounding."""
    chances = finite_array(values, name)
    if chances.size and chances.min() < -_ROUNDING:
        raise InputError(f"{name} cannot hold a negative probability, such as {chances.min():g}")
    total = np.maximum(chances, 0, out=chances).sum()
    if abs(total - 1) > _SUM_TOLERANCE:
        raise InputError(f"{name} must sum to 1, not {total:.9g}")
    if abs(total - 1) > 1e-14:
        chances /= total
    return chances


def as_distribution(distribution: Any, shape: tuple[int, ...]) -> JointDistribution:
    """A JointDistribution or a dense array, checked against the shape of a game."""
    if not isinstance(distribution, JointDistribution):
        distribution = JointDistribution.from_dense(distribution)
    if distribution.shape != shape:
        raise InputError(f"the distribution has shape {distribution.shape}, but the game has {shape}")
    return distribution  # type: ignore[no-any-return]


def are_strategies(rows: Sequence[Floats], players: int) -> bool:
    """With two players a table is a list of rows too, but it sums to 1 where strategies sum to 2."""
    return all(row.ndim == 1 for row in rows) and (players != 2 or sum(row.sum() for row in rows) > 1.5)


def as_strategies(strategies: Any, shape: Sequence[int]) -> list[Floats]:
    """One mixed strategy for each player, checked against the shape of a game."""
    given = list(strategies) if isinstance(strategies, Iterable) else []
    if len(given) != len(shape):
        raise InputError(f"strategies must list one mixed strategy for each of the {len(shape)} players")
    mixed = [probabilities(own, f"the strategy of player {player}") for player, own in enumerate(given)]
    for player, (own, actions) in enumerate(zip(mixed, shape, strict=True)):
        if own.shape != (actions,):
            raise InputError(f"player {player} has {actions} actions, but its strategy has shape {own.shape}")
    return mixed


def checked_profiles(profiles: Any, shape: tuple[int, ...]) -> Integers:
    whole = isinstance(profiles, np.ndarray) and profiles.dtype.kind in "iu"
    rows = profiles if whole else finite_array(profiles, "profiles")
    if rows.ndim != 2 or rows.shape[1] != len(shape) or not shape:
        raise InputError(f"profiles must have shape (M, {len(shape)}), not {rows.shape}")
    support = np.array(rows, np.int64, order="C")
    wrong = (support != rows) | (support < 0) | (support >= shape)
    if wrong.any():
        row, player = np.argwhere(wrong)[0]
        raise InputError(
            f"profile {row} gives player {player} the action {rows[row, player]:g}, "
            f"but its actions are 0 to {shape[player] - 1}"
        )
    return support


def draw_from(play: JointDistribution | list[Floats], size: int, rng: np.random.Generator) -> Integers:
    """Profiles, of shape (size, N), from joint play or from a strategy for each player."""
    return draw_independently(play, size, rng) if isinstance(play, list) else play.sample(size, rng)


def draw_independently(strategies: Sequence[Floats], size: int, rng: np.random.Generator) -> Integers:
    """Profiles, of shape (size, N), from the product of mixed strategies. Weights need not sum to 1."""
    pairs = zip(map(np.cumsum, strategies), rng.random((len(strategies), size)), strict=True)
    return np.array([sums.searchsorted(sums[-1] * uniforms, "right") for sums, uniforms in pairs]).T


def actions_at(supports: list[Integers], places: Integers) -> Integers:
    """Profiles, from `places[..., player]` in each player's support."""
    return np.stack([support[places[..., player]] for player, support in enumerate(supports)], axis=-1)

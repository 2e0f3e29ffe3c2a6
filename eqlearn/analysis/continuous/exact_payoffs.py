"""Payoffs without noise, and how far rounding may have moved them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self, cast

import numpy as np

from eqlearn.analysis.continuous.expressions import expression_values
from eqlearn.analysis.continuous.movers import Movers, random_profiles
from eqlearn.core.arrays import Array, Floats
from eqlearn.core.errors import UnexpectedDrawError
from eqlearn.games.convex import ConvexGame
from eqlearn.queries.opening import QueryJob

_SCATTERED = 5
_LINE = np.array([-1, -0.77, -0.41, -0.19, 0.07, 0.38, 0.69, 1])
"""Uneven, so that a staircase cannot look like a line."""
_LINE_LENGTHS = 1e-6, 3e-5, 1e-3, 3e-2, 0.5
_SAFETY = 4
_LAST_BITS = 2.0**-50, 2.0**-46
"""Of the largest payoff anywhere, and of those in hand: the least rounding that is allowed for."""
_SINGLE = 2.0**-22
_REPEATABLE = 1e-9


class ExactPayoffs:
    """A game's mean payoffs, from its form, from a function without noise, or from its expression.

    Attributes
    ----------
    zooms
        For each player, the share of its set's width that the steps suit.
    """

    def __init__(self, job: QueryJob) -> None:
        self.job, self.game, self.rng = job, cast(ConvexGame, job.game), job.rng
        self.zooms: Floats = np.ones(self.game.players)

    @classmethod
    def of(cls, job: QueryJob) -> Self | None:
        """None if payoffs can only be sampled."""
        payoffs = cls(job)
        return payoffs if payoffs.game.presumed_noise_free or payoffs.game.known else None

    def ask(self, profiles: Floats) -> Floats:
        """The payoffs [..., player] at `profiles[..., column]`."""
        game, rows = self.game, profiles.reshape(-1, profiles.shape[-1])
        if game.form is not None:
            payoffs = game.form(rows)
        else:
            payoffs = self.job.source.ask(rows) if game.presumed_noise_free else expression_values(game, rows)
        return payoffs.reshape(*profiles.shape[:-1], -1)

    def tried(self, movers: Movers, position: Floats, trials: Sequence[Floats]) -> list[Floats]:
        """Each mover's mean payoffs at its `trials`, while the other movers stay at `position`."""
        profiles, owners = movers.trying(movers.standing(position), trials)
        means = self.ask(profiles)[np.arange(len(owners)), :, owners] @ movers.cloud.weights
        return [means[owners == player] for player in movers.players]

    def repeat(self, profiles: Floats, before: Floats) -> None:
        """Ask again, and raise UnexpectedDrawError if payoffs differ from `before` beyond rounding."""
        if not self.game.presumed_noise_free:
            return
        changes = np.abs(self.ask(profiles) - before).reshape(-1, self.game.players).max(axis=0)
        if (changes > _REPEATABLE * np.abs(before).max()).any():
            raise UnexpectedDrawError("the function gave two answers to one question")
        self._repeat_changes = np.maximum(self._repeat_changes, changes)

    def rounding(self, player: int, payoffs: Floats) -> float:
        """The most by which rounding is taken to have moved any of these payoffs of the player."""
        measured = self.roughness[player] + _SAFETY * self._repeat_changes[player]
        return float(measured + _LAST_BITS[1] * np.abs(payoffs).max())

    def first_steps(self, movers: Movers) -> Floats:
        """For each mover, a step in its frame at which rounding and curvature spoil a slope about equally."""
        players, radii = movers.players, np.array([region.outer_radius for region in movers.sets])
        shares = self.roughness[players] / np.maximum(self.spreads[players], 1e-300)
        return np.asarray(np.minimum(3 * np.sqrt(radii * np.clip(shares, _LAST_BITS[1], 1)), 0.25))

    @cached_property
    def spreads(self) -> Floats:
        """About how much each player's payoff varies across the sets."""
        return np.asarray(np.ptp(self._scattered[1], axis=0))

    @cached_property
    def varies(self) -> Array:
        """Whether each player's payoff differs at all of some random profiles."""
        return np.asarray(np.diff(np.sort(self._scattered[1], axis=0), axis=0).all(axis=0))

    @cached_property
    def largest(self) -> Floats:
        """About how large each player's payoff gets in the sets, whatever its sign."""
        return np.asarray(np.abs(self._scattered[1]).max(axis=0))

    @cached_property
    def roughness(self) -> Floats:
        """Each player's rounding error, from the precision of its payoffs and from how they lie on a line."""
        payoffs = self._scattered[1]
        with np.errstate(over="ignore"):
            single = (payoffs.astype(np.float32) == payoffs).all(axis=0) & (self.spreads > 0)
        errors: Floats = np.where(single, _SINGLE, _LAST_BITS[0]) * self.largest
        for player, region in enumerate(self.game.sets):
            if region.dimension and self.game.form is None:
                errors[player] += region.grain * self.spreads[player] + _SAFETY * self._dent(player)
        return errors

    @cached_property
    def _repeat_changes(self) -> Floats:
        return np.zeros(self.game.players)

    @cached_property
    def _scattered(self) -> tuple[Floats, Floats]:
        """Random profiles and their payoffs. The first is asked alone, as most noise shows at once."""
        profiles = random_profiles(self.game, _SCATTERED, self.rng)
        payoffs = np.vstack([self.ask(profiles[:1]), self.ask(profiles[1:])])
        self.repeat(profiles, payoffs)
        return profiles, payoffs

    def _dent(self, player: int) -> float:
        """The deepest dent on a short line. It grows while answers repeat, as on a step of a staircase."""
        movers = Movers.against(self.game, player, self._scattered[0][0])
        direction = self.rng.normal(size=movers.dimension)
        for length in _LINE_LENGTHS:
            middle = movers.sets[0].inset(movers.mean_position(), length)
            line = middle + np.outer(length * _LINE, direction / np.linalg.norm(direction))
            (payoffs,) = self.tried(movers, middle, [line])
            depth = deepest_dent(_LINE, payoffs)[0]
            if np.diff(payoffs).all() or depth > _LAST_BITS[1] * np.abs(payoffs).max():
                break
        if depth > _REPEATABLE * np.abs(payoffs).max():  # Noise dents a line too.
            profiles = movers.trying(movers.standing(middle), [line])[0]
            self.repeat(profiles, self.ask(profiles))
        return depth


def deepest_dent(places: Floats, payoffs: Floats) -> tuple[float, list[int]]:
    """How far a payoff lies below the chord between two others at most, and which three they are, in order.

    `places` rise along a line. A concave function has no dent, and the depth is then 0.
    """
    order = np.arange(len(places))
    first, middle, last = np.nonzero((order[:, None, None] < order[:, None]) & (order[:, None] < order))
    shares = (places[middle] - places[first]) / (places[last] - places[first])
    depths = payoffs[first] - payoffs[middle] + shares * (payoffs[last] - payoffs[first])
    worst = depths.argmax()
    return max(float(depths[worst]), 0.0), [first[worst], middle[worst], last[worst]]

"""Bounds on gains from the observations of an EmpiricalGame, whose seats may be pooled."""

from typing import cast

import numpy as np

from eqlearn.analysis.nash.lineups import Lineups
from eqlearn.certificates.audit import GapBound
from eqlearn.certificates.stored import LEAST_ASYMPTOTIC, MAX_TERMS, StoredGains, find_profiles, fits_stored
from eqlearn.certificates.summed import listed
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.errors import InputError
from eqlearn.distributions import JointDistribution
from eqlearn.games.base import Game
from eqlearn.games.roles import Seating
from eqlearn.queries.draws import row_keys
from eqlearn.queries.empirical import EmpiricalGame
from eqlearn.queries.seats import seated_first


class LoggedGains(StoredGains):
    """Terms that rest on the same observations are added up first, so that what is left is independent.

    A league's results are measured from an even one. Self-play is then 0, and opposite results cancel.
    """

    def __init__(self, log: Game, deviations: Deviations, play: JointDistribution | list[Floats]) -> None:
        game = self._game = cast("EmpiricalGame", log)
        joint = listed(bounded_play(game, play))
        if joint is None or not fits_stored(deviations, joint):
            raise InputError(
                f"a bound from observations is limited to {MAX_TERMS:,} pairs of a deviation and a profile "
                f"that is played, or fewer past 8 players, and this game has {deviations.count:,} "
                "deviations; use sparser play"
            )
        summary, bounds = game.summary, game.observation_bounds
        if game.even is not None:
            summary, bounds = summary._replace(means=summary.means - game.evens), bounds - game.evens[:, None]
        super().__init__(deviations, joint, summary, bounds)
        self._play, self._joint = play, joint

    def payoffs(self) -> tuple[Floats, Floats]:
        joint, game = self._joint, self._game
        means, errors = np.zeros((2, game.players))
        for player in range(game.players):
            players = np.full(len(joint.weights), player)
            _, profiles, seats, weights = self._pooled(players, joint.profiles, players, joint.weights, -1)
            cells = find_profiles(self._summary, profiles)
            means[player] = weights @ self._means[cells, seats]
            errors[player] = np.sqrt(weights**2 @ self._squared_errors()[cells, seats])
        return means if game.even is None else means + game.evens, errors

    def _terms(self, profiles: Integers, weights: Floats) -> tuple[Integers, Integers, Integers, Floats]:
        terms = super()._terms(profiles, weights)
        return terms if self._game.roles is None else self._pooled(*terms, self.deviations.actions[terms[0]])

    def _pooled(
        self, rows: Integers, profiles: Integers, players: Integers, weights: Floats, leading: Integers | int
    ) -> tuple[Integers, Integers, Integers, Floats]:
        """Move each term to where its observations are kept. A league puts the agent `leading` first."""
        if self._game.roles is not None:
            profiles, players = seated_first(profiles, players, self._game.roles)
        if self._game.even is not None:
            first, second = profiles.T
            turned = (second == leading) | ((first > second) & (first != leading))
            profiles = np.where(turned[:, None], profiles[:, ::-1], profiles)
            weights = np.where(turned, -weights, weights) * (first != second)
        _, kept, merged = np.unique(row_keys(np.column_stack([rows, profiles])), True, True)
        sums = np.asarray(np.bincount(merged, weights), np.float64)
        kept = kept[sums != 0]
        return rows[kept], profiles[kept], players[kept], sums[sums != 0]


def bounded_play(
    game: EmpiricalGame, play: JointDistribution | list[Floats]
) -> JointDistribution | list[Floats]:
    """Return play with the same gains, and a shorter list of profiles if each role shares a strategy.

    That lists each way to fill the roles, turned round the seats, so that every player meets the same cases.
    """
    seating = Seating.of(game)
    if not (isinstance(play, list) and game.players > 2 and seating.shared and seating.treats_alike(play)):
        return play
    supports = list(map(np.flatnonzero, play))
    lineups = Lineups(Seating(seating.role_of, tuple(map(len, supports))))
    if seating.period * lineups.count * sum(game.shape) > MAX_TERMS:
        return play
    chances = lineups.chances(
        seating.mixes([mix[support] for mix, support in zip(play, supports, strict=True)])
    )
    profiles = np.column_stack(
        [support[places] for support, places in zip(supports, lineups.profiles.T, strict=True)]
    )
    turned = np.vstack([profiles[:, seating.turned(turns)] for turns in range(seating.period)])
    return JointDistribution(turned, np.tile(chances / seating.period, seating.period), game.shape)


def log_advice(bound: GapBound) -> str:
    """Say what would narrow a bound from observations."""
    if bound.evidence.asymptotic and not np.isfinite(bound.upper):
        return (
            f"Without bounds on the payoffs, each profile that matters needs {LEAST_ASYMPTOTIC} "
            "observations: load the log with bounds, or play more games."
        )
    return "The bound rests on the observations alone: play more games, or accept a larger epsilon."


def means_at(game: EmpiricalGame, profiles: Integers, players: Integers) -> tuple[Floats, Floats]:
    """Return the mean payoff of `players[k]` at `profiles[k]`, or NaN, and its number of observations."""
    seats = players
    if game.roles is not None and game.even is None:
        profiles, seats = seated_first(profiles, players, game.roles)
    cells = find_profiles(game.summary, profiles)
    means = np.vstack([game.summary.means, np.full(game.players, np.nan)])[cells, seats]
    counts = np.append(game.summary.counts, 0.0)[cells]
    if game.even is not None:
        self_play = profiles[:, 0] == profiles[:, 1]
        means[self_play], counts[self_play] = game.evens[players[self_play]], np.inf
    return means, counts

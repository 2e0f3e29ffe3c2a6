"""Default targets where payoffs are known, or are the means of a log."""

from contextlib import suppress
from functools import singledispatch
from typing import Any, cast

import numpy as np

from eqlearn.certificates.logged import means_at
from eqlearn.certificates.rounding import EXACT_SHARE
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.errors import SolverError
from eqlearn.core.spreads import OUTLIER, usual_spread
from eqlearn.games.base import Game
from eqlearn.games.edge_table import as_matrix
from eqlearn.games.finite import FiniteGame
from eqlearn.games.polymatrix import PolymatrixGame
from eqlearn.queries.empirical import EmpiricalGame
from eqlearn.search.stakes.surveyed import LEAST_PROFILES, profile_count, surveyed_stakes, targets_of
from eqlearn.search.stakes.wide import narrowed_survey, widest_spread
from eqlearn.search.targets import summed_target

_ROUNDS = 16
_SMALL_TABLE = 10_000


def known_targets(game: Game) -> Floats:
    """Work out each player's default target from known payoffs, or from the means of a log.

    The players learn by fictitious play. It has a seed of its own, so the targets depend on the game alone.
    """
    deviations, rng = Deviations.fixed_actions(game.sizes), np.random.default_rng(0)
    replies = np.zeros((_ROUNDS + 1, game.players), np.int64)

    def draw(played: int, count: int) -> Integers:
        """Each player repeats its reply of some round. In round 0 it played at random."""
        rounds = rng.integers(played + 1, size=(count, game.players))
        guesses = rng.integers(game.sizes, size=rounds.shape)
        return np.where(rounds, np.take_along_axis(replies, rounds, axis=0), guesses)

    def survey(profiles: Integers) -> tuple[Floats, Floats]:
        paid = _action_payoffs(game, deviations, profiles)
        payoffs = np.take_along_axis(paid, profiles + deviations.block_starts, axis=1)
        return payoffs[None], (paid - payoffs[:, deviations.players])[None]

    for played in range(_ROUNDS):
        gains = np.nansum(survey(draw(played, LEAST_PROFILES))[1][0] / LEAST_PROFILES, axis=0)
        replies[played + 1] = deviations.actions[
            np.lexsort((-gains, deviations.players))[deviations.block_starts]
        ]
    count = profile_count(deviations)
    near = narrowed_survey(deviations, survey, draw(_ROUNDS, count), rng)
    answers = cast("EmpiricalGame", game).observed.means if game.empirical else survey(draw(0, count))[0][0]
    stakes = surveyed_stakes(deviations, *near, answers)
    if _may_be_outliers(game, stakes, answers):
        from eqlearn.analysis.solve import solve_cce

        with suppress(SolverError):
            near = survey(solve_cce(game).distribution.sample(count, rng))
            stakes = surveyed_stakes(deviations, *near, answers)
    return targets_of(game, stakes, answers)


def _may_be_outliers(game: Game, stakes: Floats, answers: Floats) -> bool:
    """Say whether learning ended among penalties or prizes, in a table that is quick to solve instead."""
    small = isinstance(game, FiniteGame) and game.profile_count <= _SMALL_TABLE
    return small and any(stakes / OUTLIER > list(map(usual_spread, answers.T)))


def zero_sum_target(game: Game) -> float:
    """Return the target for an exact duality gap. What one player has at stake, the others have too."""
    spreads, widest = known_spreads(game)
    return summed_target(EXACT_SHARE * np.minimum(spreads, widest.max()))


def known_spreads(game: Game) -> tuple[Floats, Floats]:
    """Return each player's spread of payoffs without penalties and prizes, and the widest that counts."""
    deviations = Deviations.fixed_actions(game.sizes)
    profiles = np.random.default_rng(0).integers(game.sizes, size=(profile_count(deviations), game.players))
    paid = np.split(_action_payoffs(game, deviations, profiles), deviations.block_starts[1:], axis=1)
    spreads = [usual_spread(payoffs) or whole for payoffs, whole in zip(paid, game.ranges, strict=True)]
    return np.array(spreads), np.array(list(map(widest_spread, paid)))


@singledispatch
def _action_payoffs(game: Any, deviations: Deviations, profiles: Integers) -> Floats:
    """Return what each row of `deviations` pays its player at each profile, or NaN where that is unknown."""
    tables = enumerate(game.to_finite().payoffs)
    return np.hstack([table[*_varied(profiles, player, game.sizes[player])] for player, table in tables])


@_action_payoffs.register
def _logged_payoffs(game: EmpiricalGame, deviations: Deviations, profiles: Integers) -> Floats:
    moved = profiles[:, None].repeat(deviations.count, axis=1)
    moved[:, deviations.rows, deviations.players] = deviations.actions
    movers = np.tile(deviations.players, len(profiles))
    return means_at(game, moved.reshape(-1, game.players), movers)[0].reshape(len(profiles), -1)


@_action_payoffs.register
def _network_payoffs(game: PolymatrixGame, deviations: Deviations, profiles: Integers) -> Floats:
    from scipy import sparse

    places = (profiles + deviations.block_starts).ravel(), np.arange(profiles.size) // game.players
    played = sparse.csr_array((np.ones(profiles.size), places), (deviations.count, len(profiles)))
    return np.asarray(game.bounds[deviations.players, 1] - (as_matrix(game.shortfalls) @ played).toarray().T)


def _varied(profiles: Integers, player: int, actions: int) -> list[Integers]:
    """Return the indices [profile, action] of a table at which `player` tries each of its actions."""
    indices = list(profiles.T[:, :, None])
    indices[player] = np.broadcast_to(np.arange(actions), (len(profiles), actions))
    return indices

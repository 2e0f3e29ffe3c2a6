"""Default targets in finite games, from what lone deviations gain after a short spell of learning."""

import math
from functools import singledispatch
from typing import Any, cast

import numpy as np

from eqlearn.certificates.logged import means_at
from eqlearn.certificates.pilot import Noise, ask_until_varied
from eqlearn.certificates.play_record import PlayRecord
from eqlearn.certificates.surveys import Surveyor
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.spreads import OUTLIER, usual_difference, usual_spread
from eqlearn.distributions import JointDistribution, draw_independently
from eqlearn.games.base import Game
from eqlearn.games.edge_table import as_matrix
from eqlearn.games.polymatrix import PolymatrixGame
from eqlearn.games.roles import Seating
from eqlearn.queries.empirical import EmpiricalGame
from eqlearn.queries.memo import MemoSource
from eqlearn.queries.source import PayoffSource
from eqlearn.search.targets import DEFAULT_SHARE, stakes_of

_ROUNDS_PER_ACTION = 48
_SURVEYED_GAINS = 400
_SPREAD_PER_DEVIATION = 2.45
"""Payoffs that are spread evenly over a range differ by the range over this, in the root mean square."""
_LEAST_AGREEING = 3
_KNOWN_ROUNDS = 16
_LEAST_PROFILES, _MOST_PROFILES, _MOST_ENTRIES = 8, 128, 2**17


def noisy_targets(source: PayoffSource, noise: Noise) -> Floats:
    """Measure each player's default target in a noisy simulator."""
    game, deviations = source.game, Deviations.fixed_actions(source.game.sizes)
    surveyor, allowed = Surveyor(source, deviations, noise.scale.units), source.remaining // 8
    record = PlayRecord(source, deviations, noise.scale)
    while record.rounds + 32 <= min(_ROUNDS_PER_ACTION * deviations.count, allowed):
        record.learn()
    count = min(max(_SURVEYED_GAINS // deviations.count, 12), allowed // (2 * surveyor.full_cost))
    stakes = np.zeros(game.players)
    if count > 1:
        profiles = np.tile(draw_independently(record.strategies, count, source.rng), (2, 1))
        payoffs, gains = (values.reshape(2, count, -1) for values in surveyor.survey(profiles))
        if (
            np.count_nonzero(gains[0] * gains[1]) >= _LEAST_AGREEING
            or np.ptp(payoffs, axis=1).any(axis=1).all()
        ):
            stakes = _surveyed_stakes(deviations, payoffs, gains * surveyor.units, noise.answers)
    return _targets(game, stakes, noise.answers if stakes.any() or not allowed else ask_until_varied(source))


def remembered_targets(memo: MemoSource, play: JointDistribution) -> Floats:
    """Measure each player's default target at `play`, all of whose deviations have been asked for."""
    game, deviations = memo.game, Deviations.fixed_actions(memo.game.sizes)
    profiles = play.sample(_profile_count(deviations), 0)
    payoffs, gains = Surveyor(memo, deviations, np.ones(game.players)).survey(profiles)
    answers = memo.known()[1]
    return _targets(game, _surveyed_stakes(deviations, payoffs[None], gains[None], answers), answers)


def known_targets(game: Game) -> Floats:
    """Work out each player's default target from known payoffs, or from the means of a log.

    The players learn by fictitious play. It has a seed of its own, so the targets depend on the game alone.
    """
    deviations, rng = Deviations.fixed_actions(game.sizes), np.random.default_rng(0)
    replies = np.zeros((_KNOWN_ROUNDS + 1, game.players), np.int64)

    def survey(played: int, count: int) -> tuple[Floats, Floats]:
        """Each player repeats its reply of some round. In round 0 it played at random."""
        rounds = rng.integers(played + 1, size=(count, game.players))
        guesses = rng.integers(game.sizes, size=rounds.shape)
        profiles = np.where(rounds, np.take_along_axis(replies, rounds, axis=0), guesses)
        paid = _action_payoffs(game, deviations, profiles)
        payoffs = np.take_along_axis(paid, profiles + deviations.block_starts, axis=1)
        return payoffs, paid - payoffs[:, deviations.players]

    for played in range(_KNOWN_ROUNDS):
        gains = np.nansum(survey(played, _LEAST_PROFILES)[1] / _LEAST_PROFILES, axis=0)
        replies[played + 1] = deviations.actions[
            np.lexsort((-gains, deviations.players))[deviations.block_starts]
        ]
    payoffs, gains = survey(_KNOWN_ROUNDS, count := _profile_count(deviations))
    answers = cast("EmpiricalGame", game).observed.means if game.empirical else survey(0, count)[0]
    return _targets(game, _surveyed_stakes(deviations, payoffs[None], gains[None], answers), answers)


def known_spreads(game: Game) -> Floats:
    """Return how far each player's known payoffs are spread, without penalties and prizes."""
    deviations = Deviations.fixed_actions(game.sizes)
    profiles = np.random.default_rng(0).integers(game.sizes, size=(_profile_count(deviations), game.players))
    paid = np.split(_action_payoffs(game, deviations, profiles), deviations.block_starts[1:], axis=1)
    return np.array(
        [usual_spread(payoffs) or whole for payoffs, whole in zip(paid, game.ranges, strict=True)]
    )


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


def _profile_count(deviations: Deviations) -> int:
    return int(np.clip(_MOST_ENTRIES // deviations.count, _LEAST_PROFILES, _MOST_PROFILES))


def _surveyed_stakes(deviations: Deviations, payoffs: Floats, gains: Floats, answers: Floats) -> Floats:
    """Return the stakes, from one or two draws of `payoffs[draw, profile, player]` and of their `gains`.

    `answers[profile, player]` come from all over the game, and tell a penalty from a usual loss.
    """
    by_player = np.split(gains, deviations.block_starts[1:], axis=2)
    sizes = map(_sizes, np.moveaxis(payoffs, 2, 0), by_player, answers.T)
    return stakes_of(*np.transpose(list(sizes)))


def _sizes(payoffs: Floats, gains: Floats, answers: Floats) -> tuple[float, float, float]:
    """Return one player's spread, earnings and widest spread. Penalties, prizes and NaN are left out."""
    if not (seen := np.isfinite(payoffs[0])).any():
        return 0, 0, 0
    low, usual, high = np.quantile(payoffs[0, seen], [0.25, 0.5, 0.75], method="higher")
    reach = OUTLIER * max(usual_difference(answers), high - low) or np.inf
    ordinary = (np.abs(payoffs - usual) <= reach).any(axis=0)
    payoffs, gains = payoffs[:, ordinary], gains[:, ordinary]
    kept = (np.abs(gains) <= reach).any(axis=0)
    gains, reached = gains[:, kept], (payoffs[..., None] + gains)[:, kept]
    # Two independent draws at one profile agree only in their mean, so their product leaves out the noise.
    spread = _root_mean(gains[0], gains[-1], gains.shape[1] - payoffs.shape[1])
    noise = _root_mean(errors := payoffs[0] - payoffs[-1], errors, 2 * len(errors))
    spread = max(_SPREAD_PER_DEVIATION * spread, noise)
    earned = _SPREAD_PER_DEVIATION * _root_mean(payoffs[0], payoffs[-1], payoffs.shape[1])
    return spread, earned, max(np.ptp(reached), usual_spread(answers))


def _root_mean(first: Floats, second: Floats, count: int) -> float:
    """Return the root of the sum of products over `count`, in units where no product overflows."""
    unit = float(np.abs([first, second]).max(initial=0)) or 1
    return unit * math.sqrt(max(float((first / unit) @ (second / unit)), 0) / max(count, 1))


def _targets(game: Game, stakes: Floats, answers: Floats) -> Floats:
    """Where no gain was seen, `answers[row, player]` tell the stakes. Bounds can only lower a target."""
    if not stakes.any() and len(answers):
        # Rare prizes are worth their mean, however large their spread.
        distances = np.abs(answers - np.median(answers, axis=0)).mean(axis=0)
        widest = np.array(list(map(usual_spread, answers.T)))
        spreads = np.min([answers.std(axis=0), _SPREAD_PER_DEVIATION * distances, widest], axis=0)
        stakes = stakes_of(spreads, _SPREAD_PER_DEVIATION * np.abs(answers.mean(axis=0)), widest)
    stakes = np.minimum(stakes if stakes.any() else 1, game.ranges)
    return DEFAULT_SHARE * (Seating.of(game).role_means(stakes) if game.roles else stakes)

"""Play that is fitted to the observations of an EmpiricalGame. Nothing more can be sampled."""

import math
from collections.abc import Iterable, Iterator
from typing import cast

import numpy as np

from eqlearn.analysis.matrices.minimax import minimax
from eqlearn.analysis.mean_results import even_equilibrium, is_opposed
from eqlearn.analysis.nash.attempts import equilibrium
from eqlearn.analysis.nash.lineups import Lineups
from eqlearn.analysis.nash.replies import RoleTables
from eqlearn.analysis.programs.master import Master
from eqlearn.analysis.programs.rows import ConstraintRows
from eqlearn.analysis.programs.scaling import unit
from eqlearn.certificates.evidence import Play
from eqlearn.certificates.logged import LoggedGains, bounded_play, means_at
from eqlearn.certificates.stored import MAX_TERMS, fits_stored
from eqlearn.concepts.deviations import ALWAYS, Deviations
from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.errors import InputError, SolverError
from eqlearn.core.memory import require_memory
from eqlearn.distributions import JointDistribution
from eqlearn.games.base import Game
from eqlearn.games.roles import Seating
from eqlearn.queries.empirical import EmpiricalGame
from eqlearn.search.loop import Proposal

_Play = JointDistribution | list[Floats]

_MOST_SPREAD_PROFILES = 4096
_MOST_ENTRIES = 2**19
_BYTES_PER_CELL = 130
_LEAST_UNIT, _LARGEST_GAIN = 1e-6, 1e4
_CAUTIOUS = 2.0
"""About how many times the range, over the root of its count, a mean may be out by."""


def from_log(
    game: Game,
    deviations: Deviations,
    targets: Floats,
    risk: float,
    independent: bool = False,
    played: Play | None = None,
) -> Iterator[Proposal]:
    """Propose an equilibrium of the means, or play that keeps to what was observed most.

    One event bounds all play, so choosing costs no risk. The equilibrium of a complete game is passed over
    only for play that is certified, or bounded, where it is not.

    Parameters
    ----------
    independent
        Whether to propose a strategy for each player, rather than joint play.
    played
        Play to bound in place of those, such as the record of learners.
    """
    log = cast("EmpiricalGame", game)
    plays: Iterable[_Play] = (
        _strategies(log, np.random.default_rng(0)) if independent else _joint_plays(log, deviations, targets)
    )
    share, best = deviations.split_risk(risk, False, bool(np.ptp(targets) == 0)).gap, None
    for place, play in enumerate(plays if played is None else [cast("_Play", played)]):
        if best is not None and not fits_stored(deviations, bounded_play(log, play)):
            continue
        evidence = LoggedGains(log, deviations, play)
        uppers = deviations.gaps(evidence.upper(share))
        upper, certified = float(uppers.max()), bool((uppers <= targets).all())
        standing = not certified, math.isinf(upper), not (log.complete and place == 0), upper
        if best is None or standing < best[0]:
            best = standing, evidence
        if certified:
            break
    assert best is not None
    yield Proposal(best[1], targets)


def _role_strategies(game: EmpiricalGame, rng: np.random.Generator) -> Iterator[list[Floats]]:
    """Yield equilibria with one strategy for each role. Unplayed profiles pay little, so these avoid them."""
    seating = Seating.of(game)
    if (lineups := Lineups(seating)).count * game.players > _MOST_ENTRIES:
        raise InputError(
            f"Nash equilibria of a log are limited to {_MOST_ENTRIES:,} payoffs, counting a role's players "
            "as alike; approximate_cce needs only the profiles that were played"
        )
    for caution in 0.0, _CAUTIOUS:
        payoffs = [
            _least(game, lineups.profiles, np.full(lineups.count, player), caution)
            for player in range(game.players)
        ]
        shares = (np.transpose(payoffs) - game.bounds[:, 0]) / game.loss_units
        yield seating.strategies(equilibrium(RoleTables.of_lineups(lineups, shares), rng))


def _even_mixes(game: EmpiricalGame) -> list[Floats]:
    job = f"an equilibrium of {game.shape[0]:,} x {game.shape[1]:,} mean results"
    require_memory(_BYTES_PER_CELL * game.profile_count, job, "leave out the agents that have played least")
    return even_equilibrium(game.payoffs[0], game.even)[1]


def _strategies(game: EmpiricalGame, rng: np.random.Generator) -> Iterator[list[Floats]]:
    if not is_opposed(game):
        yield from _role_strategies(game, rng)
        return
    yield _even_mixes(game)
    profiles = np.indices(game.shape).reshape(2, -1).T
    floors = [_least(game, profiles, np.full(len(profiles), player), _CAUTIOUS) for player in range(2)]
    first = minimax(floors[0].reshape(game.shape))[0]
    yield [first, minimax(floors[1].reshape(game.shape).T)[0] if game.even is None else first]


def _joint_plays(game: EmpiricalGame, deviations: Deviations, targets: Floats) -> Iterator[JointDistribution]:
    """Spread-out play comes first, since it averages the errors of many profiles."""
    from eqlearn.analysis.solve import solve_cce, solve_ce

    spread = None
    if game.even is not None:
        mix = _even_mixes(game)[0]
        spread = JointDistribution.from_dense(np.outer(mix, mix))
    elif game.complete and game.profile_count <= _MOST_SPREAD_PROFILES:
        solve = solve_cce if (deviations.told == ALWAYS).all() else solve_ce
        spread = solve(game, "max_gini").distribution
    if spread is not None and fits_stored(deviations, spread):
        yield spread
    for caution in 0.0, _CAUTIOUS:
        yield _safest(game, deviations, targets, caution)


def _safest(
    game: EmpiricalGame, deviations: Deviations, targets: Floats, caution: float
) -> JointDistribution:
    """Weigh the profiles that were played most so that the gap is least, if each mean errs the wrong way."""
    from scipy import sparse

    most = min(MAX_TERMS // deviations.count, _MOST_ENTRIES // max(deviations.moves, 1))
    if not most:
        raise InputError(f"the game has {deviations.count:,} deviations, too many to bound from observations")
    profiles = game.summary.profiles[np.argsort(-game.summary.counts, kind="stable")]
    if game.even is not None:
        profiles = np.vstack([np.arange(game.shape[0]).repeat(2).reshape(-1, 2), profiles])
    profiles = profiles[:most]
    # Of a CE's many swaps, only those from an action that is played can gain.
    played = profiles[:, deviations.players] == deviations.told
    deviations = deviations.only(played.any(axis=0) | (deviations.told == ALWAYS))
    places, rows, moved = deviations.apply(profiles, deviations.rows)
    players = deviations.players[rows]
    gains = -_least(game, moved, players, caution, sign=-1) - _least(game, profiles[places], players, caution)
    # In units that follow the targets, the largest excess is that of the group furthest past its target.
    gains /= np.maximum(targets / (targets.max() or 1), _LEAST_UNIT)[deviations.groups[rows]]
    gains = (gains / unit(gains)).clip(-_LARGEST_GAIN, _LARGEST_GAIN) if len(gains) else gains
    constraints = ConstraintRows(deviations, np.full(len(targets), _LEAST_UNIT))
    shape, master = (len(profiles), constraints.count), Master(constraints, 1, least_violation=-_LARGEST_GAIN)
    master.add(sparse.csr_array((gains, (places, rows)), shape), 0)
    if (optimum := master.solve()) is None:
        raise SolverError("no play could be fitted to the observations")
    weights = optimum.weights
    return JointDistribution(
        profiles[weights > 0], weights[weights > 0] / weights[weights > 0].sum(), game.shape
    )


def _least(
    game: EmpiricalGame, profiles: Integers, players: Integers, caution: float, sign: int = 1
) -> Floats:
    """Guess how low `sign` times each payoff may be. This only steers the choice of play."""
    means, counts = means_at(game, profiles, players)
    floors = (sign * game.bounds).min(axis=1)[players]
    if not np.isfinite(game.observation_bounds).all():
        floors = floors - game.loss_units[players]
    lowered = sign * means - caution * game.loss_units[players] / np.sqrt(np.maximum(counts, 1))
    return np.asarray(np.fmax(lowered, floors))

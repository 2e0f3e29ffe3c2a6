"""The rounding in gains that were worked out from known payoffs. Huge payoffs make it matter."""

from collections.abc import Callable
from functools import partial, reduce

import numpy as np

from eqlearn.analysis.matrices.accuracy import ROUNDING
from eqlearn.certificates.evidence import KnownGains, Play
from eqlearn.core.arrays import Floats, offsets
from eqlearn.distributions import JointDistribution
from eqlearn.games.base import Game
from eqlearn.games.finite import FiniteGame
from eqlearn.queries.memo import MemoSource
from eqlearn.search.loop import Proposal
from eqlearn.search.targets import EXACT_SHARE

_NEGLIGIBLE = 1e-3
"""As a share of the distance between a gap and its target."""

_Sizes = tuple[list[Floats], Floats]
"""For each player, how far payoffs lie from the likeliest one in the mean: after each action, and in play."""


def rounded_in_table(game: Game, proposal: Proposal, by_default: bool) -> Proposal:
    """Allow for rounding, if the game is a table."""
    if not isinstance(game, FiniteGame):
        return proposal
    return _allowing(proposal, game.ranges, partial(_table_sizes, game), by_default)


def rounded_in_memo(memo: MemoSource, proposal: Proposal, by_default: bool) -> Proposal:
    """Allow for rounding at independent strategies, all of whose deviations have been asked for."""
    return _allowing(proposal, np.ptp(memo.known()[1], axis=0), partial(_memo_sizes, memo), by_default)


def _allowing(
    proposal: Proposal, ranges: Floats, measure: Callable[[Play], _Sizes], by_default: bool
) -> Proposal:
    """Round the gains up.

    A default target rises with it, if the rest of the gap is nothing beside the payoffs that are played.
    """
    evidence, targets, _ = proposal
    deviations, gains = evidence.deviations, evidence.estimates
    most, excess = (
        deviations.gaps(2 * ROUNDING * ranges[deviations.players]),
        deviations.gaps(gains) - targets,
    )
    if (most <= -_NEGLIGIBLE * excess).all() or (excess > most + EXACT_SHARE * ranges.min()).any():
        return proposal
    deviating, played = measure(evidence.play)
    rows = offsets([len(sizes) for sizes in deviating])[deviations.players] + deviations.actions
    errors = ROUNDING * np.concatenate(deviating)[rows] + ROUNDING * played[deviations.players]
    ceilings, allowed = gains + errors, np.maximum(targets, EXACT_SHARE * played.min())
    if by_default and (deviations.gaps(gains - errors) <= allowed).all():
        targets = np.maximum(targets, deviations.gaps(ceilings))
    return Proposal(KnownGains(deviations, evidence.play, ceilings, evidence.payoffs()[0]), targets)


def _table_sizes(game: FiniteGame, play: Play) -> _Sizes:
    assert isinstance(play, list | JointDistribution)
    chances = reduce(np.multiply.outer, play) if isinstance(play, list) else play.to_dense()
    deviating, played = [], np.zeros(game.players)
    for player, table in enumerate(game.payoffs):
        sizes, others = np.abs(table - table.flat[chances.argmax()]), chances.sum(axis=player)
        deviating.append(np.tensordot(np.moveaxis(sizes, player, 0), others, others.ndim))
        played[player] = np.vdot(sizes, chances)
    return deviating, played


def _memo_sizes(memo: MemoSource, play: Play) -> _Sizes:
    assert isinstance(play, list)
    profiles, payoffs = memo.known()
    chances = np.column_stack([mix[actions] for mix, actions in zip(play, profiles.T, strict=True)])
    joint = chances.prod(axis=1)
    sizes = np.abs(payoffs - payoffs[joint.argmax()])
    played = joint @ sizes
    sizes[:, 1:] *= chances[:, :-1].cumprod(axis=1)  # By the chance of the other players' actions.
    sizes[:, -2::-1] *= chances[:, :0:-1].cumprod(axis=1)
    by_player = zip(profiles.T, sizes.T, memo.game.sizes, strict=True)
    return [np.asarray(np.bincount(*parts), np.float64) for parts in by_player], played

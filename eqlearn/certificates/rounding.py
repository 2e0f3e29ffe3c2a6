"""The rounding in gains that were worked out. Huge payoffs make it matter."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from eqlearn.analysis.known_payoffs import differences
from eqlearn.analysis.matrices.accuracy import ROUNDING
from eqlearn.certificates.evidence import Evidence, KnownGains
from eqlearn.certificates.surveys import Surveyor
from eqlearn.concepts.deviations import ALWAYS, Deviations
from eqlearn.core.arrays import Floats, offsets
from eqlearn.distributions import JointDistribution
from eqlearn.games.edge_table import as_matrix
from eqlearn.games.finite import FiniteGame
from eqlearn.games.polymatrix import PolymatrixGame
from eqlearn.queries.memo import MemoSource
from eqlearn.queries.opening import QueryJob

EXACT_SHARE = 1e-9
"""A gap is nothing beside payoffs if it is this share of their spread."""

_NEGLIGIBLE = 1e-3
"""As a share of the distance between a gap and its target."""

_Payoffs = FiniteGame | PolymatrixGame | MemoSource


class _Sizes(NamedTuple):
    """How far payoffs lie from the likeliest ones, in the mean: in each row, and in each player's play."""

    rows: Floats
    played: Floats


def allowing_for_rounding(
    job: QueryJob, evidence: Evidence, targets: Floats, by_default: bool = False
) -> tuple[Evidence, Floats]:
    """Round exact gains up, unless that is far too little to matter to the verdict.

    A default target rises with them, if the rest of the gap is nothing beside the payoffs that are played.
    """
    known = job.source if job.game.simulated else job.game
    if not (isinstance(evidence, KnownGains) and isinstance(known, _Payoffs)):
        return evidence, targets
    deviations, gains = evidence.deviations, evidence.estimates
    ranges = np.ptp(known.known()[1], axis=0) if isinstance(known, MemoSource) else known.ranges
    most, excess = (
        deviations.gaps(2 * ROUNDING * ranges[deviations.players]),
        deviations.gaps(gains) - targets,
    )
    if (most <= -_NEGLIGIBLE * excess).all() or (excess > most + EXACT_SHARE * ranges.min()).any():
        return evidence, targets
    sizes = _sizes(known, evidence)
    errors, allowed = ROUNDING * sizes.rows, np.maximum(targets, EXACT_SHARE * sizes.played.min())
    if by_default and (deviations.gaps(gains - errors) <= allowed).all():
        targets = np.maximum(targets, deviations.gaps(gains + errors))
    return KnownGains(deviations, evidence.play, gains + errors, evidence.payoffs()[0]), targets


def _sizes(known: _Payoffs, evidence: KnownGains) -> _Sizes:
    deviations, play = evidence.deviations, evidence.play
    assert isinstance(play, list | JointDistribution)
    if isinstance(known, FiniteGame) and (deviations.told == ALWAYS).all():
        by_action, played = _in_table(known, play)
    elif not isinstance(play, list):
        return _of_joint_play(known, deviations, play)
    elif isinstance(known, MemoSource):
        by_action, played = _in_memo(known, play)
    else:
        assert isinstance(known, PolymatrixGame)
        by_action, played = _in_network(known, play)
    rows = offsets(deviations.shape)[deviations.players] + deviations.actions
    return _Sizes(by_action[rows] + played[deviations.players], played)


def _of_joint_play(known: _Payoffs, deviations: Deviations, play: JointDistribution) -> _Sizes:
    """A memo has been asked for all of this already."""
    lines, profiles = Deviations.fixed_actions(play.shape), play.profiles
    if isinstance(known, MemoSource):
        payoffs, changes = Surveyor(known, lines, np.ones(len(play.shape))).survey(profiles)
    else:
        payoffs, changes = known.payoffs_at(profiles), np.hstack(differences(known, profiles))
    sizes = np.abs(payoffs - payoffs[play.weights.argmax()])
    return _Sizes(
        deviations.mean_gains(play, np.abs(changes) + sizes[:, lines.players]), play.weights @ sizes
    )


def _in_table(game: FiniteGame, play: JointDistribution | list[Floats]) -> _Sizes:
    chances = reduce(np.multiply.outer, play) if isinstance(play, list) else play.to_dense()
    deviating, played = [], np.zeros(game.players)
    for player, table in enumerate(game.payoffs):
        sizes, others = np.abs(table - table.flat[chances.argmax()]), chances.sum(axis=player)
        deviating.append(np.tensordot(np.moveaxis(sizes, player, 0), others, others.ndim))
        played[player] = np.vdot(sizes, chances)
    return _Sizes(np.concatenate(deviating), played)


def _in_network(game: PolymatrixGame, play: list[Floats]) -> _Sizes:
    mixed, table = np.concatenate(play), game.relative_to_likeliest(play)
    deviating = abs(as_matrix(table)) @ mixed
    return _Sizes(deviating, np.add.reduceat(mixed * deviating, table.first_actions[:-1]))


def _in_memo(memo: MemoSource, play: list[Floats]) -> _Sizes:
    profiles, payoffs = memo.known()
    chances = np.column_stack([mix[actions] for mix, actions in zip(play, profiles.T, strict=True)])
    joint = chances.prod(axis=1)
    sizes = np.abs(payoffs - payoffs[joint.argmax()])
    played = joint @ sizes
    sizes[:, 1:] *= chances[:, :-1].cumprod(axis=1)  # By the chance of the other players' actions.
    sizes[:, -2::-1] *= chances[:, :0:-1].cumprod(axis=1)
    by_player = zip(profiles.T, sizes.T, memo.game.sizes, strict=True)
    return _Sizes(np.concatenate([np.bincount(*parts) for parts in by_player]), played)

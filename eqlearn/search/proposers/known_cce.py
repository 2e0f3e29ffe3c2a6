"""A game whose gap can be worked out: play, and look from time to time."""

from collections.abc import Iterator
from contextlib import suppress
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np

from eqlearn.analysis.gaps import cce_gap
from eqlearn.analysis.known_payoffs import as_table, is_enumerable
from eqlearn.analysis.network_moments import Moments
from eqlearn.certificates.evidence import KnownGains
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats
from eqlearn.core.errors import SolverError
from eqlearn.engine.tallies.base import WEIGHTED
from eqlearn.games.polymatrix import PolymatrixGame
from eqlearn.queries.opening import QueryJob
from eqlearn.search.loop import Proposal
from eqlearn.search.proposers.known_network import largest_ratio, network_cce, network_record
from eqlearn.search.proposers.known_table import solved_table
from eqlearn.search.proposers.learners import BanditPlay, LazyPlay

_LEAST_ROUNDS = 100
_FIRST_HORIZON, _GROWTH = 1000, 3
_NEGLIGIBLE = 0.25
"""If gains are below this share of the target, the rest of a miss comes from condensing the record."""


def known_cce(job: QueryJob, learners: LazyPlay, targets: Floats, by_default: bool) -> Iterator[Proposal]:
    """An exact CCE if the table can be written out. Otherwise a nearly exact one, or the learners' record."""
    game: Any = job.game
    if is_enumerable(game):
        with suppress(SolverError):
            yield Proposal(solved_table(as_table(game), Deviations.fixed_actions(game.sizes)), targets)
            return  # If rounding hides the target from the solver, learners would not reach it either.
    yield from _without_table(game, job, learners, targets, by_default)


@singledispatch
def _without_table(
    game: Any, job: QueryJob, learners: LazyPlay, targets: Floats, by_default: bool
) -> Iterator[Proposal]:
    return records_of_play(job, learners(), targets)


@_without_table.register
def _learn_on_network(
    game: PolymatrixGame, job: QueryJob, learners: LazyPlay, targets: Floats, by_default: bool
) -> Iterator[Proposal]:
    yield Proposal(network_cce(game, job, targets, by_default), targets)


def records_of_play(job: QueryJob, learners: BanditPlay, targets: Floats) -> Iterator[Proposal]:
    """The learners' record, after ever more play."""
    rounds = float(_FIRST_HORIZON if learners.restarts else _LEAST_ROUNDS)
    while learners.can_play:
        ending = learners.restarts and job.budget.remaining < (1 + _GROWTH) * rounds
        learners.play(job.budget.remaining if ending else rounds)
        excess, evidence, futile = _look(job.game, learners, targets)
        if evidence:
            yield Proposal(evidence, targets)
        if futile:
            return
        # A look can cost as much as the table is large. Gaps fall no faster than 1 / rounds, so far from
        # the target many looks can be skipped.
        more = learners.played * np.clip(0.8 * excess - 1, 0.2, 3) + _LEAST_ROUNDS
        rounds = _GROWTH * rounds if learners.restarts else more


class _Look(NamedTuple):
    excess: float
    """The largest gain in the whole record, as a multiple of its target."""
    evidence: KnownGains | None
    futile: bool
    """Whether more play would not help to certify the record."""


@singledispatch
def _look(game: Any, learners: BanditPlay, targets: Floats) -> _Look:
    gap = cce_gap(game, record := learners.record())
    excess = largest_ratio(gap.per_player, targets)
    return _Look(excess, KnownGains.from_gap(game, record, gap, learners.payoffs()), False)


@_look.register
def _look_at_network(game: PolymatrixGame, learners: BanditPlay, targets: Floats) -> _Look:
    """The list of profiles may be thinned, but the totals are those of every round, so they judge it."""
    totals, weight = learners.match.totals(), learners.match.total_weight
    moments = Moments(
        totals.means[WEIGHTED, :, 0] / weight, totals.losses[WEIGHTED, :, 0] / weight * game.ranges
    )
    excess = largest_ratio(moments.best_gains(game), targets)
    if excess > 1 and learners.can_play:
        return _Look(excess, None, False)
    return _Look(excess, network_record(game, learners.record(), moments, targets), excess < _NEGLIGIBLE)

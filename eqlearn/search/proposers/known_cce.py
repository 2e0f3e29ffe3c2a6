"""A game whose gap can be worked out: play, and look from time to time."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from eqlearn.analysis.gaps import cce_gap
from eqlearn.analysis.known_payoffs import as_table, is_enumerable
from eqlearn.certificates.evidence import KnownGains
from eqlearn.core.arrays import Floats
from eqlearn.core.errors import SolverError
from eqlearn.queries.opening import QueryJob
from eqlearn.search.loop import Proposal
from eqlearn.search.proposers.learners import BanditPlay, LazyPlay
from eqlearn.search.targets import DEFAULT_SHARE

_LEAST_ROUNDS = 100
_FIRST_HORIZON, _GROWTH = 1000, 3


def known_cce(job: QueryJob, learners: LazyPlay, given: Floats | None) -> Iterator[Proposal]:
    """An exact CCE if the table can be written out. Otherwise the learners' record."""
    from eqlearn.analysis.solve import solve_cce

    game: Any = job.game
    targets = DEFAULT_SHARE * game.ranges if given is None else given
    if is_enumerable(game):
        with suppress(SolverError):
            table = as_table(game)
            joint = solve_cce(table).distribution
            payoffs = table.payoffs[(slice(None), *joint.profiles.T)] @ joint.weights
            yield Proposal(KnownGains.from_gap(game, joint, cce_gap(table, joint), payoffs), targets)
    yield from records_of_play(job, learners(), targets)


def records_of_play(job: QueryJob, learners: BanditPlay, targets: Floats) -> Iterator[Proposal]:
    """The learners' record, after ever more play."""
    game, rounds = job.game, float(_FIRST_HORIZON if learners.restarts else _LEAST_ROUNDS)
    while learners.can_play:
        ending = learners.restarts and job.budget.remaining < (1 + _GROWTH) * rounds
        learners.play(job.budget.remaining if ending else rounds)
        gap = cce_gap(game, record := learners.record())
        yield Proposal(KnownGains.from_gap(game, record, gap, learners.payoffs()), targets)
        # A look can cost as much as the table is large. Gaps fall no faster than 1 / rounds, so far from
        # the target many looks can be skipped.
        excess = (gap.per_player / np.where(targets > 0, targets, np.inf)).max()
        if excess <= 1 and not gap.exact:
            return
        more = learners.played * np.clip(0.8 * excess - 1, 0.2, 3) + _LEAST_ROUNDS
        rounds = _GROWTH * rounds if learners.restarts else more

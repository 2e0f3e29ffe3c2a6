"""The learners' own play: their record for a CCE, and their ergodic averages for a Nash equilibrium."""

import math
from collections.abc import Iterator

import numpy as np

from eqlearn.point_clouds import PointCloud, as_cloud
from eqlearn.search.history import Look
from eqlearn.search.loop import Proposal
from eqlearn.search.proposers.continuous.offers import Offers
from eqlearn.search.proposers.learners import BanditPlay

_FIRST_ROUNDS = 100
_FIRST_HORIZON = 1000
_PILOT_SHARE = 0.15


def learned_play(offers: Offers, learners: BanditPlay) -> Iterator[Proposal]:
    """Look after ever more play. A black box keeps half the budget for audits."""
    game, budget, summed = offers.game, offers.job.budget, offers.targets.summed
    kept = 0 if game.known else budget.remaining // 2
    rounds = _FIRST_HORIZON if learners.restarts else 1 if summed and game.form else _FIRST_ROUNDS
    offers.log.method = "bandit play"
    while True:
        spare = budget.remaining - kept
        if ending := spare < (4 if learners.restarts else 1) * rounds or not learners.can_play:
            rounds = spare
        if learners.can_play and (rounds > 0 or not learners.played):
            learners.play(rounds)
        if not learners.played:
            yield offers.proposal(offers.play_at(np.zeros(offers.movers.dimension)))
            return
        ending = ending or not learners.can_play or budget.remaining <= kept
        rounds = learners.played * (3 if learners.restarts else 1)
        play: PointCloud | list[np.ndarray] = _look(offers, learners) if summed else learners.record()
        effort = min(int(_PILOT_SHARE * learners.played), budget.remaining // 8)
        offers.targets.near(np.concatenate(as_cloud(play, game.sets).means()), effort)
        proposal = offers.proposal(play, math.inf if ending else rounds)
        if promising := proposal if ending else offers.screened(proposal, effort)[0]:
            yield promising
        if ending:
            return


def _look(offers: Offers, learners: BanditPlay) -> list[np.ndarray]:
    averages, iterates = learners.positions()
    gap = offers.proposal(iterates).evidence.estimates.sum() if offers.game.known else np.nan
    offers.log.looks.append(Look(offers.job.budget.spent, averages, iterates, iterate_gap=gap))
    return averages

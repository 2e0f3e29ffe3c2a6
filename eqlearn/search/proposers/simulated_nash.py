"""Ever better strategies in a zero-sum simulator. Nothing here affects whether a certificate is valid."""

import math
from collections.abc import Iterator

import numpy as np

from eqlearn.certificates.choice import sampled_evidence
from eqlearn.certificates.pilot import Noise
from eqlearn.certificates.summed import summed_gains
from eqlearn.certificates.surveys import Surveyor
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats
from eqlearn.queries.source import PayoffSource
from eqlearn.search.history import Logbook, Look
from eqlearn.search.loop import Proposal
from eqlearn.search.proposers.learners import BanditPlay

_LOOK_GROWTH = 0.25


def played_strategies(
    source: PayoffSource,
    deviations: Deviations,
    noise: Noise,
    learners: BanditPlay,
    targets: Floats,
    log: Logbook,
) -> Iterator[Proposal]:
    """The learners' averages, each time that play has tripled. Half the budget stays for the audit."""
    surveyor, log.method = Surveyor(source, deviations, noise.scale.units), "bandit play"
    share = float(np.clip(targets[0] / surveyor.scales.max(), 1e-50, 1))
    wanted = min(0.05 / share**2, 1000) * surveyor.deviations.count
    while True:
        stop = learners.played + max(min(int(wanted) - learners.played, source.remaining // 2), 1)
        while learners.played < stop and learners.can_play:
            learners.play(min(_LOOK_GROWTH * learners.played, stop - learners.played))
            log.looks.append(Look(source.budget.spent, *learners.positions()))
        last = source.remaining < 4 * learners.played or 3 * learners.played > learners.match.horizon
        strategies = log.looks[-1].strategies
        evidence = summed_gains(surveyor, strategies) or sampled_evidence(
            source, deviations, strategies, noise
        )
        yield Proposal(evidence, targets, math.inf if last else 2 * learners.played)
        if last or source.remaining < 2 * surveyor.full_cost:
            return
        wanted = 3 * learners.played

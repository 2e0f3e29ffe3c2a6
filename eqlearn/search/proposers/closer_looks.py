"""Solving again in the units of what is played, where huge payoffs elsewhere set those of the solver."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import cast

import numpy as np

from eqlearn.certificates.evidence import KnownGains
from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.core.errors import SolverError
from eqlearn.distributions import JointDistribution
from eqlearn.queries.source import BudgetSpentError
from eqlearn.search.proposers.exact_pool import ROUNDING

PayoffsAt = Callable[[Integers], Floats]

_NEARLY_EXACT = 1e-6
_ROOM, _LEAST_STEP = 10, 100


def closer_looks(
    evidence: KnownGains,
    units: Floats,
    payoffs_at: PayoffsAt,
    solve: Callable[[Floats, KnownGains], KnownGains],
) -> Iterator[KnownGains]:
    """Go on from `evidence`, which was found in `units`, while a player's gap is small only beside those."""
    with suppress(SolverError):
        while True:
            gaps, spreads, inexact = _measured(evidence, payoffs_at)
            finer = _ROOM * np.maximum(gaps, spreads)
            if not (coarse := inexact & (finer < units / _LEAST_STEP)).any():
                return
            units = np.where(coarse, finer, units)
            yield (evidence := solve(units, evidence))


def nearest_to_exact(solutions: Iterator[KnownGains], payoffs_at: PayoffsAt) -> KnownGains:
    """The first whose gap is nothing beside the payoffs that it plays, or else the best.

    One that plays among huge payoffs has a huge stake, so its own default target would excuse it.
    """
    tried = []
    with suppress(BudgetSpentError):
        for evidence in solutions:
            gaps, _, inexact = _measured(evidence, payoffs_at)
            if not inexact.any():
                return evidence
            tried.append((gaps.max(), evidence))
    return min(tried, key=lambda attempt: attempt[0])[1]


def _measured(evidence: KnownGains, payoffs_at: PayoffsAt) -> tuple[Floats, Floats, Array]:
    """Each player's gap, the spread of the payoffs that it gets, and whether the gap counts beside that."""
    play, gaps = cast(JointDistribution, evidence.play), evidence.upper_gaps(0)
    payoffs = payoffs_at(play.profiles)
    spreads = play.weights @ np.abs(payoffs - payoffs[play.weights.argmax()])
    return gaps, spreads, gaps > _NEARLY_EXACT * spreads + ROUNDING * np.abs(evidence.payoffs()[0])

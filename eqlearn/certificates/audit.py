"""The one loop that samples play until its gap is bounded well enough."""

import math
from dataclasses import dataclass

import numpy as np

from eqlearn.certificates.evidence import Evidence, Play
from eqlearn.concepts.deviations import Deviations, RiskSplit
from eqlearn.core.arrays import Floats
from eqlearn.queries.source import Budget


@dataclass(frozen=True, eq=False)
class GapBound:
    """What an audit found. All its bounds hold together, but for the `risk` that it was given.

    Attributes
    ----------
    certified
        Whether every group is shown to be within its target.
    estimate
        NaN if there is none.
    """

    evidence: Evidence
    targets: Floats
    split: RiskSplit
    upper: float
    estimate: float
    certified: bool

    @property
    def play(self) -> Play:
        return self.evidence.play

    def by_group(self) -> tuple[Floats, Floats]:
        """A lower and an upper bound on each group's gain, after a two-sided audit."""
        uppers = np.minimum(self.evidence.upper_gaps(self.split.groups), self.upper)
        return np.minimum(self.evidence.lower_gaps(self.split.low), uppers), uppers


def audit(
    evidence: Evidence,
    targets: Floats,
    risk: float,
    budget: Budget,
    two_sided: bool = False,
    next_cost: float = math.inf,
) -> GapBound:
    """Sample until each group's gain is shown to be within its target, or no more can be sampled.

    A `two_sided` audit also ends when the gap is shown to exceed the target. Any audit ends when other play,
    which would take `next_cost` queries to find, looks cheaper.
    """
    deviations = evidence.deviations
    split = deviations.split_risk(risk, two_sided, bool(np.ptp(targets) == 0))
    while True:
        uppers = evidence.upper_gaps(split.gap)
        upper, certified = float(uppers.max(initial=0)), bool((uppers <= targets).all())
        budget.note = f"gap at most {upper:.3g}"
        if certified:
            break
        if two_sided and (evidence.lower_gaps(split.low) > targets)[targets > 0].any():
            break
        goals = _goals(deviations, evidence, targets, split.gap)
        if next_cost < math.inf and evidence.is_unpromising(goals, split.gap, next_cost):
            break
        if not evidence.narrow(goals, split.gap):
            break
    estimate = float(np.minimum(deviations.gaps(evidence.estimates).max(initial=0), upper)) if upper else 0.0
    return GapBound(evidence, targets, split, upper, estimate, certified)


def _goals(deviations: Deviations, evidence: Evidence, targets: Floats, risk: float) -> Floats:
    """For each row: what its block surely gains, and an equal part of what that leaves of the target."""
    counts = deviations.block_counts
    if counts.max() == 1:
        return targets[deviations.groups]
    sure = np.fmax(deviations.by_block(evidence.estimates - 2 * evidence.errors), 0)
    totals = np.add.reduceat(sure, deviations.group_starts)
    kept = np.minimum(0.8 * targets / np.where(totals > 0, totals, 1), 1)
    # A recommendation that is never made gains nothing, and needs no part.
    open_blocks = np.add.reduceat(deviations.by_block(evidence.upper(risk)) != 0, deviations.group_starts)
    rest = (targets * (1 - 1e-9) - kept * totals) / np.maximum(open_blocks, 1)
    goals: Floats = sure[deviations.blocks] * kept[deviations.groups] + rest[deviations.groups]
    return goals

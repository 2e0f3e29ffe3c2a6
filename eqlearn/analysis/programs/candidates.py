"""Answers of a method, and the check that all must pass."""

import math
from typing import NamedTuple

import numpy as np

from eqlearn.analysis.programs.constraints import Constraints
from eqlearn.analysis.programs.objectives import Objective
from eqlearn.core.arrays import Floats

TARGET = 1e-8
"""The error at which methods stop."""
ACCEPTABLE = 2e-7
"""The error that is still returned once a method can do no better."""

_GAIN_WEIGHT = 10
_ROUNDING = 1e-14


class Candidate(NamedTuple):
    """A distribution, with multipliers of the rows and the multiplier `level` of its sum."""

    p: Floats
    multipliers: Floats
    level: float = 0.0


class Verdict(NamedTuple):
    """A distribution, its value, a lower bound on the optimum, and how far it is from proven optimal."""

    p: Floats
    value: float
    lower: float
    error: float
    exact: bool = True


def violation(constraints: Constraints, p: Floats) -> float:
    """The error that is due to gains. An outlier in a cell leaves rounding errors in proportion."""
    excess = constraints.rows.excess(constraints.gains(p))
    return _GAIN_WEIGHT * (excess - _ROUNDING * float((p * constraints.heights).sum()))


def judge(
    constraints: Constraints, objective: Objective, candidate: Candidate, may_beat: bool = False
) -> Verdict:
    """Make the candidate a distribution, and recompute its gains and its duality bound from scratch.

    With `may_beat`, a value under the bound is no error.
    """
    p, multipliers = np.maximum(candidate.p, 0), np.maximum(candidate.multipliers, 0)
    if not (0 < p.sum() < math.inf and np.isfinite(multipliers).all()):
        return Verdict(p, math.nan, math.nan, math.inf)
    p /= p.sum()
    rows, heights = constraints.rows, constraints.heights
    charges = constraints.charges(multipliers)
    charges += candidate.level
    owed = candidate.level + rows.allowance(multipliers)
    value = objective.measure(objective.value(p))
    lower = lenient = objective.measure(objective.bound(charges) - owed)
    if heights.max() > 1:
        lenient = objective.measure(objective.bound(charges + _ROUNDING * (heights - 1)) - owed)
    # A value under the bound is as wrong as one over it: p must then be breaking a constraint.
    apart = max(value - lenient, 0 if may_beat else lower - value) / (abs(value) + objective.resolution)
    error = max(apart, violation(constraints, p), 0)
    return Verdict(p, value, min(lower, value), error if math.isfinite(error) else math.inf)

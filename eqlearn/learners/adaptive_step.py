"""The default steps of learners on convex sets, which need no bound on gradients or delays.

Time is counted in *lags*: the rounds that it takes to learn a gradient, by waiting and by sampling.
"""

import math
from typing import NamedTuple

import numpy as np

from eqlearn.core.arrays import Floats
from eqlearn.feedback.timing import Timing
from eqlearn.jit import Lanes, compiled
from eqlearn.learners.base import Role
from eqlearn.learners.probes import convex_set, set_constants

_WARM_UP = 20
"""Steps stay short for some tens of delays, so for ever if delays grow as fast as t."""
_CAUTION = 25
"""Near an equilibrium, gradients understate the curvature. So the sum of squares starts this many lags in."""
_PULL, _FOLLOW = 0.4, 0.1
"""The share of their distance by which the position and the anchor approach each other in one lag."""


@compiled
class AdaptiveStep(NamedTuple):
    """`pace` is the share of a lag that one sample stands for. At 0, the user's steps are left alone."""

    squares: Floats  # [lane]: the squared norms of gradients, summed over lags
    anchor: Floats  # [axis, lane]: a slow average of the position

    def factor(self, pace: float, square: float, typical: float, lane: int) -> float:
        """AdaGrad's factor on the step, given this gradient's squared norm and a guess at a typical one."""
        self.squares[lane] += pace * square
        return pace / math.sqrt(self.squares[lane] + _CAUTION * typical + 1e-300) if pace else 1.0

    def damp(self, lanes: Lanes, pace: float, position: Floats) -> None:
        """Players who follow late gradients circle an equilibrium ever wider. The anchor draws them in."""
        if pace:
            for axis in range(len(position)):
                for lane in lanes:
                    lead = pace * (position[axis, lane] - self.anchor[axis, lane])
                    position[axis, lane] -= _PULL * lead
                    self.anchor[axis, lane] += (_FOLLOW + pace) * lead  # Short lags need less damping.

    def restart(self, lanes: Lanes) -> None:
        for lane in lanes:
            self.squares[lane] = 0.0
        for axis in range(len(self.anchor)):
            for lane in lanes:
                self.anchor[axis, lane] = 0.0


def fresh_adaptive_step(role: Role, lanes: int) -> AdaptiveStep:
    return AdaptiveStep(np.zeros(lanes), np.zeros((convex_set(role).dimension, lanes)))


def default_steps(role: Role, timing: Timing, samples: int, scale: float) -> tuple[Floats, Floats]:
    """Each round's step and pace, for a learner that needs this many samples to know a gradient."""
    delays = timing.delay_sum / timing.rounds
    steps = set_constants(role)[1] / (1 / scale + _WARM_UP * delays / timing.rounds)
    return steps, 1 / (samples + delays)

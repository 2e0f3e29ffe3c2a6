"""Bounds on regret weighted by the steps, in losses: Lemma 5 for EXP3, Lemma 3 for FKM, and baselines."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from eqlearn.core.arrays import Floats
from eqlearn.core.checks import positive_number
from eqlearn.core.errors import InputError
from eqlearn.feedback.timing import Timing
from eqlearn.games.base import Game
from eqlearn.learners import exp3, fkm
from eqlearn.learners.base import Learner, Memory, Role
from eqlearn.learners.gradient_descent import GradientDescent
from eqlearn.learners.hedge import Hedge
from eqlearn.learners.probes import convex_set, set_constants

_LARGEST_EXP3_STEP = math.exp(-2) / 2


class UnmetPremiseError(InputError):
    """The steps or delays of a run lie outside what a lemma covers."""


class StepSums:
    """What the lemmas need to know of a learner's rounds, which are added a chunk at a time."""

    def __init__(self, learner: Learner, role: Role) -> None:
        self._learner, self._role, self._memory = learner, role, Memory()
        self.steps = self.squares = self.first_step = self.last_step = 0.0
        self.delayed_squares = 0.0  # step^2 times delay, over the samples that are used
        self.unused = 0.0  # the steps of the others
        self.total_delay = 0.0
        self.least_delta, self.most_delta = math.inf, 0.0
        self.keeps_late_samples = False

    @property
    def constant(self) -> bool:
        return self.first_step == self.last_step

    def add(self, timing: Timing) -> Floats:
        """Add the next rounds, and return their steps."""
        learner, horizon = self._learner, self._role.horizon
        planner = replace(learner, discard_late=True) if isinstance(learner, exp3.Exp3) else learner
        plan = planner.plan(self._role, timing, self._memory)
        if plan.steps is None:
            name = type(learner).__name__
            raise InputError(f"no theorem covers the default step of {name}: give it one, or use a preset")
        steps, used = plan.steps, timing.rounds + timing.delays <= horizon
        if isinstance(learner, exp3.Exp3):
            self.keeps_late_samples |= bool(plan.discarded) and not learner.discard_late
            used &= plan.parameters[exp3.STEP] > 0
        elif isinstance(learner, fkm.Fkm):
            self.least_delta = min(self.least_delta, float(plan.parameters[fkm.DELTA].min()))
            self.most_delta = max(self.most_delta, float(plan.parameters[fkm.DELTA].max()))
        self.first_step, self.last_step = self.first_step or float(steps[0]), float(steps[-1])
        self.steps += float(steps.sum())
        self.squares += float(steps @ steps)
        self.delayed_squares += float((steps**2 * timing.delays).sum(where=used))
        self.unused += float(steps.sum(where=~used))
        self.total_delay += float(np.minimum(timing.delays, horizon - timing.rounds + 1).sum(dtype=float))
        return steps


class Lemma(NamedTuple):
    """A bound on weighted regret, and whether it allows for losses that react to play."""

    bound: Callable[[StepSums], float]
    adaptive: bool


def lemma_for(learner: Learner, game: Game, player: int, role: Role, lipschitz: float | None) -> Lemma:
    """Choose the lemma that covers this player, or say why none does."""
    adaptive = game.players > 1 or getattr(game, "adaptive", False)
    if isinstance(learner, exp3.Exp3):
        if adaptive and not learner.implicit_exploration:
            raise InputError("against opponents that adapt, Lemma 5 needs implicit_exploration=True")
        adaptive = learner.implicit_exploration
        return Lemma(partial(_lemma5, role.actions, adaptive), adaptive)
    if isinstance(learner, Hedge):
        return Lemma(partial(_full_information, math.log(role.actions), 1 / 8), True)
    if not isinstance(learner, fkm.Fkm | GradientDescent):
        raise InputError(
            "there are bounds for Exp3, Fkm, Hedge and GradientDescent, alone or in Doubling, and for the "
            f"phased learners, but player {player} uses {type(learner).__name__}"
        )
    if isinstance(learner, fkm.Fkm) and (
        learner.baseline or (learner.step is None) != (learner.delta is None)
    ):
        raise InputError(
            "Lemma 3 needs Fkm(step, delta, baseline=False), a preset, or Doubling(Fkm(baseline=False))"
        )
    # The constants are those of the frame in which the set holds the unit ball.
    (dimension, diameter), basis = set_constants(role), convex_set(role).basis
    slope = positive_number(lipschitz, "lipschitz") / float(game.loss_units[player])
    slope *= float(np.linalg.norm(basis, 2)) if basis.size else 0.0
    if isinstance(learner, GradientDescent):
        return Lemma(partial(_full_information, diameter**2 / 2, slope**2 / 2), True)
    return Lemma(partial(_lemma3, dimension, diameter, slope, adaptive), adaptive)


def _lemma5(actions: int, adaptive: bool, sums: StepSums) -> float:
    if sums.first_step >= _LARGEST_EXP3_STEP:
        raise UnmetPremiseError(
            f"Lemma 5 needs steps below e^-2 / 2 = {_LARGEST_EXP3_STEP:.4f}, but the first is "
            f"{sums.first_step:.4g}; Exp3.proven() and Exp3.table2(growth) keep to that"
        )
    if sums.keeps_late_samples:
        raise UnmetPremiseError("some delays are too long for their steps: Lemma 5 needs discard_late=True")
    if adaptive:
        return (
            2 + 2 * math.log(actions) + actions * (5 * sums.squares + 30 * sums.delayed_squares) + sums.unused
        )
    return math.log(actions) + 4 * actions * sums.squares + 4 * sums.delayed_squares + sums.unused


def _lemma3(dimension: int, diameter: float, slope: float, adaptive: bool, sums: StepSums) -> float:
    if (delta := sums.least_delta) != sums.most_delta:
        raise UnmetPremiseError("Lemma 3 needs one delta for the whole run")
    estimate = dimension / delta
    shared = sums.unused + diameter**2 / 2 + (3 + diameter) * slope * delta * sums.steps
    if adaptive:
        deviation = diameter * math.sqrt(2 * sums.squares * (estimate**2 + slope**2))
        return shared + deviation + estimate**2 * (sums.squares + 4 * sums.delayed_squares) / 2
    return shared + estimate**2 * sums.squares / 2 + 2 * slope * estimate * sums.delayed_squares


def _full_information(distance: float, drift: float, sums: StepSums) -> float:
    """Hedge and gradient descent have regret at most distance / step + drift * step * (2 D - T)."""
    if not sums.constant:
        raise UnmetPremiseError("the bounds of Hedge and GradientDescent need a constant step")
    return distance + drift * (2 * sums.first_step**2 * sums.total_delay - sums.squares)

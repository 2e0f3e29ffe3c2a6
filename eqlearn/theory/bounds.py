"""Bounds on expected regret at a finite horizon: Lemma 5 for EXP3, and Lemma 3 for FKM."""

import math
from dataclasses import dataclass, replace

import numpy as np

from eqlearn.core.arrays import Seed
from eqlearn.core.checks import positive_number, whole_number
from eqlearn.core.errors import InputError
from eqlearn.engine.agenda import Agenda, Cohort
from eqlearn.engine.match import Match
from eqlearn.feedback.delays import DelaysLike
from eqlearn.games.base import Game
from eqlearn.learners import exp3, fkm
from eqlearn.learners.base import LearnersLike, Memory, Role
from eqlearn.learners.probes import convex_set, set_constants

_LARGEST_EXP3_STEP = math.exp(-2) / 2


@dataclass(frozen=True)
class RegretBound:
    """Upper bounds on a player's expected regret, in the game's units. A single run may pass them.

    Attributes
    ----------
    discounted_regret
        On its entry of `Run.discounted_regret`. None if other players' steps change the run's weights.
    regret
        On its entry of `Run.regret`. None unless its step is constant.
    total_step
        W, the sum of its steps.
    adaptive
        Whether the bound allows for losses that react to its play.
    vacuous
        Whether it exceeds the payoff range in every round, and so says nothing.
    """

    discounted_regret: float | None
    regret: float | None
    total_step: float
    adaptive: bool
    vacuous: bool

    def __repr__(self) -> str:
        shown = {name: value for name, value in vars(self).items() if value is not None}
        texts = (
            f"{name}={value:.4g}" if type(value) is float else f"{name}={value}"
            for name, value in shown.items()
        )
        return f"RegretBound({', '.join(texts)})"


@dataclass
class _Sums:
    """What the lemmas need to know of a player's rounds."""

    steps: float = 0.0
    squares: float = 0.0
    delayed_squares: float = 0.0  # step^2 times delay, over the samples that are used
    unused: float = 0.0  # the steps of the others
    first_step: float = 0.0
    last_step: float = 0.0
    delta: float = 0.0
    are_weights: bool = True  # whether the run's weights are in proportion to the steps


def regret_bound(
    game: Game,
    rounds: int,
    learners: LearnersLike,
    delays: DelaysLike = 1,
    *,
    rng: Seed = None,
    player: int = 0,
    lipschitz: float | None = None,
) -> RegretBound:
    """What is proved for one player of `simulate(game, rounds, learners, delays, rng=rng)`, without play.

    Its learner must be an `Exp3` or an `Fkm` that meets the lemma's premises, as their presets do.

    Parameters
    ----------
    game, rounds, learners, delays
        As in `simulate`.
    rng
        The run's seed, if its delays are random.
    player
        By number, from 0.
    lipschitz
        For `Fkm`: the most that the player's payoff changes per unit of distance in its own point.

    Returns
    -------
    RegretBound
    """
    agenda = Match(game, rounds, learners, delays, rng=rng).agenda
    player = whole_number(player, "player", least=0, most=game.players - 1)
    cohort, unit = agenda.cohorts[player], float(game.ranges[player])
    learner, adaptive = cohort.learner, game.players > 1 or getattr(game, "adaptive", False)
    if isinstance(learner, exp3.Exp3):
        if adaptive and not learner.implicit_exploration:
            raise InputError("against opponents that adapt, Lemma 5 needs implicit_exploration=True")
        sums, adaptive = _add_up(agenda, cohort), learner.implicit_exploration
        total = _lemma5(sums, cohort.role.actions, adaptive)
    elif isinstance(learner, fkm.Fkm):
        if learner.baseline or learner.step is None or learner.delta is None:
            raise InputError("Lemma 3 needs Fkm(step, delta, baseline=False), or one of its presets")
        slope = positive_number(lipschitz, "lipschitz") / float(game.loss_units[player])
        sums = _add_up(agenda, cohort)
        total = _lemma3(sums, cohort.role, slope, adaptive)
    else:
        raise InputError(f"the lemmas cover Exp3 and Fkm, but player {player} uses {type(learner).__name__}")
    mean = total / sums.steps
    return RegretBound(
        mean * unit if sums.are_weights else None,
        mean * unit * agenda.horizon if sums.first_step == sums.last_step else None,
        sums.steps,
        adaptive,
        mean >= 1,
    )


def _lemma5(sums: _Sums, actions: int, adaptive: bool) -> float:
    if sums.first_step >= _LARGEST_EXP3_STEP:
        raise InputError(
            f"Lemma 5 needs steps below e^-2 / 2 = {_LARGEST_EXP3_STEP:.4f}, but the first is "
            f"{sums.first_step:.4g}; Exp3.proven() and Exp3.table2(growth) keep to that"
        )
    if adaptive:
        return (
            2 + 2 * math.log(actions) + actions * (5 * sums.squares + 30 * sums.delayed_squares) + sums.unused
        )
    return math.log(actions) + 4 * actions * sums.squares + 4 * sums.delayed_squares + sums.unused


def _lemma3(sums: _Sums, role: Role, lipschitz: float, adaptive: bool) -> float:
    """The constants are those of the frame in which the set holds the unit ball."""
    (dimension, diameter), basis = set_constants(role), convex_set(role).basis
    slope = lipschitz * float(np.linalg.norm(basis, 2)) if basis.size else 0.0
    estimate = dimension / sums.delta
    shared = sums.unused + diameter**2 / 2 + (3 + diameter) * slope * sums.delta * sums.steps
    if adaptive:
        deviation = diameter * math.sqrt(2 * sums.squares * (estimate**2 + slope**2))
        return shared + deviation + estimate**2 * (sums.squares + 4 * sums.delayed_squares) / 2
    return shared + estimate**2 * sums.squares / 2 + 2 * slope * estimate * sums.delayed_squares


def _add_up(agenda: Agenda, cohort: Cohort) -> _Sums:
    """Go through the plans that the run would follow."""
    sums, learner = _Sums(), cohort.learner
    memory: Memory = {}
    planner = replace(learner, discard_late=True) if isinstance(learner, exp3.Exp3) else learner
    while agenda.prepared < agenda.horizon:
        agenda.prepare_chunk()
        timing = agenda.timings[cohort.scheduler]
        plan = planner.plan(cohort.role, timing, memory)
        steps, used = np.asarray(plan.steps), timing.rounds + timing.delays <= agenda.horizon
        if isinstance(learner, exp3.Exp3):
            if plan.discarded and not learner.discard_late:
                raise InputError("some delays are too long for their steps: Lemma 5 needs discard_late=True")
            used &= plan.parameters[exp3.STEP] > 0
        else:
            sums.delta = sums.delta or float(plan.parameters[fkm.DELTA][0])
            if (plan.parameters[fkm.DELTA] != sums.delta).any():
                raise InputError("Lemma 3 needs one delta for the whole run")
        sums.first_step, sums.last_step = sums.first_step or float(steps[0]), float(steps[-1])
        sums.steps += float(steps.sum())
        sums.squares += float(steps @ steps)
        sums.delayed_squares += float((steps**2 * timing.delays).sum(where=used))
        sums.unused += float(steps.sum(where=~used))
        sums.are_weights &= np.allclose(agenda.weights[: len(steps)] * sums.first_step, steps, 1e-6, 0)
    return sums

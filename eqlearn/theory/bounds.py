"""Bounds on a player's expected regret in a run, from what is proved of its learner."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from eqlearn.core.arrays import Seed
from eqlearn.core.checks import whole_number
from eqlearn.engine.agenda import Agenda, Cohort
from eqlearn.engine.match import Match
from eqlearn.feedback.delays import DelaysLike
from eqlearn.feedback.timing import Timing
from eqlearn.games.base import Game
from eqlearn.learners.base import LearnersLike, Memory, Role
from eqlearn.learners.doubling import Doubling
from eqlearn.learners.epochs import walk
from eqlearn.learners.phased import Phased
from eqlearn.theory.lemmas import Lemma, StepSums, UnmetPremiseError, lemma_for
from eqlearn.theory.phased import phased_regret, relative_gaps


@dataclass(frozen=True)
class RegretBound:
    """Upper bounds on a player's expected regret, in the game's units. A single run may pass them.

    Attributes
    ----------
    discounted_regret
        On its entry of `Run.discounted_regret`. None if other players' steps change the run's weights.
    regret
        On its entry of `Run.regret`. None if its step decreases.
    total_step
        W, the sum of its steps. None for a phased learner, which has none.
    adaptive
        Whether the bound allows for losses that react to its play.
    vacuous
        Whether it reaches the most that could be lost, and so says nothing.
    """

    discounted_regret: float | None
    regret: float | None
    total_step: float | None
    adaptive: bool
    vacuous: bool

    def __repr__(self) -> str:
        shown = {name: value for name, value in vars(self).items() if value is not None}
        texts = (
            f"{name}={value:.4g}" if type(value) is float else f"{name}={value}"
            for name, value in shown.items()
        )
        return f"RegretBound({', '.join(texts)})"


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
    """Bound one player's regret in `simulate(game, rounds, learners, delays, rng=rng)`, without play.

    Its learner must be an `Exp3`, `Fkm`, `Hedge` or `GradientDescent` that meets the premises of its proof,
    as their presets do; one of those in `Doubling`; or a phased learner in a `StochasticBandit`.

    Parameters
    ----------
    game, rounds, learners, delays
        As for `simulate`.
    rng
        The run's seed, if its delays are random.
    player
        Whose regret to bound.
    lipschitz
        On a convex set: the most that the player's payoff changes per unit of distance in its own point.

    Returns
    -------
    RegretBound
    """
    agenda = Match(game, rounds, learners, delays, rng=rng).agenda
    player = whole_number(player, "player", least=0, most=game.players - 1)
    cohort, unit, horizon = agenda.cohorts[player], float(game.ranges[player]), agenda.horizon
    learner = cohort.learner
    if isinstance(learner, Phased):
        gaps = relative_gaps(game)
        regret = phased_regret(learner, cohort.role, gaps)
        vacuous = bool(regret >= horizon * gaps.max() > 0)
        return RegretBound(regret * unit / horizon, regret * unit, None, False, vacuous)
    if isinstance(learner, Doubling):
        lemma = lemma_for(learner.inner, game, player, cohort.role, lipschitz)
        regret, total_step = _sum_over_epochs(lemma, learner, cohort.role)
        discounted = regret * unit / horizon if _weighs_rounds_alike(agenda) else None
        return RegretBound(discounted, regret * unit, total_step, lemma.adaptive, regret >= horizon)
    lemma = lemma_for(learner, game, player, cohort.role, lipschitz)
    sums, are_weights = _sums_of_run(agenda, cohort)
    mean = lemma.bound(sums) / sums.steps
    return RegretBound(
        mean * unit if are_weights else None,
        mean * unit * horizon if sums.constant else None,
        sums.steps,
        lemma.adaptive,
        mean >= 1,
    )


def _sums_of_run(agenda: Agenda, cohort: Cohort) -> tuple[StepSums, bool]:
    """Go through the plans that the run would follow, and tell whether its weights are the steps."""
    sums, are_weights = StepSums(cohort.learner, cohort.role), True
    while agenda.prepared < agenda.horizon:
        agenda.prepare_chunk()
        steps = sums.add(agenda.timings[cohort.scheduler])
        are_weights &= np.allclose(agenda.weights[: len(steps)] * sums.first_step, steps, 1e-6, 0)
    return sums, are_weights


def _weighs_rounds_alike(agenda: Agenda) -> bool:
    while agenda.prepared < agenda.horizon and agenda.last_weight == 1:
        agenda.prepare_chunk()
    return agenda.last_weight == 1


def _sum_over_epochs(lemma: Lemma, learner: Doubling, role: Role) -> tuple[float, float]:
    """The bound on regret, and the sum of the steps. Each epoch is a run of its own.

    An epoch loses at most its length, which also serves where its step is too large for the lemma.
    """
    order, memory = learner.inner.regret_order(role), Memory()
    parts = (part for chunk in role.delays.chunks() for part in walk(order, *chunk, role.horizon, memory))
    epochs = list(dict.fromkeys(epoch for _, epoch, _ in parts))
    regret = total_step = 0.0
    spans = pairwise([*(epoch.start for epoch in epochs), role.horizon + 1])
    for epoch, (start, stop) in zip(epochs, spans, strict=True):
        alone = replace(role, delays=replace(role.delays, horizon=stop - start))
        sums = StepSums(learner.inner.tuned(role, epoch.horizon, epoch.total_delay), alone)
        for rounds, _ in alone.delays.chunks():
            delays = role.delays.at(rounds + start - 1)
            sums.add(Timing(rounds, delays, np.zeros_like(rounds), np.zeros(len(rounds))))
        total_step += sums.steps
        try:
            regret += min(lemma.bound(sums) / sums.first_step, stop - start)
        except UnmetPremiseError:
            regret += stop - start
    return regret, total_step

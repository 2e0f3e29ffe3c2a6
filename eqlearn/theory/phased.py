"""Bounds on the pseudo-regret of the phased learners, in shares of the payoff range.

Both rest on Hoeffding's inequality, and on the totals of a block being within d - 1 of its rewards.
"""

import math

import numpy as np

from eqlearn.core.arrays import Floats
from eqlearn.core.errors import InputError, kind_of
from eqlearn.feedback.composite import Composite
from eqlearn.games.base import Game
from eqlearn.learners.base import Role
from eqlearn.learners.phased import Phased
from eqlearn.learners.phased_elimination import PhasedElimination, quotas
from eqlearn.learners.phased_ucb import PhasedUcb


def relative_gaps(game: Game) -> Floats:
    """How far each arm's mean is below the best, as a share of the payoff range."""
    if (gaps := getattr(game, "gaps", None)) is None:
        raise InputError(
            f"the phased learners have bounds only in a StochasticBandit, not in {kind_of(game)}"
        )
    return np.asarray(gaps / game.loss_units[0])


def phased_regret(learner: Phased, role: Role, gaps: Floats) -> float:
    """Bound the regret under the run's own span and horizon, whatever the learner was tuned to."""
    delay = role.delays.delay
    if isinstance(delay, Composite):
        span = delay.span
    else:
        span = max(int(delays.max()) for _, delays in role.delays.chunks())
    if isinstance(learner, PhasedUcb):
        state = learner.start(role, 1)
        return _ucb(gaps, span, role.horizon, state.phase, state.log_horizon)
    if isinstance(learner, PhasedElimination):
        return _elimination(gaps, span, role.horizon, quotas(*learner.span_and_horizon(role), role.horizon))
    raise InputError(f"no bound is known for {type(learner).__name__}")


def _ucb(gaps: Floats, span: int, horizon: int, phase: int, log: float) -> float:
    """The lesser of the bound for any gaps, and of the one for these.

    Unless a confidence interval fails, an arm has at most phase + 4 log / (gap - 2 bias)^2 pulls.
    """
    arms, bias = len(gaps), (span - 1) / phase
    failure = min(2 * arms * horizon / phase * math.exp(-2 * log), 1)
    any_gaps = arms * phase + 2 * bias * horizon + 4 * math.sqrt(arms * horizon * log)
    resolved = gaps > 2 * bias
    pulls = phase + 4 * log / (gaps[resolved] - 2 * bias) ** 2
    these_gaps = gaps[resolved] @ pulls + horizon * gaps[~resolved].max(initial=0)
    return float(min(any_gaps, these_gaps) + failure * horizon * gaps.max())


def _elimination(gaps: Floats, span: int, horizon: int, pulls: list[int]) -> float:
    """Add up each arm's gap times its pulls in each stage, times a bound on the chance that it is still in.

    An arm stays only if, at each earlier stage, it kept up with the best arm or that was already out.
    """
    rivals = np.delete(gaps, gaps.argmin())
    still_in, best_is_out, regret = np.ones(len(rivals)), 0.0, 0.0
    for stage in range(1, len(pulls)):
        count, tolerance = pulls[stage], 2.0 ** (1 - stage)
        regret += float(rivals @ still_in) * (min(count, horizon) - pulls[stage - 1])
        stray = 2 * stage * (span - 1) / count
        still_in = np.minimum(still_in, _overturned(rivals - tolerance - stray, count) + best_is_out)
        best_is_out += float(_overturned(rivals + tolerance - stray, count).sum())
    return regret


def _overturned(margins: Floats, pulls: int) -> Floats:
    """Bound the chance that the difference of two arms' means, of so many pulls each, errs by a margin."""
    return np.asarray(np.exp(-pulls * np.maximum(margins, 0) ** 2))

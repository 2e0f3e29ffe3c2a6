"""Any bandit learner, under composite anonymous feedback that does not react to it.

After Cesa-Bianchi, Gentile and Mansour, "Nonstochastic Bandits with Composite Anonymous Feedback" (2018).
"""

import math
from dataclasses import dataclass

import numpy as np

from eqlearn.core.arrays import Array
from eqlearn.core.errors import InputError
from eqlearn.feedback.composite import Composite
from eqlearn.feedback.delays import Constant, RandomDelay
from eqlearn.feedback.timing import Timing
from eqlearn.learners.base import Role
from eqlearn.learners.holding import Holding


@dataclass(frozen=True)
class CompositeWrapper(Holding):
    """Holds each action of `inner` until a random update round, and then tells it of the last d totals.

    Each round tosses a coin with chance 1/(2d). An update round is a head followed by 2d - 1 tails, and gives
    `inner` the reward (the sum of the last d totals) / (2d). With span 1 this is just `inner`.

    Around EXP3 its regret is O(sqrt(d K T ln K)) if rewards are fixed in advance. An opponent can exploit
    the held action, so in games it is `SharedBlocks` that has a guarantee.

    Parameters
    ----------
    inner
        Any bandit learner. By default `TsallisInf()`.
    """

    @property
    def random_plan(self) -> bool:
        return True

    def inner_horizon(self, role: Role) -> int:
        if (period := 2 * _span(role)) == 2:
            return role.horizon
        expected = role.horizon / period * (1 - 1 / period) ** (period - 1)
        # The number of updates varies by less than its square root.
        return min(math.ceil(expected + 10 * math.sqrt(expected)) + 10, role.horizon // period + 2)

    def samples_per_action(self, role: Role) -> int:
        return _span(role)

    def scale(self, role: Role) -> float:
        return 0.5 if _span(role) > 1 else 1.0

    def marks(self, role: Role, timing: Timing) -> tuple[Array, Array]:
        span, first, size = _span(role), int(timing.rounds[0]), len(timing.rounds)
        if span == 1:
            return np.ones(size, bool), np.ones(size, bool)
        tossed = np.arange(first - 1, first + size + 3 * span)
        heads = tossed[RandomDelay.uniforms(tossed, role.seed) <= 1 / (2 * span)]
        is_update = (np.diff(heads, append=tossed[-1] + 1) >= 2 * span) & (heads >= 2 * span - 1)
        following = heads[is_update] + 1 - first  # Where in the chunk the round after each update is.
        draws, counts = np.zeros(size, bool), np.zeros(size, bool)
        draws[following[following < size]] = True
        draws[0] |= first == 1
        windows = following[:, None] - np.arange(1, span + 1)
        counts[windows[(windows >= 0) & (windows < size)]] = True
        return draws, counts


def _span(role: Role) -> int:
    delay = role.delays.delay
    if not isinstance(delay, Composite) and delay != Constant(1):
        raise InputError("it is for Composite feedback; under other delays, use the inner learner on its own")
    return delay.span if isinstance(delay, Composite) else 1

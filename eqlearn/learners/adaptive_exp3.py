"""Delay-adaptive EXP3.

Gyorgy and Joulani, "Adapting to Delays and Data in Adversarial Multi-Armed Bandits".
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.feedback.timing import Timing
from eqlearn.jit import Lanes, compiled
from eqlearn.jit.streams import Streams
from eqlearn.learners.base import Learner, Memory, Plan, Role, require_switches
from eqlearn.learners.estimates import NOTE_SIZE, add_estimate, draw_and_note
from eqlearn.learners.schedules import log_actions
from eqlearn.learners.softmax import Softmax, uniform_softmax
from eqlearn.learners.waiting import waited

STEP, EXPLORATION = range(2)  # parameters


@compiled
class AdaptiveExp3State(NamedTuple):
    softmax: Softmax  # over the sums of loss estimates

    def act(self, lanes: Lanes, parameters: Floats, rng: Streams, action: Array, note: Floats) -> None:
        self.softmax.weigh(lanes, parameters[STEP])
        draw_and_note(lanes, self.softmax.sampler, rng, 1.0, parameters[EXPLORATION], action, note)

    def update(self, lanes: Lanes, parameters: Floats, note: Floats, loss: Floats) -> None:
        add_estimate(lanes, note, loss, self.softmax.sums)

    def strategy(self, lanes: Lanes, out: Floats) -> None:
        self.softmax.sampler.chances(lanes, out)


@dataclass(frozen=True)
class AdaptiveExp3(Learner):
    """EXP3 whose current step multiplies the whole sum of estimates. It needs neither T nor D.

    The step is sqrt(ln K / (K t + C_t)), where C_t adds up the number of outstanding samples over the
    rounds so far. Against oblivious losses, expected regret is at most 3 sqrt((K T + C_T) ln K).

    Parameters
    ----------
    high_probability
        Use the step sqrt(3 ln K / (2 K t + C_t)) / 2, and add it to the probability that divides a loss.
        Regret then has the same order with high probability, which suits opponents that learn.
    skipping
        Stop counting a sample in C_t once it is overdue, as `TsallisInf` does, so that feedback that is lost
        does not slow all later learning. The bound above is for the plain count.
    """

    high_probability: bool = False
    skipping: bool = False

    def __post_init__(self) -> None:
        require_switches(self, "high_probability", "skipping")

    def note_size(self, role: Role) -> int:
        return NOTE_SIZE

    def start(self, role: Role, lanes: int) -> AdaptiveExp3State:
        return AdaptiveExp3State(uniform_softmax(role.actions, lanes))

    def plan(self, role: Role, timing: Timing, memory: Memory) -> Plan:
        pulls, waits = role.actions * timing.rounds, waited(role, timing, memory, self.skipping)
        if self.high_probability:
            steps = np.sqrt(3 / 4 * log_actions(role) / (2 * pulls + waits))
            return Plan((steps, steps))
        return Plan((np.sqrt(log_actions(role) / (pulls + waits)), np.zeros_like(waits)))

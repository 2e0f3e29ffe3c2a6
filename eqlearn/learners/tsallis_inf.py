"""Tsallis-INF under delays.

Zimmert and Seldin, "An Optimal Algorithm for Adversarial Bandits with Arbitrary Delays".
"""

import math
from dataclasses import dataclass

import numpy as np

from eqlearn.core.arrays import aligned_zeros
from eqlearn.feedback.timing import Timing
from eqlearn.learners.base import Learner, Memory, Plan, Role, require_switches
from eqlearn.learners.estimates import NOTE_SIZE
from eqlearn.learners.samplers import row_sampler
from eqlearn.learners.schedules import log_actions
from eqlearn.learners.tsallis_state import TsallisInfState
from eqlearn.learners.waiting import waited


@dataclass(frozen=True)
class TsallisInf(Learner):
    """Follow the regularised leader, with Tsallis entropy for the bandit and Shannon entropy for the delays.

    It needs neither T nor D. With C_t the number of outstanding samples added up over the rounds so far,
    the two entropies have the weights sqrt(t) and sqrt(2 C_t / ln K). Against oblivious losses, expected
    regret is then at most 4 sqrt(K T) + sqrt(8 C_T ln K).

    Parameters
    ----------
    skipping
        Use the weight sqrt(C_t / ln K), and stop counting a sample once it is older than that. Its loss is
        still used if it comes. For any set S of rounds, regret is then at most
        4 sqrt(K T) + 10 max(2 ln K, `|S|` + sqrt(ln K * the sum of d_s - 1 outside S)).
    """

    skipping: bool = True

    def __post_init__(self) -> None:
        require_switches(self, "skipping")

    def note_size(self, role: Role) -> int:
        return NOTE_SIZE

    def start(self, role: Role, lanes: int) -> TsallisInfState:
        sums, roots, logs, slopes = (aligned_zeros((role.actions, lanes)) for _ in range(4))
        roots[:], logs[:] = math.sqrt(role.actions), math.log(role.actions) / 2
        sampler = row_sampler(*sums.shape)
        sampler.weights[:] /= role.actions
        return TsallisInfState(sums, roots, logs, slopes, roots[0].copy(), sampler)

    def plan(self, role: Role, timing: Timing, memory: Memory) -> Plan:
        waits = waited(role, timing, memory, self.skipping) * (1 if self.skipping else 2)
        return Plan((np.sqrt(timing.rounds), np.sqrt(waits / log_actions(role))))

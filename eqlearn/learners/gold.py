"""Gradient-free online learning with delayed feedback (Heliou, Mertikopoulos and Zhou 2020)."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.core.checks import finite_array, positive_number
from eqlearn.core.errors import InputError
from eqlearn.feedback.timing import DelaySequence, Timing
from eqlearn.jit import Lanes, compiled, scratch
from eqlearn.jit.streams import Streams
from eqlearn.learners.base import Learner, Memory, Plan, Role
from eqlearn.learners.probes import (
    BASELINE_RATE,
    Baseline,
    Iterate,
    centred_iterate,
    convex_set,
    set_constants,
)

STEP, DELTA, NOW = range(3)  # parameters
ROUND, FACTOR, DIRECTION = range(3)  # note


@compiled
class SampleQueue(NamedTuple):
    """Notes that have arrived but wait for their turn: in each lane, a heap with the oldest on top."""

    notes: Floats  # [place, field, lane]
    counts: Integers  # [lane]

    def move(self, source: int, target: int, lane: int) -> None:
        for field in range(self.notes.shape[1]):
            self.notes[target, field, lane] = self.notes[source, field, lane]

    def push(self, note: Floats, loss: float, lane: int) -> None:
        place = self.counts[lane]
        self.counts[lane] += 1
        while place and self.notes[(place - 1) >> 1, ROUND, lane] > note[ROUND, lane]:
            self.move((place - 1) >> 1, place, lane)
            place = (place - 1) >> 1
        for field in range(len(note)):
            self.notes[place, field, lane] = note[field, lane]
        self.notes[place, FACTOR, lane] *= loss

    def pop(self, lane: int) -> None:
        self.counts[lane] -= 1
        last, place = self.counts[lane], 0
        while 2 * place + 1 < last:
            child = 2 * place + 1
            child += int(self.notes[child + 1, ROUND, lane] < self.notes[child, ROUND, lane])
            if child == last or self.notes[last, ROUND, lane] < self.notes[child, ROUND, lane]:
                break
            self.move(child, place, lane)
            place = child
        if place < last:
            self.move(last, place, lane)


@compiled
class GoldState(NamedTuple):
    iterate: Iterate
    pool: SampleQueue
    baseline: Baseline
    forgetting: float

    def act(self, lanes: Lanes, parameters: Floats, rng: Streams, action: Array, note: Floats) -> None:
        pool, values = self.pool, scratch(lanes, np.float64)
        for lane in lanes:
            values[lane] = parameters[STEP] * pool.notes[0, FACTOR, lane] if pool.counts[lane] else 0.0
        self.iterate.descend(lanes, values, pool.notes[0, DIRECTION:])
        for lane in lanes:
            if pool.counts[lane]:
                pool.pop(lane)
        for lane in lanes:
            values[lane] = parameters[DELTA]
            note[ROUND, lane] = parameters[NOW]
            note[FACTOR, lane] = (len(note) - DIRECTION) / parameters[DELTA]
        self.iterate.probe(lanes, values, rng, note[DIRECTION:], action)

    def update(self, lanes: Lanes, parameters: Floats, note: Floats, loss: Floats) -> None:
        for lane in lanes:
            self.pool.push(note, self.baseline.residual(loss[0, lane], self.forgetting, lane), lane)

    def strategy(self, lanes: Lanes, out: Floats) -> None:
        self.iterate.locate(lanes, out)


def _backlog(sequence: DelaySequence) -> tuple[int, int]:
    """The most samples that the pool ever holds, and how many are left in it at the horizon."""
    pending, most, left = np.zeros(0, np.int64), 0, 0
    for rounds, delays in sequence.chunks():
        arrivals = rounds + delays
        pending = np.concatenate([pending, arrivals[arrivals <= sequence.horizon]])
        due = pending <= rounds[-1]
        surplus = left + np.cumsum(np.bincount(pending[due] - rounds[0], minlength=len(rounds)) - 1)
        waiting = surplus - np.minimum(np.minimum.accumulate(surplus), 0)  # Lindley's recursion
        pending, most, left = pending[~due], max(most, int(waiting.max())), int(waiting[-1])
    return most + 1, left


@dataclass(frozen=True)
class Gold(Learner):
    """FKM with shrinking probes, which uses one sample a round, the oldest first. It needs no horizon.

    Steps and radii are measured in the set's frame, where it holds the unit ball.

    Parameters
    ----------
    step, step_decay
        Round t has the step `step / t^step_decay`. By default `step` is diameter / dimension.
    delta, delta_decay
        Round t has the probe radius `delta / t^delta_decay`.
    baseline
        As in `Fkm`. The paper has none.
    """

    step: float | None = None
    delta: float = 1.0
    step_decay: float = 0.75
    delta_decay: float = 0.25
    baseline: bool = True

    def __post_init__(self) -> None:
        if self.step is not None:
            positive_number(self.step, "step")
        for name in "delta", "step_decay", "delta_decay":
            if positive_number(getattr(self, name), name) > 1:
                raise InputError(f"{name} must be at most 1, not {getattr(self, name)!r}")

    @classmethod
    def for_regret(cls, growth: float = 0.0, baseline: bool = True) -> Self:
        """Regret about T^(3/4) + T^((2 + growth) / 3), for delays that grow more slowly than t^growth.

        Parameters
        ----------
        growth
            The exponent of the delays.
        baseline
            Whether to subtract a running mean of earlier losses, as in `Fkm`.

        Returns
        -------
        Gold
        """
        slack = _slack(growth)
        return cls(step_decay=max(3 / 4, 1 - slack / 3), delta_decay=min(1 / 4, slack / 3), baseline=baseline)

    @classmethod
    def for_last_iterate(cls, growth: float = 0.0, step: float | None = None, baseline: bool = True) -> Self:
        """Play itself reaches the equilibrium of a strictly monotone game, under the same delays.

        Parameters
        ----------
        growth
            Delays grow more slowly than t^growth.
        step
            As in `Gold`.
        baseline
            Whether to subtract a running mean of earlier losses, as in `Fkm`.

        Returns
        -------
        Gold
        """
        return cls(step, step_decay=1.0, delta_decay=min(1 / 4, _slack(growth) / 2), baseline=baseline)

    def note_size(self, role: Role) -> int:
        return DIRECTION + convex_set(role).dimension

    def start(self, role: Role, lanes: int) -> GoldState:
        notes = np.zeros((_backlog(role.delays)[0], self.note_size(role), lanes))
        pool, baseline = SampleQueue(notes, np.zeros(lanes, np.int64)), Baseline(*np.zeros((2, lanes)))
        return GoldState(centred_iterate(role, lanes), pool, baseline, BASELINE_RATE * self.baseline)

    def plan(self, role: Role, timing: Timing, memory: Memory) -> Plan:
        (dimension, diameter), t = set_constants(role), timing.rounds.astype(float)
        # The move that opens round t is the one that the paper makes at the end of round t - 1.
        steps = (self.step or diameter / dimension) / np.maximum(t - 1, 1) ** self.step_decay
        unused = _backlog(role.delays)[1] if t[-1] == role.horizon else 0
        return Plan((steps, self.delta / t**self.delta_decay, t), discarded=unused)


def _slack(growth: float) -> float:
    if finite_array(growth, "growth").ndim or not 0 <= growth < 1:
        raise InputError(f"growth must be at least 0 and below 1, not {growth!r}")
    return 1 - growth

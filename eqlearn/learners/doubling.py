"""The two-dimensional doubling trick, for an unknown horizon and total delay.

Bistritz, Zhou, Chen, Bambos and Blanchet, "No Discounted-Regret Learning in Adversarial Bandits with Delays".
"""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from eqlearn.core.arrays import Array, Floats, Integers, Seed
from eqlearn.core.checks import generator, whole_number
from eqlearn.core.errors import InputError
from eqlearn.feedback.delays import DelayLike, as_delay
from eqlearn.feedback.timing import DelaySequence, Timing
from eqlearn.jit import Lanes, compiled
from eqlearn.jit.lockstep import common
from eqlearn.jit.streams import Streams
from eqlearn.learners.base import Learner, Memory, Plan, Role
from eqlearn.learners.epochs import Epoch, walk
from eqlearn.learners.exp3 import Exp3
from eqlearn.learners.tunable import Tunable
from eqlearn.sets import ConvexSet

START, RESTART, INNER_PARAMETERS = range(3)  # parameters
INNER_NOTE = 1  # The note holds START too, and then the inner learner's own.


@compiled
class DoublingState(NamedTuple):
    inner: Any

    def act(self, lanes: Lanes, parameters: Floats, rng: Streams, action: Array, note: Floats) -> None:
        start = parameters[START]
        if parameters[RESTART]:
            self.inner.restart(lanes)
        for lane in lanes:
            note[START, lane] = start
        self.inner.act(lanes, parameters[INNER_PARAMETERS:], rng, action, note[INNER_NOTE:])

    def update(self, lanes: Lanes, parameters: Floats, note: Floats, loss: Floats) -> None:
        if common(lanes, note[START]) == parameters[START]:
            self.inner.update(lanes, parameters[INNER_PARAMETERS:], note[INNER_NOTE:], loss)

    def strategy(self, lanes: Lanes, out: Floats) -> None:
        self.inner.strategy(lanes, out)


@dataclass(frozen=True)
class Doubling(Learner):
    """Restarts a learner, tuned to larger guesses of T and D, whenever the run outgrows a guess.

    Against oblivious losses, regret keeps the order that the learner has when it knows T and D. A restart
    drops the samples on their way, which `run.feedback.discarded` counts. Under delays that grow as fast
    as t, that is nearly all of them.

    Parameters
    ----------
    inner
        A `Tunable` learner with no step of its own, such as `Exp3()`, `Exp3.proven()`, `Hedge()` or `Fkm()`.
    """

    inner: Tunable = field(default_factory=Exp3)

    def __post_init__(self) -> None:
        if not isinstance(self.inner, Tunable):
            raise InputError(
                "Doubling needs a learner that states its regret bound, such as Exp3(), Hedge() or Fkm(), "
                f"not {self.inner!r}"
            )

    def epochs(
        self, action_set: int | ConvexSet, rounds: int, delays: DelayLike = 1, rng: Seed = None
    ) -> list[Epoch]:
        """Find the epochs of a player without playing.

        Parameters
        ----------
        action_set
            Its number of actions, or its convex set.
        rounds
            The length of the run.
        delays
            Its delays, as in `simulate`.
        rng
            It draws random delays afresh. To see the epochs of one run, give both the same array of delays.

        Returns
        -------
        list[Epoch]
        """
        if np.isscalar(action_set):
            action_set = whole_number(action_set, "the number of actions")
        delay, horizon = as_delay(delays), whole_number(rounds, "rounds")
        delay.check_horizon(horizon)
        sequence = DelaySequence(delay, int(generator(rng).integers(2**62)), horizon)
        order = self.inner.regret_order(Role(action_set, sequence))
        memory: Memory = {}
        found = (epoch for chunk in sequence.chunks() for _, epoch, _ in walk(order, *chunk, horizon, memory))
        return list(dict.fromkeys(found))

    @property
    def full_information(self) -> bool:
        return self.inner.full_information

    def note_size(self, role: Role) -> int:
        return INNER_NOTE + self.inner.note_size(role)

    def start(self, role: Role, lanes: int) -> DoublingState:
        return DoublingState(self.inner.start(role, lanes))

    def plan(self, role: Role, timing: Timing, memory: Memory) -> Plan:
        order, walked = self.inner.regret_order(role), memory.setdefault("walk", {})
        parts, discarded = [], 0
        for part, epoch, dropped in walk(order, timing.rounds, timing.delays, role.horizon, walked):
            if len(rounds := timing.rounds[part]):
                epoch_plan = self._plan_epoch(role, epoch, rounds, timing.delays[part])
                parts.append(
                    (np.full(len(rounds), epoch.start), rounds == epoch.start, *epoch_plan.parameters)
                )
                discarded += epoch_plan.discarded
            if dropped is not None and len(dropped.rounds):
                counted = self._plan_epoch(role, epoch, dropped.rounds, dropped.arrivals - dropped.rounds)
                discarded += len(dropped.rounds) - counted.discarded
        return Plan(tuple(map(np.concatenate, zip(*parts, strict=True))), None, discarded)

    def _plan_epoch(self, role: Role, epoch: Epoch, rounds: Integers, delays: Integers) -> Plan:
        """The tuned learner's plan for some rounds of its epoch, whose first it takes for round 1."""
        before = epoch.start - 1
        rest = replace(role, delays=replace(role.delays, horizon=role.horizon - before))
        timing = Timing(rounds - before, delays, np.zeros_like(rounds), np.zeros(len(rounds)))
        return self.inner.tuned(role, epoch.horizon, epoch.total_delay).plan(rest, timing, {})

"""What the wrappers for anonymous feedback share: each round of an inner learner is held for many rounds."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.core.errors import InputError
from eqlearn.feedback.delays import Constant
from eqlearn.feedback.timing import DelaySequence, Timing
from eqlearn.jit import Lanes, compiled
from eqlearn.jit.lockstep import common, set_all
from eqlearn.jit.streams import Streams
from eqlearn.learners.base import Learner, Memory, Plan, Role, State, require_learner
from eqlearn.learners.tsallis_inf import TsallisInf

DRAWS, COUNTS, INNER = range(3)  # parameters; the inner learner's come last


@compiled
class HoldingState(NamedTuple):
    inner: State
    held: Array  # [coordinate, lane]
    inner_note: Floats  # [field, lane]
    heard: Floats  # [1, lane]: the sum of the rewards that count for the held action
    counted: Floats  # [lane]: how many they are
    scale: float

    def act(self, lanes: Lanes, parameters: Floats, rng: Streams, action: Array, note: Floats) -> None:
        if parameters[DRAWS]:
            if common(lanes, self.counted):
                for lane in lanes:
                    self.heard[0, lane] = 1 - min(self.scale * self.heard[0, lane] / self.counted[lane], 1.0)
                self.inner.update(lanes, parameters[INNER:], self.inner_note, self.heard)
            self.inner.act(lanes, parameters[INNER:], rng, self.held, self.inner_note)
            for lane in lanes:
                self.heard[0, lane] = self.counted[lane] = 0.0
        for coordinate in range(len(action)):
            for lane in lanes:
                action[coordinate, lane] = self.held[coordinate, lane]
        set_all(lanes, note[0], parameters[COUNTS])

    def update(self, lanes: Lanes, parameters: Floats, note: Floats, loss: Floats) -> None:
        for lane in lanes:
            self.counted[lane] += note[0, lane]
            self.heard[0, lane] += note[0, lane] * max(1 - loss[0, lane], 0.0)

    def strategy(self, lanes: Lanes, out: Floats) -> None:
        self.inner.strategy(lanes, out)


@dataclass(frozen=True)
class Holding(Learner):
    """The inner learner plays an ordinary bandit, whose reward is the mean of some of the totals heard."""

    inner: Learner = field(default_factory=TsallisInf)

    def __post_init__(self) -> None:
        if require_learner(self.inner).full_information:
            raise InputError(
                f"{type(self).__name__} wraps a bandit learner, "
                f"but {type(self.inner).__name__} needs full information"
            )

    @property
    def needs_timestamps(self) -> bool:
        return False

    @property
    def random_plan(self) -> bool:
        return self.inner.random_plan

    @abstractmethod
    def inner_horizon(self, role: Role) -> int:
        """How many rounds the inner learner is tuned for."""

    @abstractmethod
    def marks(self, role: Role, timing: Timing) -> tuple[Array, Array]:
        """For each round, whether it draws a new action, and whether its feedback counts for the one held."""

    @abstractmethod
    def samples_per_action(self, role: Role) -> int:
        """How many rounds count for one round of the inner learner."""

    def scale(self, role: Role) -> float:
        """The factor on the mean of the totals that count."""
        return 1.0

    def note_size(self, role: Role) -> int:
        return 1

    def start(self, role: Role, lanes: int) -> HoldingState:
        inner_role = self._inner_role(role)
        inner = self.inner.start(inner_role, lanes)
        finite = isinstance(role.action_set, int)
        held = np.zeros((1, lanes), np.uint32) if finite else np.zeros((role.action_set.size, lanes))
        note = np.zeros((self.inner.note_size(inner_role), lanes))
        return HoldingState(inner, held, note, np.zeros((1, lanes)), np.zeros(lanes), self.scale(role))

    def plan(self, role: Role, timing: Timing, memory: Memory) -> Plan:
        draws, counts = self.marks(role, timing)
        starts, drawn = np.flatnonzero(draws), memory.get("drawn", 0)
        unused = int(np.count_nonzero(~counts & (timing.rounds + timing.delays <= role.horizon)))
        # A row for each inner round: its parameters, then its step. The first is from an earlier chunk.
        rows = memory.get("latest_row")
        if len(starts):
            rounds = np.arange(drawn + 1, drawn + len(starts) + 1)
            prompt = Timing(rounds, np.ones_like(rounds), np.zeros_like(rounds), rounds.astype(np.float64))
            plan = self.inner.plan(self._inner_role(role), prompt, memory.setdefault("inner", {}))
            steps = np.ones(len(rounds)) if plan.steps is None else plan.steps
            fresh = np.column_stack([*plan.parameters, steps])
            rows = np.concatenate([fresh[:1] if rows is None else rows, fresh])
            memory.update(drawn=drawn + len(starts), latest_row=rows[-1:].copy())
            # What the inner learner ignores is discarded too, once it has been handed over.
            ignored = memory.get("ignored", 0) + plan.discarded
            handed_over = min(ignored, len(starts) - (drawn == 0))
            unused += handed_over * self.samples_per_action(role)
            memory["ignored"] = ignored - handed_over
        lengths = np.diff(starts, prepend=0, append=len(draws))
        *parameters, steps = (np.repeat(column, lengths) for column in np.transpose(np.asarray(rows)))
        return Plan((draws, counts, *parameters), steps, unused)

    def _inner_role(self, role: Role) -> Role:
        return Role(role.action_set, DelaySequence(Constant(1), 0, self.inner_horizon(role)), role.seed + 1)

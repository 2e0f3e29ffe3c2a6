"""What a learner must provide.

A learner has two halves. Whatever depends only on time and delays, such as step sizes, is the same in all
replicas: `Learner.plan` computes it with NumPy, a chunk of rounds at a time. Whatever depends on play
lives in a `State`, whose methods are kernels that every driver runs.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from eqlearn.core.arrays import Array, Floats
from eqlearn.core.errors import InputError
from eqlearn.feedback.timing import DelaySequence, Timing
from eqlearn.jit import Lanes
from eqlearn.jit.streams import Streams

Memory = dict[str, Any]
"""Numbers and arrays that `Learner.plan` carries from one chunk to the next. It starts empty."""


@dataclass(frozen=True)
class Role:
    """All that a learner knows before play: its action set (a count, or a convex set) and its delays."""

    action_set: Any
    delays: DelaySequence
    seed: int = 0
    """For a plan that is drawn at random."""

    @property
    def anonymous(self) -> bool:
        return self.delays.delay.anonymous

    @property
    def horizon(self) -> int:
        return self.delays.horizon

    @property
    def actions(self) -> int:
        """The number of actions, for a learner that needs finitely many."""
        if not isinstance(self.action_set, int):
            raise InputError(f"it needs finitely many actions, not {self.action_set!r}")
        return self.action_set


@dataclass(frozen=True)
class Plan:
    """A learner's parameters for a chunk of rounds.

    Attributes
    ----------
    parameters
        Columns with one entry for each round. The state gets the row of the current round.
    steps
        The step sizes that weight this learner's regret bound, or None if it bounds ordinary regret.
    discarded
        How many more samples arrive within the horizon but go unused.
    """

    parameters: tuple[Array, ...] = ()
    steps: Floats | None = None
    discarded: int = 0


class State(Protocol):
    """One player in all lanes. Arrays have the lane as their last axis.

    A NamedTuple marked `@compiled` runs as machine code; any other object is interpreted.
    """

    def act(self, lanes: Lanes, parameters: Floats, rng: Streams, action: Array, note: Floats) -> None:
        """Write `action[coordinate, lane]`, and in `note[field, lane]` whatever `update` will need."""

    def update(self, lanes: Lanes, parameters: Floats, note: Floats, loss: Floats) -> None:
        """Learn from `loss[0, lane]`, in [0, 1], of the earlier round that wrote `note`.

        With full information it is `loss[action, lane]`, or the gradient of the loss at the point played.
        With anonymous feedback it is 1 less the total of the rewards paid in that round, and may be negative.
        """

    def strategy(self, lanes: Lanes, out: Floats) -> None:
        """Write the mixed strategy, or the central point, of the latest `act` to `out[action, lane]`."""


class Learner(ABC):
    """A learning rule and its settings. It holds no state, so one object can serve any players and runs.

    Players whose learners compare equal, with the same action set and delays, share one plan.
    """

    @property
    def full_information(self) -> bool:
        """Whether it hears the loss of every action, or its gradient, rather than one loss."""
        return False

    @property
    def needs_timestamps(self) -> bool:
        """Whether it relies on each loss being that of one known round, which anonymous feedback is not."""
        return True

    @property
    def random_plan(self) -> bool:
        """Whether its plan depends on `Role.seed`, so that each player needs its own."""
        return False

    @abstractmethod
    def note_size(self, role: Role) -> int:
        """How many numbers `act` leaves for `update`."""

    @abstractmethod
    def start(self, role: Role, lanes: int) -> State:
        """The state before round 1. Raise InputError if the learner cannot take this role."""

    def plan(self, role: Role, timing: Timing, memory: Memory) -> Plan:
        """The parameters of the next chunk of rounds."""
        return Plan()


def require_learner(learner: Any) -> Learner:
    if isinstance(learner, type) and issubclass(learner, Learner):
        raise InputError(f"a learner must be an instance, such as {learner.__name__}(), not the class")
    if not isinstance(learner, Learner):
        raise InputError(f"expected a learner, such as eq.learners.Exp3(), not {learner!r}")
    return learner


def require_switches(learner: Learner, *names: str) -> None:
    """`Exp3(0.1)` sets a step, so the same call must not just turn on another learner's first option."""
    for name in names:
        if (value := getattr(learner, name)) not in (True, False):
            raise InputError(f"{name} of {type(learner).__name__} must be True or False, not {value!r}")


LearnersLike = Learner | Sequence[Learner | None] | None
"""One learner for everyone, or a list with one for each player. None stands for the default."""

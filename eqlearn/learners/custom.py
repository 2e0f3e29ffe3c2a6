"""A user's own learner, written in plain Python for one replica."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.core.checks import finite_array
from eqlearn.core.errors import InputError
from eqlearn.feedback.timing import Timing
from eqlearn.jit import Lanes
from eqlearn.jit.streams import Streams
from eqlearn.learners.base import Learner, Memory, Plan, Role

ROUND, ACTION = range(2)  # note; ROUND is the one parameter too

_SUM_TOLERANCE = 1e-6


class CustomState:
    """One of the user's objects for each lane. It is not compiled, so the engine interprets this player."""

    stored = ("players", "round")
    grown = ("generators", "latest")

    def __init__(self, players: list[Any], action_set: Any, full_information: bool) -> None:
        self.players, self.action_set, self.full_information = players, action_set, full_information
        self.finite = isinstance(action_set, int)
        self.generators: list[np.random.Generator] = []
        self.latest: list[Any] = [None] * len(players)
        self.round = 0

    def act(self, lanes: Lanes, parameters: Floats, rng: Streams, action: Array, note: Floats) -> None:
        if not self.generators:
            self.generators = [np.random.default_rng(int(rng.uniform(lane) * 2**53)) for lane in lanes]
        self.round = int(parameters[ROUND])
        check = self._checked_number if self.finite else self._checked_point
        self.latest = [check(self.players[lane].act(self.generators[lane])) for lane in lanes]
        note[ROUND] = self.round
        note[ACTION:] = action[:] = np.transpose(self.latest)

    def update(self, lanes: Lanes, parameters: Floats, note: Floats, loss: Floats) -> None:
        # The user gets copies, because the engine goes on to reuse these arrays.
        actions = map(int, note[ACTION].tolist()) if self.finite else note[ACTION:].T.copy()
        losses = loss.T.copy() if self.full_information else loss[0].tolist()
        played = int(note[ROUND, 0])
        for player, action, heard in zip(self.players, actions, losses, strict=True):
            player.update(played, action, heard)

    def strategy(self, lanes: Lanes, out: Floats) -> None:
        for lane, player in enumerate(self.players):
            if hasattr(player, "strategy"):
                check = self._checked_chances if self.finite else self._checked_point
                out[:, lane] = check(player.strategy(), "strategy")
            else:
                out[:, lane] = np.arange(len(out)) == self.latest[lane] if self.finite else self.latest[lane]

    def _checked_number(self, action: Any) -> int:
        if not isinstance(action, Integral) or not 0 <= int(action) < self.action_set:
            raise self._refusal("act", action, f"an integer from 0 to {self.action_set - 1}")
        return int(action)

    def _checked_point(self, given: Any, method: str = "act") -> Floats:
        point = np.atleast_1d(self._array(given, method))
        if point.shape != (self.action_set.size,) or not self.action_set.contains(point):
            raise self._refusal(method, given, f"a point of {self.action_set!r}")
        return point

    def _checked_chances(self, given: Any, method: str) -> Floats:
        chances = self._array(given, method)
        if (
            chances.shape != (self.action_set,)
            or chances.min() < 0
            or abs(chances.sum() - 1) > _SUM_TOLERANCE
        ):
            raise self._refusal(method, given, f"{self.action_set} probabilities that add up to 1")
        return chances

    def _array(self, given: Any, method: str) -> Floats:
        return finite_array(given, f"what {self._call(method)} returned")

    def _refusal(self, method: str, given: Any, expected: str) -> InputError:
        return InputError(f"{self._call(method)} returned {given!r}, which is not {expected}")

    def _call(self, method: str) -> str:
        return f"{type(self.players[0]).__name__}.{method} in round {self.round}"


@dataclass(frozen=True)
class Custom(Learner):
    """Plays a user's object, of which each player gets a new one in each replica.

    The object has `act(rng)`, which returns an action number or a point of the set and draws only from that
    NumPy Generator, and `update(round_played, action, loss)`, which hears a loss in [0, 1] when it arrives.
    If it has `strategy()`, then `mixed=True` records that in place of the latest action.

    Parameters
    ----------
    factory
        Makes the object from the action set: the number of actions, or a convex set. A class will do.
    full_information
        Whether `loss` is an array: the loss of every action, or the gradient at the point played.
    """

    factory: Callable[[Any], Any]
    full_information: bool = False

    def __post_init__(self) -> None:
        if not callable(self.factory):
            raise InputError(f"Custom needs a class or a function that makes a learner, not {self.factory!r}")

    def note_size(self, role: Role) -> int:
        return ACTION + (1 if isinstance(role.action_set, int) else role.action_set.size)

    def start(self, role: Role, lanes: int) -> CustomState:
        players = [self.factory(role.action_set) for _ in range(lanes)]
        if not all(callable(getattr(players[0], method, None)) for method in ("act", "update")):
            raise InputError(
                f"the factory made {players[0]!r}, which lacks act(rng) or update(round_played, action, loss)"
            )
        if len(set(map(id, players))) < lanes:
            raise InputError("the factory must make a new object on each call, as replicas learn apart")
        return CustomState(players, role.action_set, self.full_information)

    def plan(self, role: Role, timing: Timing, memory: Memory) -> Plan:
        return Plan((timing.rounds,))

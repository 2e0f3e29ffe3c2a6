"""A source that offers each player only some of its actions."""

from typing import cast

from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.distributions import actions_at
from eqlearn.games.simulator import SimulatorGame
from eqlearn.queries.source import PayoffSource


class RestrictedSource(PayoffSource):
    """Numbers each player's `kept` actions from 0. `whole` makes, counts, checks and stores every query."""

    def __init__(self, whole: PayoffSource, kept: list[Integers]) -> None:
        super().__init__(cast(SimulatorGame, whole.game).part(tuple(map(len, kept))), whole.rng, whole.budget)
        self.dispatcher, self._whole, self._kept = whole.dispatcher, whole, kept
        self._submitted: dict[int, Array] = {}

    def ask(self, profiles: Array) -> Floats:
        return self._given(profiles, self._whole.ask(actions_at(self._kept, profiles)))

    def ask_from_states(
        self, calls: Array, states: Array, apart: bool = False, whole: bool = False
    ) -> Floats:
        asked = actions_at(self._kept, calls)
        return self._given(calls, self._whole.ask_from_states(asked, states, apart, whole))

    def submit(self, profiles: Array, state: Array) -> int:
        number = self._whole.submit(actions_at(self._kept, profiles), state)
        self._submitted[number] = profiles
        return number

    def take(self) -> tuple[int, Floats]:
        number, payoffs = self._whole.take()
        return number, self._given(self._submitted.pop(number), payoffs)

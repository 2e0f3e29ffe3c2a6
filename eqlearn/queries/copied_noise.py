"""Catches worker processes that repeat each other's noise, from the answers that they give anyway."""

from collections import defaultdict
from collections.abc import Hashable
from typing import NoReturn

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.core.errors import BadAnswerError
from eqlearn.queries.game_copy import Provenance

FALSE_ALARM = 1e-7
"""The most chance that a job is refused for agreement between answers that are independent."""

_STAKES = np.array([0.2, 0.5, 0.9])
_WATCHED_CALLS = 20_000


class _Agreement:
    """A bet that paired copies of a game draw the same noise at the same turn.

    When both of a pair have answered the same two profiles at two turns, their payoffs moved the same way or
    opposite ways, with equal chances if their noise is independent. Ville's inequality then bounds the chance
    that a bet on the same way grows rich.
    """

    def __init__(self) -> None:
        self.wealth = np.ones(len(_STAKES))
        self._unmatched: dict[tuple[int, Hashable], tuple[bytes, Floats]] = {}
        self._earlier: dict[tuple[int, bytes, bytes], tuple[Floats, Floats]] = {}

    def add(self, copy: int, turn: Hashable, profile: bytes, payoffs: Floats) -> None:
        (pair, side), call = divmod(copy, 2), (profile, payoffs)
        if (twin := self._unmatched.pop((pair, turn), None)) is None:
            self._unmatched[pair, turn] = call
            return
        (left_profile, left), (right_profile, right) = (twin, call) if side else (call, twin)
        if (earlier := self._earlier.pop(key := (pair, left_profile, right_profile), None)) is None:
            self._earlier[key] = left, right
        else:
            self.wealth *= 1 + _STAKES * np.sign(np.sign(left - earlier[0]) @ np.sign(right - earlier[1]))


class CopiedNoiseWatch:
    """The net for generators that a worker cannot reseed: native ones, and those that a user wrote.

    Copies stay in step by their count of calls if every call draws, and by their count at a profile if only
    that one does.
    """

    def __init__(self) -> None:
        self._copies: dict[int, int] = {}
        self._calls, self._states = 0, set[bytes]()
        self._overall, self._by_profile = _Agreement(), _Agreement()
        self._first_states: set[bytes] = set()
        self._sharers: defaultdict[bytes, set[bytes]] = defaultdict(set)

    def observe(self, profiles: Array, state: Array, payoffs: Floats, origin: Provenance) -> None:
        """Take note of an answer, and raise if the workers' noise is now shown to be the same."""
        if origin.first_call:
            self._compare_generators(*origin.first_call)
        if self._calls >= _WATCHED_CALLS or not np.isfinite(first_row := payoffs[0].copy()).all():
            return
        if origin.drew:  # Calls that share their random state are meant to agree, so only the first counts.
            if (words := state.tobytes()) in self._states:
                return
            self._states.add(words)
        self._calls += 1
        copy, profile = self._copies.setdefault(origin.copy, len(self._copies)), profiles[:1].tobytes()
        self._overall.add(copy, origin.turns[0], profile, first_row)
        self._by_profile.add(copy, (profile, origin.turns[1]), profile, first_row)
        if (self._overall.wealth + self._by_profile.wealth).sum() * FALSE_ALARM > 2 * len(_STAKES):
            _refuse("has a generator or other state that was copied into each and cannot be reseeded")

    def _compare_generators(self, first_state: bytes, digests: list[bytes]) -> None:
        self._first_states.add(first_state)
        for digest in digests:
            self._sharers[digest].add(first_state)
            if len(self._sharers[digest]) > max(len(self._first_states) / 2, 1):  # A few may agree by luck.
                _refuse("gives a generator the same seed in each, during its first call")


def _refuse(cause: str) -> NoReturn:
    raise BadAnswerError(
        f"the worker processes repeat each other's noise, so no bound from these answers would hold: the "
        f"simulator {cause}; draw from `rng`, seed the generator from `rng` in each call, or use threads"
    )

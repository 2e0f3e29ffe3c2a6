"""A game as a worker holds it. In another process, it must not repeat the noise of the other copies."""

import threading
from itertools import count
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.core.errors import BadAnswerError
from eqlearn.games.base import QueriedGame
from eqlearn.games.generator_search import reachable_generators, samples_itself, state_digest
from eqlearn.games.replayable_rng import COUNTER, borrowed_rng
from eqlearn.queries import generators
from eqlearn.queries.parcel import this_process

_MOST_PROFILES = 10_000


def answer(game: QueriedGame, profiles: Array, state: Array) -> Floats:
    """The payoffs of one call."""
    payoffs = np.empty((1, len(profiles), game.players))
    game.answer_calls(profiles[None], state[None], payoffs, lambda done: None)
    return payoffs[0]  # type: ignore[no-any-return]


class Provenance(NamedTuple):
    """Which copy of a game answered, and how.

    Attributes
    ----------
    turns
        How many calls the copy had begun before: in all, and at this profile.
    drew
        Whether the call drew from `rng`.
    first_call
        With a copy's second answer: the random state of its first call, and digests of the generators that
        are in use, as that call left them.
    """

    copy: int
    turns: tuple[int, int]
    drew: bool
    first_call: tuple[bytes, list[bytes]] | None


class GameCopy:
    """In a worker process, each job begins by reseeding the generators that the game can reach.

    Seeds come from the operating system, and not from a call's state. Calls that share their state, or that
    run on several threads of one worker, so draw independent numbers as they would in the user's process.
    """

    def __init__(self, game: QueriedGame, home: tuple[int, int] | None = None) -> None:
        self._game, self._home = game, home or this_process()
        self._name, self._turns, self._answered = uuid4().int, count(), 0
        self._visits: dict[bytes, int] = {}
        self._lock = threading.Lock()
        self._begun: dict[int, set[int]] = {}  # The threads that have worked for each job.
        self._unseedable: list[tuple[Any, bytes | None]] = []
        self._after_first: list[tuple[Any, bytes | None]] = []
        self._first_state = b""

    def __reduce__(self) -> tuple[Any, ...]:
        return GameCopy, (self._game, self._home)

    def answer(self, profiles: Array, state: Array, job: int) -> tuple[Floats, Provenance | None]:
        """The payoffs of one call, and where they came from if they may hold copied noise."""
        if this_process() == self._home:
            return answer(self._game, profiles, state), None
        with self._lock:
            self._begin(job)
            turns = next(self._turns), self._turn_at(profiles[:1].tobytes())
        payoffs = answer(self._game, profiles, state)
        if self._game.deterministic:
            return payoffs, None
        with borrowed_rng() as used:  # This thread's, as the call left it.
            drew = bool(used.state[COUNTER] != state[COUNTER])
        with self._lock:
            self._answered += 1
            if self._answered.bit_count() == 1:
                self._refuse_unseedable()
            return payoffs, Provenance(self._name, turns, drew, self._watch_new_generators(state))

    def _turn_at(self, profile: bytes) -> int:
        turn = self._visits.get(profile, 0)
        if turn or len(self._visits) < _MOST_PROFILES:
            self._visits[profile] = turn + 1
        return turn

    def _begin(self, job: int) -> None:
        if job not in self._begun:
            generators.renew_globals()
            generators.renew(found := reachable_generators(self._game))
            adapted = type(getattr(self._game, "function", None)).__module__.startswith("eqlearn.adapters")
            natives = [] if adapted else filter(samples_itself, found)  # The adapter seeds them.
            self._unseedable = [(game, state_digest(game)) for game in natives]
            self._begun[job], self._answered = set(), 0
        if (thread := threading.get_ident()) not in self._begun[job]:
            generators.renew_numba()
            self._begun[job].add(thread)

    def _refuse_unseedable(self) -> None:
        for game, before in self._unseedable:
            if before is None or state_digest(game) != before:
                raise BadAnswerError(
                    f"OpenSpiel's {game.get_type().short_name} draws from a generator of its own, which is "
                    "copied into each worker process, so all would repeat the same noise; use "
                    "eq.adapters.from_openspiel, load the game in each call with an rng_seed from `rng`, "
                    "or use threads"
                )

    def _watch_new_generators(self, state: Array) -> tuple[bytes, list[bytes]] | None:
        """The first call may make or seed a generator, too late for `_begin`. The second shows its use."""
        if self._answered == 1:
            found = reachable_generators(self._game)
            self._after_first = [(generator, state_digest(generator)) for generator in found]
            self._first_state = state.tobytes()
        if self._answered != 2:
            return None
        used = [pair for pair in self._after_first if state_digest(pair[0]) != pair[1]]
        generators.renew([generator for generator, _ in used])
        return self._first_state, [digest for _, digest in used if digest]

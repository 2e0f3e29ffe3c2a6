"""Where calls are made: here in turn, or on a pool of workers. Failed ones are retried."""

import secrets
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.core.errors import SimulatorError
from eqlearn.games.base import QueriedGame
from eqlearn.queries.copied_noise import CopiedNoiseWatch
from eqlearn.queries.game_copy import GameCopy, answer
from eqlearn.queries.journal import Journal
from eqlearn.queries.workers import WorkerPool, Workers

_PCG_WORDS = 6


class QueryDispatcher:
    """Takes calls, and returns their answers one at a time, in the order in which they land.

    Attributes
    ----------
    journal
        Where answers are noted and, when a run resumes, read from. None if there is no such record.
    tick
        Called between answers, and while waiting for one.
    fixed_in_flight
        Set where a journal must be replayed in the same way. Otherwise `in_flight` follows the pool.
    chosen_in_flight
        The user's own number, or 1. A search may plan by it, but not by the number of workers.
    """

    def __init__(self, game: QueriedGame, workers: Workers, count_retry: Callable[[int], None]) -> None:
        """`count_retry` hears the number of rows of each call that is made again."""
        self.game, self._retries, self._count_retry = game, workers.retries, count_retry
        self.pool: WorkerPool | None = workers.pool
        self.fixed_in_flight: int | None = None
        self.chosen_in_flight = workers.chosen_in_flight or 1
        self._watch = CopiedNoiseWatch()
        self.tick: Callable[[], None] = lambda: None
        self._waiting: dict[int, tuple[Array, Array]] = {}
        self._unsent: list[int] = []
        self._places: dict[int, Floats] = {}
        self.use_journal(None)
        if self.pool:
            function = partial(GameCopy.answer, job=secrets.randbits(63))
            self.pool.assign(
                function, GameCopy(game), _describe, lambda profiles, _: count_retry(len(profiles))
            )

    def use_journal(self, journal: Journal | None) -> None:
        """No call may be waiting."""
        self.journal, self._numbers = journal, count()

    @property
    def in_flight(self) -> int:
        """How many calls to keep open."""
        return self.fixed_in_flight or (self.pool.in_flight if self.pool else 1)

    @property
    def replaying(self) -> bool:
        return self.journal is not None and self.journal.replaying

    @property
    def direct(self) -> bool:
        """Whether calls are simply made, with nothing to do around them."""
        return not (self.pool or self.journal or self._retries.limit)

    def submit(self, profiles: Array, state: Array) -> int:
        """Start a call, with profiles of shape (B, columns), and return its number."""
        number = next(self._numbers)
        self._waiting[number] = profiles, state
        if self.pool and self.replaying:
            self._unsent.append(number)
        elif self.pool:
            self.pool.start(number, profiles, state)
        return number

    def take(self) -> tuple[int, Floats]:
        """The number of the next call to be answered, and its payoffs."""
        if self.journal and self.journal.replaying:
            number, payoffs = self.journal.replay(lambda number: self._waiting.get(number, [None])[0])
            return number, payoffs.reshape(len(self._waiting.pop(number)[0]), -1)
        if self.pool:
            while self._unsent:
                if (number := self._unsent.pop()) in self._waiting:
                    self.pool.start(number, *self._waiting[number])
            number, (payoffs, provenance) = self.pool.take(self.tick)
            if provenance:
                self._watch.observe(*self._waiting[number], payoffs, provenance)
        else:
            number = next(iter(self._waiting))
            profiles, state = self._waiting[number]
            payoffs = self._retried(partial(answer, self.game, profiles, state), len(profiles))
        self._note(number, payoffs)
        return number, payoffs

    def gather(self, calls: Array, states: Array, payoffs: Floats, progress: Callable[[int], None]) -> None:
        """Fill `payoffs[call, row]` as answers land, and wait for all. `progress` hears how many are done."""
        if self.direct:
            self.game.answer_calls(calls, states, payoffs, progress)
            return
        places = self._places
        for done in range(len(calls)):
            for place in range(done + len(places), min(done + self.in_flight, len(calls))):
                places[self.submit(calls[place], states[place])] = payoffs[place]
            number, found = self.take()
            places.pop(number)[:] = found
            if self.journal:  # It leaves a bad answer out, so it could not replay any that follow.
                self.game.check_bounds(calls[done], found)
            progress(done + 1)
            self.tick()

    def ask_in_turn(self, call: Callable[[], Floats], profiles: Array, rng: np.random.Generator) -> Floats:
        """The flat values of a call that draws from a running PCG64, whose state is recorded after them."""
        if self.direct:
            return call()
        state: Any = rng.bit_generator.state
        if self.journal and self.journal.replaying:
            values, words = np.split(self.journal.replay(lambda number: profiles)[1], [-_PCG_WORDS])
            state["has_uint32"], state["uinteger"], *parts = map(int, words)
            state["state"]["state"] = sum(part << 32 * place for place, part in enumerate(parts))
            rng.bit_generator.state = state
            return values

        def from_the_start() -> Floats:
            rng.bit_generator.state = state
            return call()

        values = self._retried(from_the_start, len(profiles)).ravel()
        if self.journal:
            after: Any = rng.bit_generator.state
            parts = [after["state"]["state"] >> 32 * place & 0xFFFFFFFF for place in range(4)]
            words = np.array([after["has_uint32"], after["uinteger"], *parts])
            self.journal.record(0, profiles, np.concatenate([values, words]))
            self.journal.examples.offer(profiles, state, values.reshape(len(profiles), -1) * self.game.signs)
        self.tick()
        return values

    def drain(self, wait: bool) -> Iterator[tuple[int, Floats]]:
        """Give up all calls, but keep the answers that have landed or, with `wait`, are being worked on."""
        try:
            for number, (payoffs, _) in self.pool.drain(wait) if self.pool else ():
                self._note(number, payoffs)
                if number in self._places:
                    self._places[number][:] = payoffs
                else:
                    yield number, payoffs
        finally:
            self._waiting.clear()
            self._places.clear()

    def _note(self, number: int, payoffs: Floats) -> None:
        profiles, state = self._waiting.pop(number)
        if self.journal and self.game.allows(payoffs):  # A mended simulator must be asked again.
            self.journal.record(number, profiles, payoffs)
            self.journal.examples.offer(profiles, state, payoffs)

    def _retried(self, call: Callable[[], Floats], rows: int) -> Floats:
        attempts = 0
        while True:
            try:
                return call()
            except SimulatorError as error:
                self._retries.allow(error, "", attempts := attempts + 1)
                self._count_retry(rows)


def _describe(profiles: Array, state: Array) -> str:
    return f"the query at profile {tuple(profiles[0].tolist())}"

"""A match whose queries run on a pool, so that no worker waits for a straggler."""

import heapq
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.engine.drivers.by_round import ByRound, Round
from eqlearn.feedback.delays import leaves_delays_open
from eqlearn.games.base import Game
from eqlearn.queries.draws import draw_key, states_by_round
from eqlearn.queries.source import PayoffSource


class AsyncMatch(ByRound):
    """Opens a round whenever a worker is free and nobody is owed feedback, and tallies rounds in order.

    A round is one call for each replica, or one for each block of them if the simulator is vectorized.
    Replicas share their delays, so it is heard when the last of those has landed.
    """

    def __init__(self, game: Game, source: PayoffSource, horizon: int, delays: Any, **settings: Any) -> None:
        in_flight = source.dispatcher.in_flight
        expected = -(-in_flight // settings.get("replicas", 1)) if leaves_delays_open(delays) else None
        self._vectorized = source.game.vectorized
        if expected and self._vectorized:
            expected = in_flight
        super().__init__(game, horizon, expected, delays=delays, **settings)
        self._source, self._limit = source, 0
        self.kernels.source = source
        self._states = [
            states_by_round(draw_key(np.random.default_rng(block.context.seeds[0])), len(block.context.lanes))
            for block in self.blocks
        ]
        self._rounds: dict[int, Round] = {}
        self._lacking: dict[int, int] = {}  # The calls that each unsettled round waits for.
        self._deadlines: list[tuple[int, int]] = []  # A heap of (the round that hears it, round).
        self._unsent: deque[tuple[Round, Array, Array, Floats]] = deque()
        self._sent: dict[int, tuple[Round, Floats]] = {}
        self._iterates: dict[int, list[Floats]] = {}
        self._outstanding: list[int] = []

    def run_ahead(self, watched: Iterable[int]) -> None:
        """Keep the workers busy past each stop, and note the iterates of the `watched` rounds."""
        self._limit, self._iterates = self.horizon, {mark: [] for mark in watched}

    def play_until(self, last_round: int, report: Callable[[int], None] = lambda played: None) -> None:
        while self.played < last_round:
            self._send(max(last_round, self._limit))  # Before any bookkeeping, as a worker is idle.
            if self.played + 1 in self._rounds and self.played + 1 not in self._lacking:
                done = self._rounds.pop(self.played + 1)
                self._outstanding = done.outstanding
                self.tally(done)
                continue
            report(self.opened - len(self._lacking))
            self._receive()
        self.collect()
        report(self.opened - len(self._lacking))

    def outstanding(self) -> list[int]:
        return self._outstanding

    def iterates(self) -> list[Floats]:
        return self._iterates[self.played]

    def _send(self, limit: int) -> None:
        while len(self._sent) < self._source.dispatcher.in_flight:
            if not self._unsent:
                if self.opened >= limit or self._must_wait():
                    return
                self._queue(self.open())
            chosen, profiles, state, payoffs = self._unsent.popleft()
            self._sent[self._source.submit(profiles, state)] = chosen, payoffs

    def _must_wait(self) -> bool:
        if self._expected_delay:
            return False
        deadlines = self._deadlines
        while deadlines and deadlines[0][1] not in self._lacking:
            heapq.heappop(deadlines)
        return bool(deadlines) and (deadlines[0][0] <= self.opened + 1 or self.opened == self.agenda.prepared)

    def _queue(self, chosen: Round) -> None:
        now = chosen.number
        for states, profiles, payoffs in zip(self._states, chosen.profiles, chosen.payoffs, strict=True):
            calls, rows = (1, len(profiles)) if self._vectorized else (len(profiles), 1)
            for call, state in enumerate(next(states)[:calls]):
                lanes = slice(call * rows, (call + 1) * rows)
                self._unsent.append((chosen, profiles[lanes], state, payoffs[lanes]))
        self._rounds[now], self._lacking[now] = chosen, len(self._unsent)
        if not self._expected_delay:
            delay = int(self.agenda.shortest_delays[(now - 1) % self.agenda.chunk])
            heapq.heappush(self._deadlines, (now + delay, now))
        if now in self._iterates:
            self._iterates[now] = super().iterates()

    def _receive(self) -> None:
        number, found = self._source.take()
        chosen, payoffs = self._sent.pop(number)
        payoffs[:] = found
        self._lacking[chosen.number] -= 1
        if not self._lacking[chosen.number]:
            del self._lacking[chosen.number]
            self.settle(chosen)

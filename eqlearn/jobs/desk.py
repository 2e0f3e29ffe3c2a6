"""Where a job's queries go: to a pool or straight to the simulator, and through a journal of answers."""

import struct
import threading
import zlib
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from eqlearn.arrays import Array, Floats
from eqlearn.errors import InputError, SimulatorError
from eqlearn.games.dice import make_dice
from eqlearn.jobs.pool import Pool, give_up_or_warn
from eqlearn.jobs.witnesses import Witness, Witnesses

_RECORD = struct.Struct("<QII")
"""The number of a call, the CRC-32 of its profiles, and how many float64 values follow."""

_PCG_WORDS = 6
_ROUNDING = 1e-9

_local = threading.local()


def answer(game: Any, profiles: Array, state: Array) -> Floats:
    """The checked payoffs of one call. They depend on its arguments alone, wherever it runs."""
    # Making dice costs more than the rest of a call. They are taken out, as a simulator may call us in turn.
    dice = vars(_local).pop("dice", None) or make_dice(np.zeros(1, np.uint64))
    dice.state[:] = state
    payoffs: Floats = game.query(profiles, dice.rng)
    _local.dice = dice
    return payoffs


class Desk:
    """Takes calls, and returns their answers one at a time, in the order in which they land.

    A job is settled by its seed and by that order. So to resume it is to run it again, while the desk reads
    the answers from its journal.

    Attributes
    ----------
    journal
        Records of the answers, or None if none are kept.
    waiting
        The profiles and the random state of each call whose answer has not been taken.
    tick
        Called between answers, and while waiting for one.
    """

    def __init__(self, game: Any, pool: Pool | None, retries: int, in_flight: int) -> None:
        self.game, self.pool, self._retries = game, pool, retries
        self.in_flight = in_flight
        self.waiting: dict[int, tuple[Array, Array]] = {}
        self.tick: Callable[[], None] = lambda: None
        self.witnesses: Witnesses | None = None
        self._unsent: list[int] = []
        self.open(None)
        if pool:
            pool.assign(answer, game, _describe)

    def open(self, journal: bytearray | None) -> None:
        """Go on with this journal, reading first what it holds. No call may be waiting."""
        self.journal, self._read, self._recorded = journal, 0, len(journal or b"")
        self._numbers = count()

    @property
    def replaying(self) -> bool:
        return self._read < self._recorded

    def submit(self, profiles: Array, state: Array) -> int:
        """Start a call, with profiles of shape (B, columns), and return its number."""
        number = next(self._numbers)
        self.waiting[number] = profiles, state
        if self.pool and self.replaying:
            self._unsent.append(number)
        elif self.pool:
            self.pool.start(number, profiles, state)
        return number

    def take(self) -> tuple[int, Floats]:
        """The number of the next call to be answered, and its payoffs."""
        if self.replaying:
            number, payoffs = self._replay(lambda number: self.waiting.get(number, [None])[0])
            return number, payoffs.reshape(len(self.waiting.pop(number)[0]), -1)
        if self.pool:
            while self._unsent:
                if (number := self._unsent.pop()) in self.waiting:
                    self.pool.start(number, *self.waiting[number])
            number, payoffs = self.pool.take(self.tick)
        else:
            number = next(iter(self.waiting))
            payoffs = self._retried(partial(answer, self.game, *self.waiting[number]))
        self._file(number, payoffs)
        self.tick()
        return number, payoffs

    def gather(self, calls: Array, states: Array, report: Callable[[int], None]) -> Floats:
        """The payoffs at `calls[call, row]`: all of them, however slow. `report` hears how many are done."""
        payoffs = np.empty((*calls.shape[:2], self.game.players))
        places: dict[int, int] = {}
        for done in range(len(calls)):
            for place in range(done + len(places), min(done + self.in_flight, len(calls))):
                places[self.submit(calls[place], states[place])] = place
            number, found = self.take()
            payoffs[places.pop(number)] = found
            report(done + 1)
        return payoffs

    def ask_in_turn(self, call: Callable[[], Floats], profiles: Array, rng: np.random.Generator) -> Floats:
        """The flat values of a call that draws from a running PCG64, whose state is recorded after them."""
        state: Any = rng.bit_generator.state
        if self.replaying:
            values, words = np.split(self._replay(lambda number: profiles)[1], [-_PCG_WORDS])
            state["has_uint32"], state["uinteger"], *parts = map(int, words)
            state["state"]["state"] = sum(part << 32 * place for place, part in enumerate(parts))
            rng.bit_generator.state = state
            return values

        def from_the_start() -> Floats:
            rng.bit_generator.state = state
            return call()

        values = self._retried(from_the_start).ravel()
        after: Any = rng.bit_generator.state
        parts = [after["state"]["state"] >> 32 * place & 0xFFFFFFFF for place in range(4)]
        self._record(0, profiles, np.concatenate([values, [after["has_uint32"], after["uinteger"], *parts]]))
        if self.witnesses:
            self.witnesses.offer(profiles, state, values.reshape(len(profiles), -1) * self.game.signs)
        self.tick()
        return values

    def close(self, wait: bool) -> None:
        """Keep the answers that have landed or, with `wait`, that are being worked on."""
        if self.pool:
            for number, payoffs in self.pool.drain(wait and self.journal is not None):
                self._file(number, payoffs)

    def dissenter(self, witnesses: list[Witness]) -> Witness | None:
        """Make these calls again, and return one that gets another answer than it did."""
        asked: dict[int, Witness] = {}
        for done in range(len(witnesses)):
            if isinstance((witness := witnesses[done]).state, dict):
                (rng := np.random.default_rng(0)).bit_generator.state = witness.state
                found = self.game.query(np.array(witness.profiles), rng)
            else:
                for own in witnesses[done + len(asked) : done + self.in_flight]:
                    asked[self.submit(np.array(own.profiles), np.array(own.state, np.uint64))] = own
                number, found = self.take()
                witness = asked.pop(number)
            if (np.abs(found - witness.payoffs) > _ROUNDING * self.game.ranges).any():
                return witness
        return None

    def _file(self, number: int, payoffs: Floats) -> None:
        profiles, state = self.waiting.pop(number)
        self._record(number, profiles, payoffs)
        if self.witnesses:
            self.witnesses.offer(profiles, state, payoffs)

    def _retried(self, call: Callable[[], Floats]) -> Floats:
        attempts = 0
        while True:
            try:
                return call()
            except SimulatorError as error:
                give_up_or_warn(error, "", attempts := attempts + 1, self._retries)

    def _record(self, number: int, profiles: Array, values: Floats) -> None:
        if self.journal is not None:  # One append, so that an interrupt leaves no half record.
            head = _RECORD.pack(number, _checksum(profiles), values.size)
            self.journal += head + values.astype("<f8").tobytes()

    def _replay(self, asked: Callable[[int], Array | None]) -> tuple[int, Floats]:
        """The next record, which must be about the profiles that were `asked` under its number."""
        journal, start = self.journal or bytearray(), self._read + _RECORD.size
        number, checksum, size = _RECORD.unpack_from(journal, self._read)
        if (profiles := asked(number)) is None or checksum != _checksum(profiles):
            raise InputError(
                "the checkpoint holds answers to other queries than this run asks; it comes from other "
                "learners, or from a machine or a release that rounds differently"
            )
        self._read = start + 8 * size
        return number, np.frombuffer(journal[start : self._read], "<f8")


def _checksum(profiles: Array) -> int:
    return zlib.crc32(profiles.tobytes())


def _describe(profiles: Array, state: Array) -> str:
    return f"the query at profile {tuple(profiles[0].tolist())}"

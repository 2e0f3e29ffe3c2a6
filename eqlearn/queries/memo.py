"""A deterministic simulator, asked for each profile once."""

import math
from functools import cached_property

import numpy as np

from eqlearn.core.arrays import Array, Floats, Integers, lengthened, row_slices
from eqlearn.core.errors import BadAnswerError
from eqlearn.core.memory import ALWAYS_FITS
from eqlearn.core.resources import memory_room
from eqlearn.games.base import Game
from eqlearn.games.replayable_rng import draw_states
from eqlearn.queries.records import NO_KEYS, Calls
from eqlearn.queries.source import PayoffSource

_SPOT_CHECKS = 16
_BYTES_PER_PLAYER, _BYTES_PER_ANSWER = 24, 200
"""Of one answer, at the moment when the table grows and is held twice."""
_MEMORY_SHARE = 0.5


def memo_capacity(game: Game, wanted: int) -> int:
    """How many of the `wanted` queries can be afforded, as every answer of a deterministic game is kept."""
    if not (game.simulated and game.discrete and game.deterministic):
        return wanted
    each = _BYTES_PER_PLAYER * game.players + _BYTES_PER_ANSWER
    needed = each * min(wanted, math.prod(game.sizes))
    if needed <= 2 * ALWAYS_FITS or needed <= (allowed := _MEMORY_SHARE * memory_room().limit):
        return wanted
    return int(allowed // each)


class _Table:
    """Payoffs by profile, in the order in which they were added."""

    def __init__(self, columns: int, players: int, compact: np.dtype[np.generic]) -> None:
        self.rows: dict[bytes, int] = {}
        self.profiles, self.payoffs = np.zeros((0, columns), compact), np.zeros((0, players))

    def keys(self, profiles: Array) -> list[bytes]:
        compact = profiles.astype(self.profiles.dtype, order="C")
        return compact.view(f"V{compact.itemsize * compact.shape[1]}").ravel().tolist()  # type: ignore[no-any-return]

    def places(self, profiles: Array) -> Integers:
        """Where each profile is. New ones get the next rows, whose payoffs the caller fills."""
        rows = self.rows
        places = np.array([rows.setdefault(key, len(rows)) for key in self.keys(profiles)], np.int64)
        if len(rows) > len(self.payoffs):
            self.profiles = lengthened(self.profiles, 3 * len(rows) // 2)
            self.payoffs = lengthened(self.payoffs, 3 * len(rows) // 2)
        self.profiles[places] = profiles
        return places


class MemoSource(PayoffSource):
    """No profile is asked for twice, spot checks aside. Under a version, no stored one is asked at all."""

    @cached_property
    def _table(self) -> _Table:
        return self._new_table()

    @cached_property
    def _stored(self) -> _Table:
        table = self._new_table()
        if self.recall:
            places = table.places(self.recall.profiles)
            table.payoffs[places] = self.recall.payoffs
        return table

    @property
    def spare(self) -> int:
        """The queries that remain once a last spot check is set aside."""
        return max(self.remaining - min(_SPOT_CHECKS, self.budget.limit // 16), 0)

    def known(self) -> tuple[Array, Floats]:
        """The profiles that this job has asked about, and their payoffs."""
        table = self._table
        return table.profiles[: len(table.rows)], table.payoffs[: len(table.rows)]

    def price(self, profiles: Array) -> int:
        """The queries that `ask` would need."""
        return len(set(self._table.keys(profiles)).difference(self._table.rows, self._stored.rows))

    def ask(self, profiles: Array) -> Floats:
        payoffs = np.empty((len(profiles), self.game.players))
        for some in row_slices(*payoffs.shape):  # On their way, new answers are copied several times.
            payoffs[some] = self._remembered_or_new(profiles[some])
        return payoffs

    def _remembered_or_new(self, profiles: Array) -> Floats:
        table, old = self._table, len(self._table.rows)
        places = table.places(profiles)
        if len(table.rows) > old:
            new = slice(old, len(table.rows))
            fresh = table.profiles[new].astype(profiles.dtype)
            try:
                table.payoffs[new] = self._given(fresh, self._stored_or_sent(fresh))
            except BaseException:
                for key in table.keys(fresh):
                    del table.rows[key]
                raise
        return table.payoffs[places]

    def ask_from_states(
        self, calls: Array, states: Array, apart: bool = False, whole: bool = False
    ) -> Floats:
        return self.ask(calls.reshape(-1, calls.shape[2])).reshape(*calls.shape[:2], -1)

    def spot_check(self) -> None:
        """Ask again for a few profiles, with other random numbers, as far as the budget allows."""
        profiles, before = self.known()
        count = min(4 + len(profiles) // 16, _SPOT_CHECKS, len(profiles), self.remaining)
        if not count or self.budget.spent < self.used / 2:  # Stored answers have had their own check.
            return
        rng = np.random.default_rng(self.used)  # Its own, so that a search goes the same way without a check.
        rows = rng.choice(len(profiles), count, replace=False)
        calls = self._as_calls(profiles[rows].astype(np.int64))
        stored = Calls(calls, self._as_calls(before[rows]), draw_states(rng, len(calls)), NO_KEYS)
        again = self.ask_again(calls, stored.states).reshape(count, -1)
        if (moved := self.game.differs(again, before[rows])).any():
            index, player = np.argwhere(moved)[0]
            self.dispute([stored.select(np.array([index // calls.shape[1]]))])
            raise BadAnswerError(
                f"the simulator is not deterministic: {self.game.where(profiles[rows[index]])}, the payoff "
                f"of player {player} was {before[rows[index], player]} and then {again[index, player]}; "
                "leave out deterministic=True"
            )

    def _new_table(self) -> _Table:
        columns = self.game.players if self.game.discrete else sum(self.game.sizes)
        return _Table(columns, self.game.players, self._compact)

    def _stored_or_sent(self, profiles: Array) -> Floats:
        payoffs, new = np.empty((len(profiles), self.game.players)), np.ones(len(profiles), bool)
        if self._stored.rows:
            places = np.array([self._stored.rows.get(key, -1) for key in self._stored.keys(profiles)])
            payoffs[:], new = self._stored.payoffs[places], places < 0
        if new.any():
            asked = profiles[new]
            keys = self.recall.next_keys(asked) if self.recall else None
            payoffs[new] = self._send_apart(asked, keys)
        return payoffs

    def _as_calls(self, profiles: Array) -> Array:
        together = self.game.vectorized and len(profiles) <= self.game.rows_per_call
        return np.expand_dims(profiles, 0 if together else 1)

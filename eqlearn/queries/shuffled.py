"""A simulator whose players share roles, asked with their seats dealt at random.

That game is symmetric whatever the simulator makes of seats, so bounds do not rest on the user's word.
"""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.games.roles import Seating
from eqlearn.queries.draws import splitmix
from eqlearn.queries.source import PayoffSource
from eqlearn.queries.tables import all_profiles

_CHECKED_PROFILES, _WHOLE_TABLE = 24, 128


class ShuffledSource(PayoffSource):
    """Calls that share their random numbers also share their seating, row by row."""

    _dealing = False

    @cached_property
    def _seating(self) -> Seating:
        return Seating.of(self.game)

    def ask(self, profiles: Array) -> Floats:
        return self._dealt(super().ask, profiles, self.rng.random(profiles.shape))

    def ask_from_states(
        self, calls: Array, states: Array, apart: bool = False, whole: bool = False
    ) -> Floats:
        places = np.arange(1, calls[0].size + 1, dtype=np.uint64).reshape(calls.shape[1:])
        ask = partial(super().ask_from_states, states=states, apart=apart, whole=whole)
        return self._dealt(ask, calls, splitmix(~states[:, 1, None, None], places))

    def _dealt(self, ask: Callable[[Array], Floats], profiles: Array, lots: Array) -> Floats:
        """Samples keep what was asked, seat by seat. Callers and observers get it player by player."""
        sitters, outer, self._dealing = self._sitters(lots), self._dealing, True
        try:
            by_seat = ask(np.take_along_axis(profiles, sitters, -1))
        finally:
            self._dealing = outer
        payoffs = np.empty_like(by_seat)
        np.put_along_axis(payoffs, sitters, by_seat, -1)
        return self._shown(profiles, payoffs)

    def _shown(self, profiles: Array, payoffs: Floats) -> Floats:
        return payoffs if self._dealing else super()._shown(profiles, payoffs)

    def _sitters(self, lots: Array) -> Array:
        """The player in each seat, if those of a role sit in the order of their `lots[..., player]`."""
        sitters = np.empty(lots.shape, np.int64)
        for seats in self._seating.members:
            sitters[..., seats] = seats[lots[..., seats].argsort(axis=-1)]
        return sitters


def treats_seats_alike(source: PayoffSource) -> bool:
    """Try a deterministic simulator with other seatings, at profiles with ties, where seats often matter."""
    game, seating, rng = source.game, Seating.of(source.game), source.rng
    if np.prod(game.sizes, dtype=float) <= min(_WHOLE_TABLE, source.remaining // 2):
        profiles = all_profiles(game.sizes)
    else:
        count = min(_CHECKED_PROFILES, source.remaining // 8)
        levels, kinds = rng.random((count, game.players)), 1 + np.arange(count)[:, None] % game.players
        profiles = (
            np.take_along_axis(levels, rng.integers(kinds, size=levels.shape), 1) * game.sizes
        ).astype(np.int64)
    if not len(profiles):
        return False
    payoffs = source.ask(profiles)
    for sitters in seating.turned(1), seating.shuffled(np.arange(game.players)[None], rng)[0]:
        if game.differs(source.ask(profiles[:, sitters]), payoffs[:, sitters]).any():
            return False
    return True

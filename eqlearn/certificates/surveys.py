"""What lone deviations gain at given profiles of a simulator, under common random numbers.

A *draw* is a set of calls that all start from one random state. The first call holds the profiles, and the
others hold their deviations in the same rows. So a deviation meets the same luck as its profile whether the
simulator draws noise for each row or once for the batch; if it ignores `rng`, the difference is noisier but
has the same mean. Different draws are independent. The rows of one draw need not be.
"""

import numpy as np

from eqlearn.certificates.scale import PayoffScale
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Array, Floats, Integers, even_groups
from eqlearn.games.replayable_rng import draw_states
from eqlearn.queries.source import PayoffSource

_CALLS_PER_DRAW = 8
"""Fewer calls are larger, but repeat a profile in more rows. This many spends one query in nine on that."""
_LARGE_CALL = 256
"""So many profiles fill a call by themselves, and none is repeated."""

_ENTRIES_AT_ONCE, _ENTRIES_ASKED_AT_ONCE = 2**21, 2**22


class Surveyor:
    """Asks for profiles and their deviations. Gains are in shares of `scales`, by default the ranges."""

    def __init__(
        self, source: PayoffSource, deviations: Deviations, scales: Floats | None = None, wide: bool = True
    ) -> None:
        """`wide` lets a vectorized simulator get several deviations in one call."""
        self.source, self.deviations, self.game = source, deviations, source.game
        self.scales = PayoffScale.of(self.game).units if scales is None else scales
        self.units = self.scales[deviations.players]
        self.batched = wide and self.game.vectorized and not self.game.deterministic
        """Whether calls can have many rows, whose noise cancels row by row."""
        self.full_cost = self.cost(deviations.count)

    def cost(self, chosen: int) -> int:
        """The most queries that one profile and `chosen` of its deviations can take."""
        width = self._width(chosen)
        return width * (-(-min(chosen, self.deviations.moves) // width) + 1)

    def most_profiles(self, chosen: int) -> int:
        """How many profiles fit in memory at once, with `chosen` deviations each."""
        payoffs = (
            min(chosen, sum(self.deviations.shape)) + 1
        ) * self.game.players  # Most swaps do not apply.
        return max(_ENTRIES_AT_ONCE // max(payoffs, chosen), 1)

    def neighbours(self, profiles: Integers) -> Integers:
        """The profiles, and all that their deviations lead to."""
        return np.vstack([profiles, self.deviations.apply(profiles, self.deviations.rows)[2]])

    def survey(self, profiles: Integers) -> tuple[Floats, Floats]:
        """The payoffs [profile, player] and gains [profile, row], with a draw for each profile."""
        size, rows = self.most_profiles(self.deviations.count), self.deviations.rows
        parts = (profiles[first : first + size] for first in range(0, len(profiles), size))
        payoffs, gains = zip(*(self.sample_apart(part, rows) for part in parts), strict=True)
        return np.concatenate(payoffs), np.concatenate(gains)

    def sample_apart(self, profiles: Integers, chosen: Integers) -> tuple[Floats, Floats]:
        """Independent payoffs [profile, player] and gains [profile, chosen], in calls as full as may be."""
        full = self.batched * (self.game.batch_size or 0)
        width = 1 if full and len(profiles) >= min(full, _LARGE_CALL) else self._width(len(chosen))
        results = [
            self.sample(part, chosen, width=width) for part in even_groups(profiles, full // width or 1)
        ]
        payoffs, gains = (
            np.vstack([part.reshape(-1, part.shape[2]) for part in parts])
            for parts in zip(*results, strict=True)
        )
        return payoffs, gains

    def sample(
        self, profiles: Integers, chosen: Integers, wanted: Array | None = None, width: int | None = None
    ) -> tuple[Floats, Floats]:
        """The payoffs [draw, member, player] and gains [draw, member, chosen] at `profiles[draw, member]`.

        A draw may have several members only if the simulator is `batched`. Gains that are not
        `wanted[profile, chosen]` are not asked for, and come back as 0.
        A profile takes `width` rows of each call.
        """
        draws, members, players = profiles.shape
        moving = self.deviations.changes(profiles.reshape(-1, players), chosen)
        moving = moving if wanted is None else moving & wanted
        profile, column = np.nonzero(moving)
        turn = (np.cumsum(moving, axis=1) - 1)[profile, column]
        width = width or self._width(len(chosen))
        draw, member = np.divmod(profile, members)
        call, row = 1 + turn // width, member * width + turn % width

        calls_per_draw = np.ones(draws, np.int64)
        np.maximum.at(calls_per_draw, draw, call + 1)
        first_calls = np.cumsum(calls_per_draw) - calls_per_draw
        draw_of_call = np.repeat(np.arange(draws), calls_per_draw)
        states = draw_states(self.source.rng, draws)[draw_of_call]
        call = first_calls[draw] + call
        mover, action = self.deviations.players[chosen][column], self.deviations.actions[chosen][column]

        unmoved, gains = np.empty((draws, members * width, players)), np.zeros(moving.shape)
        # With thousands of players, the answers of even one draw are too many to hold.
        step = max(_ENTRIES_ASKED_AT_ONCE // unmoved[0].size, 1)
        for first in range(0, len(states), step):
            some = slice(first, first + step)
            bases, moves = ((first <= numbers) & (numbers < some.stop) for numbers in (first_calls, call))
            calls = np.repeat(profiles, width, axis=1)[draw_of_call[some]]
            calls[places := (call[moves] - first, row[moves], mover[moves])] = action[moves]
            payoffs = self.source.ask_from_states(calls, states[some], whole=len(states) <= step)
            unmoved[bases] = payoffs[first_calls[bases] - first]
            gains[profile[moves], column[moves]] = payoffs[places]
        gains[profile, column] -= unmoved[draw, row, mover]
        return unmoved[:, ::width], (gains / self.units[chosen]).reshape(draws, members, -1)

    def _width(self, chosen: int) -> int:
        """The rows that a profile takes in each call."""
        if not self.batched:
            return 1
        return min(
            max(-(-min(chosen, self.deviations.moves) // _CALLS_PER_DRAW), 1),
            self.game.batch_size or chosen + 1,
            max(_ENTRIES_ASKED_AT_ONCE // self.game.players, 1),
        )

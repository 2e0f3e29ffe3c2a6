"""What lone deviations gain at given profiles of a simulator, under common random numbers.

A *draw* is a set of calls that all start from one random state. The first call holds the profiles, and the
others hold their deviations in the same rows. So a deviation meets the same luck as its profile whether the
simulator draws noise for each row or once for the batch; if it ignores `rng`, the difference is noisier but
has the same mean. Different draws are independent. The rows of one draw need not be.
"""

import numpy as np

from eqlearn.analysis.sampling.oracle import Oracle
from eqlearn.arrays import Floats, Integers, offsets

_CALLS_PER_DRAW = 8
"""Fewer calls are larger, but repeat a profile in more rows. This many spends one query in nine on that."""

_ENTRIES_AT_ONCE = 2**21


class Deviations:
    """Every (player, action), numbered end to end. Gains are in shares of the player's payoff range."""

    def __init__(self, oracle: Oracle) -> None:
        self.oracle, self.game = oracle, oracle.game
        self.firsts = offsets(self.game.shape)[:-1]
        self.players = np.repeat(np.arange(self.game.players), self.game.shape)
        self.count = len(self.players)
        self._moves = self.count - self.game.players
        self.all = np.arange(self.count)
        self.actions = self.all - self.firsts[self.players]
        self.units = self.game.loss_units[self.players]
        self.batched = self.game.vectorized and not self.game.deterministic
        """Whether the rows of a call may share their noise."""

    def by_player(self, gains: Floats) -> Floats:
        """Each player's largest gain, in the game's units."""
        return np.maximum.reduceat(gains, self.firsts) * self.game.ranges

    def cost(self, chosen: int) -> int:
        """The most queries that one profile and `chosen` of its deviations can take."""
        width = self._width(chosen)
        return width * (-(-min(chosen, self._moves) // width) + 1)

    def most_profiles(self, chosen: int) -> int:
        """How many profiles fit in memory at once, with `chosen` deviations each."""
        return max(_ENTRIES_AT_ONCE // ((chosen + 1) * self.game.players), 1)

    def neighbours(self, profiles: Integers) -> Integers:
        """[profile, deviation, player]: where each deviation leads."""
        moved = np.repeat(profiles[:, None], self.count, axis=1)
        moved[:, self.all, self.players] = self.actions
        return moved

    def survey(self, profiles: Integers) -> tuple[Floats, Floats]:
        """The payoffs [profile, player] and gains [profile, deviation], with a draw for each profile."""
        size = self.most_profiles(self.count)
        parts = (profiles[first : first + size, None] for first in range(0, len(profiles), size))
        payoffs, gains = zip(*(self.sample(part, self.all) for part in parts), strict=True)
        return np.concatenate(payoffs)[:, 0], np.concatenate(gains)[:, 0]

    def sample(self, profiles: Integers, chosen: Integers) -> tuple[Floats, Floats]:
        """The payoffs [draw, member, player] and gains [draw, member, chosen] at `profiles[draw, member]`.

        A draw may have several members only if the simulator is `batched`.
        """
        draws, members, players = profiles.shape
        flat = profiles.reshape(-1, players)
        moving = flat[:, self.players[chosen]] != self.actions[chosen]  # The others gain 0, unasked.
        profile, column = np.nonzero(moving)
        turn = (np.cumsum(moving, axis=1) - 1)[profile, column]
        width = self._width(len(chosen))
        draw, member = np.divmod(profile, members)
        call, row = 1 + turn // width, member * width + turn % width

        calls_per_draw = np.ones(draws, np.int64)
        np.maximum.at(calls_per_draw, draw, call + 1)
        first_calls = np.cumsum(calls_per_draw) - calls_per_draw
        draw_of_call = np.repeat(np.arange(draws), calls_per_draw)
        calls = np.repeat(profiles, width, axis=1)[draw_of_call]
        base, mover = first_calls[draw], self.players[chosen][column]
        calls[base + call, row, mover] = self.actions[chosen][column]

        payoffs = self.oracle.ask_in_common(calls, draw_of_call)
        gains = np.zeros(moving.shape)
        gains[profile, column] = payoffs[base + call, row, mover] - payoffs[base, row, mover]
        return payoffs[first_calls, ::width], (gains / self.units[chosen]).reshape(draws, members, -1)

    def _width(self, chosen: int) -> int:
        """The rows that a profile takes in each call."""
        return max(-(-min(chosen, self._moves) // _CALLS_PER_DRAW), 1) if self.batched else 1

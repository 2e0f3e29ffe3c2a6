"""The one door to a simulator for everything but the round loop: it counts queries and keeps the budget."""

import numpy as np

from eqlearn.arrays import Array, Floats, Integers, lengthened
from eqlearn.errors import SimulatorError
from eqlearn.games.dice import draw_states
from eqlearn.games.simulator import SimulatorGame
from eqlearn.progress import Report

_SPOT_CHECKS = 16
_REPEATABLE = 1e-9
"""A repeated payoff may move by this share of the range, since rounding can depend on the batch."""


class Oracle:
    """Asks a simulator. Every call gets its random state from `rng`, so a seed settles the whole job.

    Attributes
    ----------
    queries
        The profiles sent so far.
    note
        What the progress bar shows beside that count.
    """

    def __init__(self, game: SimulatorGame, budget: int, rng: np.random.Generator, report: Report) -> None:
        self.game, self.budget, self.rng, self.report = game, budget, rng, report
        self.queries = 0
        self.note = ""

    @property
    def remaining(self) -> int:
        return self.budget - self.queries

    def charge(self, queries: int) -> None:
        """Count queries before they are made, here or in the round loop."""
        if queries > self.remaining:
            raise RuntimeError(f"{queries} queries were planned, but only {self.remaining} remain")
        self.queries += queries

    def ask_in_common(self, calls: Integers, draws: Integers) -> Floats:
        """The payoffs at `calls[call, row]`. Calls with the same number in `draws` share random numbers."""
        return self.send(calls, draw_states(self.rng, draws.max() + 1)[draws])

    def send(self, calls: Integers, states: Array) -> Floats:
        """Every query passes here. The calls of a batch may be made in any order, or all at once."""
        before, rows = self.queries, calls.shape[1]
        self.charge(len(calls) * rows)

        def tick(done: int) -> None:
            self.report(before + done * rows, self.note)

        payoffs = self.game.query_from_states(np.ascontiguousarray(calls), states, tick)
        tick(len(calls))
        return payoffs


class Memo(Oracle):
    """Asks a deterministic simulator for each profile once, spot checks aside."""

    def __init__(self, game: SimulatorGame, budget: int, rng: np.random.Generator, report: Report) -> None:
        super().__init__(game, budget, rng, report)
        self._compact = np.min_scalar_type(max(game.shape))
        self._rows: dict[bytes, int] = {}
        self._profiles = np.zeros((0, game.players), self._compact)
        self._payoffs = np.zeros((0, game.players))

    @property
    def spare(self) -> int:
        """The queries that remain once a last spot check is set aside."""
        return max(self.remaining - min(_SPOT_CHECKS, self.budget // 16), 0)

    def known(self) -> tuple[Array, Floats]:
        """The profiles asked so far, and their payoffs."""
        return self._profiles[: len(self._rows)], self._payoffs[: len(self._rows)]

    def price(self, profiles: Integers) -> int:
        """The queries that `ask` would need."""
        return len(set(self._keys(profiles)).difference(self._rows))

    def ask(self, profiles: Integers) -> Floats:
        """The payoffs at profiles of shape (B, N)."""
        rows, old = self._rows, len(self._rows)
        places = np.array([rows.setdefault(key, len(rows)) for key in self._keys(profiles)], np.int64)
        if len(rows) > old:
            if len(rows) > len(self._payoffs):
                self._profiles = lengthened(self._profiles, 3 * len(rows) // 2)
                self._payoffs = lengthened(self._payoffs, 3 * len(rows) // 2)
            self._profiles[places] = profiles
            self._payoffs[old : len(rows)] = self._ask_afresh(self._profiles[old : len(rows)])
        return self._payoffs[places]

    def ask_in_common(self, calls: Integers, draws: Integers) -> Floats:
        return self.ask(calls.reshape(-1, self.game.players)).reshape(calls.shape)

    def spot_check(self) -> None:
        """Ask again for a few profiles, with other random numbers, as far as the budget allows."""
        profiles, before = self.known()
        count = min(4 + len(profiles) // 16, _SPOT_CHECKS, len(profiles), self.remaining)
        if not count:
            return
        rows = self.rng.choice(len(profiles), count, replace=False)
        again = self._ask_afresh(profiles[rows])
        rounding = _REPEATABLE * self.game.ranges + 4 * np.spacing(np.abs(again))
        if (moved := np.abs(again - before[rows]) > rounding).any():
            index, player = np.argwhere(moved)[0]
            raise SimulatorError(
                f"the simulator is not deterministic: {self.game.where(profiles[rows[index]])}, the payoff "
                f"of player {player} was {before[rows[index], player]} and then {again[index, player]}; "
                "leave out deterministic=True"
            )

    def _ask_afresh(self, profiles: Array) -> Floats:
        calls = np.expand_dims(profiles.astype(np.int64), 0 if self.game.vectorized else 1)
        return self.send(calls, draw_states(self.rng, len(calls))).reshape(profiles.shape)

    def _keys(self, profiles: Integers) -> list[bytes]:
        compact = profiles.astype(self._compact, order="C")
        return compact.view(f"V{compact.itemsize * self.game.players}").ravel().tolist()  # type: ignore[no-any-return]

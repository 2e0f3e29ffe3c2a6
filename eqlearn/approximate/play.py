"""Bandit play of a simulator, paid for from the job's budget."""

from collections.abc import Callable
from typing import Any

from eqlearn.analysis.sampling.oracle import Memo, Oracle
from eqlearn.arrays import Array, Floats, Integers
from eqlearn.distributions import JointDistribution
from eqlearn.engine.drivers.relay import Relay, leaves_delays_open
from eqlearn.engine.match import Match
from eqlearn.engine.tallies.base import WEIGHTED
from eqlearn.feedback.delays import for_players
from eqlearn.games.dice import Dice
from eqlearn.games.simulator import SimulatorGame
from eqlearn.jobs.desk import Desk


class Players:
    """The learners. Each hears only its own payoffs, under the user's delays."""

    def __init__(
        self, oracle: Oracle, horizon: int, learners: Any, delays: Any, desk: Desk | None = None
    ) -> None:
        """`desk` is that of a job with a pool."""
        self.oracle, self._desk = oracle, desk
        if desk and isinstance(oracle, Memo) and leaves_delays_open(delays):
            delays = desk.in_flight  # A memo answers a batch at a time, so make batches fill the pool.
        self._settings = {"learners": learners, "delays": delays, "rng": oracle.rng}
        self.match = self._open(horizon)

    def _open(self, horizon: int) -> Match:
        if isinstance(self.oracle, Memo):
            return Match(_Remembered(self.oracle), horizon, **self._settings)
        if self._desk:
            return Relay(self._desk, horizon, **self._settings)
        return Match(self.oracle.game, horizon, **self._settings)

    def play(self, rounds: float) -> JointDistribution:
        """Play on, within the budget and the horizon, and return the record of all play."""
        oracle, match, start = self.oracle, self.match, self.match.played
        more = min(max(int(rounds), 1), oracle.remaining, match.horizon - start)
        if isinstance(oracle, Memo):
            match.play_until(start + more)
        else:
            offset = oracle.queries - start
            oracle.charge(more)
            match.play_until(start + more, lambda played: oracle.report(offset + played, oracle.note))
        return match.distribution()  # type: ignore[no-any-return]


class RestartingPlayers(Players):
    """Learners that are tuned to their horizon. For more play they start again, with a longer one."""

    def play(self, rounds: float) -> JointDistribution:
        """If the budget covers no longer a match than the last, return the record of that."""
        horizon = min(max(int(rounds), 1), self.oracle.remaining)
        if horizon <= self.match.played:
            return self.match.distribution()  # type: ignore[no-any-return]
        self.match = self._open(horizon)
        return super().play(horizon)


def is_anonymous(delays: Any, players: int) -> bool:
    """If so, blocks and phases are sized from the horizon, and a budget is far too long for one."""
    return any(own.anonymous for own in for_players(delays, players))


class _Remembered(SimulatorGame):
    """A deterministic simulator that is asked through its memo."""

    def __init__(self, memo: Memo) -> None:
        super().__init__(lambda profiles, rng: memo.ask(profiles), memo.game.shape, memo.game.bounds, True)

    def call_in_turn(self, calls: Integers, states: Array, dice: Dice, tick: Callable[[int], None]) -> Floats:
        return self.function(calls[0], dice.rng)[None]  # type: ignore[no-any-return]


def mean_payoffs(match: Match) -> Floats:
    """Each player's payoff, weighted as the record of play is."""
    game = match.arena.game
    return game.bounds[:, 1] - match.totals().losses[WEIGHTED, :, 0] / match.total_weight * game.ranges

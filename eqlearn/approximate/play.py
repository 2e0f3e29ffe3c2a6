"""Bandit play of a simulator, paid for from the job's budget."""

from typing import Any

import numpy as np

from eqlearn.analysis.oracle import Memo, Oracle
from eqlearn.arrays import Floats, Integers
from eqlearn.distributions import JointDistribution
from eqlearn.engine.match import Match
from eqlearn.engine.tallies.base import WEIGHTED
from eqlearn.games.simulator import SimulatorGame


class Players:
    """The learners. Each hears only its own payoffs, under the user's delays."""

    def __init__(self, oracle: Oracle, horizon: int, learners: Any, delays: Any) -> None:
        self.oracle = oracle
        game = _Remembered(oracle) if isinstance(oracle, Memo) else oracle.game
        self.match = Match(game, horizon, learners, delays, rng=oracle.rng)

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


class _Remembered(SimulatorGame):
    """A deterministic simulator that is asked through its memo."""

    def __init__(self, memo: Memo) -> None:
        super().__init__(lambda profiles, rng: memo.ask(profiles), memo.game.shape, memo.game.bounds)

    def query(self, profiles: Integers, rng: np.random.Generator) -> Floats:
        return self.function(profiles, rng)  # type: ignore[no-any-return]


def mean_payoffs(match: Match) -> Floats:
    """Each player's payoff, weighted as the record of play is."""
    game = match.arena.game
    return game.bounds[:, 1] - match.totals().losses[WEIGHTED, :, 0] / match.total_weight * game.ranges

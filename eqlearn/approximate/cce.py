"""An approximate CCE, with a bound on its gap."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eqlearn.analysis.gaps import cce_gap
from eqlearn.arrays import Floats, Seed
from eqlearn.checks import one_per_player, positive_number, whole_number
from eqlearn.engine.match import MAX_ROUNDS, Match
from eqlearn.errors import InputError
from eqlearn.games.base import Game, require_game
from eqlearn.games.simulator import SimulatorGame
from eqlearn.progress import Progress, reporting

DEFAULT_SHARE = 0.01
KNOWN_GAME_QUERIES = 10**8
SIMULATOR_QUERIES = 10**5


@dataclass(frozen=True, eq=False)
class ApproximateCce:
    """The result of `approximate_cce`, in the game's units.

    Attributes
    ----------
    gap_bound
        No player gains more than this by deviating from `distribution`.
    certified
        Whether every player's gain is shown to be within its `epsilon`.
    queries
        How many times the game was played.
    """

    distribution: Any
    gap_bound: float
    certified: bool
    queries: int
    epsilon: Floats

    def __repr__(self) -> str:
        return (
            f"ApproximateCce(gap_bound={self.gap_bound:.4g}, certified={self.certified}, "
            f"queries={self.queries:,}, distribution={self.distribution!r})"
        )


def approximate_cce(
    game: Game,
    epsilon: Any = None,
    confidence: float = 0.95,
    max_queries: int | None = None,
    delays: Any = 1,
    rng: Seed = None,
    *,
    learners: Any = None,
    progress: Progress = None,
) -> ApproximateCce:
    """Let bandit learners play until their record is an epsilon-CCE, or `max_queries` are spent.

    The gap of a known game is exact. A simulator's is bounded only by its payoff range.
    """
    require_game(game)
    targets = _targets(game, epsilon)
    if positive_number(confidence, "confidence") >= 1:
        raise InputError(f"confidence must lie strictly between 0 and 1, not {confidence!r}")
    known = not isinstance(game, SimulatorGame)
    if max_queries is None:
        max_queries = KNOWN_GAME_QUERIES if known else SIMULATOR_QUERIES
    match = Match(game, whole_number(max_queries, "max_queries", most=MAX_ROUNDS), learners, delays, rng=rng)
    with reporting(progress, match.horizon, "queries") as report:
        while True:
            match.play_until(
                min(match.played * 5 // 4 + 100, match.horizon) if known else match.horizon, report
            )
            distribution = match.distribution()
            gains = cce_gap(game, distribution).per_player if known else game.ranges
            certified = known and bool((gains <= targets).all())
            if certified or match.played == match.horizon:
                return ApproximateCce(
                    distribution, float(gains.max(initial=0)), certified, match.played, targets
                )
            report(match.played, f"gap {gains.max():.3g}")


def _targets(game: Game, epsilon: Any) -> Floats:
    if epsilon is None:
        return DEFAULT_SHARE * game.ranges
    given = one_per_player(np.asarray(epsilon).tolist(), game.players, "epsilon")
    return np.array([positive_number(own, "epsilon") for own in given])

"""An approximate Nash equilibrium of a zero-sum game, with a bound on its duality gap."""

from typing import Any

from eqlearn.analysis.sampling.certificates import risk_of
from eqlearn.analysis.zero_sum import require_zero_sum
from eqlearn.approximate.cce import DEFAULT_SHARE, KNOWN_GAME_QUERIES, query_budget
from eqlearn.approximate.zero_sum.known import known_nash
from eqlearn.approximate.zero_sum.result import ApproximateNash
from eqlearn.approximate.zero_sum.simulated import simulated_nash
from eqlearn.arrays import Seed
from eqlearn.checks import generator, positive_number
from eqlearn.feedback.composite import Composite
from eqlearn.feedback.delays import Constant, Listed, for_players
from eqlearn.games.base import Game, require_game
from eqlearn.games.simulator import SimulatorGame
from eqlearn.progress import Progress, reporting

__all__ = ["ApproximateNash", "approximate_nash"]

_VARYING_DELAY_ROUNDS = 10**7
"""Under d_t = t, ten times as many would keep gigabytes of feedback waiting."""


def approximate_nash(
    game: Game,
    epsilon: float | None = None,
    confidence: float = 0.95,
    max_queries: int | None = None,
    delays: Any = None,
    rng: Seed = None,
    *,
    learners: Any = None,
    bandit: bool = False,
    progress: Progress = None,
) -> ApproximateNash:
    """Find strategies whose duality gap, the sum of all players' best gains, is at most `epsilon`.

    The game is a zero-sum or constant-sum matrix, polymatrix or saddle game, or a simulator whose mean
    payoffs have a constant sum. By default the quickest method for its kind is used, which for a matrix is
    predictive regret matching+. If `max_queries` runs out first, the best strategies are returned with
    their bound and `certified=False`.

    Parameters
    ----------
    epsilon
        By default 1% of the payoff range; of the smallest, if players' ranges differ.
    confidence
        The probability with which the bound of a noisy simulator holds.
    max_queries
        Never exceeded. By default 1e6 for a deterministic simulator, 1e7 for any other game that calls a
        function, and 1e8 for a known game, or 1e7 if its delays vary.
    bandit
        Let learners play who hear only their own payoffs, and return their ergodic averages.
    delays, learners
        As in `simulate`. Giving either asks for bandit play.

    Examples
    --------
    >>> import eqlearn as eq
    >>> found = approximate_nash(eq.FiniteGame.zero_sum([[3, -1], [-1, 1]]), 1e-6)
    >>> found.certified, found.strategies[0].round(3)
    (True, array([0.333, 0.667]))
    """
    require_game(game)
    if not isinstance(game, SimulatorGame):
        require_zero_sum(game)
    target = _default_target(game) if epsilon is None else positive_number(epsilon, "epsilon")
    risk, source, budget = risk_of(confidence), generator(rng), query_budget(game, max_queries)
    if max_queries is None and delays is not None and not isinstance(game, SimulatorGame):
        budget = min(budget, _default_rounds(delays, game.players))
    play = None
    if bandit or delays is not None or learners is not None:
        play = {"learners": learners, "delays": 1 if delays is None else delays}
    with reporting(progress, budget, "queries", budget=True) as report:
        if isinstance(game, SimulatorGame):
            return simulated_nash(game, target, risk, budget, play, source, report)
        return known_nash(game, target, budget, play, source, report)


def _default_target(game: Game) -> float:
    return DEFAULT_SHARE * float(min(game.ranges[game.ranges > 0], default=1))


def _default_rounds(delays: Any, players: int) -> int:
    """The longest play that suits these delays. It ends with an array of them."""
    varying = [own for own in for_players(delays, players) if not isinstance(own, Constant | Composite)]
    ends = (len(own.delays) if isinstance(own, Listed) else _VARYING_DELAY_ROUNDS for own in varying)
    return max(min(ends, default=KNOWN_GAME_QUERIES), 1)

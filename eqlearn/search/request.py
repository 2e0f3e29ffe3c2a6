"""What all searches take, checked, and the job that they run in."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from eqlearn.certificates.audit import GapBound
from eqlearn.certificates.findings import findings_of
from eqlearn.core.arrays import Floats, frozen
from eqlearn.core.checks import one_per_player, positive_number, whole_number
from eqlearn.core.errors import InputError
from eqlearn.core.limits import MAX_ROUNDS
from eqlearn.games.base import Game, require_game
from eqlearn.queries.memo import memo_capacity
from eqlearn.queries.opening import QueryJob
from eqlearn.search.advice import advice_for

KNOWN_GAME_QUERIES = 10**8
SIMULATOR_QUERIES = 10**7
BAYESIAN_QUERIES = 3 * 10**7
DETERMINISTIC_QUERIES = 10**6


def require_equilibria(game: Game, types: bool = False) -> None:
    """`types` says whether the search can take a Bayesian game."""
    require_game(game)
    if game.bayesian and not types:
        raise InputError(
            "a Bayesian game has a strategy for each type; use approximate_nash, simulate or certify"
        )
    if game.adversarial:
        raise InputError(
            "an adversary's losses change from round to round, so it has no equilibrium to find; "
            "use simulate, which reports the regret"
        )


def query_limit(game: Game, max_queries: int | None) -> int:
    """`max_queries`, checked, or the default for this kind of game, within what a memo can hold."""
    wanted = _wanted_queries(game, max_queries)
    return min(wanted, memo_capacity(game, wanted))


def _wanted_queries(game: Game, max_queries: int | None) -> int:
    if max_queries is not None:
        return whole_number(max_queries, "max_queries", most=MAX_ROUNDS)
    if game.bayesian:
        return BAYESIAN_QUERIES
    if game.simulated and game.discrete:
        return DETERMINISTIC_QUERIES if game.deterministic else SIMULATOR_QUERIES
    if game.tabular or game.empirical:
        return KNOWN_GAME_QUERIES
    from eqlearn.engine.game_kernels import kernels_for

    return SIMULATOR_QUERIES if kernels_for(game).calls_python else KNOWN_GAME_QUERIES


def given_targets(epsilon: float | Sequence[float] | Floats | None, players: int) -> Floats | None:
    if epsilon is None:
        return None
    given = one_per_player(
        epsilon.tolist() if isinstance(epsilon, np.ndarray) else epsilon, players, "epsilon"
    )
    return frozen(np.array([positive_number(target, "epsilon") for target in given]))


def result_fields(job: QueryJob, bound: GapBound, risk: float) -> dict[str, Any]:
    """What the results of all searches have in common."""
    return {
        "gap_bound": bound.upper,
        "certified": bound.certified,
        "queries": job.budget.spent,
        "confidence": 1.0 if bound.evidence.certain else 1 - risk,
        "gap_estimate": bound.estimate,
        "advice": advice_for(job, bound),
        **findings_of(job.game, bound, job.samples, job.failures),
    }


def joint_fields(job: QueryJob, bound: GapBound, risk: float) -> dict[str, Any]:
    """Those of a search for joint play."""
    return {"distribution": bound.play, "epsilon": frozen(bound.targets), **result_fields(job, bound, risk)}

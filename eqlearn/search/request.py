"""What all searches take, checked, and the job that they run in."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from eqlearn.certificates.audit import GapBound
from eqlearn.certificates.findings import findings_of
from eqlearn.certificates.logged import log_advice
from eqlearn.core.arrays import Floats, frozen
from eqlearn.core.checks import one_per_player, positive_number, whole_number
from eqlearn.core.errors import InputError
from eqlearn.core.limits import MAX_ROUNDS
from eqlearn.games.base import ROUNDING, Game, require_game
from eqlearn.queries.memo import memo_capacity
from eqlearn.queries.opening import QueryJob

_LOOSE = 10
"""A bound this many standard errors above its estimate is set by the payoff range."""
_WITHIN_REACH = 1e6
"""No budget brings a bound down by more than this factor."""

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
        "advice": _advice(job, bound),
        **findings_of(job.game, bound, job.samples, job.failures),
    }


def joint_fields(job: QueryJob, bound: GapBound, risk: float) -> dict[str, Any]:
    """Those of a search for joint play."""
    return {"distribution": bound.play, "epsilon": frozen(bound.targets), **result_fields(job, bound, risk)}


def _advice(job: QueryJob, bound: GapBound) -> str:
    """What would help, if the target was not reached."""
    if bound.certified:
        return ""
    if job.game.empirical:
        return log_advice(bound)
    evidence, game, spent = bound.evidence, job.game, job.budget.spent
    more = "Raise max_queries"
    if memo_capacity(game, job.budget.limit + 1) <= job.budget.limit:
        more = f"Memory holds only {job.budget.limit:,} answers of this game: run it with more memory"
    if evidence.is_full:
        return f"The record of play holds no more queries: accept an epsilon of {bound.upper:.3g}."
    if evidence.certain and bound.upper <= ROUNDING * np.abs(evidence.estimates).max(initial=0) < math.inf:
        return f"Rounding allows no smaller gap: accept an epsilon of {bound.upper:.3g}."
    if not evidence.certain and bound.upper < _WITHIN_REACH * (target := bound.targets.max()):
        more += f" (about {float(f'{spent * max(bound.upper / target, 1.2) ** 2:.1g}'):,.0f} may do)"
    advice = [more + (f", or accept an epsilon of {bound.upper:.3g}." if math.isfinite(bound.upper) else ".")]
    if not evidence.certain and not evidence.asymptotic and spent:
        worst = int(np.argmax(evidence.upper(bound.split.gap)))
        if bound.upper - evidence.estimates[worst] > _LOOSE * evidence.errors[worst]:
            advice.append("The bound is wide for so little noise: state tighter bounds, or bounds=None.")
    if game.simulated:
        kept = "" if game.version else " and give the game a version"
        advice.append(f"To keep what has been paid for, pass the samples again{kept}.")
    return " ".join(advice)

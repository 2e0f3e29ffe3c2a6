"""What all searches take, checked, and the job that they run in."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from eqlearn.certificates.audit import GapBound
from eqlearn.certificates.findings import findings_of
from eqlearn.certificates.logged import log_advice
from eqlearn.core.arrays import Floats, frozen
from eqlearn.core.checks import one_per_player, positive_number, whole_number
from eqlearn.core.errors import InputError
from eqlearn.engine.game_kernels import kernels_for
from eqlearn.engine.match import MAX_ROUNDS
from eqlearn.games.base import Game, require_game
from eqlearn.queries.opening import QueryJob

DEFAULT_SHARE = 0.01
KNOWN_GAME_QUERIES = 10**8
SIMULATOR_QUERIES = 10**7
DETERMINISTIC_QUERIES = 10**6


def require_equilibria(game: Game) -> None:
    require_game(game)
    if game.adversarial:
        raise InputError(
            "an adversary's losses change from round to round, so it has no equilibrium to find; "
            "use simulate, which reports the regret"
        )


def query_limit(game: Game, max_queries: int | None) -> int:
    """`max_queries`, checked, or the default for this kind of game."""
    if max_queries is not None:
        return whole_number(max_queries, "max_queries", most=MAX_ROUNDS)
    if game.simulated and game.discrete:
        return DETERMINISTIC_QUERIES if game.deterministic else SIMULATOR_QUERIES
    return SIMULATOR_QUERIES if not game.empirical and kernels_for(game).calls_python else KNOWN_GAME_QUERIES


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
        **({"advice": log_advice(bound)} if job.game.empirical and not bound.certified else {}),
        **findings_of(job.game, bound, job.samples, job.failures),
    }

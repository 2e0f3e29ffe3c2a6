"""A small noisy table with huge penalties on single profiles: fill it evenly, and solve its means."""

import math
from contextlib import suppress

import numpy as np

from eqlearn.analysis.nash.attempts import equilibrium
from eqlearn.analysis.nash.replies import replies_of
from eqlearn.certificates.choice import has_small_table
from eqlearn.concepts.deviations import ALWAYS, Deviations
from eqlearn.core.arrays import Floats
from eqlearn.core.errors import SolverError
from eqlearn.distributions import JointDistribution
from eqlearn.games.finite import FiniteGame
from eqlearn.games.roles import Seating
from eqlearn.queries.source import PayoffSource
from eqlearn.queries.tables import all_profiles

_ERRORS_PER_TARGET = 5
_ROWS_AT_ONCE = 2**16


def filled_table(
    source: PayoffSource, deviations: Deviations, targets: Floats, independent: bool
) -> JointDistribution | list[Floats] | None:
    """One equilibrium, with a strategy for each player if `independent`, or None if it is out of reach."""
    shape = deviations.shape
    if independent and Seating.of(source.game).shared:
        return None
    if has_small_table(deviations) and 4 * math.prod(shape) <= source.remaining:
        table = FiniteGame(_means(source, targets).T.reshape(-1, *shape))
        with suppress(SolverError):
            return _nash(table, source.rng) if independent else _joint(table, deviations)
    return None


def _means(source: PayoffSource, targets: Floats) -> Floats:
    """Sample every profile until the usual error is small beside the targets, or half the budget is spent."""
    profiles, kept = all_profiles(source.game.sizes), source.remaining // 2
    first, count = source.ask(profiles), 1
    sums, squares = np.zeros((2, *first.shape))
    while repeats := min(3 * count, min(source.remaining - kept, _ROWS_AT_ONCE) // len(profiles)):
        changes = source.ask(np.tile(profiles, (repeats, 1))).reshape(repeats, *first.shape) - first
        sums, squares, count = sums + changes.sum(axis=0), squares + (changes**2).sum(axis=0), count + repeats
        variances = np.median(squares / count - (sums / count) ** 2, axis=0) / count
        if (variances * _ERRORS_PER_TARGET**2 <= targets**2).all():
            break
    return np.asarray(first + sums / count)


def _nash(table: FiniteGame, rng: np.random.Generator) -> list[Floats]:
    replies = replies_of(table)
    return replies.seating.strategies(equilibrium(replies, rng))


def _joint(table: FiniteGame, deviations: Deviations) -> JointDistribution:
    from eqlearn.analysis.solve import solve_cce, solve_ce

    return (solve_cce if (deviations.told == ALWAYS).all() else solve_ce)(table).distribution

"""Picks the methods that suit a program's size, and returns only an answer that passes its check."""

import math
from collections.abc import Callable, Iterator
from copy import copy
from itertools import chain

import numpy as np

from eqlearn.analysis.programs.candidates import ACCEPTABLE, TARGET, Candidate, Verdict, judge, violation
from eqlearn.analysis.programs.columns import SMALL_SUPPORT, generate_columns
from eqlearn.analysis.programs.constraints import MAX_DENSE_ROWS, Constraints
from eqlearn.analysis.programs.objectives import Chebyshev, LinearCost, Manhattan, Metric, Objective, Smooth
from eqlearn.analysis.programs.plain import state_plainly
from eqlearn.core.arrays import Floats
from eqlearn.core.blas import one_blas_thread
from eqlearn.core.errors import InputError, SolverError
from eqlearn.core.memory import fits

Method = Callable[[Constraints, Objective], Iterator[Candidate]]

MAX_PLAIN_ENTRIES = 3 * 10**7

_FEW_ROWS, _CELLS_PER_ROW = 80, 200
_PROXIMAL_ROWS, _PROXIMAL_CELLS_PER_ROW = 500, 25
_ROOMS = 1e-8, 2e-9, 1.6e-8


def minimise(
    pose: Callable[[bool], tuple[Constraints, Objective]], guess: Floats | None = None, bounds: bool = False
) -> Verdict:
    """Solve the program that `pose(coarse)` states, trying first a `guess` that needs no multipliers.

    It is first posed in units that resolve ordinary payoffs beside an outlier. If rounding defeats every
    method there, it is posed again with `coarse` set, in units of the whole range. That answer is not `exact`
    if it breaks the finer constraints. With `bounds`, it then gives way to the best attempt that keeps them.
    """
    constraints, objective = pose(False)
    attempts = _attempts(constraints, objective, guess)
    if (least := min((attempt.error for attempt in attempts), default=math.inf)) <= ACCEPTABLE:
        return attempts[-1]
    if constraints.heights.max() > 1 or isinstance(objective, LinearCost):
        for coarse in _attempts(*pose(True), guess):
            if coarse.error > ACCEPTABLE:
                continue
            if violation(constraints, coarse.p) <= ACCEPTABLE:
                return coarse
            kept = [own for own in attempts if bounds and violation(constraints, own.p) <= ACCEPTABLE]
            best = min(kept, key=lambda own: own.value, default=coarse)
            return best._replace(lower=min(coarse.lower, best.value), exact=False)
    if isinstance(objective, Smooth) and (found := _with_room(constraints, objective)):
        return found
    raise SolverError(
        f"no method found an answer that passed its check: the least relative error was {least:.2g}, "
        f"and {ACCEPTABLE:g} is needed"
    )


@one_blas_thread()
def _with_room(constraints: Constraints, objective: Objective) -> Verdict | None:
    """An answer that meets the constraints within tolerance, and is no worse than any that meets them fully.

    Actions that are nearly alike leave a set so thin that its multipliers are huge, and rounding defeats the
    methods. Half the tolerance, as slack, gives it an interior. The value may then beat the bound.
    """
    for room in _ROOMS:
        roomy = copy(constraints)
        roomy.rows = constraints.rows.widened(room)
        for method in methods(roomy, objective):
            verdicts = (
                judge(constraints, objective, found, may_beat=True) for found in method(roomy, objective)
            )
            if passed := [verdict for verdict in verdicts if verdict.error <= ACCEPTABLE]:
                return min(passed, key=lambda verdict: verdict.value)._replace(exact=False)
    return None


def _attempts(constraints: Constraints, objective: Objective, guess: Floats | None) -> list[Verdict]:
    """Each method's best answer, up to the first that passes."""
    attempts = []
    for method in chain([] if guess is None else [_offering(guess)], methods(constraints, objective)):
        if (best := best_of(method, constraints, objective)) is not None and best.error < math.inf:
            attempts.append(best)
            if best.error <= ACCEPTABLE:
                break
    return attempts


@one_blas_thread()
def best_of(method: Method, constraints: Constraints, objective: Objective) -> Verdict | None:
    best = None
    for candidate in method(constraints, objective):
        verdict = judge(constraints, objective, candidate)
        if best is None or verdict.error < best.error:
            best = verdict
        if best.error <= TARGET:
            break
    return best


def methods(constraints: Constraints, objective: Objective) -> Iterator[Method]:
    """The quickest first. Each later one is tried if the answers so far fail the check."""
    rows = constraints.rows
    dense_fits = rows.count <= MAX_DENSE_ROWS
    plain_fits = constraints.size * sum(rows.shape) <= MAX_PLAIN_ENTRIES
    moving = excess = math.inf
    if isinstance(objective, Metric):
        excess = rows.excess(constraints.gains(objective.target))
        if excess < 1e-13:
            yield _offering(objective.target)
        # Roughly how many cells an L1 projection must empty. The simplex method pivots on each.
        moving = np.count_nonzero(objective.target) * min(excess * 2, 1)
    if isinstance(objective, LinearCost) or (
        isinstance(objective, Manhattan) and (moving <= SMALL_SUPPORT or not dense_fits)
    ):
        yield generate_columns
    elif isinstance(objective, Smooth) and not rows.summed:
        from eqlearn.analysis.programs.dual import ascend_dual  # SciPy's optimisers are slow to import.

        yield ascend_dual
    elif not plain_fits and not (dense_fits and isinstance(objective, Metric)):
        raise InputError(
            f"this objective needs the whole constraint matrix, which is limited to {MAX_PLAIN_ENTRIES:,} "
            f"entries and would have {constraints.size * sum(rows.shape):,}; linear objectives have no limit"
        )
    if isinstance(objective, Chebyshev) and excess > 0 and _suits_proximal_steps(constraints):
        from eqlearn.analysis.programs.proximal import take_proximal_steps

        yield take_proximal_steps
    if (
        isinstance(objective, Manhattan | Chebyshev)
        and moving > SMALL_SUPPORT
        and _suits_partitions(constraints)
    ):
        from eqlearn.analysis.programs.partitions import refine_partition

        yield refine_partition
    # A Newton system has an unknown for each row. If cells are far fewer, a sparse solver does better.
    plain_first = plain_fits and rows.count > max(3 * constraints.size, 500)
    if plain_first:
        yield state_plainly
    if dense_fits and isinstance(objective, LinearCost | Metric):
        from eqlearn.analysis.programs.interior import follow_path

        yield follow_path
    if plain_fits and not plain_first:
        yield state_plainly


def _suits_proximal_steps(constraints: Constraints) -> bool:
    """Many cells under each row. Under swaps, so many rows tie that Newton's method seldom settles."""
    rows = constraints.rows
    return not rows.swaps and rows.count <= min(_PROXIMAL_ROWS, constraints.size / _PROXIMAL_CELLS_PER_ROW)


def _suits_partitions(constraints: Constraints) -> bool:
    """Many cells under few rows, whose dense matrix fits in memory."""
    rows = constraints.rows
    few = rows.count <= min(_FEW_ROWS, constraints.size / _CELLS_PER_ROW) and not rows.summed
    return few and fits(16 * rows.count * constraints.size)


def _offering(p: Floats) -> Method:
    return lambda constraints, objective: iter([Candidate(p, np.zeros(constraints.rows.count))])

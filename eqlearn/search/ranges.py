"""The lowest and the highest value of a statistic over equilibria."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.analysis.known_payoffs import is_enumerable
from eqlearn.analysis.solve import Equilibrium, solve_cce, solve_ce
from eqlearn.analysis.swaps import swap_deviations
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.archive import CHECKPOINT_SECONDS, File
from eqlearn.core.arrays import Floats, Integers, Seed, row_slices
from eqlearn.core.checks import finite_array, risk_of
from eqlearn.core.errors import InputError
from eqlearn.core.hooks import Displayed
from eqlearn.core.progress import Progress
from eqlearn.distributions import JointDistribution
from eqlearn.games.base import DiscreteGame, Game
from eqlearn.games.finite import FiniteGame
from eqlearn.queries.opening import QueryJob
from eqlearn.queries.samples import Samples, as_samples
from eqlearn.queries.tables import all_profiles
from eqlearn.queries.workers import ExecutorLike, Workers
from eqlearn.search.correlated import (
    NARROW_AIM,
    WIDE_AIM,
    by_queries,
    require_finite_actions,
    simulated_proposals,
)
from eqlearn.search.loop import rounded, search
from eqlearn.search.proposers.learners import LazyPlay
from eqlearn.search.proposers.rewards import Pursuit
from eqlearn.search.request import given_targets, joint_fields
from eqlearn.search.results import ApproximateCce, ApproximateCe

_Statistic = Callable[[Integers], Floats]
_PATIENCE = 120


@dataclass(frozen=True, eq=False)
class EquilibriumRange(Displayed):
    """The mean of a statistic is `low` at the equilibrium `lowest`, and `high` at `highest`.

    Attributes
    ----------
    exact
        Whether no equilibrium lies outside. If not, the true range may be wider.
    certified
        Whether both ends are shown to be equilibria, within epsilon. Both bounds hold together.
    low_error, high_error
        At least the standard errors of welfare under noise. A statistic of the profiles has none.
    """

    low: float
    high: float
    lowest: Equilibrium | ApproximateCce
    highest: Equilibrium | ApproximateCce
    exact: bool
    certified: bool
    low_error: float = 0.0
    high_error: float = 0.0
    queries: int = 0
    samples: Samples = field(default_factory=Samples)

    def __repr__(self) -> str:
        caveat = "" if self.exact else f", certified={self.certified}; the true range may be wider"
        return f"EquilibriumRange(low={self.low:.6g}, high={self.high:.6g}, exact={self.exact}{caveat})"


def equilibrium_range(
    game: Game,
    statistic: str | Callable[[Integers], ArrayLike] = "welfare",
    concept: str = "cce",
    epsilon: float | Sequence[float] | Floats | None = None,
    confidence: float = 0.95,
    max_queries: int | None = None,
    rng: Seed = None,
    *,
    progress: Progress = None,
    samples: Samples | None = None,
    executor: ExecutorLike | None = None,
    in_flight: int | None = None,
    retries: int | None = None,
    timeout: float | None = None,
    checkpoint: File | None = None,
    checkpoint_every: float = CHECKPOINT_SECONDS,
) -> EquilibriumRange:
    """Find how low and how high a statistic can be, on average, in equilibrium.

    The range is exact for a table, and for a deterministic simulator whose table fits in `max_queries`.
    Otherwise a local search finds each end, and certifies it as an equilibrium.

    Parameters
    ----------
    game
        A game with finitely many actions.
    statistic
        "welfare", the sum of the payoffs. Or a function from profiles, of shape (B, N), to B numbers.
    concept
        "cce" or "ce".
    epsilon
        The gap that is allowed. By default 0, or for a noisy simulator the target of `approximate_cce`.
    confidence, max_queries
        For both ends together.
    rng, progress, samples, executor, in_flight, retries, timeout, checkpoint, checkpoint_every
        As in `approximate_cce`.

    Returns
    -------
    EquilibriumRange

    Examples
    --------
    >>> import eqlearn as eq
    >>> eq.equilibrium_range(eq.FiniteGame([[[6, 2], [7, 0]], [[6, 7], [2, 0]]]))
    EquilibriumRange(low=7.2, high=10.5, exact=True)
    """
    finite, measure = require_finite_actions(game, "a range of equilibria"), _checked(statistic)
    if concept not in ("cce", "ce"):
        raise InputError(f'concept must be "cce" or "ce", not {concept!r}')
    given = given_targets(None if np.ndim(epsilon) == 0 and epsilon == 0 else epsilon, game.players)  # type: ignore[arg-type]
    risk, swaps = risk_of(confidence), concept == "ce"
    workers, store = Workers(executor, in_flight, retries, timeout), as_samples(samples, checkpoint, game)
    if measure:
        measure(np.zeros((game.players + 1, game.players), np.int64))  # A fault shows before any query.
    if game.empirical or (not game.simulated and is_enumerable(finite)):
        known = not game.empirical
        return EquilibriumRange(*_of_table(finite, measure, swaps, given), exact=known, certified=known)
    queried, limit = by_queries(finite, max_queries)

    def work(job: QueryJob) -> EquilibriumRange:
        if not (
            job.game.deterministic and is_enumerable(finite) and finite.profile_count <= job.budget.remaining
        ):
            return _by_search(job, measure, swaps, given, risk)
        table = FiniteGame(job.source.ask(all_profiles(finite.shape)).T.reshape(-1, *finite.shape))
        job.source.spot_check()
        ends = _of_table(table, measure, swaps, given)
        return EquilibriumRange(*ends, True, True, queries=job.budget.spent, samples=store)

    return QueryJob(queried, limit, rng, progress, workers, store, checkpoint_every).run(work)


def _checked(statistic: str | Callable[[Integers], ArrayLike]) -> _Statistic | None:
    if not callable(statistic):
        if isinstance(statistic, str) and statistic == "welfare":
            return None
        raise InputError(f'statistic must be "welfare" or a function of profiles, not {statistic!r:.60}')

    def measure(profiles: Integers) -> Floats:
        values = finite_array(statistic(profiles.astype(np.int64)), "the statistic")
        if values.shape != (len(profiles),):
            raise InputError(
                f"the statistic must give a number for each profile, but gave shape {values.shape} "
                f"for {len(profiles)}"
            )
        return values

    return measure


def _of_table(
    game: DiscreteGame, measure: _Statistic | None, swaps: bool, given: Floats | None
) -> tuple[float, float, Equilibrium, Equilibrium]:
    goal: Floats = np.ones(game.players)
    if measure:
        profiles = all_profiles(game.shape)
        goal = np.concatenate([measure(profiles[some]) for some in row_slices(*profiles.shape)]).reshape(
            game.shape
        )
    solve = solve_ce if swaps else solve_cce
    ends = [solve(game, sign * goal, 0 if given is None else given) for sign in (-1, 1)]
    (low, lowest), (high, highest) = _ranked(ends, measure)
    return low, high, cast(Equilibrium, lowest), cast(Equilibrium, highest)


def _by_search(
    job: QueryJob, measure: _Statistic | None, swaps: bool, given: Floats | None, risk: float
) -> EquilibriumRange:
    """Each end gets half the risk. The first may spend half the budget, and the second the rest."""
    deviations = (swap_deviations if swaps else Deviations.fixed_actions)(job.game.sizes)
    aim = NARROW_AIM if given is None else WIDE_AIM
    if job.budget.remaining < 2:
        raise InputError("a range needs max_queries of at least 2")
    ends: list[ApproximateCce] = []
    end_risk = risk / 2
    for sign, kept in (-1, job.budget.remaining // 2), (1, 0):
        with job.budget.at_most(job.budget.limit - job.budget.spent - kept):
            proposals = simulated_proposals(
                job, deviations, LazyPlay(job, None, 1), given, Pursuit(measure, sign, _PATIENCE), aim
            )
            bound = search(rounded(job, proposals, given is None), end_risk, job.budget)
        ends.append((ApproximateCe if swaps else ApproximateCce)(**joint_fields(job, bound, end_risk)))
        if not job.game.deterministic and bound.targets.all():
            given = bound.targets
    (low, lowest), (high, highest) = _ranked(ends, measure)
    errors = (
        0.0 if measure else float(np.sum(getattr(end, "payoff_errors", 0))) for end in (lowest, highest)
    )
    certified = all(end.certified for end in ends)
    return EquilibriumRange(
        low,
        high,
        lowest,
        highest,
        False,
        certified,
        next(errors),
        next(errors),
        job.budget.spent,
        job.samples,
    )


def _ranked(
    ends: Sequence[Equilibrium | ApproximateCce], measure: _Statistic | None
) -> list[tuple[float, Equilibrium | ApproximateCce]]:
    """Each end with its value, lowest first. Where they nearly tie, noise may have crossed them."""
    plays = [cast(JointDistribution, end.distribution) for end in ends]
    values = [
        float(play.weights @ measure(play.profiles) if measure else end.payoffs.sum())
        for play, end in zip(plays, ends, strict=True)
    ]
    return sorted(zip(values, ends, strict=True), key=lambda pair: pair[0])

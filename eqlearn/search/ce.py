"""An approximate correlated equilibrium, with a bound on its swap regret."""

from collections.abc import Iterable, Sequence
from functools import partial

from eqlearn.analysis.known_payoffs import as_table, is_enumerable
from eqlearn.analysis.swaps import swap_deviations
from eqlearn.analysis.zero_sum import is_zero_sum
from eqlearn.certificates.audit import GapBound
from eqlearn.core.archive import CHECKPOINT_SECONDS, File
from eqlearn.core.arrays import Floats, Seed
from eqlearn.core.checks import risk_of
from eqlearn.core.errors import InputError
from eqlearn.core.progress import Progress
from eqlearn.feedback.delays import DelaysLike
from eqlearn.games.base import Game
from eqlearn.learners.base import LearnersLike
from eqlearn.queries.opening import QueryJob
from eqlearn.queries.samples import Samples, as_samples
from eqlearn.queries.workers import ExecutorLike, Workers
from eqlearn.search.correlated import WIDE_AIM, by_queries, require_finite_actions, simulated_proposals
from eqlearn.search.loop import Proposal, rounded, search
from eqlearn.search.proposers.known_table import solved_table
from eqlearn.search.proposers.learners import LazyPlay
from eqlearn.search.proposers.logged import from_log
from eqlearn.search.proposers.rewards import Pursuit
from eqlearn.search.proposers.subgames import has_many_actions
from eqlearn.search.request import given_targets, joint_fields, query_limit
from eqlearn.search.results import ApproximateCe
from eqlearn.search.stakes.known import known_targets


def approximate_ce(
    game: Game,
    epsilon: float | Sequence[float] | Floats | None = None,
    confidence: float = 0.95,
    max_queries: int | None = None,
    delays: DelaysLike = 1,
    rng: Seed = None,
    *,
    learners: LearnersLike = None,
    prefer_welfare: bool = False,
    progress: Progress = None,
    samples: Samples | None = None,
    executor: ExecutorLike | None = None,
    in_flight: int | None = None,
    retries: int | None = None,
    timeout: float | None = None,
    checkpoint: File | None = None,
    checkpoint_every: float = CHECKPOINT_SECONDS,
) -> ApproximateCe:
    """Find a distribution whose advice no player can better by more than `epsilon`, and prove it.

    A player may replace each recommended action with another, so the gap is the swap regret. It is exact for
    a known game or a deterministic simulator. A noisy simulator or a log gets a bound.

    Parameters
    ----------
    game
        Any game with finitely many actions.
    epsilon, confidence, max_queries, rng, progress, samples
        As in `approximate_cce`.
    delays, learners
        They govern only the opening play in a large simulator, as learners do not reach a CE by themselves.
    prefer_welfare
        Search on for a CE with a higher sum of payoffs. A table gets the highest.
    executor, in_flight, retries, timeout, checkpoint, checkpoint_every
        As in `approximate_cce`.

    Returns
    -------
    ApproximateCe
        If `max_queries` ran out, the best distribution with its bound and `certified=False`.

    Examples
    --------
    >>> import eqlearn as eq
    >>> chicken = eq.FiniteGame([[[6, 2], [7, 0]], [[6, 7], [2, 0]]])
    >>> eq.approximate_ce(chicken).payoffs.round(2).tolist()
    [5.25, 5.25]
    """
    finite = require_finite_actions(game, "a correlated equilibrium")
    given, risk = given_targets(epsilon, game.players), risk_of(confidence)
    deviations = swap_deviations(finite.shape)
    if prefer_welfare and game.empirical:
        raise InputError("prefer_welfare needs a simulator; for the means of a complete log, use solve_ce")
    workers, store = Workers(executor, in_flight, retries, timeout), as_samples(samples, checkpoint, game)
    # With many actions, one program over all swaps is far slower than generating the few that matter.
    listed = not (game.simulated or game.empirical) and is_enumerable(finite)
    # A Nash equilibrium is a quick way for `solve_ce` in a zero-sum table.
    listed = listed and (prefer_welfare or not has_many_actions(deviations) or is_zero_sum(as_table(game)))
    queried, limit = (game, query_limit(game, max_queries)) if listed else by_queries(finite, max_queries)

    def work(job: QueryJob) -> ApproximateCe:
        play = LazyPlay(job, learners, delays)
        proposals: Iterable[Proposal]
        if game.empirical:
            proposals = from_log(game, deviations, known_targets(game) if given is None else given, risk)
        elif listed:
            proposals = [
                Proposal(
                    solved_table(as_table(game), deviations), known_targets(game) if given is None else given
                )
            ]
        elif prefer_welfare:
            proposals = simulated_proposals(job, deviations, play, given, Pursuit(), WIDE_AIM)
        else:
            proposals = simulated_proposals(
                job, deviations, play, given, search=partial(_search_part, risk=risk)
            )
        bound = search(rounded(job, proposals, given is None), risk, job.budget)
        return ApproximateCe(observed_delays=play.observed_delays(), **joint_fields(job, bound, risk))

    return QueryJob(queried, limit, rng, progress, workers, store, checkpoint_every).run(work)


def _search_part(job: QueryJob, targets: Floats, risk: float) -> GapBound:
    swaps, again = swap_deviations(job.game.sizes), partial(_search_part, risk=risk)
    return search(
        simulated_proposals(job, swaps, LazyPlay(job, None, 1), targets, search=again), risk, job.budget
    )

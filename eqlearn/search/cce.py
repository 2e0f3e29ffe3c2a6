"""An approximate CCE, with a bound on its gap."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from eqlearn.certificates.audit import GapBound
from eqlearn.certificates.pilot import measure_noise
from eqlearn.certificates.summed import single_profile
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.archive import CHECKPOINT_SECONDS, File
from eqlearn.core.arrays import Floats, Seed
from eqlearn.core.checks import risk_of
from eqlearn.core.errors import InputError
from eqlearn.core.progress import Progress
from eqlearn.feedback.delays import DelaysLike, leaves_delays_open
from eqlearn.games.base import Game
from eqlearn.games.roles import Seating
from eqlearn.learners.base import LearnersLike
from eqlearn.queries.memo import MemoSource
from eqlearn.queries.opening import QueryJob
from eqlearn.queries.samples import Samples, as_samples
from eqlearn.queries.workers import ExecutorLike, Workers
from eqlearn.search.loop import Proposal, rounded, search
from eqlearn.search.proposers.exact_cce import exact_cce
from eqlearn.search.proposers.known_cce import known_cce, records_of_play
from eqlearn.search.proposers.learners import LazyPlay
from eqlearn.search.proposers.logged import from_log
from eqlearn.search.proposers.noisy_cce import noisy_cce
from eqlearn.search.proposers.paired_cce import PairedProposer
from eqlearn.search.proposers.penalties import beside_penalties
from eqlearn.search.proposers.rewards import Pursuit
from eqlearn.search.request import (
    given_targets,
    joint_fields,
    query_limit,
    require_equilibria,
)
from eqlearn.search.results import ApproximateCce
from eqlearn.search.stakes.known import known_targets
from eqlearn.search.stakes.simulated import noisy_targets
from eqlearn.search.symmetric_cce import can_share_mixes, shared_mixes, symmetrised


def approximate_cce(
    game: Game,
    epsilon: float | Sequence[float] | Floats | None = None,
    confidence: float = 0.95,
    max_queries: int | None = None,
    delays: DelaysLike = 1,
    rng: Seed = None,
    *,
    learners: LearnersLike = None,
    refine: bool = True,
    prefer_welfare: bool = False,
    progress: Progress = None,
    samples: Samples | None = None,
    executor: ExecutorLike | None = None,
    in_flight: int | None = None,
    retries: int | None = None,
    timeout: float | None = None,
    checkpoint: File | None = None,
    checkpoint_every: float = CHECKPOINT_SECONDS,
    device: str = "cpu",
) -> ApproximateCce:
    """Find a distribution from which no player gains more than `epsilon` by deviating, and prove it.

    A known game gets an exact coarse correlated equilibrium (CCE), and a deterministic simulator a sparse one
    whose gap is exact. In a noisy simulator, a short pilot picks the method, and the bound holds with
    probability `confidence`. A log is bounded from its observations, and a continuous game by concavity.

    Parameters
    ----------
    game
        Any game but an adversary or a Bayesian one.
    epsilon
        One target for all, or one for each player. By default, 1% of each player's stake near the
        equilibrium, whatever the bounds. A deterministic simulator or a known table is then solved exactly.
    confidence
        The probability with which the bound of a noisy simulator holds.
    max_queries
        Only a retry in the last batch can exceed it.
        By default 1e6 for a deterministic simulator, 1e7 for any other game that calls a
        function, and 1e8 for a known game.
    delays, learners
        As in `simulate`. Giving either makes those learners open the search.
    rng
        A seed or a Generator.
    refine
        False keeps to pure bandit play: the result is the learners' own record, which other queries only
        measure.
    prefer_welfare
        For a deterministic simulator: search on for a CCE with a higher sum of payoffs.
    progress
        By default, shown at a terminal and in a notebook. True, False, or a function(done, total) to call.
    samples
        What a simulator has answered before. They guide the search, and new answers are added to them. Under
        the same `version` they also count towards the bound.
    executor, in_flight, retries, timeout
        As in `simulate`. Every sample that is asked for is waited for, so the bound holds as it is.
    checkpoint, checkpoint_every
        `checkpoint=path` stands for `samples=Samples(path)`. The file is written within so many seconds.
    device
        As in `simulate`. Only one replica plays here, so a GPU gives no speed.

    Returns
    -------
    ApproximateCce
        If `max_queries` ran out, the best distribution with its bound and `certified=False`.

    Examples
    --------
    >>> import eqlearn as eq
    >>> def contest(efforts, rng):
    ...     luck = efforts + 4 * rng.random(3)
    ...     return (luck == luck.max()) - efforts / 5
    >>> eq.approximate_cce(eq.SimulatorGame(contest, [5] * 3, bounds=(-1, 1)), 0.1, rng=0).certified
    True
    """
    require_equilibria(game)
    given, risk = given_targets(epsilon, game.players), risk_of(confidence)
    seating = Seating.of(game)
    if given is not None and not seating.treats_alike(list(given)):
        raise InputError("players who share a role play alike, so they need the same epsilon")
    sampled = game.simulated and game.discrete
    if prefer_welfare and not (refine and sampled and game.deterministic):
        raise InputError(
            "prefer_welfare needs refine=True and a deterministic simulator; use solve_cce for a known game, "
            "and equilibrium_range for a noisy one"
        )
    workers, store = Workers(executor, in_flight, retries, timeout), as_samples(samples, checkpoint, game)

    own_learners = not refine or learners is not None or not leaves_delays_open(delays)

    def work(job: QueryJob) -> ApproximateCce:
        play = LazyPlay(job, learners, delays, device, wants=not refine)
        if not game.discrete:
            from eqlearn.search.continuous import continuous_cce

            return continuous_cce(job, given, risk, play, own_learners)
        if sampled:
            proposals = _simulated(job, play, given, risk, refine, own_learners, prefer_welfare)
        else:
            proposals = _known(job, play, given, risk, own_learners)
        bound = search(rounded(job, proposals, given is None), risk, job.budget)
        if refine and not game.empirical:
            bound = symmetrised(seating, bound)
        return ApproximateCce(observed_delays=play.observed_delays(), **joint_fields(job, bound, risk))

    return QueryJob(
        game, query_limit(game, max_queries), rng, progress, workers, store, checkpoint_every
    ).run(work)


def _known(
    job: QueryJob, play: LazyPlay, given: Floats | None, risk: float, own_learners: bool
) -> Iterable[Proposal]:
    game, targets = job.game, known_targets(job.game) if given is None else given
    if game.empirical:
        played = (
            search(records_of_play(job, play(), targets), risk, job.budget).play if own_learners else None
        )
        return from_log(game, Deviations.fixed_actions(game.sizes), targets, risk, played=played)
    return (
        records_of_play(job, play(), targets)
        if own_learners
        else known_cce(job, play, targets, given is None)
    )


def _simulated(
    job: QueryJob,
    play: LazyPlay,
    given: Floats | None,
    risk: float,
    refine: bool,
    own_learners: bool,
    welfare: bool,
) -> Iterable[Proposal]:
    game, source, deviations = job.game, job.source, Deviations.fixed_actions(job.game.sizes)
    if not deviations.moves:
        yield Proposal(single_profile(source, deviations), np.zeros(game.players) if given is None else given)
        return
    if refine and isinstance(source, MemoSource) and deviations.moves < source.remaining:
        yield from exact_cce(source, deviations, play, given, Pursuit() if welfare else None)
        return
    noise = measure_noise(source)
    play.scale, targets = noise.scale, noisy_targets(source, noise) if given is None else given
    if refine and not (game.deterministic or own_learners):
        yield from beside_penalties(job, deviations, noise, targets, partial(_search_part, risk=risk))
    if (
        refine
        and not (game.deterministic or own_learners or noise.cancels)
        and can_share_mixes(Seating.of(game))
    ):
        yield from shared_mixes(source, noise, targets)
    if refine and not game.deterministic:
        yield from noisy_cce(source, deviations, noise, targets, risk, play, own_learners)
    else:
        yield from PairedProposer(source, deviations, noise, play(), targets, risk, refine)


def _search_part(job: QueryJob, targets: Floats, risk: float) -> GapBound:
    proposals = _simulated(job, LazyPlay(job, None, 1), targets, risk, True, False, False)
    return symmetrised(Seating.of(job.game), search(proposals, risk, job.budget))

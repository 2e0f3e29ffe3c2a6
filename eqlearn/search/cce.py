"""An approximate CCE, with a bound on its gap."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import cast

import numpy as np

from eqlearn.certificates.surveys import Surveyor
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.archive import CHECKPOINT_SECONDS, File
from eqlearn.core.arrays import Floats, Seed, frozen
from eqlearn.core.checks import risk_of
from eqlearn.core.errors import InputError
from eqlearn.core.progress import Progress
from eqlearn.distributions import JointDistribution
from eqlearn.feedback.delays import DelaysLike
from eqlearn.games.base import Game
from eqlearn.learners.base import LearnersLike
from eqlearn.point_clouds import PointCloud
from eqlearn.queries.memo import MemoSource
from eqlearn.queries.opening import QueryJob
from eqlearn.queries.samples import Samples, as_samples
from eqlearn.queries.workers import ExecutorLike, Workers
from eqlearn.search.continuous import continuous_cce
from eqlearn.search.loop import Proposal, search
from eqlearn.search.proposers.columns import MAX_DEVIATIONS
from eqlearn.search.proposers.exact_cce import exact_cce
from eqlearn.search.proposers.known_cce import records_of_play
from eqlearn.search.proposers.learners import BanditPlay
from eqlearn.search.proposers.logged import from_log
from eqlearn.search.proposers.noisy_cce import PairedProposer
from eqlearn.search.request import (
    DEFAULT_SHARE,
    given_targets,
    query_limit,
    require_equilibria,
    result_fields,
)
from eqlearn.search.results import ApproximateCce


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

    Bandit learners play first. The gap of a known game is then worked out exactly. For a simulator, the
    profiles are reweighted and added to, and the result is certified with fresh samples; if the simulator
    is deterministic, the CCE is sparse and its gap exact. If `max_queries` runs out first, the best
    distribution is returned with its bound and `certified=False`.

    Parameters
    ----------
    epsilon
        One target for all, or one for each player. By default 1% of each player's payoff range, and then
        a deterministic simulator goes on to a gap of 0, up to rounding.
    confidence
        The probability with which the bound of a noisy simulator holds.
    max_queries
        Never exceeded. By default 1e6 for a deterministic simulator, 1e7 for any other game that calls a
        function, and 1e8 for a known game.
    delays, learners
        As in `simulate`. They govern the play, not the queries that refine and certify.
    refine
        False keeps to pure bandit play: the result is the learners' own record.
    prefer_welfare
        For a deterministic simulator: search on for a CCE with a higher sum of payoffs.
    samples
        What a simulator has answered before. They guide the search, and new answers are added to them.
    checkpoint, checkpoint_every
        `checkpoint=path` stands for `samples=Samples(path)`. The file is written within so many seconds.
    executor, in_flight, retries, timeout
        As in `simulate`. Every sample that is asked for is waited for, so the bound holds as it is.
    device
        As in `simulate`. Only one replica plays here, so a GPU gives no speed.

    Examples
    --------
    >>> import eqlearn as eq
    >>> def contest(efforts, rng):
    ...     luck = efforts + 4 * rng.random(3)
    ...     return (luck == luck.max()) - efforts / 5
    >>> approximate_cce(eq.SimulatorGame(contest, [5] * 3, bounds=(-1, 1)), 0.1, rng=0).certified
    True
    """
    require_equilibria(game)
    given, risk = given_targets(epsilon, game.players), risk_of(confidence)
    sampled = game.simulated and game.discrete
    refine = refine and (not sampled or sum(game.sizes) <= MAX_DEVIATIONS)
    if prefer_welfare and not (refine and sampled and game.deterministic):
        raise InputError(
            f"prefer_welfare needs refine=True and a deterministic simulator with at most {MAX_DEVIATIONS:,} "
            "actions in all; for a known game, use solve_cce"
        )
    workers, store = Workers(executor, in_flight, retries, timeout), as_samples(samples, checkpoint, game)

    def work(job: QueryJob) -> ApproximateCce:
        if not game.discrete:
            their_record = not refine or learners is not None or not (isinstance(delays, int) and delays == 1)
            return continuous_cce(
                job, given, risk, partial(BanditPlay, job, learners, delays, device), their_record
            )
        targets = DEFAULT_SHARE * game.ranges if given is None else given
        fitted = game.empirical and refine and learners is None and isinstance(delays, int) and delays == 1
        play = None if fitted else BanditPlay(job, learners, delays, device)
        proposals: Iterable[Proposal] = []
        if play and sampled:
            proposals = _simulated(job, play, given, risk, refine, prefer_welfare)
        elif play:
            proposals = records_of_play(job, play, targets)
        if game.empirical:
            played = search(proposals, risk, job.budget).play if play else None
            proposals = from_log(game, Deviations.fixed_actions(game.sizes), targets, risk, played=played)
        bound = search(proposals, risk, job.budget)
        return ApproximateCce(
            distribution=cast("JointDistribution | PointCloud", bound.play),
            epsilon=frozen(bound.targets),
            observed_delays=play.match.observed_delays() if play else None,
            **result_fields(job, bound, risk),
        )

    return QueryJob(
        game, query_limit(game, max_queries), rng, progress, workers, store, checkpoint_every
    ).run(work)


def _simulated(
    job: QueryJob, play: BanditPlay, given: Floats | None, risk: float, refine: bool, welfare: bool
) -> Iterable[Proposal]:
    game, source = job.game, job.source
    targets = DEFAULT_SHARE * game.ranges if given is None else given
    surveyor = Surveyor(source, Deviations.fixed_actions(game.sizes))
    if refine and isinstance(source, MemoSource) and surveyor.full_cost <= source.remaining:
        enough = np.zeros(game.players) if given is None else given
        guesses = np.zeros((0, game.players), np.int64)
        yield from exact_cce(source, surveyor, play, targets, enough, welfare, guesses)
    else:
        yield from PairedProposer(surveyor, play, targets, risk, refine)

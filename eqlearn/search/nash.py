"""An approximate Nash equilibrium of a zero-sum game, with a bound on its duality gap."""

import math
from collections.abc import Iterator

import numpy as np

from eqlearn.analysis.zero_sum import require_zero_sum
from eqlearn.certificates.audit import GapBound
from eqlearn.certificates.surveys import Surveyor
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.archive import CHECKPOINT_SECONDS, File
from eqlearn.core.arrays import Seed, frozen
from eqlearn.core.checks import positive_number, risk_of
from eqlearn.core.errors import InputError
from eqlearn.core.progress import Progress
from eqlearn.feedback.composite import Composite
from eqlearn.feedback.delays import Constant, DelaysLike, Listed, for_players
from eqlearn.games.base import Game
from eqlearn.learners.base import LearnersLike
from eqlearn.queries.memo import MemoSource
from eqlearn.queries.opening import QueryJob
from eqlearn.queries.samples import Samples, as_samples
from eqlearn.queries.workers import ExecutorLike, Workers
from eqlearn.search.constant_sum import SumWatcher
from eqlearn.search.continuous import continuous_nash
from eqlearn.search.history import Logbook, Look, NashHistory
from eqlearn.search.loop import Proposal, search
from eqlearn.search.proposers.double_oracle import double_oracle
from eqlearn.search.proposers.known_nash import known_strategies
from eqlearn.search.proposers.learners import BanditPlay
from eqlearn.search.proposers.logged import from_log
from eqlearn.search.proposers.simulated_nash import played_strategies, tabulated
from eqlearn.search.request import (
    DEFAULT_SHARE,
    KNOWN_GAME_QUERIES,
    query_limit,
    require_equilibria,
    result_fields,
)
from eqlearn.search.results import ApproximateNash

_VARYING_DELAY_ROUNDS = 10**7
"""Under d_t = t, ten times as many would keep gigabytes of feedback waiting."""


def approximate_nash(
    game: Game,
    epsilon: float | None = None,
    confidence: float = 0.95,
    max_queries: int | None = None,
    delays: DelaysLike | None = None,
    rng: Seed = None,
    *,
    learners: LearnersLike = None,
    bandit: bool = False,
    progress: Progress = None,
    samples: Samples | None = None,
    executor: ExecutorLike | None = None,
    in_flight: int | None = None,
    retries: int | None = None,
    timeout: float | None = None,
    checkpoint: File | None = None,
    checkpoint_every: float = CHECKPOINT_SECONDS,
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
    samples, checkpoint, checkpoint_every, executor, in_flight, retries, timeout
        As in `approximate_cce`.

    Examples
    --------
    >>> import eqlearn as eq
    >>> found = approximate_nash(eq.FiniteGame.zero_sum([[3, -1], [-1, 1]]), 1e-6)
    >>> found.certified, found.strategies[0].round(3)
    (True, array([0.333, 0.667]))
    """
    require_equilibria(game)
    sampled = game.simulated and game.discrete
    if game.discrete and not (sampled or game.empirical):
        require_zero_sum(game)
    elif game.discrete and game.players < 2:
        raise InputError("a zero-sum game needs at least two players; for one, use approximate_cce")
    target = _default_target(game) if epsilon is None else positive_number(epsilon, "epsilon")
    risk, limit, log = risk_of(confidence), query_limit(game, max_queries), Logbook()
    if max_queries is None and delays is not None and not sampled:
        limit = min(limit, _default_rounds(delays, game.players))
    workers, store = Workers(executor, in_flight, retries, timeout), as_samples(samples, checkpoint, game)

    def asked_play(job: QueryJob) -> BanditPlay | None:
        asked = bandit or delays is not None or learners is not None
        return BanditPlay(job, learners, 1 if delays is None else delays, restart=False) if asked else None

    def work(job: QueryJob) -> GapBound:
        play = asked_play(job)
        if sampled:
            return _search_simulator(job, play, target, risk, log)
        if game.empirical:
            return _search_log(job, play, target, risk, log)
        return search(known_strategies(job, play, target, log), risk, job.budget)

    job = QueryJob(game, limit, rng, progress, workers, store, checkpoint_every)
    if not game.discrete:
        given = None if epsilon is None else target
        return job.run(lambda job: continuous_nash(job, game, given, risk, asked_play(job)))
    bound = job.run(work)
    fields = result_fields(job, bound, risk)
    assert isinstance(bound.play, list)
    return ApproximateNash(
        strategies=[frozen(strategy.copy()) for strategy in bound.play],
        value=float(fields["payoffs"][0]),
        epsilon=float(bound.targets[0]),
        method=log.method,
        history=NashHistory.of(log.looks),
        game=game,
        **fields,
    )


def _search_log(job: QueryJob, play: BanditPlay | None, target: float, risk: float, log: Logbook) -> GapBound:
    deviations, played = Deviations.fixed_actions(job.game.sizes).summed(), None
    log.method = "fitting the observations"
    if play:
        require_zero_sum(job.game)
        played = search(known_strategies(job, play, target, log), risk, job.budget).play
    bound = search(from_log(job.game, deviations, np.array([target]), risk, True, played), risk, job.budget)
    assert isinstance(bound.play, list)
    log.looks = log.looks or [Look(0, bound.play, gap=bound.upper)]
    return bound


def _search_simulator(
    job: QueryJob, play: BanditPlay | None, target: float, risk: float, log: Logbook
) -> GapBound:
    watcher = SumWatcher(job.source)
    watcher.probe()

    def audited(bound: GapBound) -> None:
        """A bound enters the history once its audit is paid for."""
        watcher.require_constant_sum()
        if job.budget.spent > log.looks[-1].queries:
            log.looks.append(log.looks[-1])
        log.amend(queries=job.budget.spent, strategies=bound.play, gap=bound.upper)

    bound = search(_simulated(job, play, target, log), risk, job.budget, audited)
    job.source.spot_check()
    return bound


def _simulated(job: QueryJob, play: BanditPlay | None, target: float, log: Logbook) -> Iterator[Proposal]:
    game, source, targets = job.game, job.source, np.array([target])
    surveyor = Surveyor(source, Deviations.fixed_actions(game.sizes).summed())
    actions, cells = sum(game.sizes), math.prod(game.sizes)
    if play is None and game.players == 2:
        if isinstance(source, MemoSource) and min(actions, cells) <= source.remaining:
            return double_oracle(source, targets, log)
        if cells <= min(source.remaining / 6, 2**18):
            return tabulated(surveyor, targets, log)
    return played_strategies(surveyor, play or BanditPlay(job, None, 1), targets, log)


def _default_target(game: Game) -> float:
    return DEFAULT_SHARE * float(min(game.ranges[game.ranges > 0], default=1))


def _default_rounds(delays: DelaysLike, players: int) -> int:
    """The longest play that suits these delays. It ends with an array of them."""
    varying = [own for own in for_players(delays, players) if not isinstance(own, Constant | Composite)]
    ends = (len(own.delays) if isinstance(own, Listed) else _VARYING_DELAY_ROUNDS for own in varying)
    return max(min(ends, default=KNOWN_GAME_QUERIES), 1)

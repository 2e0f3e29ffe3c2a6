"""An approximate Nash equilibrium, with a bound on what the players gain by deviating."""

from collections.abc import Iterator
from functools import partial
from typing import cast

import numpy as np

from eqlearn.analysis.mean_results import is_opposed
from eqlearn.analysis.zero_sum import is_zero_sum
from eqlearn.certificates.audit import GapBound
from eqlearn.certificates.choice import has_small_table, table_design
from eqlearn.certificates.nash_record import NashRecord
from eqlearn.certificates.pilot import measure_noise
from eqlearn.certificates.play_record import PlayRecord
from eqlearn.certificates.summed import single_profile
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.archive import CHECKPOINT_SECONDS, File
from eqlearn.core.arrays import Floats, Seed, frozen
from eqlearn.core.checks import positive_number, risk_of
from eqlearn.core.errors import InputError
from eqlearn.core.memory import require_memory
from eqlearn.core.progress import Progress
from eqlearn.feedback.composite import Composite
from eqlearn.feedback.delays import Constant, DelaysLike, Listed, for_players
from eqlearn.games.base import Game
from eqlearn.games.bayesian import is_bayesian
from eqlearn.games.roles import Seating
from eqlearn.learners.base import LearnersLike
from eqlearn.queries.empirical import EmpiricalGame
from eqlearn.queries.memo import MemoSource
from eqlearn.queries.opening import QueryJob
from eqlearn.queries.samples import Samples, as_samples
from eqlearn.queries.workers import ExecutorLike, Workers
from eqlearn.search.constant_sum import SumWatcher
from eqlearn.search.exact_nash import exact_equilibria
from eqlearn.search.general_sum import bayes_nash, sampled_mixes
from eqlearn.search.history import SUMMED_GAINS, Logbook, Look, NashHistory
from eqlearn.search.loop import Proposal, rounded, search
from eqlearn.search.proposers.general_nash import WORK, averaged_by_role, solved_strategies
from eqlearn.search.proposers.known_nash import known_strategies
from eqlearn.search.proposers.learners import BanditPlay, LazyPlay
from eqlearn.search.proposers.logged import from_log
from eqlearn.search.proposers.paired_audit import PairedAudit
from eqlearn.search.proposers.penalties import beside_penalties
from eqlearn.search.proposers.simulated_nash import played_strategies
from eqlearn.search.proposers.table import TableProposer
from eqlearn.search.request import KNOWN_GAME_QUERIES, query_limit, require_equilibria, result_fields
from eqlearn.search.results import ApproximateNash
from eqlearn.search.stakes.known import known_targets, zero_sum_target
from eqlearn.search.stakes.simulated import noisy_targets
from eqlearn.search.targets import summed_target

_VARYING_DELAY_ROUNDS = 10**7
"""Under d_t = t, ten times as many would keep gigabytes of feedback waiting."""
_BYTES_PER_PAYOFF = 64
"""In a survey of all deviations from one profile, with the copies that storing it makes."""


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
    """Find strategies at which the best gains, of one player in each role, add up to at most `epsilon`.

    Without roles each player is one. A known zero-sum game counts all: its duality gap. Those who share a
    role get the same strategy. In a `BayesianGame` gains are ex ante, and a strategy has a row for each type.

    The method follows from the game. If that is not zero-sum, the search restarts from new points, and it may
    fail.

    Parameters
    ----------
    game
        Any game but an adversary. A continuous one must be monotone.
    epsilon
        By default, 1% of the least stake of a player near the equilibrium, whatever the bounds. For a
        deterministic simulator, or a known game without bandit play, it is 0 up to rounding.
    confidence
        The probability with which the bound of a noisy simulator holds.
    max_queries
        Only a retry in the last batch can exceed it.
        By default 1e6 for a deterministic simulator, 1e7 for any other game that calls a
        function, and 3e7 for a Bayesian game. A known game gets 1e8 rounds; 1e7 if its delays vary, and 1e6
        if it is not zero-sum.
    delays, learners
        As in `simulate`. Giving either asks for bandit play.
    rng
        A seed or a Generator.
    bandit
        Let learners play who hear only their own payoffs, and return their ergodic averages.
    progress
        By default, shown at a terminal and in a notebook. True, False, or a function(done, total) to call.
    samples, checkpoint, checkpoint_every, executor, in_flight, retries, timeout
        As in `approximate_cce`.

    Returns
    -------
    ApproximateNash
        If the search failed or `max_queries` ran out, the best strategies with their bound and
        `certified=False`.

    Examples
    --------
    >>> import eqlearn as eq
    >>> found = eq.approximate_nash(eq.FiniteGame.zero_sum([[3, -1], [-1, 1]]), 1e-6)
    >>> found.certified, found.strategies[0].round(3)
    (True, array([0.333, 0.667]))
    """
    require_equilibria(game, types=True)
    sampled = game.simulated and game.discrete
    general = game.discrete and not (sampled or game.empirical or is_zero_sum(game))
    given = None if epsilon is None else positive_number(epsilon, "epsilon")
    bandit = bandit or delays is not None or learners is not None
    risk, limit, log = risk_of(confidence), query_limit(game, max_queries), Logbook()
    if max_queries is None and delays is not None and not sampled:
        limit = min(limit, _default_rounds(delays, game.players))
    elif max_queries is None and general and not bandit:
        limit = WORK
    if bandit and game.bayesian:
        raise InputError("for bandit play in a Bayesian game use simulate, and certify its strategies")
    workers, store = Workers(executor, in_flight, retries, timeout), as_samples(samples, checkpoint, game)

    def lazy_play(job: QueryJob) -> LazyPlay:
        return LazyPlay(job, learners, 1 if delays is None else delays, restart=False, wants=bandit)

    def known_search(proposals: Iterator[Proposal], job: QueryJob) -> GapBound:
        return search(rounded(job, proposals, not given), risk, job.budget)

    def work(job: QueryJob) -> GapBound:
        if is_bayesian(game):
            return _logged_search(bayes_nash(game, job.source, given, log), job, risk, log)
        play = lazy_play(job)
        if sampled:
            proposals = _simulated(job, play, bandit, given, risk, log)
            return _logged_search(rounded(job, proposals, not given), job, risk, log)
        if general and not bandit:
            return known_search(solved_strategies(job, given, log), job)
        learnt = bandit or game.empirical
        target = given or (summed_target(known_targets(game)) if learnt else zero_sum_target(game))
        if game.empirical:
            return _search_log(job, play() if bandit else None, target, risk, log)
        proposals = known_strategies(job, play() if bandit else None, target, log)
        return known_search(averaged_by_role(game, proposals, zero_sum=not general), job)

    job = QueryJob(game, limit, rng, progress, workers, store, checkpoint_every)
    if not game.discrete:
        from eqlearn.search.continuous import continuous_nash

        return job.run(
            lambda job: continuous_nash(job, game, given, risk, lazy_play(job)() if bandit else None)
        )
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
        gap_name=SUMMED_GAINS if general or game.bayesian or (sampled and game.roles) else log.gap_name,
        **fields,
    )


def _search_log(job: QueryJob, play: BanditPlay | None, target: float, risk: float, log: Logbook) -> GapBound:
    game, played = cast("EmpiricalGame", job.game), None
    seating = Seating.apart(game) if (zero_sum := is_opposed(game)) else Seating.of(game)
    deviations, log.method = (
        Deviations.by_role(game.sizes, seating.firsts).summed(),
        "fitting the observations",
    )
    if not zero_sum:
        log.gap_name = SUMMED_GAINS
    if play:
        proposals = averaged_by_role(game, known_strategies(job, play, target, log), zero_sum=zero_sum)
        played = search(proposals, risk, job.budget).play
    bound = search(from_log(game, deviations, np.array([target]), risk, True, played), risk, job.budget)
    assert isinstance(bound.play, list)
    log.looks = log.looks or [Look(len(game.samples), bound.play, gap=bound.upper)]
    return bound


def _logged_search(proposals: Iterator[Proposal], job: QueryJob, risk: float, log: Logbook) -> GapBound:
    methods: dict[int, str] = {}

    def audited(bound: GapBound) -> None:
        """A bound enters the history once its audit is paid for."""
        assert isinstance(bound.play, list)
        methods[id(bound)] = log.method
        if not log.looks or job.budget.spent > log.looks[-1].queries:
            log.looks.append(log.looks[-1] if log.looks else Look(0, bound.play))
        log.amend(queries=job.budget.spent, strategies=bound.play, gap=bound.upper)

    bound = search(proposals, risk, job.budget, audited)
    log.method = methods[id(bound)]  # A later method may have done worse.
    job.source.spot_check()
    return bound


def _simulated(
    job: QueryJob, play: LazyPlay, bandit: bool, given: float | None, risk: float, log: Logbook
) -> Iterator[Proposal]:
    """Methods for two opposed players come first, for as long as the payoffs seem to have a constant sum."""
    game, source = job.game, job.source
    seating = Seating.apart(game) if bandit else Seating.of(game)
    deviations = Deviations.by_role(game.sizes, seating.firsts).summed()
    if not deviations.moves:
        whole = Deviations.fixed_actions(game.sizes).summed()
        yield Proposal(single_profile(source, whole, product=True), np.array([given or 0]))
        return
    watcher = SumWatcher(source) if game.players == 2 and not (bandit or seating.shared) else None
    exact = isinstance(source, MemoSource) and not bandit
    if exact and (yield from exact_equilibria(cast(MemoSource, source), deviations, watcher, given, log)):
        return
    require_memory(
        _BYTES_PER_PAYOFF * deviations.count * game.players,
        f"sampling {deviations.count:,} deviations of {game.players:,} players",
        "use fewer actions, or give the players roles",
    )
    noise = measure_noise(source)
    play.scale, targets = noise.scale, np.array([given or summed_target(noisy_targets(source, noise))])
    if not (bandit or game.deterministic):
        for proposal in beside_penalties(
            job, deviations, noise, targets, partial(_search_part, risk=risk), True
        ):
            log.method = "a search beside the penalties"
            log.gap_name = log.gap_name if noise.constant_sum else SUMMED_GAINS
            yield proposal
    if watcher and not game.deterministic and watcher.looks_constant():
        if has_small_table(deviations):
            log.method = "a table of sample means"
            design = table_design(source, deviations, noise, noise.cancels and not source.game.batch_size)
            pairing = PairedAudit() if noise.cancels else None
            yield from watcher.while_constant(
                iter(TableProposer(design, targets, risk, True, noise.constant_sum, pairing))
            )
        elif noise.constant_sum:
            log.method = "play that certifies itself"
            record = PlayRecord(source, deviations, noise.scale, source.guidance())
            yield Proposal(NashRecord(record, targets[0]), targets)
    if not (watcher.looks_constant() if watcher else noise.constant_sum):
        log.gap_name = SUMMED_GAINS
    if bandit:
        yield from played_strategies(source, deviations, noise, play(), targets, log)
    else:
        yield from sampled_mixes(source, deviations, noise, targets, log)


def _search_part(job: QueryJob, targets: Floats, risk: float) -> GapBound:
    proposals = _simulated(job, LazyPlay(job, None, 1), False, float(targets[0]), risk, Logbook())
    return search(proposals, risk, job.budget)


def _default_rounds(delays: DelaysLike, players: int) -> int:
    """The longest play that suits these delays. It ends with an array of them."""
    varying = [own for own in for_players(delays, players) if not isinstance(own, Constant | Composite)]
    ends = (len(own.delays) if isinstance(own, Listed) else _VARYING_DELAY_ROUNDS for own in varying)
    return max(min(ends, default=KNOWN_GAME_QUERIES), 1)

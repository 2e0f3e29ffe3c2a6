"""A zero-sum game whose gap can be worked out or searched for: learn, and look from time to time."""

from collections.abc import Iterator
from contextlib import suppress
from functools import reduce, singledispatch
from itertools import chain
from typing import Any

import numpy as np

from eqlearn.analysis.gaps import nash_gap
from eqlearn.analysis.zero_sum import find_solution
from eqlearn.certificates.evidence import KnownGains
from eqlearn.core.arrays import Floats
from eqlearn.core.errors import InputError, SolverError, kind_of
from eqlearn.games.finite import FiniteGame
from eqlearn.games.polymatrix import PolymatrixGame
from eqlearn.queries.opening import QueryJob
from eqlearn.queries.source import BudgetSpentError
from eqlearn.search.history import Logbook, Look
from eqlearn.search.loop import Proposal
from eqlearn.search.proposers.dynamics import dynamics_for
from eqlearn.search.proposers.learners import BanditPlay

_MOST_ROUNDS = 100_000
"""With full information."""
_LEAST_STRIDE = 5
"""A look costs about as much as this many such rounds."""
_GROWTH = 1.25
_TIGHT_SHARE = 1e-8
"""For a target this small, as a share of the payoff range, a game goes straight to the solver."""

_Stage = tuple[list[Floats], list[Floats] | None]
"""Strategies, and iterates."""


def known_strategies(
    job: QueryJob, learners: BanditPlay | None, target: float, log: Logbook
) -> Iterator[Proposal]:
    """The averages of `learners`, or else the averages and iterates of dynamics with full information."""
    targets = np.array([target])
    growth = _GROWTH
    stages = _informed(job, growth, log) if learners is None else _bandit(job, learners, growth, log)
    if (
        learners is None
        and job.game.discrete
        and job.budget.limit > _MOST_ROUNDS
        and target <= _TIGHT_SHARE * job.game.ranges.max()
    ):
        stages = chain(_solved(job, log), stages)
    with suppress(BudgetSpentError):
        for strategies, iterates in stages:
            # The budget may end in the search for either gap, so each is recorded as it comes.
            log.looks.append(Look(job.budget.spent, strategies, iterates))
            gap, evidence = _measured(job, strategies)
            log.amend(gap=gap)
            if iterates is not None:
                iterate_gap, last = _measured(job, iterates)
                log.amend(iterate_gap=iterate_gap)
                if learners is None and iterate_gap < gap:
                    gap, evidence = iterate_gap, last
            yield Proposal(evidence, targets)
            if gap <= target:
                return


def _measured(job: QueryJob, strategies: list[Floats]) -> tuple[float, KnownGains]:
    game: Any = job.game
    gap, payoffs = nash_gap(game, strategies), mean_payoffs(game, strategies)
    return max(float(gap.per_player.sum()), 0.0), KnownGains.from_gap(
        game, strategies, gap, payoffs, summed=True
    )


def _strides(last: int, growth: float, least: int = 1) -> Iterator[int]:
    """Growing numbers of rounds that add up to `last`."""
    done = 0
    while done < last:
        yield (stride := min(max(int(done * (growth - 1)), least if done else 1), last - done))
        done += stride


def _bandit(job: QueryJob, learners: BanditPlay, growth: float, log: Logbook) -> Iterator[_Stage]:
    log.method = "bandit play"
    for stride in _strides(job.budget.limit, growth):
        if learners.can_play:
            learners.play(stride)
            yield learners.positions()


def _solved(job: QueryJob, log: Logbook) -> Iterator[_Stage]:
    job.budget.charge(1)  # As for any round with full information.
    with suppress(SolverError):
        solution, log.method = find_solution(job.game, False), "solve_zero_sum"
        yield solution.strategies, None


def _informed(job: QueryJob, growth: float, log: Logbook) -> Iterator[_Stage]:
    """After some rounds a solver is the quicker way on. A small budget keeps to the dynamics."""
    game, budget, dynamics = job.game, job.budget, dynamics_for(job.game)
    played, patience, log.method = 0, dynamics.patience, dynamics.name
    for stride in _strides(min(_MOST_ROUNDS, budget.limit), growth, _LEAST_STRIDE):
        budget.charge(stride)
        dynamics.advance(stride)
        budget.report()
        yield dynamics.positions()
        played += stride
        if played >= patience and budget.limit > _MOST_ROUNDS:
            with suppress(SolverError):
                solution, log.method = find_solution(game, False), f"{dynamics.name}, then solve_zero_sum"
                yield solution.strategies, None
                return
            patience = _MOST_ROUNDS + 1


@singledispatch
def mean_payoffs(game: Any, strategies: list[Floats]) -> Floats:
    """Each player's payoff under independent strategies."""
    raise InputError(
        f"a Nash equilibrium needs a payoff table, a network or a simulator, not {kind_of(game)}"
    )


@mean_payoffs.register
def _table_payoffs(game: FiniteGame, strategies: list[Floats]) -> Floats:
    return reduce(np.matmul, reversed(strategies), game.payoffs)


@mean_payoffs.register
def _network_payoffs(game: PolymatrixGame, strategies: list[Floats]) -> Floats:
    return game.mean_payoffs(strategies)

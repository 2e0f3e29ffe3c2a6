"""A zero-sum game whose gap can be worked out or searched for: learn, and look from time to time."""

from collections.abc import Iterator
from contextlib import suppress
from functools import reduce, singledispatch
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from eqlearn.analysis.gaps import Gap, nash_gap
from eqlearn.analysis.zero_sum import find_solution
from eqlearn.certificates.evidence import KnownGains
from eqlearn.core.arrays import Floats
from eqlearn.core.errors import InputError, SolverError, kind_of
from eqlearn.games.base import Game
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
    game = job.game
    stages = _informed(job, log) if learners is None else _bandit(job, learners, log)
    tight = target <= _TIGHT_SHARE * game.ranges.max()
    if learners is None and tight and job.budget.limit > _MOST_ROUNDS:
        stages = chain(_solved(job, log), stages)
    best: _Measured | None = None
    with suppress(BudgetSpentError):
        for strategies, iterates in stages:
            average, last = _measured(game, strategies), _measured(game, iterates) if iterates else None
            log.looks.append(
                Look(job.budget.spent, strategies, iterates, average.total, last.total if last else np.nan)
            )
            offers = average, last if learners is None else None, best
            best = min(filter(None, offers), key=lambda offer: offer.total)
            job.budget.note = f"gap at most {best.total:.3g}"
            if best.total <= target:
                break
    assert best, "a budget allows at least one round"
    payoffs = mean_payoffs(game, best.strategies)
    yield Proposal(
        KnownGains.from_gap(game, best.strategies, best.gap, payoffs, summed=True), np.array([target])
    )


class _Measured(NamedTuple):
    strategies: list[Floats]
    gap: Gap
    total: float


def _measured(game: Game, strategies: list[Floats]) -> _Measured:
    gap = nash_gap(game, strategies)
    return _Measured(strategies, gap, max(float(gap.per_player.sum()), 0.0))


def _strides(last: int, least: int = 1) -> Iterator[int]:
    """Growing numbers of rounds that add up to `last`."""
    done = 0
    while done < last:
        yield (stride := min(max(int(done * (_GROWTH - 1)), least if done else 1), last - done))
        done += stride


def _bandit(job: QueryJob, learners: BanditPlay, log: Logbook) -> Iterator[_Stage]:
    log.method = "bandit play"
    for stride in _strides(job.budget.limit):
        if learners.can_play:
            learners.play(stride)
            yield learners.positions()


def _solved(job: QueryJob, log: Logbook) -> Iterator[_Stage]:
    job.budget.charge(1)  # As for any round with full information.
    with suppress(SolverError):
        solution, log.method = find_solution(job.game, False), "solve_zero_sum"
        yield solution.strategies, None


def _informed(job: QueryJob, log: Logbook) -> Iterator[_Stage]:
    """After some rounds a solver is the quicker way on. A small budget keeps to the dynamics."""
    game, budget, dynamics = job.game, job.budget, dynamics_for(job.game)
    played, patience, log.method = 0, dynamics.patience, dynamics.name
    for stride in _strides(min(_MOST_ROUNDS, budget.limit), _LEAST_STRIDE):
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

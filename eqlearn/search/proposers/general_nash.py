"""Nash equilibria of known games that need not be zero-sum: attempts from many starts, measured exactly."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from eqlearn.analysis.gaps import nash_gap
from eqlearn.analysis.nash.attempts import QUICK_ROWS, attempts
from eqlearn.analysis.nash.replies import Replies, replies_of
from eqlearn.certificates.evidence import KnownGains
from eqlearn.certificates.rounding import EXACT_SHARE
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats, offsets
from eqlearn.games.base import ROUNDING, Game
from eqlearn.games.roles import Seating
from eqlearn.queries.opening import QueryJob
from eqlearn.queries.source import Budget, BudgetSpentError
from eqlearn.search.history import Logbook, Look
from eqlearn.search.loop import Proposal
from eqlearn.search.proposers.known_nash import mean_payoffs
from eqlearn.search.stakes.known import known_spreads
from eqlearn.search.targets import capped_spreads, exact_target, summed_target

MOST_ATTEMPTS = 60
WORK = 10**6
"""The default number of rounds. One shows what every action pays; the slopes take one for each action."""


class _Charged:
    """Replies that are paid for from a budget."""

    def __init__(self, replies: Replies, budget: Budget) -> None:
        self.seating, self._replies, self._budget = replies.seating, replies, budget

    def payoffs(self, mixes: Floats) -> Floats:
        self._budget.charge(1)
        return self._replies.payoffs(mixes)

    def slopes(self, mixes: Floats) -> Floats:
        self._budget.charge(len(mixes))
        self._budget.report()
        return self._replies.slopes(mixes)


def solved_strategies(job: QueryJob, given: float | None, log: Logbook) -> Iterator[Proposal]:
    """Offer the best mixes that the budget pays for. In a small game an attempt runs on to a gap of 0."""
    game, replies, log.method = job.game, replies_of(job.game), "uniform play"
    seating, (spreads, widest) = replies.seating, known_spreads(game)
    narrow = np.minimum(spreads, widest)
    target = given or summed_target(EXACT_SHARE * narrow)
    enough = min(ROUNDING * narrow.max(), target) if len(seating.owners) <= QUICK_ROWS else target

    def target_for(evidence: KnownGains) -> float:
        return given or exact_target(evidence, capped_spreads(evidence, spreads, widest))

    def measured(mixes: Floats) -> tuple[float, KnownGains]:
        evidence = _exact_gains(game, seating, mixes)
        log.looks.append(
            Look(max(job.budget.spent, 1), seating.strategies(mixes), gap=max(evidence.upper_gaps(0)[0], 0))
        )
        return log.looks[-1].gap, evidence

    least, best = measured(1 / np.array(seating.sizes)[seating.owners])
    with suppress(BudgetSpentError):
        for method, stages in islice(attempts(_Charged(replies, job.budget), job.rng), MOST_ATTEMPTS):
            while least > enough and (mixes := next(stages, None)) is not None:
                if (found := measured(mixes))[0] < least:
                    (least, best), log.method = found, method
            if least <= target_for(best):
                break
    yield Proposal(best, np.array([target_for(best)]))


def averaged_by_role(game: Game, proposals: Iterator[Proposal], zero_sum: bool) -> Iterator[Proposal]:
    """Give the players of each role the mean of their strategies.

    In a `zero_sum` game that adds nothing to the duality gap, which still counts every player.
    """
    seating = Seating.of(game)
    if not seating.shared:
        yield from proposals
        return
    counted = Seating.apart(game) if zero_sum else seating
    for evidence, targets, _ in proposals:
        assert isinstance(evidence.play, list)
        means = [
            np.mean([evidence.play[player] for player in members], axis=0) for members in seating.members
        ]
        yield Proposal(_exact_gains(game, counted, counted.mixes(seating.by_player(means))), targets)


def _exact_gains(game: Game, seating: Seating, mixes: Floats) -> KnownGains:
    """Gains come from `nash_gap`, which shares no code with the solver."""
    strategies, deviations = (
        seating.strategies(mixes),
        Deviations.by_role(game.sizes, seating.firsts).summed(),
    )
    gains = nash_gap(game, strategies).by_action
    assert gains is not None
    rows = offsets(game.sizes)[deviations.players] + deviations.actions
    return KnownGains(deviations, strategies, gains[rows], mean_payoffs(game, strategies))

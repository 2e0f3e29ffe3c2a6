"""Ever better strategies in a zero-sum simulator. Nothing here affects whether a certificate is valid."""

import math
from collections.abc import Iterator

import numpy as np

from eqlearn.analysis.matrices.minimax import minimax
from eqlearn.certificates.paired import PairedGains
from eqlearn.certificates.summed import summed_gains
from eqlearn.certificates.surveys import Surveyor
from eqlearn.core.arrays import Floats, Integers
from eqlearn.search.history import Logbook, Look
from eqlearn.search.loop import Proposal
from eqlearn.search.proposers.learners import BanditPlay

_LOOK_GROWTH = 0.25
_BATCH = 2**16
_SAMPLES_PER_NOISE = 25
"""For a target g, a table is worth this many times actions * variance / g^2 queries before an audit."""


def played_strategies(
    surveyor: Surveyor, learners: BanditPlay, targets: Floats, log: Logbook
) -> Iterator[Proposal]:
    """The learners' averages, each time that play has tripled. Half the budget stays for the audit."""
    source, log.method = surveyor.source, "bandit play"
    share = float(np.clip(targets[0] / surveyor.scales.max(), 1e-50, 1))
    wanted = min(0.05 / share**2, 1000) * surveyor.deviations.count
    while True:
        stop = learners.played + max(min(int(wanted) - learners.played, source.remaining // 2), 1)
        while learners.played < stop and learners.can_play:
            learners.play(min(_LOOK_GROWTH * learners.played, stop - learners.played))
            log.looks.append(Look(source.budget.spent, *learners.positions()))
        last = source.remaining < 4 * learners.played or 3 * learners.played > learners.match.horizon
        strategies = log.looks[-1].strategies
        evidence = summed_gains(surveyor, strategies) or PairedGains(surveyor, strategies)
        yield Proposal(evidence, targets, math.inf if last else 2 * learners.played)
        if last or source.remaining < 2 * surveyor.full_cost:
            return
        wanted = 3 * learners.played


def tabulated(surveyor: Surveyor, targets: Floats, log: Logbook) -> Iterator[Proposal]:
    """Equilibria of a table of sample means, which is sampled most where the last equilibrium plays."""
    source, game, log.method = surveyor.source, surveyor.game, "a table of sample means"
    share, shape = float(np.clip(targets[0] / surveyor.scales.max(), 1e-50, 1)), game.sizes
    counts, sums, squares = np.zeros((3, math.prod(shape)))

    def sample(cells: Integers) -> None:
        payoffs = source.ask(np.column_stack(np.unravel_index(cells, shape)))
        shares = (payoffs[:, 0] - game.bounds[0, 0]) / game.loss_units[0]
        for total, values in (counts, 1), (sums, shares), (squares, shares**2):
            np.add.at(total, cells, values)

    sample(np.tile(np.arange(len(counts)), 2))
    wanted = 0.0
    while True:
        table, spent = (sums / counts).reshape(shape), int(counts.sum())
        x, y = minimax(table)
        log.looks.append(Look(source.budget.spent, [x, y]))
        variance = (squares - sums**2 / counts).sum() / (counts - 1).sum()
        enough = max(wanted, _SAMPLES_PER_NOISE * sum(shape) * variance / share**2)
        if spent >= enough or source.remaining < 2 * spent:
            yield Proposal(
                PairedGains(surveyor, [x, y]),
                targets,
                math.inf if source.remaining < 4 * spent else 2 * spent,
            )
            if source.remaining < 2 * surveyor.full_cost:
                return
            wanted = enough = 3 * spent
        needs = (np.add.outer(x / len(y), y / len(x)) + 0.5 / table.size).ravel()
        more = max(min(spent, int(enough) + 1 - spent, source.remaining // 3), 1)
        for size in np.diff([*range(0, more, _BATCH), more]):
            sample(source.rng.choice(table.size, int(size), p=needs / needs.sum()))

"""Nash equilibria of a small table of sample means, which is sampled most around the latest one."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from eqlearn.analysis.nash.logit import best_gains, logit_path
from eqlearn.analysis.nash.replies import RoleCells, RoleTables
from eqlearn.certificates.designs.roles import draw_mixed, move_seats
from eqlearn.certificates.evidence import Evidence
from eqlearn.certificates.scale import PayoffScale
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Array, Floats
from eqlearn.core.blas import one_blas_thread
from eqlearn.distributions import draw_independently
from eqlearn.queries.source import PayoffSource
from eqlearn.search.history import Logbook, Look
from eqlearn.search.loop import Proposal

_SMOOTHING = 0.2
"""The share of the target that is given up for spread-out play."""
_GOOD_ENOUGH = 0.6
"""Mixes are offered once their gains, plus a few standard errors, are within this share of the target."""
_UNMOVED, _GROWTH = 0.5, 0.25
_LOYALTY = 0.7
"""Each path starts near the latest equilibrium, so that new samples do not send it to an unexplored one."""
_SHARPEST = 1e9
_FINEST = 1e-12
"""No sampling reaches a target below this share of the payoffs, and its square could overflow."""
_RESTARTS = 4
_MOST_BATCH = 2**17


class CellMeans:
    """Pools new answers by cell, and stored ones as far as they agree. Payoffs are in shares of `scale`."""

    def __init__(self, source: PayoffSource, cells: RoleCells, scale: PayoffScale) -> None:
        self.cells, self._scale = cells, scale
        # [count, sum or sum of squares, cell]
        self._new, self._stored = np.zeros((2, 3, cells.count))
        if stored := source.guidance():
            self._stored = self._totals(stored.profiles, stored.means, stored.counts[:, None], stored.scatter)
        source.observe(self.add)

    def add(self, profiles: Array, payoffs: Floats) -> None:
        self._new += self._totals(profiles, payoffs, 1, 0)

    def estimates(self) -> tuple[Floats, Floats]:
        """Each cell's mean, drawn a little towards that of its row, and the variance of that estimate."""
        totals = self._new + self._credence() * self._stored
        rows, (counts, sums, squares) = self.cells.row_of, totals
        row_counts, row_sums, row_squares = (np.bincount(rows, total) for total in totals)
        usual = (row_sums + 0.5) / (row_counts + 1)
        spread = np.maximum(row_squares / np.maximum(row_counts, 1) - usual**2, 0) + 0.25 / (row_counts + 1)
        repeats = np.bincount(rows, np.maximum(counts - 1, 0))
        scatter = np.bincount(rows, np.maximum(squares - sums**2 / np.maximum(counts, 1), 0))
        noise = (scatter + spread) / (repeats + 1)
        trust = np.minimum(noise / spread, 1)[rows] + 1e-12
        return (sums + trust * usual[rows]) / (counts + trust), noise[rows] / (counts + trust)

    def _totals(
        self, profiles: Array, payoffs: Floats, counts: Array | int, scatter: Floats | float
    ) -> Floats:
        """Seats that play alike in one query may share their luck, but they are only a guide."""
        places, shares = self.cells.places(profiles.astype(np.int64)).ravel(), self._scale.shares(payoffs)
        parts = counts + 0 * shares, counts * shares, counts * shares**2 + scatter / self._scale.units**2
        return np.array([np.bincount(places, part.ravel(), self.cells.count) for part in parts])

    def _credence(self) -> Floats:
        """Weigh each cell's stored answers. A change that noise cannot explain adds to their error."""
        (new, new_sums, _), (old, old_sums, old_squares) = self._new, self._stored
        if not (both := new * old > 0).any():
            return np.ones(len(old))
        new, old = np.maximum(new, 1), np.maximum(old, 1)
        noise = (np.maximum(old_squares - old_sums**2 / old, 0).sum() + 0.25) / ((old - 1).sum() + 1)
        changes, errors = (new_sums / new - old_sums / old) ** 2 * both, noise * (1 / new + 1 / old)
        usual = max(np.average(changes - errors, weights=both / errors**2), 0)
        return np.asarray(1 / (1 + old * np.maximum(changes - 4 * errors, usual) / noise))


def modelled_strategies(
    source: PayoffSource,
    cells: RoleCells,
    deviations: Deviations,
    scale: PayoffScale,
    evidence: Callable[[Floats], Evidence],
    targets: Floats,
    share: float,
    log: Logbook,
) -> Iterator[Proposal]:
    """Offer an equilibrium whenever the table is known well there. Learning takes `share` of the budget."""
    model, seating, log.method = (
        CellMeans(source, cells, scale),
        cells.seating,
        "logit responses to sample means",
    )
    aims = np.maximum(targets, _FINEST * scale.units.min())

    def gap_of(gains: Floats) -> float:
        """In shares of the target, given each role's gain."""
        return float(
            (np.add.reduceat(gains * scale.units[seating.firsts], deviations.group_starts) / aims).max()
        )

    wanted, offered_at, reserve = _GOOD_ENOUGH, 0, int((1 - share) * source.remaining)
    uniform = mixes = 1 / np.array(seating.sizes)[seating.owners]
    safest = math.inf, uniform
    doubt = 2 + 4 / max(seating.sizes)  # With few actions, one unlucky estimate sets the cost of the audit.
    while True:
        means, variances = model.estimates()
        tables = RoleTables.of_cells(cells, means)
        mixes = _smooth_equilibrium(
            tables, np.log(_LOYALTY * mixes + (1 - _LOYALTY) * uniform), gap_of, source.rng
        )
        log.looks.append(Look(source.budget.spent, seating.strategies(mixes)))
        payoffs = tables.payoffs(mixes)
        gains = payoffs - seating.totals(mixes * payoffs)
        errors = np.sqrt(RoleTables.of_cells(cells, variances).payoffs(mixes, power=2))
        feared = np.maximum.reduceat(gains + doubt * errors * (1 - mixes), seating.starts)
        safest = min((gap_of(feared), mixes), safest, key=lambda seen: seen[0])
        if source.remaining <= reserve:
            yield Proposal(evidence(safest[1]), targets)
            return
        if gap_of(feared) <= wanted and source.used > 1.5 * offered_at:
            yield Proposal(evidence(mixes), targets, 2 * source.used)
            wanted, offered_at, reserve = (
                0.8 * wanted,
                source.used,
                min(reserve, int((1 - share) * source.remaining)),
            )
            safest = math.inf, uniform
            continue
        rooms = np.maximum(-gains, 0) + wanted / gap_of(np.ones(len(feared)))
        needs = (errors / rooms) ** 2 + 1e-300
        count = max(int(_GROWTH * source.used), 4 * len(mixes), 2 * source.dispatcher.chosen_in_flight)
        count = min(count, source.remaining - reserve, _MOST_BATCH)
        blurred = 0.95 * mixes + 0.05 * needs / seating.totals(needs)
        profiles = draw_mixed(seating, blurred, count, source.rng)
        rates = np.append((1 - _UNMOVED) * needs**2 / (needs @ needs + 1e-300), _UNMOVED)
        move_seats(seating, profiles, draw_independently([rates], count, source.rng)[:, 0], source.rng)
        source.ask(profiles)


@one_blas_thread()
def _smooth_equilibrium(
    tables: RoleTables, start: Floats, gap_of: Callable[[Floats], float], rng: np.random.Generator
) -> Floats:
    """Find logit responses whose gap is a small part of the target. Spread-out play averages errors away."""
    seating, best = tables.seating, (math.inf, np.zeros(0))
    for restarts in range(_RESTARTS):
        bias = rng.standard_normal(len(seating.owners)) if restarts else start
        for _, mixes in logit_path(tables, bias, _SHARPEST):
            if (gap := gap_of(best_gains(seating, tables.payoffs(mixes), mixes))) < best[0]:
                best = gap, mixes
            if gap <= _SMOOTHING:
                return mixes
    return best[1]

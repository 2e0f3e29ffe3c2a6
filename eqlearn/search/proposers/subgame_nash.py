"""A Nash equilibrium of a deterministic simulator: solve a subgame, add the best reply to it, and repeat."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from eqlearn.analysis.nash.attempts import equilibrium
from eqlearn.analysis.nash.lineups import Lineups
from eqlearn.analysis.nash.replies import RoleTables
from eqlearn.certificates.by_role import lineup_gains
from eqlearn.certificates.evidence import KnownGains
from eqlearn.certificates.scale import seen_spreads
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.distributions import actions_at
from eqlearn.games.roles import Seating
from eqlearn.queries.memo import MemoSource
from eqlearn.search.history import Logbook, Look

_MOST_ENTRIES = 2**20
_WALKS = 3
"""For so many steps for each role, a best reply replaces its player's actions: pure play is cheapest."""
_FINE_GRID = 16
"""Actions are taken for a grid if better replies come in runs of so many."""
_REFINING = 8
"""A grid gains one action for so many that it has."""
_MANY_PLAYERS, _SWEEPS = 16, 100
"""With more players, all who gain move in each of the first steps: a look asks for every action."""


def subgame_equilibria(
    source: MemoSource, seating: Seating, deviations: Deviations, log: Logbook
) -> Iterator[KnownGains]:
    """Give the exact gains of each, until subgames outgrow half the budget."""
    log.method, reserve = "logit responses in growing subgames", source.remaining // 2
    rows, allowed = np.arange(deviations.count), np.zeros(deviations.count, bool)
    allowed[seating.starts] = True
    for step in count():
        if (mixes := _solved(source, seating, allowed, reserve)) is None:
            return
        if (evidence := lineup_gains(source, seating, deviations, seating.strategies(mixes))) is None:
            return
        log.looks.append(Look(source.budget.spent, seating.strategies(mixes)))
        yield evidence
        shares = evidence.estimates / seen_spreads(source.game, source.known()[1])[deviations.players]
        if shares[best := shares.argmax()] <= 0 or allowed[best]:
            return
        if len(seating.sizes) > _MANY_PLAYERS and not seating.shared and step < _SWEEPS:
            allowed = _swept(source, seating, allowed, deviations.by_block(shares))
            continue
        if step < _WALKS * len(seating.sizes) and seating.counts[role := seating.owners[best]] == 1:
            allowed = (mixes > 0) & (seating.owners != role)
        allowed |= rows == best
        if step < _WALKS * len(seating.sizes):
            continue
        better = np.flatnonzero((shares > 0) & (seating.owners == seating.owners[best]))
        if _FINE_GRID < len(better) == np.ptp(better) + 1:  # The best reply may undercut by one step only.
            allowed[better[np.argsort(shares[better], kind="stable")[len(better) // 2]]] = True
        if max(seating.sizes) ** 2 > reserve:  # The search may have to end with a coarse grid.
            for role, start in enumerate(seating.starts):
                its = seating.owners == role
                allowed[start + _refinements(allowed[its], shares[its])] = True


def _refinements(allowed: Array, gains: Floats) -> Integers:
    """On a fine grid, a few better replies that lie far from the `allowed` actions and from each other."""
    better, chosen = np.flatnonzero(gains > 0), []
    if len(better) > _FINE_GRID * (1 + np.count_nonzero(np.diff(better) > 1)):
        distances = np.abs(better[:, None] - np.flatnonzero(allowed)).min(axis=1)
        for _ in range(1 + np.count_nonzero(allowed) // _REFINING):
            chosen.append(better[(distances * gains[better]).argmax()])
            distances = np.minimum(distances, np.abs(better - chosen[-1]))
    return np.array(chosen, np.int64)


def _swept(source: MemoSource, seating: Seating, pure: Array, gains: Floats) -> Array:
    """The rows played once all with `gains` over `pure` play have replied in turn, the keenest first."""
    profile = np.flatnonzero(pure) - seating.starts
    for player in np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 0)]:
        options = np.tile(profile, (seating.shape[player], 1))
        options[:, player] = np.arange(len(options))
        if len(options) > source.spare:
            break
        payoffs = source.ask(options)[:, player]
        if payoffs.max() > payoffs[profile[player]]:
            profile[player] = payoffs.argmax()
    return np.isin(np.arange(len(pure)), seating.rows(profile))


def _solved(source: MemoSource, seating: Seating, allowed: Array, reserve: int) -> Floats | None:
    """An equilibrium among the `allowed` rows, or None if their table is too large."""
    supports = list(map(np.flatnonzero, seating.strategies(allowed)))
    lineups = Lineups(Seating(seating.role_of, tuple(map(len, supports))))
    if lineups.count * len(supports) > _MOST_ENTRIES:
        return None
    if source.price(profiles := actions_at(supports, lineups.profiles)) > source.remaining - reserve:
        return None
    payoffs, mixes = source.ask(profiles), np.zeros(len(allowed))
    if lineups.count == 1:
        return mixes + allowed
    shares = (payoffs - seating.role_means(np.median(payoffs, axis=0))) / seen_spreads(source.game, payoffs)
    mixes[allowed] = equilibrium(RoleTables.of_lineups(lineups, shares), source.rng)
    return mixes

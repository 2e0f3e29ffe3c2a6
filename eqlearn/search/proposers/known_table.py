"""An exact CCE or CE of a table, with what each deviation gains."""

from itertools import chain

import numpy as np

from eqlearn.analysis.gaps import cce_gap
from eqlearn.analysis.swaps import swap_gains
from eqlearn.certificates.evidence import KnownGains
from eqlearn.concepts.deviations import ALWAYS, Deviations
from eqlearn.core.arrays import Floats
from eqlearn.games.finite import FiniteGame
from eqlearn.search.proposers.closer_looks import closer_looks, nearest_to_exact

_CUTOFF, _PENALTY = 1e3, 1e6


def solved_table(table: FiniteGame, deviations: Deviations) -> KnownGains:
    """`deviations` are all fixed actions, or all swaps."""
    from eqlearn.analysis.solve import solve_cce, solve_ce

    coarse = (deviations.told == ALWAYS).all()

    def solve(game: FiniteGame, objective: str | Floats) -> KnownGains:
        found = (solve_cce if coarse else solve_ce)(game, objective)
        play, payoffs = found.distribution, found.payoffs
        if game is not table:
            payoffs = play.weights @ table.payoffs_at(play.profiles)
        if coarse:
            return KnownGains.from_gap(table, play, cce_gap(table, play), payoffs)
        return KnownGains(deviations, play, swap_gains(table, play), payoffs)

    first = solve(table, "max_welfare")
    closer = closer_looks(
        first, table.ranges, table.payoffs_at, lambda units, _: solve(*_cut_off(table, units))
    )
    return nearest_to_exact(chain([first], closer), table.payoffs_at)


def regrets(payoffs: Floats, units: Floats, cutoff: float) -> Floats:
    """`payoffs[player, *profile]` less those of the best reply, in `units`, and down to `-cutoff`."""
    by_player = enumerate(zip(payoffs, units, strict=True))
    return np.array(
        [np.maximum((own - own.max(axis=i, keepdims=True)) / unit, -cutoff) for i, (own, unit) in by_player]
    )


def _cut_off(table: FiniteGame, units: Floats) -> tuple[FiniteGame, Floats]:
    """The game without its huge losses, and a welfare that shuns the profiles which have any.

    An equilibrium that keeps off those is one of the `table` too, as its deviations only lose more there.
    """
    shortfalls, welfare = regrets(table.payoffs, units, _CUTOFF), table.payoffs.sum(axis=0)
    kept, worth = (shortfalls > -_CUTOFF).all(axis=0), np.full(table.shape, -_PENALTY)
    if kept.any():
        worth[kept] = (welfare[kept] - welfare[kept].max()) / (np.ptp(welfare[kept]) or 1)
    return FiniteGame(shortfalls), worth

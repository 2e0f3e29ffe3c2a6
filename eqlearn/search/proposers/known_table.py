"""An exact CCE or CE of a table, with what each deviation gains."""

from eqlearn.analysis.gaps import cce_gap
from eqlearn.analysis.swaps import swap_gains
from eqlearn.certificates.evidence import KnownGains
from eqlearn.concepts.deviations import ALWAYS, Deviations
from eqlearn.games.finite import FiniteGame


def solved_table(table: FiniteGame, deviations: Deviations) -> KnownGains:
    """`deviations` are all fixed actions, or all swaps."""
    from eqlearn.analysis.solve import solve_cce, solve_ce

    if (deviations.told == ALWAYS).all():
        found = solve_cce(table)
        return KnownGains.from_gap(
            table, found.distribution, cce_gap(table, found.distribution), found.payoffs
        )
    found = solve_ce(table)
    return KnownGains(deviations, found.distribution, swap_gains(table, found.distribution), found.payoffs)

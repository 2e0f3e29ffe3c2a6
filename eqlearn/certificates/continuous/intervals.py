"""A sure bound for a player with one number, which no steep wall or far end of its interval widens."""

import numpy as np

from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs, deepest_dent
from eqlearn.analysis.continuous.lines import LINE_COST, search_line
from eqlearn.analysis.continuous.movers import Movers
from eqlearn.analysis.continuous.windows import in_windows
from eqlearn.certificates.continuous.concavity import ConcavityCheck

_PRECISION = 1e-13
_WINDOW, _LEAST_WINDOW = 1e-2, 1e-12
"""Of the set, or of the play if that is smaller: where rounding is measured afresh."""
_DENTED = 24


def interval_cost(payoffs: ExactPayoffs) -> int:
    """Return the most queries that `interval_ceiling` takes."""
    return LINE_COST + 10 + 56 * payoffs.game.players


def interval_ceiling(payoffs: ExactPayoffs, movers: Movers, check: ConcavityCheck) -> tuple[float, float]:
    """Bound the mover's payoff against one profile. Also return the rounding of its payoff there."""
    (region,), (player,), (played,), unit = movers.sets, movers.players, movers.mean_position(), np.ones(1)
    line = search_line(
        lambda place: float(check.ask(np.array([[place]]))[0]),
        -region.room(0 * unit, -unit),
        region.room(0 * unit, unit),
        lambda value: _PRECISION * abs(value),
    )
    profile, distances = movers.cloud.profiles[0], np.abs(line.places - played)
    size = np.abs(profile).max() / np.abs(region.basis).max()
    zoom = min(max(_WINDOW * size, 2 * abs(line.best[0] - played), _LEAST_WINDOW), _WINDOW)
    local = in_windows(payoffs, profile, np.full(payoffs.game.players, zoom))
    if not local.varies[player]:  # The window may lie on one step of a staircase.
        local = payoffs
    nearest = np.sort(np.argsort(np.abs(line.places - line.best[0]))[:_DENTED])
    dent = deepest_dent(line.places[nearest], line.values[nearest])[0] if len(nearest) > 2 else 0.0
    near, anywhere = (
        np.array([some.rounding(player, value) for value in line.values]) for some in (local, payoffs)
    )
    # Terms that cancel may grow with the square of the distance.
    errors = dent + np.minimum(
        near + local.roughness[player] * (distances / zoom) ** 2, np.maximum(near, anywhere)
    )
    return line.ceiling(errors), dent + local.rounding(player, payoffs.ask(profile)[player])

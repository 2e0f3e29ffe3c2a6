"""How much of a set matters to play that earns little beside what moves across the set would lose."""

import numpy as np

from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs
from eqlearn.analysis.continuous.movers import Movers, cross
from eqlearn.core.arrays import Floats, offsets
from eqlearn.search.proposers.continuous.trials import mean_payoffs_after

_LITTLE = 1e-2
_LONG_STEP, _MOST_SHORTENINGS = 1 / 32, 6
_ALIKE = 4


def earning_zoom(payoffs: ExactPayoffs, movers: Movers, zoom: float) -> float | None:
    """Return the share of the sets in which moves change about what the play earns, if far under `zoom`.

    Payoffs of 0, and those that are only the error of the search, give None. There must be no noise.
    """
    position, step = movers.mean_position(), _LONG_STEP * zoom
    earned = np.abs(payoffs.ask(movers.standing(position))[0, movers.players])
    earns = earned > payoffs.roughness[movers.players]
    if not earns.any() or (earned > _LITTLE * payoffs.spreads[movers.players]).any():
        return None
    for shortenings in range(_MOST_SHORTENINGS):
        own, largest = _changes(payoffs, movers, position, step)
        excess = float((np.array([np.abs(some).max() for some in own])[earns] / earned[earns]).min())
        if excess < _ALIKE:
            is_error = sum(map(_gain_on_parabolas, own)) > earned.sum() / _ALIKE
            # A rival's step that changes far more shows that the payoff is only passing through 0.
            is_chance = (largest[earns] > _ALIKE**2 * earned[earns]).all()
            return None if is_error or is_chance or not shortenings else 2 * step
        step /= np.sqrt(excess)
    return None


def _changes(
    payoffs: ExactPayoffs, movers: Movers, position: Floats, step: float
) -> tuple[list[Floats], Floats]:
    """Return each mover's gains [way, axis] from a step, and the most that any step changes its payoff."""
    trials = [
        np.array(list(map(region.nearest, cross(position[part], step)[1:]))) for region, part in movers.each()
    ]
    means = mean_payoffs_after(payoffs, movers, position, trials, 0)[0][:, movers.players]
    changes = means[1:] - means[0]
    by_mover = np.split(changes, 2 * offsets(movers.dimensions)[1:-1])
    return [some[:, mover].reshape(2, -1) for mover, some in enumerate(by_mover)], np.abs(changes).max(axis=0)


def _gain_on_parabolas(changes: Floats) -> float:
    """Return the sum of the peaks along the axes. An axis with a change of 0 has a limit on that side."""
    forward, back = changes[:, changes.all(axis=0)]
    with np.errstate(divide="ignore"):
        return float(((forward - back) ** 2 / (8 * np.abs(forward + back))).sum() + changes.clip(0).sum())

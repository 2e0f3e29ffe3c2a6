"""How much of a set matters to play that earns little beside what moves across the set would lose."""

import numpy as np

from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs
from eqlearn.analysis.continuous.movers import Movers, cross
from eqlearn.core.arrays import Floats, offsets
from eqlearn.search.proposers.continuous.trials import mean_payoffs_after

_LITTLE = 1e-2
_LONG_STEP, _MOST_SHORTENINGS = 1 / 32, 6
_ALIKE = 4


def earning_shares(payoffs: ExactPayoffs, movers: Movers, zooms: Floats) -> Floats:
    """Return for each mover the share of its zoom in which its moves change about what it earns, or 1.

    Payoffs of 0, and those that are only the error of the search, show no scale. There must be no noise.
    """
    position, shares = movers.mean_position(), np.ones(len(movers.players))
    earned = np.abs(payoffs.ask(movers.standing(position))[0, movers.players])
    earns = earned > payoffs.roughness[movers.players]
    if not (little := earns & (earned <= _LITTLE * payoffs.spreads[movers.players])).any():
        return shares
    for _ in range(_MOST_SHORTENINGS):
        own, largest = _changes(payoffs, movers, position, _LONG_STEP * zooms * shares)
        excess = np.array([np.abs(some).max() for some in own]) / np.where(little, earned, np.inf)
        if not (long := excess >= _ALIKE).any():
            break
        shares[long] /= np.sqrt(excess[long])
        shares[~earns] = shares[earns].max()
    short = shares < 1
    is_error = np.array(list(map(_gain_on_parabolas, own)))[short].sum() > earned[short].sum() / _ALIKE
    # A rival's step that changes far more shows that the payoff is only passing through 0.
    telling = short & earns & ~long & (largest <= _ALIKE**2 * earned)
    if is_error or not telling.any():
        return np.ones(len(shares))
    shares *= 2 * _LONG_STEP
    return np.where(telling, shares, shares[telling].max() if short.all() else 1)


def _changes(
    payoffs: ExactPayoffs, movers: Movers, position: Floats, steps: Floats
) -> tuple[list[Floats], Floats]:
    """Return each mover's gains [way, axis] from a step, and the most that any step changes its payoff."""
    trials = [
        np.array(list(map(region.nearest, cross(position[part], step)[1:])))
        for (region, part), step in zip(movers.each(), steps, strict=True)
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

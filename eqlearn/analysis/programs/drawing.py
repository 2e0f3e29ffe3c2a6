"""Where to draw new columns when the profiles are too many to price."""

import numpy as np

from eqlearn.concepts.deviations import ALWAYS, Deviations
from eqlearn.core.arrays import Floats, offsets

_TRICKLE = 1e-9


def balanced_strategies(deviations: Deviations, multipliers: Floats, usual: Floats) -> Floats:
    """Mixed strategies, end to end, against whose product the gains that `multipliers` weigh cancel.

    So some profile that is drawn from them improves any solution with a positive gap (Hart and Schmeidler
    1989; Papadimitriou and Roughgarden 2008). Each is the stationary distribution of the chain in which a
    player deviates at these rates. Where that leaves a choice, the `usual` strategies settle it.
    """
    firsts, rates = offsets(deviations.shape), multipliers[: deviations.count]
    players = np.repeat(np.arange(len(deviations.shape)), deviations.shape)
    swapping = (deviations.told != ALWAYS) & (rates > 0)
    targets = firsts[deviations.players] + deviations.actions
    inflow = np.bincount(targets, rates * ~swapping, firsts[-1])
    totals = np.add.reduceat(inflow, firsts[:-1])[players]
    strategies = np.where(totals > 1e-12, inflow / np.maximum(totals, 1e-12), usual)
    swaps = np.flatnonzero(swapping)
    movers, starts = np.unique(deviations.players[swaps], return_index=True)
    for player, rows in zip(movers, np.split(swaps, starts)[1:], strict=True):
        span = slice(*firsts[player : player + 2])
        strategy = strategies[span]
        visited = np.union1d(np.flatnonzero(strategy), [deviations.told[rows], deviations.actions[rows]])
        flows = np.zeros((len(visited),) * 2)  # [to, from]
        flows[visited.searchsorted(deviations.actions[rows]), visited.searchsorted(deviations.told[rows])] = (
            rates[rows] / rates[rows].max()
        )
        balance = np.diag(flows.sum(axis=0) + _TRICKLE) - flows
        stationary = np.linalg.solve(balance, strategy[visited]).clip(0)
        strategy[visited] = stationary / stationary.sum()
    return strategies

"""Equilibrium programs written out entry by entry."""

import numpy as np
from scipy.optimize import linprog


def deviation_rows(payoffs, swaps):
    """{(player, told, played): its gain at each profile}. `told` is None for a fixed deviation."""
    shape, rows = payoffs.shape[1:], {}
    for player, actions in enumerate(shape):
        for told in range(actions) if swaps else [None]:
            for played in range(actions):
                row = np.zeros(shape)
                for profile in np.ndindex(shape):
                    if told in (None, profile[player]):
                        changed = (*profile[:player], played, *profile[player + 1 :])
                        row[profile] = payoffs[player][changed] - payoffs[player][profile]
                rows[player, told, played] = row.ravel()
    return rows


def gain_matrix(payoffs, swaps):
    return np.array(list(deviation_rows(payoffs, swaps).values()))


def maximum(values, gains, limits=0):
    limits = np.broadcast_to(limits, len(gains))
    return -linprog(-values.ravel(), gains, limits, np.ones((1, values.size)), [1]).fun


def distance(gains, target, metric):
    """From `target` to the distributions p with `gains @ p <= 0`."""
    import cvxpy as cp

    p = cp.Variable(len(target), nonneg=True)
    order = {"l1": 1, "l2": 2, "linf": "inf"}.get(metric)
    goal = cp.norm(p - target, order) if order else cp.sum(cp.rel_entr(p, target))
    return cp.Problem(cp.Minimize(goal), [gains @ p <= 0, cp.sum(p) == 1]).solve("CLARABEL")

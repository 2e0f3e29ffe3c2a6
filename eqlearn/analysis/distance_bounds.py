"""Bounds on the distance to equilibrium, in games with too many profiles to list.

A gain that must be removed gives the lower bound. For the upper one, a linear program keeps as much of
the distribution as it can and adds profiles until the whole is an equilibrium. New profiles come from
the product distribution that the multipliers define, against which the weighted gains sum to 0
(Papadimitriou and Roughgarden 2008), so that some draws must help.
"""

import math

import numpy as np
from scipy import sparse

from eqlearn.analysis.known_payoffs import batches, differences
from eqlearn.analysis.programs.columns import FIRST_PENALTY, LAST_PENALTY, NEGLIGIBLE
from eqlearn.analysis.programs.master import Master, Optimum
from eqlearn.analysis.programs.rows import Rows
from eqlearn.arrays import Floats, Integers
from eqlearn.distributions import JointDistribution
from eqlearn.errors import InputError, SolverError
from eqlearn.games.base import DiscreteGame

MAX_ROWS = 5000
_GROUPS = 400
_DRAWS = 400
_ROUNDS = 1000
_POLISHING_ROUNDS = 5


def bound_distance(
    game: DiscreteGame, given: JointDistribution, metric: str, swaps: bool
) -> tuple[float, float, JointDistribution]:
    """A lower bound, an upper bound, and the equilibrium that is as far away as the upper one."""
    if (count := sum(actions**2 if swaps else actions for actions in game.shape)) > MAX_ROWS:
        raise InputError(
            f"bounds on a distance are limited to {MAX_ROWS:,} deviations, and this game has {count:,}; "
            f"use {'ce_gap' if swaps else 'cce_gap'}"
        )
    rows = Rows(game.shape, swaps)
    # Profiles are kept or dropped in groups, so that the program stays small whatever the support.
    groups = np.argsort(np.argsort(-given.weights)) * min(_GROUPS / len(given.weights), 1)
    members = sparse.csc_array((given.weights, (groups.astype(np.int64), np.arange(len(groups)))))
    totals = np.zeros((members.shape[0], rows.count))
    for some in batches(len(groups), sum(game.shape)):
        totals += (members[:, some] @ _columns(game, rows, given.profiles[some])).toarray()
    # A deviation gains between -1 and 1 ranges at any profile, so moving mass m changes its gain by 2 m.
    least_l1 = rows.excess(totals.sum(axis=0))
    if least_l1 < NEGLIGIBLE:
        return 0.0, 0.0, given

    masses = np.maximum(members.sum(axis=1), 1e-300)
    shares, added = _repair(game, rows, totals / masses[:, None], masses)
    kept = members.T @ (shares[: len(masses)] / masses)
    profiles, place = np.unique(np.vstack([given.profiles, added]), axis=0, return_inverse=True)
    before = np.bincount(place.ravel()[: len(kept)], given.weights, len(profiles))
    after = np.bincount(place.ravel(), np.append(kept, shares[len(masses) :]))
    used = after > 0
    nearest = JointDistribution(profiles[used], after[used] / after.sum(), game.shape)
    _check(game, rows, nearest)

    if metric == "kl":
        upper = float(after[used] @ np.log(after[used] / before[used])) if before[used].all() else math.inf
        return least_l1**2 / 2, upper, nearest  # Pinsker's inequality.
    # Half of the L1 distance is mass that leaves the support.
    order = {"l1": 1, "l2": 2, "linf": math.inf}[metric]
    lower = least_l1 if order == 1 else least_l1 / 2 / np.count_nonzero(before) ** (1 - 1 / order)
    return float(lower), float(np.linalg.norm(after - before, order)), nearest


def _repair(game: DiscreteGame, rows: Rows, groups: Floats, masses: Floats) -> tuple[Floats, Integers]:
    """The weights of the groups and then of new profiles, and those profiles."""
    master, rng = Master(rows, FIRST_PENALTY), np.random.default_rng(0)
    master.add(sparse.csr_array(groups), 0, high=masses * (1 + 1e-12))
    added, polished = np.empty((0, game.players), np.int64), 0
    for _ in range(_ROUNDS):
        if (optimum := master.solve()) is None:
            break
        polished += optimum.violation < NEGLIGIBLE
        if polished > _POLISHING_ROUNDS:
            return np.maximum(optimum.weights, 0), added
        profiles = _draw(rows, optimum, rng)
        columns = _columns(game, rows, profiles)
        reduced = 2 + columns @ optimum.multipliers + optimum.level
        best = np.argsort(reduced)[: _DRAWS // 4]
        best = best[reduced[best] < -NEGLIGIBLE]
        master.add(columns[best], 2)
        added = np.vstack([added, profiles[best]])
        if len(best) < _DRAWS // 8 and optimum.violation >= NEGLIGIBLE and master.penalty < LAST_PENALTY:
            master.raise_penalty()
    raise SolverError("no equilibrium was found to bound the distance from above")


def _draw(rows: Rows, optimum: Optimum, rng: np.random.Generator) -> Integers:
    """Each player draws from the stationary distribution of the deviations that its multipliers weigh."""
    actions = []
    for block in rows.blocks(optimum.multipliers):
        count = block.shape[1]
        rates = np.broadcast_to(block / (block.max() or 1) + 1e-9, (count, count))
        balance = (rates - np.diag(rates.sum(axis=1))).T
        balance[0] = 1
        chances = np.maximum(np.linalg.solve(balance, np.eye(count)[0]), 0)
        actions.append(rng.choice(count, _DRAWS, p=chances / chances.sum()))
    return np.unique(np.column_stack(actions), axis=0)


def _columns(game: DiscreteGame, rows: Rows, profiles: Integers) -> sparse.csr_array:
    scaled = [own / unit for own, unit in zip(differences(game, profiles), game.loss_units, strict=True)]
    return rows.columns(profiles, scaled)


def _check(game: DiscreteGame, rows: Rows, joint: JointDistribution) -> None:
    gains = np.zeros(rows.count)
    for some in batches(len(joint.weights), sum(game.shape)):
        gains += joint.weights[some] @ _columns(game, rows, joint.profiles[some])
    if (excess := rows.excess(gains)) > 1e-8:
        raise SolverError(
            f"the equilibrium that bounds the distance failed its check, by {excess:.2g} ranges"
        )

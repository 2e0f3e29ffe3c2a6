"""Bounds on the distance to equilibrium, in games with too many profiles to list.

A gain that must be removed gives the lower bound. For the upper one, a linear program keeps as much of
the distribution as it can and adds profiles until the whole is an equilibrium. New profiles are drawn
from the strategies that balance the multipliers, or come from best replies.
"""

import math

import numpy as np
from scipy import sparse

from eqlearn.analysis.known_payoffs import differences
from eqlearn.analysis.programs.drawing import balanced_strategies
from eqlearn.analysis.programs.master import FIRST_PENALTY, NEGLIGIBLE, Master, Optimum, generate
from eqlearn.analysis.programs.rows import ConstraintRows
from eqlearn.analysis.zero_sum import NORM_ORDERS
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Integers, row_slices
from eqlearn.core.errors import InputError
from eqlearn.distributions import JointDistribution, draw_independently
from eqlearn.games.base import DiscreteGame

MAX_ROWS = 10**7

_SEARCH_ROWS = 1000
_SEARCH_WORK = 4e9
"""Pivots times matrix entries, after which the search for an equilibrium gives up: some seconds."""
_ROUNDS, _POLISHING_ROUNDS = 200, 10
_GROUPS = _DRAWS = 400
_STEPS = 4


def bound_distance(
    game: DiscreteGame, given: JointDistribution, metric: str, swaps: bool
) -> tuple[float, float, JointDistribution | None]:
    """A lower bound, an upper bound, and the equilibrium that is as far away as the upper one.

    If no equilibrium is found, the upper bound is the farthest that two distributions can be apart.
    """
    if (count := sum(actions**2 if swaps else actions for actions in game.shape)) > MAX_ROWS:
        raise InputError(f"a distance is limited to {MAX_ROWS:,} deviations, and this game has {count:,}")
    rows = ConstraintRows((Deviations.swaps if swaps else Deviations.fixed_actions)(game.shape))
    # A deviation gains between -1 and 1 ranges at any profile, so moving mass m changes its gain by 2 m.
    least_l1 = _excess(game, rows, given)
    if least_l1 < NEGLIGIBLE:
        return 0.0, 0.0, given
    if metric == "kl":
        lower, farthest = least_l1**2 / 2, math.inf  # Pinsker's inequality.
    else:  # Half of the L1 distance is mass that leaves the support.
        power = 1 / NORM_ORDERS[metric]
        lower = least_l1 if power == 1 else least_l1 / 2 / len(given.weights) ** (1 - power)
        farthest = 2**power
    nearest = _repair(game, rows, given) if rows.count <= _SEARCH_ROWS else None
    if nearest is None or _excess(game, rows, nearest) > 1e-8:
        return lower, farthest, None
    return lower, _between(nearest, given, metric), nearest


def _between(first: JointDistribution, second: JointDistribution, metric: str) -> float:
    profiles, places = np.unique(np.vstack([first.profiles, second.profiles]), axis=0, return_inverse=True)
    parts = zip(np.split(places.ravel(), [len(first.weights)]), (first, second), strict=True)
    p, q = (np.bincount(own, joint.weights, len(profiles)) for own, joint in parts)
    if metric != "kl":
        return float(np.linalg.norm(p - q, NORM_ORDERS[metric]))
    p, q = p[p > 0], q[p > 0]
    return float(p @ np.log(p / q)) if q.all() else math.inf


def _repair(game: DiscreteGame, rows: ConstraintRows, given: JointDistribution) -> JointDistribution | None:
    # Profiles are kept or dropped in groups, so that the program stays small whatever the support.
    ranks = np.argsort(np.argsort(-given.weights))
    groups = ranks * min(_GROUPS, len(ranks)) // len(ranks)
    masses = np.asarray(np.bincount(groups, given.weights), np.float64)
    shares = given.weights / np.maximum(masses[groups], 1e-300)
    members = sparse.csc_array((shares, (groups, np.arange(len(groups)))))
    means = np.zeros((len(masses), rows.count))
    for some in row_slices(len(groups), sum(game.shape)):
        means += (members[:, some] @ _columns(game, rows, given.profiles[some])).toarray()

    master, rng = Master(rows, FIRST_PENALTY), np.random.default_rng(0)
    master.add(sparse.csr_array(means), 0, high=masses * (1 + 1e-12))
    profiles, walkers, polished = given.profiles, given.sample(_DRAWS // 4, rng), 0
    uniform = 1 / np.repeat(game.shape, game.shape)

    def price_draws(optimum: Optimum, failures: int) -> bool:
        nonlocal profiles, walkers
        balanced = balanced_strategies(rows.deviations, optimum.multipliers, uniform)
        drawn = draw_independently(np.split(balanced, np.cumsum(game.shape)[:-1]), _DRAWS, rng)
        drawn = np.unique(np.vstack([drawn, _walk(game, walkers, rng)]), axis=0)
        columns = _columns(game, rows, drawn)
        reduced = 2 + columns @ optimum.multipliers + optimum.level
        best = np.argsort(reduced)[: _DRAWS // 4]
        walkers, best = drawn[best], best[reduced[best] < -NEGLIGIBLE]
        master.add(columns[best], 2)
        profiles = np.vstack([profiles, drawn[best]])
        if 2 + optimum.level > -NEGLIGIBLE and not polished:
            master.raise_penalty()  # The average draw no longer pays its way.
        return True

    for optimum in generate(master.solve, price_draws, rounds=_ROUNDS):
        polished += optimum.violation < NEGLIGIBLE
        if polished > _POLISHING_ROUNDS or master.work > _SEARCH_WORK:
            weights = np.append(shares * optimum.weights[groups], optimum.weights[len(masses) :])
            used = weights > 0
            return JointDistribution(profiles[used], weights[used] / weights[used].sum(), game.shape)
    return None


def _walk(game: DiscreteGame, profiles: Integers, rng: np.random.Generator) -> Integers:
    """Steps in which some players switch to a best reply. Deviations then lose, which offsets gains."""
    steps = [profiles]
    for _ in range(_STEPS):
        replies = np.column_stack([gains.argmax(axis=1) for gains in differences(game, steps[-1])])
        steps.append(np.where(rng.random(replies.shape) < 0.4, replies, steps[-1]))
    return np.vstack(steps[1:])


def _columns(game: DiscreteGame, rows: ConstraintRows, profiles: Integers) -> sparse.csr_array:
    scaled = [own / unit for own, unit in zip(differences(game, profiles), game.loss_units, strict=True)]
    return rows.columns(profiles, scaled).as_matrix(rows.count)


def _excess(game: DiscreteGame, rows: ConstraintRows, joint: JointDistribution) -> float:
    """The largest gain, as a share of that player's range."""
    gains = np.zeros(rows.count)
    for some in row_slices(len(joint.weights), sum(game.shape)):
        gains += joint.weights[some] @ _columns(game, rows, joint.profiles[some])
    return rows.excess(gains)

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

import eqlearn as eq
from eqlearn.analysis.programs.checked import best_of
from eqlearn.analysis.programs.incentives import Incentives
from eqlearn.analysis.programs.interior import follow_path
from eqlearn.analysis.programs.objectives import NORMS
from eqlearn.analysis.programs.partitions import refine_partition
from eqlearn.analysis.programs.proximal import take_proximal_steps


@pytest.mark.parametrize("metric", ["l1", "linf"])
@pytest.mark.parametrize("empty_share", [0, 0.5])
def test_groups_of_cells_reach_the_distance_of_the_interior_point_method(metric, empty_share):
    bids, rng = np.indices((6,) * 4), np.random.default_rng(0)
    highest = bids == bids.max(axis=0)
    game = eq.FiniteGame(
        highest / highest.sum(axis=0) * (np.linspace(0.6, 1, 4).reshape(4, 1, 1, 1, 1) - bids / 6)
    )
    target = rng.exponential(size=6**4) * (rng.random(6**4) >= empty_share)
    program = Incentives(game, False, np.zeros(4)), NORMS[metric](target / target.sum())
    found = best_of(refine_partition, *program)
    assert found.error < 1e-7
    assert found.value == pytest.approx(best_of(follow_path, *program).value, rel=1e-6)
    assert eq.cce_gap(game, found.p.reshape(game.shape)).value < 1e-8


def least_radius(game, target):
    """By HiGHS on the whole program, in units of the mean cell."""
    cells, deviations = len(target), []
    for player, payoffs in enumerate(game.payoffs):
        deviations += [
            (payoffs.take([action], player) - payoffs).ravel() for action in range(game.shape[player])
        ]
    eye, ones = sparse.eye(cells), np.ones((cells, 1))
    matrix = sparse.bmat([[np.array(deviations), None], [eye, -ones], [-eye, -ones]])
    limits = np.concatenate([np.zeros(len(deviations)), cells * target, -cells * target])
    return linprog(np.eye(1, cells + 1, cells)[0], matrix, limits, [np.append(ones, 0)], [cells]).fun / cells


@pytest.mark.parametrize("empty_share", [0, 0.5])
@pytest.mark.parametrize("crowding", [0, 1])
def test_proximal_steps_reach_the_radius_of_a_direct_solve(crowding, empty_share):
    roads, rng = np.indices((9,) * 3), np.random.default_rng(1)
    crowds = (roads[:, None] == roads).sum(axis=1)
    game = eq.FiniteGame(-rng.uniform(0.3, 1, 9)[roads] * crowds if crowding else rng.random(roads.shape))
    target = rng.exponential(size=9**3) * (rng.random(9**3) >= empty_share)
    target /= target.sum()
    found = best_of(take_proximal_steps, Incentives(game, False, np.zeros(3)), NORMS["linf"](target))
    assert found.error < 1e-7
    assert found.value == pytest.approx(least_radius(game, target), rel=1e-6)


def test_groups_make_gains_dearer_when_the_multipliers_are_large(monkeypatch):
    monkeypatch.setattr("eqlearn.analysis.programs.partitions._FIRST_PENALTY", 1.0)
    efforts = np.indices((6,) * 3) + 0.1
    game, target = eq.FiniteGame(efforts / efforts.sum(axis=0) - efforts / 12), np.full(6**3, 6.0**-3)
    found = best_of(refine_partition, Incentives(game, False, np.zeros(3)), NORMS["linf"](target))
    assert found.value == pytest.approx(least_radius(game, target), rel=1e-6)

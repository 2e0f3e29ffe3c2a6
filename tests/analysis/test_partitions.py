import numpy as np
import pytest

import eqlearn as eq
from eqlearn.analysis.programs.checked import best_of
from eqlearn.analysis.programs.incentives import Incentives
from eqlearn.analysis.programs.interior import follow_path
from eqlearn.analysis.programs.objectives import NORMS
from eqlearn.analysis.programs.partitions import refine_partition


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

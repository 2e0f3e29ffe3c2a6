import numpy as np
import pytest
from matplotlib.figure import Figure

import eqlearn as eq
from eqlearn.reports.continuous import gap_tables
from tests.black_boxes import Counted


def test_a_report_bounds_the_gap_of_a_black_box():
    known = eq.catalog.cournot(2)
    game = eq.ConvexGame(known.function, known.sets, known.bounds)
    cloud = eq.PointCloud([[1, 1], [2, 4]], [0.5, 0.5], [1, 1])
    (table,) = gap_tables(game, cloud)
    exact = eq.cce_gap(known, cloud).value, eq.nash_gap(known, cloud.means()).value
    assert [row[3] for row in table.rows] == pytest.approx(exact, abs=1e-4)
    assert list(gap_tables(game, eq.approximate_cce(game, rng=0))) == []


@pytest.mark.parametrize("budget", [0, 150])
def test_a_report_keeps_to_its_budget(budget, tmp_path):
    known = eq.catalog.cournot(2)
    game = eq.ConvexGame(counter := Counted(known.function), known.sets, known.bounds)
    eq.save_report(game, eq.PointCloud([[1, 1]], [1], [1, 1]), tmp_path / "page.html", max_queries=budget)
    assert counter.calls <= budget
    assert (f"From {counter.calls} more queries" in (tmp_path / "page.html").read_text()) == bool(budget)


def test_a_map_of_play_zooms_past_early_exploration():
    rng = np.random.default_rng(0)
    profiles = np.vstack([rng.uniform(0, 4, (10, 2)), rng.normal(2.67, 0.01, (990, 2))])
    cloud = eq.PointCloud(profiles, np.full(1000, 1e-3), [1, 1])
    ax = eq.plots.joint_distribution(eq.catalog.cournot(2), cloud, ax=Figure().subplots())
    assert 2.6 < ax.get_xlim()[0] < 2.66 < 2.68 < ax.get_xlim()[1] < 2.74
    assert "outside" in ax.get_title("right")

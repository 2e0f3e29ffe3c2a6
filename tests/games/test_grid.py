import numpy as np
import pytest

import eqlearn as eq
from eqlearn.sets import Ball, Box, Simplex


def logit(points, rng):
    prices = np.concatenate(points, axis=-1)
    appeal = np.exp(4 - 2 * prices)
    return prices * appeal / (1 + appeal.sum(axis=-1, keepdims=True))


@pytest.mark.parametrize("vectorized", [False, True])
def test_logit_pricing_is_played_on_a_grid_and_says_so(vectorized, tmp_path):
    market = eq.ConvexGame(logit, [Box(0, 4)] * 2, (0, 4), vectorized=vectorized)
    with pytest.raises(eq.SimulatorError, match="not concave"):
        eq.approximate_cce(market, rng=0)
    prices = np.linspace(0, 4, 21)
    found = eq.approximate_cce(market.on_grid(21, deterministic=True), rng=0)
    table = logit([grid[..., None] for grid in np.meshgrid(prices, prices, indexing="ij")], None)
    assert (
        eq.cce_gap(eq.FiniteGame(np.moveaxis(table, -1, 0)), found.distribution).value
        <= found.gap_bound + 1e-12
    )
    assert 0.7 < float(found.to_frame()["Player 0"][0]) < 1.1
    found.save(tmp_path / "result.npz")
    assert "on the grid" in repr(found)
    assert eq.load_run(tmp_path / "result.npz").on_grid


def test_grids_of_each_set_and_of_given_values():
    game = eq.SaddleGame(lambda x, y: x[0] * y[0], [Simplex(3), Ball([0, 0], 1)], (-1, 1))
    grid = game.on_grid(3, deterministic=True)
    assert grid.shape == (6, 5)
    assert set(grid.action_labels[1]) == {"(-1, 0)", "(0, -1)", "(0, 0)", "(0, 1)", "(1, 0)"}
    assert np.allclose(grid.points[0].sum(axis=1), 1)
    chosen = game.on_grid([[[1, 0, 0]], [[0.5, 0], [-1, 0]]], deterministic=True)
    assert eq.certify(chosen, [[1], [0, 1]]).upper_per_player == pytest.approx([0, 1.5])
    assert eq.catalog.cournot(2).on_grid([1, 1 + 1e-8]).action_labels[1] == ("1", "1.00000001")


def test_values_that_share_a_label_do_not_share_a_version():
    market = eq.ConvexGame(logit, [Box(0, 4)] * 2, (0, 4), version="v1")
    versions = [market.on_grid([0, value]).version for value in (1, 1 + 1e-8)]
    assert versions[0] == "v1" != versions[1]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (1, "at least 2"),
        ([5], "outside"),
        ([1, 1], "repeat"),
        ([[1], [1], [1]], "each of the 2"),
        (10**6, "more than"),
    ],
)
def test_a_bad_grid_is_refused(values, message):
    with pytest.raises(eq.InputError, match=message):
        eq.catalog.cournot(2).on_grid(values)

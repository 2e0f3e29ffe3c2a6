"""Small players beside large ones, against equilibria and best replies that have formulas."""

import numpy as np
import pytest

import eqlearn as eq
from eqlearn.search.proposers.continuous import noise_free
from eqlearn.sets import Box
from tests.black_boxes import profiles_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def fringe(margin=60, width=1e4, shift=0, noise=0):
    """A firm that makes about 4,500 units. At a margin of 60 its rival makes 7.4, and at 45 none."""

    def profits(points, rng):
        large, small = np.hstack(points).T - [[0], [shift]]
        price = (noise and rng.uniform(-noise, noise, len(large))) - (large + small) / 100
        return np.column_stack([large * (90 + price), small * (margin + price - small)])

    return eq.ConvexGame(profits, [Box(0, 1e4), Box(0, width)], None, vectorized=True, batch_size=1024)


def fringe_gain(large, small, margin=60):
    room = margin - large / 100
    return max(room, 0) ** 2 / 4.04 - small * (room - 1.01 * small)


@pytest.mark.parametrize(("width", "shift"), [(20, 0), (1e4, 0), (1e7, 0), (1e4, 4000)])
def test_a_small_firm_s_target_follows_its_own_profit(width, shift):
    found = eq.approximate_cce(fringe(width=width, shift=shift), rng=0)
    large, small = found.distribution.profiles[0]
    assert found.certified
    assert found.epsilon == pytest.approx([20, 0.02], rel=0.8)
    assert fringe_gain(large, small - shift) <= found.epsilon[1]


@pytest.mark.parametrize("margin", [40, 45, 45.001])
def test_a_firm_on_the_verge_of_entry_gets_a_target_that_can_be_met(margin):
    found = eq.approximate_nash(fringe(margin), rng=0)
    assert (found.certified, 1e-5 < found.epsilon < 0.5) == (True, True)
    assert fringe_gain(*np.hstack(found.strategies), margin) <= found.epsilon


def test_a_small_firm_has_its_own_target_under_noise():
    found = eq.approximate_cce(fringe(noise=5), max_queries=200_000, rng=0)
    assert found.epsilon == pytest.approx([2000, 3], rel=0.8)
    assert fringe_gain(*found.distribution.profiles[0]) < 0.56


@pytest.mark.parametrize("coupling", [0, 1e-3, 1])
def test_play_that_is_only_the_error_of_the_search_sets_no_scale(coupling):
    def payoffs(points, rng):
        x, y = points[0], points[1] - 0.4
        return coupling * x @ y - x @ x, -coupling * x @ y - y @ y - (y**4).sum()

    found = eq.approximate_nash(eq.ConvexGame(payoffs, [Box(-1, [1, 1, 1])] * 2, None), rng=0)
    assert (found.certified, 1e-6 < found.epsilon < 1e-4) == (True, True)


def contest(prizes, width):
    """Tullock's contest, and its equilibrium. The prizes fall."""

    def payoffs(points, rng):
        efforts = np.hstack(points)
        return prizes * (efforts / efforts.sum() if efforts.any() else 1 / len(prizes)) - efforts

    total = (np.arange(len(prizes)) / np.cumsum(1 / prizes)).max()
    return eq.ConvexGame(payoffs, [Box(0, width)] * len(prizes), None), total * (1 - total / prizes).clip(0)


@pytest.mark.parametrize(
    ("search", "prizes", "width"),
    [
        (eq.approximate_nash, [100, 10], 100),
        (eq.approximate_nash, [100, 3], 100),
        (eq.approximate_cce, [1000, 10], 1e5),
        (eq.approximate_nash, [1000, 1], 1000),
        (eq.approximate_cce, [2, 2, 1], 200),
        (eq.approximate_nash, [1000, 1, 1, 1], 1000),
        (eq.approximate_cce, [100, 10, 9, 8, 1], 1e4),
    ],
)
def test_an_unequal_contest_is_solved(search, prizes, width):
    game, efforts = contest(np.array(prizes, float), width)
    found = search(game, rng=0)
    assert found.certified
    assert profiles_of(found)[0][0] == pytest.approx(efforts, rel=0.01, abs=1e-5 * efforts[0])
    assert np.min(found.epsilon) < 0.01 * efforts[1]


def test_play_that_misses_its_target_is_not_given_a_looser_one(monkeypatch):
    monkeypatch.setattr(noise_free, "follow_central_path", lambda *_: None)
    monkeypatch.setattr(noise_free, "reply_in_turn", lambda *_: None)
    results = [eq.approximate_nash(contest(np.array([100.0, 3]), 100)[0], rng=seed) for seed in range(3)]
    assert not all(found.certified for found in results)
    assert max(found.epsilon for found in results) < 1e-3


def test_a_large_player_that_cannot_move_does_not_set_the_scale():
    game = eq.ConvexGame(fringe().function, [Box(4500, 4500), Box(0, 1e4)], None, vectorized=True)
    found = eq.approximate_cce(game, rng=0)
    assert found.certified
    assert fringe_gain(*found.distribution.profiles[0]) <= found.epsilon[1] < 0.1

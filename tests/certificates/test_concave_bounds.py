import os
import random
import time

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import eqlearn as eq
from eqlearn.certificates.continuous.stencils import CellStencil, CrossStencil, Outlook
from eqlearn.sets import Box
from tests.black_boxes import duopoly, profiles_of, random_concave
from tests.convex_support import KINDS, random_set
from tests.support import seeds

SOLVER = 1e-6
OWN = np.random.default_rng(0)


def alone(payoff, bounds=(-2, 2), **options):
    return eq.ConvexGame(lambda points, rng: [payoff(points[0][0], rng)], [Box(0, 1)], bounds, **options)


@pytest.mark.parametrize("kinked", [False, True])
@pytest.mark.parametrize("kind", KINDS)
@given(seeds, st.integers(2, 3), st.sampled_from([120, 700]), st.booleans())
@settings(max_examples=3)
def test_a_sure_bound_is_never_below_the_gap_that_cvxpy_finds(kind, kinked, seed, size, budget, at_kinks):
    rng = np.random.default_rng(seed)
    region, asked = random_set(kind, rng, size), []
    function, best, kinks = random_concave(region, rng, kinked)
    game = eq.ConvexGame(
        lambda points, _: [asked.append(points[0]) or function(points[0])], [region], (-1e3, 1e3)
    )
    point = kinks if at_kinks else region.point_at(rng.normal(size=region.dimension))
    found = eq.certify(game, [point], max_queries=budget, rng=seed)
    assert found.lower - SOLVER <= best - function(point) <= found.upper + SOLVER
    assert (found.confidence, found.queries) == (1, len(asked))
    assert found.queries <= budget
    assert region.contains(asked, 1e-14).all()
    assert budget < 700 or found.upper - found.lower < 0.01


@pytest.mark.parametrize("kind", KINDS)
@given(seeds, st.integers(1, 3), st.booleans(), st.sampled_from([0.02, 0.3]))
@settings(max_examples=4)
def test_the_rows_of_a_stencil_bound_any_concave_function(kind, seed, dimension, kinked, step):
    rng = np.random.default_rng(seed)
    region = random_set(kind, rng, dimension + (kind == "simplex"))
    function, best, kinks = random_concave(region, rng, kinked)
    centre = region.inset(region.position_of(kinks) + rng.normal(0, 0.2, dimension), step)
    cells = CellStencil(region, centre, np.full(dimension, step))
    size = len(cells.positions)
    cells.choose_planes(Outlook(rng.normal(size=size), np.eye(size), rng.normal(0, 3, dimension)))
    for stencil in cells, CrossStencil(region, centre, step):
        points = region.center + stencil.positions @ region.basis.T
        assert region.contains(points, 1e-13).all()
        gains = np.array(list(map(function, points)))
        assert stencil.ceiling(stencil.weights @ gains) >= best - SOLVER


@pytest.mark.parametrize(
    ("payoff", "slack"),
    [
        (lambda x: np.float32(1 - (x - 0.5) ** 2), 0.003),
        (lambda x: float(np.float32(1 - (x - 0.5) ** 2)) + 0.1, 0.003),
        (lambda x: round(1 - (x - 0.5) ** 2, 5), 0.03),
        (lambda x: (1e9 - (x - 0.5) ** 2) - 1e9, 0.003),
    ],
)
def test_rounded_payoffs_do_not_look_flat(payoff, slack):
    found = eq.certify(alone(lambda x, rng: payoff(x)), [0.4], rng=0)
    assert 0.01 <= found.upper <= 0.01 + slack


class Shop:
    def __init__(self):
        self.luck = random.Random(0)

    def prize(self):
        return self.luck.random() < 1e-6


MALL = {"floors": [[{"shops": (None,) * 100 + (Shop(),)}]]}
TICKET = stats.bernoulli(1e-6)
TICKET.random_state = np.random.default_rng(1)


@numba.njit
def compiled_draw():
    return np.random.random()  # noqa: NPY002


@pytest.mark.parametrize(
    "wins",
    [
        lambda rng, x: rng.random() < 1e-6,
        lambda rng, x: x > 0.97 and rng.random() < 1e-6,
        lambda rng, x: np.random.random() < 1e-6,  # noqa: NPY002
        lambda rng, x: random.random() < 1e-6,
        lambda rng, x: OWN.random() < 1e-6,
        lambda rng, x, shop=Shop(): shop.prize(),  # noqa: B008
        lambda rng, x: MALL["floors"][0][0]["shops"][-1].prize(),
        lambda rng, x: TICKET.rvs(),
        lambda rng, x: compiled_draw() < 1e-6,
        lambda rng, x: np.random.default_rng().random() < 1e-6,
        lambda rng, x: random.Random().random() < 1e-6,
        lambda rng, x: os.urandom(3) == b"win",
        lambda rng, x: time.perf_counter_ns() % 97 < 15,
    ],
)
def test_a_bound_is_not_sure_if_there_is_any_noise(wins):
    assert (
        eq.certify(alone(lambda x, rng: x * wins(rng, x) - x * x), [0.0], max_queries=600, rng=0).confidence
        < 1
    )


def test_an_installed_simulator_that_makes_its_own_generator_is_noisy():
    source = "lambda x, rng: x * (np.random.default_rng().random() < 1e-6) - x * x"
    installed = eval(compile(source, "site-packages/shop.py", "eval"))
    assert eq.certify(alone(installed), [0.0], max_queries=600, rng=0).confidence < 1


def test_a_fixed_sample_is_not_noise():
    game = alone(lambda x, rng: -((x - np.random.default_rng(0).random()) ** 2))
    assert eq.certify(game, [0.0], max_queries=300, rng=0).confidence == 1


def test_a_function_can_be_declared_noisy():
    assert eq.certify(alone(lambda x, rng: -x * x, noisy=True), [0.0], max_queries=300).confidence == 0.95


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("call", [eq.approximate_cce, lambda game, rng: eq.certify(game, [0.17], rng=rng)])
def test_a_payoff_that_is_not_concave_is_refused_with_the_place(noise, call):
    game = alone(lambda x, rng: x * np.sin(12 * x) + (noise and rng.uniform(-noise, noise)))
    with pytest.raises(eq.SimulatorError, match=r"Player 0 is not concave.* at \[0\.\d+\].*on_grid"):
        call(game, rng=0)


@pytest.mark.parametrize(("size", "turned"), [(2, True), (8, True), (30, False)])
def test_one_direction_that_curves_up_is_found_among_many(size, turned):
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(size, size)))[0] if turned else np.eye(size)
    bends = np.append(-np.ones(size - 1), 0.01)
    game = eq.ConvexGame(
        lambda points, rng: [bends @ (axes @ points[0]) ** 2], [Box(-1, [1] * size)], (-99, 9)
    )
    with pytest.raises(eq.SimulatorError, match="not concave"):
        eq.certify(game, [np.zeros(size)], max_queries=3000, rng=0)


def test_a_narrow_gain_from_outbidding_a_rival_is_found():
    def auction(points, rng):
        first, second = np.hstack(points)
        return (1 - first) * (first > second), 0

    with pytest.raises(eq.SimulatorError, match="not concave"):
        eq.certify(eq.ConvexGame(auction, [Box(0, 1)] * 2, (0, 1)), [0, 0.97], max_queries=1000, rng=0)


@pytest.mark.parametrize(
    "mean",
    [
        lambda own, rival: (1 - own) * (own > rival),
        lambda own, rival: np.maximum(-(own**2), 0.1 - 50 * (own - 0.75) ** 2),
    ],
)
def test_a_noisy_bound_covers_a_second_peak(mean):
    def payoffs(points, rng):
        own, rival = np.hstack(points).T
        return np.column_stack([mean(own, rival) + rng.uniform(-0.01, 0.01, len(own)), 0 * own])

    game = eq.ConvexGame(payoffs, [Box(0, 1)] * 2, (-1.1, 1.1), vectorized=True, batch_size=4096)
    found = eq.certify(game, [0, 0.9], max_queries=20_000, rng=0)
    assert 0.05 < found.lower <= 0.1 <= found.upper + 1e-3


def test_bounds_cover_when_the_rows_of_a_call_share_their_noise():
    def shock(points, rng):
        return points[0] * (2 * rng.integers(2) - 0.6) - points[0] ** 2

    game = eq.ConvexGame(shock, [Box(0, 1)], (-1.6, 0.5), vectorized=True)
    found = [eq.certify(game, [0.0], 0.9, 4000, seed) for seed in range(12)]
    assert sum(not bound.lower <= 0.04 <= bound.upper for bound in found) <= 1
    assert np.median([bound.upper for bound in found]) < 0.2


@pytest.mark.parametrize("noisy", [False, True])
def test_the_gap_of_a_cloud_is_bracketed(noisy):
    game, gains = duopoly(batch_size=4096)
    if not noisy:
        game = eq.ConvexGame(
            lambda p, rng: np.hstack(p) * (0.6 - np.hstack(p) + 0.3 * np.hstack(p[::-1])), game.sets, (0, 1)
        )
    cloud = eq.PointCloud([[0.5, 0.3], [0.55, 0.4], [0.3, 0.35]], [0.5, 0.3, 0.2], [1, 1])
    found, true = eq.certify(game, cloud, rng=0), gains(cloud.profiles, cloud.weights)
    assert (found.lower_per_player <= true).all()
    assert (true <= found.upper_per_player).all()
    assert found.upper - found.lower < (0.02 if noisy else 1e-6)


@pytest.mark.parametrize(("kind", "size"), [("box", 2), ("simplex", 3), ("ball", 5)])
def test_noisy_bounds_hold_in_several_dimensions(kind, size):
    rng = np.random.default_rng(0)
    region = random_set(kind, rng, size)
    peak = region.point_at(rng.normal(0, 0.2, region.dimension))
    unit = region.outer_radius**2 * np.abs(region.basis).max() ** 2

    def payoff(points, rng):
        return -((points[0] - peak) ** 2).sum(axis=1) / unit * rng.uniform(0, 2, len(points[0]))

    game = eq.ConvexGame(payoff, [region], (-8, 0), vectorized=True, batch_size=4096)
    found, true = eq.certify(game, [region.center], rng=0), ((region.center - peak) ** 2).sum() / unit
    assert found.lower <= true <= found.upper < 1


def unbounded(name):
    """A noisy game without bounds, and its gains(profiles, weights)."""
    game, gains = duopoly()

    def sales(points, rng):
        sold = game.function(points, rng)
        return 1e6 * sold * (rng.lognormal(-0.5, 1, sold.shape) if name == "skewed" else 1)

    scaled = eq.ConvexGame(sales, game.sets, None, vectorized=True, batch_size=4096)
    return scaled, lambda *play: 1e6 * gains(*play)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", ["discrete", "skewed"])
def test_a_noisy_game_without_bounds_gets_an_asymptotic_bound_that_covers(name):
    game, gains = unbounded(name)
    true = gains(np.array([[0.5, 0.5]]), np.ones(1)).max()
    found = [eq.certify(game, [0.5, 0.5], 0.9, 30_000, seed) for seed in range(10)]
    assert all(bound.asymptotic for bound in found)
    assert sum(not bound.lower <= true <= bound.upper for bound in found) <= 1
    assert np.median([bound.upper for bound in found]) < 5 * true
    assert eq.certify(game, [0.5, 0.5], max_queries=100, rng=0).upper == np.inf


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("search", [eq.approximate_cce, eq.approximate_nash])
def test_a_noisy_game_without_bounds_is_solved(search):
    game, gains = unbounded("discrete")
    found = search(game, 1e4, rng=0)
    assert (found.certified, found.asymptotic) == (True, True)
    assert gains(*profiles_of(found)).max() <= found.gap_bound
    assert not search(duopoly(batch_size=4096)[0], 0.05, rng=0).asymptotic


def test_a_prize_that_the_search_has_seen_counts_in_the_bound():
    prizes = []

    def payoffs(points, rng):
        x = np.hstack(points)
        wins = rng.random(x.shape) < [0.003, 0] * x
        prizes.append(wins.any())
        return 300 * wins - (x - 0.3) ** 2 + rng.normal(0, 0.05, x.shape) * (1 + x)

    game, covered = eq.ConvexGame(payoffs, [Box(0, 1)] * 2, None, vectorized=True, batch_size=4096), []
    for seed in range(8):
        prizes.clear()
        found = eq.approximate_nash(game, max_queries=8000, rng=seed)
        if any(prizes):
            covered.append(found.gap_bound >= ((np.hstack(found.strategies) - [0.75, 0.3]) ** 2).sum())
    assert len(covered) > 4
    assert all(covered)

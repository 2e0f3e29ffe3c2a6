import time
from concurrent.futures import ThreadPoolExecutor

import cvxpy as cp
import numpy as np
import pytest

import eqlearn as eq
from eqlearn.search.proposers.continuous import noise_free
from eqlearn.sets import Ball, Box
from tests.black_boxes import Counted, duopoly, lottery_contest, profiles_of, robust_classifier
from tests.convex_support import interpreted  # noqa: F401


def market(firms, bounds=(-1e3, 1e3), noise=0, **options):
    """Cournot's game as a black box. Each firm makes 8 / (firms + 1)."""

    def profits(points, rng):
        outputs = np.hstack(points)
        shock = noise and rng.uniform(-noise, noise, (len(outputs), 1))
        return (8 + shock - outputs.sum(axis=1, keepdims=True)) * outputs

    return eq.ConvexGame(profits, [Box(0, 4)] * firms, bounds, vectorized=True, **options)


@pytest.mark.parametrize("gradient", [False, True])
def test_a_classifier_is_surely_certified_with_few_calls(gradient):
    counters = []
    game, gap = robust_classifier(
        gradient=gradient, wrap=lambda f: counters.append(Counted(f)) or counters[-1]
    )
    found = eq.approximate_nash(game, 1e-3, rng=0)
    assert (found.certified, found.confidence) == (True, 1)
    assert gap(*found.strategies) <= found.gap_bound <= 1e-3
    assert found.queries == sum(counter.calls for counter in counters) <= (500 if gradient else 10_000)


def test_a_wrong_gradient_costs_time_but_not_the_answer(caplog):
    game, gap = robust_classifier(3, 4)
    misled = eq.SaddleGame(game.cost, game.sets, game.bounds[1], gradient=lambda x, y: (x - 1, -y))
    found = eq.approximate_nash(misled, 1e-3, rng=0)
    assert gap(*found.strategies) <= found.gap_bound <= 1e-3
    assert "gradient does not agree" in caplog.text
    flat = eq.SaddleGame(game.cost, game.sets, game.bounds[1], gradient=lambda x, y: (0 * x, 0 * y))
    centres = [region.center for region in game.sets]
    assert eq.certify(flat, centres, rng=0).upper == pytest.approx(gap(*centres), abs=1e-5)


@pytest.mark.parametrize(("build", "epsilon"), [(duopoly, 0.002), (lottery_contest, 0.01)])
def test_discrete_noise_is_certified(build, epsilon):
    game, gains = build(batch_size=4096)
    found = eq.approximate_cce(game, epsilon, max_queries=500_000, rng=0)
    assert (found.certified, found.confidence) == (True, 0.95)
    assert gains(*profiles_of(found)).max() <= found.gap_bound <= epsilon


@pytest.mark.usefixtures("interpreted")
@pytest.mark.parametrize("budget", [1, 7, 60, 900])
@pytest.mark.parametrize("noise", [0, 1])
def test_every_call_is_counted_and_within_the_budget(budget, noise):
    counter, play = Counted(market(2, noise=noise).function), [1.0, 3.0]
    game = eq.ConvexGame(counter, [Box(0, 4)] * 2, (-9, 21), vectorized=True)
    calls = [
        lambda **options: eq.approximate_cce(game, **options),
        lambda **options: eq.approximate_cce(game, 0.5, delays=2, **options),
        lambda **options: eq.approximate_nash(game, **options),
        lambda **options: eq.certify(game, play, **options),
        lambda **options: eq.best_response(game, 1, play, **options),
        lambda **options: eq.nash_gap(game, play, **options),
    ]
    for call in calls:
        counter.calls = 0
        assert call(max_queries=budget, rng=0).queries == counter.calls <= budget


@pytest.mark.parametrize("firms", [5, 20, 50])
def test_a_market_gets_its_nash_price_by_default(firms):
    known = eq.catalog.cournot(firms)
    for found in (
        eq.approximate_cce(known),
        eq.approximate_nash(known),
        eq.approximate_cce(market(firms), rng=0),
    ):
        profiles, weights = profiles_of(found)
        assert found.certified
        assert weights @ profiles == pytest.approx(8 / (firms + 1), rel=1e-2)


@pytest.mark.parametrize("noise", [0, 1])
def test_loose_bounds_do_not_loosen_the_default_target(noise):
    targets = [
        eq.approximate_cce(market(2, bounds, noise, batch_size=4096), max_queries=20_000, rng=0).epsilon
        for bounds in [(-9, 21), (-9e3, 21e3)]
    ]
    assert (targets[1] <= 1.2 * targets[0]).all()
    assert targets[0].max() < 0.012 * (8 / 3) ** 2


@pytest.mark.usefixtures("interpreted")
@pytest.mark.parametrize("options", [{"refine": False}, {"delays": 3}, {"learners": eq.learners.Fkm()}])
def test_the_learners_keep_their_own_record(options):
    game = eq.catalog.cournot(2)
    found = eq.approximate_cce(game, 0.3, rng=0, **options)
    assert len(found.distribution.weights) == found.queries >= 100
    assert found.gap_bound == eq.cce_gap(game, found.distribution).value <= 0.3


def test_a_game_that_is_not_monotone_gets_a_mixture(monkeypatch):
    monkeypatch.setattr(noise_free, "follow_central_path", lambda *_: None)
    rng = np.random.default_rng(1)
    hessians, sets = 3 * rng.normal(size=(3, 6, 6)), [Box(-1, [1, 1]), Ball([0, 0], 1), Box(-1, [1, 1])]
    for player in range(3):
        hessians[player, 2 * player : 2 * player + 2, 2 * player : 2 * player + 2] = -0.2 * np.eye(2)
    known = eq.ConvexGame.quadratic(hessians, rng.normal(size=(3, 6)), sets)
    found = eq.approximate_cce(eq.ConvexGame(known.function, sets, known.bounds), rng=0)
    assert found.certified
    assert len(found.distribution.weights) > 1
    assert eq.cce_gap(known, found.distribution).value <= found.gap_bound


def test_an_expression_gives_an_exact_answer_even_if_the_function_is_noisy():
    def means(points):
        return [(8 - points[1 - i][0]) * points[i][0] - points[i][0] ** 2 for i in range(2)]

    found = eq.approximate_cce(market(2, noise=1, expression=means), rng=0)
    assert found.exact
    assert found.distribution.profiles[0] == pytest.approx(8 / 3, rel=1e-4)


def test_the_default_target_is_within_reach_of_a_kinked_expression():
    game = eq.SaddleGame(
        lambda x, y: np.abs(x - 0.3).sum() + x @ y - y @ y,
        [Box(-1, [1, 1])] * 2,
        (-4, 5),
        expression=lambda x, y: cp.norm1(x - 0.3) + x @ y - cp.sum_squares(y),
    )
    found = eq.approximate_nash(game, max_queries=5000, rng=0)
    assert (found.certified, found.value) == (True, pytest.approx(0.045, abs=2e-4))


@pytest.mark.parametrize("noise", [0, 1])
def test_a_version_reuses_a_checkpoint_and_nothing_else_does(noise, tmp_path):
    def search(version):
        game = market(2, (-9, 21), noise, version=version, batch_size=256)
        return eq.approximate_nash(game, 1, rng=0, checkpoint=tmp_path / str(version))

    first, again = search("v1"), search("v1")
    assert (again.certified, again.gap_bound) == (True, first.gap_bound)
    assert again.queries <= first.queries / 20 + 2
    assert search(None).queries + search(None).queries > first.queries / 2


def test_a_pool_gives_the_same_answer():
    game = robust_classifier(2, 3, gradient=True, wrap=lambda f: lambda x, y: time.sleep(0) or f(x, y))[0]
    with ThreadPoolExecutor(3) as pool:
        pooled = eq.approximate_nash(game, rng=0, executor=pool)
    alone = eq.approximate_nash(game, rng=0)
    assert (pooled.certified, pooled.gap_bound, pooled.queries) == (True, alone.gap_bound, alone.queries)


def test_a_best_reply_is_found_under_discrete_noise():
    game = duopoly()[0]
    points = [eq.best_response(game, 0, [0.42, 0.42], rng=seed).point[0] for seed in range(3)]
    assert points == pytest.approx([0.363] * 3, abs=0.03)
    assert len(set(points)) == 3


@pytest.mark.parametrize("start", [0, 0.5])
def test_searches_leave_a_kink_where_only_a_joint_move_gains(start):
    def complements(points, rng):
        return [inputs.min() - 0.1 * inputs.sum() for inputs in points]

    game = eq.ConvexGame(complements, [Box(0, [1, 1, 1])] * 2, (-1, 1))
    reply = eq.best_response(game, 0, [[start] * 3] * 2, max_queries=2000)
    assert reply.gain == pytest.approx(0.7 * (1 - start), abs=1e-4)
    assert eq.distance_to_nash(game, [[1] * 3] * 2, max_queries=3000).distance < 0.01
    assert eq.approximate_nash(game, 0.01, max_queries=3000, rng=0).certified


def test_a_search_that_could_not_move_does_not_report_a_gain_of_0():
    gains = [eq.best_response(market(2), 0, [1, 1], max_queries=budget).gain for budget in range(20, 45)]
    assert np.isnan(gains[0])
    assert np.nanmin(gains) > 0


def test_very_wide_sets_do_not_spoil_the_default_answer():
    def public_good(points, rng):
        efforts = np.hstack(points)
        return np.array([2, 3]) * np.log1p(efforts.sum()) - efforts**2

    game = eq.ConvexGame(public_good, [Box(0, 1000)] * 2, (-1e6, 30))
    found, total = eq.approximate_nash(game, max_queries=2000, rng=0), (11**0.5 - 1) / 2
    assert np.hstack(found.strategies) == pytest.approx([0.4 * total, 0.6 * total], rel=1e-2)


def test_the_distance_to_a_market_s_equilibrium():
    for game, exact in (eq.catalog.cournot(3), True), (market(3), False):
        found = eq.distance_to_nash(game, [1, 2, 4], "l1")
        assert (found.distance, found.exact) == (pytest.approx(3, abs=1e-4), exact)
    # Two players pay for missing a total of 1, so every split of it is an equilibrium.
    shared = eq.ConvexGame.quadratic(-np.ones((2, 2, 2)), np.ones((2, 2)), [Box(0, 1)] * 2)
    assert eq.distance_to_nash(shared, [0.9, 0.5]).distance == pytest.approx(0.4 / 2**0.5, abs=1e-5)


@pytest.mark.usefixtures("interpreted")
def test_learners_take_over_where_noisy_points_go_round():
    def payoffs(points, rng):
        (x, y), shock = np.hstack(points).T, rng.uniform(-0.1, 0.1, len(points[0]))
        linear = np.column_stack([x * (3 * y + 0.3 + shock), y * (0.1 + shock - 2 * x - 1.8 * np.abs(x))])
        return linear - 0.1 * np.hstack(points) ** 2

    game = eq.ConvexGame(payoffs, [Box(-1, 1)] * 2, (-5, 5), vectorized=True, batch_size=4096)
    found = eq.approximate_cce(game, 0.05, max_queries=10**6, rng=0)
    assert found.certified
    assert len(found.distribution.weights) > 1


def test_loose_bounds_do_not_excuse_an_expression_that_is_wrong_at_a_best_reply():
    def flat(points):
        return [8 / 3 * (8 - 16 / 3) + 0.01 * (point[0] - 8 / 3) for point in points]

    with pytest.raises(eq.InputError, match="where the function pays"):
        eq.certify(market(2, (-1e7, 1e7), expression=flat), [8 / 3, 8 / 3])

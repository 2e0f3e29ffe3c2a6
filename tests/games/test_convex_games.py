import json

import cvxpy as cp
import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eqlearn as eq
from eqlearn.analysis.continuous.responses import best_response
from eqlearn.engine.match import Match
from eqlearn.games.convex_adversary import ConvexAdversary
from eqlearn.sets import Ball, Box, Simplex
from tests.convex_support import KINDS, interpreted, lowest, random_saddle  # noqa: F401
from tests.support import run_cli, seeds

pytestmark = pytest.mark.usefixtures("interpreted")

PAIRS = [("box", "polytope"), ("ball", "simplex")]
UNIT, SQUARE = Box(0, 1), Box(-1, [1, 1])


def cournot(points, rng):
    price = 1 - points[0][0] - points[1][0] + rng.uniform(-0.1, 0.1)
    if points[0][0] > 2:
        raise ValueError("too much")
    return points[0][0] * price, points[1][0] * price


@given(st.tuples(st.sampled_from(KINDS), st.sampled_from(KINDS)), seeds, st.sampled_from([0, 1]))
def test_a_quadratic_game_keeps_to_its_bounds_and_its_solution_is_a_saddle_point(kinds, seed, curvature):
    game, cost, expression = random_saddle(kinds, seed, curvature)
    rng = np.random.default_rng(seed)
    for _ in range(10):
        x, y = (own.point_at(rng.normal(0, 10, own.dimension)) for own in game.sets)
        assert game.bounds[1, 0] <= cost(x, y) <= game.bounds[1, 1]
        assert game.cost(x, y) == pytest.approx(cost(x, y))
    solution = eq.solve_zero_sum(game)
    x, y = solution.strategies
    assert solution.exact
    assert lowest(game.sets[0], lambda own: expression(own, y)) == pytest.approx(solution.value, abs=1e-5)
    assert lowest(game.sets[1], lambda own: -expression(x, own)) == pytest.approx(-solution.value, abs=1e-5)


@pytest.mark.parametrize("kinds", PAIRS)
@pytest.mark.parametrize("curvature", [0, 1])
def test_history_programs_expressions_and_search_agree(kinds, curvature):
    game, cost, expression = random_saddle(kinds, 2, curvature)
    run = eq.simulate(game, 12, eq.learners.Fkm(lambda t: 1 / t, 0.3), delays=[1, 3], rng=0)
    black_box = eq.SaddleGame(cost, game.sets, game.bounds[1])
    written = eq.SaddleGame(cost, game.sets, game.bounds[1], expression=expression)
    replayed = eq.simulate(black_box, 12, eq.learners.Fkm(lambda t: 1 / t, 0.3), delays=[1, 3], rng=0)
    assert replayed.distribution.profiles == pytest.approx(run.distribution.profiles)
    assert replayed.regret is None
    uniform = eq.PointCloud(run.distribution.profiles, np.full(12, 1 / 12), game.sizes)
    value, distance = eq.solve_zero_sum(game).value, eq.distance_to_nash(game, run.strategies).distance
    for own, exact in (game, True), (written, True), (black_box, False):
        gap, nearest = eq.cce_gap(own, run.distribution), eq.distance_to_nash(own, run.strategies)
        assert gap.exact == nearest.exact == exact
        assert gap.per_player == pytest.approx(run.discounted_regret, abs=1e-6)
        assert 12 * eq.cce_gap(own, uniform).per_player == pytest.approx(run.regret, abs=1e-5)
        assert eq.nash_gap(own, run.strategies).value == pytest.approx(
            run.history.nash_gap.mean[-1], abs=1e-6
        )
        assert eq.duality_gap(own, run.strategies).value <= run.discounted_regret.sum() + 1e-6
        assert eq.solve_zero_sum(own).value == pytest.approx(value, abs=1e-6)
        assert nearest.distance == pytest.approx(distance, abs=3e-3)


@pytest.mark.parametrize(("metric", "distance"), [("l1", 0.9), ("l2", 0.53**0.5), ("linf", 0.7)])
def test_distance_is_to_the_whole_set_of_saddle_points(metric, distance):
    # The equilibria are x0 = y0 = 0, with any x1 and y1.
    quadratic = eq.SaddleGame.quadratic(0, [[1, 0], [0, 0]], 0, 0, 0, [SQUARE, Ball([0, 0], 1)])
    written = eq.SaddleGame(
        lambda x, y: x[0] * y[0], quadratic.sets, (-1, 1), expression=lambda x, y: x[0] * y[0]
    )
    for game in quadratic, written:
        found = eq.distance_to_nash(game, [[0.7, 0.9], [-0.2, 0.5]], metric)
        assert found.distance == pytest.approx(distance, abs=1e-6)


def test_a_matrix_game_on_simplices_has_its_known_value():
    game = eq.SaddleGame.quadratic(0, [[1, 0], [0.2, 0.4]], 0, 0, 0, [Simplex(2)] * 2)
    solution = eq.solve_zero_sum(game)
    assert solution.value == pytest.approx(1 / 3)
    assert np.concatenate(solution.strategies) == pytest.approx([1 / 6, 5 / 6, 1 / 3, 2 / 3])


def test_far_and_badly_scaled_sets_lose_no_precision():
    saddle = np.array([1e6 + 0.25, 3e-7, 7])
    region = Box([1e6, 0, 7], [1e6 + 1, 1e-6, 7])
    curvature = np.diag([1, 1e12, -1])  # The flat axis may curve either way.
    game = eq.SaddleGame.quadratic(curvature, 0, 1, -curvature @ saddle, 0, [region, Box(2, 2)])
    assert eq.solve_zero_sum(game).strategies[0] == pytest.approx(saddle, rel=1e-8, abs=0)
    assert eq.nash_gap(game, [region.low, 2]).per_player == pytest.approx([(0.25**2 + 0.3**2) / 2, 0])


def test_a_cost_with_kinks_is_solved():
    def cost(x, y):
        return np.abs(x - 0.3).sum() - np.abs(y + 0.2).sum() + 0.1 * x @ y

    solution = eq.solve_zero_sum(eq.SaddleGame(cost, [SQUARE] * 2, (-3, 3)))
    assert solution.value == pytest.approx(-0.012, abs=1e-4)


def test_three_firms_have_the_known_replies():
    own = np.eye(3)
    hessians = -own[:, :, None] - own[:, None, :]
    game = eq.ConvexGame.quadratic(hessians, own, [UNIT] * 3)
    assert eq.nash_gap(game, [0.25] * 3).value < 1e-10
    reply = best_response(game, 2, [0.1, 0.3, 0.0])
    assert (reply.point[0], reply.gain, reply.exact) == (pytest.approx(0.3), pytest.approx(0.09), True)
    run = eq.simulate(game, 150, eq.learners.GradientDescent(), delays=[1, 2, 3])
    assert run.distribution.profiles[-1] == pytest.approx(0.25, abs=1e-3)
    result = eq.approximate_cce(game, 0.01, rng=0)
    assert result.certified
    assert result.gap_bound == eq.cce_gap(game, result.distribution).value <= 0.01


def test_noise_is_averaged_out_of_a_searched_reply():
    reply = best_response(eq.ConvexGame(cournot, [UNIT] * 2, (-2, 2)), 0, [0.0, 0.2])
    assert (reply.point[0], reply.gain) == pytest.approx((0.4, 0.16), abs=3e-3)
    assert not reply.exact


def test_users_gradients_drive_the_same_descent_as_the_compiled_ones():
    quadratic = eq.SaddleGame.quadratic(1, 2, 1, 0.3, -0.1, [UNIT] * 2)
    saddle = eq.SaddleGame(
        quadratic.cost,
        [UNIT] * 2,
        quadratic.bounds[1],
        gradient=lambda x, y: (x + 2 * y + 0.3, 2 * x - y - 0.1),
    )
    paths = [
        eq.simulate(game, 9, eq.learners.GradientDescent(0.5), 2).distribution for game in (quadratic, saddle)
    ]
    assert paths[0].profiles == pytest.approx(paths[1].profiles)


def test_the_adversary_s_comparator_minimises_the_weighted_loss():
    # Most rounds favour 0, but the heavy early ones favour 1.
    game = ConvexAdversary(lambda t, x: 1 - x[0] if t <= 10 else x[0], UNIT)
    run = eq.simulate(game, 30, eq.learners.Fkm(lambda t: 1 / t**2, 0.2), replicas=2, rng=0)
    x, t = run.distribution.profiles.reshape(30, 2).mean(axis=1), np.arange(1, 31)
    losses = np.where(t <= 10, 1 - x, x)
    assert run.regret == pytest.approx([losses.sum() - 10])
    assert run.discounted_regret == pytest.approx([np.average(losses - (t > 10), weights=t**-2.0)])


def test_a_numba_function_plays_as_the_python_one_and_its_faults_are_explained(monkeypatch):
    monkeypatch.setattr("eqlearn.jit.steps._INTERPRETED", False)
    jitted, sets = numba.njit(cournot), [Ball([0.5], 0.5)] * 2
    matches = [Match(eq.ConvexGame(own, sets, (-2, 2)), 200, None, 3, 8, 0) for own in (cournot, jitted)]
    for match in matches:
        match.play_until(200)
    assert [match.blocks[0].compiled for match in matches] == [False, True]
    assert matches[0].distribution().profiles == pytest.approx(matches[1].distribution().profiles)
    with pytest.raises(eq.SimulatorError, match=r"for player \d at .* outside the bounds \(0, 1\)"):
        eq.simulate(eq.ConvexGame(jitted, sets, (0, 1)), 200, replicas=8, rng=0)
    with pytest.raises(eq.SimulatorError, match=r"raised ValueError.*too much"):
        eq.simulate(eq.ConvexGame(jitted, [Ball([5], 1)] * 2, (-99, 99)), 200, replicas=8, rng=0)


def test_the_command_line_plays_a_saddle_game(tmp_path):
    source = tmp_path / "saddle_for_cli.py"
    source.write_text(
        "import eqlearn as eq\ngame = eq.SaddleGame.quadratic(1, 1, 1, 0.2, 0, [eq.sets.Box(-1, 1)] * 2)"
    )
    arguments = "simulate", f"{source}:game", "--rounds", 20, "--learner", "fkm,gold", "--seed", 0
    assert "mean point" in run_cli(*arguments).stdout
    fields = json.loads(run_cli(*arguments, "--json").stdout)
    assert (np.shape(fields["profiles"]), fields["sizes"]) == ((20, 2), [1, 1])


def saddle(cost=lambda x, y: x @ y, **options):
    return eq.SaddleGame(cost, [UNIT] * 2, (0, 1), **options)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: eq.SaddleGame.quadratic(-1, 0, 1, 0, 0, [UNIT] * 2), "not convex for player 0"),
        (lambda: eq.SaddleGame.quadratic(0, 0, np.diag([1e9, -1e-6]), 0, 0, [SQUARE] * 2), "player 1: Q"),
        (lambda: eq.SaddleGame.quadratic(0, np.eye(3), 0, 0, 0, [SQUARE] * 2), r"A must have shape \(2, 2\)"),
        (lambda: eq.ConvexGame.quadratic([-np.eye(2), np.eye(2)], 0, [UNIT] * 2), "player 1 is not concave"),
        (lambda: eq.ConvexGame(cournot, [UNIT, 3], (0, 1)), "set of player 1"),
        (lambda: eq.ConvexGame(None, [UNIT], (0, 1)), "must be a function"),
        (lambda: eq.SaddleGame(max, [UNIT], (0, 1)), "two sets"),
        (lambda: eq.SaddleGame(max, [UNIT] * 2, (1, 0)), "bounds must be"),
        (lambda: eq.simulate(saddle(lambda x, y: 2), 5), "the cost returned 2.0 at"),
        (lambda: eq.simulate(saddle(lambda x, y: np.nan), 5), "returned nan"),
        (lambda: eq.simulate(saddle(lambda x, y: None), 5), "None"),
        (lambda: eq.simulate(saddle(lambda x, y: [0, 0]), 5), r"shape \(2,\)"),
        (lambda: eq.simulate(ConvexAdversary(lambda t, x: 0 / (t - 4), UNIT), 5), "ZeroDiv.* in round 4"),
        (lambda: eq.nash_gap(saddle(), [0.5, 2]), "player 1 is outside"),
        (lambda: eq.nash_gap(saddle(), [0.5, [0, 0]]), "player 1 has 1 coordinates"),
        (lambda: eq.nash_gap(saddle(expression=lambda x, y: -cp.abs(x)), [0, 0]), "player 0 is not concave"),
        (lambda: eq.nash_gap(saddle(expression=lambda x, y: x + y), [1, 1]), "where the function pays"),
        (lambda: eq.distance_to_nash(saddle(), [0, 0], "kl"), "unknown metric"),
        (lambda: eq.solve_zero_sum(eq.ConvexGame(cournot, [UNIT] * 2, (0, 1))), "needs a zero-sum"),
    ],
)
def test_bad_input_is_refused(attempt, message):
    with pytest.raises(eq.InputError, match=message):
        attempt()


def test_a_saddle_game_without_bounds_is_solved_but_not_played():
    game = eq.SaddleGame(lambda x, y: (x - 0.3) @ (x - 0.3) + x @ y - y @ y, [eq.sets.Box(-1, 1)] * 2, None)
    assert np.hstack(eq.approximate_nash(game, rng=0).strategies) == pytest.approx([0.24, 0.12], abs=1e-3)
    with pytest.raises(eq.InputError, match="give it bounds"):
        eq.simulate(game, 10)

import itertools
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.optimize import linprog

import eqlearn as eq
from eqlearn.analysis.matrices import decimals, minimax, tableau
from eqlearn.analysis.matrices.regret_matching import PredictiveRegretMatching
from tests.naive import programs as naive
from tests.naive import rational
from tests.support import seeds

sizes = st.tuples(st.integers(1, 6), st.integers(1, 6))


def value_of(matrix):
    shift, (rows, columns) = 1 - matrix.min(), matrix.shape
    return -1 / linprog(-np.ones(columns), matrix + shift, np.ones(rows)).fun - shift


@given(sizes, seeds, st.integers(-12, 12), st.booleans())
def test_the_value_in_any_units(size, seed, power, max_entropy):
    matrix, scale = np.random.default_rng(seed).integers(-2, 3, size), 10.0**power
    game = eq.FiniteGame([(matrix + 1e6) * scale, (7 - matrix) * scale])
    found = eq.solve_zero_sum(game, max_entropy)
    assert found.value / scale - 1e6 == pytest.approx(value_of(matrix), abs=1e-7)
    assert found.gap == pytest.approx(eq.duality_gap(game, found.strategies).value, abs=1e-14 * scale)
    assert found.gap < 1e-7 * scale


def blotto(troops, fields):
    plans = np.array(
        [own for own in itertools.product(range(troops + 1), repeat=fields) if sum(own) == troops]
    )
    return np.sign(plans[:, None] - plans).sum(axis=-1)


def normal(*size):
    return np.random.default_rng(0).normal(size=size)


@pytest.mark.parametrize(
    ("matrix", "few_actions", "unused"),
    [
        (normal(150, 150), 50, "Tableau"),
        (np.tile(normal(60, 70), (3, 2)), 50, "Tableau"),
        (blotto(16, 3), 50, None),
        (normal(400, 40), 50, "PredictiveRegretMatching"),
        (blotto(6, 4), 100, "PredictiveRegretMatching"),
    ],
)
def test_large_games_need_no_full_program(matrix, few_actions, unused, monkeypatch):
    monkeypatch.setattr(minimax, "_FEW_ACTIONS", few_actions)
    for name in filter(None, ["_by_highs", unused]):
        monkeypatch.delattr(minimax, name)
    found = eq.solve_zero_sum(eq.FiniteGame.zero_sum(matrix))
    assert (found.value, found.gap) == pytest.approx((value_of(matrix), 0), abs=1e-9)


@pytest.mark.parametrize("interpreted", [0, np.inf])
def test_pivots_resume_whether_compiled_or_not(interpreted, monkeypatch):
    monkeypatch.setattr(tableau, "_work_before_compiling", interpreted)
    matrix = normal(12, 9).round()
    pivots = tableau.Tableau(matrix)
    pivots.advance(2)
    x, y = pivots.advance(100)
    assert [(x @ matrix).min() / x.sum(), (matrix @ y).max() / y.sum()] == pytest.approx(
        [value_of(matrix)] * 2
    )


@pytest.mark.parametrize("pivots", [1, 5, 100])
def test_numpy_and_the_kernel_make_the_same_pivots(pivots, monkeypatch):
    matrix, found = normal(25, 30), []
    for work in 0, np.inf:
        monkeypatch.setattr(tableau, "_work_before_compiling", work)
        found.append(np.concatenate(tableau.Tableau(matrix).advance(pivots)))
    assert found[0] == pytest.approx(found[1], abs=1e-12)


def test_a_small_game_loads_no_solver():
    code = "import sys, eqlearn as eq; eq.solve_zero_sum(eq.FiniteGame.zero_sum([[2, 0], [0, 1]]))"
    loaded = subprocess.check_output([sys.executable, "-c", f"{code}; print(*sys.modules)"], text=True)
    assert not {"numba", "scipy", "highspy"} & set(loaded.split())


def test_an_outlier_costs_no_precision():
    found = eq.solve_zero_sum(eq.FiniteGame.zero_sum([[3, -1, 1e12], [-2, 4, 1], [-1e12, 0, 2]]))
    assert found.value == pytest.approx(1, abs=1e-9)


def with_outliers(seed, shape, share):
    """Payoffs near 1, and penalties or prizes of 1e6 to 1e12."""
    rng = np.random.default_rng(seed)
    usual = rng.integers(-2, 3, shape) if seed % 2 else rng.normal(size=shape)
    huge = rng.choice([-1, 1], shape) * 10.0 ** rng.integers(6, 13, shape if seed % 3 else None)
    return np.where(rng.random(shape) < share, huge, usual)


def played_size(matrix, x, y):
    return max(float(x @ abs(matrix) @ y), 1)


outlier_games = st.builds(
    with_outliers, seeds, st.tuples(st.integers(2, 8), st.integers(2, 8)), st.sampled_from([0.05, 0.25, 0.5])
)


@given(outlier_games, st.booleans())
@example(np.array([[-2, -1e8, -2], [1e8, 0, 1e12], [0, -1, -1e7], [-1, -1e12, 1e6], [1e6, -2, -1e10]]), True)
def test_outliers_leave_an_answer_right_on_the_scale_that_is_played(matrix, max_entropy):
    value, x, y = rational.solve(matrix)
    found = eq.solve_zero_sum(eq.FiniteGame.zero_sum(matrix), max_entropy)
    allowed = (1e-5 if max_entropy else 1e-7) * played_size(matrix, x, y)
    assert found.value == pytest.approx(float(value), abs=allowed)
    assert rational.gap(matrix, found.strategies, rounding=1e-14) <= allowed


@given(outlier_games)
def test_outliers_leave_the_other_solvers_their_value(matrix):
    value, x, y = rational.solve(matrix)
    game = eq.FiniteGame.zero_sum(matrix)
    values = [eq.approximate_nash(game).value, eq.solve_cce(game).payoffs[0]]
    assert values == pytest.approx([float(value)] * 2, abs=1e-5 * played_size(matrix, x, y))


@pytest.mark.parametrize("seed", range(4))
def test_long_floats_solve_a_larger_game_with_outliers(seed, monkeypatch):
    monkeypatch.delattr(minimax, "solve_in_decimals")
    found = eq.solve_zero_sum(eq.FiniteGame.zero_sum(matrix := with_outliers(seed, (60, 70), 0.01)))
    assert (found.exact, rational.gap(matrix, found.strategies, rounding=1e-14) < 1e-8) == (True, True)


@pytest.mark.parametrize("penalty", [1e40, 1e100, 1e300])
def test_any_penalty_is_solved_or_not_called_exact(penalty, monkeypatch):
    matrix = np.array([[3, -1, 0.5, 2], [-2, 4, 1, -1], [5, 6, -penalty, 4], [0, penalty, -3, 1]])
    game, value = eq.FiniteGame.zero_sum(matrix), pytest.approx(float(rational.solve(matrix)[0]))
    found = eq.solve_zero_sum(game)
    assert (found.exact, found.value) == (True, value)
    monkeypatch.setattr(decimals, "_MOST_WORK", 0)
    found = eq.solve_zero_sum(game)
    assert (found.exact, found.gap > 0.01) == (False, True)


def test_max_entropy_shares_weight_among_clones():
    game = eq.FiniteGame.zero_sum([[0, 0, -1, 1], [0, 0, -1, 1], [1, 1, 0, -1], [-1, -1, 1, 0]])
    for own in eq.solve_zero_sum(game, max_entropy=True).strategies:
        assert own == pytest.approx([1 / 6, 1 / 6, 1 / 3, 1 / 3])


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@given(sizes, seeds, st.sampled_from([("l1", 1), ("l2", 2), ("linf", np.inf)]))
def test_the_distance_is_to_the_whole_set(size, seed, norm):
    rng, (metric, order) = np.random.default_rng(seed), norm
    matrix, (x, y) = rng.integers(-1, 2, size), (rng.dirichlet(np.ones(n)) for n in size)
    game, value = eq.FiniteGame.zero_sum(matrix * 1e9), value_of(matrix)
    parts = naive.distance(value - matrix.T, x, metric), naive.distance(matrix - value, y, metric)
    found = eq.distance_to_nash(game, [x, y], metric)
    assert found.distance == pytest.approx(np.linalg.norm(parts, order), abs=1e-5)
    assert eq.duality_gap(game, found.nearest).value < 1e-7 * 1e9


def test_regret_matching_resumes_and_reports_its_gap():
    matrix = np.random.default_rng(0).normal(0, 50, (20, 30))
    whole, pieces = PredictiveRegretMatching(matrix), PredictiveRegretMatching(matrix)
    early = pieces.advance(10)
    pieces = pickle.loads(pickle.dumps(pieces))
    assert pieces.advance(1990) == whole.advance(2000) < early / 1000
    assert whole.gap == pytest.approx(eq.duality_gap(eq.FiniteGame.zero_sum(matrix), whole.strategies).value)


@pytest.mark.parametrize(
    ("payoffs", "reason"),
    [
        ([[[3, 0], [5, 1]], [[3, 5], [0, 1]]], r"2 at profile \(1, 1\), but 6 at profile \(0, 0\)"),
        (np.array([[[3, 0], [5, 1]], [[3, 5], [0, 1]]]) * 1e-12, "not zero-sum"),
        (np.array([[[3, 0], [5, 1]], [[3, 5], [0, 1]]]) + 1e12, "not zero-sum"),
        ([[[3, 0], [5, 1e12]], [[3, 5], [0, -1e12]]], "not zero-sum"),
        (np.zeros((3, 2, 2, 2)), "two players"),
    ],
)
def test_other_games_are_refused_with_the_reason(payoffs, reason):
    with pytest.raises(eq.InputError, match=reason):
        eq.solve_zero_sum(eq.FiniteGame(payoffs))


def structured_matrix(kind):
    rng = np.random.default_rng(0)
    noise, skills = rng.normal(size=(300, 300)), rng.normal(size=300)
    plans = [
        np.array([(a, b, coins - a - b) for a in range(coins + 1) for b in range(coins + 1 - a)])
        for coins in (23, 22)
    ]
    return {
        "Blotto": np.sign(plans[0][:, None] - plans[0]).sum(axis=-1),
        "uneven Blotto": np.sign(plans[0][:, None] - plans[1]).sum(axis=-1),
        "league": 1 / (1 + np.exp(noise - noise.T + (skills - skills[:, None]) / 2)),
    }[kind].astype(float)


@pytest.mark.parametrize("kind", ["Blotto", "uneven Blotto", "league"])
def test_subgames_alone_solve_a_large_structured_game(kind, monkeypatch):
    monkeypatch.delattr(minimax, "_best")
    monkeypatch.setattr(minimax, "solve_by_classes", lambda matrix, solve: None)
    matrix = structured_matrix(kind)
    x, y = eq.solve_zero_sum(eq.FiniteGame.zero_sum(matrix)).strategies
    assert (x.sum(), y.sum()) == pytest.approx((1, 1))
    assert min(x.min(), y.min()) >= 0
    assert (matrix @ y).max() - (x @ matrix).min() < 1e-10


@pytest.mark.parametrize("epsilon", [None, 1e-2])
@pytest.mark.parametrize("kind", ["Blotto", "league"])
def test_both_players_of_a_symmetric_game_get_the_same_mix(kind, epsilon):
    found = eq.approximate_nash(eq.FiniteGame.zero_sum(structured_matrix(kind)), epsilon)
    assert found.certified
    assert np.array_equal(*found.strategies)
    assert (found.method == "solve_zero_sum") == (epsilon is None)


@pytest.mark.parametrize("shape", [(260, 260), (400, 60), (60, 400)])
@pytest.mark.parametrize("kind", ["rounded low rank", "near copies"])
def test_nearly_dependent_actions_are_solved_exactly(kind, shape, monkeypatch):
    monkeypatch.delattr(minimax, "_by_highs")
    rng = np.random.default_rng(0)
    if kind == "near copies":
        copied = np.ix_(*(np.arange(actions) % 20 for actions in shape))
        matrix = rng.integers(-1, 2, (20, 20))[copied] + 1e-9 * rng.normal(size=shape)
    else:
        matrix = (rng.normal(size=(shape[0], 3)) @ rng.normal(size=(3, shape[1]))).round(7)
    x, y = eq.solve_zero_sum(eq.FiniteGame.zero_sum(matrix)).strategies
    assert (x.sum(), y.sum()) == pytest.approx((1, 1))
    assert min(x.min(), y.min()) >= 0
    assert (matrix @ y).max() - (x @ matrix).min() < 1e-11 * np.ptp(matrix)


def kernel(actions, width):
    places = np.linspace(0, 1, actions)
    return np.exp(-(((places[:, None] - places) / width) ** 2))


@pytest.mark.parametrize(("actions", "width"), [(100, 0.05), (300, 0.02)])
def test_a_smooth_kernel_is_solved_in_units_of_its_peak(actions, width, monkeypatch):
    monkeypatch.delattr(minimax, "_by_highs")
    game = eq.FiniteGame.zero_sum(matrix := kernel(actions, width))
    x, y = eq.solve_zero_sum(game).strategies
    assert (x.sum(), y.sum()) == pytest.approx((1, 1))
    assert min(x.min(), y.min()) >= 0
    assert (matrix @ y).max() - (x @ matrix).min() < 1e-10
    found = eq.approximate_nash(game)
    assert (found.certified, 1e-11 < found.epsilon < 2e-9) == (True, True)


@pytest.mark.parametrize("shape", [(300, 300), (260, 520), (520, 260)])
@pytest.mark.parametrize("kind", ["search", "random", "signed", "kernel"])
def test_a_band_is_found_in_any_order_and_solved_alone(kind, shape, monkeypatch):
    monkeypatch.delattr(minimax, "solve_by_subgames")
    rng = np.random.default_rng(0)
    apart = np.abs(np.subtract.outer(*(rng.permutation(actions) / actions for actions in shape)))
    entries = {"search": 1, "random": rng.random(shape), "signed": rng.normal(size=shape)}
    matrix = np.exp(-((apart / 0.005) ** 2)) if kind == "kernel" else entries[kind] * (apart < 0.015)
    found = eq.solve_zero_sum(eq.FiniteGame.zero_sum(matrix + 3.0))
    x, y = found.strategies
    assert (x.sum(), y.sum()) == pytest.approx((1, 1))
    assert min(x.min(), y.min()) >= 0
    assert (found.exact, (matrix @ y).max() - (x @ matrix).min() < 1e-10) == (True, True)


def test_a_dense_smooth_game_needs_only_the_central_path(monkeypatch):
    for name in "Tableau", "_by_highs", "_refined":
        monkeypatch.delattr(minimax, name)
    monkeypatch.setattr(minimax, "solve_by_classes", lambda matrix, solve: None)
    places = np.linspace(0, 1, 300)
    matrix = 1 / (1 + ((places[:, None] - places) / 0.02) ** 2)
    x, y = eq.solve_zero_sum(eq.FiniteGame.zero_sum(matrix)).strategies
    assert (matrix @ y).max() - (x @ matrix).min() < 1e-10


def test_prizes_in_every_column_cost_no_precision_if_nobody_plays_for_them():
    matrix = np.vstack([normal(18, 6) / 10 + np.tile(np.eye(6), (3, 1)), 1e10 * (np.eye(6) - 0.9)])
    assert eq.solve_zero_sum(eq.FiniteGame.zero_sum(matrix)).value == pytest.approx(value_of(matrix[:18]))


def test_sparse_prizes_over_faint_noise_set_the_unit(monkeypatch):
    monkeypatch.delattr(minimax, "follow_central_path")
    prizes = np.arange(1, 41)
    found = eq.solve_zero_sum(eq.FiniteGame.zero_sum(np.diag(prizes) + 1e-20 * normal(40, 40)))
    assert found.value == pytest.approx(1 / (1 / prizes).sum(), abs=1e-12)


@pytest.mark.parametrize("rival_coins", [10, 11])
def test_blotto_is_solved_between_its_classes_of_plans(rival_coins, monkeypatch):
    monkeypatch.delattr(minimax, "solve_by_subgames")
    matrix = (game := eq.catalog.blotto(10, 4, rival_coins)).payoffs[0]
    x, y = eq.solve_zero_sum(game).strategies
    assert (x.sum(), y.sum()) == pytest.approx((1, 1))
    assert (matrix @ y).max() - (x @ matrix).min() < 1e-11

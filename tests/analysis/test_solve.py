import itertools
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eqlearn as eq
from eqlearn.analysis.programs import checked
from eqlearn.analysis.programs.candidates import ACCEPTABLE, Candidate
from eqlearn.analysis.programs.columns import generate_columns
from eqlearn.analysis.programs.dual import ascend_dual
from eqlearn.analysis.programs.incentives import Incentives
from eqlearn.analysis.programs.interior import follow_path
from eqlearn.analysis.programs.objectives import Chebyshev, Euclidean, LinearCost, Manhattan, RelativeEntropy
from eqlearn.analysis.programs.plain import state_plainly
from tests.naive import programs as naive
from tests.support import DATA, needs_data, public_files, random_game, seeds, shapes

CHICKEN = eq.FiniteGame([[[6, 2], [7, 0]], [[6, 7], [2, 0]]])
DILEMMA = np.array([[[3, 0], [5, 1]], [[3, 5], [0, 1]]])
SOLVERS = {False: eq.solve_cce, True: eq.solve_ce}
OBJECTIVES = ["max_welfare", "min_welfare", "max_entropy", "max_gini"]
HARD = json.loads((DATA / "hard-cases.json").read_text()) if DATA.is_dir() else {}


def assert_answers(game, expected):
    finders = {
        "max_welfare_cce": lambda: eq.solve_cce(game).welfare,
        "min_welfare_cce": lambda: eq.solve_cce(game, "min_welfare").welfare,
        "max_welfare_ce": lambda: eq.solve_ce(game).welfare,
        "value": lambda: eq.solve_zero_sum(game).value,
    }
    for key in finders.keys() & expected.keys():
        assert finders[key]() == pytest.approx(expected[key], rel=1e-15, abs=1e-7 * game.ranges.max()), key


@needs_data
@pytest.mark.parametrize("name", HARD)
def test_hard_cases(name):
    case = HARD[name]
    assert_answers(eq.FiniteGame(np.array(case["payoffs"], case.get("dtype"))), case["expected"])


@needs_data
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "name", [name for name, known in public_files().items() if "max_welfare_cce" in known]
)
def test_public_games(name):
    assert_answers(eq.load_game(DATA / name), public_files()[name])


@given(shapes, seeds, st.booleans(), st.booleans())
def test_linear_objectives_match_the_written_out_program(shape, seed, swaps, ties):
    payoffs = random_game(shape, seed).payoffs
    game = eq.FiniteGame(payoffs.round() if ties else payoffs)
    gains, values = naive.gain_matrix(game.payoffs, swaps), np.random.default_rng(seed).normal(size=shape)
    assert SOLVERS[swaps](game).welfare == pytest.approx(naive.maximum(game.payoffs.sum(0), gains))
    found = SOLVERS[swaps](game, values).distribution.to_dense()
    assert np.vdot(found, values) == pytest.approx(naive.maximum(values, gains))
    assert (gains @ found.ravel()).max() < 1e-8


@given(shapes, seeds, st.booleans(), st.sampled_from(OBJECTIVES))
def test_results_ignore_labels_and_units(shape, seed, swaps, objective):
    game, rng = random_game(shape, seed), np.random.default_rng(seed)
    orders, players = [rng.permutation(n) for n in shape], rng.permutation(len(shape))

    def relabelled(table):
        return table[np.ix_(*orders)].transpose(players)

    # Welfare adds payoffs up, so only there must the players share a scale.
    scales = np.broadcast_to(
        10.0 ** rng.integers(-12, 13, 1 if "welfare" in objective else len(shape)), len(shape)
    )
    changed = eq.FiniteGame([relabelled(scales[i] * (game.payoffs[i] + 1e4)) for i in players])
    before, after = SOLVERS[swaps](game, objective), SOLVERS[swaps](changed, objective)
    assert after.distribution.to_dense() == pytest.approx(
        relabelled(before.distribution.to_dense()), abs=1e-5
    )
    assert after.payoffs / scales[players] - 1e4 == pytest.approx(before.payoffs[players], abs=1e-4)


@pytest.mark.parametrize("swaps", [False, True])
@pytest.mark.parametrize("slack", [0, 0.1])
@pytest.mark.parametrize(
    ("kind", "special"),
    [
        (LinearCost, generate_columns),
        (Manhattan, generate_columns),
        (Chebyshev, follow_path),
        (Euclidean, ascend_dual),
        (RelativeEntropy, ascend_dual),
    ],
)
def test_fast_and_plain_methods_agree(swaps, slack, kind, special):
    constraints = Incentives(random_game((7, 8, 5), 3), swaps, np.full(3, slack))
    objective = kind(np.random.default_rng(0).dirichlet(np.full(constraints.size, 0.5)))
    plain = checked.best_of(state_plainly, constraints, objective)
    for method in {follow_path} if swaps and slack and special is ascend_dual else {special, follow_path}:
        fast = checked.best_of(method, constraints, objective)
        assert fast.error <= ACCEPTABLE
        assert fast.value == pytest.approx(plain.value, rel=1e-5, abs=1e-8)


@pytest.mark.parametrize("swaps", [False, True])
@pytest.mark.parametrize(("share", "many_actions"), [(1, 100), (0.05, 100), (1, 0)])
def test_contractions_match_the_matrix(swaps, share, many_actions, monkeypatch):
    monkeypatch.setattr("eqlearn.analysis.programs.incentives._MANY_ACTIONS", many_actions)
    monkeypatch.setattr("eqlearn.analysis.programs.incentives._ENTRIES_AT_ONCE", 1000)
    constraints, rng = Incentives(random_game((3, 5, 9, 4, 7)), swaps, np.zeros(5)), np.random.default_rng(0)
    matrix = constraints.columns(np.arange(constraints.size)).toarray().T
    weights, multipliers = rng.random(constraints.size), rng.random(len(matrix))
    weights[weights > share] = 0
    weights[::1000] = 500
    np.testing.assert_allclose(constraints.gains(weights), matrix @ weights, atol=1e-10)
    np.testing.assert_allclose(constraints.charges(multipliers), multipliers @ matrix, atol=1e-10)
    np.testing.assert_allclose(constraints.gram(weights), matrix * weights @ matrix.T, atol=1e-10)


def test_slack_bounds_the_gap():
    game = random_game((3, 3), 5)
    welfare, rows = game.payoffs.sum(axis=0), naive.deviation_rows(game.payoffs, swaps=True)
    found = eq.solve_cce(game, "min_welfare", epsilon=[0.1, 0.3])
    gains = naive.gain_matrix(game.payoffs, swaps=False)
    assert -found.welfare == pytest.approx(naive.maximum(-welfare, gains, np.repeat([0.1, 0.3], 3)))
    every_swap = [
        sum(rows[player, told, played] for told, played in enumerate(swap))
        for player in range(2)
        for swap in itertools.product(range(3), repeat=3)
    ]
    found = eq.solve_ce(game, "min_welfare", epsilon=0.1)
    assert -found.welfare == pytest.approx(naive.maximum(-welfare, np.array(every_swap), 0.1))
    assert found.gap == pytest.approx(0.1)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_an_outlier_hides_nothing(objective):
    payoffs = np.pad(DILEMMA, ((0, 0), (0, 1), (0, 1)), constant_values=-5.0).astype(float)
    payoffs[:, 0, 2] = -5, -1e12
    payoffs[0, 1, 2] = payoffs[1, 2, 1] = -4
    assert eq.solve_cce(eq.FiniteGame(payoffs), objective).gap < 1e-6


@pytest.mark.parametrize("scale", [1e-9, 1, 1e12])
def test_a_cvxpy_objective(scale):
    import cvxpy as cp

    tables = CHICKEN.payoffs.reshape(2, -1) * scale
    fairest = eq.solve_ce(
        eq.FiniteGame(CHICKEN.payoffs * scale), lambda p: cp.min(tables / scale @ p) * scale
    )
    assert fairest.payoffs / scale == pytest.approx([5.25, 5.25])
    even = eq.solve_cce(CHICKEN, lambda p: cp.Minimize(-cp.sum(cp.entr(p))))
    assert even.welfare == pytest.approx(eq.solve_cce(CHICKEN, "max_entropy").welfare, abs=1e-4)


def test_weights_on_players_and_prices():
    assert eq.solve_cce(CHICKEN, [1, 0]).payoffs == pytest.approx([7, 2])
    assert float(eq.price_of_stability(CHICKEN)) == pytest.approx(12 / 10.5)
    assert eq.price_of_anarchy(CHICKEN, "ce").value == pytest.approx(12 / 7.2)
    assert eq.price_of_anarchy(eq.FiniteGame(DILEMMA - 5)).value == pytest.approx(8 / 4)
    assert eq.price_of_anarchy(eq.FiniteGame(DILEMMA - 1)).value == np.inf
    assert eq.price_of_anarchy(eq.FiniteGame.zero_sum([[0.1, -0.7], [-0.3, 0.9]])).value == 1


def test_a_wrong_answer_is_refined_or_refused(monkeypatch):
    def infeasible(constraints, objective):
        yield Candidate(np.array([1.0, 0, 0, 0]), np.zeros(4))

    def suboptimal(constraints, objective):
        yield Candidate(np.array([0, 1.0, 0, 0]), np.zeros(4))

    monkeypatch.setattr(checked, "methods", lambda *_: [infeasible, suboptimal, follow_path])
    assert eq.solve_cce(CHICKEN).welfare == pytest.approx(10.5)
    monkeypatch.setattr(checked, "methods", lambda *_: [infeasible, suboptimal])
    with pytest.raises(eq.SolverError, match="passed its check"):
        eq.solve_cce(CHICKEN)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: eq.solve_cce(CHICKEN, "welfare"), "choose from max_welfare"),
        (lambda: eq.solve_cce(CHICKEN, [1, 2, 3]), r"has shape \(3,\)"),
        (lambda: eq.solve_cce(CHICKEN, lambda p: p), "scalar CVXPY expression"),
        (lambda: eq.solve_cce(CHICKEN, lambda p: p[0] ** 2), "concave"),
        (lambda: eq.solve_ce(CHICKEN, epsilon=-1), "at least 0"),
        (lambda: eq.solve_ce(CHICKEN.payoffs), "expected a game"),
        (lambda: eq.solve_ce(eq.SimulatorGame(print, [2, 2])), "may be noisy"),
        (lambda: eq.solve_ce(eq.SimulatorGame(print, [9] * 20, deterministic=True)), "approximate_cce"),
        (lambda: eq.price_of_anarchy(eq.FiniteGame(DILEMMA - 2)), "one sign"),
        (lambda: eq.price_of_anarchy(CHICKEN, "nash"), "concept"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(eq.InputError, match=message):
        call()


@pytest.mark.parametrize("swaps", [False, True])
def test_ties_that_rounding_broke_are_still_ties(swaps):
    payoffs = np.array([[[0.3, 1], [0.3, 1]], [[5, 0], [0, 1]]])
    payoffs[0, 1, 0] = 0.1 + 0.2
    assert SOLVERS[swaps](eq.FiniteGame(payoffs)).welfare == pytest.approx(5.3)

import json
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import eqlearn as eq
from eqlearn import catalog
from tests.simulators import deterministic_table, watched
from tests.support import ROOT, run_cli, seeds

sides = st.tuples(st.integers(1, 7), st.integers(1, 7))


def naive_gap(matrix, strategies):
    x, y = strategies
    return max(row @ y for row in matrix) - min(x @ column for column in matrix.T)


def coin_game(matrix, vectorized=True):
    def payoffs(profiles, rng):
        won = rng.random(profiles.shape[:-1]) < matrix[tuple(profiles.T)]
        return np.stack([won, ~won], axis=-1)

    return eq.SimulatorGame(payoffs, matrix.shape, vectorized=vectorized)


@given(sides, seeds, st.sampled_from([1e-6, 1, 1e6]), st.sampled_from([None, 1e-8]))
@settings(max_examples=25)
def test_a_constant_sum_matrix_reaches_its_target(shape, seed, scale, share):
    matrix = scale * np.random.default_rng(seed).integers(3, 9, shape)
    game = eq.FiniteGame([matrix, 20 * scale - matrix])
    found = eq.approximate_nash(game, share and share * scale)
    assert found.certified
    assert found.exact
    assert found.gap_bound == pytest.approx(naive_gap(matrix, found.strategies), abs=1e-13 * scale)
    assert found.gap_bound <= (share * scale if share else 0.01 * np.ptp(matrix))
    assert abs(found.value - eq.solve_zero_sum(game).value) <= found.gap_bound + 1e-9 * scale


@pytest.mark.parametrize("play", [{}, {"bandit": True}])
def test_a_short_budget_returns_the_best_look_with_its_true_gap(play):
    game = catalog.random_zero_sum(20)
    found = eq.approximate_nash(game, 1e-9, max_queries=37, rng=0, **play)
    assert (found.certified, found.queries) == (False, 37)
    assert found.gap_bound == pytest.approx(naive_gap(game.payoffs[0], found.strategies))
    assert found.gap_bound <= found.history.gap.min()
    last = [own[-1] for own in found.history.iterates]
    assert found.history.iterate_gap[-1] == pytest.approx(naive_gap(game.payoffs[0], last))


def test_a_solver_finishes_a_tight_target_unless_the_budget_is_small():
    game = catalog.random_zero_sum(30)
    solved, learnt = (eq.approximate_nash(game, 1e-6, max_queries=budget) for budget in (None, 10**5))
    assert (solved.method.endswith("solve_zero_sum"), learnt.method) == (True, "predictive regret matching+")
    assert solved.queries < learnt.queries
    assert max(naive_gap(game.payoffs[0], found.strategies) for found in (solved, learnt)) <= 1e-6


def test_delays_ask_for_the_play_that_simulate_gives():
    game, delays = catalog.rock_paper_scissors(2), [3, eq.delays.Power(0.5)]
    found = eq.approximate_nash(game, 1e-9, max_queries=5000, delays=delays, rng=1)
    run = eq.simulate(game, 5000, delays=delays, rng=1, iterates=True)
    assert found.method == "bandit play"
    for player in 0, 1:
        assert found.history.strategies[player][-1] == pytest.approx(run.strategies[player])
        assert found.history.iterates[player][-1] == pytest.approx(run.history.iterates[player][-1])
    assert eq.approximate_nash(game, delays=delays, rng=1).certified


@pytest.mark.parametrize("epsilon", [None, 1e-3])
def test_a_network_needs_no_zero_sum_edge(epsilon):
    graph = catalog.zero_sum_polymatrix(12, 3).to_graph()
    fee = np.array([0.0, 1, 2])  # Player 0 pays it to one neighbour through the edge with another.
    graph.edges[0, 1]["payoff"] = graph.edges[0, 1]["payoff"] - fee[:, None]
    graph.edges[11, 0]["payoff"] = graph.edges[11, 0]["payoff"] + fee
    game = eq.PolymatrixGame(graph)
    found = eq.approximate_nash(game, epsilon)
    assert found.certified
    assert found.method == ("predictive regret matching+" if epsilon else "solve_zero_sum")
    assert found.gap_bound == pytest.approx(eq.nash_gap(game.to_finite(), found.strategies).per_player.sum())


def test_a_quadratic_saddle_is_found():
    found = eq.approximate_nash(catalog.bilinear_saddle(0.3, -0.6), 1e-6)
    assert found.certified
    assert np.concatenate(found.strategies) == pytest.approx([0.3, -0.6], abs=1e-5)
    assert found.value == pytest.approx(0.18, abs=1e-5)


@pytest.mark.parametrize("budget", [1, 2, 30, 500, None])
@pytest.mark.parametrize("bandit", [False, True])
def test_a_black_box_is_paid_for_and_soundly_bounded(budget, bandit):
    calls = []

    def cost(x, y):
        calls.append(max(abs(x[0]), abs(y[0])))
        return abs(x[0] - 0.3) - (y[0] + 0.5) ** 2

    game = eq.SaddleGame(cost, [eq.sets.Box(-1, 1)] * 2, (-3, 2))
    calls.clear()
    found = eq.approximate_nash(game, max_queries=budget, bandit=bandit, rng=0)
    assert found.queries == len(calls) <= (budget or np.inf)
    assert max(calls, default=0) <= 1
    (x,), (y,) = found.strategies
    assert abs(x - 0.3) + (y + 0.5) ** 2 <= found.gap_bound <= 10
    assert (found.confidence, found.exact) == (1, False)
    if budget is None:
        assert found.certified
        assert found.gap_bound <= 0.02


def test_an_expression_certifies_a_saddle():
    def cost(x, y):
        return (x[0] - 0.3) ** 4 + x[0] * y[0] - y[0] ** 2

    game = eq.SaddleGame(cost, [eq.sets.Box(-1, 1)] * 2, (-3, 4), expression=cost)
    assert eq.approximate_nash(game, 1e-3).certified


@given(sides, seeds, st.integers(1, 3000), st.booleans(), st.booleans(), st.booleans())
@settings(max_examples=60)
def test_a_simulator_keeps_to_its_budget(shape, seed, budget, deterministic, vectorized, bandit):
    matrix = np.random.default_rng(seed).random(shape)
    exact = deterministic_table(eq.FiniteGame.zero_sum(matrix), vectorized)
    game, asked = watched(exact if deterministic else coin_game(matrix, vectorized))
    budget = budget if seed % 2 else budget // 50 + 1
    found = eq.approximate_nash(game, 0.05, 0.999999, budget, rng=seed, bandit=bandit)
    assert found.queries == len(asked) <= budget
    assert naive_gap(matrix, found.strategies) <= found.gap_bound + 1e-12
    assert found.certified == (found.gap_bound <= 0.05)
    if found.exact:
        assert found.gap_bound == pytest.approx(naive_gap(matrix, found.strategies), abs=1e-12)


def test_sampled_bounds_cover_the_true_gap():
    misses = 0
    for seed in range(40):
        matrix = np.random.default_rng(seed).uniform(0.3, 0.7, (3, 3))
        found = eq.approximate_nash(coin_game(matrix), 0.1, confidence=0.8, rng=seed)
        assert found.certified
        assert found.confidence == pytest.approx(0.8)
        misses += naive_gap(matrix, found.strategies) > found.gap_bound
    assert misses <= 8


def test_a_deterministic_simulator_is_asked_only_for_the_lines_that_matter():
    grid = np.linspace(0, 1, 2000)
    matrix = np.subtract.outer(grid, grid) ** 2
    game, asked = watched(deterministic_table(eq.FiniteGame.zero_sum(matrix)))
    found = eq.approximate_nash(game, 1e-9)
    assert found.certified
    assert found.value == pytest.approx(0.25, abs=1e-6)
    assert found.queries == len(asked) < matrix.size / 50
    assert len(asked) - len(set(asked)) <= 16


def test_a_simulator_may_have_more_players():
    network = catalog.zero_sum_ring(4, 3)
    game = eq.SimulatorGame(lambda a, rng: network.payoffs_at(a), network.shape, network.bounds, True)
    found = eq.approximate_nash(game, 0.3, rng=0)
    assert found.certified
    assert eq.duality_gap(network, found.strategies).value <= found.gap_bound


@pytest.mark.parametrize("noise", [0, 0.3])
def test_a_constant_sum_of_mean_payoffs_chooses_the_method(noise):
    def simulator(table, deterministic=False):
        def payoffs(profiles, rng):
            return table.payoffs[:, *profiles.T].T + rng.uniform(-noise, noise, profiles.shape)

        return eq.SimulatorGame(payoffs, table.shape, (-2, 2), True, deterministic)

    for seed in range(5):
        opposed = eq.approximate_nash(simulator(catalog.rock_paper_scissors()), 0.3, rng=seed)
        general = eq.approximate_nash(simulator(catalog.shapley(), not noise and seed % 2), 0.3, rng=seed)
        assert (opposed.certified, opposed.gap_name) == (True, "duality gap")
        assert (general.certified, general.gap_name) == (True, "sum of best gains")
        assert (
            eq.nash_gap(catalog.shapley(), general.strategies).per_player.sum() <= general.gap_bound + 1e-12
        )


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        (catalog.bandit(), {}, "StochasticBandit"),
        (np.eye(2), {}, "expected a game"),
        (catalog.duel(), {"epsilon": 0}, "epsilon"),
        (catalog.duel(), {"confidence": 1}, "confidence"),
        (catalog.duel(), {"max_queries": 0}, "max_queries"),
        (catalog.duel(), {"delays": 0}, "delay"),
    ],
)
def test_bad_input_is_named(game, options, message):
    with pytest.raises(eq.InputError, match=message):
        eq.approximate_nash(game, **options)


def test_the_plot_draws_the_history_and_keeps_labels_as_text():
    labels = ["$x_$", "_hidden"]
    game = eq.FiniteGame.zero_sum([[3, -1], [-1, 1]], labels, [labels] * 2, "$x_$")
    found, figure = eq.approximate_nash(game, 1e-6), Figure()
    gaps, iterates, averages = found.plot(figure.subplots(), player=1)
    figure.draw_without_rendering()
    assert np.array_equal(gaps.lines[0].get_ydata(), found.history.gap)
    assert np.array_equal(iterates.lines[0].get_ydata(), found.history.iterates[1][:, 0])
    assert np.array_equal(averages.lines[1].get_ydata(), found.history.strategies[1][:, 1])
    assert [text.get_text() for text in averages.get_legend().get_texts()] == [r"\$x_\$", "_hidden"]


def test_the_command_reports_and_sets_its_status(tmp_path):
    done = run_cli("nash", "rock_paper_scissors:2", "--epsilon", 1e-8, "--json")
    assert done.exit_code == 0
    assert json.loads(done.stdout)["strategies"][0] == pytest.approx([0.25, 0.5, 0.25], abs=1e-6)
    short = run_cli("nash", "blotto", "--delay", 5, "--max-queries", 100, "--seed", 0)
    assert short.exit_code == 1
    assert "Not certified after 100 queries of bandit play" in short.stdout
    assert "Sum of best gains" in run_cli("nash", "shapley").stdout
    source, plot = f"{ROOT}/games/penalties.py:game", tmp_path / "gap.svg"
    assert "95% confidence" in run_cli("nash", source, "--epsilon", 0.1, "--plot", plot).stdout
    assert plot.stat().st_size


def test_a_matrix_loads_no_compiler_and_no_solver():
    code = "import sys, eqlearn as eq; eq.approximate_nash(eq.catalog.random_zero_sum(100), 0.02)"
    loaded = subprocess.check_output([sys.executable, "-c", f"{code}; print(*sys.modules)"], text=True)
    assert not {"numba", "scipy", "highspy", "cvxpy", "networkx"} & set(loaded.split())


def test_the_default_budget_suits_the_delays(monkeypatch):
    monkeypatch.setattr("eqlearn.search.nash._VARYING_DELAY_ROUNDS", 300)
    search = partial(eq.approximate_nash, catalog.rock_paper_scissors(2), 0.02, rng=0)
    assert search(delays=[2, eq.delays.Linear()]).queries == 300
    assert search(delays=[2, eq.delays.Linear()], max_queries=500).queries == 500
    assert search(delays=np.full(400, 3)).queries == 400
    assert search(delays=3).certified
    assert search(delays=eq.delays.Composite(3, "last")).certified


@pytest.mark.parametrize("bandit", [False, True])
def test_a_bound_enters_the_history_when_its_audit_is_paid_for(bandit):
    found = eq.approximate_nash(catalog.duel(3), 0.1, rng=0, bandit=bandit)
    history = found.history
    assert (history.queries[-1], history.gap[-1]) == (found.queries, found.gap_bound)
    assert (np.diff(history.queries) > 0).all()


def test_a_rare_large_payoff_is_covered():
    """The second row pays 100 once in 500 plays, which a small table of samples misses."""

    def payoffs(profiles, rng):
        won = np.where(profiles[:, 0], 100.0 * (rng.random(len(profiles)) < 0.002), 0.05)
        return np.column_stack([won, -won])

    game, means = eq.SimulatorGame(payoffs, [2, 2], (-100, 100), True), np.array([[0.05] * 2, [0.2] * 2])
    results = [eq.approximate_nash(game, 0.1, 0.9, 600, rng=seed) for seed in range(20)]
    assert any(naive_gap(means, found.strategies) > 0.1 for found in results)
    assert all(naive_gap(means, found.strategies) <= found.gap_bound for found in results)


def test_the_plots_take_a_player_by_label_and_refuse_other_results():
    found = eq.approximate_nash(catalog.security())
    assert eq.plots.nash_paths(found, Figure().subplots(), "Attacker").get_title().startswith("Attacker")
    for plot in eq.plots.nash_search, eq.plots.nash_gaps, eq.plots.nash_paths:
        with pytest.raises(eq.InputError, match="result of approximate_nash, not a ZeroSumSolution"):
            plot(eq.solve_zero_sum(found.game))

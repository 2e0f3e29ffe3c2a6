import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eqlearn as eq
from eqlearn.analysis import distance_bounds, known_payoffs
from eqlearn.analysis.programs import checked, columns
from eqlearn.analysis.programs.candidates import Candidate
from tests.naive import programs as naive
from tests.support import random_game, seeds, shapes

DILEMMA = eq.FiniteGame([[[3, 0], [5, 1]], [[3, 5], [0, 1]]])
METRICS = ["l1", "l2", "linf", "kl"]
DISTANCES = {False: eq.distance_to_cce, True: eq.distance_to_ce}


def random_play(shape, seed):
    return np.random.default_rng(seed).dirichlet(np.ones(np.prod(shape))).reshape(shape)


def ring(players, actions):
    graph, rng = nx.DiGraph(nx.cycle_graph(players)), np.random.default_rng(0)
    nx.set_edge_attributes(graph, {edge: rng.random((actions, actions)) for edge in graph.edges}, "payoff")
    return eq.PolymatrixGame(graph)


@given(shapes, seeds)
def test_the_ce_gap_matches_its_definition(shape, seed):
    game, play = random_game(shape, seed), random_play(shape, seed)
    rows = naive.deviation_rows(game.payoffs, swaps=True)
    expected = [
        sum(max(rows[player, told, played] @ play.ravel() for played in range(n)) for told in range(n))
        for player, n in enumerate(shape)
    ]
    assert eq.ce_gap(game, play).per_player == pytest.approx(expected, abs=1e-12)


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("metric", METRICS)
@given(shapes, seeds, st.booleans())
def test_distances_match_the_written_out_program_in_any_units(metric, shape, seed, swaps):
    game, play, rng = random_game(shape, seed), random_play(shape, seed), np.random.default_rng(seed)
    rescaled = eq.FiniteGame([(table + 100) * 10.0 ** rng.integers(-12, 13) for table in game.payoffs])
    found, gains = DISTANCES[swaps](rescaled, play, metric), naive.gain_matrix(game.payoffs, swaps)
    assert found.exact
    assert found.lower == pytest.approx(found.distance, abs=1e-6)
    assert found.distance == pytest.approx(naive.distance(gains, play.ravel(), metric), rel=1e-4, abs=1e-5)
    assert (gains @ found.nearest.to_dense().ravel()).max() < 1e-6


def test_known_distances():
    cooperate, defect = [[1, 0], [0, 0]], [[0, 0], [0, 1]]
    found = [eq.distance_to_cce(DILEMMA, cooperate, metric) for metric in METRICS]
    assert list(map(float, found)) == pytest.approx([2, 2**0.5, 1, np.inf])
    assert all(each.nearest.to_dense() == pytest.approx(np.array(defect), abs=1e-7) for each in found)
    assert eq.distance_to_cce(DILEMMA, [[0.75, 0], [0, 0.25]], "kl").distance == pytest.approx(np.log(4))
    assert [eq.distance_to_ce(DILEMMA, defect, metric).distance for metric in METRICS] == [0] * 4


def test_pricing_cells_for_removal_changes_nothing(monkeypatch):
    game, play = random_game((8, 8, 8)), random_play((8, 8, 8), 0)
    expected = eq.distance_to_cce(game, play).distance
    monkeypatch.setattr(columns, "SMALL_SUPPORT", 0)
    monkeypatch.setattr(checked, "methods", lambda *_: [columns.generate_columns])
    assert eq.distance_to_cce(game, play).distance == pytest.approx(expected)


@pytest.mark.parametrize("swaps", [False, True])
@pytest.mark.parametrize("metric", METRICS)
def test_bounds_enclose_the_distance(swaps, metric, monkeypatch):
    game = ring(6, 3)
    play = random_play(game.shape, 1)
    exact = DISTANCES[swaps](game, play, metric)
    monkeypatch.setattr(known_payoffs, "MAX_TABLE_PAYOFFS", 0)
    bounds = DISTANCES[swaps](game, play, metric)
    assert exact.exact
    assert "lower=" in repr(bounds)
    assert 0 < bounds.lower <= exact.distance <= bounds.upper + 1e-7
    assert (eq.ce_gap if swaps else eq.cce_gap)(game.to_finite(), bounds.nearest).value < 1e-7


def test_games_too_large_to_list(monkeypatch):
    game = ring(20, 4)
    play = eq.JointDistribution([[0] * 20], [1], game.shape)
    simulator = eq.SimulatorGame(lambda rows, rng: game.payoffs_at(rows), game.shape, game.bounds, True, True)
    for found in eq.distance_to_cce(game, play), eq.distance_to_cce(simulator, play):
        assert found.lower == pytest.approx((eq.cce_gap(game, play).per_player / game.ranges).max())
        assert eq.cce_gap(game, found.nearest).value < 1e-7
    monkeypatch.setattr(distance_bounds, "_SEARCH_WORK", -1)
    found = eq.distance_to_cce(game, play)
    assert (found.upper, found.nearest, found.exact) == (2, None, False)


def test_a_run_tracks_distances():
    game = eq.FiniteGame.zero_sum([[2, -1], [-1, 1]])
    track = {"cce": eq.distance_to_cce, "nash": eq.distance_to_nash, "gap": eq.duality_gap}
    run = eq.simulate(game, 100, rng=0, track=track)
    last = {name: values[-1] for name, values in run.history.tracked.items()}
    assert last["cce"] == pytest.approx(eq.distance_to_cce(game, run.distribution).distance)
    assert last["nash"] == pytest.approx(np.linalg.norm(np.array(run.strategies) - [0.4, 0.6]))
    assert last["gap"] == pytest.approx(eq.duality_gap(game, run.strategies).value)


def test_bad_input_is_named():
    with pytest.raises(eq.InputError, match="choose from l1, l2, linf, kl"):
        eq.distance_to_cce(DILEMMA, np.eye(2) / 2, "l3")
    with pytest.raises(eq.InputError, match=r"shape \(4,\)"):
        eq.distance_to_cce(DILEMMA, [0.25] * 4)
    with pytest.raises(eq.InputError, match="sum to 1"):
        eq.distance_to_ce(DILEMMA, np.eye(2))


def test_bounds_are_close_for_learned_play():
    game = ring(20, 10)
    found = eq.distance_to_cce(game, eq.simulate(game, 20_000, rng=0).distribution)
    assert found.upper < 10 * found.lower


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("metric", ["l1", "l2", "linf"])
@pytest.mark.parametrize("seed", range(6))
def test_a_huge_penalty_rules_out_its_profile_and_hides_nothing(seed, metric):
    payoffs, play = random_game((3, 3), seed).payoffs.copy(), random_play((3, 3), seed)
    gains = naive.gain_matrix(payoffs, swaps=False)
    gains[1] = np.eye(9)[3]  # A trace of the first column deters the second row.
    payoffs[0, 1, 0] = -1e12
    found = eq.distance_to_cce(eq.FiniteGame(payoffs), play, metric)
    assert found.distance == pytest.approx(naive.distance(gains, play.ravel(), metric), abs=1e-5)


def test_a_true_equilibrium_is_preferred_to_a_coarse_one(monkeypatch):
    def unproven(constraints, objective):
        yield Candidate(np.array([0, 0, 0, 1.0]), np.zeros(4))

    methods = checked.methods
    monkeypatch.setattr(checked, "methods", lambda g, f: [unproven] if g.heights.max() > 1 else methods(g, f))
    game = eq.FiniteGame([[[3, -1e12], [5, 1]], [[0, 0], [0, 0]]])
    found = eq.distance_to_cce(game, [[0.5, 0], [0.5, 0]])
    assert (found.lower, found.upper, found.exact) == (0, 2, False)

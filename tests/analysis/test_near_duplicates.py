"""Maximum entropy where two actions differ by a hair, which leaves a very thin set of equilibria."""

import networkx as nx
import numpy as np
import pytest
from scipy.stats import entropy

import eqlearn as eq


def near_duplicates(rng, shape, hair):
    tables = rng.integers(0, 4, shape).astype(float)
    tables[..., -1, :] = tables[..., 0, :]
    tables[..., -1] = tables[..., 0]
    return tables + hair * rng.integers(-1, 2, shape)


def assert_most_mixed(game, tolerance):
    vertex, most = (eq.solve_zero_sum(game, asked).strategies for asked in (False, True))
    assert eq.duality_gap(game, most).value < tolerance
    assert sum(map(entropy, most)) >= sum(map(entropy, vertex)) - 1e-6


def test_a_matrix_game():
    rng = np.random.default_rng(171)
    rng.integers(-1, 2, rng.integers(0, 4, (3, 2, 2, 2)).shape)
    assert_most_mixed(eq.FiniteGame.zero_sum(near_duplicates(rng, (6, 6), 1e-6)), 1e-7)


@pytest.mark.parametrize("seed", [37, 53, 77])
def test_a_network(seed):
    graph = nx.DiGraph()
    graph.add_edge(0, 1, payoff=near_duplicates(np.random.default_rng(seed), (6, 6), 1e-8))
    assert_most_mixed(eq.PolymatrixGame.zero_sum(graph), 1e-6)


@pytest.mark.parametrize("solve", [eq.solve_cce, eq.solve_ce])
def test_a_correlated_equilibrium(solve):
    game = eq.FiniteGame.zero_sum(near_duplicates(np.random.default_rng(212), (2, 4, 5), 1e-6)[0])
    found, nash = solve(game, "max_entropy"), eq.solve_zero_sum(game).strategies
    assert found.gap < 1e-7
    assert entropy(found.distribution.weights) >= sum(map(entropy, nash)) - 1e-6

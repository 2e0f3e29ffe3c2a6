import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import eqlearn as eq
from eqlearn.analysis.nash.pivoting import pivoted


@given(st.integers(1, 12), st.integers(1, 12), st.sampled_from([2, 5, 1000]), st.integers(0, 1000))
def test_pivots_end_at_an_equilibrium_despite_ties(height, width, levels, seed):
    rng = np.random.default_rng(seed)
    first, second = payoffs = rng.integers(levels, size=(2, height, width)).astype(float)
    rows, columns = pivoted(payoffs, rng)
    assert (first @ columns).max() - rows @ first @ columns < 1e-9
    assert (rows @ second).max() - rows @ second @ columns < 1e-9


def test_pivots_solve_a_search_game_that_learning_does_not():
    places = np.linspace(0, 1, 100)
    found = np.exp(-(((places[:, None] - places) / 0.05) ** 2))
    first, second = found * (1 + places), -found * (2 - places[:, None])
    rows, columns = eq.approximate_nash(eq.FiniteGame([first, second]), max_queries=20_000, rng=0).strategies
    assert (first @ columns).max() + (rows @ second).max() - rows @ (first + second) @ columns < 1e-9

"""Ruling out profiles changes no answer of `solve_ce`."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import eqlearn as eq
from eqlearn.analysis.programs.pruning import possible_cells, ties_of

TIED = np.array([[[3, 0], [0, 0], [2, 2]], [[0, 2], [1, 3], [3, 2]]], float)


@st.composite
def tilted_tables(draw):
    """Ties are common, and each player leans to its later actions, so that some are dominated."""
    shape = draw(st.lists(st.integers(1, 4), min_size=2, max_size=3))
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    return rng.integers(0, 4, (len(shape), *shape)) + draw(st.sampled_from([0.0, 1.0])) * np.indices(shape)


@pytest.mark.parametrize("objective", ["max_welfare", "min_welfare", "max_gini"])
@settings(max_examples=15)
@given(tilted_tables())
@example(TIED)
def test_the_best_ce_is_that_of_the_whole_program(objective, payoffs):
    game = eq.FiniteGame(payoffs)
    found, whole = eq.solve_ce(game, objective), eq.solve_ce(game, objective, epsilon=1e-12)
    assert found.gap < 1e-6
    assert found.welfare == pytest.approx(whole.welfare, abs=1e-4)


def test_a_travelers_dilemma_unravels_to_the_lowest_claim():
    claims = np.indices((60, 60))
    game = eq.FiniteGame(claims.min(axis=0) + 2 * np.sign(claims[::-1] - claims))
    assert possible_cells(game, ties_of(game)).tolist() == [0]
    assert eq.solve_ce(game).distribution.profiles.tolist() == [[0, 0]]

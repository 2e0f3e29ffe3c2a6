import functools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eqlearn as eq
from tests.naive import play as naive
from tests.support import random_game, seeds, shapes

CHICKEN = eq.FiniteGame([[[6, 2], [7, 0]], [[6, 7], [2, 0]]])


@given(shapes, seeds, st.sampled_from([1, 3, 500]))
def test_the_cce_gap_matches_its_definition(shape, seed, support):
    game, rng = random_game(shape, seed), np.random.default_rng(seed)
    profiles, weights = rng.integers(shape, size=(support, len(shape))), rng.dirichlet(np.ones(support))
    joint = eq.JointDistribution(profiles, weights, shape)
    expected = naive.regrets(game.payoffs, profiles, weights)
    assert eq.cce_gap(game, joint).per_player == pytest.approx(expected, abs=1e-9)
    assert eq.cce_gap(game, joint.to_dense()).value == pytest.approx(max(*expected, 0), abs=1e-9)


@given(shapes, seeds)
def test_the_nash_gap_is_the_cce_gap_of_the_product(shape, seed):
    game, rng = random_game(shape, seed), np.random.default_rng(seed)
    strategies = [rng.dirichlet(np.ones(actions)) for actions in shape]
    product = functools.reduce(np.multiply.outer, strategies)
    assert eq.nash_gap(game, strategies).per_player == pytest.approx(eq.cce_gap(game, product).per_player)


@pytest.mark.parametrize("offset", [0, 1e14])
def test_gains_keep_their_sign_and_precision(offset):
    game = eq.FiniteGame(CHICKEN.payoffs + offset)
    gap = eq.cce_gap(game, np.array([[1, 1], [1, 0]]) / 3)
    assert (gap.value, gap.per_player) == (0, pytest.approx([-1 / 3, -1 / 3]))
    assert eq.nash_gap(game, [[2 / 3, 1 / 3]] * 2).value < 1e-14


def test_mismatched_input_is_named():
    with pytest.raises(eq.InputError, match=r"shape \(4,\), but the game has \(2, 2\)"):
        eq.cce_gap(CHICKEN, [0.25] * 4)
    with pytest.raises(eq.InputError, match="player 1 has 2 actions"):
        eq.nash_gap(CHICKEN, [[1, 0], [1, 0, 0]])
    with pytest.raises(eq.InputError, match="needs known payoffs"):
        eq.cce_gap(eq.SimulatorGame(print, [2]), [1, 0])

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eqlearn as eq
from eqlearn import delays
from eqlearn.feedback.delays import as_delay
from tests.support import random_game, seeds

T = np.arange(1, 100_001)


@pytest.mark.parametrize(("numerator", "denominator"), [(1, 4), (3, 4), (4, 5), (1, 3), (2, 1)])
def test_a_power_rounds_up_exactly(numerator, denominator):
    found = delays.Power(numerator / denominator).at(T).tolist()
    assert all((d - 1) ** denominator < t**numerator <= d**denominator for t, d in enumerate(found, 1))


def test_growing_delays():
    assert np.array_equal(delays.Linear().at(T), T)
    assert delays.LogLinear().at(T[:4]).tolist() == [1, 2, 4, 6]
    assert delays.LogLogLinear().at(T[[0, 1, 2, 3, 9, 99]]).tolist() == [1, 1, 1, 2, 20, 704]


def test_random_delays_follow_their_laws():
    geometric, pareto = delays.Geometric(8).at(T), delays.Pareto(1.5, 2).at(T)
    assert geometric.mean() == pytest.approx(8, rel=0.02)
    assert np.mean(geometric == 1) == pytest.approx(1 / 8, rel=0.04)
    assert np.mean(pareto > 10) == pytest.approx(0.2**1.5, rel=0.04)
    assert np.mean(delays.Lossy(0.3, 4).at(T) == 4) == pytest.approx(0.7, rel=0.02)
    assert set(delays.Geometric(1).at(T)) == {1}


@given(seeds, st.integers(1, 99))
def test_a_random_sequence_does_not_depend_on_its_chunks(seed, cut):
    delay = delays.Lossy(0.2, delays.Geometric(5))
    assert np.array_equal(delay.at(T[:100], seed)[cut:], delay.at(T[cut:100], seed))


def test_each_player_draws_its_own_delays():
    first, second = eq.simulate(
        random_game((2, 2)), 1000, delays=delays.Geometric(20), rng=0
    ).feedback.total_delay
    assert first != second


def test_a_function_need_not_take_arrays():
    assert as_delay(lambda t: 1 if t < 3 else math.sqrt(t)).at(T[:5]).tolist() == [1, 1, 2, 2, 3]
    calls = itertools.count()
    assert len(set(as_delay(lambda t: 0 * t + 1 + next(calls)).at(T[:50]))) == 50


@pytest.mark.parametrize("never", [delays.Never(), math.inf, lambda t: math.inf])
def test_a_player_that_never_hears_back_stays_uniform(never):
    run = eq.simulate(random_game((3, 3)), 500, delays=[never, 1], rng=0, mixed=True)
    assert run.feedback.missing.tolist() == [500, 1]
    assert run.strategies[0] == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (0, "at least 1"),
        (2.5, "whole number"),
        ("soon", "whole number"),
        ([1, -3], "not -3"),
        (np.array([1, 0] * 5), "round 2 is 0"),
        (np.array([1, np.nan] * 5), "round 2 is nan"),
        (np.array([1, 2]), "covers 2 rounds.*pass a list"),
        (lambda t: 4 - t, "round 4 is 0"),
        (lambda t: 1 / (3 - t) ** 2, "failed at round 3"),
        (delays.Linear, "instance"),
    ],
)
def test_bad_delays_are_named(bad, message):
    with pytest.raises(eq.InputError, match=message):
        eq.simulate(random_game((2, 2)), 10, delays=bad)

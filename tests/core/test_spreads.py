"""Spreads and totals of payoffs, beside huge penalties."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eqlearn.core.spreads import peak_over_tails, unequal_totals, usual_spread

SEEDS = st.integers(0, 10**6)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(SEEDS, st.integers(0, 40), st.sampled_from([1e3, 1e9]), st.booleans())
def test_penalties_do_not_widen_the_usual_spread(seed, count, penalty, added):
    rng = np.random.default_rng(seed)
    payoffs = rng.random(20)
    assert usual_spread(payoffs) == np.ptp(payoffs)
    assert 0.5 < usual_spread(np.append(payoffs, added * rng.random(count) - penalty)) < 1


@settings(max_examples=30, derandomize=True, deadline=None)
@given(SEEDS, st.integers(2, 4), st.integers(0, 8))
def test_huge_payoffs_excuse_no_unequal_totals_elsewhere(seed, players, huge):
    payoffs = np.random.default_rng(seed).random((players, 10))
    payoffs[0, :huge] -= 1e12
    payoffs[-1] = 1 - payoffs[:-1].sum(axis=0)
    assert unequal_totals(payoffs) is None
    payoffs[0, 9] += 1e-4
    assert unequal_totals(payoffs)[1] == 9


def test_single_precision_is_no_difference():
    wins = np.random.default_rng(0).random(100)
    assert unequal_totals(np.array([wins, 1 - wins], np.float32).astype(float)) is None


@pytest.mark.parametrize("penalty", [0, 1e9])
@pytest.mark.parametrize("actions", [20, 100])
@pytest.mark.parametrize("kind", ["Gaussian", "exponential", "logistic", "sparse"])
def test_tails_do_not_narrow_the_usual_spread(kind, actions, penalty):
    places = np.linspace(0, 1, actions)
    apart = places[:, None] - places
    payoffs = {
        "Gaussian": np.exp(-((apart / 0.1) ** 2)),
        "exponential": np.exp(-np.abs(apart) / 0.02),
        "logistic": 1 / (1 + np.exp(apart / 0.01)),
        "sparse": np.eye(actions) + 1e-300 * np.random.default_rng(0).random(apart.shape),
    }[kind]
    payoffs[0] -= penalty * (kind != "sparse")
    assert 0.1 < usual_spread(payoffs) <= 1


@pytest.mark.parametrize("seed", range(5))
def test_outliers_of_mixed_sizes_are_no_tails_of_a_few_usual_payoffs(seed):
    rng = np.random.default_rng(seed)
    payoffs = np.append(np.arange(40) % 5, rng.choice([-1, 1], 24) * 10.0 ** rng.integers(6, 13, 24))
    assert (usual_spread(payoffs), peak_over_tails(payoffs)) == (4, 0)


def test_leftovers_of_rounding_are_not_the_usual_payoffs():
    payoffs = np.append(1e-16 * (np.arange(40) % 3), np.linspace(0.5, 1, 24))
    assert usual_spread(payoffs) == 1

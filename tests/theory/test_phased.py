"""The bounds of the phased learners, beside real runs."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eqlearn as eq
from eqlearn.delays import Composite
from eqlearn.learners import PhasedElimination, PhasedUcb
from eqlearn.theory import regret_bound

T = 100_000
TRIAL = eq.StochasticBandit([5, 5, 5, 5, 7], bounds=(0, 10))
UNIFORM_REGRET = 1.6 * T


@pytest.mark.parametrize("learner", [PhasedUcb(), PhasedElimination()], ids=repr)
@pytest.mark.parametrize("delays", [1, 10, Composite(10, "by_arm"), Composite(50)], ids=repr)
def test_a_bound_holds_and_is_below_the_regret_of_uniform_play(learner, delays):
    bound = regret_bound(TRIAL, T, learner, delays)
    run = eq.simulate(TRIAL, T, learner, delays, replicas=8, rng=0)
    assert run.regret[0] < bound.regret < UNIFORM_REGRET
    assert run.discounted_regret[0] < bound.discounted_regret == pytest.approx(bound.regret / T)
    assert not bound.vacuous


@settings(max_examples=25)
@given(
    st.lists(st.floats(0, 1), min_size=1, max_size=4),
    st.integers(1, 30),
    st.sampled_from([PhasedUcb, PhasedElimination]),
    st.none() | st.integers(1, 30),
    st.none() | st.integers(1, 10**5),
)
def test_a_bound_holds_however_the_learner_is_tuned(means, span, kind, told_span, told_horizon):
    arguments = eq.StochasticBandit(means), 5000, kind(told_span, told_horizon), Composite(span, "by_arm")
    assert eq.simulate(*arguments, replicas=16, rng=0).regret[0] <= regret_bound(*arguments).regret + 1e-6


def test_plain_ucb_is_fooled_and_its_bound_promises_nothing():
    arguments = TRIAL, 20_000, PhasedUcb(phase=1), Composite(10, "by_arm")
    bound = regret_bound(*arguments)
    assert bound.vacuous
    assert bound.regret / 2 < eq.simulate(*arguments, replicas=16, rng=0).regret[0] < bound.regret


def test_the_bound_of_ucb_is_never_above_the_one_for_any_gaps():
    close_race, phase = eq.StochasticBandit([0.5, 0.47, 0]), 775
    for_any_gaps = 3 * phase + 2 * T * 9 / phase + 4 * math.sqrt(3 * T * math.log(T)) + 6 / phase
    assert regret_bound(close_race, T, PhasedUcb(), Composite(10)).regret == pytest.approx(for_any_gaps, 1e-6)


def test_the_bound_of_elimination_counts_the_stages_that_a_bad_arm_may_last():
    """Its quotas are 53, 199 and 639. The arm's gap of 1 is the first tolerance, and twice the second."""
    bound = regret_bound(eq.StochasticBandit([1, 0]), T, PhasedElimination(), Composite(10)).regret
    assert bound == pytest.approx(199, abs=0.01)

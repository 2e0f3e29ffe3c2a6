"""Stochastic bandits, and the phased learners that play them."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import eqlearn as eq
from eqlearn.delays import Composite
from eqlearn.learners import Hedge, PhasedElimination, PhasedUcb
from eqlearn.learners.phased_elimination import quotas
from tests.feedback.test_composite import Listener
from tests.naive import composite as naive
from tests.support import seeds

TRIAL = eq.StochasticBandit([0.7, 0.5, 0.5, 0.5, 0.5])
BEST_PAYS_LAST = Composite(10, ["last", "first", "first", "first", "first"])


def rewards_of(game, arm):
    listener = Listener(np.full((1, 100), arm))
    eq.simulate(game, 101, listener, replicas=100, rng=0)
    return np.ravel(listener.totals)


def test_bernoulli_rewards_have_their_means():
    game = eq.StochasticBandit([-1, 0.2, 3], bounds=(-1, 3))
    assert [set(rewards_of(game, arm)) for arm in range(3)] == [{0}, {0, 1}, {1}]
    assert rewards_of(game, 1).mean() == pytest.approx(0.3, abs=0.015)


@pytest.mark.parametrize(("mean", "concentration"), [(0.3, 4), (0.2, 0.8), (0.9, 200)])
def test_beta_rewards_follow_their_law(mean, concentration):
    game = eq.StochasticBandit([1, mean], "beta", concentration=concentration)
    law = stats.beta(mean * concentration, (1 - mean) * concentration)
    assert stats.kstest(rewards_of(game, 1), law.cdf).pvalue > 0.01
    assert set(rewards_of(game, 0)) == {1}


@pytest.mark.parametrize("rewards", ["bernoulli", lambda arm, rng: 2 + 3 * arm + rng.uniform(-1, 1)])
def test_regret_is_the_pseudo_regret_and_gaps_come_from_the_means(rewards):
    game = eq.StochasticBandit([2, 5, 8], rewards, bounds=(0, 10))
    run = eq.simulate(game, 40, Listener(np.array([[0, 0], [0, 0], [1, 1], [2, 2]])), replicas=2)
    assert run.regret == pytest.approx([20 * 6 + 10 * 3])
    gaps = eq.cce_gap(game, run.distribution).value, eq.nash_gap(game, run.strategies).value
    assert [*gaps, run.history.nash_gap.mean[-1], run.history.pooled_gap[-1]] == pytest.approx([3.75] * 4)


@pytest.mark.parametrize("rewards", ["bernoulli", lambda arms, rng: rng.random(len(arms)) < 0.3 + 0.2 * arms])
def test_full_information_reveals_every_arm(rewards):
    game = eq.StochasticBandit([0.3, 0.5, 0.7], rewards, vectorized=True)
    run = eq.simulate(game, 200, Hedge(0.05), replicas=40, rng=0)
    chances = np.exp(0.05 * np.outer(np.arange(200), game.means))
    assert run.regret == pytest.approx((chances @ game.gaps / chances.sum(axis=1)).sum(), rel=0.15)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([],), "one number for each arm"),
        (([[0.5]],), "one number for each arm"),
        (([0.5, 1.5],), "arm 1 is 1.5, outside"),
        (([math.nan],), "finite"),
        (([0.5], "normal"), "'bernoulli', 'beta' or"),
        (([0.5], lambda arm, rng: 2.0), "outside its bounds"),
    ],
)
def test_bad_bandits_are_refused(arguments, message):
    with pytest.raises(eq.InputError, match=message):
        eq.simulate(eq.StochasticBandit(*arguments), 5, Listener(np.zeros((1, 2))), replicas=2)


def test_the_table_of_means_serves_the_analysers():
    game = eq.StochasticBandit([2, 8, 5], bounds=(0, 10), arm_labels=list("abc"))
    assert game.to_finite().action_labels == (("a", "b", "c"),)
    assert eq.ce_gap(game, [0.5, 0.25, 0.25]).value == pytest.approx(0.5 * 6 + 0.25 * 3)
    assert eq.solve_cce(game).welfare == pytest.approx(8)
    assert eq.distance_to_cce(game, [0.5, 0.25, 0.25]).distance == pytest.approx(1.5)


def test_the_exact_quotas():
    assert quotas(10, 10**5, up_to=1000) == [0, 53, 199, 639, 1921]


@given(st.integers(1, 50), st.integers(1, 10**7))
def test_each_quota_is_the_least_that_meets_its_tolerance(span, horizon):
    found = quotas(span, horizon, up_to=1000)
    for stage in range(1, len(found)):
        assert found[stage] == max(found[stage - 1] + 1, naive.least_pulls(stage, span, horizon))


@given(st.integers(1, 5), st.integers(1, 6), seeds)
def test_phased_learners_match_naive_ones(arms, span, seed):
    rng, rounds, replicas = np.random.default_rng(seed), 1500, 3
    table = rng.random((rounds, replicas, arms)) ** rng.uniform(0.1, 5, (replicas, arms))
    shares = rng.dirichlet(np.full(span, 0.3), arms)
    learner, make = [
        (PhasedUcb(), lambda: naive.phased_ucb(arms, span, rounds)),
        (PhasedUcb(9, 50), lambda: naive.phased_ucb(arms, 9, 50)),
        (PhasedUcb(phase=1), lambda: naive.phased_ucb(arms, span, rounds, 1)),
        (PhasedElimination(), lambda: naive.phased_elimination(arms, span, rounds)),
        (PhasedElimination(1, 20), lambda: naive.phased_elimination(arms, 1, 20)),
    ][rng.integers(5)]
    pulled = []

    def look_up(arms, rng):
        pulled.append(arms)
        return table[len(pulled) - 1, range(replicas), arms]

    game = eq.StochasticBandit([0.5] * arms, look_up, vectorized=True)
    eq.simulate(game, rounds, learner, Composite(span, shares), replicas)
    for replica, played in enumerate(np.transpose(pulled)):
        rows = iter(table[:, replica])
        profiles = naive.play(lambda profile, rows=rows: [next(rows)[profile]], [make()], [shares], rounds)
        assert np.array_equal(played, np.ravel(profiles))


def regret(learner, rounds, delay=BEST_PAYS_LAST):
    return eq.simulate(TRIAL, rounds, learner, delay, replicas=8, rng=0).history.regret


def ucb_bound(rounds):
    phase = math.ceil(math.sqrt(2 * 9 * rounds / 5))
    return 5 * phase + 2 * 9 / phase * rounds + 4 * math.sqrt(5 * rounds * math.log(rounds)) + 10 / phase


def elimination_bound(rounds):
    """An arm is gone once the tolerance is below half its gap of 0.2, which is in stage 5."""
    return TRIAL.gaps.sum() * naive.least_pulls(5, 10, rounds)


@pytest.mark.parametrize(
    ("learner", "bound"), [(PhasedUcb(), ucb_bound), (PhasedElimination(), elimination_bound)]
)
def test_regret_is_within_its_bound_and_grows_slowly_under_an_adversarial_split(learner, bound):
    short, long = regret(learner, 20_000), regret(learner, 2_000_000)
    assert short.high[-1] <= bound(20_000)
    assert long.high[-1] <= bound(2_000_000)
    assert long.mean[-1] <= 15 * short.mean[-1]


def test_plain_ucb_is_fooled_where_the_default_is_not():
    assert regret(PhasedUcb(phase=1), 20_000).mean[-1] > 3900
    assert regret(None, 20_000).mean[-1] < 500


def test_a_constant_delay_is_a_span_that_pays_last():
    assert np.array_equal(
        regret(PhasedUcb(), 5000, 10).mean, regret(PhasedUcb(), 5000, Composite(10, "last")).mean
    )

"""Measured regret beside the bound that each learner for finite actions states."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eqlearn as eq
from eqlearn.learners import AdaptiveExp3, Doubling, Exp3, Fkm, GradientDescent, Hedge, TsallisInf
from eqlearn.learners.schedules import Tuned
from eqlearn.theory import regret_bound
from tests.support import random_game, seeds

K, T = 5, 20_000
LOG = math.log(K)
ROUNDS = np.arange(1, T + 1)
NOISE = np.random.default_rng(0).random((T, K))
BERNOULLI = eq.Adversary(NOISE < [0.3, 0.5, 0.5, 0.5, 0.5])
# The action that is best in the first quarter is the worst afterwards.
TURNING = eq.Adversary(np.where(ROUNDS[:, None] <= T / 4, [0, 0.5, 1, 1, 1], [1, 0, 1, 1, 1]) > NOISE)
DELAYS = {"1": np.ones(T), "100": np.full(T, 100), "first 500 lost": np.where(ROUNDS <= 500, math.inf, 1)}


def play(game, learner, delays):
    return eq.simulate(game, T, learner, delays, replicas=8, rng=0, mixed=True)


def waits(delays):
    return np.minimum(delays, T - ROUNDS + 1) - 1


def skipping_bound(delays):
    counted = np.concatenate([[0], np.cumsum(np.sort(waits(delays)))])
    return 4 * math.sqrt(K * T) + 10 * max(2 * LOG, (T - np.arange(T + 1) + np.sqrt(LOG * counted)).min())


BOUNDS = {
    TsallisInf(skipping=False): lambda delays: (
        4 * math.sqrt(K * T) + math.sqrt(8 * waits(delays).sum() * LOG)
    ),
    TsallisInf(): skipping_bound,
    AdaptiveExp3(): lambda delays: 3 * math.sqrt((K * T + waits(delays).sum()) * LOG),
    Hedge(): lambda delays: math.sqrt((T + 2 * waits(delays).sum()) * LOG / 2),
}


@pytest.mark.parametrize("learner", BOUNDS, ids=repr)
@pytest.mark.parametrize("delays", [np.ones(T), np.full(T, 20), np.where(ROUNDS <= 20, math.inf, 2)])
def test_regret_is_within_the_stated_bound(learner, delays):
    uniform_regret = TURNING.sequence.sum() / K - TURNING.sequence.sum(axis=0).min()
    assert play(TURNING, learner, delays).regret[0] < BOUNDS[learner](delays) < uniform_regret


@pytest.mark.parametrize(
    ("learner", "regrets"),
    [
        (Exp3.proven(), [2824, 3120, 2841]),
        (Exp3(Tuned(), implicit_exploration=False), [455, 1716]),
        (TsallisInf(skipping=False), [154, 1821, 2648]),
        (TsallisInf(), [154, 1342, 543]),
        (AdaptiveExp3(), [185, 1153, 2330]),
        (AdaptiveExp3(high_probability=True), [429, 1490, 2475]),
    ],
    ids=repr,
)
def test_regret_agrees_with_a_separate_implementation(learner, regrets):
    """Its figures are means of four runs on other draws. They show what the proven factor e^-2 / 2 costs."""
    for delays, regret in zip(DELAYS.values(), regrets, strict=False):
        assert play(BERNOULLI, learner, delays).regret[0] == pytest.approx(regret, rel=0.1, abs=80)


def test_skipping_spares_adaptive_exp3_the_cost_of_lost_feedback():
    plain, skipping = (
        play(BERNOULLI, AdaptiveExp3(skipping=skips), DELAYS["first 500 lost"]) for skips in (False, True)
    )
    assert skipping.regret[0] < plain.regret[0] / 3
    assert not skipping.feedback.discarded.any()


@given(seeds, st.lists(st.integers(1, 30) | st.just(math.inf), min_size=1, max_size=200))
def test_hedge_keeps_its_bound_on_every_run_against_a_learning_opponent(seed, delays):
    game, rounds = random_game((3, 4), seed), len(delays)
    opponent = eq.learners.Custom(Contrarian)
    run = eq.simulate(game, rounds, [Hedge(), opponent], [np.array(delays), 1], rng=seed, mixed=True)
    budget = 2 * run.feedback.total_delay[0] - rounds
    assert run.regret[0] <= game.ranges[0] * math.sqrt(budget * math.log(3) / 2)


class Contrarian:
    """Moves on whenever it loses much."""

    def __init__(self, actions):
        self.actions, self.action = actions, 0

    def act(self, rng):
        return self.action

    def update(self, round_played, action, loss):
        self.action = (action + (loss > 0.4)) % self.actions


@pytest.mark.parametrize("delay", [1, 10, 50])
def test_hedge_comes_near_its_bound_on_losses_that_mislead_it(delay):
    """The actions take turns, so that the one that Hedge has heard is ahead is always the one to lose."""
    losses = np.eye(2)[(ROUNDS - 1) // (2 * delay) % 2]
    run = play(eq.Adversary(losses), Hedge(), delay)
    bound = math.sqrt((2 * run.feedback.total_delay[0] - T) * math.log(2) / 2)
    assert regret_bound(eq.Adversary(losses), T, Hedge(), delay).regret == pytest.approx(bound)
    assert bound / 10 < run.regret[0] <= bound


@pytest.mark.parametrize("delay", [1, 5, eq.delays.Power(0.25)])
def test_doubled_hedge_is_within_the_sum_of_its_epochs_bounds(delay):
    learner = Doubling(Hedge())
    bound = sum(math.sqrt(epoch.total_delay * LOG) for epoch in learner.epochs(K, T, delay))
    stated = regret_bound(TURNING, T, learner, delay).regret
    assert play(TURNING, learner, delay).regret[0] <= stated <= bound < T / 5


def exp3_bound(step, rounds, delay):
    """For a constant step and delay, without implicit exploration, against oblivious losses."""
    unheard = rounds if delay >= 1 / (math.e**2 * step) - 1 else min(delay, rounds)
    return LOG / step + 4 * step * (K * rounds + (rounds - unheard) * delay) + unheard


@pytest.mark.parametrize("delay", [1, 10])
def test_proven_exp3_is_within_its_bound_alone_and_doubled(delay):
    """The bounds say something only on long runs. A doubled run gets the sum of those of its epochs."""
    game, rounds, inner = eq.FiniteGame([[1, 0, 0, 0, 0]]), 10**6, Exp3.proven(implicit_exploration=False)
    scale = math.exp(-2) / 2
    alone = exp3_bound(scale * math.sqrt(LOG / (K * rounds + delay * (rounds - delay))), rounds, delay)
    epochs, doubled = Doubling(inner).epochs(K, rounds, delay), 0
    for epoch, length in zip(
        epochs, np.diff([epoch.start for epoch in epochs], append=rounds + 1), strict=True
    ):
        step = scale * math.sqrt(LOG / max(K * epoch.horizon, epoch.total_delay))
        doubled += min(exp3_bound(step, length, delay), length)
    for learner, bound in (inner, alone), (Doubling(inner), doubled):
        assert regret_bound(game, rounds, learner, delay).regret == pytest.approx(bound)
        assert eq.simulate(game, rounds, learner, delay, rng=0, mixed=True).regret[0] <= bound < 0.8 * rounds


def test_epochs_whose_steps_are_too_large_for_the_lemma_count_in_full():
    learner = Doubling(Exp3(implicit_exploration=False))
    assert regret_bound(BERNOULLI, 30, learner).regret == 30
    assert regret_bound(BERNOULLI, T, learner, 500).vacuous
    assert play(BERNOULLI, learner, 1).regret[0] < regret_bound(BERNOULLI, T, learner).regret < T / 3


def test_doubling_claims_no_discounted_bound_under_falling_weights():
    game, doubling = random_game((2, 2)), Doubling(Exp3.proven())
    assert regret_bound(game, 999, [doubling, Exp3.table2("t")]).discounted_regret is None
    bound = regret_bound(game, 999, doubling)
    assert (bound.discounted_regret, bound.adaptive) == (pytest.approx(bound.regret / 999), True)


DISC = eq.ConvexGame.quadratic([np.zeros((2, 2))], [[1, 0]], [eq.sets.Ball([0, 0], 1)])


@pytest.mark.parametrize(
    ("learner", "rounds"),
    [
        (Doubling(Fkm(baseline=False)), 2**22 - 1),
        (Doubling(GradientDescent()), T),
        (GradientDescent.proven(0.5), T),
    ],
)
def test_learners_on_a_convex_set_stay_within_bounds_that_say_something(learner, rounds):
    """A learner that stays at the centre has a regret of 1 in each round."""
    bound = regret_bound(DISC, rounds, learner, 3, lipschitz=1).regret
    assert bound / 20 < eq.simulate(DISC, rounds, learner, 3, rng=0).regret[0] < bound < rounds


def test_gradient_descent_has_the_bound_that_its_preset_states():
    bound = regret_bound(DISC, T, GradientDescent.proven(0.5), lipschitz=1)
    assert bound.regret == pytest.approx(2 * math.sqrt(T))


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (Doubling(Fkm()), "baseline=False"),
        (GradientDescent(), "default step"),
        (Fkm(baseline=False), "default step"),
    ],
)
def test_convex_learners_without_a_proof_are_refused(learner, message):
    with pytest.raises(eq.InputError, match=message):
        regret_bound(DISC, 100, learner, lipschitz=1)

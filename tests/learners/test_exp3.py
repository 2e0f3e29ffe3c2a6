import math

import numpy as np
import pytest

import eqlearn as eq
from eqlearn.feedback.timing import DelaySequence, Timing
from eqlearn.learners import Exp3
from eqlearn.learners.base import Role
from eqlearn.learners.schedules import TABLE_2, Table2
from tests.naive import exp3 as naive_exp3
from tests.naive import play as naive

# Row losses [[1, 0], [0.2, 0.4]], on which uniform play has a duality gap of 0.3.
GAME = eq.FiniteGame.zero_sum([[0, 1], [0.8, 0.6]])
GROWTHS = [eq.delays.Power(0.25), eq.delays.Power(0.75), eq.delays.Linear(), eq.delays.LogLinear()]


def duality_gap(run):
    return eq.nash_gap(GAME, run.strategies).per_player.sum()


@pytest.mark.parametrize(
    "delay", [1, 100, eq.delays.Power(0.25), eq.delays.Pareto(0.8), eq.delays.Lossy(0.3)]
)
def test_the_default_step_learns(delay):
    assert duality_gap(eq.simulate(GAME, 100_000, Exp3(), delay, replicas=8, rng=0)) < 0.05


def test_the_proven_step_is_the_paper_s():
    rounds, delay = 2000, 7
    step = math.exp(-2) / 2 * math.sqrt(math.log(2) / (2 * rounds + delay * (rounds - delay)))
    runs = [eq.simulate(GAME, rounds, own, delay, rng=0, mixed=True) for own in (Exp3.proven(), Exp3(step))]
    assert runs[0].strategies[0] == pytest.approx(runs[1].strategies[0], rel=1e-12)


@pytest.mark.parametrize(
    ("growth", "delay", "weight"),
    [
        ("t^(1/4)", eq.delays.Power(0.25), 44.5),
        ("t^(3/4)", eq.delays.Power(0.75), 4.29),
        ("t", eq.delays.Linear(), 1.57),
        ("t ln t", eq.delays.LogLinear(), 0.37),
    ],
)
def test_table_2_steps_have_their_known_sums_and_discard_nothing(growth, delay, weight):
    run = eq.simulate(GAME, 10**6, Exp3.table2(growth), delay, rng=0)
    first_step = min(TABLE_2[growth](1), 0.999 * math.exp(-2) / 2)
    assert run.total_weight * first_step == pytest.approx(weight, rel=0.015)
    assert not run.feedback.discarded.any()


def test_a_delay_on_the_discard_threshold_is_dropped():
    run = eq.simulate(GAME, 100, Exp3(1 / (8 * math.e**2), discard_late=True), delays=[7, 6], rng=0)
    assert run.feedback.discarded.tolist() == [93, 0]


def test_tiny_steps_still_move_the_strategy():
    run = eq.simulate(eq.FiniteGame([[0, 1]]), 10**6, Exp3(1e-8), rng=0, mixed=True)
    assert run.strategies[0][1] - 0.5 == pytest.approx(1e-8 * 10**6 / 8, rel=0.01)


@pytest.mark.parametrize("replicas", [1, 8, 32])
def test_an_action_comes_back_after_its_weight_underflows(replicas):
    """Action 0 is bad at first, and most of the news lands at once. Then action 1 turns bad."""
    rounds, turn, played = 3000, 1000, []
    delays = np.ones(rounds, int)
    delays[:turn] = np.arange(turn, 0, -1)

    def turning(profiles, rng):
        first = sum(map(len, played)) // replicas
        played.append(profiles)
        return 1.0 - (profiles == (first >= turn))

    game = eq.SimulatorGame(turning, [2], vectorized=True)
    eq.simulate(game, rounds, Exp3(1.0, implicit_exploration=False), delays, replicas, rng=0)
    learner, clock = naive_exp3.Exp3(2, np.ones(rounds), delays, False), iter(range(rounds))
    streams = naive.engine_streams(0, 1, 1)[0]
    expected = naive.play(lambda profile: [profile[0] == (next(clock) >= turn)], [learner], [delays], streams)
    assert min(strategy[0] for strategy in learner.strategies) == 0
    assert expected[-1] == (0,)
    assert np.array_equal(np.concatenate(played)[::replicas], expected)


@pytest.mark.parametrize("step", [0, -1, math.nan, "small", lambda t: t, lambda t: 1 - t])
def test_bad_steps_are_refused(step):
    with pytest.raises(eq.InputError, match="step"):
        eq.simulate(GAME, 10, Exp3(step))


def first_plan(learner, delay, rounds):
    sequence, t = DelaySequence(delay, 0, rounds), np.arange(1, rounds + 1)
    return learner.plan(Role(2, sequence), Timing(t, sequence.at(t), None, None), {})


@pytest.mark.parametrize(
    ("growth", "delay", "small_from"), [*zip(TABLE_2, GROWTHS, [15, 9, 8, 1], strict=True)]
)
def test_only_the_capped_steps_start_below_the_limit_of_the_proofs(growth, delay, small_from):
    capped, raw = (first_plan(Exp3(Table2(growth, cap)), delay, 100).steps for cap in (True, False))
    assert capped[0] < math.exp(-2) / 2
    assert np.argmax(raw < math.exp(-2) / 2) + 1 == small_from
    assert all(steps.min() > 0 and np.diff(steps).max() <= 0 for steps in (capped, raw))


@pytest.mark.parametrize(
    ("growth", "delay", "first_kept"), [*zip(TABLE_2, GROWTHS, [31, 84, 1625], strict=False)]
)
def test_uncapped_steps_discard_all_early_samples(growth, delay, first_kept):
    plan = first_plan(Exp3(Table2(growth, capped=False), discard_late=True), delay, 4000)
    assert np.flatnonzero(plan.parameters[0])[0] + 1 == first_kept
    assert plan.discarded >= first_kept - 1


def test_losses_of_one_action_that_arrive_together_add_up():
    """All 20 land in round 21. Only action 0 loses, and it had probability 1/2 throughout."""
    game, delays = eq.FiniteGame([[0, 1]]), np.append(np.arange(20, 0, -1), 1)
    streams = naive.engine_streams(0, 1, 1)[0]
    pulls = sum(streams[0].uniform() < 0.5 for _ in range(20))
    run = eq.simulate(game, 21, Exp3(0.05, implicit_exploration=False), delays, rng=0, mixed=True)
    assert pulls > 1
    assert 21 * run.strategies[0][0] - 10 == pytest.approx(1 / (1 + math.exp(pulls * 0.05 * 2)))


def test_a_decreasing_step_can_have_linear_regret_without_any_delay():
    game = eq.Adversary(np.repeat([[1, 0], [0, 1], [0, 1]], 10_000, axis=0))
    run = eq.simulate(game, 30_000, Exp3(lambda t: 0.06 / t**0.5), replicas=8, rng=0, mixed=True)
    assert run.regret[0] > 30_000 / 5
    assert run.discounted_regret[0] < 0.08


def test_in_self_play_discounted_regret_is_within_the_bound_for_opponents_that_adapt():
    rounds, delay, t = 10**6, 3, np.arange(1, 10**6 + 1)
    steps = np.minimum(0.002, 0.5 / np.sqrt(t))
    learner = Exp3(lambda t: np.minimum(0.002, 0.5 / np.sqrt(t)), discard_late=True)
    run = eq.simulate(eq.FiniteGame.zero_sum([[1, 1], [0, 0]]), rounds, learner, delay, rng=0)
    squares = 5 * 2 * (steps**2).sum() + 30 * 2 * delay * (steps[:-delay] ** 2).sum()
    bound = (2 + 2 * math.log(2) + squares + steps[-delay:].sum()) / steps.sum()
    assert not run.feedback.discarded.any()
    assert run.discounted_regret.max() <= bound < 0.5  # Uniform play has 0.5.

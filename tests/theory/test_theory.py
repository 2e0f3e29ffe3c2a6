import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eqlearn as eq
from eqlearn.feedback.timing import Timing
from eqlearn.learners import Exp3, Fkm, Hedge
from eqlearn.learners.schedules import TABLE_2, Table2
from eqlearn.theory import Order, exp3_conditions, fkm_conditions, regret_bound, step_order, step_schedule

GAME = eq.FiniteGame.zero_sum([[-1, 0], [-0.2, -0.4]])
ROWS = [eq.delays.Power(1 / 4), eq.delays.Power(3 / 4), eq.delays.Linear(), eq.delays.LogLinear()]


def test_an_order_has_its_formula_s_values():
    assert Order(-1 / 2, 2, 1).at([100]) == pytest.approx([math.log(100) ** 2 * math.log(math.log(100)) / 10])


@pytest.mark.parametrize(
    "order", [Order(), Order(-5 / 8, -1), Order(-1), Order(-1, -1), Order(-1, -1, -1)], ids=str
)
def test_partial_sums_have_the_sequence_as_their_derivative(order):
    t, sums = np.array([1e100, 1e200]), order.partial_sums()
    slopes = (sums.at(1.001 * t) - sums.at(t)) / (0.001 * t)
    near, far = slopes / order.at(t)
    assert near == pytest.approx(far, rel=0.01)


def test_series_converge_just_past_the_borderline():
    for order in Order(-1.01, 9), Order(-1, -1.01), Order(-1, -1, -2):
        assert order.partial_sums() == Order()


@pytest.mark.parametrize(
    ("row", "delays", "exp3_gap"),
    list(
        zip(
            TABLE_2,
            ROWS,
            [Order(-3 / 8, 1), Order(-1 / 8, 1), Order(0, 0, -1), Order(0, 0, 0, -1)],
            strict=True,
        )
    ),
)
def test_the_tabulated_steps_meet_both_lemmas(row, delays, exp3_gap):
    step = step_schedule(delays)
    assert step == step_schedule(row) == Table2(row)
    assert TABLE_2[row](1e50) == pytest.approx(step_order(step).at(1e50), rel=1e-9, abs=0)
    assert exp3_conditions(step, delays).gap == exp3_gap
    assert fkm_conditions(step, delays).gap == exp3_gap ** (1 / 3)


@given(st.integers(0, 100), st.integers(0, 3))
def test_every_growth_up_to_t_ln_t_gets_a_valid_step(percent, logs):
    growth = Order(percent / 100, logs if percent < 100 else logs % 2)
    assert fkm_conditions(step_schedule(growth), growth)


def test_delays_of_t_ln_t_ln_ln_t_get_a_slower_step_than_the_last_row():
    delays = eq.delays.LogLogLinear()
    step = step_schedule(delays, capped=False)
    assert step == step_schedule("t ln t ln ln t", capped=False)
    assert "must converge" in repr(exp3_conditions(Table2("t ln t"), delays))
    assert exp3_conditions(step, delays).gap == Order(0, 0, 0, 0, -1)
    assert fkm_conditions(step, delays)
    t = np.array([1, 1000, 10**12])
    steps = step.steps(None, Timing(t, delays.at(t), t, t), {})
    assert steps == pytest.approx([*TABLE_2["t ln t"](t[:2]), step_order(step).at(1e12)], rel=1e-9, abs=0)
    run = eq.simulate(GAME, 2000, Exp3(step_schedule(delays), discard_late=True), delays, rng=0)
    assert run.feedback.used.all()
    assert not run.feedback.discarded.any()


def test_a_step_between_the_rows_follows_its_formula_and_its_cap():
    t, delays = np.arange(1, 50_001), eq.delays.Power(0.5)
    steps = np.minimum(1 / (t**0.75 * np.log(t + 1)), 0.999 * math.exp(-2) / (np.ceil(np.sqrt(t)) + 1))
    assert regret_bound(GAME, 50_000, Exp3(step_schedule(delays)), delays).total_step == pytest.approx(
        steps.sum()
    )


@pytest.mark.parametrize(
    ("verdict", "failure"),
    [
        (exp3_conditions(Order(-1, -2), 1), "steps must diverge"),
        (exp3_conditions(Order(-1 / 2), 1), "must converge"),
        (exp3_conditions(0.01, 1), "must converge"),
        (exp3_conditions(Order(-1), "t"), "must converge"),
        (exp3_conditions(Order(-1, -1), Order(1, 2)), "stay bounded"),
        (fkm_conditions(Order(-5 / 8, -1), "t^(1/4)", delta=Order(-3 / 16)), "steps must grow"),
        (fkm_conditions(Order(-5 / 8, -1), "t^(1/4)", delta=Order()), "delta must vanish"),
    ],
)
def test_a_failed_premise_is_named(verdict, failure):
    assert not verdict
    assert verdict.gap is None
    assert failure in repr(verdict)


@pytest.mark.parametrize(
    ("delays", "total", "bound"),
    list(zip(ROWS, [44.5, 4.29, 1.57, 0.37], [0.58, 4.5, 9.0, 15.8], strict=True)),
)
def test_the_bounds_at_a_million_rounds(delays, total, bound):
    found = regret_bound(GAME, 10**6, Exp3(step_schedule(delays)), delays)
    assert (found.total_step, found.discounted_regret) == pytest.approx((total, bound), rel=0.015)
    assert (found.vacuous, found.regret) == (bound > 1, None)


@pytest.mark.parametrize(("delay", "bound"), [(1, 6614), (100, 27700)])
def test_the_tuned_exp3_stays_within_its_bound(delay, bound):
    game = eq.Adversary(np.random.default_rng(0).random((20_000, 5)) < [0.3, 0.5, 0.5, 0.5, 0.5])
    arguments = game, 20_000, Exp3.proven(implicit_exploration=False), delay
    assert regret_bound(*arguments).regret == pytest.approx(bound, rel=2e-3)
    assert eq.simulate(*arguments, replicas=8, rng=0).regret[0] < bound


def test_self_play_stays_within_a_bound_that_says_something():
    game = eq.FiniteGame(GAME.payoffs * 50)
    arguments = game, 300_000, Exp3(0.001), eq.delays.Geometric(2)
    bound, run = regret_bound(*arguments, rng=3, player=1), eq.simulate(*arguments, replicas=8, rng=3)
    assert not bound.vacuous
    assert run.discounted_regret[1] < bound.discounted_regret == pytest.approx(bound.regret / 300_000)
    arrived, missing = run.feedback.total_delay[1], run.feedback.missing[1]
    by_formula = (2 + 2 * math.log(2)) / 0.001 + 0.001 * (10 * 300_000 + 60 * arrived) + missing
    assert bound.regret == pytest.approx(50 * by_formula, rel=3e-5)


def test_discarded_samples_count_as_missing():
    delays, game = np.tile([1, 50], 50), eq.Adversary(np.zeros((100, 2)))
    bound = regret_bound(game, 100, Exp3(0.01, implicit_exploration=False, discard_late=True), delays)
    assert bound.regret == pytest.approx(math.log(2) / 0.01 + 0.01 * (8 * 100 + 4 * 50) + 50)


def test_no_discounted_bound_is_claimed_under_another_players_weights():
    bounds = [regret_bound(GAME, 999, [Exp3.proven(), Exp3.table2("t")], player=player) for player in (0, 1)]
    assert [bound.discounted_regret is None for bound in bounds] == [True, False]


@pytest.mark.parametrize("adaptive", [False, True])
def test_the_bound_of_fkm_follows_its_formula_and_holds(adaptive):
    rounds, step, delta, delay, interval = 200_000, 1e-4, 0.1, 3, eq.sets.Box([0], [10])
    if adaptive:
        game, slope = eq.SaddleGame.quadratic(0, 0, 0, [1], [0], [interval] * 2), 0.5
    else:
        game, slope = eq.Adversary.convex(lambda t, x: x[:, 0], interval, (0, 10), vectorized=True), 0.5
    arguments = game, rounds, Fkm(step, delta, baseline=False), delay
    squares, delayed = rounds * step**2, (rounds - delay) * delay * step**2
    total = delay * step + 2 + 5 * slope * delta * rounds * step + squares / (2 * delta**2)
    if adaptive:
        total += 2 * math.sqrt(2 * squares * (delta**-2 + slope**2)) + 2 * delayed / delta**2
    else:
        total += 2 * slope * delayed / delta
    bound = regret_bound(*arguments, lipschitz=1)
    assert (bound.regret, bound.adaptive) == (pytest.approx(10 * total / step), adaptive)
    assert eq.simulate(*arguments, rng=0).regret[0] < bound.regret < 5 * rounds


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: regret_bound(GAME, 100, Exp3(0.1, discard_late=True)), "steps below"),
        (lambda: regret_bound(GAME, 100, Exp3(0.05), 10), "discard_late=True"),
        (lambda: regret_bound(GAME, 100, Exp3.proven(False)), "implicit_exploration=True"),
        (lambda: regret_bound(GAME, 100, None), "player 0 uses CentredTsallis"),
        (lambda: regret_bound(GAME, 100, Hedge(lambda t: 1 / t)), "constant step"),
        (lambda: regret_bound(GAME, 100, eq.learners.PhasedUcb()), "only in a StochasticBandit"),
        (lambda: Order(0, 0, -1).at([2, 100]), "ln ln t to be positive"),
        (lambda: regret_bound(GAME, 100, Exp3.proven(), player=2), "player is 2"),
        (lambda: step_schedule(eq.delays.Power(1.1)), "faster than t ln t"),
        (lambda: step_schedule(lambda t: t), "growth of the delays"),
        (lambda: exp3_conditions(lambda t: 1 / t, 1), "order of the step"),
        (lambda: Order(math.nan), "must be finite"),
    ],
)
def test_what_no_lemma_covers_is_refused(call, message):
    with pytest.raises(eq.InputError, match=message):
        call()

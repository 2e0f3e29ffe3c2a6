import math
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eqlearn as eq
from eqlearn.learners import Doubling, Exp3, Fkm, Hedge, TsallisInf
from eqlearn.learners.base import Role
from tests.naive import doubling
from tests.naive import play as naive
from tests.support import random_game

delay_lists = st.lists(st.integers(1, 4) | st.integers(1, 200) | st.just(math.inf), min_size=1, max_size=300)


def naive_doubling(guesses, delays):
    idle = SimpleNamespace(act=lambda t, stream: 0, update=lambda s, loss: None)
    learner = doubling.Doubling(lambda horizon, total_delay: idle, guesses)
    naive.play(lambda profile: [0], [learner], [delays], [None])
    return learner


def as_tuples(epochs):
    return [tuple(vars(epoch).values()) for epoch in epochs]


@pytest.mark.parametrize("inner", [Exp3(), Hedge()])
def test_without_delay_restarts_fall_on_the_powers_of_two(inner):
    assert [epoch.start for epoch in Doubling(inner).epochs(3, 2**17)] == [2**h for h in range(18)]


def test_the_restarts_under_a_constant_delay_are_the_known_ones():
    starts = [epoch.start for epoch in Doubling(Exp3()).epochs(2, 500, 100)]
    assert starts == [1, 2, 4, 8, 16, 32, 55, 86, 130, 193, 282, 412]


def test_the_guess_of_the_horizon_exceeds_the_round():
    assert Doubling(Exp3()).epochs(2, 1024)[-1].horizon == 2**11


@given(st.sampled_from([2, 3, 4, 64]), delay_lists)
def test_epochs_and_dropped_samples_match_the_naive_trick(actions, delays):
    """The naive regions are tests on integers, with the time region first where the two overlap."""
    expected = naive_doubling(doubling.exp3_guesses(actions), delays)
    assert as_tuples(Doubling(Exp3()).epochs(actions, len(delays), delays)) == expected.epochs
    run = eq.simulate(random_game((actions,)), len(delays), Doubling(Exp3()), np.array(delays), mixed=True)
    assert run.feedback.discarded[0] == expected.stale


@given(st.sampled_from([Exp3(), Hedge()]), delay_lists)
def test_each_epoch_stays_within_its_guesses(inner, delays):
    def total_delay(first, end):
        return sum(min(delays[s - 1], end - s) for s in range(first, end))

    epochs = Doubling(inner).epochs(2, len(delays), delays)
    for epoch, end in zip(epochs, [*(epoch.start for epoch in epochs[1:]), len(delays) + 1], strict=True):
        assert end - epoch.start < epoch.horizon
        assert total_delay(epoch.start, end) < epoch.total_delay
        assert epoch.delay_so_far <= total_delay(1, epoch.start + 1)
    assert all(one.delay_so_far < following.delay_so_far for one, following in pairwise(epochs))


def test_the_step_follows_the_larger_of_k_times_the_horizon_and_the_total_delay():
    role = Role(3, None)
    for horizon, total_delay, budget in (2**20, 2**10, 3 * 2**20), (2**10, 2**20, 2**20):
        step = math.sqrt(math.log(3) / budget)
        assert Exp3().tuned(role, horizon, total_delay) == Exp3(step)
        assert Exp3.proven().tuned(role, horizon, total_delay).step.step == pytest.approx(
            step / 2 / math.e**2
        )


def test_delays_that_grow_like_t_leave_almost_no_samples():
    run = eq.simulate(random_game((2, 2)), 4096, Doubling(Exp3()), eq.delays.Linear(), mixed=True)
    assert (run.feedback.used[0], run.feedback.discarded[0], run.feedback.missing[0]) == (5, 2043, 2048)


def test_restarts_leave_the_weights_uniform():
    assert eq.simulate(random_game((2, 2)), 500, Doubling(Exp3()), 7, mixed=True).total_weight == 500


@pytest.mark.parametrize("inner", [TsallisInf(), Doubling(), Exp3, None])
def test_only_a_tunable_learner_can_be_doubled(inner):
    with pytest.raises(eq.InputError, match="states its regret bound"):
        Doubling(inner)


@pytest.mark.parametrize("inner", [Exp3(0.1), Exp3.table2("t"), Hedge(0.1)])
def test_a_step_that_doubling_would_overwrite_is_refused(inner):
    with pytest.raises(eq.InputError, match=r"player 1, Doubling: .* leave out step="):
        eq.simulate(random_game((2, 2)), 10, [Exp3(), Doubling(inner)])


@pytest.mark.parametrize("arguments", [(0, 10), (2.5, 10), (2, 0), (2, 10, 0), (2, 10, [1, 2])])
def test_bad_arguments_of_epochs_are_refused(arguments):
    with pytest.raises(eq.InputError):
        Doubling().epochs(*arguments)


@given(st.sampled_from([1, 3, 4]), delay_lists)
def test_the_epochs_of_fkm_match_the_naive_trick(dimension, delays):
    """Its delay region is empty, and its time region is cut off at the largest total delay there can be."""
    epochs = Doubling(Fkm()).epochs(eq.sets.Ball(np.zeros(dimension), 1), len(delays), delays)
    assert as_tuples(epochs) == naive_doubling(doubling.fkm_guesses(dimension), delays).epochs
    assert all(epoch.total_delay <= epoch.horizon**2 / 2 for epoch in epochs)


def test_the_probes_of_doubled_fkm_stay_inside_the_set_and_shrink():
    ball = eq.sets.Ball(np.zeros(4), 1)
    epochs = Doubling(Fkm()).epochs(ball, 2**18)
    deltas = [Fkm().tuned(Role(ball, None), epoch.horizon, epoch.total_delay).delta for epoch in epochs]
    assert max(deltas) < 1
    assert deltas[-1] < 0.2
    assert Fkm().tuned(Role(ball, None), 2**20, 2**30).delta == pytest.approx(2 ** (-10 / 3))

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

import eqlearn as eq
from eqlearn.feedback.timing import Timing
from eqlearn.jit import Span, bind, kernel
from eqlearn.jit.maths import logarithm
from eqlearn.learners import TsallisInf
from eqlearn.learners.base import Role
from eqlearn.learners.waiting import waited
from tests.naive import anytime
from tests.naive import play as naive
from tests.support import seeds


@kernel
def solve(span, lanes, state, tsallis, entropy):
    state.solve(lanes, tsallis, entropy)


@pytest.mark.parametrize("entropy", [0, 0.7, 20])
def test_the_strategy_minimises_the_regularised_loss(entropy):
    sums = np.array([3.0, 0.0, 9.0, 4.0])

    def objective(p):
        return p @ sums - 2 * 1.5 * np.sqrt(p).sum() + entropy * p @ np.log(p)

    best = minimize(lambda scores: objective(naive.softmax(scores)), np.zeros(4), tol=1e-10)
    state = TsallisInf().start(Role(4, None), 1)
    state.sums[:, 0] = sums
    state.solve(range(1), 1.5, entropy)
    assert state.sampler.weights[:, 0] == pytest.approx(naive.softmax(best.x), abs=1e-5)


@settings(max_examples=100)
@given(seeds, st.sampled_from([1, 2, 10, 3000]), st.booleans())
def test_the_solver_recovers_from_any_jump(seed, actions, delayed):
    rng, state = np.random.default_rng(seed), TsallisInf().start(Role(actions, None), 1)
    tsallis, entropy = 1.0, delayed * 10 ** rng.uniform(-1, 5)
    for share in rng.choice([0.1, 0.5, 1], 4):
        tsallis, entropy = tsallis * 10 ** rng.random(), entropy * 10 ** rng.random()
        state.sums[:, 0] += 10 ** rng.uniform(-1, 8) * rng.random(actions) * (rng.random(actions) < share)
        bind(solve, range(1), state, tsallis, entropy)(Span(0, 1))
        expected = anytime.regularised_leader(state.sums[:, 0], tsallis, entropy)
        assert np.allclose(state.sampler.weights[:actions, 0], expected, rtol=1e-7, atol=0)


@kernel
def hear_losses(span, lanes, state, parameters, notes, loss):
    for index in range(span.start, span.stop):
        state.update(lanes, parameters, notes[index], loss)
        state.solve(lanes, parameters[0], parameters[1])


def test_small_moves_by_series_pile_up_no_error():
    rounds, parameters, state = 200_000, np.array([300.0, 1000.0]), TsallisInf().start(Role(4, None), 1)
    rng = np.random.default_rng(0)
    notes = np.stack([rng.integers(4, size=(rounds, 1)), rng.uniform(2, 3, (rounds, 1))], axis=1)
    bind(hear_losses, range(1), state, parameters, notes, np.ones((1, 1)))(Span(0, rounds))
    assert state.logs == pytest.approx(np.log(state.roots), abs=1e-10)
    expected = anytime.regularised_leader(state.sums[:, 0], *parameters)
    assert state.sampler.weights[:, 0] == pytest.approx(expected, rel=1e-7)


@given(seeds, st.integers(1, 40), st.sampled_from([[1, 2, 30], [5, 17, 64, 200], [1, 300, 10**9], [10**9]]))
def test_skipping_counts_the_same_in_chunks_of_any_size(seed, chunk, choices):
    delays = np.random.default_rng(seed).choice(choices, 400)
    learner = anytime.AdaptiveExp3(2, skipping=True)
    naive.play(lambda profile: [0], [learner], [delays], naive.engine_streams(0, 1, 1)[0])
    memory = {}
    for rounds in np.array_split(np.arange(1, 401), 400 // chunk):
        sums = waited(Role(2, None), Timing(rounds, delays[rounds - 1], None, None), memory, skipping=True)
    assert sums[-1] == learner.waited


@settings(max_examples=200)
@given(st.floats(1e-300, 1e300) | st.floats(0.5, 2))
def test_the_vectorised_logarithm_is_accurate(x):
    assert logarithm(x) == pytest.approx(math.log(x), rel=1e-14, abs=0)


@pytest.mark.parametrize("kind", [eq.learners.TsallisInf, eq.learners.AdaptiveExp3])
def test_a_step_is_not_taken_for_a_switch(kind):
    with pytest.raises(eq.InputError, match=f"of {kind.__name__} must be True or False, not 0.1"):
        kind(0.1)


@kernel
def hear_and_track(span, lanes, state, parameters, note, loss, tracked):
    state.update(lanes, parameters, note, loss)
    if state.track(lanes, parameters[0], parameters[1]):
        tracked[0] += 1
    else:
        state.search(lanes, parameters[0], parameters[1])


@pytest.mark.parametrize("delay", [0, 10])
def test_tracking_by_series_does_not_drift(delay):
    rng, state = np.random.default_rng(0), TsallisInf().start(Role(20, None), 1)
    parameters, note, loss, tracked = np.zeros(2), np.zeros((2, 1)), np.zeros((1, 1)), np.zeros(1)
    step, chances = (
        bind(hear_and_track, range(1), state, parameters, note, loss, tracked),
        state.sampler.weights[:, 0],
    )
    for t in range(20_000, 24_000):
        arm = rng.choice(20, p=chances / chances.sum())
        parameters[:], note[:, 0], loss[:] = np.sqrt([t, delay * t]), (arm, 1 / chances[arm]), arm / 20
        step(Span(0, 1))
    assert tracked[0] > 3500
    assert np.allclose(chances, anytime.regularised_leader(state.sums[:, 0], *parameters), rtol=2e-8, atol=0)

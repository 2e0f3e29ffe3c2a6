import os
import subprocess
import sys
from typing import NamedTuple

import numba
import numpy as np
import pytest

import eqlearn as eq
from eqlearn.jit import Span, allocating_kernel, bind, compiled, kernel
from eqlearn.jit.maths import decay
from eqlearn.jit.steps import NativeStep
from tests.support import ROOT


@compiled
class Scaler(NamedTuple):
    values: np.ndarray
    factor: float

    def apply(self, lanes, shift):
        if shift < 0:
            raise ValueError("a negative shift")
        for lane in lanes:
            self.values[lane] = decay(self.values[lane] * self.factor + shift)


@kernel
def apply(span, lanes, scaler):
    scaler.apply(lanes, span.start - span.offset)


def test_a_compiled_step_computes_exponentials():
    values = np.linspace(0, 349, 1000)
    expected = np.exp(-(2 * values + 1))
    step = bind(apply, range(1000), Scaler(values, 2.0))
    step(Span(1, 2))
    assert isinstance(step, NativeStep)
    assert values == pytest.approx(expected, rel=1e-13, abs=0)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_an_exception_in_compiled_code_is_not_lost():
    with pytest.raises(eq.SimulatorError):
        bind(apply, range(4), Scaler(np.ones(4), 2.0))(Span(0, 1, 5))


@allocating_kernel
def ask(span, out, function, rng):
    for row in range(span.start, span.stop):
        out[row] = function(rng)[1]


def test_a_kernel_calls_a_user_s_compiled_function_with_a_numpy_generator():
    out = np.zeros(5)
    bind(ask, out, numba.njit(lambda rng: rng.normal(0, 1, 2)), np.random.default_rng(0))(Span(0, 5))
    assert np.array_equal(out, np.random.default_rng(0).normal(0, 1, (5, 2))[:, 1])


def python(code, **environment):
    command = [sys.executable, "-c", code]
    environment = {**os.environ, **environment}
    return subprocess.run(
        command, cwd=ROOT, env=environment, check=True, capture_output=True, text=True
    ).stdout


PLAY = """
import eqlearn as eq
game = eq.FiniteGame.zero_sum([[2, -1], [-1, 1]])
run = eq.simulate(game, 300, eq.learners.Exp3(), [1, eq.delays.Geometric(9)], rng=0)
print(run.distribution.weights.round(10))
"""


def test_interpreted_and_cached_runs_agree():
    first = python(PLAY)
    assert python(PLAY, NUMBA_DISABLE_JIT="1") == first
    second = python(PLAY, NUMBA_DEBUG_CACHE="1")
    assert "data loaded" in second
    assert "data saved" not in second
    assert second.endswith(first)

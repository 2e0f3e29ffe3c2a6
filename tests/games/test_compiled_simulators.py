import numba
import numpy as np
import pytest

import eqlearn as eq
from eqlearn.engine.match import Match
from eqlearn.games.compiled import _uncompilable


def payoffs(profiles, rng):
    return (profiles + rng.random(profiles.shape)) / 3


@pytest.mark.parametrize("vectorized", [False, True])
def test_a_compiled_simulator_runs_in_the_loop_and_gives_what_python_does(vectorized):
    python, compiled = (
        eq.SimulatorGame(f, [2, 3], (0, 1), vectorized) for f in (payoffs, numba.njit(payoffs))
    )
    match = Match(compiled, 10)
    match.play_until(10)
    assert match.blocks[0].compiled
    first, second = (eq.approximate_cce(game, 0.05, delays=3, rng=0) for game in (python, compiled))
    assert first.queries == second.queries
    assert (compiled.function, vectorized) not in _uncompilable
    assert first.gap_bound == pytest.approx(second.gap_bound)
    first, second = (eq.simulate(game, 300, delays=4, replicas=3, rng=0) for game in (python, compiled))
    assert first.distribution.weights == pytest.approx(second.distribution.weights)


@numba.njit
def faulty(profile, rng):
    """Each fault lies at a profile that only one of the games below has."""
    if profile[0] == 1 and profile[1] == 1 and rng.random() < 0.1:
        raise ValueError("out of stock")
    if profile[0] == 2 and profile[1] == 0:
        return np.zeros(3)
    return np.full(2, 1.5 if profile[0] == 0 and profile[1] == 2 else 0.5)


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([2, 2], r"raised ValueError\('out of stock'\) at profile \(1, 1\)"),
        ([3, 1], r"shape \(3,\) at profile \(2, 0\); expected shape \(2,\)"),
        ([1, 3], r"1.5 for player 0 at profile \(0, 2\), outside its bounds"),
    ],
)
def test_a_fault_in_compiled_code_is_named_with_the_profile(actions, message):
    game = eq.SimulatorGame(faulty, actions)
    with pytest.raises(eq.SimulatorError, match=message):
        eq.simulate(game, 5000, rng=0)
    with pytest.raises(eq.SimulatorError, match=message):
        eq.certify(game, np.full(actions, 1 / np.prod(actions)), rng=0)


def test_a_return_type_that_cannot_be_compiled_in_gets_the_usual_error():
    with pytest.raises(eq.SimulatorError, match=r"shape \(\) at profile"):
        eq.simulate(eq.SimulatorGame(numba.njit(lambda profile, rng: 0.5), [2, 2]), 10)

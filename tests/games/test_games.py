import numpy as np
import pytest

import eqlearn as eq


def test_a_finite_game_copies_its_payoffs_as_floats():
    payoffs = np.array([[[120, -100]], [[-128, 100]]], np.int8)
    game = eq.FiniteGame(payoffs, ["a", "b"], [["only"], ["left", "right"]])
    payoffs[0] = 0
    assert (game.shape, game.ranges.tolist(), game.action_labels[1]) == (
        (1, 2),
        [220, 228],
        ("left", "right"),
    )
    assert game.payoffs[0, 0, 0] == 120
    assert not game.payoffs.flags.writeable


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[[1, np.nan]], [[1, 2]]],), r"entry \[0, 0, 1\] is nan"),
        (([[[1, 2]], [[-np.inf, 2]]],), r"entry \[1, 0, 0\] is -inf"),
        (([np.zeros((2, 2)), np.zeros((2, 3))],), "rectangular"),
        ((np.zeros((3, 3)),), "FiniteGame.zero_sum"),
        ((np.zeros((2, 2, 0)),), "at least one action"),
        (([["1", "2"]],), "real numbers"),
        (([[-1e308, 1e308]],), "rescale"),
        ((np.zeros((2, 2, 2)), ["alone"]), "player_labels has 1 labels where 2"),
        ((np.zeros((2, 2, 2)), None, [["a", "b"], ["c"]]), r"action_labels\[1\]"),
    ],
)
def test_bad_tables_are_named(arguments, message):
    with pytest.raises(eq.InputError, match=message):
        eq.FiniteGame(*arguments)


def test_plain_and_vectorized_simulators_play_alike():
    """Without noise, that is: each call has its own random state, and the two forms make different calls."""

    def payoffs(profiles, rng):
        return profiles + profiles[..., ::-1] / 3

    games = [eq.SimulatorGame(payoffs, [2, 3], [(0, 2), (0, 3)], vectorized) for vectorized in (False, True)]
    plain, vectorized = (eq.simulate(game, 500, delays=4, replicas=3, rng=0) for game in games)
    assert np.array_equal(plain.distribution.weights, vectorized.distribution.weights)
    assert plain.strategies[1].argmax() == 2


@pytest.mark.parametrize("vectorized", [False, True])
def test_a_simulator_s_noise_is_fresh_in_each_call_and_follows_the_seed(vectorized):
    def noise(seed):
        drawn = []

        def payoffs(profiles, rng):
            drawn.append(rng.random(profiles.shape))
            return drawn[-1]

        eq.simulate(eq.SimulatorGame(payoffs, [2, 3], vectorized=vectorized), 700, None, 4, 3, seed)
        return np.concatenate(drawn, axis=None)

    first, again, other = map(noise, (0, 0, 1))
    assert np.array_equal(first, again)
    assert len({*first, *other}) == 2 * (700 * 3 * 2)
    assert first.mean() == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda profile, rng: [0, 1, 0], r"shape \(3,\) at profile \(\d, \d\); expected shape \(2,\)"),
        (lambda profile, rng: 0.5, r"shape \(\) at profile"),
        (lambda profile, rng: None, "returned None at profile"),
        (lambda profile, rng: ["a", "b"], "at profile .* real numbers"),
        (
            lambda profile, rng: [0, 1.5 * all(profile)],
            r"1.5 for player 1 at profile \(1, 1\), outside .*\(0, 1\)",
        ),
        (lambda profile, rng: [np.nan, 0], "nan for player 0"),
        (lambda profile, rng: {}["price"], r"raised KeyError\('price'\) at profile"),
    ],
)
def test_a_faulty_simulator_is_named_with_the_profile(function, message):
    with pytest.raises(eq.SimulatorError, match=message):
        eq.simulate(eq.SimulatorGame(function, [2, 2]), 200, rng=0)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"actions": 3}, "must list"),
        ({"actions": []}, "at least one player"),
        ({"actions": [2, 0]}, r"actions\[1\]"),
        ({"bounds": (1, 0)}, "wrong order"),
        ({"bounds": (0, np.inf)}, "finite"),
        ({"bounds": [(0, 1)] * 3}, "each of the 2 players"),
        ({"function": None}, "must be a function"),
    ],
)
def test_bad_simulator_settings_are_named(settings, message):
    with pytest.raises(eq.InputError, match=message):
        eq.SimulatorGame(**{"function": print, "actions": [2, 2], **settings})

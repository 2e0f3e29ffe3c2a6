import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eqlearn as eq
from eqlearn.certificates.betting import UpperBounds
from eqlearn.games.replayable_rng import draw_states, make_rng
from tests.simulators import NOISES, SOURCES, deterministic_table, naive_gap, noisy_table, watched
from tests.support import random_game, seeds, shapes


def random_play(shape, seed):
    rng = np.random.default_rng(seed)
    dense = rng.dirichlet(np.full(np.prod(shape), 0.3)).reshape(shape)
    return dense, [rng.dirichlet(np.ones(actions)) for actions in shape]


def test_dice_take_the_whole_state_of_the_generator():
    dice, (state,) = make_rng(), draw_states(np.random.default_rng(0), 1)
    dice.rng.random(dtype=np.float32)  # This leaves half a draw over.
    dice.state[:] = state
    found = dice.rng.bit_generator.state
    assert (found["state"]["state"].tolist(), found["has_uint32"]) == (state[:4].tolist(), 0)


@pytest.mark.parametrize("chance", [0.003, 0.05, 0.5])
def test_a_bound_that_is_watched_all_the_time_rarely_dips_below_the_mean(chance):
    rng, runs, risk = np.random.default_rng(0), 2000, 0.1
    bounds, everyone, total, failed = UpperBounds(runs), np.arange(runs), np.zeros(runs), np.zeros(runs, bool)
    for look in range(200):
        samples, mean = 1.0 * (rng.random((8, runs)) < chance), total / max(8 * look, 1)
        bounds.add(
            everyone, samples, np.ones(1), mean, mean * (1 - mean) + 1e-3, np.full(1, chance**0.5 / 15)
        )
        total += samples.sum(axis=0)
        failed |= bounds.at(risk) < chance
    assert 0.1 * risk < failed.mean() <= risk * 1.15  # Not vacuous, and within the error of 2,000 runs.


@given(shapes, seeds, st.booleans())
def test_known_and_deterministic_games_are_exact(shape, seed, vectorized):
    game, (dense, strategies) = random_game(shape, seed), random_play(shape, seed)
    for play, gap in (dense, eq.cce_gap(game, dense)), (strategies, eq.nash_gap(game, strategies)):
        simulator, asked = watched(deterministic_table(game, vectorized))
        for found in eq.certify(game, play), eq.certify(simulator, play, rng=0):
            assert found.exact
            assert found.upper == pytest.approx(gap.value, abs=1e-12)
            assert found.upper_per_player == pytest.approx(gap.per_player, abs=1e-12)
        assert len(set(asked)) < found.queries == len(asked) <= len(set(asked)) + 16


def test_a_huge_deterministic_game_is_summed_if_it_can_be_and_sampled_if_not():
    game = eq.SimulatorGame(lambda a, rng: (a == np.roll(a, 1, 1)) * a / 4, [5] * 12, (0, 1), True, True)
    joint = eq.JointDistribution(
        np.random.default_rng(0).integers(0, 5, (500, 12)), [0.002] * 500, game.shape
    )
    gap = naive_gap(game, joint)
    assert eq.certify(game, joint).upper == pytest.approx(gap)
    sampled = eq.certify(game, joint, max_queries=12_000, rng=0)
    assert sampled.lower < gap < sampled.upper < 0.3
    assert not sampled.exact
    uniform = eq.certify(game, [[0.2] * 5] * 12, max_queries=30_000, rng=0)
    assert 0 < uniform.lower < 0.1 < uniform.upper < 0.2


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("noise", NOISES)
def test_all_bounds_hold_together(noise, source):
    misses = 0
    for seed in range(10):
        game, means = noisy_table(np.random.default_rng(seed).random((2, 2, 3)), noise, source)
        play = random_play(game.shape, seed)[seed % 2]
        found, gap = eq.certify(game, play, 0.9, 1500, seed), eq.certify(means, play)
        gains = gap.upper_per_player
        inside = (found.lower_per_player <= gains) & (gains <= found.upper_per_player)
        misses += not (found.lower <= gap.upper <= found.upper and inside.all())
        assert found.upper - found.lower < 0.35
    assert misses <= 1


def test_a_rare_shock_that_hits_a_whole_batch_is_not_missed():
    """If rows counted as samples, a few large calls would see no shock, and claim a gap of about 0."""

    def payoffs(profiles, rng):
        return profiles * (rng.random() < 0.02) * 1.0

    game = eq.SimulatorGame(payoffs, [2, 2], vectorized=True)
    found = [eq.certify(game, [[1, 0], [0, 0]], 0.9, 2000, seed) for seed in range(20)]
    assert sum(not own.lower <= 0.02 <= own.upper for own in found) <= 2


@pytest.mark.parametrize("vectorized", [False, True])
def test_common_random_numbers_cancel_additive_noise(vectorized):
    def width(own_rng):
        def payoffs(profiles, rng):
            return profiles / 100 + 0.8 * (own_rng or rng).random(profiles.shape)

        game = eq.SimulatorGame(payoffs, [6, 6], vectorized=vectorized)
        found = eq.certify(game, [np.eye(6)[0]] * 2, max_queries=20_000, rng=0)
        assert found.lower <= 0.05 <= found.upper
        return found.upper - found.lower

    assert 3 * width(None) < width(np.random.default_rng(0))


@given(st.integers(1, 300), st.sampled_from(SOURCES), st.booleans())
def test_every_query_is_counted_and_within_the_budget(budget, source, deterministic):
    game, means = noisy_table(np.random.default_rng(0).random((3, 5, 6, 4)), source=source)
    game, asked = watched(deterministic_table(means) if deterministic else game)
    found = eq.certify(game, random_play(game.shape, 0)[0], max_queries=budget, rng=0)
    assert found.queries == len(asked) <= budget
    assert 0 <= found.lower <= found.estimate <= found.upper <= 1


def test_epsilon_stops_the_sampling_either_way():
    game = eq.SimulatorGame(lambda a, rng: (a + rng.random(2)) / 2, [2, 2])
    above, below = (eq.certify(game, [[0.5, 0.5], [0, 1]], rng=0, epsilon=own) for own in (0.1, 0.4))
    assert 0.1 < above.lower < 0.25 < below.upper <= 0.4
    assert max(above.queries, below.queries) < 1000


def test_a_false_claim_of_determinism_is_caught():
    game = eq.SimulatorGame(lambda a, rng: rng.random(2), [2, 2], deterministic=True)
    with pytest.raises(eq.SimulatorError, match=r"not deterministic: at profile \(\d, \d\)"):
        eq.certify(game, np.full((2, 2), 0.25))


@pytest.mark.parametrize(
    ("play", "settings", "message"),
    [
        (np.full((3, 3), 1 / 9), {}, "shape"),
        ([[1, 0], [0.5, 0.6]], {}, "strategy of player 1"),
        ("uniform", {}, "real numbers"),
        (np.eye(2) / 2, {"confidence": 95}, "confidence"),
        (np.eye(2) / 2, {"max_queries": 0}, "max_queries"),
    ],
)
def test_bad_input_is_named(play, settings, message):
    with pytest.raises(eq.InputError, match=message):
        eq.certify(eq.SimulatorGame(lambda a, rng: a, [2, 2]), play, **settings)

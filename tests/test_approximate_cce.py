import numpy as np
import pytest

import eqlearn as eq
from tests.support import DATA, needs_data, public_files, random_game


@needs_data
def test_every_public_nfg_game_reaches_one_percent():
    for name, expected in public_files("nfg").items():
        if "malformed" not in expected:
            game = eq.load_game(DATA / name)
            result = eq.approximate_cce(game, rng=0)
            assert result.certified, name
            assert np.all(eq.cce_gap(game, result.distribution).per_player <= 0.01 * game.ranges), name


def test_the_default_target_follows_each_player_s_scale():
    game = eq.FiniteGame(random_game((4, 3, 2)).payoffs * np.reshape([1e9, 1e-9, 0], (3, 1, 1, 1)))
    result = eq.approximate_cce(game, delays=[1, 30, 5], rng=0)
    gap = eq.cce_gap(game, result.distribution)
    assert result.certified
    assert result.gap_bound == gap.value
    assert np.all(gap.per_player <= 0.01 * game.ranges)


def test_a_spent_budget_is_reported_with_the_true_gap():
    game = eq.FiniteGame.zero_sum(random_game((30, 30)).payoffs[0])
    result = eq.approximate_cce(game, 1e-9, max_queries=150, rng=0)
    assert not result.certified
    assert result.queries <= 150
    assert result.gap_bound == eq.cce_gap(game, result.distribution).value > 1e-9


def test_a_simulator_is_not_certified():
    game = eq.SimulatorGame(lambda profile, rng: 3 * profile, [2, 2], (0, 3))
    result = eq.approximate_cce(game, max_queries=500, rng=0)
    assert (result.certified, result.gap_bound, result.queries) == (False, 3, 500)


@pytest.mark.parametrize(
    "settings", [{"epsilon": -1}, {"confidence": 1}, {"max_queries": 0}, {"epsilon": [1]}]
)
def test_bad_settings_are_named(settings):
    with pytest.raises(eq.InputError, match=next(iter(settings))):
        eq.approximate_cce(random_game((2, 2)), **settings)

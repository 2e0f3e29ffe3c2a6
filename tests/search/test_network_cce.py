import numpy as np
import pytest

import eqlearn as eq
from eqlearn.analysis.network_moments import Moments, condense
from eqlearn.engine.tallies import atoms
from tests.networks import regular_network


def naive_gains(game, joint):
    """Each player's best gain, from the payoffs at every changed profile."""
    following, gains = joint.weights @ game.payoffs_at(joint.profiles), []
    for player, actions in enumerate(game.shape):
        changed, earned = joint.profiles.copy(), []
        for changed[:, player] in range(actions):
            earned.append(joint.weights @ game.payoffs_at(changed)[:, player])
        gains.append(max(earned) - following[player])
    return np.array(gains), following


@pytest.mark.parametrize("kind", ["zero-sum", "general", "one-way"])
def test_by_default_a_large_network_gets_a_nearly_exact_cce(kind):
    game = regular_network(32, kind, offset=1e3)
    result = eq.approximate_cce(game, rng=0)
    gains, payoffs = naive_gains(game, result.distribution)
    assert result.certified
    assert result.gap_bound == pytest.approx(max(gains.max(), 0), abs=1e-8)
    assert np.all(gains <= 1e-3 * game.ranges + 1e-8)
    assert result.payoffs == pytest.approx(payoffs, abs=1e-8)


def test_a_small_budget_is_kept_and_its_miss_is_reported():
    game = regular_network(40, "zero-sum")
    result = eq.approximate_cce(game, 1e-4, max_queries=10, rng=0)
    assert (result.certified, result.queries) == (False, 10)
    assert result.gap_bound == eq.cce_gap(game, result.distribution).value > 1e-4


def test_a_thinned_record_is_given_the_gains_of_the_whole(monkeypatch):
    game, settings = regular_network(40, "zero-sum"), {"epsilon": 0.1, "rng": 0, "refine": False}
    whole = eq.approximate_cce(game, **settings)
    monkeypatch.setattr(atoms, "MAX_ENTRIES", 1)
    monkeypatch.setattr(atoms, "MAX_SUPPORT", 1)
    thinned = eq.approximate_cce(game, max_queries=10**5, **settings)
    assert thinned.certified
    assert thinned.queries == whole.queries > 5 * atoms.support_limit(40)
    assert thinned.gap_bound == eq.cce_gap(game, thinned.distribution).value
    assert thinned.payoffs == pytest.approx(whole.payoffs, abs=0.003)
    marginals = (np.concatenate(result.distribution.marginals()) for result in (whole, thinned))
    assert np.abs(np.subtract(*marginals)).max() < 0.003


def test_condensing_keeps_correlation_far_better_than_sampling():
    game, rng = regular_network(40, "general"), np.random.default_rng(0)
    mixture = eq.JointDistribution(
        rng.integers(game.shape, size=(300, 40)), np.full(300, 1 / 300), game.shape
    )
    payoffs, draws = mixture.weights @ game.payoffs_at(mixture.profiles), mixture.sample(1280, rng)
    found = condense(game, Moments(np.concatenate(mixture.marginals()), game.bounds[:, 1] - payoffs), draws)
    sampled = np.abs(game.payoffs_at(draws).mean(axis=0) - payoffs).max()
    assert np.abs(found.weights @ game.payoffs_at(found.profiles) - payoffs).max() < sampled / 100

import numpy as np
import pytest

import eqlearn as eq
from eqlearn.certificates.stored import StoredGains, fits_stored
from eqlearn.concepts.deviations import Deviations
from eqlearn.queries.records import ProfileSummary
from eqlearn.queries.tables import all_profiles

UNIT = np.array([[0.0, 1.0]] * 2)


def coin_summary(means, counts, rng):
    profiles, counts = all_profiles(means.shape[1:]), counts.ravel()
    shares = rng.binomial(counts[:, None], means.reshape(2, -1).T) / np.maximum(counts, 1)[:, None]
    return ProfileSummary(profiles, counts, shares, counts[:, None] * shares * (1 - shares)).select(
        counts > 0
    )


def test_play_that_is_fitted_to_the_luck_of_the_samples_is_covered():
    deviations, slack = Deviations.fixed_actions((6, 6)), []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        means = np.full((2, 6, 6), 0.5)
        summary = coin_summary(means, np.full((6, 6), 200), rng)
        luck = summary.means[:, 0].reshape(6, 6)
        joint = np.zeros((6, 6))
        joint[1] = np.maximum(luck[1] - luck[0], 1e-9)  # Action 0 looks as bad as it can.
        found = StoredGains(deviations, eq.JointDistribution.from_dense(joint / joint.sum()), summary, UNIT)
        slack.append(found.upper(0.1)[0])
    assert 0 < min(slack) < 0.17


@pytest.mark.parametrize("concept", ["fixed_actions", "swaps"])
def test_many_samples_give_the_exact_gap_and_missing_ones_the_worst_case(concept):
    rng = np.random.default_rng(0)
    means, dense = rng.random((2, 3, 4)), rng.dirichlet(np.ones(12)).reshape(3, 4)
    deviations, joint = getattr(Deviations, concept)((3, 4)), eq.JointDistribution.from_dense(dense)
    gains = (eq.ce_gap if concept == "swaps" else eq.cce_gap)(eq.FiniteGame(means), joint).per_player
    counts = np.full((3, 4), 10**7)
    for missing, width in (False, 0.01), (True, 1):
        counts[0, 0] *= not missing
        found = StoredGains(deviations, joint, coin_summary(means, counts, rng), UNIT)
        lows, highs = deviations.gaps(found.lower(0.01)), deviations.gaps(found.upper(0.01))
        assert np.all((lows <= gains) & (gains <= highs) & (highs - lows < width))
        assert ((highs - lows).max() > 0.01) == missing


def test_stored_bounds_are_not_built_where_the_deviations_of_many_players_would_fill_memory():
    for players, fits in (20, True), (400, False):
        shape, profiles = (10,) * players, np.random.default_rng(0).integers(10, size=(100, players))
        play = eq.JointDistribution(profiles, np.full(100, 0.01), shape)
        assert fits_stored(Deviations.fixed_actions(shape), play) == fits

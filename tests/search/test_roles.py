import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eqlearn as eq
from eqlearn.certificates.designs.roles import JointRoleDesign, MixedRoleDesign
from eqlearn.certificates.scale import PayoffScale
from eqlearn.concepts.deviations import Deviations
from eqlearn.games.roles import Seating
from eqlearn.queries.source import PayoffSource
from tests.types_and_roles import coins, looked_up, randomly_seated, sharing, sharing_gain

ROLES, SHAPE = ["buyer", "seller", "buyer", "buyer"], (3, 2, 3, 3)
SEATS_MATTER = looked_up(np.random.default_rng(0).random((4, *SHAPE)))
SEATED = randomly_seated(SEATS_MATTER, SHAPE, ROLES)
STRATEGIES = [np.array([0.7, 0.3, 0]), np.array([0.4, 0.6]), np.array([0.7, 0.3, 0]), np.array([0.7, 0.3, 0])]
JOINT = eq.JointDistribution([[0, 1, 1, 2], [2, 1, 0, 1], [1, 1, 2, 0], [0] * 4], [0.25] * 4, SHAPE)


@pytest.mark.parametrize("players", [6, 60])
def test_many_players_share_one_mix_and_their_samples(players):
    found = eq.approximate_nash(coins(sharing, [5] * players, symmetric=True), 0.02, rng=0)
    assert found.certified
    assert found.queries <= 20_000
    assert all(np.array_equal(strategy, found.strategies[0]) for strategy in found.strategies)
    assert sharing_gain(found.strategies[0], players) <= found.gap_bound


@pytest.mark.parametrize("deterministic", [False, True])
def test_bounds_are_those_of_random_seating_whatever_the_simulator_does(deterministic):
    game = coins(SEATS_MATTER, SHAPE, roles=ROLES)
    if deterministic:
        game = eq.SimulatorGame(lambda a, rng: SEATS_MATTER(a), SHAPE, (0, 1), True, True, roles=ROLES)
    found = eq.approximate_nash(game, 0.08, rng=0)
    assert found.certified
    assert eq.nash_gap(SEATED, found.strategies).per_player[:2].sum() <= found.gap_bound
    found = eq.approximate_cce(game, 0.08, rng=0)
    marginals = found.distribution.marginals()
    assert found.certified
    assert eq.cce_gap(SEATED, found.distribution).value <= found.gap_bound
    assert marginals[0] == pytest.approx(marginals[2])
    assert len(found.epsilon) == 4


@pytest.mark.parametrize(
    "play", [STRATEGIES, JOINT, [np.eye(3)[0], np.eye(2)[0], np.eye(3)[1], np.eye(3)[2]]]
)
def test_certificates_bracket_each_players_gain(play):
    gains = (eq.nash_gap if isinstance(play, list) else eq.cce_gap)(SEATED, play).per_player
    bounds = eq.certify(coins(SEATS_MATTER, SHAPE, roles=ROLES), play, 0.99, 30_000, rng=0)
    assert (bounds.lower_per_player <= gains + 1e-12).all()
    assert (gains <= bounds.upper_per_player + 1e-12).all()
    assert bounds.upper - bounds.lower < 0.08


@pytest.mark.parametrize(("kind", "play"), [(MixedRoleDesign, STRATEGIES), (JointRoleDesign, JOINT)])
def test_terms_have_the_gains_as_their_means_and_keep_to_their_limits(kind, play):
    game = coins(SEATS_MATTER, SHAPE, roles=ROLES)
    seating, source = Seating.of(game), PayoffSource(game, np.random.default_rng(0))
    design = kind(source, Deviations.by_role(SHAPE, seating.firsts), PayoffScale.of(game), seating, play)
    design.plan(np.full(5, 50.0), np.full(5, 1e-3))
    design.sample(500)
    terms, _ = design.sample(100_000)
    gains = (eq.nash_gap if isinstance(play, list) else eq.cce_gap)(SEATED, play).by_action[:5]
    errors = np.sqrt(terms.powers[1]) / terms.count
    assert (np.abs(terms.centres + terms.powers[0] / terms.count - gains) < 4 * errors).all()
    for single, _ in (design.sample(1) for _ in range(150)):
        assert (single.powers[0] <= single.rises + 1e-9).all()
        assert (-single.powers[0] <= single.falls + 1e-9).all()


@given(st.integers(0, 10**6))
@settings(max_examples=8, deadline=None, derandomize=True)
def test_a_deterministic_simulator_gets_exact_gaps_from_its_lineups(seed):
    table = randomly_seated(looked_up(np.random.default_rng(seed).random((4, *SHAPE))), SHAPE, ROLES)
    game = eq.SimulatorGame(lambda a, rng: table.payoffs[:, *a], SHAPE, deterministic=True, roles=ROLES)
    bounds = eq.certify(game, STRATEGIES)
    assert bounds.exact
    assert bounds.upper_per_player == pytest.approx(eq.nash_gap(table, STRATEGIES).per_player, abs=1e-12)
    found = eq.approximate_nash(game, rng=seed)
    assert (found.certified, found.exact) == (True, True)
    assert eq.nash_gap(table, found.strategies).value < 1e-9


def test_twelve_deterministic_traders_play_alike():
    game = eq.SimulatorGame(lambda a, rng: sharing(a), [5] * 12, (0, 1), True, True, symmetric=True)
    apart = eq.SimulatorGame(game.function, game.shape, (0, 1), True, True)
    nash, cce = eq.approximate_nash(game, rng=0), eq.approximate_cce(game, rng=0)
    assert (nash.exact, nash.queries < 3000, sharing_gain(nash.strategies[5], 12) < 1e-8) == (True,) * 3
    assert np.ptp(cce.distribution.marginals(), axis=0).max() < 1e-12
    assert eq.certify(apart, cce.distribution).upper == pytest.approx(cce.gap_bound, abs=1e-12)


@pytest.mark.parametrize("matrix", [[[0, 3], [1, 2]], [[0, -1, 2], [1, 0, -1], [-2, 1, 0]]])
def test_known_symmetric_games_get_symmetric_equilibria(matrix):
    game = eq.FiniteGame.symmetric(matrix)
    first, second = eq.approximate_nash(game).strategies
    joint = eq.approximate_cce(game, rng=0).distribution.to_dense()
    assert np.array_equal(first, second)
    assert eq.nash_gap(game, [first, second]).value < 1e-8
    assert joint == pytest.approx(joint.T)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"symmetric": True}, "players 0 and 2 .* same number of actions"),
        ({"roles": "aab"}, "list of 3 labels"),
        ({"roles": ["a", "a"]}, "2 labels where 3"),
        ({"roles": ["a", "a", "b"], "symmetric": True}, "not both"),
        ({"roles": ["a", "a", "b"], "bounds": [(0, 1), (0, 2), (0, 1)]}, "same bounds"),
        ({"symmetric": ["a", "a", "b"]}, "roles="),
    ],
)
def test_bad_roles_are_named(options, cause):
    with pytest.raises(eq.InputError, match=cause):
        eq.SimulatorGame(print, [2, 2, 3], **options)


def test_payoffs_near_their_upper_bound_do_not_stall_a_bound():
    game = coins(lambda actions: 0.99 - 0.9 * actions / 40, [40] * 2, symmetric=True)
    mix = np.r_[0.9, 0.09, 0.01, np.zeros(37)]
    assert eq.certify(game, [mix, mix], max_queries=20_000, rng=0).upper < 0.03

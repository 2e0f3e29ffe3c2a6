"""Tolerances and default targets follow the payoffs, whatever their bounds, offsets and units."""

import networkx as nx
import numpy as np
import pytest

import eqlearn as eq
from eqlearn.certificates.pilot import measure_noise
from eqlearn.queries.source import PayoffSource
from eqlearn.search.proposers.dynamics import dynamics_for
from tests.naive import rational

WINS = np.random.default_rng(0).random((4, 4))
OPPOSED = np.stack([WINS, 1 - WINS])
GENERAL = np.random.default_rng(1).random((2, 4, 4))


def deterministic(payoffs, bounds=None, **options):
    return eq.SimulatorGame(
        lambda a, rng: payoffs[:, *a.T].T, payoffs.shape[1:], bounds, True, True, **options
    )


def noisy(offset=0.0):
    def paid(actions, rng):
        return offset + GENERAL[:, *actions.T].T + rng.uniform(-0.5, 0.5, actions.shape)

    return eq.SimulatorGame(paid, [4, 4], None, vectorized=True, batch_size=1024)


def nash_gains(payoffs, found):
    return eq.nash_gap(eq.FiniteGame(payoffs), found.strategies).per_player


@pytest.mark.parametrize("width", [1e8, 1e12])
@pytest.mark.parametrize("payoffs", [OPPOSED, GENERAL, np.random.default_rng(2).random((4, 4, 4, 5, 5))])
def test_loose_bounds_loosen_no_exact_search(payoffs, width):
    game, table = deterministic(payoffs, (-width, width)), eq.FiniteGame(payoffs)
    for search, gap in (eq.approximate_cce, eq.cce_gap), (eq.approximate_ce, eq.ce_gap):
        found = search(game, max_queries=2000, rng=0)
        assert found.certified
        assert gap(table, found.distribution).value < 1e-10
        assert found.epsilon.max() <= 0.01
    if table.players == 2:
        found = eq.approximate_nash(game, max_queries=2000, rng=0)
        assert found.certified
        assert nash_gains(payoffs, found).sum() <= found.epsilon <= 1e-9


def test_units_grow_when_the_first_payoffs_seen_are_tiny():
    payoffs, asked = 1e-30 * np.random.default_rng(0).random((4, 6, 6, 6, 6)), set()

    def paid(profile, rng):
        if tuple(profile) not in asked and len(asked) >= 130:
            payoffs[:, *profile] *= 1e30
        asked.add(tuple(profile))
        return payoffs[:, *profile]

    found = eq.approximate_cce(eq.SimulatorGame(paid, [6] * 4, deterministic=True), max_queries=1000, rng=0)
    assert (found.certified, payoffs.max() > 0.5) == (True, True)
    assert eq.cce_gap(eq.FiniteGame(payoffs), found.distribution).value < 1e-11


@pytest.mark.parametrize("make", [deterministic, eq.FiniteGame])
def test_a_huge_penalty_does_not_end_the_search_early(make):
    wins = np.random.default_rng(0).random((5, 5))
    payoffs = np.stack([wins, 1 - wins])
    payoffs[0, 4, :] = payoffs[1, :, 4] = -1e9
    found = eq.approximate_nash(make(payoffs), max_queries=20_000, rng=0)
    assert found.certified
    assert nash_gains(payoffs, found).sum() < 1e-3


@pytest.mark.parametrize("make", [deterministic, eq.FiniteGame])
@pytest.mark.parametrize("units", [(1e9, 1e-3), (1e-6, 1e9)])
def test_each_player_is_solved_in_its_own_units(make, units):
    found = eq.approximate_nash(make(OPPOSED * np.reshape(units, (2, 1, 1))), max_queries=2000, rng=0)
    assert (found.certified, found.exact) == (True, True)
    assert nash_gains(OPPOSED, found).sum() < 1e-11


@pytest.mark.parametrize("payoffs", [OPPOSED, OPPOSED * np.reshape([1, 2], (2, 1, 1))])
def test_an_offset_costs_an_exact_gap_no_digits(payoffs):
    found = eq.approximate_nash(deterministic(payoffs + 1e9), max_queries=2000, rng=0)
    assert (found.certified, found.exact) == (True, True)
    assert found.gap_bound == pytest.approx(nash_gains(payoffs + 1e9 - 1e9, found).sum(), abs=1e-13)
    assert found.payoffs - 1e9 == pytest.approx(payoffs @ found.strategies[1] @ found.strategies[0], abs=1e-5)


def test_an_offset_does_not_make_a_sum_look_constant():
    found = eq.approximate_nash(noisy(1e9), 0.05, max_queries=20_000, rng=0)
    assert (found.certified, found.gap_name) == (True, "sum of best gains")
    assert nash_gains(GENERAL, found).sum() <= found.gap_bound


@pytest.mark.parametrize("opposed", [False, True])
def test_loose_bounds_do_not_make_a_noisy_sum_look_constant(opposed):
    def episode(profile, rng):
        first, second = rng.random(2)
        return first, 1 - first if opposed else second

    source = PayoffSource(eq.SimulatorGame(episode, (2, 2), (-1e12, 1e12)), np.random.default_rng(0))
    assert measure_noise(source).constant_sum == opposed


def test_an_offset_hides_neither_seats_that_matter_nor_noise():
    assert not eq.approximate_nash(deterministic(GENERAL + 1e9, symmetric=True), max_queries=500, rng=0).exact
    secret = np.random.default_rng(0)
    game = eq.SimulatorGame(lambda a, rng: 1e9 + a + secret.random(2) / 2, [4, 4], None, deterministic=True)
    with pytest.raises(eq.SimulatorError, match="not deterministic"):
        eq.approximate_cce(game, max_queries=500, rng=0)


def test_loose_bounds_do_not_loosen_the_target_of_a_bayesian_game():
    game = eq.BayesianGame(
        lambda a, types, rng: a == types, [2, 2], [2, 2], bounds=(-99, 99), vectorized=True
    )
    assert eq.approximate_nash(game, max_queries=2000, rng=0).epsilon == pytest.approx(0.01)


def test_a_target_out_of_all_reach_is_just_missed():
    found = eq.approximate_nash(noisy(), 1e-300, max_queries=2000, rng=0)
    assert (found.certified, "inf" in found.advice) == (False, False)
    assert nash_gains(GENERAL, found).sum() <= found.gap_bound
    exact = eq.approximate_nash(deterministic(OPPOSED), 1e-300, max_queries=2000, rng=0)
    assert (exact.exact, exact.queries < 100) == (True, True)
    assert exact.certified or "Rounding" in exact.advice


def test_only_a_zero_sum_continuous_game_has_a_duality_gap():
    assert eq.approximate_nash(eq.catalog.cournot(), max_queries=2000).gap_name == "sum of best gains"


def test_dynamics_name_the_game_that_they_cannot_take():
    with pytest.raises(eq.InputError, match="SimulatorGame"):
        dynamics_for(noisy())


@pytest.mark.parametrize("roles", [{0: "buyer", 1: "buyer"}, {"buyer", "seller"}])
def test_roles_without_an_order_are_refused(roles):
    with pytest.raises(eq.InputError, match="in order"):
        deterministic(GENERAL, roles=roles)


def with_outliers(seed, share):
    """A small matrix of payoffs near 1, in which a `share` are penalties and prizes of mixed sizes."""
    rng = np.random.default_rng(seed)
    shape = rng.integers(3, 8, 2)
    huge = rng.choice([-1, 1], shape) * 10.0 ** rng.integers(6, 13, shape)
    return np.where(rng.random(shape) < share, huge, rng.normal(size=shape))


@pytest.mark.parametrize("as_game", [eq.FiniteGame, deterministic])
def test_a_default_target_and_its_bound_allow_for_the_rounding_of_played_payoffs(as_game):
    raised = 0
    for seed in range(30):
        matrix = with_outliers(seed, 0.25)
        found = eq.approximate_nash(as_game(np.stack([matrix, -matrix])), rng=0)
        assert found.certified
        assert rational.gap(matrix, found.strategies) <= found.epsilon
        raised += found.epsilon == found.gap_bound
    assert 0 < raised < 30


def test_rounding_certifies_no_given_target():
    verdicts = set()
    for seed in range(60):
        matrix = with_outliers(seed, 0.25)
        found = eq.approximate_nash(eq.FiniteGame.zero_sum(matrix), 1e-7)
        assert found.epsilon == 1e-7
        assert rational.gap(matrix, found.strategies) <= (1e-7 if found.certified else 1.01 * found.gap_bound)
        verdicts.add(found.certified)
    assert verdicts == {True, False}


def network(payoffs):
    return eq.PolymatrixGame.zero_sum(nx.DiGraph([(0, 1, {"payoff": payoffs[0]})]))


@pytest.mark.parametrize("as_game", [eq.FiniteGame, deterministic, network])
@pytest.mark.parametrize(("search", "swaps"), [(eq.approximate_cce, False), (eq.approximate_ce, True)])
def test_bounds_on_joint_play_allow_for_rounding(as_game, search, swaps):
    for seed in range(12):
        game = as_game(np.stack([matrix := with_outliers(seed, 0.5), -matrix]))
        found = search(game, 1e-7, rng=0)
        checked = eq.certify(game, found.distribution, concept="ce" if swaps else "cce", epsilon=1e-7)
        gap = rational.joint_gap(matrix, found.distribution, swaps)
        assert gap <= max(min(found.gap_bound, checked.upper) * (1 + 1e-9), 1e-10)


def test_a_prize_that_is_not_played_costs_the_gaps_of_a_network_no_precision():
    matrix = np.block([[WINS, np.full((4, 1), 1e13)]])
    game, strategies = network([matrix]), [np.full(4, 0.25), np.append(np.full(4, 0.25), 0)]
    gap = rational.gap(matrix, strategies)
    assert eq.nash_gap(game, strategies).per_player.sum() == pytest.approx(gap, abs=1e-12)
    assert eq.cce_gap(game, np.outer(*strategies)).per_player.sum() == pytest.approx(gap, abs=1e-12)


def test_a_deterministic_simulator_is_solved_exactly_however_many_payoffs_are_huge():
    for seed in range(25):
        matrix = with_outliers(seed, 0.5)
        found = eq.approximate_cce(deterministic(np.stack([matrix, -matrix])), rng=0)
        played = np.vdot(found.distribution.to_dense(), np.abs(matrix))
        assert rational.joint_gap(matrix, found.distribution) <= 1e-3 * played


def test_a_penalty_that_is_not_played_raises_no_exact_target():
    found = eq.approximate_nash(eq.FiniteGame.zero_sum(np.vstack([WINS, np.full(4, -1e15)])))
    assert found.certified
    assert found.epsilon < 1e-9


def test_outliers_of_mixed_sizes_that_are_not_played_loosen_no_target():
    checked = 0
    for seed in range(60):
        matrix = with_outliers(seed, 0.25)
        _, x, y = rational.solve(matrix := matrix.round())
        if x @ np.abs(matrix) @ y < 10 and (np.abs(matrix) > 10).mean() < 0.4:
            checked += 1
            assert eq.approximate_cce(eq.FiniteGame.zero_sum(matrix)).epsilon.max() < 0.1
    assert checked > 30

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eqlearn as eq
from eqlearn import catalog
from eqlearn.analysis.nash.lineups import Lineups
from eqlearn.analysis.nash.replies import RoleTables
from eqlearn.core.resources import MemoryRoom
from eqlearn.games.roles import Seating
from tests.types_and_roles import coins, looked_up, randomly_seated

SHAPES = st.lists(st.integers(1, 4), min_size=1, max_size=4)


@given(SHAPES, st.integers(0, 10**6), st.booleans(), st.sampled_from([1e-9, 1, 1e9]))
@settings(max_examples=25, deadline=None, derandomize=True)
def test_tables_get_an_exact_equilibrium(shape, seed, ties, unit):
    payoffs = np.random.default_rng(seed).random((len(shape), *shape))
    game = eq.FiniteGame(unit * (np.round(2 * payoffs) if ties else payoffs))
    found = eq.approximate_nash(game, rng=seed)
    gap = eq.nash_gap(game, found.strategies).per_player.sum()
    assert (found.certified, found.exact) == (True, True)
    assert found.gap_bound == pytest.approx(gap, abs=1e-14 * unit)
    assert gap <= 2e-9 * unit


def test_the_only_equilibrium_is_found_where_learners_cycle():
    game = eq.FiniteGame([[[0, 3, 1], [1, 0, 2], [2, 1, 0]], [[0, 1, 2], [4, 0, 1], [1, 2, 0]]])
    found = eq.approximate_nash(game)
    for table, other in zip((game.payoffs[0], game.payoffs[1].T), found.strategies[::-1], strict=True):
        indifferent = np.linalg.solve(table, np.ones(3))
        assert other == pytest.approx(indifferent / indifferent.sum())
    assert found.plot()[0].get_ylabel() == "sum of best gains"


def test_networks_need_no_constant_sum():
    game = catalog.random_polymatrix()
    found = eq.approximate_nash(game, 1e-8, rng=0)
    assert eq.nash_gap(game, found.strategies).per_player.sum() <= 1e-8


def test_a_search_that_fails_says_so_with_its_best_gap():
    game = eq.FiniteGame(np.random.default_rng(0).random((3, 6, 6, 6)))
    found = eq.approximate_nash(game, 1e-9, max_queries=300)
    assert (found.certified, found.queries <= 300, "max_queries" in found.advice) == (False, True, True)
    assert found.gap_bound == pytest.approx(eq.nash_gap(game, found.strategies).per_player.sum())
    assert found.gap_bound == found.history.gap.min()


@pytest.mark.parametrize("shape", [(4, 4), (3, 3, 3), (7,) * 6])
def test_noisy_simulators_are_certified(shape):
    table = eq.FiniteGame(np.random.default_rng(1).random((len(shape), *shape)))
    target = 0.04 * len(shape)
    found = eq.approximate_nash(coins(looked_up(table.payoffs), shape), target, rng=0)
    assert found.certified
    assert eq.nash_gap(table, found.strategies).per_player.sum() <= found.gap_bound <= target


def test_a_deterministic_simulator_is_solved_from_part_of_its_table():
    table = catalog.first_price_auction(4, 12)
    game = eq.SimulatorGame(lambda a, rng: table.payoffs[:, *a.T].T, table.shape, table.bounds, True, True)
    found = eq.approximate_nash(game, rng=0)
    assert (found.certified, found.exact, found.queries < table.profile_count / 4) == (True,) * 3
    assert eq.nash_gap(table, found.strategies).value < 1e-9


def test_tables_by_role_agree_with_the_whole_table():
    rng, roles, shape = np.random.default_rng(0), [0, 1, 0, 1, 0], (3, 2, 3, 2, 3)
    table = randomly_seated(looked_up(rng.random((5, *shape))), shape, roles)
    lineups = Lineups(seating := Seating(np.array(roles), shape))
    tables = RoleTables.of_lineups(lineups, looked_up(table.payoffs)(lineups.profiles))
    mixes = np.append(rng.dirichlet([1] * 3), rng.dirichlet([1] * 2))
    payoffs = tables.payoffs(mixes)
    gains = eq.nash_gap(table, seating.strategies(mixes)).by_action[:5]
    assert payoffs - seating.totals(mixes * payoffs) == pytest.approx(gains)
    differences = [
        (tables.payoffs(mixes + step) - tables.payoffs(mixes - step)) / 2e-6 for step in 1e-6 * np.eye(5)
    ]
    assert tables.slopes(mixes) == pytest.approx(np.transpose(differences), abs=1e-7)


def test_heavy_noise_does_not_pass_for_a_constant_sum():
    table = eq.FiniteGame(0.8 + 0.2 * np.random.default_rng(1).random((2, 6, 6)))
    found = eq.approximate_nash(coins(looked_up(table.payoffs), (6, 6)), 0.02, max_queries=200_000, rng=0)
    assert (found.certified, found.gap_name) == (True, "sum of best gains")
    assert eq.nash_gap(table, found.strategies).per_player.sum() <= found.gap_bound


def test_many_players_reach_a_pure_equilibrium_in_a_few_queries_for_each_action():
    players, actions, rng = 60, 4, np.random.default_rng(0)
    tastes, links = rng.random((players, actions)), rng.random((actions, actions))

    def ring(profiles, rng):
        left, right = np.roll(profiles, 1, axis=-1), np.roll(profiles, -1, axis=-1)
        return tastes[np.arange(players), profiles] + links[left, profiles] + links[profiles, right]

    game = eq.SimulatorGame(ring, [actions] * players, (0, 3), vectorized=True, deterministic=True)
    found = eq.approximate_nash(game, rng=0)
    profile = np.argmax(found.strategies, axis=1)
    for player, action in np.ndindex(players, actions):
        moved = np.where(np.arange(players) == player, action, profile)
        assert ring(moved, None)[player] <= ring(profile, None)[player]
    assert found.certified
    assert found.queries < 10 * players * actions


def test_undercutting_on_a_fine_grid_is_not_followed_step_by_step():
    def profits(actions, rng):
        prices = actions / 1000
        shares = (1 + np.sign(prices[:, ::-1] - prices)) / 2
        return shares * (prices - [0.1, 0.2]) * (1 - prices)

    found = eq.approximate_nash(eq.SimulatorGame(profits, [1000] * 2, (-1, 1), True, True), rng=0)
    assert found.certified
    assert found.queries < 60_000
    assert 100 <= found.strategies[0] @ np.arange(1000) <= 201


def test_a_fine_grid_on_which_all_bids_are_mixed_is_refined_evenly():
    found = eq.approximate_nash(eq.catalog.all_pay_auction(2, 1000), max_queries=80_000, rng=0)
    bids, gap = np.arange(1000) / 1000, 0
    for value, mine, theirs in zip((0.6, 1), found.strategies, found.strategies[::-1], strict=True):
        paid = value * (theirs.cumsum() - theirs / 2) - bids
        gap += paid.max() - paid @ mine
    assert found.gap_bound == pytest.approx(gap)
    assert gap < 0.15
    assert "subgames" in found.method


def test_a_noisy_search_that_cannot_fit_is_refused_before_any_query(monkeypatch):
    monkeypatch.setattr(
        "eqlearn.core.memory.memory_room", lambda: MemoryRoom(3 * 10**9, 4 * 10**9, "this box")
    )
    game = eq.SimulatorGame(lambda profile, rng: rng.random(400), [500] * 400)
    with pytest.raises(eq.InputError, match=r"200,000 deviations of 400 players .* 5\.1 GB") as refused:
        eq.approximate_nash(game, max_queries=10**7)
    assert len(refused.value.samples) == 0

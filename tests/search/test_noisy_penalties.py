"""Beside huge penalties, or under hopeless bounds, a noisy search still returns good play."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import eqlearn as eq


def simulator(means, bounds=(-2e9, 2e9), **options):
    def paid(profiles, rng):
        return means[:, *profiles.T].T + rng.uniform(-0.2, 0.2, profiles.shape)

    return eq.SimulatorGame(paid, means.shape[1:], bounds, True, batch_size=1024, **options)


def ordinary(*shape):
    """Each player's own action counts for more than the whole profile does."""
    rng = np.random.default_rng(1)
    effects = [rng.random(size)[actions] for size, actions in zip(shape, np.indices(shape), strict=True)]
    return 0.3 * rng.random((len(shape), *shape)) + 0.7 * np.array(effects)


def true_gap(search, means, **options):
    found, known = search(simulator(means, **options), max_queries=60_000, rng=0), eq.FiniteGame(means)
    if search is eq.approximate_nash:
        gap = eq.nash_gap(known, found.strategies).per_player.sum()
    else:
        gap = (eq.cce_gap if search is eq.approximate_cce else eq.ce_gap)(known, found.distribution).value
    assert found.queries <= 60_000
    assert gap <= found.gap_bound
    return gap


@pytest.mark.parametrize("search", [eq.approximate_nash, eq.approximate_cce, eq.approximate_ce])
def test_a_large_table_is_solved_without_its_penalised_actions(search):
    means = ordinary(*[5] * 7) - 1e9 * (np.indices([5] * 7) % 3 == 1)
    assert true_gap(search, means) < 0.05


def test_a_penalty_that_the_pilot_misses_is_found():
    means = ordinary(300, 2) - 1e9 * (np.indices((300, 2)) == 77)
    assert true_gap(eq.approximate_nash, means, bounds=None) < 0.05


def test_a_rivals_penalty_does_not_hide_ones_own():
    rows, columns = np.indices((6, 6))
    wins = np.where(rows < 3, -1e9, np.where(columns < 2, 1e9, np.random.default_rng(0).random((6, 6))))
    assert true_gap(eq.approximate_nash, np.array([wins, -wins])) < 0.05


def test_players_who_share_a_role_drop_the_same_actions():
    places = np.indices([4] * 4)
    catches = np.array([1, -1e9, 0.8, 0.6])[places] / (places == places[:, None]).sum(axis=1)
    assert true_gap(eq.approximate_nash, catches, symmetric=True) < 0.05


def test_an_action_is_played_if_its_penalty_is_lifted_at_the_equilibrium():
    means = np.zeros((2, 3, 100))
    means[0] = np.array([0, 0.5, -1e9])[:, None]
    means[0, 2, 7] = means[1, :, 7] = 2
    assert true_gap(eq.approximate_cce, means) < 0.2


def test_hopeless_bounds_do_not_hide_the_payoffs():
    assert true_gap(eq.approximate_nash, ordinary(5, 5, 5)) < 0.05


def test_the_search_beside_penalties_shares_the_workers_the_budget_and_the_samples():
    means, threads = ordinary(40, 40, 40) - 1e9 * (np.indices([40] * 3) % 3 == 1), set()
    game = simulator(means)

    def paid(profiles, rng):
        threads.add(threading.current_thread())
        return game.function(profiles, rng)

    with ThreadPoolExecutor(2) as pool:
        watched = eq.SimulatorGame(paid, game.shape, game.bounds, True, batch_size=64)
        found = eq.approximate_cce(watched, 0.1, max_queries=40_000, rng=0, executor=pool)
    assert threading.current_thread() not in threads
    assert len(found.samples) == found.queries <= 40_000
    assert eq.cce_gap(eq.FiniteGame(means), found.distribution).value < 0.1


def test_a_failure_is_reported_once_and_keeps_the_samples():
    game, calls = simulator(ordinary(4, 4) - 1e9 * (np.indices((4, 4)) == 0)), []

    def failing(profiles, rng):
        calls.append(len(profiles))
        return game.function(profiles, rng) + 0 // (sum(calls) < 3000)

    with pytest.raises(eq.SimulatorError, match=r"^the simulator raised ZeroDivisionError") as raised:
        eq.approximate_nash(eq.SimulatorGame(failing, (4, 4), game.bounds, True, batch_size=64), 0.01, rng=0)
    assert isinstance(raised.value.__cause__, ZeroDivisionError)
    assert len(raised.value.samples) == sum(calls[:-1])


def test_penalties_beyond_a_capacity_do_not_set_the_target_though_they_fill_most_of_the_game():
    def profits(outputs, rng):
        total = outputs.sum(axis=1, keepdims=True)
        means = outputs * (20 - total) - 1e6 * np.maximum(total - 11, 0)
        return means * rng.uniform(0.7, 1.3, outputs.shape)

    game = eq.SimulatorGame(profits, [16, 16], None, vectorized=True, batch_size=1024)
    assert (eq.approximate_cce(game, max_queries=50_000, rng=0).epsilon < 5).all()

"""Every default target follows the stakes near the equilibrium: not bounds, penalties or wide sets."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import eqlearn as eq
from eqlearn.analysis.allowance import Allowance
from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs
from eqlearn.analysis.continuous.windows import FocusedPayoffs, in_windows
from eqlearn.analysis.zero_sum import is_zero_sum
from eqlearn.certificates.audit import audit
from eqlearn.certificates.continuous.choice import evidence_for
from eqlearn.cli.commands import info
from eqlearn.sets import Box

PLAIN = np.random.default_rng(1).random((2, 4, 4))
PENALISED = PLAIN - 1e9 * (np.indices((4, 4)) == 3)


def noisy(payoffs, bounds, units):
    def paid(actions, rng):
        return payoffs[:, *actions.T].T + units * rng.uniform(-0.1, 0.1, actions.shape)

    return eq.SimulatorGame(paid, [4, 4], bounds, True, batch_size=1024)


def deterministic(payoffs, bounds=None, units=None):
    return eq.SimulatorGame(
        lambda actions, rng: payoffs[:, *actions.T].T, payoffs.shape[1:], bounds, True, True
    )


def bayesian(payoffs, bounds, units):
    def paid(actions, types, rng):
        return payoffs[:, *actions.T].T + units * (types - 0.5) / 10

    return eq.BayesianGame(paid, [4, 4], [2, 2], bounds=bounds, vectorized=True, batch_size=1024)


def log(payoffs, bounds, units):
    profiles = np.indices((4, 4)).reshape(2, -1).T[1:].repeat(5, axis=0)
    paid = noisy(payoffs, bounds, units).function(profiles, np.random.default_rng(0))
    frame = pd.DataFrame({"a": profiles[:, 0], "b": profiles[:, 1] + 10, "u": paid[:, 0], "v": paid[:, 1]})
    return eq.load_game(frame, actions=["a", "b"], payoffs=["u", "v"], bounds=bounds)


def table(payoffs, bounds=None, units=None):
    return eq.FiniteGame(payoffs)


def network(payoffs, pairs):
    graph = nx.DiGraph()
    for first in range(0, 2 * pairs, 2):
        graph.add_edge(first, first + 1, payoff=payoffs[0])
        graph.add_edge(first + 1, first, payoff=payoffs[1].T)
    return eq.PolymatrixGame(graph)


@pytest.mark.parametrize(
    ("make", "search", "options"),
    [
        (noisy, eq.approximate_cce, {"max_queries": 3000}),
        (bayesian, eq.approximate_nash, {"max_queries": 3000}),
        (deterministic, eq.approximate_ce, {}),
        (log, eq.approximate_cce, {}),
        (log, eq.approximate_ce, {}),
        (table, eq.approximate_ce, {}),
        (table, eq.approximate_cce, {"refine": False, "max_queries": 100}),
        (table, eq.approximate_nash, {"bandit": True, "max_queries": 10}),
    ],
)
def test_a_default_target_is_a_hundredth_of_the_stake(make, search, options):
    same, apart = np.ones(2), np.array([1e-6, 1e3])
    rescaled = PLAIN * apart[:, None, None]
    for payoffs, room, units in (
        (PLAIN, 600, same),
        (PENALISED, 1, same),
        (PLAIN + 1e6, 1, same),
        (rescaled, 1, apart),
    ):
        bounds = np.column_stack(
            [payoffs.min(axis=(1, 2)) - room * units, payoffs.max(axis=(1, 2)) + room * units]
        )
        targets = np.atleast_1d(search(make(payoffs, bounds, units), rng=0, **options).epsilon)
        shares = targets / units[: len(targets)]
        assert 0.003 < shares.min() <= shares.max() < 0.013


def test_wider_bounds_give_the_very_same_target():
    def profits(made, rng):
        return made * (18 - made.sum(axis=1, keepdims=True) + rng.uniform(-4, 4, (len(made), 1)))

    games = (eq.SimulatorGame(profits, [21, 21], (-far, far), True, batch_size=1024) for far in (600, 1e6))
    tight, wide = (eq.approximate_cce(game, max_queries=20_000, rng=0).epsilon for game in games)
    assert wide == pytest.approx(tight, rel=0.01)


def with_penalties(kind, shape):
    rng = np.random.default_rng(2)
    payoffs = rng.random((len(shape), *shape))
    hit = {
        "one action": np.indices(shape) == 0,
        "most": np.indices(shape) < 3,
        "cells": rng.random(payoffs.shape) < 0.1,
    }
    return payoffs - 1e9 * hit[kind]


@pytest.mark.parametrize("shape", [(5, 5), (6, 6, 6, 6)])
@pytest.mark.parametrize("kind", ["one action", "most", "cells"])
@pytest.mark.parametrize(
    ("search", "gap"), [(eq.approximate_cce, eq.cce_gap), (eq.approximate_ce, eq.ce_gap)]
)
def test_a_deterministic_simulator_is_solved_exactly_beside_penalties(search, gap, kind, shape):
    payoffs = with_penalties(kind, shape)
    found = search(deterministic(payoffs), max_queries=2000, rng=0)
    assert (found.certified, found.epsilon.max() < 0.011) == (True, True)
    assert gap(table(payoffs), found.distribution).value < 1e-9


def test_an_equilibrium_that_needs_a_huge_fine_is_found():
    inspection = np.array([[[0, 0], [1, -1e5]], [[0, -0.1], [-1, 0.5]]])
    found = eq.approximate_ce(deterministic(inspection), rng=0)
    assert found.distribution.marginals()[1][1] == pytest.approx(1 / (1e5 + 1), rel=1e-4)


def test_a_penalty_on_the_first_action_costs_a_nash_gap_no_digits():
    payoffs = PLAIN - 1e18 * (np.indices((4, 4)) == 0)
    found = eq.approximate_nash(deterministic(payoffs), rng=0)
    assert found.certified
    assert eq.nash_gap(table(payoffs), found.strategies).per_player.sum() <= found.epsilon < 1e-9


@pytest.mark.parametrize(
    ("search", "gap"),
    [(eq.approximate_cce, eq.cce_gap), (eq.approximate_ce, eq.ce_gap), (eq.approximate_nash, eq.nash_gap)],
)
def test_a_noisy_simulator_gets_a_good_answer_beside_penalties(search, gap):
    found = search(noisy(PENALISED, (-2e9, 2), 1), max_queries=6000, rng=0)
    play = found.strategies if search is eq.approximate_nash else found.distribution
    assert gap(table(PENALISED), play).value < 0.02


def test_a_network_is_solved_beside_penalties():
    found = eq.approximate_cce(game := network(PENALISED, 8), rng=0)
    assert eq.cce_gap(game, found.distribution).value <= found.epsilon.min() < 0.01
    found = eq.approximate_nash(game, max_queries=5000, rng=0)
    assert eq.nash_gap(game, found.strategies).per_player.sum() <= found.epsilon < 1e-9


def test_a_huge_transfer_does_not_make_a_game_zero_sum(tmp_path):
    transfers = 1e12 * np.reshape([1, -1], (2, 1, 1)) * (np.arange(4) > 1)
    for payoffs, opposed in (PLAIN + transfers, False), (np.stack([PLAIN[0], -PLAIN[0]]) + transfers, True):
        assert is_zero_sum(table(payoffs)) == opposed
        assert is_zero_sum(network(payoffs, 2)) == opposed
        three = np.stack([*payoffs, 0 * payoffs[0]])[..., None]
        eq.save_game(table(three), path := tmp_path / f"{opposed}.json")
        assert (
            json.loads(CliRunner().invoke(info.command, [str(path), "--json"]).stdout)["constant_sum"]
            == opposed
        )
    with pytest.raises(eq.InputError, match="not zero-sum"):
        eq.rank(log(PLAIN + transfers, None, 0))


@pytest.mark.parametrize(("agents", "lead"), [(4, 22), (6, 10), (8, 9.5)])
def test_a_league_of_nearly_sure_wins_has_a_win_at_stake(agents, lead):
    skills = lead * np.arange(agents)
    wins = 1 / (1 + np.exp(skills - skills[:, None]))
    found = eq.approximate_cce(table([wins, 1 - wins]), refine=False, max_queries=100_000, rng=0)
    assert found.certified
    assert found.epsilon == pytest.approx([0.01, 0.01], rel=0.5)


def cournot(points, rng):
    quantities = np.hstack(points)
    return quantities * (1 - quantities.sum(axis=-1, keepdims=True))


def cournot_gains(quantities):
    return ((1 - quantities[::-1]) / 2 - quantities) ** 2


def tullock(points, rng):
    efforts = np.hstack(points)
    return (efforts / efforts.sum() if efforts.any() else 0.5) - efforts


def tullock_gains(efforts):
    return (1 - np.sqrt(efforts[::-1])) ** 2 - tullock(efforts, None)


@pytest.mark.parametrize(
    ("payoffs", "gains", "low", "high", "earned"),
    [
        (cournot, cournot_gains, 0, 100, 1 / 9),
        (cournot, cournot_gains, -1e4, 1e4, 1 / 9),
        (tullock, tullock_gains, 0, 1e4, 1 / 4),
    ],
)
def test_wide_sets_loosen_neither_the_target_nor_the_bound(payoffs, gains, low, high, earned):
    found = eq.approximate_cce(eq.ConvexGame(payoffs, [Box(low, high)] * 2, (-1e9, 1e9)), rng=0)
    assert found.certified
    assert (
        gains(found.distribution.profiles[0]).max() <= found.gap_bound <= found.epsilon.max() < 3e-4 * earned
    )


def test_the_bound_of_an_unfinished_search_in_wide_sets_holds():
    game = eq.ConvexGame(tullock, [Box(0, 1e3)] * 2, (-1e3, 1))
    for epsilon in 0.3, 0.03, 0.003:
        found = eq.approximate_nash(game, epsilon, rng=0)
        assert tullock_gains(np.concatenate(found.strategies)).sum() <= found.gap_bound <= epsilon


@pytest.mark.parametrize("quantity", [0.3333, 0.33, 0.3, 0.5])
def test_secants_bound_the_gain_of_any_play_in_a_wide_set(quantity):
    def work(job):
        whole, profile, zooms = ExactPayoffs(job), np.full(2, quantity), np.full(2, 1e-4)
        focused = FocusedPayoffs(whole, in_windows(whole, profile, zooms), zooms)
        return audit(evidence_for(focused, list(profile[:, None])), np.ones(2), 0.05, job.budget).upper

    upper = Allowance(None, 0).spend(eq.ConvexGame(cournot, [Box(0, 1e4)] * 2, (-3e8, 1)), 1, work)
    assert cournot_gains(np.full(2, quantity)).max() <= upper <= 1


def test_noise_in_wide_sets_gets_a_tight_target_and_advice_to_narrow_them():
    def sales(points, rng):
        return cournot(points, rng) + np.hstack(points) * rng.uniform(-0.1, 0.1, (len(points[0]), 2))

    game = eq.ConvexGame(sales, [Box(0, 1e3)] * 2, (-3e6, 1), vectorized=True, batch_size=1024)
    found = eq.approximate_nash(game, max_queries=20_000, rng=0)
    assert (found.certified, "narrow" in found.advice) == (False, True)
    assert cournot_gains(np.concatenate(found.strategies)).sum() < found.epsilon < 0.005


def test_a_peak_near_the_play_is_seen_in_a_wide_set():
    def peaked(points, rng):
        return cournot(points, rng) + 0.5 * np.exp(-(((np.hstack(points) - 0.9) / 0.1) ** 2))

    with pytest.raises(eq.SimulatorError, match="not concave"):
        eq.approximate_nash(eq.ConvexGame(peaked, [Box(0, 1e3)] * 2, (-3e6, 1)), rng=0)


@pytest.mark.parametrize("cost", [lambda x, y: x @ y, lambda x, y: x @ x + x @ y - y @ y])
def test_an_equilibrium_at_the_origin_keeps_the_scale_of_its_sets(cost):
    found = eq.approximate_nash(eq.SaddleGame(cost, [Box(-1, [2, 2])] * 2, (-30, 30)), rng=0)
    assert (found.certified, 1e-6 < found.epsilon < 1e-3) == (True, True)


def test_a_penalty_in_part_of_a_set_does_not_loosen_the_target():
    def fined(points, rng):
        return cournot(points, rng) - 1e9 * np.maximum(np.hstack(points) - 0.45, 0)

    assert (
        eq.approximate_cce(
            eq.ConvexGame(fined, [Box(0, 1)] * 2, (-2e9, 1)), max_queries=1000, rng=0
        ).epsilon.max()
        < 1e-4
    )


@pytest.mark.parametrize("known", [True, False])
def test_actions_that_nobody_would_play_do_not_loosen_the_target(known):
    """In this Cournot game each firm makes 4, and earns 16."""

    def target(quantities):
        def profits(made, rng):
            return made * (12 - made.sum(axis=-1, keepdims=True) + (not known) * rng.uniform(-0.25, 0.25))

        game = eq.SimulatorGame(profits, [quantities] * 2, (-2 * quantities**2, 40), True, batch_size=1024)
        if known:
            game = eq.FiniteGame(
                np.moveaxis(profits(np.indices(game.shape).T, np.random.default_rng(0)), 2, 0).mT
            )
        return eq.approximate_cce(game, max_queries=1 if known else 100_000, rng=0).epsilon.max()

    assert 0.1 < target(12) < 1
    assert 0.1 < target(150) < 1


def test_a_noisy_correlated_equilibrium_is_good_under_very_loose_bounds():
    made = np.indices((9, 9)) * 0.075
    means = made * (np.maximum(1 - made.sum(axis=0), 0) - 0.1)

    def play(cells, rng):
        return means[:, *cells.T].T + rng.uniform(-0.05, 0.05, cells.shape)

    game = eq.SimulatorGame(play, (9, 9), (-1e9, 1e9), True, batch_size=1024)
    found = eq.approximate_ce(game, max_queries=20_000, rng=0)
    assert eq.ce_gap(eq.FiniteGame(means), found.distribution).value < found.epsilon.max()
    assert "If the game has none, state tighter bounds" in found.advice


def test_advice_names_a_penalty_that_no_bounds_would_mend():
    game = eq.SimulatorGame(lambda a, rng: np.where(a == 2, -1e9, rng.random(2)), (3, 3), (-1e9, 1))
    assert "leave out an action" in eq.approximate_cce(game, max_queries=2000, rng=0).advice


@pytest.mark.parametrize("seed", range(5))
def test_many_forbidden_actions_do_not_change_the_value_of_a_matrix(seed):
    rng = np.random.default_rng(seed)
    allowed = rng.uniform(-1, 1, (6, 6))
    whole = np.vstack([allowed, -1e12 * rng.uniform(0.1, 1, (6, 6))])
    value = eq.solve_zero_sum(eq.FiniteGame.zero_sum(allowed)).value
    for matrix, sign in (whole, 1), (-whole.T, -1):
        found = eq.solve_zero_sum(eq.FiniteGame.zero_sum(matrix))
        assert sign * found.value == pytest.approx(value, abs=1e-9)
        assert found.gap < 1e-9


def effort_payoffs(efforts, rng=None):
    return efforts * (10 - efforts[:, ::-1] / 2) - np.exp(efforts)


def effort_table(actions):
    return effort_payoffs(np.indices((actions, actions)).reshape(2, -1).T).T.reshape(2, actions, actions)


@pytest.mark.parametrize("actions", [31, 51])
@pytest.mark.parametrize("simulated", [False, True])
def test_soaring_costs_do_not_loosen_an_exact_nash_target(actions, simulated):
    table = effort_table(actions)
    simulator = eq.SimulatorGame(effort_payoffs, [actions] * 2, None, vectorized=True, deterministic=True)
    found = eq.approximate_nash(simulator if simulated else eq.FiniteGame(table), rng=0)
    first, second = found.strategies
    earned = first @ table[0] @ second
    assert found.certified
    assert found.epsilon < 0.01 * earned
    assert (table[0] @ second).max() - earned < 1e-9


@pytest.mark.parametrize("actions", [10, 31])
def test_soaring_costs_do_not_set_the_stake(actions):
    found = eq.approximate_cce(eq.FiniteGame(effort_table(actions)), rng=0)
    assert (found.epsilon < 0.1 * found.payoffs).all()


@pytest.mark.parametrize("search", [eq.approximate_cce, eq.approximate_ce])
@pytest.mark.parametrize("simulated", [False, True])
def test_soaring_costs_leave_a_correlated_answer_exact(search, simulated):
    table = effort_table(51)
    simulator = eq.SimulatorGame(effort_payoffs, [51] * 2, None, vectorized=True, deterministic=True)
    found = search(simulator if simulated else eq.FiniteGame(table), rng=0)
    play = found.distribution.to_dense()
    assert found.certified
    assert (table[0] @ play.sum(axis=0)).max() - (table[0] * play).sum() < 1e-9


def test_soaring_costs_among_many_actions_leave_a_nash_answer_exact():
    efforts = np.arange(800.0)
    own = np.outer(efforts, 10 - efforts / 2) - efforts[:, None] ** 4 / 100
    first, second = eq.approximate_nash(eq.FiniteGame([own, own.T]), max_queries=1000, rng=0).strategies
    assert (own @ second).max() - first @ own @ second < 1e-9


def test_a_plateau_that_a_mix_leaves_does_not_set_the_exact_target():
    places = np.linspace(0, 1, 70)
    found = np.exp(-(((places[:, None] - places) / 0.05) ** 2))
    game = eq.FiniteGame([found * (1 + places), -found * (2 - places[:, None])])
    assert 1e-12 < eq.approximate_nash(game, max_queries=100, rng=0).epsilon < 1e-8

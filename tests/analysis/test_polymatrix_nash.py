import cvxpy as cp
import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings

import eqlearn as eq
from tests.games.test_polymatrix import PENNIES, graph_of, random_graph
from tests.labelled import one_way
from tests.support import seeds


def degenerate_game(seed):
    """Payoffs of -1, 0 and 1 leave many ties, and so many equilibria."""
    graph = random_graph(seed, players=5, both_ways=False)
    for _, _, attributes in graph.edges(data=True):
        attributes["payoff"] = np.clip(np.round(attributes["payoff"] - attributes["payoff"].mean()), -1, 1)
    return eq.PolymatrixGame.zero_sum(graph)


def plain_statement(game):
    """Strategies against which the best payoffs add up to no more than 0."""
    mixed = [cp.Variable(actions, nonneg=True) for actions in game.shape]
    replies = [cp.Constant(np.zeros(actions)) for actions in game.shape]
    for player, opponent, payoff in game.edges:
        replies[player] += payoff @ mixed[opponent]
    return cp.hstack(mixed), [sum(map(cp.max, replies)) <= 1e-9, *(cp.sum(own) == 1 for own in mixed)]


@given(seeds)
def test_the_solution_is_an_equilibrium_of_the_table(seed):
    game = eq.PolymatrixGame.zero_sum(random_graph(seed, players=5, both_ways=False))
    solution, table = eq.solve_zero_sum(game), game.to_finite()
    assert max(eq.nash_gap(table, solution.strategies).value, solution.gap) < 1e-9
    value = table.payoffs[0]
    for own in reversed(solution.strategies):
        value = value @ own
    assert solution.value == pytest.approx(value)


@settings(max_examples=8)
@given(seeds)
def test_distances_and_entropy_match_the_plain_programs(seed):
    game, rng = degenerate_game(seed), np.random.default_rng(seed)
    mixed = [rng.dirichlet(np.ones(actions)) for actions in game.shape]
    point, constraints = plain_statement(game)
    for metric, order in {"l1": 1, "l2": 2, "linf": "inf"}.items():
        expected = cp.Problem(cp.Minimize(cp.norm(point - np.concatenate(mixed), order)), constraints)
        found = eq.distance_to_nash(game, mixed, metric)
        assert found.distance == pytest.approx(expected.solve("CLARABEL"), abs=1e-5)
        assert eq.nash_gap(game, found.nearest).value < 1e-7
    most = np.concatenate(eq.solve_zero_sum(game, max_entropy=True).strategies)
    expected = cp.Problem(cp.Maximize(cp.sum(cp.entr(point))), constraints).solve("CLARABEL")
    assert cp.sum(cp.entr(most)).value == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("seed", [53, 233])
def test_the_most_mixed_equilibrium_is_found_among_many_ties(seed):
    graph, rng = nx.gnp_random_graph(20, 0.2, seed), np.random.default_rng(seed)
    nx.set_node_attributes(graph, 4, "actions")
    nx.set_edge_attributes(graph, {edge: rng.integers(-1, 2, (4, 4)) for edge in graph.edges}, "payoff")
    game = eq.PolymatrixGame.zero_sum(one_way(graph))
    vertex, most = (np.concatenate(eq.solve_zero_sum(game, asked).strategies) for asked in (False, True))
    assert eq.nash_gap(game, most.reshape(20, 4)).value < 1e-7
    assert cp.sum(cp.entr(most)).value > cp.sum(cp.entr(vertex)).value


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e12, 0), (1, 1e9)])
def test_units_do_not_move_the_equilibrium(scale, offset):
    game = eq.PolymatrixGame.zero_sum(graph_of((0, 1, np.array([[3, -1], [-2, 1]]) * scale + offset)))
    assert np.allclose(eq.solve_zero_sum(game).strategies, [[3 / 7, 4 / 7], [2 / 7, 5 / 7]])
    assert eq.distance_to_nash(game, [[1, 0], [1, 0]], "l1").distance == pytest.approx(18 / 7)


def test_a_game_may_be_constant_sum_though_no_edge_is():
    toll = np.array([[1.0, 1.0], [4.0, 4.0]])  # What a pays for its own action goes to c.
    edges = ("a", "b", PENNIES - toll), ("b", "a", 7 - np.transpose(PENNIES)), ("c", "a", toll.T)
    game = eq.PolymatrixGame(graph_of(*edges))
    assert np.ptp(game.to_finite().payoffs.sum(axis=0)) == 0
    assert eq.nash_gap(game.to_finite(), eq.solve_zero_sum(game).strategies).value < 1e-12
    with pytest.raises(eq.InputError, match="the action of player 'a'"):
        eq.solve_zero_sum(eq.PolymatrixGame(graph_of(*edges[:2])))
    with pytest.raises(eq.InputError, match="how players 'a' and 'b' meet"):
        eq.solve_zero_sum(eq.PolymatrixGame(graph_of(edges[0])))
    with pytest.raises(eq.InputError, match="unknown metric"):
        eq.distance_to_nash(game, [[1, 0]] * 3, "kl")


@given(seeds)
def test_the_gains_of_a_distribution_and_of_its_marginals_have_one_sum(seed):
    game = eq.PolymatrixGame.zero_sum(random_graph(seed, both_ways=False))
    dense = np.random.default_rng(seed).dirichlet(np.full(game.profile_count, 0.2)).reshape(game.shape)
    joint = eq.JointDistribution.from_dense(dense)
    total = eq.cce_gap(game, joint).per_player.sum()
    assert eq.duality_gap(game, joint.marginals()).value == pytest.approx(total, abs=1e-9)


def test_sixty_players_with_their_own_delays_approach_nash():
    graph, rng = nx.random_regular_graph(4, 60, seed=0), np.random.default_rng(0)
    nx.set_edge_attributes(graph, {edge: rng.uniform(-1, 1, (4, 4)) for edge in graph.edges}, "payoff")
    game = eq.PolymatrixGame.zero_sum(one_way(graph))
    run = eq.simulate(game, 300_000, delays=list(range(1, 61)), rng=0)
    assert eq.nash_gap(game, run.strategies).value < eq.nash_gap(game, np.full((60, 4), 1 / 4)).value / 10

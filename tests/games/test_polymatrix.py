import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given

import eqlearn as eq
from eqlearn.learners import Exp3, Hedge
from tests.support import seeds

PENNIES = [[1, -1], [-1, 1]]


def random_graph(seed, players=4, both_ways=True, most_actions=4, density=0.6):
    """Nodes have labels of mixed types, and some have no edges."""
    rng = np.random.default_rng(seed)
    nodes = [("z", 1), "b", 7, frozenset({2}), *range(100, 96 + players)][:players]
    actions = {node: int(rng.integers(1, most_actions + 1)) for node in nodes}
    graph = nx.DiGraph()
    graph.add_nodes_from((node, {"actions": count}) for node, count in actions.items())
    for pair in (itertools.permutations if both_ways else itertools.combinations)(nodes, 2):
        i, j = pair[:: rng.choice([1, -1])] if not both_ways else pair
        if rng.random() < density:
            graph.add_edge(i, j, payoff=rng.normal(rng.normal(0, 3), 1, (actions[i], actions[j])))
    return graph


def naive_table(graph, zero_sum=False):
    nodes = list(graph.nodes)
    shape = [graph.nodes[node]["actions"] for node in nodes]
    table = np.zeros((len(nodes), *shape))
    for profile in np.ndindex(*shape):
        for u, v, payoff in graph.edges(data="payoff"):
            i, j = nodes.index(u), nodes.index(v)
            table[i, *profile] += payoff[profile[i], profile[j]]
            table[j, *profile] -= zero_sum * payoff[profile[i], profile[j]]
    return eq.FiniteGame(table)


def graph_of(*edges, kind=nx.DiGraph):
    return kind([(i, j, {"payoff": payoff}) for i, j, payoff in edges])


@pytest.mark.parametrize("zero_sum", [False, True])
@given(seeds)
def test_payoffs_bounds_and_gaps_match_the_written_out_table(zero_sum, seed):
    graph, rng = random_graph(seed, both_ways=not zero_sum), np.random.default_rng(seed)
    game = eq.PolymatrixGame.zero_sum(graph) if zero_sum else eq.PolymatrixGame(graph)
    table, profiles = naive_table(graph, zero_sum), np.array(list(np.ndindex(game.shape)))
    assert np.allclose(game.to_finite().payoffs, table.payoffs)
    assert np.allclose(eq.PolymatrixGame(game.to_graph()).to_finite().payoffs, table.payoffs)
    assert np.allclose(game.payoffs_at(profiles), table.payoffs.reshape(4, -1).T)
    assert np.allclose(game.bounds, table.bounds)
    joint = rng.dirichlet(np.full(len(profiles), 0.3)).reshape(game.shape)
    mixed = [rng.dirichlet(np.ones(actions)) for actions in game.shape]
    assert np.allclose(eq.cce_gap(game, joint).per_player, eq.cce_gap(table, joint).per_player)
    assert np.allclose(eq.nash_gap(game, mixed).per_player, eq.nash_gap(table, mixed).per_player)


@pytest.mark.parametrize(("replicas", "mixed"), [(1, False), (9, False), (1, True)])
def test_a_run_matches_the_run_on_the_table(replicas, mixed):
    graph = random_graph(3)
    game, options = eq.PolymatrixGame(graph), {"delays": [1, 4, 9, 2], "replicas": replicas, "mixed": mixed}
    learners = [Exp3(), Hedge() if replicas == 1 else Exp3()] * 2
    ours, theirs = (eq.simulate(own, 500, learners, rng=0, **options) for own in (game, naive_table(graph)))
    assert np.allclose(ours.distribution.to_dense(), theirs.distribution.to_dense())
    for curve in "regret", "discounted_regret", "cce_gap", "payoffs":
        assert np.allclose(getattr(ours.history, curve).mean, getattr(theirs.history, curve).mean)
    if replicas == 1:
        assert ours.history.nash_gap.mean[-1] == pytest.approx(eq.nash_gap(game, ours.strategies).value)


def test_a_game_without_edges_can_be_played():
    graph = nx.DiGraph()
    graph.add_node("alone", actions=["left", "right"])
    game = eq.PolymatrixGame(graph)
    assert game.action_labels == (("left", "right"),)
    assert eq.cce_gap(game, eq.simulate(game, 20, Exp3(), rng=0).distribution).value == 0


@pytest.mark.parametrize("nodes", ["ab", "ba"])
def test_an_undirected_edge_is_taken_only_if_its_order_does_not_matter(nodes):
    def game_of(payoff, **actions):
        graph = nx.empty_graph(nodes)
        graph.add_edge("b", "a", payoff=payoff)
        nx.set_node_attributes(graph, actions, "actions")
        return eq.PolymatrixGame.zero_sum(graph)

    def paid_to_b(game):
        return next(edge.payoff.tolist() for edge in game.edges if game.nodes[edge.player] == "b")

    assert paid_to_b(game_of([[0, 2], [-2, 0]])) == [[0, 2], [-2, 0]]
    assert paid_to_b(game_of([[1, 2, 3]], a=["x", "y", "z"])) == [[1, 2, 3]]
    for payoff, actions in ([[1, 2, 3]], {}), ([[3, 2], [1, 4]], {"a": 2, "b": 2}), (PENNIES, {}):
        with pytest.raises(eq.InputError, match=r"which end.*DiGraph"):
            game_of(payoff, **actions)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (PENNIES, "needs a networkx graph"),
        (nx.DiGraph(), "at least one player"),
        (nx.DiGraph([("a", "b")]), r"edge \('a', 'b'\) has no attribute"),
        (nx.empty_graph(["a"], nx.DiGraph), "player 'a' has no edges"),
        (graph_of(("a", "a", PENNIES)), "is a loop"),
        (graph_of(("a", "b", [1, 2])), r"edge \('a', 'b'\) must be a non-empty matrix"),
        (graph_of(("a", "b", [[np.nan]])), r"edge \('a', 'b'\) must be finite"),
        (graph_of(("a", "b", PENNIES), kind=nx.Graph), "undirected"),
        (graph_of(("a", "b", PENNIES), kind=nx.MultiDiGraph), "multigraph"),
        (
            graph_of(("a", "b", PENNIES), ("b", "c", np.eye(3))),
            r"edge \('b', 'c'\) gives player 'b' 3 actions, but edge \('a', 'b'\) gives it 2",
        ),
    ],
)
def test_a_bad_graph_is_refused_by_name(graph, message):
    with pytest.raises(eq.InputError, match=message):
        eq.PolymatrixGame(graph)


def test_other_misuse_is_refused():
    with pytest.raises(eq.InputError, match="one edge for each pair"):
        eq.PolymatrixGame.zero_sum(graph_of((0, 1, PENNIES), (1, 0, PENNIES)))
    chain = eq.PolymatrixGame(graph_of(*((i, i + 1, PENNIES) for i in range(40))))
    with pytest.raises(eq.InputError, match="limited to 100,000,000 payoffs"):
        chain.to_finite()
    with pytest.raises(eq.InputError, match="too large for mixed=True"):
        eq.simulate(chain, 10, mixed=True)
    with pytest.raises(eq.InputError, match="player 0 the action 2"):
        chain.payoffs_at([[2] * 41])


SALES = pd.DataFrame([[1, 2, 3], [4, 5, 6]], ["cheap", "dear"], ["buy", "wait", "leave"])


def shop(buyers_payoff, kind=nx.DiGraph):
    graph = kind()
    graph.add_edge("shop", "buyer", payoff=SALES)
    graph.add_edge("buyer", "shop", payoff=buyers_payoff)
    return graph


def test_edges_keep_the_labels_of_dataframes_and_are_aligned_by_them():
    graph = shop(-SALES.T.iloc[::-1, ::-1])
    game = eq.PolymatrixGame(graph)
    assert game.action_labels == (("cheap", "dear"), ("buy", "wait", "leave"))
    assert np.array_equal(game.to_finite().payoffs, [SALES, -SALES])
    graph.remove_edge("buyer", "shop")
    graph.nodes["shop"]["actions"] = ["dear", "cheap"]
    assert np.array_equal(eq.PolymatrixGame.zero_sum(graph).to_finite().payoffs, [SALES[::-1], -SALES[::-1]])


def test_dataframes_that_cannot_be_aligned_are_refused():
    with pytest.raises(eq.InputError, match=r"rows of edge .* must be the actions of player 'buyer'"):
        eq.PolymatrixGame(shop(SALES.T.rename(index={"wait": "stay"})))
    with pytest.raises(eq.InputError, match="whose labels are whose"):
        eq.PolymatrixGame.zero_sum(shop(SALES, nx.Graph))
    graph = shop(SALES.T.iloc[:, ::-1])
    graph.add_edge("shop", "rival", payoff=PENNIES)
    with pytest.raises(eq.InputError, match="differ in the order"):
        eq.PolymatrixGame(graph)

"""Zero-sum games on random 4-regular graphs, with 3 actions and payoffs uniform in [-1, 1].

A cost is that of a whole call of `simulate` with the default learner and one replica, set-up and history
included, divided by the rounds and by the edges of the graph. Large graphs stand beside the one of 100 nodes,
so a ratio of 1 is a cost in proportion to the edges. The learning row is the Nash gap of the averages.
"""

from copy import copy

import networkx as nx
import numpy as np
from scipy import sparse

import eqlearn as eq
from benchmarks.harness import Row, installed, seconds

ACTIONS, DEGREE, ROUNDS = 3, 4, 10_000


def network(nodes):
    graph, rng = nx.empty_graph(nodes, nx.DiGraph), np.random.default_rng(nodes)
    for edge in nx.random_regular_graph(DEGREE, nodes, seed=nodes).edges:
        graph.add_edge(*edge, payoff=rng.uniform(-1, 1, (ACTIONS, ACTIONS)))
    return eq.PolymatrixGame.zero_sum(graph)


def nanoseconds(game, rounds, delays):
    taken = seconds(lambda: eq.simulate(game, rounds, delays=delays, rng=0, progress=False))
    return taken * 1e9 / rounds / (game.players * DEGREE / 2)


def plain_program(game):
    """The linear program for a Nash equilibrium, in CVXPY with one sparse matrix and its default solver."""
    import cvxpy as cp

    players, opponents, payoffs = zip(*game.edges, strict=True)
    rows = np.searchsorted(players, range(game.players + 1))
    matrix = sparse.bsr_array((np.array(payoffs), opponents, rows)).tocsr()
    mixed = cp.Variable((game.players, ACTIONS), nonneg=True)
    replies = (matrix @ mixed.flatten("C")).reshape(mixed.shape, "C")
    cp.Problem(cp.Minimize(cp.sum(cp.max(replies, axis=1))), [cp.sum(mixed, axis=1) == 1]).solve()


def quantecon_solver(game):
    from quantecon import game_theory

    zeros = np.zeros((ACTIONS, ACTIONS))
    matrices = {(i, j): zeros for i in range(game.players) for j in range(game.players) if i != j}
    theirs = game_theory.PolymatrixGame(matrices | {(i, j): payoff for i, j, payoff in game.edges})
    return lambda: game_theory.polym_lcp_solver(theirs)


def rows():
    games = {nodes: network(nodes) for nodes in (10, 60, 100, 1000, 10_000)}
    for delays, sizes in {1: (1000, 10_000), eq.delays.Geometric(10): (1000,)}.items():
        small = nanoseconds(games[100], ROUNDS, delays)
        for nodes in sizes:
            cost = nanoseconds(games[nodes], ROUNDS, delays)
            case = f"per edge and round: {nodes:,} nodes, {ROUNDS:,} rounds, delay {delays}"
            yield Row(case, cost, "ns", small, "100 nodes")

    game = games[60]
    run = eq.simulate(game, 300_000, delays=list(range(1, 61)), rng=0, progress=False)
    gaps = (eq.nash_gap(game, own).value for own in (run.strategies, np.full((60, ACTIONS), 1 / ACTIONS)))
    yield Row("60 players, delays 1 to 60, 300,000 rounds", next(gaps), "gap", next(gaps), "uniform play")

    for nodes in 10, 100, 1000:
        ours = seconds(lambda game=games[nodes]: eq.solve_zero_sum(copy(game)))  # A game's solution is kept.
        if nodes == 10 and installed("quantecon"):
            baseline = seconds(quantecon_solver(games[nodes])), "QuantEcon"
        else:
            baseline = seconds(lambda game=games[nodes]: plain_program(game)), "plain CVXPY"
        yield Row(
            f"exact Nash equilibrium, {nodes:,} nodes", ours * 1e3, "ms", baseline[0] * 1e3, baseline[1]
        )

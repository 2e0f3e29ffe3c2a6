"""Polymatrix games on random regular graphs."""

import networkx as nx
import numpy as np

import eqlearn as eq


def regular_network(nodes, kind, seed=0, offset=0.0):
    """Players have 2 to 4 actions and 4 neighbours. `kind` is "zero-sum", "general" or "one-way"."""
    graph, rng = nx.empty_graph(nodes, nx.DiGraph), np.random.default_rng(seed)
    actions = rng.integers(2, 5, nodes)
    for i, j in nx.random_regular_graph(4, nodes, seed=seed).edges:
        first, second = rng.uniform(-1, 1, (2, actions[i], actions[j]))
        graph.add_edge(i, j, payoff=first + offset)
        if kind != "one-way":
            graph.add_edge(j, i, payoff=(-first if kind == "zero-sum" else second).T)
    return eq.PolymatrixGame(graph)

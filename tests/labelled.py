"""Games and short runs for the tests of what is shown."""

from functools import cache
from html.parser import HTMLParser

import networkx as nx
import numpy as np

import eqlearn as eq

AWKWARD = ["<script>", "$x_$", "_hidden", "[bold]", "=1+1"]
CHICKEN = eq.FiniteGame([[[6, 2], [7, 0]], [[6, 7], [2, 0]]], ["Ann", "Bob"], [["swerve", "dare"]] * 2)


@cache
def awkward_game(label):
    """The label names the game, its first player and each player's first action."""
    matrix = [[0, 2, -1], [-1, 0, 1], [1, -1, 0]]
    return eq.FiniteGame.zero_sum(matrix, [label, "other"], [[label, "b", "c"]] * 2, label)


def one_way(graph):
    """A directed graph with each link the way round that `graph.edges` lists it."""
    directed = nx.DiGraph()
    directed.add_nodes_from(graph.nodes(data=True))
    directed.add_edges_from(graph.edges(data=True))
    return directed


def network(graph):
    rng = np.random.default_rng(0)
    for node in graph:
        graph.nodes[node]["actions"] = 2
    for edge in graph.edges:
        graph.edges[edge]["payoff"] = rng.normal(size=(2, 2))
    return eq.PolymatrixGame.zero_sum(one_way(graph))


@cache
def played(game):
    delays = [5, 10] if game.players == 2 else 5
    return eq.simulate(game, 200, delays=delays, replicas=3, rng=0, iterates=True)


class Page(HTMLParser):
    """The tags of some HTML, and the text of its cells."""

    def __init__(self, source):
        super().__init__()
        self.tags, self.cells, self._in_cell = [], [], False
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        if tag in {"td", "th", "h1"}:
            self.cells.append("")
            self._in_cell = True

    def handle_endtag(self, tag):
        self._in_cell &= tag not in {"td", "th", "h1"}

    def handle_data(self, data):
        if self._in_cell:
            self.cells[-1] += data

"""Sixty players on a network play zero-sum games with their neighbours, each with a delay of its own.

Nobody sees more than its own total payoff, yet the averages of play approach a Nash equilibrium: in such a
game the players' gains against the averages add up to exactly the sum of their discounted regrets.

Saves network_game.png. Pass --quick for a short run.
"""

import sys

import networkx as nx
import numpy as np
from matplotlib import pyplot

import eqlearn as eq

ROUNDS = 1000 if "--quick" in sys.argv else 300_000
PLAYERS, ACTIONS = 60, 3

rng = np.random.default_rng(0)
graph = nx.empty_graph(PLAYERS, nx.DiGraph)
for edge in nx.connected_watts_strogatz_graph(PLAYERS, 4, 0.1, seed=0).edges:
    graph.add_edge(*edge, payoff=rng.uniform(-1, 1, (ACTIONS, ACTIONS)))
game = eq.PolymatrixGame.zero_sum(graph)
delays = list(range(1, PLAYERS + 1))
run = eq.simulate(game, ROUNDS, delays=delays, rng=rng)

print(f"{'':22} {'Nash gap':>9} {'sum of gains':>13} {'distance to Nash':>17}")
for name, strategies in {
    "uniform play": np.full((PLAYERS, ACTIONS), 1 / ACTIONS),
    "averages of play": run.strategies,
    "linear program": eq.solve_zero_sum(game).strategies,
}.items():
    gap, total = eq.nash_gap(game, strategies).value, eq.duality_gap(game, strategies).value
    print(f"{name:22} {gap:9.4f} {total:13.4f} {eq.distance_to_nash(game, strategies).distance:17.4f}")
print(f"sum of discounted regrets {run.discounted_regret.sum():20.4f}")

figure, (network, curves) = pyplot.subplots(1, 2, figsize=(11, 4.8), layout="constrained")
nx.draw(graph, nx.kamada_kawai_layout(graph), network, node_color=delays, node_size=70, edge_color="silver")
figure.colorbar(network.collections[0], ax=network, label="delay, in rounds")
run.plot(curves)
figure.suptitle("A zero-sum network in which each player has a delay of its own")
figure.savefig("network_game.png")

"""Small runs that between them reach every kernel that can go to a GPU."""

import networkx as nx
import numpy as np

import eqlearn as eq
from eqlearn import learners
from eqlearn.delays import Composite, Geometric, Linear
from eqlearn.sets import Ball, Box, Polytope, Simplex
from tests.support import random_game

RNG = np.random.default_rng(0)


def network(players):
    graph = nx.DiGraph()
    for player in range(players):
        graph.add_edge(player, (player + 1) % players, payoff=RNG.random((3, 3)))
    return eq.PolymatrixGame(graph)


def quadratic(sets):
    """Steep enough that learners run into the sides of their sets, and coupled so that replicas differ."""
    size = sum(own.size for own in sets)
    hessians = np.tile(-(np.eye(size) + 1) / 4, (len(sets), 1, 1))
    return eq.ConvexGame.quadratic(hessians, RNG.normal(0, 3, (len(sets), size)), sets)


KITE = Polytope([[1, 2], [2, -1], [-1, 0.2], [0, -1]], [1, 1, 1, 1])
SPLITS = "last", "by_arm", "geometric", [0.5, 0.2, 0.3], ["first", "even"], "random"

CASES = {
    "a table for each lane": {
        "game": random_game((3, 2, 4)),
        "learners": [None, learners.Exp3(), learners.Hedge()],
        "delays": [Linear(), 3, Geometric(4)],
        "iterates": True,
    },
    "a shared table": {"game": random_game((70, 70)), "learners": learners.Exp3(0.5), "delays": 5},
    "deviations": {
        "game": random_game((17, 17, 17)),
        "learners": [learners.TsallisInf(), learners.AdaptiveExp3(), learners.Doubling(learners.Exp3())],
        "delays": 2,
    },
    "mixed strategies": {"game": random_game((2, 3)), "learners": learners.Exp3(), "mixed": True},
    "a network with sparse play": {"game": network(12), "learners": [learners.Exp3(), learners.Hedge()] * 6},
    "a Bernoulli bandit": {
        "game": eq.StochasticBandit([0.2, 0.7]),
        "learners": learners.Hedge(),
        "delays": 2,
    },
    "a Beta bandit": {"game": eq.StochasticBandit([0.2, 0.7], "beta"), "learners": learners.Hedge()},
    "composite feedback": {
        "game": random_game((2,) * 6),
        "learners": [
            learners.PhasedUcb(),
            learners.PhasedElimination(),
            learners.CompositeWrapper(learners.Exp3()),
            *[learners.SharedBlocks(learners.Exp3(), block=6)] * 3,
        ],
        "delays": [Composite(3, split) for split in SPLITS],
    },
    "convex sets": {
        "game": quadratic([KITE, Ball([0, 0], 1), Simplex(3), Box([0], [1])]),
        "learners": [
            learners.GradientDescent(9),
            learners.Fkm(),
            learners.Gold(),
            learners.Doubling(learners.Fkm()),
        ],
        "delays": Geometric(3),
        "iterates": True,
    },
}

"""Runs, searches and results of every kind. They use only calls that 0.1.0 has, so that it can store them.

No stored sample may depend on the processor or on Python's bytecode: there are no lambdas among the
arguments, and a journal holds checksums only of points that no rounding has touched.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import networkx as nx
import numba
import numpy as np

import eqlearn as eq
from eqlearn import delays, learners

TABLE = np.random.default_rng(0).random((3, 4, 2))
BOX = eq.sets.Box([-1, -1], [1, 1])
ROUNDS = 120


class Counted:
    """Notes what it is asked and what it answers, and raises in the call whose number is `fail_at`."""

    def __init__(self, function, fail_at=None):
        self.function, self.fail_at, self.log = function, fail_at, []

    def __call__(self, profile, rng):
        if len(self.log) + 1 == self.fail_at:
            self.fail_at = None
            raise ZeroDivisionError
        self.log.append(
            (np.hstack(profile) if isinstance(profile, tuple) else profile, self.function(profile, rng))
        )
        return self.log[-1][1]


def pay(profile, rng):
    return (profile / 9 + rng.random(profile.shape)) / 2


def table_pay(profile, rng):
    return TABLE[tuple(profile.T)]


@numba.njit
def compiled_pay(profile, rng):
    return (profile + rng.random(2)) / 4


def bumpy(points, rng):
    return [-np.sum((points[0] - points[1]) ** 2) / 8 * rng.random(), -np.sum(points[1] ** 2) / 2]


def bumpy_gradient(points, rng):
    return [(points[1] - points[0]) / 4 * rng.random(), -points[1]]


def drifting(t, x):
    return np.sum((x.T - np.sin(t / 9)) ** 2, axis=0) / 8


def drifting_gradient(t, x):
    return (x - np.sin(t / 9)) / 4


def spiteful(t, played, rng):
    return (np.isin(range(3), played[-1:]) + rng.random(3)) / 2


def reward(arm, rng):
    return (arm + rng.random()) / 2


class Halves:
    """A random split, and a delay. As an object, it is not known by its bytecode."""

    def __call__(self, *arguments):
        if len(arguments) == 1:
            return arguments[0] / 2
        amount, _, t, rng = arguments
        return amount * np.roll([share := rng.random(), 1 - share], t)


class Wanderer:
    """A learner whose state cannot be stored."""

    def __init__(self, actions):
        self.actions = actions

    def act(self, rng):
        return int(rng.integers(self.actions)) if isinstance(self.actions, int) else rng.random(2)

    def update(self, played, action, loss):
        pass


def table():
    return eq.FiniteGame(TABLE.transpose(2, 0, 1), ["Ann", "Bo"], [[*"abc"], [*"wxyz"]], "Duel")


def matrix():
    return eq.FiniteGame([TABLE[..., 0], -TABLE[..., 0]], ["Ann", "Bo"], [[*"abc"], [*"wxyz"]], "Duel")


def network():
    graph = nx.DiGraph()
    graph.add_edges_from([(0, 1), (1, 2)], payoff=np.arange(9.0).reshape(3, 3) % 4)
    return eq.PolymatrixGame.zero_sum(graph)


def saddle(regions=(BOX, BOX)):
    return eq.SaddleGame.quadratic(*[np.eye(2)] * 3, [0, 1], [1, 0], regions)


def simulator(function=pay, actions=(3, 4), **settings):
    return eq.SimulatorGame(function, actions, **settings)


def convex(function=bumpy, **settings):
    return eq.ConvexGame(function, [BOX, BOX], (-1, 0), **settings)


def bandit(rewards="bernoulli"):
    return eq.StochasticBandit([0.25, 0.75], rewards)


def sequence():
    return eq.Adversary(np.random.default_rng(1).random((1000, 3)))


RUNS = {
    "table": (table, {"delays": [3, delays.Geometric(40)], "iterates": True}),
    "replicas": (table, {"delays": delays.Power(0.7), "replicas": 3}),
    "mixed": (table, {"learners": [learners.Hedge(), learners.AdaptiveExp3()], "mixed": True}),
    "doubling": (table, {"delays": 9, "learners": [learners.Doubling(), learners.Exp3.proven()]}),
    "skipping": (
        table,
        {"delays": [delays.Pareto(1), delays.Lossy(0.2, Halves())], "learners": learners.TsallisInf()},
    ),
    "composite": (table, {"delays": delays.Composite(5, "random")}),
    "split": (table, {"delays": delays.Composite(2, Halves()), "learners": learners.CompositeWrapper()}),
    "phased": (bandit, {"delays": delays.Composite(3), "learners": learners.PhasedUcb()}),
    "elimination": (bandit, {"delays": delays.Composite(3), "learners": learners.PhasedElimination()}),
    "informed bandit": (partial(bandit, "beta"), {"learners": learners.Hedge()}),
    "function bandit": (partial(bandit, reward), {"delays": np.arange(1000) % 5 + 1}),
    "network": (network, {"delays": 2}),
    "sequence": (sequence, {}),
    "adversary": (partial(eq.Adversary, spiteful, 3), {"delays": 2, "replicas": 2}),
    "sparse": (partial(simulator, pay, [9] * 7, vectorized=True), {"delays": 7}),
    "compiled": (partial(simulator, compiled_pay), {}),
    "convex": (convex, {"delays": 4, "learners": [None, learners.Gold()]}),
    "gradient": (
        partial(convex, gradient=bumpy_gradient),
        {"learners": learners.GradientDescent(), "delays": 4},
    ),
    "convex adversary": (
        partial(
            eq.Adversary.convex,
            drifting,
            eq.sets.Ball([0, 0], 1),
            (0, 1),
            gradient=drifting_gradient,
            regret=False,
        ),
        {"learners": learners.GradientDescent(), "delays": 4},
    ),
    "hindsight": (
        partial(eq.Adversary.convex, drifting, eq.sets.Box(-1, 1), (0, 1), vectorized=True),
        {"delays": 4},
    ),
    "saddle": (saddle, {"learners": [None, learners.Fkm.proven()]}),
}


def play(name, rounds=ROUNDS, **more):
    make, settings = RUNS[name]
    return eq.simulate(make(), rounds, rng=1, **settings, **more)


def on_threads(function, **more):
    with ThreadPoolExecutor(2) as pool:
        return eq.simulate(simulator(function), ROUNDS, delays=4, rng=1, executor=pool, retries=0, **more)


JOURNALS = {
    "journal": (
        pay,
        lambda function, **more: eq.simulate(simulator(function), ROUNDS, delays=5, rng=1, **more),
    ),
    "threads": (pay, on_threads),
    "points": (
        bumpy,
        lambda function, **more: eq.simulate(
            convex(function), ROUNDS, learners.Custom(Wanderer), rng=1, **more
        ),
    ),
}
"""Runs that stop when their function raises, in its call number `FAILURE`."""
FAILURE = 90

UNIFORM = np.full((3, 4), 1 / 12)
SEARCHES = {
    "certify": (pay, {}, lambda game, **more: eq.certify(game, UNIFORM, 0.9, 600, rng=2, **more)),
    "cce": (
        pay,
        {"actions": [9] * 5},
        lambda game, **more: eq.approximate_cce(game, 0.01, 0.9, 600, rng=2, **more),
    ),
    "exact": (table_pay, {"vectorized": True, "deterministic": True}, partial(eq.approximate_cce, rng=2)),
    "batches": (
        pay,
        {"actions": [9] * 3, "vectorized": True},
        lambda game, **more: eq.certify(game, [[1 / 9] * 9] * 3, rng=2, **more),
    ),
}
"""The function, the arguments of its game, and the search."""

RESULTS = {
    "run": lambda: eq.simulate(table(), 50, rng=0, iterates=True, track={"one": lambda *_: 1}),
    "cloud": lambda: eq.simulate(convex(), 20, rng=0),
    "cce": lambda: eq.approximate_cce(simulator(), max_queries=300, rng=0),
    "continuous cce": lambda: eq.approximate_cce(saddle(), max_queries=100, rng=0),
    "certificate": lambda: SEARCHES["certify"][2](simulator()),
    "nash": lambda: eq.approximate_nash(matrix(), 0.2, rng=0),
    "continuous nash": lambda: eq.approximate_nash(saddle(), 0.2, rng=0),
}

GAMES = {
    "table.nfg": table,
    "table.npz": table,
    "table.json": table,
    "network.toml": network,
    "saddle.toml": saddle,
}

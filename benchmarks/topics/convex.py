"""Bandit play on convex sets.

Accuracy: random quadratic saddle games in 3 + 3 dimensions, three for each kind of set, played for 1e6 rounds
in 8 replicas under the delays t^(1/4) and 20. The figure is the ergodic average's distance from the saddle
point, as a share of the distance at the start; the worst of the three is shown. The defaults were chosen on
other games. The baseline is the proven tuning, on the first of the three.

Speed: nanoseconds per player and round on one thread, on boxes. The baseline is the same probing and
stepping in NumPy, with replicas as an array axis, and without delays or any record.
"""

from functools import partial

import numpy as np

import eqlearn as eq
from benchmarks.harness import Row, seconds
from tests.convex_support import KINDS, random_saddle, random_terms

DELAYS = [eq.delays.Power(0.25), 20]


def share_left(game, learner):
    run = eq.simulate(game, 10**6, learner, DELAYS, replicas=8, rng=0)
    start = eq.distance_to_nash(game, [own.center for own in game.sets]).distance
    return eq.distance_to_nash(game, run.strategies).distance / start


def numpy_play(terms, rounds, replicas, step=1e-4, delta=0.1):
    (p, a, q, b, c), rng = terms, np.random.default_rng(0)
    points, signs = np.zeros((2, replicas, len(b))), np.array([1.0, -1.0])[:, None, None]
    for _ in range(rounds):
        probes = rng.normal(size=points.shape)
        probes /= np.linalg.norm(probes, axis=-1, keepdims=True)
        x, y = points + delta * probes
        cost = ((x @ p / 2 + b) * x + (x @ a - y @ q / 2 + c) * y).sum(axis=-1, keepdims=True)
        points = np.clip(points - step * len(b) / delta * signs * cost * probes, delta - 1, 1 - delta)


def rows():
    for index, kind in enumerate(KINDS):
        games = [random_saddle((kind, kind), 3000 + 10 * index + seed)[0] for seed in range(3)]
        worst, proven = (
            max(share_left(game, None) for game in games),
            share_left(games[0], eq.learners.Fkm.proven()),
        )
        yield Row(f"saddle point, {kind}", worst, "share of the starting distance", proven, "proven tuning")
    for size, replicas, rounds in (3, 1, 10**6), (3, 128, 100_000), (30, 128, 15_000):
        terms = random_terms(np.random.default_rng(0), size=size)
        game = eq.SaddleGame.quadratic(*terms, [eq.sets.Box(-1, np.ones(size))] * 2)
        play = partial(eq.simulate, game, rounds, delays=20, replicas=replicas, rng=0, workers=1)
        play()
        ours, plain = seconds(play, 2) / rounds, seconds(partial(numpy_play, terms, 1000, replicas), 2) / 1000
        unit = 1e9 / (2 * replicas)
        yield Row(
            f"{size} + {size} dimensions, {replicas} replica{'s' * (replicas > 1)}",
            ours * unit,
            "ns",
            plain * unit,
            "NumPy",
        )

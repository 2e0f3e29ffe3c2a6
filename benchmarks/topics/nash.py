"""`approximate_nash` on random matrices in [-1, 1], beside peers, and on simulators, beside plain sampling.

Nashpy's linear program and QuantEcon's minmax are exact, so they are set beside a target of 1e-6, at which
`solve_zero_sum` finishes the job, and beside the default of 1% of the range.
OpenSpiel's regret matching and Nashpy's fictitious play take a number of
rounds: it is doubled until the gap is within 1%, and only that last run is timed. A peer that passes its
time limit first is marked, and the ratio is then a lower bound.

The baseline for a noisy simulator samples every cell until Hoeffding's inequality puts all of them within
half the target, which bounds the gap of the table's equilibrium. For a deterministic one it is the table.
"""

import math
from collections import deque
from functools import partial

import numpy as np

import eqlearn as eq
from benchmarks.harness import Row, installed, seconds
from benchmarks.topics.analysis import peer_seconds, quantecon

LIMIT, EXACT_LIMIT = 1.5, 30
LOOSE, TIGHT = 0.02, 1e-6


def nashpy_program(matrix):
    import nashpy

    return nashpy.Game(matrix).linear_program()


def exact_peers():
    if installed("nashpy"):
        yield "Nashpy linear_program", nashpy_program
    if installed("quantecon"):
        yield "QuantEcon minmax", quantecon


def learning_peers(matrix):
    if installed("open_spiel"):
        from open_spiel.python.algorithms.regret_matching import regret_matching

        yield (
            "OpenSpiel regret matching",
            lambda rounds: regret_matching([matrix, -matrix], iterations=rounds),
        )
    if installed("nashpy"):
        import nashpy

        def fictitious(rounds):
            return [own / rounds for own in deque(nashpy.Game(matrix).fictitious_play(rounds), 1)[0]]

        yield "Nashpy fictitious play", fictitious


def time_to_target(game, learn):
    found, rounds = [], 32
    while True:
        taken = seconds(lambda rounds=rounds: found.append(learn(rounds)), repeats=1)
        reached = eq.duality_gap(game, found[-1]).value <= LOOSE
        if reached or taken > LIMIT / 2:
            return taken, "" if reached else ", unfinished"
        rounds *= 2


def matrix_rows(size):
    game = eq.catalog.random_zero_sum(size, rng=21)
    matrix, ours = game.payoffs[0].copy(), {}
    for target in LOOSE, TIGHT:
        assert eq.approximate_nash(game, target).certified
        ours[target] = seconds(partial(eq.approximate_nash, game, target), budget=1)
    for label, solve in exact_peers():
        baseline, label = peer_seconds(label, solve, matrix, EXACT_LIMIT)
        for target, taken in ours.items():
            yield Row(f"{size} x {size}, gap {target:g}", taken, "s", baseline, label)
    for label, learn in learning_peers(matrix):
        baseline, note = time_to_target(game, learn)
        yield Row(f"{size} x {size}, gap {LOOSE:g}", ours[LOOSE], "s", baseline, label + note)


def network_rows():
    for players in 100, 1000:
        game = eq.catalog.zero_sum_polymatrix(players, 4, degree=4, rng=21)
        taken, exact = seconds(partial(eq.approximate_nash, game, LOOSE)), partial(eq.solve_zero_sum, game)
        yield Row(
            f"polymatrix, {players} players, gap {LOOSE:g}", taken, "s", seconds(exact, 1), "linear program"
        )


def simulator_rows():
    for paces in 3, 10, 100:
        game = eq.catalog.duel(paces)
        results = [eq.approximate_nash(game, 0.05, rng=seed) for seed in range(3)]
        assert all(result.certified for result in results)
        plain = paces**2 * math.log(2 * paces**2 / 0.05) * 2**2 / (2 * 0.025**2)
        queries = np.median([result.queries for result in results])
        yield Row(f"noisy duel, {paces} x {paces}, gap 0.05", queries, "queries", plain, "Hoeffding")
    game = eq.catalog.blotto(20, 3)
    table = np.moveaxis(game.payoffs, 0, -1)
    hidden = eq.SimulatorGame(lambda a, rng: table[*a.T], game.shape, game.bounds, True, True)
    queries = eq.approximate_nash(hidden, TIGHT, rng=0).queries
    yield Row("deterministic Blotto, 231 x 231", queries, "queries", game.profile_count, "the whole table")


def rows():
    for size in 10, 100, 1000:
        yield from matrix_rows(size)
    yield from network_rows()
    yield from simulator_rows()

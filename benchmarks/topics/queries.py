"""Queries to a certified or exact CCE of a simulator, the coverage of the bound, and time per query.

Queries are medians over seeds, and a run that misses its target counts as infinite. The baseline for noisy
games is pure bandit play with the same certificate.
Coverage is the share of runs whose true gap, from the known means, exceeds the reported bound. It is shown
beside the share that the confidence allows. Own time is processor time outside the simulator, once warm.
"""

import itertools
import time

import numpy as np

import eqlearn as eq
from benchmarks.harness import Row, seconds, shared_module
from tests.simulators import NOISES, SOURCES, noisy_table

SEEDS = range(100, 109)
CONFIDENCE = 0.95


def median_queries(game, target, seeds=SEEDS, **settings):
    results = (eq.approximate_cce(game, rng=seed, **settings) for seed in seeds)
    return float(np.median([own.queries if own.gap_bound <= target else np.inf for own in results]))


def noisy_row(name, game, seeds=SEEDS, **settings):
    ours, baseline = (
        median_queries(game, 0.01, seeds, epsilon=0.01, refine=refine, **settings) for refine in (True, False)
    )
    return Row(f"{name}, certified to 0.01", ours, "queries", baseline, "pure bandit play")


def own_microseconds(function, actions):
    inside = 0.0

    def timed(profiles, rng):
        nonlocal inside
        began = time.process_time()
        payoffs = function(profiles, rng)
        inside += time.process_time() - began
        return payoffs

    game = eq.SimulatorGame(timed, actions, vectorized=True)
    eq.approximate_cce(game, 0.01, rng=0)
    inside, began = 0.0, time.process_time()
    queries = sum(eq.approximate_cce(game, 0.01, rng=seed).queries for seed in SEEDS)
    return (time.process_time() - began - inside) / queries * 1e6


def tiny_simulator_rows(queries=20_000):
    """What a query costs in all, as a multiple of a bare call that takes about 3 µs."""
    means = np.random.default_rng(0).uniform(0.2, 0.8, (5, 5, 2))

    def tiny(profile, rng):
        return means[profile[0], profile[1]] + 0.2 * (rng.random(2) - 0.5)

    game, profile, rng = eq.SimulatorGame(tiny, (5, 5)), np.array([1, 2]), np.random.default_rng(0)
    bare = seconds(lambda: [tiny(profile, rng) for _ in range(queries)])
    for name, job in {
        "simulate, delay 1": lambda: eq.simulate(game, queries, rng=0),
        "simulate, delay 16": lambda: eq.simulate(game, queries, delays=16, rng=0),
        "approximate_cce": lambda: eq.approximate_cce(game, 1e-4, max_queries=queries, rng=0),
        "certify": lambda: eq.certify(game, np.full((5, 5), 0.04), max_queries=queries, rng=0),
    }.items():
        yield Row(f"a tiny simulator, {name}", seconds(job) / bare, "bare calls a query", 8, "the target")


def suite_rows(suite):
    for players, actions in (3, 5), (8, 10), (80, 10):
        game = eq.SimulatorGame(suite.noisy_auction(players, actions), [actions] * players, vectorized=True)
        yield noisy_row(f"noisy auction, {players} x {actions}", game, SEEDS[: 9 if players < 40 else 1])
    yield Row("own time, noisy auction", own_microseconds(suite.noisy_auction(), [10] * 8), "µs per query")
    for make in suite.all_pay_auction, suite.zero_sum_ring:
        game = eq.SimulatorGame(make(), [10] * 20, vectorized=True, deterministic=True)
        queries = median_queries(game, 1e-9, SEEDS[:5], max_queries=200_000)
        yield Row(f"{make.__name__}, 1e20 profiles, gap 1e-9", queries, "queries")


def coverage_rows():
    """Each kind of noise, drawn in each way, on random tables and on tables of near-ties: 240 runs."""
    for noise in NOISES:
        missed = {"approximate_cce": [], "certify": []}
        for seed, (source, spread, _) in enumerate(itertools.product(SOURCES, (1, 0.1), range(10))):
            rng = np.random.default_rng(seed)
            game, means = noisy_table(0.5 + spread * (rng.random((2, 3, 3)) - 0.5), noise, source)
            result = eq.approximate_cce(game, 0.05, CONFIDENCE, 20_000, delays=8, rng=seed)
            missed["approximate_cce"].append(eq.cce_gap(means, result.distribution).value > result.gap_bound)
            play = rng.dirichlet(np.ones(9)).reshape(3, 3)
            found = eq.certify(game, play, CONFIDENCE, 3000, seed)
            missed["certify"].append(not found.lower <= eq.cce_gap(means, play).value <= found.upper)
        for job, runs in missed.items():
            case = f"{job}, {noise} noise, misses in {len(runs)} runs"
            yield Row(case, 100 * np.mean(runs), "%", 100 - 100 * CONFIDENCE, "allowed")


def rows():
    if suite := shared_module("suite"):
        yield from suite_rows(suite)
    matrix = np.random.default_rng(11).random((8, 8))
    for noise in "additive", "coin":
        game, _ = noisy_table(np.array([matrix, 1 - matrix]), noise)
        yield noisy_row(f"zero-sum 8 x 8, {noise} noise", game, SEEDS[:3], delays=16)
    yield from tiny_simulator_rows()
    yield from coverage_rows()

"""Exact equilibria of large simulators, the range of revenue by sampling, and the coverage of swap regret.

A run that misses a gap of 1e-9 counts as infinite. A range's error is the larger of its two ends' distances
from the exact range, and infinite if an end is not certified. Coverage is the share of 200 runs whose true
swap regret, from the known means by a naive sum, lies outside the reported bounds.
"""

import itertools

import numpy as np
import pandas as pd

import eqlearn as eq
from benchmarks.harness import Row, shared_module
from tests.search.correlated_support import chase, first_price, naive_swap_regret, reader, revenue, scrambled
from tests.simulators import NOISES, SOURCES, noisy_table

RUNS, CONFIDENCE = 200, 0.95


def exact_row(name, search, function, shape, target):
    game = eq.SimulatorGame(function, shape, vectorized=True, deterministic=True)
    results = (search(game, rng=seed) for seed in range(3))
    queries = max(result.queries if result.gap_bound < 1e-9 else np.inf for result in results)
    return Row(f"{name}, worst of 3 seeds", queries, "queries", target, "target")


def exact_rows():
    for function in scrambled, chase:
        yield exact_row(
            f"CCE, 2 x 3,000, {function.__name__}", eq.approximate_cce, function, [3000] * 2, 300_000
        )
    games = {"scrambled": scrambled}
    if suite := shared_module("suite"):
        games |= {"all-pay auction": suite.all_pay_auction(8), "zero-sum ring": suite.zero_sum_ring(8)}
    for name, function in games.items():
        yield exact_row(f"CE, 8 x 10, {name}", eq.approximate_ce, function, [10] * 8, 200_000)


def range_rows():
    """Two bidders are sampled under noise. Larger auctions get a budget of less than their table."""
    for concept in "cce", "ce":
        for values, noise in ([1, 1], 0.1), ([1] * 4, 0), ([1, 0.7, 0.7, 0.5, 0.5], 0):
            exact = eq.equilibrium_range(first_price(values), revenue, concept)
            budget = None if noise else 11 ** len(values) - 1
            found = eq.equilibrium_range(
                first_price(values, noise=noise), revenue, concept, max_queries=budget, rng=0
            )
            error = (
                max(abs(found.low - exact.low), abs(found.high - exact.high)) if found.certified else np.inf
            )
            case = (
                f"revenue of {concept.upper()}s, {len(values)} bidders, {exact.low:.3f} to {exact.high:.3f}"
            )
            yield Row(f"{case}, error after {found.queries:,} queries", round(error, 6), "", 0.05, "target")


def misses(seed, noise, source, spread):
    rng = np.random.default_rng(seed)
    game, means = noisy_table(0.5 + spread * (rng.random((2, 3, 3)) - 0.5), noise, source)

    def exceeds(result):
        return naive_swap_regret(reader(means), result.distribution) > result.gap_bound + 1e-12

    play = eq.JointDistribution.from_dense(rng.dirichlet(np.ones(9)).reshape(3, 3))
    found = eq.certify(game, play, CONFIDENCE, 3000, seed, concept="ce")
    ends = eq.equilibrium_range(game, "welfare", "ce", 0.08, CONFIDENCE, 10_000, seed)
    profiles = np.indices((3, 3)).reshape(2, -1).T.repeat(200, axis=0)
    frame = pd.DataFrame(
        np.hstack([profiles, rng.random((1800, 2)) < reader(means)(profiles)]), columns=list("abxy")
    )
    log = eq.load_game(frame, actions=["a", "b"], payoffs=["x", "y"], symmetric=False, bounds=(0, 1))
    return {
        "approximate_ce": exceeds(eq.approximate_ce(game, 0.08, CONFIDENCE, 10_000, rng=seed)),
        "approximate_ce of a log": exceeds(eq.approximate_ce(log, 0.08, CONFIDENCE)),
        'certify(concept="ce")': not found.lower <= naive_swap_regret(reader(means), play) <= found.upper,
        "equilibrium_range, either end": exceeds(ends.lowest) or exceeds(ends.highest),
    }


def coverage_rows():
    """Each kind of noise, drawn in each way, on random tables and on tables of near-ties."""
    cases = itertools.cycle(itertools.product(NOISES, SOURCES, (1, 0.1)))
    runs = [misses(seed, *next(cases)) for seed in range(RUNS)]
    for job in runs[0]:
        share = 100 * np.mean([run[job] for run in runs])
        yield Row(f"{job}, misses in {RUNS} runs", share, "%", 100 - 100 * CONFIDENCE, "allowed")


def rows():
    yield from exact_rows()
    yield from range_rows()
    yield from coverage_rows()

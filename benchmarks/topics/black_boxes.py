"""Continuous games that are given as functions.

The robust classifier is certified to 1e-3, and the worst of five data sets is shown. The duopoly is certified
to 0.002 and the lottery contest to 0.01, by `approximate_cce` within 500,000 queries, 100 times each. A bound
misses if the true gap is above it. Those gaps are far below the target, so coverage is also measured by
`certify` at prices with a gap of 0.0032, at a confidence of 0.8. Baselines are the targets, or 0.1.0.
The noisy games state a `batch_size`, which saves time.
"""

import runpy
import time

import numpy as np

import eqlearn as eq
from benchmarks.harness import ROOT, Row, seconds
from tests.black_boxes import Counted, duopoly, lottery_contest, profiles_of, robust_classifier

RUNS = 100


def classifier_calls(size, gradient, seed):
    """The calls of the busier function."""
    counters = []
    game, gap = robust_classifier(
        *size, gradient, seed, lambda f: counters.append(Counted(f)) or counters[-1]
    )
    found = eq.approximate_nash(game, 1e-3, rng=seed)
    assert gap(*found.strategies) <= found.gap_bound <= 1e-3
    return max(counter.calls for counter in counters)


def own_time(size):
    """Over the function's, both as the least CPU time of several runs."""
    game, wholes, calls = robust_classifier(*size)[0], [], []
    for _ in range(9):
        began = time.process_time()
        found = eq.approximate_nash(game, 1e-3, rng=0)
        searched = time.process_time()
        for _ in range(found.queries):
            game.cost(*found.strategies)
        wholes.append(searched - began)
        calls.append(time.process_time() - searched)
    return min(wholes) / min(calls) - 1


def classifier_rows():
    for size, most in ((20, 50), 10_000), ((100, 100), 25_000):
        name = f"robust classifier, {size[0]} + {size[1]}"
        for gradient, target in (False, most), (True, 500):
            calls = max(classifier_calls(size, gradient, seed) for seed in range(5))
            yield Row(name + ", with its gradient" * gradient, calls, "calls", target, "the target")
        yield Row(f"{name}, own time", own_time(size), "of the function's", 2, "the target")


def noisy_rows(**options):
    for build, epsilon in (duopoly, 0.002), (lottery_contest, 0.01):
        (game, gains), name = build(**options), build.__name__.replace("_", " ")
        results = [eq.approximate_cce(game, epsilon, max_queries=500_000, rng=seed) for seed in range(RUNS)]
        misses = sum(gains(*profiles_of(found)).max() > found.gap_bound for found in results)
        yield Row(
            f"{name}, median", np.median([found.queries for found in results]), "queries", 5e5, "the target"
        )
        yield Row(f"{name}, not certified", sum(not found.certified for found in results), "runs")
        yield Row(f"{name}, bounds that miss", misses, "runs", 0.05 * RUNS, "allowed")


def coverage_rows(**options):
    game, gains = duopoly(**options)
    true = gains(np.array([[0.42, 0.42]]), np.ones(1)).max()
    bounds = [eq.certify(game, [0.42, 0.42], 0.8, 30_000, seed) for seed in range(RUNS)]
    misses = sum(not bound.lower <= true <= bound.upper for bound in bounds)
    yield Row("duopoly, intervals that miss", misses, "runs", 0.2 * RUNS, "allowed")


def known_rows():
    game = runpy.run_path(str(ROOT / "games" / "cournot.py"))["game"]
    yield Row("CCE of a CVXPY expression", seconds(lambda: eq.approximate_cce(game, rng=0)), "s", 10, "0.1.0")
    errors = []
    for firms in range(5, 51, 5):
        price = 10 - np.sum(eq.approximate_cce(eq.catalog.cournot(firms), rng=0).distribution.means())
        errors.append(abs(price / (2 + 8 / (firms + 1)) - 1))
    yield Row("default Cournot price, 5 to 50 firms", max(errors), "off Nash", 0.05, "the target")


def rows():
    yield from classifier_rows()
    yield from known_rows()
    yield from noisy_rows(batch_size=8192)
    yield from coverage_rows(batch_size=8192)

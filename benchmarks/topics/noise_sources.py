"""How often a 95% interval of `certify` misses, for each way of drawing noise and each place to run.

The one deviation gains 0.06 and the target is 0.05. A run has 400 queries in turn, 64 on threads and 24 on
the 8 worker processes, which keeps this quick. Pools are reused, and each run's game seeds all workers
alike as it arrives, as a module does that is imported there. The row with safeguards off shows that the
check can fail.
"""

import multiprocessing
import random
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from unittest.mock import patch

import numpy as np
from scipy.stats import qmc

import eqlearn as eq
from benchmarks.harness import Row, installed

RUNS, GAIN, TARGET, WORKERS = 200, 0.06, 0.05, 8
MODULE_RNG = np.random.default_rng()

UNIFORMS = {
    "rng": lambda rng: rng.random(),
    "rng.spawn": lambda rng: rng.spawn(1)[0].random(),
    "scipy.stats.qmc": lambda rng: qmc.LatinHypercube(1, seed=rng).random(1)[0, 0],
    "np.random": lambda rng: np.random.random(),  # noqa: NPY002
    "random": lambda rng: random.random(),
    "a module's generator": lambda rng: MODULE_RNG.random(),
}


class Lottery:
    """A bet on a coin that slightly favours action 1."""

    def __init__(self, source, seed):
        self.source, self.seed = source, seed
        np.random.seed(seed)  # noqa: NPY002
        random.seed(seed)
        MODULE_RNG.bit_generator.state = np.random.PCG64(seed).state

    def __reduce__(self):
        return Lottery, (self.source, self.seed)

    def __call__(self, profile, rng):
        return [float(profile[0] == (UNIFORMS[self.source](rng) < (1 + GAIN) / 2))]


def missed(source, executor, queries):
    """The percentage of runs whose interval leaves out the true gain."""
    misses = 0
    for seed in range(RUNS):
        game = eq.SimulatorGame(Lottery(source, seed), [2])
        found = eq.certify(game, [[1, 0]], max_queries=queries, epsilon=TARGET, rng=seed, executor=executor)
        misses += not found.lower <= GAIN <= found.upper
    return 100 * misses / RUNS


def processes(initializer=None):
    return ProcessPoolExecutor(WORKERS, multiprocessing.get_context("spawn"), initializer)


@contextmanager
def dask():
    from distributed import Client, LocalCluster

    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1, "silence_logs": 50}
    with LocalCluster(n_workers=WORKERS, **settings) as cluster, Client(cluster) as client:
        yield client


def never_reseed():
    for name in "renew", "renew_globals":
        patch(f"eqlearn.queries.generators.{name}").start()


def rows():
    places = {
        "in turn": (nullcontext, 400),
        "on threads": (lambda: ThreadPoolExecutor(WORKERS), 64),
        "on processes": (processes, 24),
        **({"on Dask": (dask, 24)} if installed("distributed") else {}),
    }
    for place, (start, queries) in places.items():
        with start() as executor:
            for source in UNIFORMS:
                yield Row(
                    f"intervals missed: {source}, {place}",
                    missed(source, executor, queries),
                    "%",
                    5,
                    "allowed",
                )
    with processes(never_reseed) as executor, patch("eqlearn.queries.dispatcher.CopiedNoiseWatch"):
        share = missed("np.random", executor, places["on processes"][1])
    yield Row("intervals missed: np.random on processes, safeguards off", share, "%")

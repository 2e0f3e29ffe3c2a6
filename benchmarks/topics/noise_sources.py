"""How often a 95% interval of `certify` misses, for each way of drawing noise and each place to run.

The one deviation gains 0.06 and the target is 0.05. Pools are reused, and each run's game seeds all workers'
generators alike as it arrives, as a module does that is imported there. The last row switches off what
parts them again, to show that the check can fail.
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

RUNS, GAIN, TARGET, QUERIES, BATCH, WORKERS = 200, 0.06, 0.05, 3200, 200, 8
MODULE_RNG = np.random.default_rng()

UNIFORMS = {
    "rng": lambda rng, rows: rng.random(rows),
    "rng.spawn": lambda rng, rows: rng.spawn(1)[0].random(rows),
    "scipy.stats.qmc": lambda rng, rows: qmc.LatinHypercube(rows, seed=rng).random(1)[0],
    "np.random": lambda rng, rows: np.random.random(rows),  # noqa: NPY002
    "random": lambda rng, rows: np.array([random.random() for _ in range(rows)]),
    "a module's generator": lambda rng, rows: MODULE_RNG.random(rows),
}


class Lottery:
    """Action 0 pays 0.5, and action 1 pays 1 with a slightly better chance than that."""

    def __init__(self, source, seed):
        self.source, self.seed = source, seed
        np.random.seed(seed)  # noqa: NPY002
        random.seed(seed)
        MODULE_RNG.bit_generator.state = np.random.PCG64(seed).state

    def __reduce__(self):
        return Lottery, (self.source, self.seed)

    def __call__(self, profiles, rng):
        won = UNIFORMS[self.source](rng, len(profiles)) < 0.5 + GAIN
        return np.where(profiles == 1, won[:, None], 0.5)


def missed(source, executor):
    """The percentage of runs whose interval leaves out the true gain."""
    misses = 0
    for seed in range(RUNS):
        game = eq.SimulatorGame(Lottery(source, seed), [2], vectorized=True, batch_size=BATCH)
        found = eq.certify(game, [[1, 0]], max_queries=QUERIES, epsilon=TARGET, rng=seed, executor=executor)
        misses += not found.lower <= GAIN <= found.upper
    return 100 * misses / RUNS


def processes(initializer=None):
    return ProcessPoolExecutor(WORKERS, multiprocessing.get_context("spawn"), initializer)


@contextmanager
def dask():
    from distributed import Client, LocalCluster

    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 2, "silence_logs": 50}
    with LocalCluster(n_workers=WORKERS // 2, **settings) as cluster, Client(cluster) as client:
        yield client


def never_reseed():
    for name in "renew", "renew_globals":
        patch(f"eqlearn.queries.generators.{name}").start()


def rows():
    places = {
        "in turn": nullcontext,
        "on threads": lambda: ThreadPoolExecutor(WORKERS),
        "on processes": processes,
    }
    for place, start in (places | ({"on Dask": dask} if installed("distributed") else {})).items():
        with start() as executor:
            for source in UNIFORMS:
                yield Row(f"intervals missed: {source}, {place}", missed(source, executor), "%", 5, "allowed")
    with processes(never_reseed) as executor, patch("eqlearn.queries.dispatcher.CopiedNoiseWatch"):
        yield Row(
            "intervals missed: np.random on processes, safeguards off", missed("np.random", executor), "%"
        )

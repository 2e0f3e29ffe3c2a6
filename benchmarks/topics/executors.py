"""A slow simulator on 32 threads. It sleeps for a log-normal time, with median 12 ms and sigma 1.

Idle time is the share of 32 times the whole call of `simulate` that is not spent inside the simulator.
The baseline sends 32 queries to the same pool and waits for them all, with no learning at all.
The last row is what a checkpoint adds to a compiled run.
"""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

import eqlearn as eq
from benchmarks.harness import Row, seconds

THREADS, ROUNDS, BATCHES = 32, 10_000, 50


def rows():
    spent = []

    def slow(profile, rng):
        began = time.perf_counter()
        time.sleep(0.012 * rng.lognormal())
        spent.append(time.perf_counter() - began)
        return rng.random(4)

    def measured(job):
        spent.clear()
        elapsed = seconds(job, repeats=1)
        return 1000 * elapsed / len(spent), 100 * (1 - sum(spent) / (THREADS * elapsed))

    def in_batches():
        for rng in np.random.default_rng(0).spawn(BATCHES):
            list(pool.map(partial(slow, None), rng.spawn(THREADS)))

    with ThreadPoolExecutor(THREADS) as pool:
        play = partial(eq.simulate, eq.SimulatorGame(slow, [10] * 4), executor=pool, rng=0)
        play(THREADS)  # Compiles.
        ours, waiting = measured(partial(play, ROUNDS)), measured(in_batches)
        tight = measured(partial(play, ROUNDS, in_flight=THREADS))
    yield Row("time for each query", ours[0], "ms", waiting[0], "waiting for each batch")
    yield Row("workers idle", ours[1], "%", waiting[1], "waiting for each batch")
    yield Row("workers idle, with no spare call queued", tight[1], "%", waiting[1], "waiting for each batch")

    table = eq.FiniteGame(np.random.default_rng(0).random((2, 10, 10)))
    run = partial(eq.simulate, table, 10**6, delays=50, replicas=128, rng=0)
    plain = seconds(run, budget=10)
    with tempfile.TemporaryDirectory() as folder:
        kept = seconds(partial(run, checkpoint=Path(folder) / "run"), repeats=1)
    yield Row("compiled run with a checkpoint", kept, "s", plain, "without one")

"""Two players with 10 actions, delay 50 and 65,536 replicas, through `simulate(device="cuda")` with its
joint table and history, beside the same EXP3-IX as one jitted JAX scan in float32 on the same card. Agreement
is the largest difference from the CPU's mean payoffs, on other seeds, in standard errors. Without a GPU there
are no rows.
"""

import os
from functools import partial
from importlib import import_module

import numpy as np

import eqlearn as eq
from benchmarks.harness import Row, installed, seconds
from benchmarks.topics.engine import DELAY, STEP, jax_nanoseconds, payoffs

ACTIONS, REPLICAS, CPU_REPLICAS = 10, 65_536, 1024


def jax_has_gpu():
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    return installed("jax") and import_module("jax").default_backend() == "gpu"


def rows():
    table = payoffs(ACTIONS)
    play = partial(eq.simulate, eq.FiniteGame(table), learners=eq.learners.Exp3(STEP), delays=DELAY)
    on_gpu = partial(play, replicas=REPLICAS, rng=0, device="cuda")
    try:
        on_gpu(100)
    except eq.InputError as error:
        if "NVIDIA GPU" not in str(error):
            raise
        return
    for rounds in 10**4, 10**5, 10**6:
        ours = seconds(partial(on_gpu, rounds)) / (2 * rounds * REPLICAS) * 1e9
        theirs = jax_nanoseconds(table, rounds, REPLICAS) if jax_has_gpu() else None
        yield Row(f"a player-round, {rounds:,} rounds", ours, "ns", theirs, "JAX on the same card")

    gpu, cpu = (run.history.payoffs for run in (on_gpu(10**4), play(10**4, replicas=CPU_REPLICAS, rng=1)))
    error = np.sqrt(gpu.std[-1] ** 2 / REPLICAS + cpu.std[-1] ** 2 / CPU_REPLICAS)
    yield Row(
        "difference from the CPU", float((abs(gpu.mean[-1] - cpu.mean[-1]) / error).max()), "standard errors"
    )

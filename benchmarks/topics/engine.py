"""Two players with random payoffs and delay 50, through `simulate`, beside the same EXP3-IX as one jitted JAX
scan in float32. Both are pinned to one core. Memory is the peak of a whole new process.
"""

import os
from contextlib import contextmanager
from functools import partial

import numpy as np

import eqlearn as eq
from benchmarks.harness import Row, installed, peak_megabytes, seconds, shared_module

DELAY, STEP = 50, 1e-3


@contextmanager
def one_core():
    """Threads that start inside, as JAX's do, stay on that core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def payoffs(actions):
    return np.random.default_rng(actions).random((2, actions, actions))


def nanoseconds(game, rounds, replicas, delay=DELAY, workers=1):
    play = partial(eq.simulate, game, rounds, eq.learners.Exp3(STEP), delay, replicas, 0, workers)
    return seconds(play, repeats=5) / (game.players * rounds * replicas) * 1e9


def jax_nanoseconds(table, rounds, replicas):
    baseline = shared_module("jax_exp3") if installed("jax") else None
    if baseline is None:
        return None
    run = baseline.compile_run(table, rounds, replicas, DELAY, STEP)
    run(0)
    return seconds(partial(run, 1), budget=2) / (2 * rounds * replicas) * 1e9


def rows():
    with one_core():
        for actions, replicas, rounds in (
            (10, 1, 10**6),
            (3, 256, 10**5),
            (4, 256, 10**5),
            (10, 256, 10**5),
            (100, 256, 20_000),
        ):
            table = payoffs(actions)
            ours, theirs = (
                nanoseconds(eq.FiniteGame(table), rounds, replicas),
                jax_nanoseconds(table, rounds, replicas),
            )
            yield Row(
                f"a player-round, {actions} actions, {replicas} replica{'s' * (replicas > 1)}",
                ours,
                "ns",
                theirs,
                "JAX",
            )

    game = eq.FiniteGame(payoffs(10))
    threads = [nanoseconds(game, 200_000, 256, workers=workers) for workers in (2, 1)]
    yield Row("two threads, 10 actions, 256 replicas", threads[0], "ns", threads[1], "one thread")
    delays = {
        "1": 1,
        "t": eq.delays.Linear(),
        "geometric and t^(1/2)": [eq.delays.Geometric(50), eq.delays.Power(0.5)],
    }
    for name, delay in delays.items():
        costs = [nanoseconds(game, 10**6, 1, own) for own in (delay, DELAY)]
        yield Row(f"one replica, delays {name}", costs[0], "ns", costs[1], "delay 50")
    costs = [nanoseconds(game, 10**4, replicas) for replicas in (2560, 256)]
    yield Row("ten times the replicas", costs[0], "ns", costs[1], "256 replicas")
    costs = [nanoseconds(game, rounds, 1) for rounds in (10**7, 10**6)]
    yield Row("ten times the rounds", costs[0], "ns", costs[1], "1e6 rounds")

    play = (
        "import numpy, eqlearn as eq; game = eq.FiniteGame(numpy.random.default_rng(0).random((2, 10, 10)))"
    )
    play += "; eq.simulate(game, {}, delays={})"
    yield Row("memory, 1e8 rounds, delay 50", peak_megabytes(play.format(10**8, 50)), "MB")
    yield Row("memory, 1e7 rounds, delay t", peak_megabytes(play.format(10**7, "eq.delays.Linear()")), "MB")

"""Whole commands in new processes, with a warm cache, each beside the same job as a library call in a warm
process. The difference is the price of starting Python, importing and printing.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import eqlearn as eq
from benchmarks.harness import Row, command_seconds, seconds
from eqlearn.cli.sources import find_game


def row(case, call, command, source, *options):
    ours = command_seconds("-m", "eqlearn", command, source, *options, repeats=2)
    library = seconds(lambda: call(find_game(str(source))), repeats=2)
    return Row(f"`{command}`, {case}", 1000 * ours, "ms", 1000 * library, "library")


def table_rows(folder, actions):
    rng, file = np.random.default_rng(actions), folder / f"{actions}.nfg"
    eq.save_game(eq.FiniteGame.zero_sum(rng.integers(-99, 100, (actions, actions))), file)
    uniform = np.full((actions, actions), actions**-2.0)
    np.save(folder / "uniform.npy", uniform)
    case = f"{actions} x {actions} .nfg"
    yield row(case, lambda game: game, "info", file)
    yield row(case, partial(eq.approximate_cce, rng=0), "cce", file, "--seed", 0)
    yield row(case, eq.approximate_nash, "nash", file)
    yield row(case, eq.solve_cce, "solve", file)
    yield row(case, partial(eq.cce_gap, distribution=uniform), "check", file, folder / "uniform.npy")


def rows():
    with tempfile.TemporaryDirectory() as folder:
        for actions in 3, 30, 300:
            yield from table_rows(Path(folder), actions)
    auction = "games/noisy_auction.py:game"
    yield row("noisy auction", partial(eq.approximate_cce, rng=0), "cce", auction, "--seed", 0)
    for case, source, delay, spec in [
        ("table", "games/shapley.nfg", 20, 20),
        ("network", "games/network.toml", 20, 20),
        ("quadratic saddle", "games/saddle.toml", 20, 20),
        ("bandit, anonymous feedback", "games/trial.py:game", eq.delays.Composite(10), "composite:10"),
    ]:
        for rounds in 10**5, 10**6:
            play = partial(eq.simulate, rounds=rounds, delays=delay, rng=0)
            yield row(
                f"{case}, {rounds:,} rounds", play, "simulate", source, "--rounds", rounds, "--delay", spec
            )

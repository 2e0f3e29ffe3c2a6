"""Large and structured games, each beside its baseline in the same process.

Times are CPU seconds with one BLAS thread, and the least of a few runs. Matrices are about 1000 x 1000.
Networks are 4-regular and zero-sum, with 3 actions and payoffs uniform in [-1, 1] on each edge.

Rows of growth start from the usual size: 10 players with 10 actions, and 50,000 queries. One of those is
multiplied by ten. Time and peak memory are for each payoff that was asked for, so a ratio of 1 or more means
that they grow no faster than the answers do. Logs start from 100,000 matches among 100 agents.
"""

import itertools
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import linprog

import eqlearn as eq
from benchmarks.harness import Row
from benchmarks.large_games import ring
from benchmarks.topics.analysis import auction, congestion, tabulated
from benchmarks.topics.logs import match_log
from benchmarks.topics.polymatrix import network
from eqlearn.analysis.programs.checked import best_of
from eqlearn.analysis.programs.incentives import Incentives
from eqlearn.analysis.programs.interior import follow_path
from eqlearn.analysis.programs.objectives import NORMS
from eqlearn.core.blas import one_blas_thread
from eqlearn.queries.source import PayoffSource

SIZE = 1000
USUAL = {"players": 10, "actions": 10, "queries": 50_000}


def cpu_seconds(job, repeats=3):
    times = []
    for _ in range(repeats):
        began = time.process_time()
        job()
        times.append(time.process_time() - began)
    return min(times)


def fields_won(coins, fields):
    """[plan, other plan, field]: 1 for a win and -1 for a loss, in Blotto."""
    firsts = itertools.product(range(coins + 1), repeat=fields - 1)
    plans = np.array([(*first, coins - sum(first)) for first in firsts if sum(first) <= coins], np.int8)
    return np.sign(plans[:, None] - plans)


def structured_matrices():
    rng = np.random.default_rng(21)
    noise, skills, styles = (
        rng.normal(size=(SIZE, SIZE)),
        rng.normal(size=SIZE),
        rng.normal(size=(2, SIZE, 3)),
    )
    luck, lead, cycles = (noise - noise.T) / 2, skills[:, None] - skills, styles[0] @ styles[1].T
    yield "Blotto, 43 coins on 3 fields", fields_won(43, 3).sum(axis=-1)
    yield "Blotto, 16 coins on 4 fields", fields_won(16, 4).sum(axis=-1)
    yield "Blotto, 16 coins on 4 fields, by majority", np.sign(fields_won(16, 4).sum(axis=-1))
    yield "Blotto, 10 coins on 5 fields, by majority", np.sign(fields_won(10, 5).sum(axis=-1))
    for weight in 1, 0.1, 0.05:
        yield f"game of skill, with weight {weight} on skill", luck + weight * lead
    yield "league, Elo with noise", 1 / (1 + np.exp(-lead - luck))
    yield "league, Elo with cycles", 1 / (1 + np.exp(cycles.T - cycles - lead))
    yield "random", noise


def matrix_rows():
    eq.solve_zero_sum(eq.catalog.random_zero_sum(200))  # Loads the compiled pivots.
    for name, matrix in structured_matrices():
        game, ones = eq.FiniteGame.zero_sum(matrix), np.ones(len(matrix))
        assert eq.solve_zero_sum(game).gap < 1e-9
        ours = cpu_seconds(partial(eq.solve_zero_sum, game))
        if name != "random":
            direct = partial(linprog, -ones, matrix - matrix.min() + 1.0, ones)
            yield Row(f"`solve_zero_sum`, {name}", ours, "s", cpu_seconds(direct, 1), "HiGHS")
        if name.startswith(("Blotto, 43", "league, Elo with noise", "random")):
            search = cpu_seconds(partial(eq.approximate_nash, game))
            yield Row(f"`approximate_nash`, {name}", search, "s", ours, "`solve_zero_sum`")


def smooth_matrices():
    places = np.linspace(0, 1, SIZE)
    apart = places[:, None] - places
    steps, rng = np.abs(apart * (SIZE - 1)).round(), np.random.default_rng(24)
    yield "Gaussian kernel of width 0.02", np.exp(-((apart / 0.02) ** 2))
    yield "Cauchy kernel of width 0.05", 1 / (1 + (apart / 0.05) ** 2)
    yield "silent duel", apart - np.sign(apart) * np.outer(places, places)
    for reach in 5, 50:
        yield f"search within {reach} places", 1.0 * (steps <= reach)
    yield "triangular kernel of width 20", np.maximum(1 - steps / 20, 0)
    for reach in 3, 20:
        yield f"random band within {reach} places", rng.random((SIZE, SIZE)) * (steps <= reach)


def smooth_rows():
    for name, matrix in smooth_matrices():
        game, ones = eq.FiniteGame.zero_sum(matrix), np.ones(SIZE)
        assert eq.solve_zero_sum(game).gap < 1e-9
        ours = cpu_seconds(partial(eq.solve_zero_sum, game), 1)
        # The value is a variable, since a shift of the payoffs would fill in the zeros.
        limits, total = np.column_stack([matrix, -ones]), [np.append(ones, 0)]
        program = np.append(0 * ones, 1), limits, 0 * ones, total, [1], [(0, None)] * SIZE + [(None, None)]
        for method, label in ("highs-ds", "simplex"), ("highs-ipm", "interior point"):
            direct = cpu_seconds(partial(linprog, *program, method=method), 1)
            yield Row(f"`solve_zero_sum`, {name}", ours, "s", direct, f"HiGHS, {label}")


def table_rows():
    payoffs = np.random.default_rng(22).random((2, SIZE, SIZE))
    for name, game in {
        "general-sum": eq.FiniteGame(payoffs),
        "zero-sum": eq.FiniteGame.zero_sum(payoffs[0]),
    }.items():
        ours, exact = (cpu_seconds(partial(job, game)) for job in (eq.approximate_cce, eq.solve_cce))
        yield Row(f"`approximate_cce`, random {name} matrix", ours, "s", exact, "`solve_cce`")


def distance_rows():
    """The topic `analysis` has these beside HiGHS."""
    target = np.random.default_rng(12).dirichlet(np.ones(10**5))
    for payoffs, metric in itertools.product((auction, congestion), ("l1", "linf")):
        game = tabulated(payoffs)
        ours = cpu_seconds(partial(eq.distance_to_cce, game, target.reshape(game.shape), metric), 1)
        program = Incentives(game, False, np.zeros(game.players)), NORMS[metric](target)
        plain = cpu_seconds(partial(best_of, follow_path, *program), 1)
        yield Row(
            f"`distance_to_cce`, {payoffs.__name__}, {metric}", ours, "s", plain, "interior point alone"
        )


def network_rows():
    for nodes, epsilon in (1500, 0.02), (2000, None):
        game, began = network(nodes), time.process_time()
        found = eq.approximate_cce(game, epsilon, max_queries=100_000, rng=0)
        case = f"`approximate_cce`, {nodes:,} nodes, epsilon {epsilon}"
        yield Row(case, time.process_time() - began, "s")
        yield Row(case, found.queries, "rounds")
        yield Row(case, found.gap_bound, "gap", found.epsilon.min(), "the least target")
    game = network(1500)
    found = eq.approximate_cce(game, 0.02 * game.ranges, max_queries=100_000, rng=0, refine=False)
    case = "the learners' record, 1,500 nodes, to 2% of each range"
    yield Row(case, found.queries, "rounds")
    thinned = eq.simulate(game, found.queries, rng=0, progress=False).distribution
    yield Row(case, found.gap_bound, "gap", eq.cce_gap(game, thinned).value, "the thinned record")


def crowd(players, actions):
    def payoffs(profiles, rng):
        places = profiles + actions * np.arange(len(profiles))[:, None]
        room = 1 - np.bincount(places.ravel())[places] / players
        return (room * np.linspace(0.5, 1, actions)[profiles] + rng.random(profiles.shape)) / 2

    return eq.SimulatorGame(payoffs, [actions] * players, vectorized=True, symmetric=True, batch_size=1024)


def private_values(players, actions):
    def payoffs(bids, types, rng):
        highest = bids == bids.max(axis=1, keepdims=True)
        return highest / highest.sum(axis=1, keepdims=True) * (types / 8 - bids / actions)

    return eq.BayesianGame(payoffs, [actions] * players, [8] * players, bounds=(-1, 1), vectorized=True)


def searched(search, make_game, players, actions, queries):
    game = make_game(players, actions)
    return lambda: search(game, None if game.deterministic else 1e-4, max_queries=queries, rng=0).queries


def certified(make_game, players, actions, queries):
    game = make_game(players, actions)
    uniform = np.full((*getattr(game, "types", ())[:1], actions), 1 / actions)
    return lambda: eq.certify(game, [uniform] * players, max_queries=queries, rng=0).queries


def stored(step, file, players, actions, queries):
    def filled(path=None):
        file.unlink(missing_ok=True)
        samples, rng = eq.Samples(path), np.random.default_rng(0)
        source = PayoffSource(ring(players, actions), rng, samples=samples)
        with samples.writing():
            for _ in range(queries // 1000):
                source.ask(rng.integers(actions, size=(1000, players)))
        return samples

    steps = {
        "adding": filled,
        "adding on disk": partial(filled, file),
        "reopening": partial(eq.Samples, file),
    }
    job = steps[step] if step in steps else filled().to_frame
    if step == "reopening":
        filled(file)

    def run():
        job()
        return queries

    return run


def costs(prepare, sizes):
    """Nanoseconds and bytes for each payoff. `prepare` gives a job that returns its number of queries."""
    job = prepare(**sizes)
    tracemalloc.start()
    payoffs, peak = job() * sizes["players"], tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {"ns": 1e9 * cpu_seconds(job, 1) / payoffs, "bytes": peak / payoffs}


def growing_jobs(folder):
    games = {"deterministic": partial(ring, noise=0), "noisy": ring, "symmetric": crowd}
    for kind, game in (games | {"Bayesian": private_values}).items():
        for search in [eq.approximate_cce, eq.approximate_ce] * (kind in games) + [eq.approximate_nash]:
            yield f"`{search.__name__}`, {kind}", partial(searched, search, game)
        yield f"`certify`, {kind}", partial(certified, game)
    for step in "adding", "adding on disk", "reopening", "to_frame":
        yield f"`Samples`, {step}", partial(stored, step, folder / "growth.samples")


def growth_rows():
    with tempfile.TemporaryDirectory() as folder:
        for case, prepare in growing_jobs(Path(folder)):
            prepare(**USUAL)()  # Imports and compiles what it needs.
            usual = costs(prepare, USUAL)
            for size, count in USUAL.items():
                for unit, cost in costs(prepare, USUAL | {size: 10 * count}).items():
                    yield Row(f"{case}, {10 * count:,} {size}", cost, unit, usual[unit], "the usual size")


def read_log(job, file, players, matches):
    match_log(1, 0.1, matches).to_csv(file, index=False)

    def run():
        job(eq.load_game(file))
        return matches

    return run


def log_growth_rows():
    with tempfile.TemporaryDirectory() as folder:
        for job in eq.rank, eq.approximate_cce, eq.approximate_ce, eq.approximate_nash:
            prepare = partial(read_log, partial(job, rng=0), Path(folder) / "log.csv")
            prepare(2, 10**4)()
            usual, large = (costs(prepare, {"players": 2, "matches": count}) for count in (10**5, 10**6))
            for unit, cost in large.items():
                yield Row(f"`{job.__name__}`, 1,000,000 log rows", cost, unit, usual[unit], "the usual size")


def rows():
    with one_blas_thread():
        yield from matrix_rows()
        yield from smooth_rows()
        yield from table_rows()
        yield from distance_rows()
        yield from network_rows()
        yield from growth_rows()
        yield from log_growth_rows()

"""The default learner for finite actions: how few rounds it needs, and what a round costs.

A gap is the CCE gap of one run's plain frequencies: the median over seeds, floored at 0.001, and then the
geometric mean over games. Tsallis-INF's gaps on the suite are the recorded ones. On the fresh games, which
had no part in choosing the learner's constants, they are measured; noise replaces each payoff by a coin
with that mean. A cost is the time of `simulate` on one thread, per player, replica and round.
"""

import json
from functools import partial
from itertools import product

import networkx as nx
import numpy as np
from scipy.stats import gmean

import eqlearn as eq
from benchmarks.harness import SHARED, Row, seconds, shared_module

FEW, MANY = 25_000, 100_000


def rows():
    yield from suite_rows()
    yield from fresh_rows()
    yield linear_delay_row()
    yield network_row()
    yield from cost_rows()


def median_gap(table, rounds, delay, learner=None, noisy=False, seeds=15):
    """Noise comes from one more player, who never hears back and so stays uniform."""
    players = len(table)
    outcomes = coins(table) if noisy else table[..., None]
    game = eq.FiniteGame(outcomes.mean(axis=-1))
    played = eq.FiniteGame([*outcomes, np.zeros(outcomes.shape[1:])])
    settings = [learner] * players + [None], [delay] * players + [eq.delays.Never()]
    runs = (eq.simulate(played, rounds, *settings, rng=seed, weights=np.ones_like) for seed in range(seeds))
    gaps = [eq.cce_gap(game, run.distribution.to_dense().sum(axis=-1)).value for run in runs]
    return max(np.median(gaps), 0.001)


def coins(table, faces=64):
    """Payoffs of 0 or 1 along a new last axis, whose mean is the table to within half a face."""
    thresholds = np.broadcast_to((np.arange(faces) + 0.5) / faces, (*table.shape, faces))
    return 1.0 * (np.random.default_rng(0).permuted(thresholds, axis=-1) < table[..., None])


def suite_rows():
    if (suite := shared_module("suite")) is None:
        return
    tables, recorded = suite.tables(), json.loads((SHARED / "bench" / "reference-gaps.json").read_text())
    baseline = f"Tsallis-INF, {MANY:,} rounds"
    for delay in 1, 100:
        theirs = recorded[f"tsallis_inf, delay {delay}"]
        ours = gmean([median_gap(table, FEW, delay) for table in tables.values()])
        yield Row(f"suite, delay {delay}, {FEW:,} rounds", ours, "gap", theirs["geometric_mean"], baseline)
        gaps = {name: median_gap(table, MANY, delay) for name, table in tables.items()}
        worst = max(gaps, key=lambda name: gaps[name] / theirs[name])
        case = f"suite, delay {delay}, {MANY:,} rounds, the smallest lead ({worst})"
        yield Row(case, gaps[worst], "gap", theirs[worst], baseline)


def fresh_tables():
    rng = np.random.default_rng(2718)
    zero_sum = [rng.beta(0.5, 0.5, shape) for shape in ((4, 7), (25, 15))]
    effort = np.indices((6, 6, 6)) / 5
    contest = (effort + 0.1) / (effort + 0.1).sum(axis=0) - effort / 2
    general = [
        rng.random((2, 12, 12)),
        rng.random((5, 3, 3, 3, 3, 3)),
        (contest - contest.min()) / np.ptp(contest),
    ]
    return [np.array([matrix, 1 - matrix]) for matrix in zero_sum] + general


def fresh_rows():
    for noisy, delay in product((False, True), (1, 100)):
        ours, theirs = (
            gmean([median_gap(table, rounds, delay, learner, noisy, seeds=5) for table in fresh_tables()])
            for rounds, learner in ((FEW, None), (MANY, eq.learners.TsallisInf()))
        )
        case = f"fresh games{' with noise' * noisy}, delay {delay}, {FEW:,} rounds"
        yield Row(case, ours, "gap", theirs, f"TsallisInf, {MANY:,} rounds")


def linear_delay_row():
    rng, ours, uniform = np.random.default_rng(3141), [], []
    for actions in range(2, 11):
        game = eq.FiniteGame.zero_sum(rng.random((actions, actions)))
        run = eq.simulate(game, 10**7, delays=eq.delays.Linear(), rng=rng)
        ours.append(eq.nash_gap(game, run.strategies).per_player.sum())
        uniform.append(eq.nash_gap(game, np.full((2, actions), 1 / actions)).per_player.sum())
    return Row(
        "zero-sum, 2 to 10 actions, d = t, 1e7 rounds",
        gmean(ours),
        "duality gap",
        gmean(uniform),
        "uniform play",
    )


def network_row(players=60, actions=5):
    rng, graph = np.random.default_rng(1618), nx.empty_graph(players, nx.DiGraph)
    for edge in nx.random_regular_graph(4, players, seed=0).edges:
        graph.add_edge(*edge, payoff=rng.random((actions, actions)))
    game = eq.PolymatrixGame.zero_sum(graph)
    run = eq.simulate(game, 300_000, delays=list(range(1, players + 1)), rng=rng)
    ours, uniform = (
        eq.nash_gap(game, own).value for own in (run.strategies, np.full((players, actions), 1 / actions))
    )
    return Row(
        f"zero-sum network, delays 1 to {players}, 300,000 rounds", ours, "Nash gap", uniform, "uniform play"
    )


def nanoseconds(shape, replicas, learner):
    game = eq.FiniteGame(np.random.default_rng(0).random((len(shape), *shape)))
    play = partial(eq.simulate, game, learners=learner, replicas=replicas, rng=0, workers=1)
    play(10)
    rounds = 10**6 if replicas == 1 else 10_000
    return 1e9 * seconds(partial(play, rounds)) / (rounds * replicas * len(shape))


def cost_rows():
    pairs = [(3, 3), (10, 10), (100, 100)]
    for replicas, shapes in (1, [*pairs, (100,), (10_000,)]), (256, pairs):
        for shape in shapes:
            ours, theirs = (nanoseconds(shape, replicas, learner) for learner in (None, eq.learners.Exp3()))
            yield Row(f"a round, actions {shape}, replicas {replicas}", ours, "ns", theirs, "Exp3")

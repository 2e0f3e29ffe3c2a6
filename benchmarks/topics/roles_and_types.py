"""Nash equilibria of public tables, symmetric simulators and auctions with private values.

Each bound's coverage is counted over 200 runs, against a gap that the tests' helpers work out by enumeration.
The runs ask for 80% confidence, so that a fault would show: no more than about 40 may miss.
"""

import time
from contextlib import suppress

import numpy as np

import eqlearn as eq
from benchmarks.harness import SHARED, Row
from tests.types_and_roles import (
    TypedCoins,
    coins,
    looked_up,
    random_strategies,
    randomly_seated,
    sharing,
    sharing_gain,
    typed_gains,
)

RUNS, CONFIDENCE = 200, 0.8
VALUES, BIDS = (np.arange(32) + 0.5) / 32, np.arange(64) / 64


def public_tables():
    gaps = []
    for path in sorted((SHARED / "data").rglob("*.nfg")):
        with suppress(eq.InputError):
            game = eq.load_game(path)
            gaps.append(eq.approximate_nash(game, 1e-6 * game.loss_units.max(), rng=0).certified)
    if gaps:
        yield Row(
            f"of {len(gaps)} readable public .nfg files, not solved to 1e-6", gaps.count(False), "files"
        )


def median_queries(search, game, epsilon=0.02, seeds=9):
    results = [search(game, epsilon, rng=seed) for seed in range(seeds)]
    return float(np.median([result.queries if result.certified else np.inf for result in results]))


def league(symmetric):
    rng = np.random.default_rng(2)
    skill, cycles = rng.normal(size=20) / 2, 0.7 * rng.normal(size=(20, 20))
    chances = 1 / (1 + np.exp(skill - skill[:, None] + cycles.T - cycles))

    def match(agents, rng):
        luck = rng.random((len(agents), 20, 20))[
            np.arange(len(agents)), *agents.T
        ]  # Each pairing has its own.
        won = luck < chances[*agents.T]
        return 1.0 * np.column_stack([won, ~won])

    return eq.SimulatorGame(match, [20, 20], vectorized=True, batch_size=256, symmetric=symmetric)


def symmetric_games():
    for players in 6, 60:
        game = coins(sharing, [5] * players, symmetric=True, batch_size=256)
        yield Row(
            f"sharing, {players} players, Nash to 0.02", median_queries(eq.approximate_nash, game), "queries"
        )
    for name, search in ("Nash", eq.approximate_nash), ("CCE", eq.approximate_cce):
        ours, apart = (median_queries(search, league(symmetric), seeds=3) for symmetric in (True, False))
        yield Row(f"league of 20, {name} to 0.02", ours, "queries", apart, "without symmetry")


def unequal_priors():
    """Values are uniform up to 1 and up to 1/2. The continuous auction has these bids in closed form."""
    function, chances = eq.catalog.private_first_price().function, [np.full(32, 1 / 32), (VALUES < 0.5) / 16]
    game = eq.BayesianGame(function, [64, 64], [32, 32], chances, (-1, 1), vectorized=True)
    weak = VALUES[:16]
    return game, [
        (np.sqrt(1 + 3 * VALUES**2) - 1) / (3 * VALUES),
        (1 - np.sqrt(1 - 3 * weak**2)) / (3 * weak),
    ]


def auctions():
    cases = {
        f"first price, {bidders} bidders, risk aversion {aversion}": (
            eq.catalog.private_first_price(bidders, risk_aversion=aversion),
            [VALUES * (bidders - 1) / (bidders - aversion)],
            0.002,
        )
        for bidders in (2, 3)
        for aversion in (0, 0.5)
    }
    cases["all pay, 2 bidders"] = eq.catalog.private_all_pay(), [VALUES**2 / 2], 0.003
    cases["first price, unequal priors"] = *unequal_priors(), 0.003
    for name, (game, known, epsilon) in cases.items():
        began = time.process_time()
        found = eq.approximate_nash(game, epsilon, rng=0)
        took = time.process_time() - began
        errors = [
            (mix @ BIDS)[: len(bids)] - bids for mix, bids in zip(found.strategies, known, strict=False)
        ]
        yield Row(f"{name}: gap bound, for {epsilon}", found.gap_bound, "payoff")
        yield Row(f"{name}: cost", found.queries, "queries")
        yield Row(f"{name}: error of bids", max(np.sqrt(np.mean(error**2)) for error in errors), "payoff")
        yield Row(f"{name}: CPU time, with the auction's own", 1e6 * took / found.queries, "µs per query")


def coverage_cases():
    """Each gives, for a seed, a lower bound, the true gap and an upper bound."""
    roles, shape = ["a", "b", "a"], (3, 2, 3)
    means = looked_up(np.random.default_rng(0).random((3, *shape)))
    seated, by_role = randomly_seated(means, shape, roles), coins(means, shape, roles=roles)
    table, apart = randomly_seated(means, shape, "xyz"), coins(means, shape)
    joint = eq.JointDistribution([[0, 1, 2], [2, 1, 0], [1, 0, 1]], [0.3, 0.3, 0.4], shape)
    prior = np.array([[0.3, 0.1, 0], [0.05, 0.15, 0.4]])
    typed, shared = (
        eq.BayesianGame(TypedCoins((2, 3), (3, 2), 0, shared), [3, 2], [2, 3], prior, vectorized=True)
        for shared in (False, True)
    )

    def searched(search, game, epsilon, gap):
        def run(seed):
            found = search(game, epsilon, CONFIDENCE, 100_000, rng=seed)
            return 0, gap(found), found.gap_bound

        return run

    def certified(game, play, gap):
        def run(seed):
            found = eq.certify(game, play, CONFIDENCE, 3000, seed)
            return found.lower, gap, found.upper

        return run

    def gains(game, found):
        return eq.nash_gap(game, found.strategies).per_player

    nash, crowd = eq.approximate_nash, coins(sharing, [5] * 20, symmetric=True)
    yield "Nash, general sum", searched(nash, apart, 0.15, lambda found: gains(table, found).sum())
    yield "Nash, roles", searched(nash, by_role, 0.1, lambda found: gains(seated, found)[:2].sum())
    yield "Nash, 20 alike", searched(nash, crowd, 0.05, lambda found: sharing_gain(found.strategies[0], 20))
    yield (
        "CCE, roles",
        searched(
            eq.approximate_cce, by_role, 0.1, lambda found: eq.cce_gap(seated, found.distribution).value
        ),
    )
    mixes = [[0.5, 0.3, 0.2], [0.5, 0.5], [0.5, 0.3, 0.2]]
    yield "certify, one mix in each role", certified(by_role, mixes, eq.nash_gap(seated, mixes).value)
    yield "certify, joint play with roles", certified(by_role, joint, eq.cce_gap(seated, joint).value)
    yield (
        "Bayes-Nash",
        searched(
            nash, typed, 0.1, lambda found: typed_gains(typed, typed.function.means, found.strategies).sum()
        ),
    )
    strategies = random_strategies(typed, np.random.default_rng(0))
    gap = typed_gains(typed, typed.function.means, strategies).max()
    yield "certify, correlated types", certified(typed, strategies, gap)
    yield "certify, types, rows share noise", certified(shared, strategies, gap)


def coverage():
    for name, run in coverage_cases():
        misses = sum(not low <= gap <= high for low, gap, high in map(run, range(RUNS)))
        yield Row(f"{name}: misses in {RUNS} at {CONFIDENCE:.0%}", misses, "runs")


def rows():
    for part in public_tables, symmetric_games, auctions, coverage:
        yield from part()

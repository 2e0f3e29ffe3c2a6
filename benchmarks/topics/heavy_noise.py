"""Queries on simulators whose episodes are won or lost, with default settings.

Queries are medians over five seeds, and a run that is not certified counts as infinite. The games are those
of `../shared/bench/noisy.py`, beside 0.1.0 and beside table filling: fill the table under shared
seeds, solve it for the least gap, call `certify`, and double the table's samples until that passes. Filling
pays nothing for its repeated tries, and is left out where the table has more cells than the budget.

With small budgets, true gaps are means over 5 to 20 seeds, beside the maximum-entropy CCE of a table that is
filled evenly.
"""

import json
import math

import numpy as np

import eqlearn as eq
from benchmarks.harness import SHARED, Row, installed, shared_module
from eqlearn.queries.source import PayoffSource
from eqlearn.queries.tables import all_profiles
from tests.simulators import episodes

SEEDS = range(5)
MOST_QUERIES = 10**6


def median_queries(game, epsilon, seeds=SEEDS, search=eq.approximate_cce):
    results = [search(game, epsilon, max_queries=MOST_QUERIES, rng=seed) for seed in seeds]
    return float(np.median([found.queries if found.certified else np.inf for found in results]))


def with_settings(game, **settings):
    return eq.SimulatorGame(game.function, game.shape, game.bounds, game.vectorized, **settings)


def filled_table(game, per_cell, rng):
    profiles = np.tile(all_profiles(game.shape), (per_cell, 1))
    if game.vectorized:  # These reshuffle their luck with any change of action, so seeds cannot be shared.
        payoffs = game.function(profiles, rng)
    else:
        draws = np.arange(per_cell).repeat(game.profile_count)
        payoffs = PayoffSource(game, rng).ask_in_common(profiles[:, None], draws)
    return payoffs.reshape(per_cell, game.profile_count, -1).mean(axis=0).T.reshape(-1, *game.shape)


def least_gap(table):
    """The CCE whose largest gain is lowest, as a matrix game between deviations and profiles."""
    gains = [
        (np.expand_dims(np.moveaxis(payoffs, i, 0), i + 1) - payoffs).reshape(payoffs.shape[i], -1)
        for i, payoffs in enumerate(table)
    ]
    return eq.solve_zero_sum(eq.FiniteGame.zero_sum(np.vstack(gains))).strategies[1].reshape(table.shape[1:])


def filling_queries(case, seed):
    game, rng, queries, per_cell = case.game, np.random.default_rng(seed), 0, 4
    quick = with_settings(game, batch_size=64) if game.vectorized else game
    table = filled_table(game, per_cell, rng)
    while (filling := per_cell * game.profile_count) < MOST_QUERIES:
        found = eq.certify(quick, least_gap(table), max_queries=filling, epsilon=case.epsilon, rng=rng)
        queries += found.queries
        if found.upper <= case.epsilon:
            return filling + queries
        table, per_cell = (table + filled_table(game, per_cell, rng)) / 2, 2 * per_cell
    return math.inf


def suite_rows(cases):
    before, ratios = json.loads((SHARED / "bench" / "reference-queries.json").read_text()), []
    for name, case in cases.items():
        ours = median_queries(case.game, case.epsilon)
        ratios.append(ours / before[name])
        yield Row(name, ours, "queries", before[name], "0.1.0")
        if case.game.profile_count < 10**4:
            filling = np.median([filling_queries(case, seed) for seed in SEEDS[:3]])
            yield Row(name, ours, "queries", filling, "table filling")
    yield Row("geometric mean", float(np.exp(np.log(ratios).mean())), "of the queries", 1, "0.1.0")


def small_budget_rows(cases):
    ratios = []
    for name, per_cell in (
        (name, count) for name in ("duel_8", "league_20", "kuhn", "leduc") for count in (10, 100)
    ):
        if case := cases.get(name):
            means, budget, gaps = eq.FiniteGame(case.means), per_cell * case.game.profile_count, []
            for seed in range(20 if budget < 10**4 else 5):
                found = eq.approximate_cce(case.game, max_queries=budget, rng=seed)
                table = eq.FiniteGame(filled_table(case.game, per_cell, np.random.default_rng(seed)))
                plays = found.distribution, eq.solve_cce(table, "max_entropy").distribution
                gaps.append([eq.cce_gap(means, play).value for play in plays])
            ours, even = np.mean(gaps, axis=0)
            ratios.append(ours / even)
            yield Row(f"{name}, {per_cell} queries a cell", ours, "true gap", even, "even table")
    yield Row(
        "small budgets, geometric mean", float(np.exp(np.log(ratios).mean())), "of the gap", 1, "even table"
    )


def unbounded_rows(cases):
    for name in "duel_8", "random_3x5", "contest_7x6":
        bounded = median_queries(episodes(cases[name].means, "uniform"), 0.04)
        for noise in "student", "log-normal":
            ours = median_queries(episodes(cases[name].means, noise), 0.04)
            yield Row(
                f"{name}, {noise} noise, no bounds", ours, "queries", bounded, "uniform noise, tight bounds"
            )


def batch_rows(cases):
    for name in "duel_8", "league_50", "random_4x6", "crowding_10x3":
        game, sizes = cases[name].game, []

        def counted(profiles, rng, game=game, sizes=sizes):
            sizes.append(len(profiles))
            return game.function(profiles, rng)

        ours = median_queries(eq.SimulatorGame(counted, game.shape, vectorized=True, batch_size=1024), 0.02)
        share = sum(size for size in sizes if size >= 256) / sum(sizes)
        case = f"{name}, batch_size=1024: {share:.1%} in calls of 256 rows or more"
        yield Row(case, ours, "queries", median_queries(game, 0.02), "no batch size")


def version_rows(noisy):
    costs = []
    for seed in SEEDS:
        chances = noisy.league(13, np.random.default_rng(seed))
        few, more = (with_settings(noisy.duel(chances[:n, :n]).game, version="v1") for n in (12, 13))
        first = eq.approximate_cce(few, 0.03, rng=seed)
        later = (eq.approximate_cce(game, 0.03, rng=9, samples=first.samples) for game in (few, more))
        costs.append([found.queries for found in (first, *later, eq.approximate_cce(more, 0.03, rng=seed))])
    first, again, grown, afresh = np.mean(costs, axis=0)
    yield Row("a league of 12, asked again", again, "queries", first, "the first time")
    yield Row("its 13th agent", grown, "queries", afresh, "afresh")
    if installed("pyspiel"):
        from examples.psro import psro

        totals = [sum(meta.queries for meta, *_ in psro(rng=seed)) for seed in SEEDS]
        yield Row("eight iterations of PSRO on Kuhn poker", np.median(totals), "queries", 431_000, "0.1.0")


def loose_bounds_rows():
    """The worst of five random games of three players, whose bounds are widened 1,000-fold."""
    ratios, gaps = [], []
    for seed in SEEDS:
        means = np.random.default_rng(seed).random((3, 4, 4, 4))

        def play(profiles, rng, means=means):
            return means[:, *profiles.T].T + rng.uniform(-0.1, 0.1, profiles.shape)

        games = (eq.SimulatorGame(play, [4] * 3, (0.5 - half, 0.5 + half), True) for half in (0.6, 600))
        tight, loose = (eq.approximate_cce(game, max_queries=200_000, rng=seed) for game in games)
        ratios.append((loose.epsilon / tight.epsilon).max())
        gaps.append(100 * eq.cce_gap(eq.FiniteGame(means), loose.distribution).value / np.ptp(means))
    yield Row("bounds 1,000 times wider: default target", max(ratios), "times", 2, "allowed")
    yield Row("bounds 1,000 times wider: true gap", max(gaps), "% of the spread", 2, "allowed")


def rows():
    yield from loose_bounds_rows()
    if noisy := shared_module("noisy"):
        names = list(noisy.CASES)[: None if installed("pyspiel") else 7]
        cases = {name: noisy.CASES[name]() for name in names}
        yield from suite_rows(cases)
        yield from small_budget_rows(cases)
        yield from unbounded_rows(cases)
        yield from batch_rows(cases)
        yield from version_rows(noisy)

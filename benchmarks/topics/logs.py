"""Match logs: from a DataFrame to ratings with intervals, loading long CSV, and how often bounds hold.

The large log has a million matches among 100 agents, a tenth of them ties. In one, strengths settle the
results; in the other, cycles do, so that the equilibrium mixes half the agents. arena-rank fits Bradley-Terry
ratings with sandwich intervals, and is timed after its compilation.

Coverage is counted over 200 simulated leagues of 3 to 8 agents, in which a pair has from 2 to 3,000 games or,
for 15% of pairs, none; and over 200 logs of three players, half of them with seats pooled. At 95% confidence,
up to 10 of 200 may fail.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import eqlearn as eq
from benchmarks.harness import Row, installed, seconds
from tests.leagues import played, random_league, random_log, true_ratings, true_wins

MATCHES, AGENTS, LOGS = 10**6, 100, 200


def match_log(strength, cycles, matches=MATCHES, agents=AGENTS):
    rng = np.random.default_rng(0)
    strengths, turns = strength * rng.normal(size=agents), cycles * rng.normal(size=(agents, agents))
    wins = 1 / (1 + np.exp(turns.T - turns - np.subtract.outer(strengths, strengths)))
    first = rng.integers(0, agents, matches)
    second = (first + rng.integers(1, agents, matches)) % agents
    winner = np.where(rng.random(matches) < wins[first, second], "model_a", "model_b")
    names = np.array([f"model-{agent}" for agent in range(agents)])
    winner[rng.random(matches) < 0.1] = "tie"
    return pd.DataFrame({"model_a": names[first], "model_b": names[second], "winner": winner})


def arena_rank(log):
    from arena_rank.models.bradley_terry import BradleyTerry
    from arena_rank.utils.data_utils import PairDataset

    matches = PairDataset.from_pandas(log)
    return np.asarray(BradleyTerry(len(matches.competitors)).compute_ratings_and_cis(matches)["rating_lower"])


def ranking_rows():
    for kind, log in ("strengths", match_log(1, 0.1)), ("cycles", match_log(0, 0.5)):
        case, ours = f"rank 1e6 matches, {kind}", seconds(lambda log=log: eq.rank(eq.load_game(log)))
        grouping = seconds(lambda log=log: log.groupby(["model_a", "model_b", "winner"]).size())
        yield Row(case, ours, "s", grouping, "pandas groupby")
        if installed("arena_rank"):
            yield Row(case, ours, "s", seconds(lambda log=log: arena_rank(log), budget=30), "arena-rank")


def loading_rows():
    rng = np.random.default_rng(0)
    numbered = pd.DataFrame(rng.integers(0, 10, (MATCHES, 3)), columns=["a1", "a2", "a3"])
    numbered[["u1", "u2", "u3"]] = rng.normal(size=(MATCHES, 3)).round(3)
    extras = {
        "id": np.arange(MATCHES),
        "language": rng.choice(["en", "de", "zh"], MATCHES),
        "turns": rng.integers(1, 9, MATCHES),
    }
    judges = np.char.add("user-", rng.integers(0, MATCHES // 5, MATCHES).astype(str))
    arena = {"tstamp": 1e9 + 1e6 * rng.random(MATCHES), "judge": judges}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "log.csv"
        for kind, write in {
            "matches with a winner": lambda: match_log(1, 0.1).to_csv(file, index=False),
            "matches with three more columns": lambda: (
                match_log(1, 0.1).assign(**extras).to_csv(file, index=False)
            ),
            "matches with a time and a judge": lambda: match_log(1, 0.1).assign(**arena).to_csv(file),
            "observations of three players": lambda: numbered.to_csv(file, index=False),
            "profiles from save_game": lambda: eq.save_game(
                eq.FiniteGame(rng.random((2, 1000, 1000)), ["A", "B"]), file
            ),
        }.items():
            write()
            baseline = seconds(lambda: pd.read_csv(file))
            yield Row(
                f"load CSV, 1e6 {kind}", seconds(lambda: eq.load_game(file)), "s", baseline, "pandas.read_csv"
            )


def coverage_rows():
    failures, widths = {"ratings": 0, "duality gap": 0, "CCE gap": 0, "gap of given play": 0}, []
    for seed in range(LOGS):
        truth, log = random_league(seed)
        ranking, ratings = eq.rank(log).sort_index(), true_ratings(truth)
        failures["ratings"] += ((ratings < ranking.low - 1e-7) | (ranking.high + 1e-7 < ratings)).any()
        widths.append((ranking.high - ranking.low).mean())
        found = eq.approximate_nash(log)
        failures["duality gap"] += eq.duality_gap(truth, found.strategies).value > found.gap_bound + 1e-9
        truth, log = random_log(seed, symmetric=seed % 2 == 0)
        found = eq.approximate_cce(log)
        failures["CCE gap"] += eq.cce_gap(truth, found.distribution).value > found.gap_bound + 1e-9
        play = list(np.random.default_rng(seed).dirichlet(np.full(3, 0.3), 3))
        checked = eq.certify(log, play)
        failures["gap of given play"] += not checked.lower <= eq.nash_gap(truth, play).value <= checked.upper
    for claim, count in failures.items():
        yield Row(f"{claim} not covered, of {LOGS} logs", int(count), "logs", 0.05 * LOGS, "allowed")
    yield Row(
        "width of a rating's interval in those leagues, median", float(np.median(widths)), "wins a game"
    )


def pairing_rows():
    """From 30 games a pair among 10 agents, play 40 rounds of 100 more games."""
    widths = {"suggested": [], "drawn": []}
    for seed in range(10):
        wins = true_wins(10, np.random.default_rng(seed))
        for way, found in widths.items():
            rng = np.random.default_rng(seed)
            log = played(wins, np.triu(np.full(wins.shape, 30), 1), rng)
            for _ in range(40):
                ranking, games = eq.rank(eq.load_game(log), rng=rng), np.zeros(wins.shape, int)
                pair = ranking.attrs["next_pairings"][0] if way == "suggested" else rng.permutation(10)[:2]
                games[tuple(sorted(map(int, pair)))] = 100
                log = pd.concat([log, played(wins, games, rng)])
            found.append((ranking.high - ranking.low).mean())
    suggested, drawn = map(np.mean, widths.values())
    yield Row(
        "width of a rating's interval after suggested pairings",
        suggested,
        "wins a game",
        drawn,
        "random ones",
    )


def rows():
    yield from ranking_rows()
    yield from loading_rows()
    yield from coverage_rows()
    yield from pairing_rows()

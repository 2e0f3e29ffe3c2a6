"""Simulated leagues, whose true results are known."""

import numpy as np
import pandas as pd

import eqlearn as eq


def true_wins(agents, rng):
    """Win rates with an order of strength, some cycles, and sometimes two agents that are alike."""
    strengths, cycles = rng.normal(size=agents) * rng.choice([0, 0.3, 1]), rng.normal(size=(agents, agents))
    edges = np.subtract.outer(strengths, strengths) + rng.choice([0.05, 0.3, 1]) * (cycles - cycles.T)
    alike = np.append(np.arange(agents - 1), rng.choice([0, agents - 1, agents - 1]))
    return 1 / (1 + np.exp(-edges[np.ix_(alike, alike)]))


def uneven_counts(agents, rng, most=3000, missing=0.15):
    """Games for each pair: from 2 to `most`, or none. Every agent plays its neighbour."""
    counts = np.exp(rng.uniform(np.log(2), np.log(most), (agents, agents))).astype(int)
    return np.triu(counts * ((rng.random(counts.shape) > missing) | np.eye(agents, k=1, dtype=bool)), 1)


def played(wins, counts, rng, ties=0.0):
    """A row of wins, ties and losses for each pair. Agents are called by their numbers."""
    first, second = np.nonzero(counts)
    rates = wins[first, second]
    tied = ties * 2 * np.minimum(rates, 1 - rates)
    chances = np.column_stack([rates - tied / 2, tied, 1 - rates - tied / 2])
    won, drawn, lost = rng.multinomial(counts[first, second], chances).T
    return pd.DataFrame({"a": first, "b": second, "wins": won, "ties": drawn, "losses": lost})


def random_league(seed, most=3000):
    """The true game, and the game of a log of it."""
    rng = np.random.default_rng(seed)
    wins = true_wins(agents := int(rng.integers(3, 9)), rng)
    log = played(wins, uneven_counts(agents, rng, most), rng, ties=rng.choice([0, 0.3]))
    return eq.FiniteGame.zero_sum(wins), eq.load_game(log)


def random_log(seed, symmetric, rows=4000):
    """A game of three players with coins for payoffs, and a log in which some profiles are rare or absent."""
    rng = np.random.default_rng(seed)
    means = rng.random((3, 3, 3, 3))
    if symmetric:
        first = (means[0] + means[0].transpose(0, 2, 1)) / 2
        means = np.array([np.moveaxis(first, 0, player) for player in range(3)])
    cells = np.append([0, 13, 26], rng.choice(27, rows, p=rng.dirichlet(np.full(27, 0.4))))
    profiles = np.column_stack(np.unravel_index(cells, (3, 3, 3)))
    payoffs = rng.random((len(cells), 1)) < means.reshape(3, -1).T[cells]  # The players share their luck.
    log = pd.DataFrame(np.hstack([profiles, payoffs]), columns=["a1", "a2", "a3", "u1", "u2", "u3"])
    return eq.FiniteGame(means), eq.load_game(log, symmetric=symmetric, bounds=(0, 1))


def true_ratings(game):
    found = eq.solve_zero_sum(game, max_entropy=True)
    return game.payoffs[0] @ found.strategies[1] - found.value

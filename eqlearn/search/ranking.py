"""Agents ranked by their results against the equilibrium mix (Nash averaging; Balduzzi et al. 2018)."""

from typing import TYPE_CHECKING, cast

import numpy as np

from eqlearn.analysis.known_payoffs import as_table
from eqlearn.analysis.mean_results import even_equilibrium, require_opposed
from eqlearn.analysis.zero_sum import require_zero_sum
from eqlearn.certificates.ratings import rating_intervals, result_intervals
from eqlearn.core.arrays import Array, Floats, Seed
from eqlearn.core.checks import generator, risk_of
from eqlearn.core.errors import InputError
from eqlearn.core.spreads import RATE_ROUNDING
from eqlearn.games.base import Game, require_game
from eqlearn.games.finite import FiniteGame
from eqlearn.queries.empirical import EmpiricalGame

if TYPE_CHECKING:
    import pandas as pd

MAX_AGENTS = 2000

_PAIRINGS = 10
_ROUNDING = 1e-8
_METHOD = "the extremes over every equilibrium that the intervals of the pairs' results allow"


def rank(game: Game, confidence: float = 0.95, rng: Seed = None) -> "pd.DataFrame":
    """Rank the agents of a league, or the row player's actions in any constant-sum game of two players.

    An agent's rating is its expected result against the maximum-entropy equilibrium of the mean results, less
    the game's value. So the agents of that mix have 0, the rest have less, and clones move nothing.

    Parameters
    ----------
    game
        An EmpiricalGame, in which pairs may be unplayed, or a table of known results.
    confidence
        The probability with which all the intervals hold together.
    rng
        Only breaks ties among the pairings to play next. Ratings and intervals involve no random numbers.

    Returns
    -------
    DataFrame
        Indexed by agent, best first. `probability` is the agent's share of the mix, `low` and `high` bound
        its true `rating`, and `games` counts its games against others. `attrs` has the game's `value`, the
        `confidence`, how the `intervals` were made, and `next_pairings`, those that would tell most first.

    Examples
    --------
    >>> import eqlearn as eq
    >>> wins = [[0.5, 0.7, 0.9], [0.3, 0.5, 0.6], [0.1, 0.4, 0.5]]
    >>> league = eq.FiniteGame.zero_sum(wins, action_labels=[["Ash", "Birch", "Cedar"]] * 2)
    >>> eq.rank(league).rating.round(2).to_dict()
    {'Ash': 0.0, 'Birch': -0.2, 'Cedar': -0.4}
    """
    import pandas as pd

    risk, random, table = risk_of(confidence), generator(rng), ranked_table(game)
    log = cast("EmpiricalGame", table) if table.empirical else None
    results, (mix, other_mix) = even_equilibrium(table.payoffs[0], log.even if log else _even_of(table))
    value, unit = float(mix @ results @ other_mix), np.ptp(results)
    ratings = results @ other_mix - value
    ratings = np.where(ratings > -_ROUNDING * unit, 0.0, ratings)
    lows, highs, games = ratings, ratings, np.zeros(len(mix), np.int64)
    notes = {
        "value": value,
        "confidence": 1.0,
        "intervals": "exact: the results are known",
        "next_pairings": [],
    }
    if log:
        floors, ceilings = result_intervals(log, risk)
        lows, highs, contenders = rating_intervals(floors, ceilings, log.even)
        lows, highs, games = np.minimum(lows, ratings), np.maximum(highs, ratings), log.counts.sum(axis=1)
        weights = mix + contenders / max(contenders.sum(), 1)
        relevance = np.outer(_floored(weights), _floored(other_mix if log.even is None else weights))
        notes |= {
            "confidence": 1 - risk,
            "intervals": _method(log, 1 - risk),
            "next_pairings": _next_pairings(log, relevance, ceilings - floors, random),
        }
    ranking = pd.DataFrame(
        {"probability": mix, "rating": ratings, "low": lows, "high": highs, "games": games},
        pd.Index(table.action_labels[0], name="agent"),
    ).sort_values(["rating", "probability"], ascending=False, kind="stable")
    ranking.attrs.update(notes)
    return ranking


def ranked_table(game: Game) -> FiniteGame:
    """Return the table of results that `rank` goes by, after checking that there can be one."""
    require_game(game)
    if max(game.sizes) > MAX_AGENTS:
        raise InputError(f"rank is limited to {MAX_AGENTS:,} agents, and this game has {max(game.sizes):,}")
    if game.empirical:
        require_opposed(log := cast("EmpiricalGame", game))
        return log.league or log
    require_zero_sum(table := as_table(game))
    return _with_ties_shared(table)


def _with_ties_shared(table: FiniteGame) -> FiniteGame:
    """Opposite win rates that fall short of the whole, and never pass it, leave out ties."""
    rates, (rows, columns) = table.payoffs[0], table.action_labels
    if rows != columns or {*rates.diagonal()} not in ({0.5}, {50}) or rates.min() < 0:
        return table
    ties = 1 - (rates + rates.T) / (2 * rates[0, 0])
    if ties.min() < -RATE_ROUNDING or ties.max() <= RATE_ROUNDING:
        return table
    return FiniteGame.zero_sum(rates + ties * rates[0, 0], action_labels=[rows, columns])


def _even_of(table: FiniteGame) -> float | None:
    results = table.payoffs[0]
    is_league = len(results) == len(results.T) and np.ptp(results + results.T) <= 1e-12 * np.ptp(results)
    return float(results[0, 0]) if is_league else None


def _method(log: EmpiricalGame, confidence: float) -> str:
    if np.isfinite(log.observation_bounds).all():
        return f"all hold together with {100 * confidence:g}% confidence: {_METHOD} (binomial or Bernstein)"
    return (
        f"asymptotic, at {100 * confidence:g}% for all together: {_METHOD} (Student's t, from 30 games on; "
        "bounds= would cover fewer)"
    )


def _floored(weights: Floats) -> Floats:
    """Every agent's rating matters a little, even if it cannot be in the mix."""
    return weights + 0.1 / len(weights)


def _next_pairings(
    log: EmpiricalGame, relevance: Floats, widths: Floats, rng: np.random.Generator
) -> list[tuple[str, str]]:
    """Return the pairs whose interval one more game would narrow most, weighed by their part in the mix."""
    widest = 2 * np.max(widths, where=np.isfinite(widths), initial=0) or 1.0
    scores: Array = relevance * np.minimum(widths, widest) / (log.counts + 1)
    if log.even is not None:
        scores = np.triu(scores, 1)
    order = np.lexsort([rng.random(scores.size), -scores.ravel()])[: min(_PAIRINGS, np.count_nonzero(scores))]
    (rows, columns), pairs = log.action_labels, zip(*np.unravel_index(order, scores.shape), strict=True)
    return [(rows[row], columns[column]) for row, column in pairs]

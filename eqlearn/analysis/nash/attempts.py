"""Attempts at a Nash equilibrium of known payoffs, each from another start."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import count, islice

import numpy as np

from eqlearn.analysis.nash.logit import best_gains, logit_path, polished, softmax
from eqlearn.analysis.nash.pivoting import pivoted
from eqlearn.analysis.nash.replies import Replies
from eqlearn.core.arrays import Floats
from eqlearn.core.blas import one_blas_thread

QUICK_ROWS, MOST_NEWTON_ROWS = 64, 1500
"""Newton's method costs the cube of the actions. It comes first up to one limit, and ends at the other."""
_SHARPEST = 1e9
_ROUNDS, _REPLIES, _FEW_ATTEMPTS = 500, 100, 8
_ROUNDING = 1e-12

Attempt = tuple[str, Iterator[Floats]]
"""The name of a method, and the mixes that it passes through."""


def attempts(game: Replies, rng: np.random.Generator) -> Iterator[Attempt]:
    """An endless supply. The first ones start from uniform play, and so do not depend on `rng`."""
    rows = len(game.seating.owners)
    for restarts in count():
        bias = rng.standard_normal(rows) * (1 + restarts % 3) if restarts else np.zeros(rows)
        start = softmax(game.seating, bias)
        learning = "regret matching+", _matched_regrets(game, start, _ROUNDS * (1 + restarts))
        following = "logit responses", _sharpened(game, bias)
        first, second = (following, learning) if rows <= QUICK_ROWS else (learning, following)
        yield first
        if not restarts and rows > QUICK_ROWS:
            yield "best replies", _replied(game, start)
        if rows <= MOST_NEWTON_ROWS:
            if not restarts and game.seating.counts.tolist() == [1, 1]:
                yield "complementary pivots", _pivoted(game, start)
            yield second


@one_blas_thread()
def equilibrium(game: Replies, rng: np.random.Generator) -> Floats:
    """The first equilibrium of a few attempts, or else the mixes that came closest."""
    best, least = np.zeros(0), math.inf
    for _, stages in islice(attempts(game, rng), _FEW_ATTEMPTS):
        for mixes in stages:
            if (gap := _gap(game, mixes)) < least:
                best, least = mixes, gap
            if least <= _ROUNDING:
                return best
    return best


def _sharpened(game: Replies, bias: Floats) -> Iterator[Floats]:
    due = 8.0
    for sharpness, mixes in logit_path(game, bias, _SHARPEST):
        if sharpness >= due:
            due = 2 * sharpness
            yield _better(game, polished(game, mixes), mixes)
    yield _better(game, polished(game, mixes), mixes)


def _matched_regrets(game: Replies, mixes: Floats, rounds: int) -> Iterator[Floats]:
    seating, regrets, average = game.seating, np.zeros(len(mixes)), mixes.copy()
    for played in range(1, rounds + 1):
        payoffs = game.payoffs(mixes)
        latest = payoffs - seating.totals(mixes * payoffs)
        regrets = np.maximum(regrets + latest, 0)
        predicted = np.maximum(regrets + latest, 0)
        mass = seating.totals(predicted)
        mixes = np.divide(predicted, mass, out=mixes.copy(), where=mass > 0)
        average += 3 / (played + 2) * (mixes - average)
        if played == rounds or (played >= 16 and played.bit_count() == 1):
            best = _better(game, average / seating.totals(average), mixes)
            yield _better(game, polished(game, best), best) if len(mixes) <= MOST_NEWTON_ROWS else best


def _replied(game: Replies, mixes: Floats) -> Iterator[Floats]:
    """Pure play, in which a random half of the roles move to best replies. Huge payoffs do not slow it."""
    seating, rng = game.seating, np.random.default_rng(0)
    for played in range(_REPLIES):
        best = [
            np.arange(len(own)) == own.argmax() for own in np.split(game.payoffs(mixes), seating.starts[1:])
        ]
        if np.array_equal(replies := np.concatenate(best), mixes):
            break
        moves = (rng.random(len(best)) < 0.5) | (played == 0)
        mixes = np.where(moves[seating.owners], replies, mixes)
    yield mixes


def _pivoted(game: Replies, mixes: Floats) -> Iterator[Floats]:
    """With two players, the slopes at any `mixes` are their tables."""
    split, slopes = game.seating.sizes[0], game.slopes(mixes)
    tables = np.array([slopes[:split, split:], slopes[split:, :split].T])
    if strategies := pivoted(tables, np.random.default_rng(0)):
        yield np.concatenate(strategies)


def _better(game: Replies, *candidates: Floats) -> Floats:
    return min(candidates, key=partial(_gap, game))


def _gap(game: Replies, mixes: Floats) -> float:
    return float(best_gains(game.seating, game.payoffs(mixes), mixes).sum())

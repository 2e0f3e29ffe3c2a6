"""Logit responses that grow ever sharper, and Newton's method for the equilibrium at which they end.

At sharpness s, each role plays softmax(bias + s * payoffs), given the others. From s = 0 these fixed points
form a path that, in almost every game, leads to a Nash equilibrium (McKelvey and Palfrey 1995). The path may
turn back, so it is followed by its length: a step along the tangent, and Newton's method to return to it.
"""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from eqlearn.analysis.nash.replies import Replies
from eqlearn.core.arrays import Floats
from eqlearn.games.roles import Seating

_MOST_STEPS, _CORRECTIONS, _NEWTON_STEPS = 2000, 5, 12
_STRAIGHT = 0.95
"""The least cosine between successive tangents. A sharper turn may have jumped to another path."""


def softmax(seating: Seating, scores: Floats) -> Floats:
    weights = np.exp(scores - np.maximum.reduceat(scores, seating.starts)[seating.owners])
    return weights / seating.totals(weights)


def best_gains(seating: Seating, payoffs: Floats, mixes: Floats) -> Floats:
    """What a member of each role gains by its best reply."""
    best = np.maximum.reduceat(payoffs, seating.starts)
    return np.add.reduceat(mixes * (best[seating.owners] - payoffs), seating.starts)


def logit_path(game: Replies, bias: Floats, sharpest: float) -> Iterator[tuple[float, Floats]]:
    """Yield sharpness and mixes along the path, until it passes `sharpest` or is lost."""
    point, step = np.append(bias, 0), 0.5
    tangent = _unit(np.append(game.payoffs(softmax(game.seating, bias)), 1))
    yield 0, softmax(game.seating, bias)
    for _ in range(_MOST_STEPS):
        if not 0 <= point[-1] < sharpest or step < 1e-9 * (1 + point[-1]):
            return
        if tangent[-1] > 0:
            step = min(step, 1.01 * (sharpest - point[-1]) / tangent[-1] + 1e-3 * sharpest)
        found = _corrected(game, bias, point + step * tangent, tangent)
        if found is None or found[1] @ tangent < _STRAIGHT:
            step /= 3
            continue
        point, tangent, corrections = found
        step *= 2 if corrections <= 2 else 1.3 if corrections == 3 else 0.8
        yield float(point[-1]), softmax(game.seating, point[:-1])


def polished(game: Replies, mixes: Floats) -> Floats:
    """Solve for equal payoffs among the actions that look played. The result need not be an equilibrium."""
    seating, payoffs = game.seating, game.payoffs(mixes)
    shortfalls = np.maximum.reduceat(payoffs, seating.starts)[seating.owners] - payoffs
    played = (mixes > shortfalls) | (mixes == np.maximum.reduceat(mixes, seating.starts)[seating.owners])
    for _ in range(_NEWTON_STEPS):
        mixes = mixes * played / seating.totals(mixes * played)
        rows = np.flatnonzero(played)
        roles = 1.0 * (seating.owners[rows, None] == np.arange(len(seating.sizes)))
        system = np.block([[game.slopes(mixes)[np.ix_(rows, rows)], -roles], [roles.T, 0 * roles.T @ roles]])
        payoffs = game.payoffs(mixes)
        unequal = np.append((seating.totals(mixes * payoffs) - payoffs)[rows], np.zeros(len(seating.sizes)))
        if np.abs(unequal).max() < 1e-15:
            break
        moved = mixes.copy()
        moved[rows] += np.linalg.lstsq(system, unequal, rcond=1e-11)[0][: len(rows)]
        if not (seating.totals(np.maximum(moved, 0)) > 0).all():
            break
        played, mixes = moved > 0, np.maximum(moved, 0)
    return mixes / seating.totals(mixes)


def _corrected(
    game: Replies, bias: Floats, point: Floats, tangent: Floats
) -> tuple[Floats, Floats, int] | None:
    """Return to the path. Give the point (scores, then sharpness), its tangent, and the steps taken."""
    seating, size, earlier = game.seating, len(bias), math.inf
    system, sides = np.empty((size + 1, size + 1)), np.zeros((size + 1, 2))
    system[-1], sides[-1, 1] = tangent, 1
    with suppress(np.linalg.LinAlgError):
        for corrections in range(1, _CORRECTIONS + 1):
            scores, sharpness = point[:-1], point[-1]
            payoffs, weighted = game.payoffs(mixes := softmax(seating, scores)), game.slopes(mixes) * mixes
            system[:-1, :-1] = np.eye(size) - sharpness * (weighted - seating.totals(weighted) * mixes)
            system[:-1, -1], sides[:-1, 0] = -payoffs, bias + sharpness * payoffs - scores
            move, direction = np.linalg.solve(system, sides).T
            point = point + move
            # Only moves that change the mixes count, as the scores of unplayed actions grow without limit.
            change = np.abs(softmax(seating, point[:-1]) - mixes).max()
            if not change < min(0.1, 0.6 * earlier):
                return None
            if change * (1 + abs(sharpness)) < 1e-3:
                return point, _unit(direction), corrections
            earlier = change
    return None


def _unit(vector: Floats) -> Floats:
    return vector / np.linalg.norm(vector)

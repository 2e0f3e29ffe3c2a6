"""The distribution with the lowest gains in a guessed table."""

import numpy as np

from eqlearn.analysis.matrices.minimax import minimax
from eqlearn.analysis.matrices.regret_matching import PredictiveRegretMatching
from eqlearn.certificates.designs.base import TableDesign
from eqlearn.core.arrays import Floats
from eqlearn.core.blas import one_blas_thread

_ROUNDS = 100
_DUST = 0.05
"""Cells with less than this share of the usual probability are left out."""
_MOST_CELLS = 1500
_SLACK = 0.3
"""The share of a goal that an inexact solution may use up."""


def least_gains(design: TableDesign, handicaps: Floats, goals: Floats) -> Floats:
    """A probability for each cell, under which every gain plus its handicap lies far below its goal.

    Regret matching spreads it over many cells, which averages the errors of the guess. Where the goal and the
    guess are both finer than it gets, the solution is exact.
    """
    shape, blocks = design.deviations.shape, []
    for player, table in enumerate(design.means.reshape(-1, *shape)):
        deviating = np.expand_dims(np.moveaxis(table, player, 0), player + 1)
        blocks.append((deviating - table).reshape(shape[player], -1))
    gains = np.vstack(blocks) + (handicaps - goals)[:, None]
    with one_blas_thread():
        cells = np.arange(gains.shape[1])
        if len(cells) > _MOST_CELLS:  # A short first pass shows which cells are out of the question.
            (first := PredictiveRegretMatching(gains)).advance(_ROUNDS // 5)
            prices, chances = first.strategies
            cells = np.argsort(prices @ gains - 1e6 * chances, kind="stable")[:_MOST_CELLS]
        (dynamics := PredictiveRegretMatching(gains[:, cells])).advance(_ROUNDS)
        prices, chances = dynamics.strategies
        kept = np.bincount(cells, chances * (chances > _DUST * (chances @ chances)), gains.shape[1])
        play = np.asarray(kept / kept.sum())
        worst = (excess := gains @ play).argmax()
        avoidable = excess[worst] - max((prices @ gains).min(), -goals[worst])
        if avoidable > _SLACK * goals[worst]:
            design.aim(play)
            if avoidable > design.forecast().errors[worst]:
                return minimax(gains)[1]
    return play

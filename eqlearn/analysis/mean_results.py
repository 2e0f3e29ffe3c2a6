"""The equilibrium of a constant-sum table of mean results, some of which may be missing."""

import numpy as np

from eqlearn.analysis.zero_sum import solve_zero_sum
from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.errors import InputError
from eqlearn.core.spreads import unequal_totals
from eqlearn.games.base import ROUNDING
from eqlearn.games.finite import FiniteGame
from eqlearn.queries.empirical import EmpiricalGame

_SAME_DIGITS = 10


def is_opposed(game: EmpiricalGame) -> bool:
    """Whether these are observations of two players whose payoffs have a constant sum."""
    return game.players == 2 and not unequal_totals(game.observed.means.T, ROUNDING)


def require_opposed(game: EmpiricalGame) -> None:
    if not is_opposed(game):
        raise InputError(
            "the game is not zero-sum or constant-sum between two players; to go by who scored more, load it "
            "with winner= naming both columns of scores"
        )


def even_equilibrium(results: Floats, even: float | None = None) -> tuple[Floats, list[Floats]]:
    """Return `results` with its gaps filled, and each player's optimal mix with the most entropy.

    Actions with the same results count as one, and share its probability. So a clone moves nothing.

    Parameters
    ----------
    results
        The row player's, NaN where there are none.
    even
        For a league, the result of an even match.
    """
    centre = float(np.nanmean(results)) if even is None else even
    (rows, row_kinds), (columns, column_kinds) = (_distinct(table - centre) for table in (results, results.T))
    if even is not None:
        columns, column_kinds = rows, row_kinds
    distinct = _filled(results[np.ix_(rows, columns)] - centre, even is not None)
    mixes = solve_zero_sum(FiniteGame.zero_sum(distinct), max_entropy=True).strategies
    mixes = [mixes[0] if even is not None else mix for mix in mixes]
    shared = [
        (mix / np.bincount(kinds))[kinds] for mix, kinds in zip(mixes, (row_kinds, column_kinds), strict=True)
    ]
    return np.where(np.isnan(results), distinct[np.ix_(row_kinds, column_kinds)] + centre, results), shared


def _distinct(table: Floats) -> tuple[Integers, Integers]:
    """Return one row of each kind, and the kind of each row. A clone need not have met its original."""
    known = np.nan_to_num(table)
    rounded = np.round(known / (np.abs(known).max() or 1), _SAME_DIGITS) + 0.0
    _, firsts, kinds = np.unique(rounded, True, True, axis=0)
    return firsts, kinds.ravel()


def _filled(results: Floats, is_league: bool) -> Floats:
    """Guess each missing result as the row's strength less the column's, fitted by least squares."""
    seen = ~np.isnan(results)
    if seen.all():
        return results
    known = np.nan_to_num(results)
    system = np.block([[np.diag(seen.sum(axis=1)), -1.0 * seen], [-1.0 * seen.T, np.diag(seen.sum(axis=0))]])
    totals = np.append(known.sum(axis=1), -known.sum(axis=0))
    system[np.diag_indices_from(system)] += 1e-6
    strengths = np.linalg.solve(system, totals)
    guesses = np.subtract.outer(strengths[: len(results)], strengths[len(results) :])
    guesses = (guesses - guesses.T) / 2 if is_league else guesses
    return np.where(seen, results, guesses.clip(known.min(), known.max()))

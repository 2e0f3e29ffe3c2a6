"""Leagues: both seats draw on the same agents, and what one gains the other loses."""

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Floats
from eqlearn.core.checks import finite_array
from eqlearn.core.errors import InputError

_USUAL_EVENS = 0.0, 0.5, 5.0, 50.0
ROUNDING = 0.011
"""Two win rates, each rounded to whole percents, may miss their sum by a point."""
NOISE = 0.2
"""Win rates that were measured seat by seat, or that leave out ties, miss their sum by more."""


def even_result(matrix: Floats, slack: float = ROUNDING, errors: Floats | float = 0.0) -> float | None:
    """Return the result of an even match, if each is as far above it as the opposite result is below.

    `matrix` may hold NaN. Its entries may be out by `slack` times that result, and by their `errors`.
    """
    middles, room = matrix / 2 + matrix.T / 2, np.hypot(errors, np.transpose(errors)) / 2 + 0 * matrix
    known = ~np.isnan(middles)
    middles, room, largest = middles[known], room[known], np.nanmax(np.abs(matrix), initial=0)
    if not len(middles):
        return None
    low, high, is_noisy = np.nanmin(matrix), np.nanmax(matrix), np.any(errors)
    for even in _USUAL_EVENS:
        is_in_range = not even or 0 <= low <= high <= 2 * even or (slack == ROUNDING and not is_noisy)
        if is_noisy and not low <= even <= high:  # Wide errors would let any even result pass.
            continue
        tolerance = slack * even if even else ROUNDING * largest
        if (
            is_in_range
            and (np.abs(middles - even) <= tolerance + room).all()
            and (even != 5 or slack == ROUNDING)
        ):
            return even
    is_constant = np.triu(known).sum() > 2 and np.ptp(middles) <= 1e-9 * largest
    return float(middles[0]) if is_constant and not is_noisy else None


def even_of_bounds(bounds: ArrayLike | None) -> float | None:
    """Return the middle of the first player's bounds."""
    if bounds is None:
        return None
    pairs = finite_array(bounds, "bounds")
    if pairs.shape not in {(2,), (2, 2)}:
        raise InputError("bounds must be (low, high), or one such pair for each of the 2 players")
    return float(pairs.ravel()[:2].mean())


def even_of_range(results: Floats, are_rates: bool = False) -> float | None:
    """Return the even result where no opposite results show it: results in [0, 1] are win rates."""
    low, high = np.nanmin(results), np.nanmax(results)
    if low < 0:
        return 0.0
    return 0.5 if high <= 1 else 50.0 if are_rates and high <= 100 else None


def completed(matrix: Floats, even: float) -> Floats:
    """Fill in self-play, and each result whose opposite is known."""
    filled = np.where(np.isnan(matrix), 2 * even - matrix.T, matrix)
    filled[np.diag_indices_from(filled)] = np.nan_to_num(matrix.diagonal(), nan=even)
    return filled


def unknown_even() -> InputError:
    return InputError(
        "nothing shows what an even result is, which the missing results follow from; pass bounds=(0, 10) "
        "or the like, with the results of a sure loss and of a sure win"
    )


TWO_READINGS = (
    "both players have the same actions, but opposite results do not add up to a constant, so this is no "
    "league; pass symmetric=True if the second player is paid by the same table (B = A transposed), or "
    "symmetric=False if it gets the negative (zero-sum)"
)

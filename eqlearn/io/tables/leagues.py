"""Leagues: both seats draw on the same agents, and what one gains the other loses."""

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Floats
from eqlearn.core.errors import InputError
from eqlearn.core.spreads import RATE_ROUNDING
from eqlearn.games.base import checked_bounds
from eqlearn.io.observations import as_matrix
from eqlearn.io.tables.options import ambiguity
from eqlearn.queries.records import ProfileSummary

NOISE = 0.2
"""Win rates that were measured seat by seat, or that leave out ties, miss their sum by more than rounding."""

NO_LEAGUE = "both players have the same actions, but opposite results do not add up to a constant"
SYMMETRIC_OR_NOT = (
    "symmetric=True if the second player is paid by the same table (B = A transposed)",
    "symmetric=False if it gets the negative (zero-sum)",
)


def even_result(
    results: Floats,
    slack: float = RATE_ROUNDING,
    errors: Floats | float = 0.0,
    bounds: ArrayLike | None = None,
    span: tuple[float, float] | None = None,
) -> float | None:
    """Return the result of an even match, if each is as far above it as the opposite result is below.

    `results` may hold NaN. Win rates may be out by `slack` times that result, and any by their `errors`.
    If they are means, `span` has the least and the most that single games gave: those show the scale.
    """
    if np.isnan(results).all():
        return None
    middles, room = results / 2 + results.T / 2, np.hypot(errors, np.transpose(errors)) / 2
    known, low, high = ~np.isnan(middles), np.nanmin(results), np.nanmax(results)
    least, most = span or (low, high)
    if bounds is not None:
        tolerances = {even_of_bounds(bounds): slack * np.ptp(np.ravel(bounds)[:2]) / 2}
    elif not known.any():
        if least >= 0 and most > 1:
            raise unknown_scale(most)
        return 0.0 if least < 0 else 0.5
    else:  # Margins; then shares, scores out of 10 and percents. Wide errors would let any of them pass.
        tolerances = {0.0: RATE_ROUNDING * max(-low, high)} if least < 0 or not np.any(errors) else {}
        for even, tolerance in (0.5, slack / 2), (5.0, RATE_ROUNDING * 5), (50.0, slack * 50):
            if low - tolerance <= even <= high + tolerance and 0 <= least <= most <= 2 * even:
                tolerances[even] = tolerance
    for even, tolerance in tolerances.items():
        if not (np.abs(middles - even) > tolerance + room).any():
            return even
    is_constant = np.triu(known).sum() > 2 and np.ptp(middles[known]) <= 1e-9 * max(-low, high)
    return float(middles[known][0]) if is_constant and bounds is None and not np.any(errors) else None


def as_scores(least: float, most: float) -> str:
    """Return the reading as a league of results that lie between these."""
    return f"{_round_bounds(least, most)}, with the results of a sure loss and of a sure win in a league"


def unknown_scale(most: float) -> InputError:
    """Return the error for results from 0 to `most`, of which none has an opposite."""
    readings = as_scores(0, most), f"{_round_bounds(-1, most)} for margins"
    return ambiguity("nothing shows what an even result is", *readings)


def _round_bounds(least: float, most: float) -> str:
    top = 10 ** np.ceil(np.log10(min(max(-least, most, 1), 1e300)))
    return f"bounds=({-top if least < 0 else 0:g}, {top:g}) or the like"


def even_of_bounds(bounds: ArrayLike | None) -> float:
    """Return the middle of the first player's bounds."""
    return float(checked_bounds(bounds, 2)[0].mean())


def completed(matrix: Floats, even: float) -> Floats:
    """Fill in self-play, and each result whose opposite is known."""
    filled = np.where(np.isnan(matrix), 2 * even - matrix.T, matrix)
    filled[np.diag_indices_from(filled)] = np.nan_to_num(matrix.diagonal(), nan=even)
    return filled


def listed_once(summary: ProfileSummary, size: int, even: float) -> ProfileSummary:
    """Keep one of each pair's two rows, if they tell of the same games from either side."""
    counts, means = as_matrix(summary, summary.counts, size, 0), as_matrix(summary, summary.means[:, 0], size)
    twice = np.triu((counts > 0) & (counts.T > 0), 1)
    excess = (means + means.T - 2 * even)[twice] / (2 * even or np.nanmax(np.abs(means)) or 1)
    alike = (counts == counts.T)[twice]
    # Wins that leave out ties fall short of the games in every pair, as separate games would not.
    without_ties = len(excess) > 5 and alike.all() and (excess <= RATE_ROUNDING).all()
    if not (without_ties or 2 * np.count_nonzero(alike & (np.abs(excess) <= RATE_ROUNDING)) > len(excess)):
        return summary
    first, second = summary.profiles.T
    both = (twice | twice.T)[first, second]
    means = np.where(both, (means - means.T)[first, second] / 2 + even, summary.means[:, 0])
    scatter = np.where(both & without_ties, np.nan, summary.scatter[:, 0])
    return summary._replace(means=means[:, None], scatter=scatter[:, None]).select(~both | (first < second))

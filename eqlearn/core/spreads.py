"""Sizes of payoffs, and the test for a constant sum, which a huge penalty or prize does not distort."""

import numpy as np

from eqlearn.core.arrays import Floats

OUTLIER = 100
"""A change of payoff that is this many usual differences is a penalty or a prize."""
RATE_ROUNDING = 0.011
"""Two win rates, each rounded to whole percents, may miss their sum by a point."""

_PLACES = np.arange(255) * 0.6180339887498949 % 1
"""Where to sample an array. A fixed stride could fall in step with an axis."""
_COMPARED = 32
_LAST_BITS, _LAST_DIGITS, _SINGLE_PRECISION = 1e-15, 1e-13, 2e-7
_STEEP = 6
"""Among tails, halving the rank of a difference divides it by more than this. Elsewhere, by about 2."""
_MANY_SCALES = 4
"""Rounding, near ties and a penalty account for three leaps between differences. Tails have more."""
_VANISHED, _LARGEST_PENALTY = 1e-40, 1e20
_WIDE_VOID = 1e-5
_LEAST_VOID = 12
"""In octaves."""


def sample_of(values: Floats) -> Floats:
    """Return a few hundred entries, from all over the array."""
    flat = values.ravel()
    return flat[(_PLACES * len(flat)).astype(np.int64)] if len(flat) > len(_PLACES) else flat


def usual_difference(payoffs: Floats) -> float:
    """Return the lower quartile of the differences between distinct payoffs, or 0 if all are equal.

    However many payoffs carry one penalty, at least half of the pairs have it on both sides or on neither.
    Payoffs that fade away, as a kernel's do, have no usual difference. A quarter of their peak stands in.
    """
    return _usual(payoffs)[1]


def peak_over_tails(payoffs: Floats) -> float:
    """Return how far payoffs reach from their median if most of them fade away, or else 0."""
    ranked = _differences(_distinct_halves(payoffs))
    return _peak(payoffs, ranked) if len(ranked) and _majority(payoffs, ranked) is None else 0.0


def _usual(payoffs: Floats) -> tuple[float, float]:
    """Return a usual payoff, and the usual difference."""
    halves = _distinct_halves(payoffs)
    if not len(ranked := _differences(halves)):
        return 0.0, 0.0
    if (majority := _majority(payoffs, ranked)) is None:
        usual = max(2 * _quartile(ranked), _peak(payoffs, ranked) / 4)
    else:
        halves, usual = majority, 2 * _quartile(_differences(majority))
    return 2 * float(halves[len(halves) // 2]), usual


def _majority(payoffs: Floats, ranked: Floats) -> Floats | None:
    """Return the distinct halves of most payoffs, if those are evenly spread and a void sets them apart.

    They may take so few values that outliers of mixed sizes outnumber those, and would pass for tails.
    """
    if ranked[-1] / OUTLIER**2 < ranked[0]:
        return None
    sample = sample_of(payoffs)
    distances = np.abs(sample / 2 - np.median(sample / 2))
    if not distances.any():
        return None
    typical = np.median(distances) or np.median(distances[distances > 0])
    near = distances / OUTLIER <= typical
    if not _LAST_DIGITS < typical / distances[~near].min(initial=np.inf) < _WIDE_VOID:
        return None
    halves = _distinct_halves(sample[near])
    return (
        halves
        if len(halves) > 2 and _quartile(_differences(halves)) > max(typical, np.ptp(halves) / 4) / _STEEP
        else None
    )


def _peak(payoffs: Floats, ranked: Floats) -> float:
    """Return `peak_over_tails`, given the `ranked` half differences.

    Tails thin out away from their peak. A penalty lies beyond a void far wider than the one before, and is
    left out.
    """
    quartile, eighth, sixteenth = (float(ranked[(len(ranked) - 1) // share]) for share in (4, 8, 16))
    if not (
        (quartile / _STEEP > eighth > _STEEP * sixteenth)
        or np.count_nonzero(ranked[1:] / OUTLIER > ranked[:-1]) >= _MANY_SCALES
        or (quartile < _VANISHED and quartile < _VANISHED * np.abs(payoffs).max())
    ):
        return 0.0
    halves = np.abs(payoffs / 2 - np.median(sample_of(payoffs) / 2))
    octaves = np.unique(np.frexp(halves[halves >= max(quartile, halves.max() / _LARGEST_PENALTY)])[1])
    voids = np.diff(octaves)
    edges = octaves[1:-1][voids[1:] > np.maximum(2 * voids[:-1], _LEAST_VOID)]
    return 2 * float((halves[halves < 2.0 ** edges[-1]] if len(edges) else halves).max())


def usual_spread(payoffs: Floats) -> float:
    """Return the highest payoff less the lowest, without those that lie far from the rest."""
    centre, usual = _usual(payoffs)
    if not (reach := OUTLIER * usual):
        return 0.0
    near = payoffs[(payoffs >= centre - reach) & (payoffs <= centre + reach)]
    return max(float(near.max(initial=centre)) - float(near.min(initial=centre)), usual)


def has_outliers(payoffs: Floats) -> bool:
    """Say whether some of `payoffs[row, player]` are so far out that a player's others look equal."""
    return any(np.ptp(column) > OUTLIER**2 * usual_spread(column) for column in payoffs.T)


def unequal_totals(payoffs: Floats, rounding: float = _LAST_BITS) -> tuple[int, int] | None:
    """Find a profile of `payoffs[player, profile]` with a low total and one with a high, unless all agree.

    Each total may be out by a share `rounding` of its own payoffs, and by single precision of the usual ones,
    in which win rates are often stored. So a huge payoff excuses nothing at other profiles.
    """
    weights = np.full(len(payoffs), 1 / len(payoffs))
    means = weights @ payoffs  # Totals could overflow.
    if not len(means) or not np.ptp(means):
        return None
    single = _SINGLE_PRECISION * min(map(usual_spread, payoffs)) / len(payoffs)
    errors = rounding * weights @ np.abs(payoffs) + single
    low, high = int((means + errors).argmin()), int((means - errors).argmax())
    return (low, high) if means[high] - means[low] > errors[high] + errors[low] else None


def _quartile(ranked: Floats) -> float:
    return float(ranked[(len(ranked) - 1) // 4])


def _differences(halves: Floats) -> Floats:
    """Return those between distinct values, in order."""
    differences = np.subtract.outer(halves, halves)
    return np.sort(differences[differences > 0])


def _distinct_halves(payoffs: Floats) -> Floats:
    """Return a few payoffs of evenly spaced ranks, in order. They are halved, so no difference overflows."""
    values = np.sort(sample_of(payoffs))
    if len(values) and values[0] == values[-1]:
        values = np.unique(payoffs)
    values = values[np.diff(values / 2, prepend=-np.inf) > _LAST_BITS * np.abs(values)]
    return values[:: -(-len(values) // _COMPARED) or 1] / 2

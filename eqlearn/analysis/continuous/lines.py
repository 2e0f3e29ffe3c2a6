"""The peak of a concave function on a line. It takes no derivative, and no step that must suit a scale."""

import math
from bisect import bisect
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eqlearn.core.arrays import Floats

_GOLDEN = (3 - math.sqrt(5)) / 2
_MOST_STEPS = 160
LINE_COST = _MOST_STEPS + 4
"""The most values that a search takes, with one for its start."""


class LineValues(NamedTuple):
    """The values of a concave function at rising places, from one end of an interval to the other."""

    places: Floats
    values: Floats

    @property
    def best(self) -> tuple[float, float]:
        """The best place, and its value."""
        return float(self.places[self.values.argmax()]), float(self.values.max())

    def ceiling(self, errors: Floats | float = 0.0) -> float:
        """Bound the function, if each value is within its error. It lies below its secants, extended."""
        highs, widths = self.values + errors, np.diff(self.places)
        distances = np.subtract.outer(self.places, self.places)
        with np.errstate(all="ignore"):
            rises = np.subtract.outer(highs, self.values - errors) / np.abs(distances)
            onward, backward = (
                np.fmin.reduce(rises, axis=1, where=side, initial=np.inf).clip(0)
                for side in (distances > 0, distances < 0)
            )
            bounds = np.fmin(highs[:-1] + onward[:-1] * widths, highs[1:] + backward[1:] * widths)
        return float(np.fmax.reduce(bounds, initial=highs.max()))


def search_line(
    function: Callable[[float], float], low: float, high: float, tolerance: Callable[[float], float]
) -> LineValues:
    """Take golden sections until the ceiling is within `tolerance(best value)`, or no float lies between."""
    places = sorted({low, low + _GOLDEN * (high - low), high})
    values = list(map(function, places))
    for _ in range(_MOST_STEPS):
        best = values.index(value := max(values))
        beside, near = places[max(best - 1, 0) : best + 2], slice(max(best - 2, 0), best + 3)
        place = places[best] + _GOLDEN * max((other - places[best] for other in beside), key=abs)
        if place in beside or LineValues(
            *np.array([places[near], values[near]])
        ).ceiling() <= value + tolerance(value):
            break
        index = bisect(places, place)
        places.insert(index, place)
        values.insert(index, function(place))
    return LineValues(np.array(places), np.array(values))

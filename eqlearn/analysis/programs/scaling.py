"""Units in which a solver's absolute tolerances mean something."""

import numpy as np

from eqlearn.core.arrays import Floats

_PLACES = np.arange(255) * 0.6180339887498949 % 1
"""Where to sample an array. A fixed stride could fall in step with an axis."""
_OUTLIER = 1000
"""An entry this many times the median does not set the unit: it would hide all the others."""
_WIDEST = 1e13


def _sample(values: Floats) -> Floats:
    flat = values.ravel()
    return flat[(_PLACES * len(flat)).astype(np.int64)] if len(flat) > len(_PLACES) else flat


def rounding(payoffs: Floats, spread: float) -> float:
    """A difference this small is in the last bits of a usual payoff, and nothing beside their `spread`."""
    sizes = np.abs(_sample(payoffs))
    return min(1e-15 * middle(sizes[sizes > 0]), 1e-12 * spread)


def middle(values: Floats) -> float:
    """The lower median of a sample of `values`, or 0 if there are none."""
    flat = _sample(values)
    return float(np.sort(flat)[(len(flat) - 1) // 2]) if len(flat) else 0.0


def half_deviation(values: Floats) -> float:
    """Half the median distance of a sample of `values` from its median. Halves cannot overflow."""
    halves = _sample(values) / 2
    return middle(np.abs(halves - middle(halves)))


def largest(values: Floats) -> float:
    return max(float(values.max()), -float(values.min()))


def unit(centred: Floats, coarse: bool = False) -> float:
    """The size of the largest entry or, if that is an outlier and `coarse` is not set, of a usual one."""
    most = largest(centred)
    if coarse or not most:
        return most or 1.0
    usual = middle(np.abs(_sample(centred[centred != 0])))
    return most if most / _OUTLIER <= usual else max(usual, most / _WIDEST)


def normalised(values: Floats, coarse: bool = False) -> Floats:
    """A positive affine image of `values`, centred on 0 and in its own `unit`."""
    centred = values - middle(values)
    centred /= unit(centred, coarse)
    return centred

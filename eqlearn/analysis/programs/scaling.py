"""Units in which a solver's absolute tolerances mean something."""

import numpy as np

from eqlearn.core.arrays import Floats
from eqlearn.core.spreads import peak_over_tails, sample_of

_OUTLIER = 1000
"""An entry this many times the median does not set the unit: it would hide all the others."""
_WIDEST = 1e13


def rounding(payoffs: Floats, spread: float) -> float:
    """A difference this small is in the last bits of a usual payoff, and nothing beside their `spread`."""
    sizes = np.abs(sample_of(payoffs))
    return min(1e-15 * middle(sizes[sizes > 0]), 1e-12 * spread)


def middle(values: Floats) -> float:
    """The median of a sample of `values`, or 0 if there are none. Of two, it is the one nearer 0."""
    ranked = np.sort(sample_of(values))
    return (
        min(ranked.item((len(ranked) - 1) // 2), ranked.item(len(ranked) // 2), key=abs)
        if len(ranked)
        else 0.0
    )


def largest(values: Floats) -> float:
    return max(float(values.max()), -float(values.min()))


def unit(centred: Floats, coarse: bool = False) -> float:
    """The size of the largest entry or, if that is an outlier and `coarse` is not set, of a usual one.

    A peak over tails is no outlier.
    """
    most = largest(centred)
    if coarse or not most:
        return most or 1.0
    usual = middle(np.abs(sample_of(centred[centred != 0])))
    return most if most / _OUTLIER <= usual else max(usual, peak_over_tails(centred), most / _WIDEST)


def normalised(values: Floats, coarse: bool = False) -> Floats:
    """A positive affine image of `values`, centred on 0 and in its own `unit`."""
    centred = values - middle(values)
    centred /= unit(centred, coarse)
    return centred

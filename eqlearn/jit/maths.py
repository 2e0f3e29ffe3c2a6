"""Arithmetic for kernels, in forms that vectorise over lanes."""

import math

import numpy as np

from eqlearn.core.arrays import Floats
from eqlearn.jit.marks import Lanes, kernel

_LN2 = math.log(2)
_LOG2_E = 1 / _LN2
# ln 2 in two parts. The first has trailing zeros, so that its product with an exponent is exact.
_LN2_HIGH = round(math.log(2) * 2**32) / 2**32
_LN2_LOW = -4.2009150726810846e-11
# Adding this rounds to an integer, and leaves that integer plus the exponent bias in the lowest bits.
_ROUNDER = 1.5 * 2**52 + 1023
_ONE_BITS, _ROOT_HALF_BITS, _TWO_TO_52_BITS = np.array([1, math.sqrt(0.5), 2.0**52]).view(np.uint64)
_FRACTION_BITS = np.uint64(2**52 - 1)


@kernel
def decay(x: float) -> float:
    """exp(-x) for x >= 0, to a relative 1e-14, and never below exp(-700). `math.exp` does not vectorise."""
    x = x if x < 700.0 else 700.0
    rounded = _ROUNDER - x * _LOG2_E
    exponent = rounded - _ROUNDER
    r = -x - exponent * _LN2_HIGH - exponent * _LN2_LOW
    square = r * r
    fourth = square * square
    # The Taylor series in three independent pieces, which a single lane evaluates side by side.
    low = 1 + r + square * (1 / 2 + r * (1 / 6))
    middle = 1 / 24 + r * (1 / 120) + square * (1 / 720 + r * (1 / 5040))
    high = 1 / 40320 + r * (1 / 362880) + square * (1 / 3628800 + r * (1 / 39916800))
    power_of_two = np.uint64(np.float64(rounded).view(np.uint64) << np.uint64(52)).view(np.float64)
    return (low + fourth * (middle + fourth * high)) * power_of_two


@kernel
def decay_all(lanes: Lanes, values: Floats, out: Floats) -> None:
    """Write exp(-values), by a short series if all are small, as they are in most rounds of a long run."""
    large = 0
    for lane in lanes:
        large += values[lane] > 1 / 32
    if large:
        for lane in lanes:
            out[lane] = decay(values[lane])
    else:
        for lane in lanes:
            x = values[lane]
            square = x * x
            tail = 1 / 24 - x * (1 / 120) + square * (1 / 720)
            out[lane] = 1 - x + square * (1 / 2 - x * (1 / 6)) + square * square * tail


@kernel
def keep_least(least: Floats, lane: int, value: float) -> None:
    """Lower `least[lane]` to `value`. Adding zero averts a masked store, which is slow on AMD processors."""
    least[lane] = min(least[lane], value) + 0.0


@kernel
def logarithm(x: float) -> float:
    """ln x for a positive, finite, normal x, to a relative 1e-14. `math.log` does not vectorise."""
    # Split x into 2^exponent times a mantissa between sqrt(1/2) and sqrt(2).
    bits = np.uint64(np.float64(x).view(np.uint64) + (_ONE_BITS - _ROOT_HALF_BITS))
    exponent = np.uint64(bits >> np.uint64(52) | _TWO_TO_52_BITS).view(np.float64) - (2.0**52 + 1023)
    mantissa = np.uint64((bits & _FRACTION_BITS) + _ROOT_HALF_BITS).view(np.float64)
    # ln(mantissa) = 2 artanh(r), by its Taylor series.
    r = (mantissa - 1) / (mantissa + 1)
    square = r * r
    fourth = square * square
    low = 2 + square * (2 / 3) + fourth * (2 / 5 + square * (2 / 7))
    high = 2 / 9 + square * (2 / 11) + fourth * (2 / 13 + square * (2 / 15) + fourth * (2 / 17))
    return exponent * _LN2 + r * (low + fourth * fourth * high)

"""Arithmetic for kernels, in forms that vectorise over lanes."""

import math

import numpy as np

from eqlearn.jit.marks import kernel

_LOG2_E = 1 / math.log(2)
# ln 2 in two parts. The first has trailing zeros, so that its product with an exponent is exact.
_LN2_HIGH = round(math.log(2) * 2**32) / 2**32
_LN2_LOW = -4.2009150726810846e-11
# Adding this rounds to an integer, and leaves that integer plus the exponent bias in the lowest bits.
_ROUNDER = 1.5 * 2**52 + 1023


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

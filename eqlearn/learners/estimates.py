"""Importance-weighted estimates of each action's loss, for learners that add them up unscaled."""

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.jit import Lanes, kernel, no_simd

ARM, WEIGHT = range(2)  # note
NOTE_SIZE = 2


@kernel
def note_draw(lanes: Lanes, arms: Array, chances: Floats, bias: float, action: Array, note: Floats) -> None:
    """Play `arms`, and note that their losses are to be divided by `chances + bias`."""
    for lane in lanes:
        note[ARM, lane] = action[0, lane] = arms[lane]
        note[WEIGHT, lane] = 1 / (chances[lane] + bias)


@kernel
def add_estimate(lanes: Lanes, note: Floats, loss: Floats, sums: Floats) -> None:
    for lane in lanes:
        no_simd()
        sums[np.uint32(note[ARM, lane]), lane] += note[WEIGHT, lane] * loss[0, lane]

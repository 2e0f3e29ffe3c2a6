"""Importance-weighted estimates of each action's loss."""

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.jit import Lanes, kernel, no_simd, scratch
from eqlearn.jit.streams import Streams
from eqlearn.learners.samplers import WeightedSampler

ARM, WEIGHT = range(2)  # note
NOTE_SIZE = 2


@kernel
def draw_and_note(
    lanes: Lanes,
    sampler: WeightedSampler,
    rng: Streams,
    step: float,
    bias: float,
    action: Array,
    note: Floats,
) -> None:
    """Draw an action, and note that its loss is to be multiplied by `step / (its probability + bias)`."""
    weights, totals = scratch(lanes, np.float64), scratch(lanes, np.float64)
    sampler.draw(lanes, rng, note[ARM], weights, totals)
    for lane in lanes:
        action[0, lane] = np.int32(note[ARM, lane])
        note[WEIGHT, lane] = step * totals[lane] / (weights[lane] + bias * totals[lane])


@kernel
def add_estimate(lanes: Lanes, note: Floats, loss: Floats, sums: Floats) -> None:
    for lane in lanes:
        no_simd()
        sums[np.uint32(note[ARM, lane]), lane] += note[WEIGHT, lane] * loss[0, lane]

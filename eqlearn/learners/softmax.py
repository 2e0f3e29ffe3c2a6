"""Exponential weights for learners that change all of them in every round."""

from typing import NamedTuple

import numpy as np

from eqlearn.core.arrays import Floats, aligned_zeros
from eqlearn.jit import Lanes, compiled, kernel, scratch
from eqlearn.jit.maths import decay, keep_least
from eqlearn.learners.samplers import RowSampler, row_sampler


@kernel
def find_least(lanes: Lanes, values: Floats, least: Floats) -> None:
    """Write the smallest of `values[:, lane]` to `least[lane]`."""
    for lane in lanes:
        least[lane] = values[0, lane]
    for arm in range(1, len(values)):
        for lane in lanes:
            keep_least(least, lane, values[arm, lane])


@compiled
class Softmax(NamedTuple):
    sums: Floats  # [action, lane]
    sampler: RowSampler

    def weigh(self, lanes: Lanes, step: float) -> None:
        """Give the sampler weights in proportion to exp(-step * sums)."""
        sums, weights, least = self.sums, self.sampler.weights, scratch(lanes, np.float64)
        find_least(lanes, sums, least)
        for arm in range(len(sums)):
            for lane in lanes:
                weights[arm, lane] = decay(step * (sums[arm, lane] - least[lane]))


def uniform_softmax(actions: int, lanes: int) -> Softmax:
    return Softmax(aligned_zeros((actions, lanes)), row_sampler(actions, lanes))

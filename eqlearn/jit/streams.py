"""Random numbers for kernels: xoroshiro128+ (Blackman and Vigna 2021), one stream for each lane."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqlearn.core.arrays import lengthened
from eqlearn.jit.marks import compiled

_TOP_BITS = np.uint64(2**64 - 2**11)


@compiled
class Streams(NamedTuple):
    first: NDArray[np.uint64]  # [lane]
    second: NDArray[np.uint64]  # [lane]

    def uniform(self, lane: int) -> float:
        """The lane's next number in [0, 1)."""
        first, second = self.first[lane], self.second[lane]
        mixed = first ^ second
        self.first[lane] = (first << np.uint64(24) | first >> np.uint64(40)) ^ mixed ^ mixed << np.uint64(16)
        self.second[lane] = mixed << np.uint64(37) | mixed >> np.uint64(27)
        # The top 53 bits, left in place: without AVX-512, only an unsigned word converts in vectors.
        return float((first + second) & _TOP_BITS) * 2.0**-64

    def log_gamma(self, lane: int, shape: float) -> float:
        """The log of a Gamma variate (Marsaglia and Tsang 2000), which a small shape cannot underflow."""
        shrinkage = 0.0
        if shape < 1:
            shrinkage, shape = math.log(1 - self.uniform(lane)) / shape, shape + 1
        centre = shape - 1 / 3
        while True:
            radius = math.sqrt(-2 * math.log(1 - self.uniform(lane)))
            normal = radius * math.cos(2 * math.pi * self.uniform(lane))
            root = 1 + normal / math.sqrt(9 * centre)
            if root > 0:
                cube, chance = root * root * root, 1 - self.uniform(lane)
                squeezed = chance < 1 - 0.0331 * normal**4
                if squeezed or math.log(chance) < normal**2 / 2 + centre * (1 - cube + math.log(cube)):
                    return math.log(centre * cube) + shrinkage


def draw_seeds(rng: np.random.Generator, *shape: int) -> NDArray[np.uint64]:
    """Starting states, of shape (*shape, 2)."""
    return rng.integers(0, 2**64, (*shape, 2), np.uint64)


def streams(seeds: NDArray[np.uint64]) -> Streams:
    """One stream for each row of `seeds`."""
    return Streams(*(lengthened(words, len(words)) for words in seeds.T))

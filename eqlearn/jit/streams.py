"""Random numbers for kernels: xoroshiro128+ (Blackman and Vigna 2021), one stream for each lane."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqlearn.jit.marks import compiled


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
        return float(np.int64((first + second) >> np.uint64(11))) * 2.0**-53


def draw_seeds(rng: np.random.Generator, *shape: int) -> NDArray[np.uint64]:
    """Starting states, of shape (*shape, 2)."""
    return rng.integers(0, 2**64, (*shape, 2), np.uint64)


def streams(seeds: NDArray[np.uint64]) -> Streams:
    """One stream for each row of `seeds`."""
    return Streams(seeds[:, 0].copy(), seeds[:, 1].copy())

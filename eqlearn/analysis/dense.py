"""Between distributions and the flat vectors that programs use, with no more copies than it takes."""

from typing import Any

import numpy as np

from eqlearn.core.arrays import Floats
from eqlearn.distributions import JointDistribution, as_distribution, probabilities


def as_vector(distribution: Any, shape: tuple[int, ...]) -> Floats:
    if not isinstance(distribution, JointDistribution):
        dense = probabilities(distribution, "a distribution")
        if dense.shape == shape:
            return dense.ravel()
    return as_distribution(distribution, shape).to_dense().ravel()


def from_vector(p: Floats, shape: tuple[int, ...]) -> JointDistribution:
    """With full support the profiles are as large as the payoff table, so they start as small integers."""
    used = (p > 0).reshape(shape)
    profiles = np.empty((np.count_nonzero(used), len(shape)), np.min_scalar_type(max(shape)))
    for player, own in enumerate(np.indices(shape, profiles.dtype, sparse=True)):
        profiles[:, player] = np.broadcast_to(own, shape)[used]
    return JointDistribution(profiles, p[used.ravel()], shape)

"""A guess at a noisy payoff: a concave quadratic, and the growth of noise with distance. No bound uses it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eqlearn.core.arrays import Floats
from eqlearn.sets import ConvexSet

MOST_COUPLED_AXES = 3

_MISFIT = 0.8
"""The share of a difference in payoffs that a quadratic is expected to miss, over a distance of 1."""
_CLIMBING_STEPS = 40


class Readings(NamedTuple):
    """Differences: the first is the gain of `positions[0]`, and the rest are measured from there."""

    positions: Floats
    counts: Floats
    means: Floats
    variances: Floats


class PayoffFit:
    """The gain of each position over the play, fitted to all `readings`, of which the last are the nearest.

    Parameters
    ----------
    home
        The player's position, if the play is one profile. It gains nothing there.

    Attributes
    ----------
    peak, gain, error
        The best position, and its gain with a standard error.
    """

    def __init__(self, region: ConvexSet, readings: Sequence[Readings], home: Floats | None) -> None:
        self._region, self._home, self._origin = region, home, readings[-1].positions[0]
        axes = len(self._origin)
        self._pairs = np.triu_indices(axes) if axes <= MOST_COUPLED_AXES else np.diag_indices(axes)
        self._fit_noise(readings[-2:])
        rows, means, weights = map(np.concatenate, zip(*map(self._equations, readings), strict=True))
        if home is not None:
            rows, means = np.vstack([rows, self._features(home[None])]), np.append(means, 0)
            weights = np.append(weights, 10 * weights.max())
        inverse = np.linalg.pinv(rows * weights[:, None], 1e-10)
        terms = inverse @ (means * weights)
        hessian = np.zeros((axes, axes))
        hessian[self._pairs] = terms[axes + 1 :]
        spectrum, directions = np.linalg.eigh(-hessian - hessian.T)
        self.curvature = directions * np.maximum(spectrum, 0) @ directions.T
        self._level, self._slopes = terms[0], terms[1 : axes + 1]
        self.peak = self._climb(np.abs(readings[-1].positions - self._origin).max())
        self.gain = max(float(self.gains(self.peak[None])[0]), -np.inf if home is None else 0)
        self.error = float(np.linalg.norm(self._features(self.peak[None]) @ inverse))

    def gains(self, positions: Floats) -> Floats:
        offsets = positions - self._origin
        return np.asarray(
            self._level + offsets @ self._slopes - (offsets @ self.curvature * offsets).sum(axis=1) / 2
        )

    def covariances(self, positions: Floats) -> Floats:
        """Of the gains at `positions`, in one draw."""
        distances = np.linalg.norm(positions[:, None] - positions, axis=2)
        apart = self._noise * distances**self._power * (distances > 0)
        shared = self._play_noise if self._home is None else self._noise_between(positions[0], self._home)
        return np.asarray(shared + (apart[0] + apart[0][:, None] - apart) / 2)

    def _noise_between(self, first: Floats, second: Floats) -> float:
        distance = float(np.linalg.norm(first - second))
        return float(self._noise * distance**self._power) if distance > 1e-12 else 0.0

    def _fit_noise(self, readings: Sequence[Readings]) -> None:
        """The variance of a difference is `_noise` times the distance to the `_power`."""
        distances = np.concatenate(
            [np.linalg.norm(some.positions[1:] - some.positions[0], axis=1) for some in readings]
        )
        variances = np.concatenate([some.variances[1:] for some in readings])
        near = distances <= np.median(distances)
        self._power = 1.0
        if (
            variances[near].any()
            and variances[~near].any()
            and distances[~near].mean() > 1.5 * distances[near].mean()
        ):
            rises = [np.log(values[~near].mean() / values[near].mean()) for values in (variances, distances)]
            self._power = float(np.clip(rises[0] / rises[1], 0, 2))
        self._noise = variances[near].mean() / (distances[near] ** self._power).mean()
        self._play_noise = readings[-1].variances[0]

    def _features(self, positions: Floats) -> Floats:
        offsets = positions - self._origin
        products = offsets[:, self._pairs[0]] * offsets[:, self._pairs[1]]
        return np.column_stack([np.ones(len(offsets)), offsets, products])

    def _equations(self, readings: Readings) -> tuple[Floats, Floats, Floats]:
        """Features, what they should give, and weights. Far positions, and old centres, count for less."""
        rows = self._features(readings.positions)
        rows[1:] -= rows[0]
        distances = np.linalg.norm(readings.positions - readings.positions[0], axis=1)
        modelled = self._noise * distances**self._power * (distances > 0)
        squared_errors = np.maximum(readings.variances, modelled) / readings.counts
        drops = np.abs(readings.means[1:]) + np.sqrt(squared_errors[1:])
        steepness = drops.sum() / (distances**2).sum()
        offset = np.linalg.norm(readings.positions[0] - self._origin)
        misfits = _MISFIT * (distances + offset) * (np.append(0, drops) + steepness * offset**2)
        floor = 1e-5 * np.median(drops) + 1e-150
        return rows, readings.means, 1 / np.sqrt(squared_errors + misfits**2 + floor**2)

    def _climb(self, seen: float) -> Floats:
        """Projected steps with momentum, no further than a few times as far as the readings reach."""
        steepest = (
            np.linalg.eigvalsh(self.curvature).max() + np.abs(self._slopes).max() / (50 * seen) + 1e-300
        )
        position = ahead = self._origin
        for step in range(_CLIMBING_STEPS if len(position) > 1 else 1):
            moved = ahead - self._origin + (self._slopes - self.curvature @ (ahead - self._origin)) / steepest
            moved = self._region.nearest(self._origin + moved.clip(-3 * seen, 3 * seen))
            position, ahead = moved, moved + step / (step + 3) * (moved - position)
        return np.asarray(position)

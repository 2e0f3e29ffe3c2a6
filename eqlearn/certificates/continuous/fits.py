"""A guess at a noisy payoff: a concave quadratic, and the growth of noise with distance. No bound uses it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eqlearn.core.arrays import Floats
from eqlearn.sets import ConvexSet

MOST_COUPLED_AXES = 3

_MISFIT = 0.8
"""The share of a difference in payoffs that a quadratic is expected to miss, over a distance of 1."""
_UNSHARED = 0.05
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
        rows, means = map(np.concatenate, zip(*map(self._equations, readings), strict=True))
        if home is not None:
            weight = 10 * np.abs(rows[:, 0]).max()
            rows, means = np.vstack([rows, weight * self._features(home[None])]), np.append(means, 0)
        scales = np.linalg.norm(rows, axis=0) + 1e-300
        inverse = np.linalg.pinv(rows / scales, 1e-10) / scales[:, None]
        terms = inverse @ means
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

    def slopes_at(self, position: Floats) -> Floats:
        return np.asarray(self._slopes - self.curvature @ (position - self._origin))

    def covariances(self, positions: Floats) -> Floats:
        """Of the gains at `positions`, in one draw."""
        shared = self._play_noise if self._home is None else self._noise_between(positions[0], self._home)
        return shared + self._covariances_from_first(positions)

    def _covariances_from_first(self, positions: Floats) -> Floats:
        distances = np.linalg.norm(positions[:, None] - positions, axis=2)
        apart = self._noise * distances**self._power * (distances > 0)
        return np.asarray((apart[0] + apart[0][:, None] - apart) / 2)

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

    def _equations(self, readings: Readings) -> tuple[Floats, Floats]:
        """Features and what they should give, with errors made alike. Far positions count for less."""
        rows, counts = self._features(readings.positions), readings.counts
        rows[1:] -= rows[0]
        distances = np.linalg.norm(readings.positions - readings.positions[0], axis=1)
        covariances = self._covariances_from_first(readings.positions) / np.maximum(counts, counts[:, None])
        modelled = covariances.diagonal()
        unshared = np.maximum(readings.variances / counts - modelled, _UNSHARED * modelled)
        drops = np.abs(readings.means[1:]) + np.sqrt(modelled[1:])
        offset = np.linalg.norm(readings.positions[0] - self._origin)
        moved = drops.sum() / (distances**2).sum() * offset**2
        misfits = _MISFIT * (distances + offset) * (np.append(0, drops) + moved)
        floor = 1e-4 * np.median(drops) + 1e-100
        root = np.linalg.cholesky(covariances + np.diag(unshared + misfits**2 + floor**2))
        whitened = np.asarray(np.linalg.solve(root, np.column_stack([rows, readings.means])), np.float64)
        return whitened[:, :-1], whitened[:, -1]

    def _climb(self, seen: float) -> Floats:
        """Projected steps with momentum, no further than a few times as far as the readings reach."""
        steepest = (
            np.linalg.eigvalsh(self.curvature).max() + np.abs(self._slopes).max() / (50 * seen) + 1e-300
        )
        position = ahead = self._origin
        for step in range(_CLIMBING_STEPS if len(position) > 1 else 1):
            moved = ahead - self._origin + self.slopes_at(ahead) / steepest
            moved = self._region.nearest(self._origin + moved.clip(-3 * seen, 3 * seen))
            position, ahead = moved, moved + step / (step + 3) * (moved - position)
        return np.asarray(position)

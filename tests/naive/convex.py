"""Learners on convex sets. They take a set's frame as data, and find projections by trying every face."""

import itertools
import math

import numpy as np


def project(faces, y):
    """Onto faces @ y <= 1, or onto the unit ball."""
    if faces is None:
        return y / max(np.linalg.norm(y), 1)
    if (faces @ y <= 1).all():
        return y
    candidates = [
        y - np.linalg.pinv(faces[list(active)]) @ (faces[list(active)] @ y - 1)
        for count in range(1, len(y) + 1)
        for active in itertools.combinations(range(len(faces)), count)
    ]
    return min((z for z in candidates if (faces @ z <= 1 + 1e-11).all()), key=lambda z: np.linalg.norm(z - y))


def direction(dimension, stream):
    normals = []
    while len(normals) < dimension:
        length, angle = math.sqrt(-2 * math.log(1 - stream.uniform())), 2 * math.pi * (stream.uniform() - 0.5)
        normals += [length * math.cos(angle), length * math.sin(angle)]
    return np.array(normals[:dimension]) / np.linalg.norm(normals[:dimension])


class OnASet:
    def __init__(self, region, baseline=False):
        self.region, self.n, self.x = region, region.dimension, np.zeros(region.dimension)
        self.baseline, self.mean, self.played = baseline, None, {}

    def point(self, y):
        return self.region.center + self.region.basis @ y

    def residual(self, loss):
        if not self.baseline:
            return loss
        before = loss if self.mean is None else self.mean
        self.mean = 0.75 * before + 0.25 * loss
        return loss - before


class Fkm(OnASet):
    def __init__(self, region, step, delta, baseline=False):
        super().__init__(region, baseline)
        self.step, self.delta = step, delta

    def act(self, t, stream):
        self.played[t] = direction(self.n, stream)
        return self.point(self.x + self.delta * self.played[t])

    def update(self, s, loss):
        moved = self.x - self.step(s) * self.n / self.delta * self.residual(loss) * self.played[s]
        self.x = (1 - self.delta) * project(self.region.faces, moved / (1 - self.delta))


class AdaptiveFkm(OnASet):
    """The default, under a delay of 1."""

    def __init__(self, region):
        super().__init__(region, baseline=True)
        self.losses, self.residuals, self.estimates = [], [], []
        self.anchor, self.lag = np.zeros(self.n), 6 * self.n + 1

    def act(self, t, stream):
        noise = np.sqrt(np.mean(np.square(self.residuals))) / np.ptp(self.losses) if t > 2 else 0
        delta = min(max(t**-0.5, math.sqrt(self.n * noise / math.sqrt(t))) / 2, 0.5)
        self.played[t] = delta, direction(self.n, stream)
        return self.point((1 - delta) * self.x + delta * self.played[t][1])

    def update(self, s, loss):
        delta, u = self.played[s]
        self.losses.append(loss)
        self.residuals.append(self.residual(loss))
        self.estimates.append(self.n / delta * self.residuals[-1])
        if size := np.square(self.estimates).sum() / self.n / self.lag + (5 * np.ptp(self.losses)) ** 2:
            step = self.region.diameter / (1 / 0.3 + 20 / s) / math.sqrt(size) / self.lag / (1 - delta)
            lead = (self.x - self.anchor) / self.lag
            self.anchor = self.anchor + (0.1 + 1 / self.lag) * lead
            self.x = project(self.region.faces, self.x - 0.4 * lead - step * self.estimates[-1] * u)


class Gold(OnASet):
    def __init__(self, region, step, delta, baseline=False):
        super().__init__(region, baseline)
        self.step, self.delta, self.pool = step, delta, {}

    def act(self, t, stream):
        if self.pool:
            s = min(self.pool)
            estimate = self.n / self.delta(s) * self.pool.pop(s) * self.played[s]
            self.x = project(self.region.faces, self.x - self.step(t - 1) * estimate)
        self.played[t] = direction(self.n, stream)
        return self.point(self.x + self.delta(t) * (self.played[t] - self.x))

    def update(self, s, loss):
        self.pool[s] = self.residual(loss)


class GradientDescent(OnASet):
    full_information = True

    def __init__(self, region, step):
        super().__init__(region)
        self.step = step

    def act(self, t, stream):
        return self.point(self.x)

    def update(self, s, gradient):
        self.x = project(self.region.faces, self.x - self.step(s) * self.region.basis.T @ gradient)

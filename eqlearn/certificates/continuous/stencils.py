"""Positions to sample, and the weighted sums of their payoffs that bound a concave function everywhere."""

import itertools
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from eqlearn.analysis.continuous.fields import reach
from eqlearn.analysis.continuous.movers import cross
from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.sets import ConvexSet

_SPACING = {1: 1.9, 2: 3, 3: 3}
_MOST_RUNGS = {1: 7, 2: 4, 3: 3}
"""By the set's dimension: the ratio of successive distances along an axis, and how many there are."""
_CELLS_BETWEEN = {1: 4, 2: 2, 3: 1}
_MIXTURES = np.array([[4, 0, 0], [3, 1, 0], [2, 2, 0], [1, 3, 0], [2, 0, 2], [4 / 3] * 3]) / 4


class Stencil(ABC):
    """Each row of `weights` sums the gains at `positions`, of which the first is the centre.

    Attributes
    ----------
    crosses
        [cross, axis, 3]: the places in `positions` of a point with a neighbour behind and one ahead.
    deciding
        How many rows the bound at any one position rests on.
    """

    positions: Floats
    weights: Floats
    crosses: Integers
    deciding: int

    def watch(self, position: Floats) -> None:
        """Sample `position` too, though no row rests on it."""
        if np.abs(self.positions - position).max(axis=1).min() > 1e-9:
            self.positions = np.vstack([self.positions, position])
            self.weights = np.pad(self.weights, [(0, 0), (0, 1)])

    @abstractmethod
    def ceiling(self, bounds: Floats) -> float:
        """The most that any position gains, if each row's mean is within its bound."""

    @abstractmethod
    def rooms(self, means: Floats, goal: float) -> Floats:
        """How far above its mean each row's bound may lie, for a ceiling of `goal`."""


class CrossStencil(Stencil):
    """A centre and its neighbours: the rows are the centre's gain, and its lead over each neighbour."""

    def __init__(self, region: ConvexSet, centre: Floats, step: float) -> None:
        self._region, self._step, axes = region, step, len(centre)
        self.positions, self.deciding = cross(centre, step), axes + 1
        self.weights = -np.eye(len(self.positions))
        self.weights[:, 0] = 1
        ahead = np.arange(1, axes + 1)
        self.crosses = np.column_stack([ahead + axes, 0 * ahead, ahead])[None]

    def ceiling(self, bounds: Floats) -> float:
        if not np.isfinite(bounds).all():
            return np.inf
        region, centre = self._region, self.positions[0]
        lows, highs = bounds[1:].reshape(2, -1) * [[-1], [1]] / self._step
        slopes, widths = (highs + lows) / 2, np.abs(highs - lows) / 2
        in_box = (
            np.maximum(highs * (region.extents - centre), lows * (-region.extents - centre)).clip(0).sum()
        )
        return float(
            bounds[0] + min(in_box, region.support(slopes) - slopes @ centre + reach(region, centre, widths))
        )

    def rooms(self, means: Floats, goal: float) -> Floats:
        leverage = 1 + reach(self._region, self.positions[0], np.ones(self.deciding - 1)) / self._step
        return np.full(len(means), (goal - self.ceiling(means)) / leverage)


class Outlook(NamedTuple):
    """What is expected of the gains at some positions: their means, and the covariances of their bounds."""

    gains: Floats
    covariances: Floats
    slopes: Floats
    """Of the gain, at the best position."""


class CellStencil(Stencil):
    """Crosses at growing distances along each axis. A row bounds the gain at a corner of a cell of the set.

    Within a cell, no cross's plane bends, so the worst position is a corner. Call `choose_planes` first.
    """

    deciding = 1

    def __init__(self, region: ConvexSet, centre: Floats, steps: Floats) -> None:
        self._region = region
        self._listed, crosses = [centre], [np.zeros((len(centre), 3), np.int64)]
        for axis, unit in enumerate(np.eye(len(centre))):
            behind, ahead = (self._rungs(centre, sign * unit, steps[axis]) for sign in (-1, 1))
            line = [*behind[::-1], 0, *ahead]
            for three in zip(line, line[1:], line[2:], strict=False):
                if not three[1]:
                    crosses[0][axis] = three
                elif (found := self._cross_at(three, axis, steps)) is not None:
                    crosses.append(found)
        self.positions, self.crosses = np.array(self._listed), np.array(crosses)

    def choose_planes(self, outlook: Outlook) -> None:
        """Give each cell the mixture of planes whose worst corner is expected to have the lowest bound.

        A cell that reaches outside the set may also add `support(g) - g @ y`, which is not negative in the
        set. Where the payoff rises outwards with the slopes g, that takes back what corners outside gain.
        """
        corners = self._corners()
        planes = np.stack([self._plane(cross, corners) for cross in self.crosses], axis=1)
        cells, count = np.arange(len(corners))[:, None], len(self.crosses)
        tilts = self._region.support(outlook.slopes) - corners @ outlook.slopes
        self._tilts = np.where((tilts < 0).any(axis=1, keepdims=True), tilts, 0)[:, None]
        ranked = self._worst_bounds(planes, outlook).argsort(axis=1)[:, np.minimum(np.arange(3), count - 1)]
        mixed = np.einsum("mr,crvp->cmvp", _MIXTURES, planes[cells, ranked])
        chosen = self._worst_bounds(mixed, outlook).argmin(axis=1)
        self.weights = mixed[cells[:, 0], chosen].reshape(-1, len(self.positions))

    def ceiling(self, bounds: Floats) -> float:
        return float((bounds + self._tilts.ravel()).max())

    def rooms(self, means: Floats, goal: float) -> Floats:
        return np.asarray(goal - means - self._tilts.ravel())

    def _worst_bounds(self, weights: Floats, outlook: Outlook) -> Floats:
        """[cell, choice]: the highest expected bound of `weights[cell, choice, corner, position]`."""
        variances = (weights @ outlook.covariances * weights).sum(axis=-1)
        bounds = weights @ outlook.gains + self._tilts + np.sqrt(np.maximum(variances, 0))
        return np.asarray(bounds.max(axis=-1))

    def _add(self, position: Floats) -> int:
        self._listed.append(position)
        return len(self._listed) - 1

    def _rungs(self, centre: Floats, direction: Floats, step: float) -> list[int]:
        room = self._region.room(centre, direction)
        spacing, most = _SPACING[len(centre)], _MOST_RUNGS[len(centre)]
        gaps = min(int(np.ceil(np.log(max(room / step, 1)) / np.log(spacing) - 0.3)), most - 1)
        distances = np.geomspace(step, room, gaps + 1) if gaps > 0 else [room]
        return [self._add(centre + distance * direction) for distance in distances]

    def _cross_at(self, three: tuple[int, int, int], axis: int, steps: Floats) -> Integers | None:
        """Complete three places on an axis with neighbours across it, if the set has room for them."""
        middle, axes = self._listed[three[1]], len(steps)
        widths = steps * max(1, abs(middle[axis] - self._listed[0][axis]) / steps[axis] / (2 * axes))
        across = [
            (other, sign * np.eye(axes)[other]) for other in range(axes) if other != axis for sign in (-1, 1)
        ]
        lengths = [min(widths[other], self._region.room(middle, direction)) for other, direction in across]
        if any(length < steps[other] / 4 for length, (other, _) in zip(lengths, across, strict=True)):
            return None
        found = np.full((axes, 3), three[1])
        found[axis] = three
        for length, (other, direction) in zip(lengths, across, strict=True):
            found[other, 1 + int(direction[other])] = self._add(middle + length * direction)
        return found

    def _corners(self) -> Floats:
        """[cell, corner, axis], for the cells that may meet the set. Every cross lies on their walls."""
        region, axes = self._region, self._region.dimension
        middles, walls = self.positions[self.crosses[:, 0, 1]], []
        for axis, unit in enumerate(np.eye(axes)):
            marks = np.unique([-region.support(-unit), *middles[:, axis], region.support(unit)])
            between = _CELLS_BETWEEN[axes]
            walls.append(
                np.interp(np.arange((len(marks) - 1) * between + 1) / between, range(len(marks)), marks)
            )
        sides = itertools.product(*map(itertools.pairwise, walls))
        corners = np.array([list(itertools.product(*cell)) for cell in sides])
        if (faces := region.faces) is None:
            outside: Array = np.linalg.norm(np.clip(0, corners[:, 0], corners[:, -1]), axis=1) > 1 + 1e-9
        else:
            outside = ((corners @ faces.T).min(axis=1) > 1 + 1e-9).any(axis=1)
        return np.asarray(corners[~outside])

    def _plane(self, cross: Integers, corners: Floats) -> Floats:
        """[cell, corner, position]: the cross's secants, each carried on beyond its middle."""
        weights, middle = np.zeros((*corners.shape[:2], len(self.positions))), cross[0, 1]
        weights[..., middle] = 1
        for axis, (behind, _, ahead) in enumerate(cross):
            offsets = corners[..., axis] - self.positions[middle, axis]
            for neighbour in behind, ahead:
                lengths = np.maximum(
                    offsets / (self.positions[middle, axis] - self.positions[neighbour, axis]), 0
                )
                weights[..., middle] += lengths
                weights[..., neighbour] -= lengths
        return weights

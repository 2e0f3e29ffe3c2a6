"""The players who look for better points, and the profiles at which they try them."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from eqlearn.core.arrays import Floats, Integers, offsets
from eqlearn.games.convex import ConvexGame
from eqlearn.point_clouds import PointCloud
from eqlearn.sets import ConvexSet

_OUTSIDE = 1e-12


class Movers:
    """`players` move, and the others keep to `cloud`. A *position* lays the movers' own end to end.

    Attributes
    ----------
    parts
        Each mover's slice of a position.
    radii
        For each axis of a position, the outer radius of its set.
    """

    def __init__(self, game: ConvexGame, players: Sequence[int], cloud: PointCloud) -> None:
        self.game, self.cloud = game, cloud
        self.players = [player for player in players if game.sets[player].dimension]
        self.sets = [game.sets[player] for player in self.players]
        self.dimensions = [region.dimension for region in self.sets]
        self.dimension, self.parts = sum(self.dimensions), _slices(self.dimensions)
        self.radii = self.by_axis([region.outer_radius for region in self.sets])
        columns = _slices(game.sizes)
        self.columns = [columns[player] for player in self.players]

    @classmethod
    def everyone(cls, game: ConvexGame) -> Self:
        centres = np.concatenate([region.center for region in game.sets])
        return cls(game, range(game.players), PointCloud([centres], [1], game.sizes))

    @classmethod
    def against(cls, game: ConvexGame, player: int, profile: Floats) -> Self:
        return cls(game, [player], PointCloud([profile], [1], game.sizes))

    def by_axis(self, values: Sequence[float] | Floats) -> Floats:
        """Repeat each mover's value for each of its axes."""
        return np.repeat(np.asarray(values, np.float64), self.dimensions)

    def norms(self, vector: Floats) -> Floats:
        """The length of each mover's part."""
        return np.array([math.sqrt(vector[part] @ vector[part]) for part in self.parts])

    def nearest(self, position: Floats) -> Floats:
        return _joined([region.nearest(position[part]) for region, part in self.each()])

    def inset(self, position: Floats, margins: Floats) -> Floats:
        """A position near this one, from which each mover can go as far as its margin in any direction."""
        pairs = zip(self.each(), margins, strict=True)
        return _joined([region.inset(position[part], margin) for (region, part), margin in pairs])

    def linear_gains(self, position: Floats, slopes: Floats) -> Floats:
        """What each mover could gain if its payoff kept these slopes throughout its set."""
        return np.array(
            [region.support(slopes[part]) - slopes[part] @ position[part] for region, part in self.each()]
        )

    def position_of(self, profile: Floats) -> Floats:
        pairs = zip(self.sets, self.columns, strict=True)
        return self.nearest(_joined([region.position_of(profile[columns]) for region, columns in pairs]))

    def slopes_of(self, gradient: Floats) -> Floats:
        """In the frames, a gradient that has an entry for each column of a profile."""
        pairs = zip(self.sets, self.columns, strict=True)
        return _joined([gradient[columns] @ region.basis for region, columns in pairs])

    def mean_position(self) -> Floats:
        """Where the movers are in the cloud, on average."""
        return self.position_of(np.concatenate(self.cloud.means()))

    def standing(self, position: Floats, rows: Integers | slice = slice(None)) -> Floats:
        """These rows of the cloud, with the movers at `position`."""
        profiles = self.cloud.profiles[rows].copy()
        for (region, part), columns in zip(self.each(), self.columns, strict=True):
            profiles[:, columns] = region.points_at(position[part])
        return profiles

    def points(self, position: Floats) -> list[Floats]:
        """Every player's point, if the cloud has one row."""
        return np.split(self.standing(position)[0], offsets(self.game.sizes)[1:-1])

    def trying(self, standing: Floats, trials: Sequence[Floats]) -> tuple[Floats, Integers]:
        """The profiles [trial, row] in which a mover leaves `standing` for a trial, and who does."""
        counts = list(map(len, trials))
        profiles = np.repeat(standing[None], sum(counts), axis=0)
        for region, columns, positions, some in zip(
            self.sets, self.columns, trials, _slices(counts), strict=True
        ):
            profiles[some, :, columns] = region.points_at(positions)[:, None]
        return profiles, np.repeat(self.players, counts)

    def each(self) -> Iterator[tuple[ConvexSet, slice]]:
        """Each mover's set, and its part of a position."""
        return zip(self.sets, self.parts, strict=True)


def within_sets(game: ConvexGame, cloud: PointCloud) -> PointCloud:
    """Move in the points that a solver's tolerance has left outside their sets, where none may be asked."""
    profiles = cloud.profiles.copy()
    for region, columns in zip(game.sets, _slices(game.sizes), strict=True):
        for row in np.flatnonzero(~region.contains(profiles[:, columns], _OUTSIDE)):
            profiles[row, columns] = region.point_at(region.position_of(profiles[row, columns]))
    return PointCloud(profiles[cloud.weights > 0], cloud.weights[cloud.weights > 0], cloud.sizes)


def cross(centre: Floats, step: float, two_sided: bool = True) -> Floats:
    """`centre`, then a step forward along each axis, and then a step back along each."""
    moves = step * np.eye(len(centre))
    return np.concatenate([centre[None], centre + moves, *[centre - moves] * two_sided])


def random_position(region: ConvexSet, rng: np.random.Generator) -> Floats:
    direction = rng.normal(size=region.dimension)
    return direction * rng.random() * region.room(0 * direction, direction) if len(direction) else direction


def random_profiles(game: ConvexGame, count: int, rng: np.random.Generator) -> Floats:
    positions = [np.array([random_position(region, rng) for _ in range(count)]) for region in game.sets]
    return np.hstack([region.points_at(some) for region, some in zip(game.sets, positions, strict=True)])


def _slices(sizes: Sequence[int]) -> list[slice]:
    return [slice(*ends) for ends in itertools.pairwise([0, *itertools.accumulate(sizes)])]


def _joined(parts: list[Floats]) -> Floats:
    return np.concatenate(parts) if parts else np.zeros(0)

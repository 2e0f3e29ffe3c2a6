"""The part of each set that is near some play, for sets that are far wider than the play.

Steps, tolerances and rounding errors are all shares of a set. In a window they suit the play instead.
"""

from copy import copy
from functools import cached_property
from typing import Any

import numpy as np

from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs
from eqlearn.analysis.continuous.movers import Movers
from eqlearn.core.arrays import Floats, offsets
from eqlearn.games.quadratic import Quadratic
from eqlearn.sets import ConvexSet
from eqlearn.sets.base import Geometry


class Window(ConvexSet):
    """A copy of `whole` at `zoom` times the size, inside it and around `point`, with a like frame."""

    def __init__(self, whole: ConvexSet, point: Floats, zoom: float) -> None:
        self._whole, self._zoom = whole, zoom
        self._middle = (1 - zoom) * whole.nearest(whole.position_of(point) / (1 - zoom))
        super().__init__(whole.points_at(self._middle), whole.extents, whole.outer_radius, whole.diameter)
        self.basis, self.grain = zoom * whole.basis, whole.grain / zoom

    def geometry(self, lanes: int) -> Geometry:
        raise NotImplementedError("no learner plays in a window")

    @property
    def faces(self) -> Floats | None:
        return self._whole.faces

    def _holds(self, points: Floats, tolerance: float) -> Any:
        return self._whole.contains(self._whole.center + (points - self.center) / self._zoom, tolerance)

    def points_at(self, positions: Floats) -> Floats:
        return self._whole.points_at(self._middle + self._zoom * positions)

    def nearest(self, position: Floats) -> Floats:
        return self._whole.nearest(position)

    def support(self, direction: Floats) -> float:
        return self._whole.support(direction)


def in_windows(whole: ExactPayoffs, profile: Floats, zooms: Floats) -> ExactPayoffs:
    """Return the payoffs of the same game, with each player confined to a window around `profile`."""
    local, points = ExactPayoffs(whole.job), np.split(profile, offsets(whole.game.sizes)[1:-1])
    local.game = copy(whole.game)
    local.game.sets = local.game.action_sets = tuple(
        Window(region, point, zoom) if zoom < 1 else region
        for region, point, zoom in zip(whole.game.sets, points, zooms.tolist(), strict=True)
    )
    if form := whole.game.form:
        local.game.form = Quadratic(form.hessians, form.given_slopes, form.given_constants, local.game.sets)
    return local


class FocusedPayoffs(ExactPayoffs):
    """The payoffs on the whole sets, with the steps and the rounding of the `local` ones."""

    def __init__(self, whole: ExactPayoffs, local: ExactPayoffs, zooms: Floats) -> None:
        super().__init__(whole.job)
        self._whole, self._local, self.zooms = whole, local, zooms

    @cached_property
    def spreads(self) -> Floats:
        return self._local.spreads

    def rounding(self, player: int, payoffs: Floats) -> float:
        is_near = np.abs(payoffs).max() <= 2 * self._local.largest[player]
        return (self._local if is_near else self._whole).rounding(player, payoffs)

    def first_steps(self, movers: Movers) -> Floats:
        return np.asarray(self._local.first_steps(movers) * self.zooms[movers.players])

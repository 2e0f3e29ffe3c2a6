"""Quadratic payoffs, kept so that neither far-off centres nor wide sets cost precision."""

import itertools
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from eqlearn.core.arrays import Floats, offsets
from eqlearn.core.checks import finite_array
from eqlearn.core.errors import InputError
from eqlearn.sets import ConvexSet

_ROUNDING = 1e-12


class Quadratic:
    """Player i gets `constants[i] + slopes[i] @ w + w @ hessians[i] @ w / 2`, where w = profile - center.

    The arguments describe it around 0 instead, and `given_slopes` and `given_constants` keep them, since
    moving back would round them. Each player's payoff must be concave in its own point.
    """

    def __init__(
        self, hessians: Floats, slopes: Floats, constants: Floats, sets: Sequence[ConvexSet]
    ) -> None:
        self.sets, self.given_slopes, self.given_constants = sets, slopes.copy(), constants.copy()
        self.center = np.concatenate([own.center for own in sets])
        self.columns = [slice(*ends) for ends in itertools.pairwise(offsets([own.size for own in sets]))]
        self.hessians = hessians / 2 + hessians.swapaxes(1, 2) / 2
        self.slopes, self.constants = self._about(self.center)
        # Payoffs near 0 would cancel about the centre of a wide set, as those of a far-off set would about 0.
        reaches = np.concatenate([np.abs(region.basis) @ region.extents for region in sets])
        self._anchor = np.where(np.abs(self.center) > 2 * reaches, self.center, 0)
        self._anchored = self._about(self._anchor)

    def __call__(self, profiles: Floats) -> Floats:
        """The payoffs, of shape (B, N), at B profiles."""
        w, (slopes, constants) = profiles - self._anchor, self._anchored
        curved = np.column_stack([np.einsum("bi,bi->b", w @ hessian, w) for hessian in self.hessians])
        return np.asarray(constants + w @ slopes.T + curved / 2)

    def _about(self, profile: Floats) -> tuple[Floats, Floats]:
        """Return the slopes and the payoffs at `profile`."""
        slopes = self.given_slopes + self.hessians @ profile
        return slopes, self.given_constants + (self.given_slopes + slopes) @ profile / 2

    def gradient(self, player: int, profile: Floats) -> Floats:
        """Return a player's gradient in its own point. It is rounded once, however much its terms cancel."""
        columns = self.columns[player]
        products = [a * b for a in _halves(self.hessians[player, columns]) for b in _halves(profile)]
        terms = np.column_stack([self.given_slopes[player, columns], *products])
        return np.array(list(map(math.fsum, terms.tolist())))

    def block(self, player: int, first: int, second: int) -> Floats:
        """Part of a player's Hessian, in the frames of two players."""
        part = self.hessians[player, self.columns[first], self.columns[second]]
        return self.sets[first].basis.T @ part @ self.sets[second].basis

    @cached_property
    def field(self) -> tuple[Floats, Floats]:
        """M and q, where `M @ positions + q` lists each player's gradient in its own frame."""
        from scipy.linalg import block_diag

        basis = block_diag(*(region.basis for region in self.sets))
        hessians = np.vstack([self.hessians[player, columns] for player, columns in enumerate(self.columns)])
        slopes = np.concatenate([self.slopes[player, columns] for player, columns in enumerate(self.columns)])
        return basis.T @ hessians @ basis, slopes @ basis

    def own_slopes(self, player: int, profiles: Floats) -> Floats:
        """In its frame, a player's gradient at its centre, against the others' points in `profiles`."""
        columns, others = self.columns[player], profiles - self.center
        others[..., columns] = 0
        gradients = self.slopes[player, columns] + others @ self.hessians[player, :, columns]
        return np.asarray(gradients @ self.sets[player].basis)

    def own_payoffs(self, player: int, profiles: Floats) -> Floats:
        """What a player gets at each profile, beyond what it would by moving to its centre."""
        columns, w = self.columns[player], profiles - self.center
        w[..., columns] /= 2  # Along a line, a quadratic changes by its gradient at the middle.
        gradients = self.slopes[player, columns] + w @ self.hessians[player, :, columns]
        return np.asarray(2 * (gradients * w[..., columns]).sum(axis=-1))

    def require_concave(self, player: int, complaint: str) -> None:
        """Only the directions in which the player can move count."""
        columns, basis = self.columns[player], np.abs(self.sets[player].basis)
        sizes = np.sqrt(np.diag(basis.T @ np.abs(self.hessians[player, columns, columns]) @ basis))
        sizes[sizes == 0] = 1
        scaled = self.block(player, player, player) / sizes / sizes[:, None]
        if np.linalg.eigvalsh(scaled).max(initial=0) > 1e-10:
            raise InputError(complaint)

    def bounds(self) -> Floats:
        """Shape (N, 2): limits that every payoff keeps to. They bound each term, so may not be attained."""
        ends = np.zeros((len(self.sets), 2))
        for player, (first, one) in itertools.product(range(len(ends)), enumerate(self.sets)):
            slope = self.slopes[player, self.columns[first]] @ one.basis
            reach = min(np.abs(slope) @ one.extents, np.linalg.norm(slope) * one.outer_radius)
            ends[player] += -reach, reach
            for second, other in enumerate(self.sets):
                if not self.hessians[player, self.columns[first], self.columns[second]].any():
                    continue
                block = self.block(player, first, second)
                if first == second:
                    spectrum = np.linalg.eigvalsh(block)
                    gains = np.array([-spectrum.min(initial=0), spectrum.max(initial=0)])
                else:
                    gains = np.full(2, np.linalg.svdvals(block).max(initial=0))
                by_entry = one.extents @ np.abs(block) @ other.extents
                reach = np.minimum(gains * one.outer_radius * other.outer_radius, by_entry) / 2
                ends[player] += reach * [-1, 1]
        margins = _ROUNDING * np.ptp(ends, axis=1) + 4 * np.spacing(np.abs(self.constants))
        return np.asarray(ends + self.constants[:, None] + margins[:, None] * [-1, 1])


def _halves(values: Floats) -> tuple[Floats, Floats]:
    """Split numbers into two parts of 26 bits, whose products are exact."""
    fractions, exponents = np.frexp(values)
    leading = np.ldexp(np.round(fractions * 2**26), exponents - 26)
    return leading, values - leading


def coefficients(values: Any, name: str, *shape: int) -> Floats:
    """An array of this shape. None and 0 stand for zeros, and a number for an array with one entry."""
    array = finite_array(0 if values is None else values, name)
    if array.ndim == 0 and (array == 0 or set(shape) == {1}):
        return np.full(shape, array)
    if array.shape != shape:
        raise InputError(f"{name} must have shape {shape} to fit the players' sets, not {array.shape}")
    return array

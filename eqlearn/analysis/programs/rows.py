"""A set of deviations as the rows of a program."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from eqlearn.analysis.programs.highs import PackedColumns
from eqlearn.concepts.deviations import ALWAYS, Deviations
from eqlearn.core.arrays import Floats, Integers

if TYPE_CHECKING:
    from scipy import sparse


class ConstraintRows:
    """The constraints `gains + auxiliary @ z <= limits`, with z >= 0: no group gains more than its `slack`.

    A group of several blocks gains a sum of maxima. If it has any slack, the rows are `summed`: each maximum
    becomes a variable z, and each group gets one more row for their sum.

    Attributes
    ----------
    shape, swaps
        Each player's number of actions, and whether any row depends on what the player was told.
    """

    def __init__(self, deviations: Deviations, slack: Floats | None = None) -> None:
        self.deviations, self.shape = deviations, deviations.shape
        self.swaps = bool((deviations.told != ALWAYS).any())
        self.slack = np.zeros(len(deviations.group_starts)) if slack is None else slack
        self.summed = len(deviations.block_starts) > len(self.slack) and bool(self.slack.any())
        self.limits = self.slack[deviations.groups] * (not self.summed)
        self.limits[deviations.told == deviations.actions] = 1  # Obeying is an empty row, and must not bind.
        if self.summed:
            self.limits = np.concatenate([self.limits, self.slack])
        self.count = len(self.limits)

    @cached_property
    def starts(self) -> Integers:
        """Each player's first row, and then where the last one's end."""
        return self.deviations.players.searchsorted(np.arange(len(self.shape) + 1))

    @cached_property
    def auxiliary(self) -> "sparse.csr_array":
        from scipy import sparse

        if not self.summed:
            return sparse.csr_array((self.count, 0))
        deviations = self.deviations
        sums = deviations.count + deviations.groups[deviations.block_starts]
        places = np.append(deviations.rows, sums), np.append(deviations.blocks, np.arange(len(sums)))
        return sparse.csr_array((np.repeat([-1.0, 1.0], [deviations.count, len(sums)]), places))

    @property
    def owners(self) -> Integers:
        """The block whose excess each row measures. If rows are `summed`, the group, and -1 for the rest."""
        if not self.summed:
            return self.deviations.blocks
        return np.append(np.full(self.deviations.count, -1), np.arange(len(self.slack)))

    def widened(self, room: float) -> Self:
        """The same rows, with limits that let each group gain up to `room` more."""
        wider = copy(self)
        wider.limits = self.limits + room / (max(self.shape) + 1 if self.swaps else 1)
        return wider

    def excess(self, gains: Floats) -> float:
        """The most by which a group's gain passes its slack."""
        return float((self.deviations.gaps(gains[: self.deviations.count]) - self.slack).max(initial=0))

    def allowance(self, multipliers: Floats) -> float:
        """The largest `multipliers @ gains` that the constraints allow."""
        deviations = self.deviations
        by_block = np.add.reduceat(multipliers[: deviations.count], deviations.block_starts)
        return float(self.slack @ np.maximum.reduceat(by_block, deviations.group_starts))

    def blocks(self, by_row: Floats) -> list[Floats]:
        """A view for each player, indexed by [told, played], if all those rows exist."""
        spans = zip(self.starts, self.starts[1:], self.shape, strict=False)
        return [by_row[start:stop].reshape(-1, actions) for start, stop, actions in spans]

    def columns(self, profiles: Integers, differences: Sequence[Floats]) -> PackedColumns:
        """Each profile's column of G. `differences[i][m, b]` is what i gains there by b."""
        firsts = self.starts[:-1] + profiles * self.shape * self.swaps
        places = np.hstack([firsts[:, [i]] + np.arange(actions) for i, actions in enumerate(self.shape)])
        ends = np.arange(len(profiles) + 1) * places.shape[1]
        return PackedColumns(np.hstack(differences).ravel(), places.ravel(), ends)

"""The rows of an equilibrium program: one for each deviation."""

from collections.abc import Sequence
from copy import copy
from typing import Self

import numpy as np
from scipy import sparse

from eqlearn.core.arrays import Floats, Integers, offsets


class ConstraintRows:
    """The constraints `gains + auxiliary @ z <= limits`, with z >= 0.

    A player with A actions has A rows "always play b", or with `swaps` A * A rows "play b when told a".
    Its `slack` bounds its best deviation. For swaps that is a sum over a of maxima over b, so each
    maximum becomes a variable z, and each player gets one more row for their sum.
    """

    def __init__(self, shape: Sequence[int], swaps: bool = False, slack: Floats | None = None) -> None:
        self.shape, self.swaps = tuple(shape), swaps
        self.slack = np.zeros(len(shape)) if slack is None else slack
        sizes = [actions**2 if swaps else actions for actions in shape]
        self.starts = offsets(sizes)
        self.limits = np.repeat(self.slack * (not swaps), sizes)
        self.auxiliary = sparse.csr_array((len(self.limits), 0))
        if swaps:
            for block in self.blocks(self.limits):
                np.fill_diagonal(block, 1)  # Obeying gains nothing, and these empty rows must not bind.
            if self.slack.any():
                maxima = sparse.block_diag([sparse.kron(sparse.eye(n), -np.ones((n, 1))) for n in shape])
                sums = sparse.block_diag([sparse.csr_array(np.ones((1, n))) for n in shape])
                self.auxiliary = sparse.csr_array(sparse.vstack([maxima, sums]))
                self.limits = np.concatenate([self.limits, self.slack])
        self.count = len(self.limits)

    def widened(self, room: float) -> Self:
        """The same rows, with limits that let each player gain up to `room` more."""
        wider = copy(self)
        wider.limits = self.limits + room / (max(self.shape) + 1 if self.swaps else 1)
        return wider

    def blocks(self, by_row: Floats) -> list[Floats]:
        """A view for each player, indexed by [told, played]. Without swaps there is one row."""
        spans = zip(self.starts, self.starts[1:], self.shape, strict=False)
        return [by_row[start:stop].reshape(-1, actions) for start, stop, actions in spans]

    def excess(self, gains: Floats) -> float:
        """The most by which a player's best deviation passes its slack."""
        best = np.array([block.max(axis=1).sum() for block in self.blocks(gains)])
        return float((best - self.slack).max(initial=0))

    def allowance(self, multipliers: Floats) -> float:
        """The largest `multipliers @ gains` that the constraints allow."""
        return float(self.slack @ [block.sum(axis=1).max() for block in self.blocks(multipliers)])

    def columns(self, profiles: Integers, differences: Sequence[Floats]) -> sparse.csr_array:
        """A row for each profile: its column of G. `differences[i][m, b]` is what i gains there by b."""
        firsts = self.starts[:-1] + profiles * self.shape * self.swaps
        places = np.hstack([firsts[:, [i]] + np.arange(actions) for i, actions in enumerate(self.shape)])
        ends = np.arange(len(profiles) + 1) * places.shape[1]
        entries = np.hstack(differences).ravel()
        return sparse.csr_array((entries, places.ravel(), ends), shape=(len(profiles), self.count))

"""Quick steps towards a position at which smooth slopes leave no mover anything to gain."""

from collections import deque

import numpy as np

from eqlearn.analysis.continuous.fields import Cut
from eqlearn.analysis.continuous.movers import Movers
from eqlearn.core.arrays import Floats

_MOST_MEMORY = 30
_FIRST_MOVE = 0.2
_LONGEST_MOVE = 30
_STALENESS = 0.2
_FORGETTING = 0.8


class AndersonSteps:
    """Projected gradient steps, each from the mixture of earlier cuts whose own step would be the shortest.

    That is Anderson's acceleration (1965). Each mover has its own rate, so their units do not matter.
    """

    def __init__(self, movers: Movers) -> None:
        self._movers, memory = movers, min(movers.dimension + 2, _MOST_MEMORY)
        self._radii = np.array([region.outer_radius for region in movers.sets])
        self._cuts: deque[Cut] = deque(maxlen=memory)
        self._moves: deque[Floats] = deque(maxlen=memory)
        self._rates = self._sensitivities = np.zeros(len(movers.players))

    def after(self, cut: Cut) -> Floats:
        """The position to try next."""
        self._tune(cut)
        self._cuts.append(cut)
        self._moves.append(self._move(cut))
        moves, positions = np.array(self._moves), np.array([past.position for past in self._cuts])
        best = np.einsum("ij,ij->i", moves, moves).argmin()
        changes, offsets = moves - moves[best], positions - positions[best]
        # A far cut says less of the slopes here, as they are not quite linear.
        distances = ((offsets / self._movers.radii) ** 2).sum(axis=1)
        gram = changes @ changes.T
        gram += np.diag((_STALENESS * distances) ** 2 + 1e-12 * gram.diagonal() + 1e-300)
        shares = np.linalg.solve(gram, -changes @ moves[best])
        slopes = np.array([past.slopes for past in self._cuts])
        return self._stepped(
            positions[best] + shares @ offsets, slopes[best] + shares @ (slopes - slopes[best])
        )

    def _stepped(self, position: Floats, slopes: Floats) -> Floats:
        return self._movers.nearest(position + self._axis_rates * slopes)

    def _move(self, cut: Cut) -> Floats:
        return (self._stepped(cut.position, cut.slopes) - cut.position) / self._movers.radii

    def _tune(self, cut: Cut) -> None:
        """Fit the rates to how quickly slopes change, if they are far off, and redo the earlier moves."""
        movers, steepness = self._movers, self._movers.norms(cut.slopes) / self._radii
        if self._cuts:
            distance = np.linalg.norm((cut.position - self._cuts[-1].position) / movers.radii)
            changes = movers.norms(cut.slopes - self._cuts[-1].slopes) / self._radii
            if distance < 1e-7:
                return
            self._sensitivities = np.maximum(_FORGETTING * self._sensitivities, changes / distance)
            inverses = np.maximum(np.sqrt(len(changes)) * self._sensitivities, steepness / _LONGEST_MOVE)
        else:
            inverses = steepness / _FIRST_MOVE
        rates = 1 / np.where(inverses > 0, inverses, inverses.max() or 1)
        if ((rates > 4 * self._rates) | (rates < self._rates / 2.5)).any():
            self._rates, self._axis_rates = rates, movers.by_axis(rates)
            self._moves.extend(map(self._move, self._cuts))
            while len(self._moves) > len(self._cuts):
                self._moves.popleft()

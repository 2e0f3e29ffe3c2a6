"""The search for a best reply, or for an equilibrium, where there is no noise."""

import math
from collections.abc import Callable

import numpy as np

from eqlearn.analysis.continuous.anderson import AndersonSteps
from eqlearn.analysis.continuous.bundles import Bundle
from eqlearn.analysis.continuous.fields import Cut, Field
from eqlearn.core.arrays import Floats

_LEVEL = 0.4
_UNUSED_WEIGHT = 1e-7
_JITTER = 20
_BLUR = 1.5
_KINK = 100
"""Times what rounding explains: how far differences on the two sides must disagree to show a kink."""


class Ascent:
    """Takes Anderson's steps while they work, as they do on smooth payoffs, and level steps from then on.

    The level method (Lemarechal, Nemirovskii and Nesterov 1995) converges at kinks too: to a best reply if
    there is one mover, and to an equilibrium if the game is monotone.

    Attributes
    ----------
    position, gap
        The best position so far, and what the cuts say that the movers could gain from it in all.
    highest, ceiling
        In a `valued` field: the payoff at `position`, and the most that the cuts allow anywhere.
    finished
        Whether the gap has stopped falling.
    """

    def __init__(self, field: Field, start: Floats, rng: np.random.Generator) -> None:
        self.field, self._movers, self._rng = field, field.movers, rng
        self.position = self._next = start
        self.gap, self.highest, self.ceiling = math.inf, -math.inf, math.inf
        self.cuts: list[Cut] = []
        self.smooth, self.finished = True, False
        self._anderson = AndersonSteps(field.movers)
        self._milestone, self._idle, self._blur = math.inf, 0, 0.0

    def step(self) -> Cut:
        cut = self.field.cut(self._next, careful=not self.smooth)
        self.cuts.append(cut)
        self._note(cut)
        self._blur = _BLUR * min(past.blur for past in self.cuts[-8:])
        if not self.smooth:
            self._next = self._level_step(cut)
        elif self.gap > 0:
            self._next = self._anderson.after(cut)
        self._watch_progress(cut)
        return cut

    def settled(self, tolerance: float) -> bool:
        """Whether the gap is within `tolerance`, or within what the errors of the slopes let it be."""
        return self.finished or self.gap <= tolerance + self._blur

    def run(self, tolerance: float, can_step: Callable[[], bool]) -> None:
        """Step until the gap is settled, also at a kink, or until `can_step` says no."""
        while can_step() and (not self.settled(tolerance) or self.reopen_at_kink()):
            if can_step():
                self.step()

    def reopen_at_kink(self) -> bool:
        """Look at the other side of `position` too. At a kink, go on by level steps and return True.

        Differences on one side can all be 0, or point out of the set, where a joint move would gain.
        """
        if not (self.smooth and self.cuts and self._is_one_sided(self.cuts[-1])):
            return False
        cut = self.field.cut(self.position, careful=True)
        if cut.slacks.sum() <= _KINK * cut.blur:
            return False
        self._turn_to_levels(forget=True)
        return True

    def _is_one_sided(self, cut: Cut) -> bool:
        return cut.widths is None and bool(self.field.steps.any())

    def _turn_to_levels(self, forget: bool) -> None:
        self.smooth, self.finished = False, False
        self._idle, self._milestone, self._next = 0, math.inf, self.position
        if forget:  # Differences on one side are wrong across a kink.
            self.cuts, self.gap, self.ceiling = [], math.inf, math.inf

    def _note(self, cut: Cut) -> None:
        gain = float((self._movers.linear_gains(cut.position, cut.slopes) + cut.slacks).sum())
        if self.field.valued:
            if cut.payoffs[0] > self.highest:
                self.position, self.highest = cut.position, float(cut.payoffs[0])
            self.ceiling = min(self.ceiling, float(cut.payoffs[0]) + gain)
            self.gap = self.ceiling - self.highest
        elif gain < self.gap:
            self.position, self.gap = cut.position, gain

    def _level_step(self, cut: Cut) -> Floats:
        valued, movers = self.field.valued, self._movers
        bundle = Bundle(movers, self.cuts, self.highest if valued else None)
        weights = bundle.best_weights()
        gain = float(bundle.gains(weights).sum())
        if valued:
            self.ceiling = min(self.ceiling, self.highest + gain)
            self.gap = self.ceiling - self.highest
        elif gain < self.gap:
            self.position, self.gap = movers.nearest(weights @ bundle.positions), gain
        position = bundle.nearest_above(self.position, _LEVEL * gain) if gain > 0 else cut.position
        recent = np.arange(len(weights)) >= len(weights) - 2 * movers.dimension - 20
        self.cuts = [self.cuts[index] for index in np.flatnonzero(recent | (weights > _UNUSED_WEIGHT))]
        if cut.slacks.sum() > gain / 10:  # The cut was across a kink, and the next should be beside it.
            position = position + _JITTER * movers.by_axis(self.field.steps) * self._rng.normal(
                size=len(position)
            )
        return movers.nearest(position)

    def _watch_progress(self, cut: Cut) -> None:
        self._idle += 1
        if self.gap < self._milestone * (0.5 if self.smooth else 0.8):
            self._milestone, self._idle = self.gap, 0
        dimension = self._movers.dimension
        if self.gap <= 0:
            self.finished = True
        elif self.smooth and self._idle > 4 + min(2 * dimension, 16 + dimension / 8):
            self._turn_to_levels(forget=self._is_one_sided(cut))
        elif not self.smooth:
            self.finished = self._idle > 12 + 2 * dimension

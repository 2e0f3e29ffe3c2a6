"""Ways to learn each mover's slopes at a position, where there is no noise."""

from typing import NamedTuple, Protocol

import numpy as np

from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs
from eqlearn.analysis.continuous.movers import Movers, cross
from eqlearn.core.arrays import Floats
from eqlearn.games.continuous import GradientFunction
from eqlearn.games.quadratic import Quadratic
from eqlearn.queries.opening import QueryJob
from eqlearn.queries.source import Budget, PayoffSource
from eqlearn.sets import ConvexSet

_LONG_STEP = 1e-4
"""Past this, a difference on one side only is too crude even to steer by."""
_ARITHMETIC = 1e-12
"""Of a linear function's range: what our own rounding, and the shrinking of sets, can hide."""


class Cut(NamedTuple):
    """For each mover, a plane above its payoff: `payoffs + slopes @ (y - position) + slacks` at y.

    Attributes
    ----------
    widths
        For each axis, how far a true slope may be from `slopes`. If None, the plane is only a guess.
    payoffs
        0 where a field does not learn them.
    blur
        The part of the gains, by the planes, that rounding alone accounts for.
    """

    position: Floats
    slopes: Floats
    slacks: Floats
    payoffs: Floats
    widths: Floats | None = None
    blur: float = 0.0


class Field(Protocol):
    """
    Attributes
    ----------
    valued
        Whether there is one mover, and cuts have its payoff. Those can then be compared.
    steps
        For each mover, how far from a position the field looks.
    """

    movers: Movers
    valued: bool
    steps: Floats

    def cut(self, position: Floats, careful: bool) -> Cut:
        """A `careful` cut holds at kinks too."""


class AffineField:
    """The slopes of a quadratic game in which all move. A cut counts as one query."""

    valued = False

    def __init__(self, movers: Movers, form: Quadratic, budget: Budget) -> None:
        self.movers, self._budget, self.steps = movers, budget, np.zeros(len(movers.players))
        self._matrix, self._offset = form.field

    def cut(self, position: Floats, careful: bool) -> Cut:
        self._budget.charge(1)
        return Cut(position, self._matrix @ position + self._offset, self.steps, self.steps)


class GradientField:
    """The slopes by the user's gradient, which nothing has checked."""

    valued = False

    def __init__(self, movers: Movers, source: PayoffSource) -> None:
        self.movers, self._source, self.steps = movers, source, np.zeros(len(movers.players))

    def cut(self, position: Floats, careful: bool) -> Cut:
        gradient = self.movers.cloud.weights @ self._source.ask(self.movers.standing(position))
        return Cut(position, self.movers.slopes_of(gradient), self.steps, self.steps)


class SecantField:
    """The slopes by differences. A concave function's lie between its forward and its backward difference.

    A cut needs room on all sides, so it may be made a little inside the position that is asked for. In a
    `strict` field, every cut is careful and says where it was made. Otherwise it is carried to that position.

    Attributes
    ----------
    crosses
        For each mover, the positions of the latest cut and its payoffs at them.
    """

    def __init__(self, movers: Movers, payoffs: ExactPayoffs, strict: bool = False) -> None:
        self.movers, self._payoffs, self.steps = movers, payoffs, payoffs.first_steps(movers)
        self._step_limits = self.steps / 16, np.minimum(8 * self.steps, 0.25)
        self._spans = [reach(region, 0 * region.extents, np.ones(region.dimension)) for region in movers.sets]
        self.valued, self._strict = len(movers.players) == 1, strict
        self._always_careful = strict or bool(self.steps.max(initial=0) > _LONG_STEP)
        self.crosses: list[tuple[Floats, Floats]] = []

    def cut(self, position: Floats, careful: bool) -> Cut:
        cut = self._cut_at(self.movers.inset(position, self.steps), careful or self._always_careful)
        rise = float(cut.slopes @ (position - cut.position))
        if self._strict:
            return cut._replace(blur=cut.blur + abs(rise))
        return cut._replace(position=position, payoffs=cut.payoffs + rise)

    def _cut_at(self, position: Floats, careful: bool) -> Cut:
        movers, steps = self.movers, self.steps
        trials = [
            cross(position[part], step, careful) for part, step in zip(movers.parts, steps, strict=True)
        ]
        answers = self._payoffs.tried(movers, position, trials)
        self.crosses = list(zip(trials, answers, strict=True))
        payoffs, axis_steps = np.array([found[0] for found in answers]), movers.by_axis(steps)
        sides = np.hstack([(found[1:] - found[0]).reshape(1 + careful, -1) for found in answers]) / axis_steps
        errors = np.array(list(map(self._payoffs.rounding, movers.players, answers)))
        # On a steep wall, the rounding of a point is felt.
        errors += [region.grain * np.abs(sides[:, part]).max() for region, part in movers.each()]
        blur = float(2 * errors / steps @ self._spans)
        if not careful:
            return Cut(position, sides[0], 0 * steps, payoffs, None, blur / 16)
        slopes, bends = (sides[0] - sides[1]) / 2, np.abs(sides[0] + sides[1]) / 2
        widths = bends + movers.by_axis(2 * errors / steps) + _ARITHMETIC * np.abs(slopes)
        slacks = [reach(region, position[part], widths[part]) for region, part in movers.each()]
        balance = 2 * errors / steps / np.array([bends[part].mean() + 1e-100 for part in movers.parts])
        self.steps = np.clip(steps * np.sqrt(np.clip(balance, 1 / 16, 16)), *self._step_limits)
        return Cut(position, slopes, errors + slacks, payoffs, widths, blur)


def reach(region: ConvexSet, position: Floats, widths: Floats) -> float:
    """A bound on `widths @ abs(y - position)` over the positions y of the set."""
    farthest = min(widths @ region.extents, np.sqrt(widths @ widths) * region.outer_radius)
    return float(farthest + widths @ np.abs(position))


def gradient_source(job: QueryJob, movers: Movers) -> PayoffSource | None:
    """The way to the game's gradient, if it has one, on the job's budget and workers."""
    if (oracle := movers.game.gradient_oracle) is None:
        return None
    workers = job.workers.for_another_function()
    return PayoffSource(GradientFunction(movers.game, oracle), job.rng, job.budget, workers)

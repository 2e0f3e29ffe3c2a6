"""Compiled play of quadratic games, where mean points and one more sum settle every best reply."""

from typing import NamedTuple

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.engine.game_kernels.base import GameKernels, kernels_for
from eqlearn.engine.game_kernels.continuous import ContinuousKernels
from eqlearn.engine.tallies.base import WEIGHTED, Tally, Totals
from eqlearn.engine.tallies.cloud import PointTally
from eqlearn.engine.tallies.marginals import add_rows
from eqlearn.engine.tape import BlockContext
from eqlearn.games.convex import ConvexGame
from eqlearn.games.quadratic import Quadratic
from eqlearn.games.saddle import SaddleGame
from eqlearn.jit import Lanes, Span, Step, bind, compiled, kernel, scratch
from eqlearn.sets.search import least_values


@compiled
class Polynomials(NamedTuple):
    """Quadratics in w = (profile - center, 1), as sums of w[pivot] * (a sparse linear form in w)."""

    center: Floats
    groups: Array  # [group, (output, pivot, end of its terms)]
    columns: Array  # [term]
    factors: Floats  # [term]
    mirrored: bool = False
    """Whether output 1 is 1 less output 0, as losses are in a zero-sum game, and so has no terms."""


def _polynomials(center: Floats, outputs: list[list[tuple[int, Floats]]]) -> Polynomials:
    """`outputs` lists, for each, its pivots with their dense linear forms."""
    forms = [(index, *pair) for index, pairs in enumerate(outputs) for pair in pairs if pair[1].any()]
    ends = np.cumsum([np.count_nonzero(form) for *_, form in forms])
    groups = np.array([(*form[:2], end) for form, end in zip(forms, ends, strict=True)], np.uint32)
    dense = np.array([form for *_, form in forms]).reshape(-1, len(center) + 1)
    return Polynomials(center, groups.reshape(-1, 3), dense.nonzero()[1].astype(np.uint32), dense[dense != 0])


@kernel
def _linear_form(lanes: Lanes, terms: Polynomials, first: int, end: int, w: Floats, sums: Floats) -> None:
    """Take terms four at a time, because storing each partial sum costs more than the arithmetic."""
    columns, factors, whole = terms.columns, terms.factors, end - (end - first) % 4
    for lane in lanes:
        sums[lane] = 0.0
    for term in range(first, whole, 4):
        i, j, k, m = columns[term], columns[term + 1], columns[term + 2], columns[term + 3]
        a, b, c, d = factors[term], factors[term + 1], factors[term + 2], factors[term + 3]
        for lane in lanes:
            sums[lane] += a * w[i, lane] + b * w[j, lane] + c * w[k, lane] + d * w[m, lane]
    for term in range(whole, end):
        i, a = columns[term], factors[term]
        for lane in lanes:
            sums[lane] += a * w[i, lane]


@kernel
def _evaluate(span: Span, lanes: Lanes, terms: Polynomials, profiles: Floats, w: Floats, out: Floats) -> None:
    sums = scratch(lanes, np.float64)
    for row in range(span.start, span.stop):
        for column in range(len(terms.center)):
            center = terms.center[column]
            for lane in lanes:
                w[column, lane] = profiles[row, column, lane] - center
        for output in range(out.shape[1]):
            for lane in lanes:
                out[row, output, lane] = 0.0
        first = 0
        for group in range(len(terms.groups)):
            target, pivot, end = terms.groups[group, 0], terms.groups[group, 1], int(terms.groups[group, 2])
            _linear_form(lanes, terms, first, end, w, sums)
            for lane in lanes:
                out[row, target, lane] += w[pivot, lane] * sums[lane]
            first = end
        if terms.mirrored:
            for lane in lanes:
                out[row, 1, lane] = 1 - out[row, 0, lane]


class QuadraticKernels(ContinuousKernels):
    def __init__(self, game: ConvexGame, form: Quadratic) -> None:
        super().__init__(game)
        self.calls_python, self.form = False, form
        one = len(form.center)
        losses, others, gradients = [], [], []
        for player, columns in enumerate(form.columns):
            # The loss is w @ matrix @ w / 2.
            constant = 2 * (form.constants[player] - game.bounds[player, 1])
            slope = form.slopes[player][None]
            matrix = (
                np.block([[form.hessians[player], slope.T], [slope, constant]]) / -game.loss_units[player]
            )
            gradients += [[(one, row)] for row in matrix[columns]]
            folded = np.triu(matrix) - np.diag(np.diag(matrix)) / 2
            losses.append(list(enumerate(folded.copy())))
            folded[columns], folded[:, columns] = 0, 0
            others.append(list(enumerate(folded)))
        self._losses, self._others, self._gradients = (
            _polynomials(form.center, terms) for terms in (losses, others, gradients)
        )
        if isinstance(game, SaddleGame):
            self._losses = _polynomials(form.center, losses[:1])._replace(mirrored=True)

    def _step(self, context: BlockContext, terms: Polynomials, out: Floats) -> Step:
        w = np.ones((len(terms.center) + 1, len(context.lanes)))
        return bind(_evaluate, context.lanes, terms, context.tape.actions, w, out)

    def scorer(self, context: BlockContext) -> Step:
        return self._step(context, self._losses, context.tape.losses)

    def full_feedback(self, context: BlockContext, gradients: Floats) -> Step:
        return self._step(context, self._gradients, gradients)

    def _tally(self, context: BlockContext) -> Tally:
        by_round = np.zeros_like(context.tape.losses)
        return CentreTally(context, self._step(context, self._others, by_round), by_round)

    def regrets(self, totals: Totals, mass: Floats) -> Floats:
        assert totals.deviations is not None
        return totals.losses - totals.deviations + mass * self._savings(totals.means / mass)

    def nash_gains(self, totals: Totals, mass: Floats) -> Floats:
        means = (totals.means / mass)[..., WEIGHTED, :, :]
        earned = [self.form.own_payoffs(i, means.swapaxes(-1, -2)) for i in range(self.game.players)]
        return self._savings(means) - np.stack(earned, axis=-2) / self.game.loss_units[:, None]

    def _savings(self, means: Floats) -> Floats:
        """[..., player, lane]: how much less a best reply to these points loses than the set's centre."""
        rows, form = means.swapaxes(-1, -2).reshape(-1, means.shape[-2]), self.form
        profiles, copies = np.unique(rows, axis=0, return_inverse=True)  # Equal weights repeat every mean.
        savings = [
            -least_values(region, -form.block(i, i, i), -form.own_slopes(i, profiles))
            / self.game.loss_units[i]
            for i, region in enumerate(form.sets)
        ]
        return np.stack([saving[copies].reshape(*means.shape[:-2], -1) for saving in savings], axis=-2)


class CentreTally(PointTally):
    """Its deviations are what each player would have lost by always playing the centre of its set."""

    stored = (*Tally.stored, "deviations")

    def __init__(self, context: BlockContext, scorer: Step, by_round: Floats) -> None:
        super().__init__(context)
        self.deviations = np.zeros_like(self.losses)
        self.steps += scorer, bind(add_rows, context.lanes, by_round, context.weights, self.deviations)

    def totals(self) -> Totals:
        return Totals(self.losses, self.means, self.deviations)


@kernels_for.register
def _convex_kernels(game: ConvexGame) -> GameKernels:
    return ContinuousKernels(game) if game.form is None else QuadraticKernels(game, game.form)

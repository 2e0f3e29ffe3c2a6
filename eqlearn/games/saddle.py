"""Two-player zero-sum games with a convex-concave cost."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.errors import InputError
from eqlearn.games.base import Labels, bounds_pair
from eqlearn.games.continuous import ContinuousGame, checked_sets
from eqlearn.games.convex import ConvexGame
from eqlearn.games.point_functions import Rule
from eqlearn.games.quadratic import Quadratic, coefficients
from eqlearn.sets import ConvexSet


class SaddleGame(ConvexGame):
    """Player 0 picks x to minimise `cost(x, y)`, and player 1 picks y to maximise it.

    Parameters
    ----------
    cost
        Convex in x and concave in y. If it is compiled by Numba, the whole run is.
    sets
        The sets of x and of y, from `eq.sets`.
    bounds
        The lowest and the highest cost. A cost outside is an error. None if they are unknown.
    gradient
        `gradient(x, y)` returns the cost's gradients in x and in y. No bound rests on it.
    expression
        `expression(x, y)` returns the cost when x or y is a CVXPY expression. It makes gaps exact.
    vectorized
        Whether x, y and the gradients have a row for each of B plays, and `cost` returns B numbers.
    noisy, version, batch_size
        As in `ConvexGame`.
    player_labels
        A name for each player.
    title
        A name for the game, which summaries and figures show.
    """

    is_saddle = True

    def __init__(
        self,
        cost: Callable[[Any, Any], Any],
        sets: Sequence[ConvexSet],
        bounds: ArrayLike | None,
        *,
        gradient: Callable[[Any, Any], Any] | None = None,
        expression: Callable[[Any, Any], Any] | None = None,
        vectorized: bool = False,
        noisy: bool = False,
        version: str | None = None,
        batch_size: int | None = None,
        player_labels: Labels | None = None,
        title: str = "",
    ) -> None:
        costs = None if bounds is None else bounds_pair(bounds, "cost")
        both = None if costs is None else [0 - costs[::-1], costs]
        ContinuousGame.__init__(self, _two_sets(sets), both, player_labels, title)
        self.cost, self.signs = cost, np.array([-1.0, 1.0])
        self.oracle = self._consult("the cost", cost, _cost_rule, self.bounds[1:], vectorized)
        self._use_gradient(gradient, _gradient_rule, vectorized)
        self._use_expression(expression)
        self._take_words(noisy, version, batch_size)

    @classmethod
    def quadratic(  # type: ignore[override]
        cls,
        P: ArrayLike,  # noqa: N803
        A: ArrayLike,  # noqa: N803
        Q: ArrayLike,  # noqa: N803
        b: ArrayLike,
        c: ArrayLike,
        sets: Sequence[ConvexSet],
        *,
        player_labels: Labels | None = None,
        title: str = "",
    ) -> Self:
        """The cost x'Px/2 + x'Ay - y'Qy/2 + b'x + c'y, with P and Q positive semidefinite.

        0 leaves a term out. The game is compiled, its bounds are computed, and it is analysed exactly.

        Parameters
        ----------
        P, A, Q
            Matrices of the terms in x alone, in both, and in y alone.
        b, c
            Vectors of the linear terms.
        sets
            The sets of x and of y, from `eq.sets`.
        player_labels
            A name for each player.
        title
            A name for the game, which summaries and figures show.

        Returns
        -------
        SaddleGame
        """
        regions = _two_sets(sets)
        n, m = (own.size for own in regions)
        coupling = coefficients(A, "A", n, m)
        hessian = np.block(
            [[coefficients(P, "P", n, n), coupling], [coupling.T, -coefficients(Q, "Q", m, m)]]
        )
        slope = np.concatenate([coefficients(b, "b", n), coefficients(c, "c", m)])
        form = Quadratic(np.array([-hessian, hessian]), np.array([-slope, slope]), np.zeros(2), regions)
        form.require_concave(0, "the cost is not convex for player 0: P must be positive semidefinite")
        form.require_concave(1, "the cost is not concave for player 1: Q must be positive semidefinite")
        game = cls(
            partial(_form_cost, form), regions, form.bounds()[1], player_labels=player_labels, title=title
        )
        game.form = form
        return game

    def _payoffs_at(self, points: Any, rng: np.random.Generator) -> Any:
        return np.reshape(self.cost(*points), (*points[0].shape[:-1], 1)) * self.signs

    def payoff_expression(self, player: int, points: Sequence[Any]) -> Any:
        return float(self.signs[player]) * self.expression(*points)


def _two_sets(sets: Any) -> tuple[ConvexSet, ...]:
    regions = checked_sets(sets)
    if len(regions) != 2:
        raise InputError(f"a saddle game needs two sets, one for x and one for y, not {len(regions)}")
    return regions


def _form_cost(form: Quadratic, x: Any, y: Any) -> float:
    return float(form(np.hstack([x, y])[None])[0, 1])


def _cost_rule(cost: Any) -> Rule:
    return lambda t, points, rng: cost(points[0], points[1])


def _gradient_rule(gradient: Any) -> Rule:
    return lambda t, points, rng: np.hstack(gradient(points[0], points[1]))

"""Games on convex sets in which each player's payoff is concave in its own point."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Floats
from eqlearn.core.errors import InputError
from eqlearn.games.base import Labels
from eqlearn.games.continuous import ContinuousGame, checked_sets
from eqlearn.games.grid import GridGame, GridLike
from eqlearn.games.point_functions import Rule
from eqlearn.games.quadratic import Quadratic, coefficients
from eqlearn.sets import ConvexSet


class ConvexGame(ContinuousGame):
    """A game of N players on convex sets.

    Parameters
    ----------
    function
        `function(points, rng)` gets a tuple with each player's point and a NumPy Generator, and returns N
        payoffs. If it is compiled by Numba, the whole run is.
    sets
        Each player's set, from `eq.sets`.
    bounds
        (low, high) for every payoff, or one such pair for each player. A payoff outside is an error.
        None if they are unknown.
    gradient
        `gradient(points, rng)` returns a tuple: each player's payoff gradient in its own point.
        It steers searches and learners with full information. No bound rests on it.
    expression
        `expression(points)` returns the N expected payoffs when one of the points is a CVXPY expression.
        It makes gaps exact.
    vectorized
        Whether points have shape (B, size), payoffs (B, N) and gradients (B, size).
    noisy
        True treats the function as noisy in any case. Otherwise it counts as noisy once it draws from `rng`
        or from another generator that can be seen, or gives two answers to one question.
    version, batch_size
        As in `SimulatorGame`.
    player_labels
        A name for each player.
    title
        A name for the game, which summaries and figures show.

    Attributes
    ----------
    form
        The payoffs of a quadratic game, and otherwise None.
    """

    form: Quadratic | None = None
    is_saddle = False

    def __init__(
        self,
        function: Callable[[Any, np.random.Generator], Any],
        sets: Sequence[ConvexSet],
        bounds: ArrayLike | None,
        *,
        gradient: Callable[[Any, np.random.Generator], Any] | None = None,
        expression: Callable[[Any], Any] | None = None,
        vectorized: bool = False,
        noisy: bool = False,
        version: str | None = None,
        batch_size: int | None = None,
        player_labels: Labels | None = None,
        title: str = "",
    ) -> None:
        super().__init__(sets, bounds, player_labels, title)
        self.function, self.signs = function, np.ones(self.players)
        self.oracle = self._consult("the payoff function", function, _payoff_rule, self.bounds, vectorized)
        self._use_gradient(gradient, _gradient_rule, vectorized)
        self._use_expression(expression)
        self._take_words(noisy, version, batch_size)

    @classmethod
    def quadratic(
        cls,
        hessians: ArrayLike,
        slopes: ArrayLike,
        sets: Sequence[ConvexSet],
        constants: ArrayLike = 0,
        *,
        player_labels: Labels | None = None,
        title: str = "",
    ) -> Self:
        """Player i gets `z @ hessians[i] @ z / 2 + slopes[i] @ z + constants[i]`; z is all points end to end.

        The game is compiled, its bounds are computed, and it is analysed exactly.

        Parameters
        ----------
        hessians, slopes, constants
            For each player: a matrix, a vector and a number. Its payoff must be concave in its own point.
        sets
            Each player's set, from `eq.sets`.
        player_labels
            A name for each player.
        title
            A name for the game, which summaries and figures show.

        Returns
        -------
        ConvexGame
        """
        regions = checked_sets(sets)
        if not regions:
            raise InputError("a game needs at least one player")
        players, size = len(regions), sum(own.size for own in regions)
        form = Quadratic(
            coefficients(hessians, "hessians", players, size, size),
            coefficients(slopes, "slopes", players, size),
            coefficients(constants, "constants", players),
            regions,
        )
        for player in range(players):
            form.require_concave(player, f"the payoff of player {player} is not concave in its own point")
        game = cls(
            partial(_form_payoffs, form), regions, form.bounds(), player_labels=player_labels, title=title
        )
        game.form = form
        return game

    @property
    def simulated(self) -> bool:  # type: ignore[override]
        return self.form is None

    @property
    def known(self) -> bool:
        """Whether a form or an expression gives the mean payoffs."""
        return self.form is not None or self.expression is not None

    def query(self, profiles: Floats, rng: np.random.Generator) -> Floats:
        return super().query(profiles, rng) if self.form is None else self.form(profiles)

    def on_grid(self, values: GridLike, *, deterministic: bool = False) -> GridGame:
        """Make the finite game in which each player picks one of some points. Payoffs need not be concave.

        Its results are shown in the points' values, and its bounds are for deviations to those points alone.

        Parameters
        ----------
        values
            A number of even values for each axis of each set, a list of values for all players, or a list
            with one of those for each player. A player with several coordinates lists points.
        deterministic
            As in `SimulatorGame`. A quadratic game always is.

        Returns
        -------
        GridGame

        Examples
        --------
        >>> import eqlearn as eq
        >>> eq.catalog.cournot(2).on_grid(5).action_labels[0]
        ('0', '1', '2', '3', '4')
        """
        return GridGame(self, self._payoffs_at, values, deterministic or self.form is not None)

    def _payoffs_at(self, points: Any, rng: np.random.Generator) -> Any:
        return self.function(points, rng)

    def payoff_expression(self, player: int, points: Sequence[Any]) -> Any:
        """A player's expected payoff, by the user's `expression`."""
        return self.expression(tuple(points))[player]

    def _use_expression(self, expression: Any) -> None:
        if expression is not None and not callable(expression):
            raise InputError(
                f"expression must be a function that builds a CVXPY expression, not {expression!r}"
            )
        self.expression = expression


def _form_payoffs(form: Quadratic, points: Any, rng: Any = None) -> Any:
    return form(np.hstack(points)[None])[0]


def _payoff_rule(function: Any) -> Rule:
    return lambda t, points, rng: function(points, rng)


def _gradient_rule(gradient: Any) -> Rule:
    return lambda t, points, rng: np.hstack(gradient(points, rng))

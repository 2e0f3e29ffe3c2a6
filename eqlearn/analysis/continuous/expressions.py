"""A user's CVXPY expression for the payoffs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from eqlearn.core.arrays import Floats, offsets
from eqlearn.core.errors import InputError
from eqlearn.games.convex import ConvexGame


def payoff_expression(game: ConvexGame, player: int, point: Any, points: Sequence[Any]) -> Any:
    """The user's expression for a player's payoff, with the CVXPY expression `point` in place of its own."""
    import cvxpy as cp

    try:
        built = game.payoff_expression(player, [*points[:player], point, *points[player + 1 :]])
        payoff = cp.reshape(built, (), order="C")
    except Exception as error:
        raise InputError(f"the expression failed for player {player}: {error!r}") from error
    if not payoff.is_concave():
        raise InputError(
            f"by CVXPY's rules, the expression for player {player} is not concave in its own point"
        )
    return payoff


def term_sizes(expression: Any, constants: bool = True) -> Any:
    """Return what an expression would come to if no terms cancelled, with or without added `constants`."""
    from cvxpy.atoms.affine.add_expr import AddExpression
    from cvxpy.atoms.affine.affine_atom import AffAtom

    if isinstance(expression, AffAtom):
        is_sum = not constants and isinstance(expression, AddExpression)
        sizes = [
            0 * term.value
            if is_sum and term.is_constant()
            else term_sizes(term, constants or term.is_constant())
            for term in expression.args
        ]
        return abs(expression.numeric(sizes))
    return abs(expression.value)


def expression_values(game: ConvexGame, profiles: Floats) -> Floats:
    """The payoffs [row, player] by the expression."""
    import cvxpy as cp

    payoffs = np.empty((len(profiles), game.players))
    for row, profile in enumerate(profiles):
        points = np.split(profile, offsets(game.sizes)[1:-1])
        for player, point in enumerate(points):
            payoffs[row, player] = payoff_expression(game, player, cp.Constant(point), points).value
    return payoffs

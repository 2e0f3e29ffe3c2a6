"""Convex-concave problems."""

import numpy as np

from eqlearn.catalog.building import number
from eqlearn.core.arrays import Seed
from eqlearn.core.checks import generator, whole_number
from eqlearn.games.saddle import SaddleGame
from eqlearn.sets import Ball, Box

_SIDES = "Minimiser", "Maximiser"
_MOST_DIMENSIONS = 2000


def bilinear_saddle(x: float = 0.5, y: float = -0.25) -> SaddleGame:
    """Zero-sum: a product on a square, in which gradient play circles the saddle point (x, y).

    Parameters
    ----------
    x, y
        The saddle point.

    Returns
    -------
    SaddleGame
    """
    x, y = number(x, "x", -1, 1), number(y, "y", -1, 1)
    return SaddleGame.quadratic(
        0, 1, 0, -y, -x, [Box(-1, 1)] * 2, player_labels=_SIDES, title="Bilinear saddle"
    )


def random_saddle(dimension: int = 3, curvature: float = 1, rng: Seed = 0) -> SaddleGame:
    """Zero-sum: a random quadratic on two unit balls, whose saddle point is halfway to the edge of each.

    Parameters
    ----------
    dimension
        Of each ball.
    curvature
        The size of the terms in one player's point alone.
    rng
        A seed or a Generator.

    Returns
    -------
    SaddleGame
    """
    size, source = whole_number(dimension, "dimension", most=_MOST_DIMENSIONS), generator(rng)
    first, coupling, second = source.normal(size=(3, size, size)) / np.sqrt(size)
    p, q = (number(curvature, "curvature", 0) * root @ root.T for root in (first, second))
    x, y = (ray / (2 * np.linalg.norm(ray)) for ray in source.normal(size=(2, size)))
    b, c, balls = -p @ x - coupling @ y, q @ y - x @ coupling, [Ball(np.zeros(size), 1)] * 2
    return SaddleGame.quadratic(p, coupling, q, b, c, balls, player_labels=_SIDES, title="Random saddle")

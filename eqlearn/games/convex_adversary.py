"""One learner on a convex set, against losses that change with time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.games.base import Labels, bounds_pair
from eqlearn.games.continuous import ContinuousGame
from eqlearn.games.point_functions import Rule
from eqlearn.sets import ConvexSet


class ConvexAdversary(ContinuousGame):
    """Online convex optimisation. The player's payoff is minus its loss.

    Parameters
    ----------
    loss
        `loss(t, x)` for the round t = 1, 2, ..., convex in x. It must depend on nothing else, as it is asked
        again about past rounds. If it is compiled by Numba, the whole run is.
    action_set
        From `eq.sets`.
    bounds
        The lowest and the highest loss. A loss outside is an error.
    gradient
        `gradient(t, x)`, for learners with full information.
    vectorized
        Whether t has shape (B,), x and the gradient (B, size), and the loss (B,).
    regret
        Whether to measure regret. The best fixed point is found by numerical search, at a cost of some
        tens of calls to `loss` for each round and dimension.
    player_labels
        A name for each player.
    title
        A name for the game, which summaries and figures show.
    """

    adversarial = True
    timed = True

    def __init__(
        self,
        loss: Callable[[Any, Any], Any],
        action_set: ConvexSet,
        bounds: ArrayLike = (0, 1),
        *,
        gradient: Callable[[Any, Any], Any] | None = None,
        vectorized: bool = False,
        regret: bool = True,
        player_labels: Labels | None = None,
        title: str = "",
    ) -> None:
        losses = bounds_pair(bounds, "loss")
        super().__init__([action_set], 0 - losses[::-1], player_labels, title)
        self.loss, self.signs, self.measures_regret = loss, -np.ones(1), regret
        self.oracle = self._consult("the loss", loss, _timed_rule, losses[None], vectorized)
        self._use_gradient(gradient, _timed_rule, vectorized)


def _timed_rule(function: Any) -> Rule:
    return lambda t, points, rng: function(t, points[0])

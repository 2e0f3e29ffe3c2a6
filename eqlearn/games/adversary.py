"""One learner against losses that someone else chooses."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Array, Floats, frozen
from eqlearn.core.checks import finite_array, whole_number
from eqlearn.core.errors import BadAnswerError, InputError, SimulatorError
from eqlearn.games.base import MAX_ACTIONS, ROUNDING, DiscreteGame, Labels, bounds_pair

if TYPE_CHECKING:
    from eqlearn.games.convex_adversary import ConvexAdversary
    from eqlearn.sets import ConvexSet


class Adversary(DiscreteGame):
    """A one-player game in which every round has its own losses. A run's payoffs are their negatives.

    Parameters
    ----------
    losses
        An array [round, action], or a function `losses(t, played, rng)` that returns the loss of every
        action in round t, counted from 1. `played` is a read-only array of the t - 1 earlier actions of
        one replica. The function should keep no state, as all replicas share it.
    actions
        The number of actions. Only a function needs it.
    bounds
        (low, high) for every loss. By default (0, 1), or the range of an array that does not fit in that.
    action_labels
        A name for each action.
    title
        A name for the game, which summaries and figures show.

    Examples
    --------
    >>> Adversary([[0, 1], [1, 0], [0, 1]])
    Adversary(actions=2, rounds=3)
    >>> Adversary(lambda t, played, rng: np.isin(range(3), played[-1:]), actions=3)
    Adversary(actions=3, adaptive)
    """

    adversarial, vectorized = True, False

    def __init__(
        self,
        losses: ArrayLike | Callable[[int, Array, np.random.Generator], ArrayLike],
        actions: int | None = None,
        bounds: ArrayLike | None = None,
        action_labels: Labels | None = None,
        title: str = "",
    ) -> None:
        if callable(losses) and actions is None:
            raise InputError("actions must be a whole number, as in Adversary(function, actions=3)")
        self.function = losses if callable(losses) else None
        self.sequence = None if callable(losses) else frozen(_sequence(losses, actions))
        low, high = 0.0, 1.0
        if self.sequence is not None:
            actions, least, most = self.sequence.shape[1], self.sequence.min(), self.sequence.max()
            low, high = (least, most) if least < low or most > high else (low, high)
        if bounds is not None:
            low, high = bounds_pair(bounds, "loss")
        shape = [whole_number(actions, "actions", most=MAX_ACTIONS)]
        labels = None if action_labels is None else [action_labels]
        super().__init__(shape, (0 - high, 0 - low), ["Learner"], labels, title)
        self._low, self._high = float(low), float(high)
        if self.sequence is not None:
            self._check_bounds(self.sequence, first_round=1)

    @staticmethod
    def convex(
        loss: Callable[[Any, Any], Any],
        action_set: "ConvexSet",
        bounds: ArrayLike,
        *,
        gradient: Callable[[Any, Any], Any] | None = None,
        vectorized: bool = False,
        regret: bool = True,
        player_labels: Labels | None = None,
        title: str = "",
    ) -> "ConvexAdversary":
        """Build an adversary against a learner that picks points of a convex set.

        Parameters
        ----------
        loss, action_set, bounds, gradient, vectorized, regret, player_labels, title
            As in `ConvexAdversary`.

        Returns
        -------
        ConvexAdversary
        """
        from eqlearn.games.convex_adversary import ConvexAdversary

        return ConvexAdversary(
            loss,
            action_set,
            bounds,
            gradient=gradient,
            vectorized=vectorized,
            regret=regret,
            player_labels=player_labels,
            title=title,
        )

    @property
    def adaptive(self) -> bool:
        """Whether the losses may depend on earlier play."""
        return self.function is not None

    def ask(self, played: Array, rng: np.random.Generator) -> Floats:
        """Ask the function for the losses of the next round, and check them.

        Parameters
        ----------
        played
            The actions so far.
        rng
            The Generator that the function gets.

        Returns
        -------
        numpy.ndarray
            A loss for each action.
        """
        t = len(played) + 1
        try:
            returned = self.function(t, played, rng)  # type: ignore[misc]
        except Exception as error:
            raise SimulatorError(f"the adversary raised {error!r} in round {t}") from error
        try:
            losses = finite_array(returned, "its losses")
            if losses.shape != self.shape:
                raise InputError(f"it must return {self.shape[0]} losses, not shape {losses.shape}")
            self._check_bounds(losses[None], t)
        except InputError as error:
            raise BadAnswerError(f"the adversary failed in round {t}: {error}") from None
        return losses

    def _check_bounds(self, losses: Floats, first_round: int) -> None:
        slack = ROUNDING * (self._high - self._low)
        outside = (losses < self._low - slack) | (losses > self._high + slack)
        if outside.any():
            row, action = np.argwhere(outside)[0]
            raise InputError(
                f"action {action} loses {losses[row, action]:g} in round {first_round + row}, "
                f"outside the bounds ({self._low:g}, {self._high:g})"
            )

    def __repr__(self) -> str:
        kind = "adaptive" if self.sequence is None else f"rounds={len(self.sequence):,}"
        return self._repr(f"actions={self.shape[0]}, {kind}")


def _sequence(losses: Any, actions: int | None) -> Floats:
    table = finite_array(losses, "losses")
    if table.ndim != 2 or not table.size or actions not in {None, table.shape[1]}:
        raise InputError(f"losses must have shape (rounds, {actions or 'actions'}), not {table.shape}")
    return table

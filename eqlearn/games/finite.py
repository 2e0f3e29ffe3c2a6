"""Games given by their whole payoff table."""

from collections.abc import Iterable
from typing import Self, TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import frozen
from eqlearn.core.checks import finite_array
from eqlearn.core.errors import InputError
from eqlearn.core.memory import require_memory
from eqlearn.games.base import DiscreteGame, Game, Labels


class FiniteGame(DiscreteGame):
    """A game in normal form.

    Parameters
    ----------
    payoffs
        Shape (N, A1, ..., AN), or a list of N arrays: `payoffs[i][a1, ..., aN]` is player i's utility.
    player_labels, action_labels, title
        Optional names: one for each player, and one list for each player's actions.

    Examples
    --------
    >>> FiniteGame([[[3, 0], [5, 1]], [[3, 5], [0, 1]]], title="Prisoner's dilemma")
    FiniteGame("Prisoner's dilemma", players=2, actions=2 x 2)
    """

    tabular = True

    def __init__(
        self,
        payoffs: ArrayLike,
        player_labels: Labels | None = None,
        action_labels: Iterable[Labels] | None = None,
        title: str = "",
    ) -> None:
        if isinstance(payoffs, np.ndarray):  # It may be a view or a mapped file, far larger than memory.
            require_memory(2 * 8 * payoffs.size, "this payoff table and a run on it", "use a SimulatorGame")
        table = finite_array(payoffs, "payoffs")
        if table.ndim < 2 or len(table) != table.ndim - 1:
            hint = "; for one matrix, use FiniteGame.zero_sum" if table.ndim == 2 else ""
            raise InputError(
                f"payoffs must have shape (N, A1, ..., AN), a table for each of N players, "
                f"not {table.shape}{hint}"
            )
        if not table.size:
            raise InputError(f"every player needs at least one action, but payoffs has shape {table.shape}")
        by_player = table.reshape(len(table), -1)
        bounds = np.column_stack([by_player.min(axis=1), by_player.max(axis=1)])
        super().__init__(table.shape[1:], bounds, player_labels, action_labels, title)
        self.payoffs = frozen(table)

    def to_finite(self) -> Self:
        return self

    @classmethod
    def zero_sum(
        cls,
        matrix: ArrayLike,
        player_labels: Labels | None = None,
        action_labels: Iterable[Labels] | None = None,
        title: str = "",
    ) -> Self:
        """The two-player game in which the row player gets `matrix` and the column player its negative."""
        rows = finite_array(matrix, "matrix")
        if rows.ndim != 2:
            raise InputError(f"a zero-sum game needs a matrix, not an array of shape {rows.shape}")
        return cls([rows, 0 - rows], player_labels, action_labels, title)


def is_tabular(game: Game) -> TypeGuard[FiniteGame]:
    """Return `game.tabular`, in a form from which a type checker learns of `payoffs`."""
    return game.tabular

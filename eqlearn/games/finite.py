"""Games given by their whole payoff table."""

import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, Self, TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Floats, frozen
from eqlearn.core.checks import finite_array
from eqlearn.core.errors import InputError
from eqlearn.core.memory import require_memory
from eqlearn.distributions import checked_profiles
from eqlearn.games.base import SHARED_ROLE, DiscreteGame, Game, Labels
from eqlearn.games.labelled_tables import by_label

if TYPE_CHECKING:
    import pandas as pd


class FiniteGame(DiscreteGame):
    """A game in normal form.

    Parameters
    ----------
    payoffs
        Shape (N, A1, ..., AN), or a list of N arrays: `payoffs[i][a1, ..., aN]` is player i's utility.
        Two players' tables may be DataFrames, which keep their labels and are aligned by them.
    player_labels, action_labels, title
        Optional names: one for each player, and one list for each player's actions.
    players_axis
        -1 if `payoffs` is a table whose cells list the players' payoffs. 0 confirms the usual shape.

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
        *,
        players_axis: Literal[0, -1] | None = None,
    ) -> None:
        if players_axis not in {None, 0, -1}:
            raise InputError(f"players_axis must be 0 or -1, not {players_axis!r}")
        if isinstance(payoffs, list | tuple):
            payoffs, action_labels = by_label(payoffs, action_labels)
        if isinstance(payoffs, np.ndarray):  # It may be a view or a mapped file, far larger than memory.
            require_memory(2 * 8 * payoffs.size, "this payoff table and a run on it", "use a SimulatorGame")
        table = finite_array(payoffs, "payoffs")
        if players_axis == -1 and table.ndim:
            table = np.moveaxis(table, -1, 0).copy()
        elif players_axis is None and isinstance(payoffs, list):
            _question_pairs(payoffs, table)
        if table.ndim < 2 or len(table) != table.ndim - 1:
            hint = "; for one matrix, use FiniteGame.zero_sum or FiniteGame.symmetric" * (table.ndim == 2)
            if table.ndim > 2 and table.shape[-1] == table.ndim - 1:
                hint = "; if each cell lists the players' payoffs, pass players_axis=-1"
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

    def payoffs_at(self, profiles: ArrayLike) -> Floats:
        """Find every player's payoff at some profiles.

        Parameters
        ----------
        profiles
            Of shape (B, N).

        Returns
        -------
        numpy.ndarray
            Of the same shape.
        """
        return self.payoffs[:, *checked_profiles(profiles, self.shape).T].T

    def to_finite(self) -> Self:
        """Return the game itself, which is a table already.

        Returns
        -------
        FiniteGame
        """
        return self

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each profile, with each player's action and payoff, as `load_game` reads it.

        Returns
        -------
        pandas.DataFrame
        """
        import pandas as pd

        actions = pd.MultiIndex.from_product(self.action_labels).to_frame(index=False)
        table = pd.concat([actions, pd.DataFrame(self.payoffs.reshape(self.players, -1).T)], axis=1)
        return table.set_axis(long_header(self.player_labels), axis=1)

    @classmethod
    def zero_sum(
        cls,
        matrix: ArrayLike,
        player_labels: Labels | None = None,
        action_labels: Iterable[Labels] | None = None,
        title: str = "",
    ) -> Self:
        """Build the game in which the row player gets `matrix` and the column player its negative.

        A DataFrame keeps its labels. If its columns name the same actions as its rows, they take that order.

        Parameters
        ----------
        matrix
            A row for each action of the first player, and a column for each of the second's.
        player_labels
            A name for each player.
        action_labels
            For each player, a list with a name for each action.
        title
            A name for the game, which summaries and figures show.

        Returns
        -------
        FiniteGame
        """
        (matrix,), action_labels = by_label([matrix], action_labels)
        rows = finite_array(matrix, "matrix")
        if rows.ndim != 2:
            raise InputError(f"a zero-sum game needs a matrix, not an array of shape {rows.shape}")
        return cls([rows, 0 - rows], player_labels, action_labels, title)

    @classmethod
    def symmetric(
        cls,
        matrix: ArrayLike,
        player_labels: Labels | None = None,
        action_labels: Iterable[Labels] | Labels | None = None,
        title: str = "",
    ) -> Self:
        """Build the game in which either player gets `matrix[a, b]` for playing a against b.

        Parameters
        ----------
        matrix
            Square. A DataFrame keeps its labels, and its columns are aligned with its rows.
        player_labels
            A name for each player.
        action_labels
            One list for both players, or the same list twice.
        title
            A name for the game, which summaries and figures show.

        Returns
        -------
        FiniteGame
            The column player's table is `matrix` transposed, and `roles` says that the two are alike.

        Examples
        --------
        >>> FiniteGame.symmetric([[3, 0], [5, 1]], action_labels=["quiet", "talk"]).payoffs[1]
        array([[3., 5.],
               [0., 1.]])
        """
        given = None if action_labels is None else list(action_labels)
        if given and all(isinstance(label, str) or not isinstance(label, Iterable) for label in given):
            given = [given] * 2
        (matrix,), labels = by_label([matrix], given, symmetric=True)
        rows = finite_array(matrix, "matrix")
        if rows.ndim != 2 or len(rows) != len(rows.T):
            raise InputError(f"a symmetric game needs a square matrix, not an array of shape {rows.shape}")
        game = cls([rows, rows.T], player_labels, labels, title)
        if game.action_labels[0] != game.action_labels[1]:
            raise InputError("the players of a symmetric game must have the same action_labels")
        game.roles = (SHARED_ROLE,) * 2
        return game


def long_header(players: Iterable[str]) -> list[str]:
    """The headings of a table with a row for each profile."""
    names = list(players)
    return [f"{player} {holds}" for holds in ("action", "payoff") for player in names]


def likelier_players_axis(table: Floats) -> int | None:
    """For shape (2, k, 2): 0 or -1 if the game is symmetric or constant-sum with the players there."""
    for axis in 0, -1:
        first, second = np.moveaxis(table / 2, axis, 0)
        if np.array_equal(first, second.T) or np.ptp(first + second) <= 1e-9 * np.abs(first).max():
            return axis
    return None


def _question_pairs(payoffs: list[object], table: Floats) -> None:
    """Two rows of pairs have the shape of two players' tables, but are another game."""
    if table.ndim != 3 or not table.size or table.shape[::2] != (2, 2) or not isinstance(payoffs[0], list):
        return
    readings = (
        "these payoffs could be two players' tables, or one table whose cells are pairs; "
        "pass players_axis=0 for tables, or players_axis=-1 for pairs"
    )
    likelier = likelier_players_axis(table)
    if likelier != 0 and isinstance(payoffs[0][0], tuple):
        raise InputError(readings)
    if likelier == -1:
        warnings.warn(f"{readings}. They are read as tables", stacklevel=3)


def is_tabular(game: Game) -> TypeGuard[FiniteGame]:
    """Return `game.tabular`, in a form from which a type checker learns of `payoffs`."""
    return game.tabular

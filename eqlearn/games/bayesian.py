"""Games in which each player learns a private type before it acts."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.checks import finite_array, whole_number
from eqlearn.core.errors import InputError
from eqlearn.distributions import probabilities
from eqlearn.games.base import DiscreteGame, Game, Labels, checked_labels
from eqlearn.games.priors import Prior, PriorLike
from eqlearn.games.roles import Seating, checked_roles, require_alike
from eqlearn.games.simulator import SimulatorGame

MAX_MOVES = 10**6
"""Types times actions, summed over the players."""

TypedFunction = Callable[[Integers, Integers, np.random.Generator], ArrayLike]


class BayesianGame(DiscreteGame):
    """A game in which nature draws a type for each player, and each acts knowing only its own.

    A strategy is an array of shape (types, actions), with a mixed action in each row.

    Parameters
    ----------
    function
        `function(profile, types, rng)` gets N actions, N types and a NumPy Generator, and returns N payoffs.
    actions, types
        Each player's number of actions, and of types.
    prior
        By default types are independent and uniform. Or a vector for each player, if they are independent,
        or a joint array with an axis for each player.
    bounds, vectorized, version, batch_size, symmetric, roles
        As in `SimulatorGame`. If `vectorized`, both `profile` and `types` have shape (B, N).
    player_labels, action_labels, type_labels, title
        Optional names. Plots use labels that are numbers, such as values and bids, as coordinates.

    Attributes
    ----------
    prior
        Its `marginals` list each player's chances, and its `joint` array is None if types are independent.
    moves
        The simulator that queries go to. A move, type * actions + action, holds a type and an action.

    Examples
    --------
    >>> def entry(enters, costs, rng):
    ...     return enters * (1 - 0.5 * enters[::-1] - costs / 4)
    >>> BayesianGame(entry, actions=[2, 2], types=[5, 5], bounds=(-1, 1), symmetric=True)
    BayesianGame(players=2, actions=2 x 2, types=5 x 5)
    """

    simulated = bayesian = True

    def __init__(
        self,
        function: TypedFunction,
        actions: Sequence[int],
        types: Sequence[int],
        prior: PriorLike = None,
        bounds: ArrayLike | None = (0, 1),
        vectorized: bool = False,
        symmetric: bool = False,
        *,
        roles: Labels | None = None,
        player_labels: Labels | None = None,
        action_labels: Iterable[Labels] | None = None,
        type_labels: Iterable[Labels] | None = None,
        title: str = "",
        version: str | None = None,
        batch_size: int | None = None,
    ) -> None:
        if not callable(function):
            raise InputError(f"a Bayesian game needs a function(profile, types, rng), not {function!r}")
        shape, self.types = _counts(actions, "actions"), _counts(types, "types")
        if len(self.types) != len(shape):
            raise InputError(f"actions lists {len(shape)} players, but types lists {len(self.types)}")
        super().__init__(shape, bounds, player_labels, action_labels, title)
        whole_number(int(np.dot(shape, self.types)), "the sum of types times actions", most=MAX_MOVES)
        self.function, self.vectorized, self.prior = function, vectorized, Prior.checked(prior, self.types)
        self.type_labels = _type_labels(type_labels, self.types)
        self.roles = checked_roles(self, symmetric, roles)
        if self.roles:
            require_alike(self.roles, "number of types", self.types)
            require_alike(self.roles, "type_labels", self.type_labels)
            self.prior.require_exchangeable(Seating.of(self))
        self.moves = MoveSimulator(self, bounds, version, batch_size)
        self.version, self.batch_size = self.moves.version, self.moves.batch_size

    def checked_strategies(self, strategies: object) -> list[Floats]:
        """Return an array of shape (types, actions) for each player, or say what is wrong with them."""
        given = list(strategies) if isinstance(strategies, Iterable) else []
        if len(given) != self.players:
            raise InputError(
                f"in a Bayesian game, play is a list with an array of shape (types, actions) for each of the "
                f"{self.players} players"
            )
        tables = [
            finite_array(table, f"the strategy of player {player}") for player, table in enumerate(given)
        ]
        for player, (table, *shape) in enumerate(zip(tables, self.types, self.shape, strict=True)):
            if table.shape != tuple(shape):
                raise InputError(
                    f"player {player} has {shape[0]} types and {shape[1]} actions, but its strategy has "
                    f"shape {table.shape}"
                )
            for kind, mix in enumerate(table):
                mix[:] = probabilities(mix, f"the strategy of player {player} at type {kind}")
        return tables

    def __repr__(self) -> str:
        counts = " x ".join(map(str, self.types[:8])) + " x ..." * (self.players > 8)
        return f"{super().__repr__()[:-1]}, types={counts})"


class MoveSimulator(SimulatorGame):
    """A Bayesian game's function, asked with one number for each player, as every other simulator is."""

    def __init__(
        self, game: BayesianGame, bounds: ArrayLike | None, version: str | None, batch_size: int | None
    ) -> None:
        self._decoded = _Decoded(game.function, game.shape)
        labels = [
            [f"type {kind}: {action}" for kind in kinds for action in actions]
            for kinds, actions in zip(game.type_labels, game.action_labels, strict=True)
        ]
        super().__init__(
            self._decoded,
            list(map(len, labels)),
            bounds,
            game.vectorized,
            player_labels=game.player_labels,
            action_labels=labels,
            version=version,
            batch_size=batch_size,
        )

    def where(self, profiles: Integers) -> str:
        actions, types = self._decoded.split(profiles.astype(np.int64))
        return f"{super().where(actions)} with types {tuple(np.atleast_2d(types)[0].tolist())}"


class _Decoded:
    """The user's function, as a function of moves."""

    def __init__(self, function: TypedFunction, actions: tuple[int, ...]) -> None:
        self.function = function
        # NumPy divides by one number much faster than by a short row.
        self._divisor = actions[0] if len(set(actions)) == 1 else np.array(actions)

    def split(self, moves: Integers) -> tuple[Integers, Integers]:
        types = moves // self._divisor
        return moves - types * self._divisor, types

    def __call__(self, moves: Integers, rng: np.random.Generator) -> ArrayLike:
        return self.function(*self.split(moves), rng)


def is_bayesian(game: Game) -> TypeGuard[BayesianGame]:
    """Return `game.bayesian`, in a form from which a type checker learns of `types` and `prior`."""
    return game.bayesian


def _counts(counts: Sequence[int], name: str) -> tuple[int, ...]:
    if not isinstance(counts, Iterable):
        raise InputError(f"{name} must list each player's number of {name}, not be {counts!r}")
    return tuple(
        whole_number(count, f"{name}[{player}]", most=MAX_MOVES) for player, count in enumerate(counts)
    )


def _type_labels(labels: Iterable[Labels] | None, types: tuple[int, ...]) -> tuple[tuple[str, ...], ...]:
    lists = list(map(range, types) if labels is None else labels)
    if len(lists) != len(types):
        raise InputError(f"type_labels needs one list for each of the {len(types)} players")
    return tuple(
        checked_labels(names, count, f"type_labels[{player}]")
        for player, (names, count) in enumerate(zip(lists, types, strict=True))
    )

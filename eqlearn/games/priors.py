"""How the types of a Bayesian game are drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Floats, Integers, frozen
from eqlearn.core.checks import finite_array
from eqlearn.core.errors import InputError
from eqlearn.distributions import are_strategies, draw_independently, probabilities
from eqlearn.games.roles import Seating

PriorLike = ArrayLike | Sequence[ArrayLike] | None
"""None for uniform types, a vector for each player, or a joint array with an axis for each."""

_SAME = 1e-9


@dataclass(frozen=True, eq=False)
class Prior:
    """The chances of types.

    Attributes
    ----------
    marginals
        For each player, the chance of each of its types.
    joint
        The chance of each profile of types. None if types are independent.
    """

    marginals: list[Floats]
    joint: Floats | None = None

    @classmethod
    def checked(cls, prior: PriorLike, types: tuple[int, ...]) -> Self:
        if prior is None:
            return cls([frozen(np.full(count, 1 / count)) for count in types])
        listed = isinstance(prior, list | tuple) or np.ndim(prior) > 0  # type: ignore[arg-type]
        rows = [finite_array(row, "prior") for row in (prior if listed else ())]  # type: ignore[union-attr]
        if len(rows) == len(types) and are_strategies(rows, len(types)):
            for player, (row, count) in enumerate(zip(rows, types, strict=True)):
                if len(row) != count:
                    raise InputError(
                        f"player {player} has {count} types, but its prior has {len(row)} entries"
                    )
            return cls([frozen(probabilities(row, f"prior[{player}]")) for player, row in enumerate(rows)])
        if (joint := finite_array(prior, "prior")).shape != types:
            raise InputError(
                f"prior must list a vector for each of the {len(types)} players, or be a joint array of "
                f"shape {types}, not {joint.shape}"
            )
        joint = frozen(probabilities(joint, "a joint prior"))
        by_player = (np.moveaxis(joint, player, 0).reshape(count, -1) for player, count in enumerate(types))
        return cls([frozen(table.sum(axis=1)) for table in by_player], joint)

    def require_exchangeable(self, seating: Seating) -> None:
        """Refuse a prior that tells the players of a role apart."""
        for first, *others in seating.members:
            for player in others:
                ours, swapped = self.marginals[first], self.marginals[player]
                if self.joint is not None:
                    ours, swapped = self.joint, self.joint.swapaxes(first, player)
                if np.abs(ours - swapped).max() > _SAME * ours.max():
                    raise InputError(
                        f"players {first} and {player} are declared interchangeable, but the prior differs "
                        "when they swap places"
                    )

    def sample(self, size: int, rng: np.random.Generator) -> Integers:
        """Draw profiles of types, of shape (size, N)."""
        if self.joint is None:
            return draw_independently(self.marginals, size, rng)
        cells = draw_independently([self.joint.ravel()], size, rng)[:, 0]
        return np.column_stack(np.unravel_index(cells, self.joint.shape))

"""The course of a search for a Nash equilibrium."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from eqlearn.core.arrays import Floats, Integers, frozen

DUALITY_GAP, SUMMED_GAINS = "duality gap", "sum of best gains"


class Look(NamedTuple):
    """One row of a history."""

    queries: int
    strategies: list[Floats]
    iterates: list[Floats] | None = None
    gap: float = np.nan
    iterate_gap: float = np.nan


class Logbook:
    """What a proposer tells of its work."""

    def __init__(self) -> None:
        self.method, self.gap_name = "no search", DUALITY_GAP
        self.looks: list[Look] = []

    def amend(self, **changes: Any) -> None:
        self.looks[-1] = self.looks[-1]._replace(**changes)


@dataclass(frozen=True, eq=False)
class NashHistory:
    """The search, after growing numbers of `queries`. What was not measured is NaN.

    Attributes
    ----------
    strategies
        For each player, a row for each look: its ergodic average, or its part of a solver's answer.
    iterates
        Likewise, where the learners stood. None if the method has no learners.
    gap, iterate_gap
        The duality gaps of these two. For a simulator, `gap` is the upper bound of each audit, and for a
        saddle game that is a black box, both are estimates.
    """

    queries: Integers
    strategies: list[Floats]
    iterates: list[Floats] | None
    gap: Floats
    iterate_gap: Floats

    @classmethod
    def of(cls, looks: Sequence[Look]) -> Self:
        queries, strategies, iterates, gaps, iterate_gaps = zip(*looks, strict=True)
        unknown = [np.full(own.shape, np.nan) for own in strategies[0]]
        return cls(
            frozen(np.array(queries)),
            _by_player(strategies),
            _by_player([own or unknown for own in iterates]) if any(iterates) else None,
            frozen(np.array(gaps)),
            frozen(np.array(iterate_gaps)),
        )

    def __repr__(self) -> str:
        return f"NashHistory({len(self.queries)} looks up to {self.queries[-1]:,} queries)"


def _by_player(profiles: Sequence[list[Floats]]) -> list[Floats]:
    return [frozen(np.array(own)) for own in zip(*profiles, strict=True)]

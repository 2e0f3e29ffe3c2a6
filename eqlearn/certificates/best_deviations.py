"""The deviations that gain most, by the user's labels, without loading pandas."""

from typing import Any, NamedTuple

import numpy as np

from eqlearn.certificates.findings import GainIntervals, Names
from eqlearn.certificates.wording import qualified


class NamedDeviation(NamedTuple):
    """A deviation by its labels. `told` is the recommendation that it replaces, or None for all of them."""

    player: str
    told: str | None
    action: str
    gain: float
    low: float
    high: float


class BestDeviations(NamedTuple):
    """The deviations that gain most, best first, out of `total`."""

    rows: list[NamedDeviation]
    total: int
    asymptotic: bool
    by_type: bool

    @property
    def exact(self) -> bool:
        return all(row.low == row.high for row in self.rows)

    def columns(self) -> dict[str, list[Any]]:
        """Return the columns of a table for people, by their headings."""
        told = "type" if self.by_type else "when told"
        headings = {"player": "player", "told": told, "action": "deviation", "gain": "gain"}
        if not self.exact:
            headings["gain"] = "estimated gain"
            headings |= {"low": qualified("at least", self.asymptotic)}
            headings |= {"high": qualified("at most", self.asymptotic)}
        if self.rows[0].told is None:
            del headings["told"]
        return {heading: [getattr(row, name) for row in self.rows] for name, heading in headings.items()}

    def records(self) -> list[dict[str, Any]]:
        """Return the rows for programs, with the columns of `result.deviations()`."""
        return [
            {name: value for name, value in row._asdict().items() if value is not None} for row in self.rows
        ]

    def caption(self) -> str:
        if len(self.rows) == self.total:
            return "Best deviations"
        return f"The best {len(self.rows):,} of {self.total:,} deviations"


def best_deviations(result: Any, most: int | None = None) -> BestDeviations | None:
    """Return the `most` best deviations of a result, or None if it keeps none."""
    if getattr(result, "intervals", None) is None or result.names is None:
        return None
    return ranked(result.intervals, result.names, most, result.asymptotic)


def ranked(found: GainIntervals, names: Names, most: int | None, asymptotic: bool = False) -> BestDeviations:
    """Sort as `result.deviations()` does, and look up the labels of the best alone."""
    order = np.lexsort((-found.highs, -found.gains))[:most]
    players, count = found.players[order], len(order)
    told = [None] * count if found.told is None else names.of_told(players, found.told[order])
    actions = (
        ["best reply"] * count if found.actions is None else names.of_actions(players, found.actions[order])
    )
    numbers = (column[order].tolist() for column in (found.gains, found.lows, found.highs))
    rows = map(NamedDeviation, (names.players[player] for player in players), told, actions, *numbers)
    return BestDeviations(list(rows), len(found.gains), asymptotic, names.types is not None)

"""The columns of a long table that have no use yet, and what their headings and cells suggest."""

import itertools
from re import Pattern

from eqlearn.core.errors import InputError
from eqlearn.io.tables import headings
from eqlearn.io.tables.headings import ACTION, PAYOFF, without
from eqlearn.io.tables.records import Records


class ColumnPool:
    """`free` holds the columns that may still be actions or results."""

    def __init__(self, records: Records) -> None:
        self.records = records
        self.header = records.header or [""] * records.width
        self.worded = set(filter(records.is_worded, range(records.width)))
        self.free = [column for column in range(records.width) if not self._is_aside(column)]

    def take(self, columns: list[int]) -> list[int]:
        self.free = [column for column in self.free if column not in columns]
        return columns

    def one(self, columns: list[int], argument: str) -> list[int]:
        if len(columns) > 1:
            raise InputError(
                f"any of the columns {self.records.names(columns)} could be meant; pass {argument}="
            )
        return self.take(columns)

    def numeric(self, pattern: Pattern[str] | None = None) -> list[int]:
        return [place for place in self.headed(pattern) if place not in self.worded]

    def texts(self, pattern: Pattern[str] | None = None) -> list[int]:
        return [place for place in self.headed(pattern) if place in self.worded]

    def headed(self, pattern: Pattern[str] | None) -> list[int]:
        return [place for place in self.free if pattern is None or pattern.search(self.header[place])]

    def stem(self, column: int) -> str:
        """Return `name` for `winner_name` or `loser_name`."""
        return without(headings.WINNER, without(headings.LOSER, self.header[column])).lower()

    def is_flag(self, column: int) -> bool:
        """Whether a column such as `won` says yes or no, so that it is a score and no tally."""
        is_plural = "wins" in self.header[column].lower()
        return not is_plural and {cell.lower() for cell in self.records.coded(column)[0]} <= {
            "0",
            "1",
            "true",
            "false",
        }

    def is_count(self, column: int) -> bool:
        return bool(headings.COUNT.fullmatch(self.header[column]))

    def _is_aside(self, column: int) -> bool:
        """Whether a column holds row numbers, seeds, error bars or welfare."""
        name, header = self.header[column], self.records.header
        if not header or headings.BOOKKEEPING.fullmatch(name):
            return bool(header)
        # A player may be called SD, and then heads two columns.
        stems = [without(ACTION, without(PAYOFF, heading)) for heading in header]
        is_spread = headings.SPREAD.search(name) and stems.count(stems[column]) == 1
        # Where each player has a `total reward`, or it is the only reward, it does not add up the others.
        totals = [heading for heading in header if headings.TOTAL.search(heading)]
        is_welfare = totals == [name] and sum(map(bool, map(PAYOFF.search, header))) > 2
        return column not in self.worded and bool(
            not name or name.startswith("Unnamed: ") or is_spread or is_welfare
        )

    def sharing_agents(self, columns: list[int], but: list[int] | None = None) -> list[int]:
        """Return the columns that name some of the same agents as another does."""
        cells = {place: set(self.records.coded(place)[0]) - {""} for place in columns if place in self.worded}
        pairs = itertools.combinations([place for place in cells if place not in (but or [])], 2)
        return sorted({place for pair in pairs if cells[pair[0]] & cells[pair[1]] for place in pair})

"""A long table, whose rows are observations or profiles, on a DataFrame."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.core.errors import InputError
from eqlearn.io.tables.cells import SAMPLE, cell_text, label, label_key, mostly_words, value
from eqlearn.io.tables.headings import SUMMARY, Kind, kinds_of
from eqlearn.io.tables.numerals import read_numbers
from eqlearn.io.tables.options import ColumnNames

_TRUTHS = {"true": "1", "false": "0"}
POOLS = {"1", "x", "2"}
"""A home win, a draw and an away win, as the football pools write them."""
SCORELINE = re.compile(r"^\s*(\d+(?:\.5)?) ?[-:\u2013\u2014] ?(\d+(?:\.5)?)\s*$")


class LongColumns(NamedTuple):
    """The positions of the columns for each argument of `load_game`. `costs` are among the `payoffs`."""

    actions: list[int]
    payoffs: list[int]
    costs: list[int]
    winner: list[int]
    counts: list[int]

    @property
    def results(self) -> list[int]:
        """The columns that say how the games ended. One of counts alone does not."""
        return self.payoffs or self.winner or self.counts * (len(self.counts) > 1)

    @property
    def is_beside_loser(self) -> bool:
        """Whether one column of actions holds each game's winner."""
        return len(self.winner) == 1 and self.winner[0] in self.actions


@dataclass(frozen=True)
class Records:
    """Columns go by position, and may have empty headings. The index is what messages call each row.

    Columns that are `spent`, as on choosing rows, are neither actions nor results. Those that turn out to
    bear on the results, by marking ties for instance, are `heeded`.
    """

    frame: pd.DataFrame
    header: list[str]
    delimiter: str = ","
    title: str = ""
    caption: str = ""
    row_noun: str = "line"
    spent: Sequence[int] = ()
    heeded: set[int] = field(default_factory=set)
    _coded: dict[int, tuple[list[str], Integers]] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def worded(self) -> list[bool]:
        samples = (list(map(str.lower, self.sample(column))) for column in range(len(self.header)))
        return [mostly_words(list(map(_TRUTHS.get, cells, cells))) or {*cells} == POOLS for cells in samples]

    @cached_property
    def kinds(self) -> list[Kind]:
        kinds = enumerate(kinds_of(self.header, self.worded))
        return ["repeat" if kind == "games" and self.numbers_rows(at) else kind for at, kind in kinds]

    def numbers_rows(self, column: int) -> bool:
        """Whether a column goes up by 1 in each row, and for longer than counts would by chance."""
        steps = np.diff([value(cell_text(cell), ".") for cell in self.frame.iloc[:SAMPLE, column]])
        return len(steps) > 4 and bool((steps == 1).all())

    def holds_only(self, column: int, *numbers: float) -> bool:
        cells = self.distinct(column, 2 * len(numbers))
        return bool(cells) and all(_number(cell) in numbers for cell in cells if cell)

    def floats(self, column: int) -> Floats:
        """As `numbers`, for a column that may hold anything. Other cells are NaN."""
        if (series := self.frame.iloc[:, column]).dtype.kind in "biuf":
            return series.to_numpy(np.float64, na_value=np.nan)
        return self.mapped(column, _number)

    def unused(self, columns: LongColumns, *kinds: Kind) -> list[int]:
        """Return the other columns of these kinds, or of any."""
        others = sorted({*range(len(self.header))} - {*chain(*columns), *self.spent})
        return [column for column in others if not kinds or self.kinds[column] in kinds]

    def headed(self, words: re.Pattern[str], columns: Sequence[int]) -> list[int]:
        return [column for column in columns if words.search(self.header[column])]

    def names(self, *columns: int) -> str:
        """Return these columns as an argument would name them: by heading, or else by position."""
        names = list(dict.fromkeys(self.header[column] or column for column in columns))
        return repr(names[0] if len(names) == 1 else names)

    def line(self, row: int) -> str:
        return f"{self.row_noun} {self.frame.index[row]}"

    def place(self, row: int, column: int) -> str:
        return f"{self.line(row)}, column {self.header[column] or column + 1!r}"

    def find(self, wanted: ColumnNames | None, argument: str) -> list[int]:
        """Return the positions of the columns that an argument of `load_game` names."""
        if wanted is None or isinstance(wanted, bool):
            return []
        names = [wanted] if isinstance(wanted, str) or not hasattr(wanted, "__iter__") else list(wanted)
        if not names:
            raise InputError(f"{argument} names no column")
        return [self._position(str(name), argument) for name in names]

    def _position(self, name: str, argument: str) -> int:
        everything = range(len(self.header))
        for key in label, label_key:
            if len(found := [column for column in everything if key(self.header[column]) == key(name)]) == 1:
                return found[0]
        if not found and name in map(str, everything):
            return int(name)
        fault = "more than one column" if found else "no column"
        raise InputError(f"{argument}: {fault} is called {name!r}; the columns are {self.names(*everything)}")

    def select(self, rows: Array) -> Self:
        return self if rows.all() else replace(self, frame=self.frame[rows])

    def matching(self, where: Mapping[str, object]) -> Self:
        """Keep the rows that have these values."""
        records = replace(self, spent=[self._position(str(heading), "where") for heading in where])
        for column, text in zip(records.spent, map(cell_text, where.values()), strict=True):
            cells, codes = records.coded(column)
            fits = np.array([cell == text or value(cell, ".") == value(text, ".") for cell in cells], bool)
            if not fits.any():
                raise InputError(f"no row has {text!r} under {self.names(column)}; it holds {cells[:8]}")
            records = records.select(fits[codes])
        return records

    def sample(self, column: int) -> list[str]:
        return list(filter(None, map(cell_text, self.frame.iloc[:: len(self) // SAMPLE + 1, column])))

    def has_scorelines(self, column: int) -> bool:
        """Whether cells such as 2-1 fill most of a column, and are not just the results of chess."""
        if 2 * len(list(filter(SCORELINE.match, cells := self.sample(column)))) <= len(cells):
            return False
        lines = {line.groups() for line in map(SCORELINE.match, self.coded(column)[0]) if line}
        return not lines <= {("1", "0"), ("0", "1"), ("0.5", "0.5")}

    def split(self, column: int) -> Self:
        """Add a column for each number of these scorelines."""
        cells = self.frame.iloc[:, column].astype(str)
        halves = cells.str.extract(SCORELINE).apply(pd.Series.fillna, value=cells)
        frame, header = pd.concat([self.frame, halves], axis=1), self.header + [self.header[column]] * 2
        return replace(self, frame=frame, header=header, spent=[*self.spent, column])

    def distinct(self, column: int, most: int) -> list[str]:
        """Return a column's distinct cells, or none if there are more than `most`, as its start may show."""
        is_varied = self.frame.iloc[: 2 * most, column].astype(str).nunique() > most
        return [] if is_varied or len(self.coded(column)[0]) > most else self.coded(column)[0]

    def coded(self, column: int) -> tuple[list[str], Integers]:
        """Return a column's distinct cells in order of appearance, and which of them each row has."""
        if column not in self._coded:
            series = self.frame.iloc[:, column]
            try:
                codes, cells = pd.factorize(series, use_na_sentinel=False)
            except TypeError:  # Lists cannot be hashed.
                codes, cells = pd.factorize(series.astype(str), use_na_sentinel=False)
            self._coded[column] = merged(list(map(cell_text, cells)), codes)
        return self._coded[column]

    def mapped(self, column: int, function: Callable[[str], object]) -> Array:
        """Return `function` of each row's cell, calling it once for each distinct one."""
        cells, codes = self.coded(column)
        return np.array(list(map(function, cells)))[codes]

    def labels(self, column: int, what: str = "action") -> tuple[list[str], Integers]:
        """As `coded`, for a column in which no cell may be empty."""
        cells, codes = self.coded(column)
        if "" in cells:
            row = int((codes == cells.index("")).argmax())
            if any(SUMMARY.fullmatch(cell_text(cell)) for cell in self.frame.iloc[row]):
                raise InputError(f"{self.line(row)} sums up the other rows; remove it")
            advice = "; write tie, or remove the row" if what == "winner" else "; fill in any merged cells"
            raise InputError(f"{self.place(row, column)}: the {what} is missing{advice}")
        return merged(list(map(label, cells)), codes)

    def numbers(self, columns: Sequence[int], what: str = "payoff") -> Floats:
        """Return the numbers in these columns, of shape (rows, columns). They share one decimal mark."""
        table, written = np.full((len(columns), len(self)), np.nan), []
        for place, column in enumerate(columns):
            if (series := self.frame.iloc[:, column]).dtype.kind in "biuf":
                table[place] = series.to_numpy(np.float64, na_value=np.nan)
            if not np.isfinite(table[place]).all():
                written.append((place, column, *self.coded(column)))
        cells = [_TRUTHS.get(cell.lower(), cell) for *_, distinct, _ in written for cell in distinct]
        starts = np.cumsum([0] + [len(distinct) for *_, distinct, _ in written])

        def place_of(index: int) -> str:
            _, column, _, codes = written[part := int(starts.searchsorted(index, "right")) - 1]
            return self.place(int((codes == index - starts[part]).argmax()), column)

        values = read_numbers(cells, self.delimiter, place_of, what) if cells else np.empty(0)
        for start, (place, _, _, codes) in zip(starts, written, strict=False):
            table[place] = values[start:][codes]
        return table.T

    def tallies(self, columns: Sequence[int]) -> Floats:
        """As `numbers`, for columns that count games."""
        table = self.numbers(columns, "count")
        self.forbid((table < 0) | (table % 1 != 0) | (table > 1e12), columns, "is not a number of games")
        return table

    def games(self, columns: LongColumns) -> Integers:
        """Return how many games each row stands for."""
        return (self.tallies(columns.counts)[:, 0] if columns.counts else np.ones(len(self))).astype(np.int64)

    def forbid(self, wrong: Array, columns: Sequence[int], fault: str) -> None:
        """Refuse the first cell of these columns that is marked `wrong`."""
        if wrong.any():
            row, place = np.argwhere(wrong.reshape(len(self), -1))[0]
            cell = cell_text(self.frame.iloc[row, columns[place]])[:40]
            shown = repr(cell) if self.worded[columns[place]] else cell
            raise InputError(f"{self.place(row, columns[place])}: {shown} {fault}")


def _number(cell: str) -> float:
    number = value(_TRUTHS.get(cell.lower(), cell), ".")
    return value(cell, ",") if np.isnan(number) else number


def merged(cells: list[str], codes: Integers) -> tuple[list[str], Integers]:
    """Give equal cells one code."""
    numbers: dict[str, int] = {}
    merged = [numbers.setdefault(cell, len(numbers)) for cell in cells]
    return list(numbers), codes if len(numbers) == len(cells) else np.take(merged, codes)

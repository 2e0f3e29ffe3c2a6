"""A long table, whose rows are observations or profiles, on a DataFrame."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.core.errors import InputError
from eqlearn.io.tables.numerals import obstacle, read_numbers
from eqlearn.io.tables.options import ColumnNames
from eqlearn.io.tables.rows import SAMPLE, cell_text
from eqlearn.io.tables.sheet import Sheet, is_summary, label, label_key, mostly_words

_TRUTHS = {"true": "1", "false": "0"}


@dataclass(frozen=True)
class Records:
    """The columns of `frame` go by position. Its index holds what messages call each row: a line, or a label.

    Attributes
    ----------
    header
        Empty if the table has none.
    """

    frame: pd.DataFrame
    header: list[str]
    delimiter: str = ","
    title: str = ""
    row_noun: str = "line"
    _coded: dict[int, tuple[list[str], Integers]] = field(default_factory=dict, init=False)

    @classmethod
    def of_sheet(cls, sheet: Sheet, headed: bool) -> Self:
        if not headed:
            sheet.require_no_header()
        cells = {place: column[headed:] for place, column in enumerate(sheet.columns)}
        frame = pd.DataFrame(cells, sheet.lines[headed:], dtype=object)
        return cls(frame, list(map(label, sheet.top)) * headed, sheet.delimiter, sheet.title)

    @classmethod
    def of_frame(cls, frame: pd.DataFrame) -> Self:
        return cls(frame, [cell_text(heading) for heading in frame.columns], row_noun="row")

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def width(self) -> int:
        return self.frame.shape[1]

    def heading(self, column: int) -> str:
        return self.header[column] if self.header else ""

    def name(self, column: int) -> str | int:
        """Return what a user would call a column: its heading, or else its position."""
        return self.heading(column) or column

    def names(self, columns: Sequence[int]) -> str:
        return repr([self.name(column) for column in columns])

    def find(self, wanted: ColumnNames, argument: str) -> list[int]:
        """Return the positions of the columns that an argument of `load_game` names."""
        names = [wanted] if isinstance(wanted, str) or not hasattr(wanted, "__iter__") else list(wanted)
        if not names:
            raise InputError(f"{argument} names no column")
        return [self._position(name, argument) for name in names]

    def _position(self, name: object, argument: str) -> int:
        for key in label, label_key:
            found = [place for place, heading in enumerate(self.header) if key(heading) == key(str(name))]
            if len(found) == 1:
                return found[0]
        if not found and str(name).isdecimal() and int(str(name)) < self.width:
            return int(str(name))
        fault = "more than one column" if found else "no column"
        raise InputError(
            f"{argument}: {fault} is called {name!r}; the columns are {self.names(range(self.width))}"
        )

    def where(self, row: int) -> str:
        return f"{self.row_noun} {self.frame.index[row]}"

    def place(self, row: int, column: int) -> str:
        return f"{self.where(row)}, column {repr(self.name(column)) if self.header else column + 1}"

    def select(self, rows: Array) -> Self:
        return replace(self, frame=self.frame[rows])

    def sample(self, column: int) -> list[str]:
        return [cell_text(cell) for cell in self.frame.iloc[:: len(self) // SAMPLE + 1, column]]

    def obstacle(self) -> str:
        """Return the end of a message that says why cells are not numbers, if that is plain."""
        cells = [cell for column in range(self.width) for cell in self.sample(column)[:3]]
        return next(
            (f", and {cell[:40]!r} is none{obstacle(cell)}" for cell in cells[::-1] if obstacle(cell)), ""
        )

    def is_worded(self, column: int) -> bool:
        return mostly_words([_TRUTHS.get(cell.lower(), cell) for cell in self.sample(column) if cell])

    def coded(self, column: int) -> tuple[list[str], Integers]:
        """Return a column's distinct cells in order of appearance, and which of them each row has."""
        if column not in self._coded:
            series = self.frame.iloc[:, column]
            try:
                codes, cells = pd.factorize(series)
            except TypeError:  # Lists cannot be hashed.
                codes, cells = pd.factorize(series.astype(str))
            texts = [cell_text(cell) for cell in cells] + [""] * bool(codes.min(initial=0) < 0)
            self._coded[column] = _merged(texts, codes % len(texts) if len(texts) > len(cells) else codes)
        return self._coded[column]

    def actions(self, column: int) -> tuple[list[str], Integers]:
        """As `coded`, for a column of labels, in which no cell may be empty."""
        cells, codes = self.coded(column)
        if "" in cells:
            row = int((codes == cells.index("")).argmax())
            if any(is_summary(cell_text(cell)) for cell in self.frame.iloc[row]):
                raise InputError(f"{self.where(row)} sums up the other rows; remove it")
            raise InputError(f"{self.place(row, column)}: the action is missing")
        return _merged(list(map(label, cells)), codes)

    def numbers(self, columns: Sequence[int], what: str = "payoff") -> Floats:
        """Return the numbers in these columns, of shape (rows, columns). They share one decimal mark."""
        table, written = np.empty((len(columns), len(self))), []
        for place, column in enumerate(columns):
            series = self.frame.iloc[:, column]
            if series.dtype.kind in "biuf":
                table[place] = series.to_numpy(np.float64, na_value=np.nan)
            if series.dtype.kind not in "biuf" or not np.isfinite(table[place]).all():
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
        wrong = (table < 0) | (table % 1 != 0) | (table > 1e12)
        if wrong.any():
            row, place = np.argwhere(wrong)[0]
            raise InputError(
                f"{self.place(row, columns[place])}: {table[row, place]:g} is not a number of games"
            )
        return table


def _merged(cells: list[str], codes: Integers) -> tuple[list[str], Integers]:
    """Give equal cells one code."""
    numbers: dict[str, int] = {}
    merged = [numbers.setdefault(cell, len(numbers)) for cell in cells]
    return list(numbers), codes if len(numbers) == len(cells) else np.take(merged, codes)

"""From text to a rectangle of cells, without the title, comments and empty rows around them."""

import csv
import io
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from eqlearn.arrays import Floats
from eqlearn.errors import InputError
from eqlearn.io.safe_csv import unprotect
from eqlearn.io.tables.numerals import is_number, is_word, read_numbers

SAMPLE = 40
"""How many rows, or cells of a row or column, are looked at to tell the layout."""

TITLE_MARK = "Title: "
"""Before a title that we write, so that one such as 2024 is not taken for a payoff."""

_DELIMITERS = "\t;,| "
_EXCEL_HINT = re.compile(r'"?sep=([\t;,| ])"?[;,]*$', re.MULTILINE)
_QUOTED = re.compile(r'(?:"[^"]*+")++')
_SUMMARY = re.compile(r"(?:grand |row |column )?(?:totals?|sum|mean|average|avg\.?):?", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


@dataclass(frozen=True)
class Sheet:
    """`columns[j][i]` is a cell on line `lines[i]`. `above` is a line of several cells that was left out."""

    columns: list[Sequence[str]]
    lines: list[int]
    delimiter: str
    title: str
    above: Row | None

    @property
    def top(self) -> list[str]:
        return [column[0] for column in self.columns]

    def numbers(self, columns: Sequence[int], headed: bool, labels: Sequence[str] = ()) -> Floats:
        """The numbers in these columns, of shape (rows, columns). `labels` name the rows in messages."""
        lines = self.lines[headed:]
        if not lines or not columns:
            raise InputError("the table has labels but no payoffs")
        if not headed and self.above:
            raise _ragged(self.above, len(self.columns))

        def place(index: int) -> str:
            row, column = index // len(columns), columns[index % len(columns)]
            name = repr(self.top[column]) if headed and self.top[column] else column + 1
            return f"line {lines[row]}, {f'row {labels[row]!r}, ' if labels else ''}column {name}"

        by_row = zip(*(self.columns[column][headed:] for column in columns), strict=True)
        cells = list(itertools.chain.from_iterable(by_row))
        return read_numbers(cells, self.delimiter, place).reshape(len(lines), -1)


def label(cell: str) -> str:
    return unicodedata.normalize("NFC", unprotect(cell))


def label_key(cell: str) -> str:
    """What two spellings of one label have in common."""
    return " ".join(label(cell).casefold().split())


def is_summary(cell: str) -> bool:
    return bool(_SUMMARY.fullmatch(cell))


def mostly_words(cells: Sequence[str]) -> bool:
    sample = cells[:: len(cells) // SAMPLE + 1]
    return 2 * sum(map(is_word, sample)) > len(sample)


def read_sheet(text: str) -> Sheet:
    stated = _EXCEL_HINT.match(text)
    body = text[stated.end() :] if stated else text
    delimiter = stated[1] if stated else _delimiter(body)
    rows = list(_rows(body, delimiter))
    if not any(map(_numbers_in, rows)):
        hint = "a cell holds one number, and a game that is not zero-sum goes in long form"
        raise InputError(f"the file holds no payoffs: {hint}" if rows else "the file is empty")
    start = _first_row(rows, delimiter)
    preamble, table = rows[:start], rows[start:]
    if preamble and _is_header_without_corner(preamble[-1], table[0]):
        header = preamble.pop()
        labels_last = is_number(table[0].cells[0]) and is_word(table[0].cells[-1])
        table.insert(0, Row(header.line, [*header.cells, ""] if labels_last else ["", *header.cells]))
    width = len(table[0].cells)
    for row in preamble:
        if 2 * _numbers_in(row) > min(row.filled, SAMPLE) and (row.filled > 1 or row is preamble[-1]):
            raise _ragged(row, width)
    for row in table:
        # Short rows are padded, so that the cell can be named, unless padding would swamp the file.
        if len(row.cells) > width or len(row.cells) < width - SAMPLE:
            raise _ragged(row, width)
    columns = itertools.zip_longest(*(row.cells for row in table), fillvalue="")
    is_prose = delimiter == " " and not mostly_words([row.cells[0] for row in table])
    title = delimiter.replace(",", ", ").join(filter(None, preamble[0].cells)) if preamble else ""
    return Sheet(
        [column for column in columns if any(column)],
        [row.line for row in table],
        delimiter,
        label(title).removeprefix(TITLE_MARK),
        preamble[-1] if preamble and preamble[-1].filled > 1 and not is_prose else None,
    )


def _ragged(row: Row, width: int) -> InputError:
    return InputError(
        f"line {row.line} has {len(row.cells)} cell{'s' * (len(row.cells) != 1)}, but the table has "
        f"{width} columns; fill in or remove cells, and put quotes round any that holds the separator"
    )


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    """The rows that hold something, without the empty cells at their ends."""
    if delimiter == " " and "\t" in text:
        text = re.sub(r'("[^"]*+")|\t', lambda found: found[1] or " ", text)
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for raw in reader:
            cells = list(map(str.strip, raw))
            while cells and not cells[-1]:
                cells.pop()
            if cells and not _is_comment(cells):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}; is a quote left open?") from None


def _is_comment(cells: list[str]) -> bool:
    """A row that starts `#1 seed` or `#N/A` is not one."""
    return cells[0].startswith(("# ", "```")) or cells[0] == "#"


def _numbers_in(row: Row) -> int:
    return sum(map(is_number, itertools.islice(filter(None, reversed(row.cells)), SAMPLE)))


def _delimiter(text: str) -> str:
    """The first that splits numbers off about as many rows as any does: `0,5;0,6` has two cells."""
    start = _QUOTED.sub(lambda cell: "0" if is_number(cell[0][1:-1]) else "x", text[:1_000_000])

    def rows_split(delimiter: str) -> int:
        try:
            sample = list(itertools.islice(_rows(start, delimiter), SAMPLE))
        except InputError:
            return 0
        return sum(len(row.cells) > 1 and _numbers_in(row) > 0 for row in sample)

    counts = {delimiter: rows_split(delimiter) for delimiter in _DELIMITERS}
    return next(delimiter for delimiter, count in counts.items() if 3 * count >= 2 * max(counts.values()))


def _first_row(rows: list[Row], delimiter: str) -> int:
    """Where the table starts: at the first row that is as wide and nearly as full as its usual rows."""
    sample = list(itertools.islice(filter(_numbers_in, reversed(rows)), SAMPLE))
    usual = Counter((len(row.cells), row.filled) for row in sample)
    width, filled = max(usual, key=lambda size: (usual[size], size))
    for index, row in enumerate(rows):
        if len(row.cells) < width or row.filled < max(min(filled, 2), filled - 1):
            continue
        # Spaces or commas may split a title into more cells than the table has columns.
        header_follows = index + 1 < len(rows) and not _numbers_in(rows[index + 1])
        if len(row.cells) == width or not mostly_words(row.cells) or not (delimiter == " " or header_follows):
            return index
    raise AssertionError("a usual row is full enough")


def _is_header_without_corner(row: Row, below: Row) -> bool:
    """R and pandas leave out the cell above the row labels when they separate by spaces."""
    if not len(row.cells) == row.filled == len(below.cells) - 1 > 1 or mostly_words(below.cells[1:]):
        return False
    if is_word(below.cells[0]) or is_word(below.cells[-1]):
        return mostly_words(row.cells) or not is_word(row.cells[0])
    return below.cells[0] in {"0", "1"} and row.cells == [
        str(int(below.cells[0]) + index) for index in range(len(row.cells))
    ]

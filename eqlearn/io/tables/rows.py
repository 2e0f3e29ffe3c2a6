"""From text to rows of cells, without comments and empty rows."""

import csv
import io
import itertools
import re
from typing import NamedTuple

from eqlearn.core.errors import InputError
from eqlearn.io.tables.numerals import is_number

SAMPLE = 40
"""How many rows, or cells of a row or column, are looked at to tell the layout."""

Row = tuple[str, ...]

_DELIMITERS = "\t;,| "
_EXCEL_HINT = re.compile(r'"?sep=([\t;,| ])"?[;,]*\r?$', re.MULTILINE)
_OPENING = re.compile(r"(?:\s*+.++){,500}+")
_QUOTED = re.compile(r'(?:"[^"]*+")++')
_RULE = re.compile(r"[\s|]*+:?---[-:|\s]*+")


class Rows(NamedTuple):
    """`cells[i]` is on line `lines[i]`. Plain tuples, because the garbage collector passes over those."""

    cells: list[Row]
    lines: list[int]
    delimiter: str


def read_rows(text: str) -> Rows:
    stated = _EXCEL_HINT.match(text)
    return _split(text[stated.end() :], stated[1]) if stated else _split(text, _delimiter(text))


def filled(row: Row) -> int:
    return len(row) - row.count("")


def numbers_in(row: Row) -> int:
    return sum(map(is_number, itertools.islice(filter(None, reversed(row)), SAMPLE)))


def _split(text: str, delimiter: str, most: int | None = None) -> Rows:
    """The rows that hold something, without the empty cells at their ends."""
    if delimiter == " " and "\t" in text:
        text = re.sub(r'("[^"]*+")|\t', lambda found: found[1] or " ", text)
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    may_comment = "#" in text or "`" in text or delimiter == "|"
    rows: list[Row] = []
    lines, line = [], 1
    try:
        for raw in reader:
            while raw and not raw[-1].strip():
                raw.pop()
            row = tuple(map(str.strip, raw))
            if row and not (may_comment and _is_comment(row, delimiter)):
                rows.append(row)
                lines.append(line)
                if len(rows) == most:
                    break
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}; is a quote left open?") from None
    return Rows(rows, lines, delimiter)


def _is_comment(row: Row, delimiter: str) -> bool:
    """Or Markdown's fence or rule. A row that starts `#1 seed` or `#N/A` is not one."""
    if delimiter == "|" and _RULE.fullmatch("|".join(row)):
        return True
    if delimiter == " " and row[0].startswith("#") and row[0][1:3].isalpha():
        return True
    return row[0].startswith(("# ", "```")) or row[0] == "#"


def _delimiter(text: str) -> str:
    """The first that splits numbers off about as many rows as any does: `0,5;0,6` has two cells."""
    opening = _OPENING.match(text, 0, 1_000_000)
    assert opening
    start = _QUOTED.sub(lambda cell: "0" if is_number(cell[0][1:-1]) else "x", opening[0])

    def rows_split(delimiter: str) -> int:
        try:
            return sum(len(row) > 1 and numbers_in(row) > 0 for row in _split(start, delimiter, SAMPLE).cells)
        except InputError:
            return 0

    counts = {delimiter: rows_split(delimiter) for delimiter in _DELIMITERS}
    return next(delimiter for delimiter, count in counts.items() if 3 * count >= 2 * max(counts.values()))

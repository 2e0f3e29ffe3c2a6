"""From text to rows of cells, without comments and empty rows."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from eqlearn.core.errors import InputError
from eqlearn.io.tables.cells import FIGURES, SAMPLE, cell_text, is_number

Row = tuple[str, ...]

OPENING_LENGTH = 2**18
_EXCEL_HINT = re.compile(r'"?sep=([\t;,| ])"?[;,]*\r?$', re.MULTILINE)
_FILLED_LINE = re.compile(r"^(?!# )[\t;|, ]*+\S.*", re.MULTILINE)
_ENCLOSED = re.compile(r'(?:"[^"]*+")++|[(\[][-+\d.,; ]++[)\]]')
_COMMENT = re.compile(r"#(?:[ \xa0]|$|[^\W\d]{2}[^\t;|,]*+$)|```|\|?:?---[-:|]*+$")
"""Or Markdown's fence or rule. A row that starts `#1 seed` or `#N/A` is not one."""


class Rows(NamedTuple):
    """`cells[i]` is on line `lines[i]`. Plain tuples, because the garbage collector passes over those."""

    cells: list[Row]
    lines: list[int]
    delimiter: str
    comments: dict[int, Row]


def read_rows(text: str, most: int | None = None) -> Rows:
    """Split `text`, or only as much of it as has `most` rows and comments."""
    stated = _EXCEL_HINT.match(text)
    text, delimiter = (text[stated.end() :], stated[1]) if stated else (text, _delimiter(text))
    if delimiter == " " and "\t" in text:
        text = re.sub(r'("[^"]*+")|\t', lambda found: found[1] or " ", text)
    if delimiter == " " and ", " in text:  # The space in `(3, 0)` parts no cells.
        text = _ENCLOSED.sub(lambda cell: cell[0] if cell[0][0] == '"' else cell[0].replace(", ", ","), text)
    return _rows(_split(text, delimiter), delimiter, most)


def rows_of_cells(table: Iterable[Iterable[object]]) -> Rows:
    """Return the rows of a workbook, as if they had been saved as text."""
    return _rows(enumerate((list(map(cell_text, cells)) for cells in table), 1), ",", None)


def _split(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader, line = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True), 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}; is a quote left open?") from None


def _rows(numbered: Iterable[tuple[int, list[str]]], delimiter: str, most: int | None) -> Rows:
    rows = dict(islice(((line, row) for line, cells in numbered if (row := _trimmed(cells))), most))
    marked = (line for line, row in rows.items() if row[0][:1] in "#`-:")
    comments = {line: rows[line] for line in marked if _COMMENT.match(delimiter.join(rows[line]))}
    if doubtful := {line: row[0] for line, row in comments.items() if len(row) > 1 and row[0].strip("#-: ")}:
        # A name is no comment: one that other rows hold too, or such as `# 2` among rows that have labels.
        names = set(chain.from_iterable(row for line, row in rows.items() if line not in comments))
        has_labels = not is_number(rows[max(rows.keys() - comments, default=max(rows))][0])
        names |= {name for name in doubtful.values() if has_labels and name[2:].isdigit()}
        comments = {line: row for line, row in comments.items() if doubtful.get(line) not in names}
    lines = [line for line in rows if line not in comments]
    return Rows([rows[line] for line in lines], lines, delimiter, comments)


def _trimmed(cells: list[str]) -> Row:
    while cells and not cells[-1].strip():
        cells.pop()
    return tuple(map(str.strip, cells))


def _delimiter(text: str) -> str:
    """Return the first that splits numbers off about as many lines as any does: `0,5;0,6` has two cells.

    A log of names may hold no numbers, but names hold spaces. There it is enough to split most lines.
    """
    opening = (line[0] for line in islice(_FILLED_LINE.finditer(text, 0, OPENING_LENGTH), 5 * SAMPLE))
    masked = _ENCLOSED.sub(lambda cell: "0" if FIGURES.fullmatch(cell[0]) else "x", "\n".join(opening))
    lines, marks = masked.split("\n")[:SAMPLE], "\t;|, "
    split = {mark: [line.split(mark) for line in lines if mark in line.rstrip(f"{mark} ")] for mark in marks}
    numbered = {mark: sum(any(map(FIGURES.fullmatch, row)) for row in split[mark]) for mark in marks}
    best = next(mark for mark in marks if 3 * numbered[mark] >= 2 * max(numbered.values()))
    if best != " " and 2 * numbered[best] >= len(lines):
        return best
    usual = (mark for mark in marks[:-1] if len(split[mark]) > 0.6 * len(lines))
    return next(usual, best if numbered[best] else " ")

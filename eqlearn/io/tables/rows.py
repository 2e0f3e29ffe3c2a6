"""From text to rows of cells, without comments and empty rows."""

import csv
import io
import itertools
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from eqlearn.core.errors import InputError
from eqlearn.io.tables.numerals import is_number

SAMPLE = 40
"""How many rows, or cells of a row or column, are looked at to tell the layout."""

Row = tuple[str, ...]

_DELIMITERS = "\t;,| "
_EXCEL_HINT = re.compile(r'"?sep=([\t;,| ])"?[;,]*\r?$', re.MULTILINE)
_OPENING = re.compile(r"(?:\s*+.++){,500}+")
OPENING_LENGTH = 2**18
_QUOTED = re.compile(r'(?:"[^"]*+")++')
_BRACKETED = re.compile(r"[(\[][-+\d.,; ]++[)\]]")
_PAIRED = re.compile(r"(?<=[\t;|]) *+-?[\d.]++, ?-?[\d.]++(?= *+(?:[\t;|]|$))", re.MULTILINE)
_RULE = re.compile(r"[\s|]*+:?---[-:|\s]*+")


class Rows(NamedTuple):
    """`cells[i]` is on line `lines[i]`. Plain tuples, because the garbage collector passes over those."""

    cells: list[Row]
    lines: list[int]
    delimiter: str
    comments: dict[int, Row]


def read_rows(text: str, most: int | None = None) -> Rows:
    """Split `text`, or only as much of it as has `most` rows."""
    stated = _EXCEL_HINT.match(text)
    text, delimiter = (text[stated.end() :], stated[1]) if stated else (text, _delimiter(text))
    return _with_named_rows(_split(text, delimiter, most))


def rows_of_cells(table: Iterable[Iterable[object]]) -> Rows:
    """Return the rows of a workbook or a DataFrame, as if they had been saved as text."""
    rows = {line: _trimmed(list(map(cell_text, cells))) for line, cells in enumerate(table, 1)}
    kept = {line: row for line, row in rows.items() if row and not _is_comment(row, ",")}
    comments = {line: row for line, row in rows.items() if row and line not in kept}
    return _with_named_rows(Rows(list(kept.values()), list(kept), ",", comments))


def _with_named_rows(rows: Rows) -> Rows:
    """Take back comments that start with a name, such as `# 2`, which other rows hold too."""
    doubtful = {line: row for line, row in rows.comments.items() if len(row) > 1 and row[0].strip("#-: ")}
    names = set(itertools.chain.from_iterable(rows.cells)) if doubtful else set()
    if doubtful and rows.cells and not is_number(rows.cells[-1][0]):  # Then `# 2` hides no row of numbers.
        names |= {row[0] for row in doubtful.values() if row[0][2:].isdigit()}
    if not (named := {line: row for line, row in doubtful.items() if row[0] in names}):
        return rows
    merged = dict(sorted([*zip(rows.lines, rows.cells, strict=True), *named.items()]))
    return rows._replace(cells=list(merged.values()), lines=list(merged))


def cell_text(cell: object) -> str:
    """Return a value as a spreadsheet would save it. A missing one leaves the cell empty."""
    if isinstance(cell, str):
        return cell.strip()
    text = str(cell)
    return "" if text in {"None", "nan", "<NA>", "NaT"} else text.removesuffix(".0")


def _trimmed(cells: list[str]) -> Row:
    while cells and not cells[-1].strip():
        cells.pop()
    return tuple(map(str.strip, cells))


def filled(row: Row) -> int:
    return len(row) - row.count("")


def numbers_in(row: Row) -> int:
    return sum(map(is_number, itertools.islice(filter(None, reversed(row)), SAMPLE)))


def _split(text: str, delimiter: str, most: int | None = None) -> Rows:
    """The rows that hold something, without the empty cells at their ends."""
    if delimiter == " " and "(" in text:
        text = _BRACKETED.sub(lambda pair: pair[0].replace(", ", ","), text)
    if delimiter == " " and "\t" in text:
        text = re.sub(r'("[^"]*+")|\t', lambda found: found[1] or " ", text)
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    may_comment = "#" in text or "`" in text or delimiter == "|"
    found, line = Rows([], [], delimiter, {}), 1
    try:
        for raw in reader:
            row = _trimmed(raw)
            if row and may_comment and _is_comment(row, delimiter):
                found.comments[line] = row
            elif row:
                found.cells.append(row)
                found.lines.append(line)
            if len(found.cells) == most:
                break
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}; is a quote left open?") from None
    return found


def _is_comment(row: Row, delimiter: str) -> bool:
    """Or Markdown's fence or rule. A row that starts `#1 seed` or `#N/A` is not one."""
    if delimiter == "|" and _RULE.fullmatch("|".join(row)):
        return True
    if delimiter == " " and row[0].startswith("#") and row[0][1:3].isalpha():
        return True
    return row[0].startswith(("# ", "#\xa0", "```")) or row[0] == "#"


def _delimiter(text: str) -> str:
    """Return the first that splits numbers off about as many rows as any does: `0,5;0,6` has two cells.

    A log of names may hold no numbers, but names hold spaces. There it is enough to split most rows.
    """
    opening = _OPENING.match(text, 0, OPENING_LENGTH)
    assert opening
    start = _PAIRED.sub("0", _BRACKETED.sub("0", opening[0]))
    start = _QUOTED.sub(lambda cell: "0" if is_number(cell[0][1:-1]) else "x", start)
    shares, numbered, lines = {}, {}, {}
    for delimiter in _DELIMITERS:
        with suppress(InputError):
            rows = _split(start, delimiter, SAMPLE).cells
            split, lines[delimiter] = [row for row in rows if len(row) > 1], len(rows)
            shares[delimiter] = len(split) / max(len(rows), 1)
            numbered[delimiter] = sum(numbers_in(row) > 0 for row in split)
    best = next((mark for mark, count in numbered.items() if 3 * count >= 2 * max(numbered.values())), ",")
    if best != " " and 2 * numbered.get(best, 0) >= lines.get(best, 0):
        return best
    best = best if any(numbered.values()) else " "
    return next((mark for mark, share in shares.items() if mark != " " and share > 0.6), best)

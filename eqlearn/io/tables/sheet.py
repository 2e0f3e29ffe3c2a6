"""From rows to a rectangle of cells, without the title above it and the notes below."""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from eqlearn.core.arrays import Floats
from eqlearn.core.errors import InputError
from eqlearn.io.safe_csv import unprotect
from eqlearn.io.tables.headings import PAYOFF, WINNER
from eqlearn.io.tables.numerals import is_number, is_word, read_numbers
from eqlearn.io.tables.rows import SAMPLE, Row, Rows, filled, numbers_in, read_rows

TITLE_MARK = "Title: "
"""Before a title that we write, so that one such as 2024 is not taken for a payoff."""

_NOTE = re.compile(r"(?:notes?|sources?)\s*:|[*†]\s*\w", re.IGNORECASE)
_PROSE = re.compile(r"\b(?:the|of|in|by|for|from|with|is|are|and|matrix|payoffs)\b|[:.]$", re.IGNORECASE)
_INDEX = re.compile(r"|#|Unnamed: [\d.]+")
_SUMMARY = re.compile(r"(?:grand |row |column )?(?:totals?|sum|mean|average|avg\.?|overall):?", re.IGNORECASE)


@dataclass(frozen=True)
class Sheet:
    """`columns[j][i]` is cell `places[j]` of line `lines[i]`. `above` is a likely header, and its line."""

    columns: list[list[str]]
    places: list[int]
    lines: list[int]
    delimiter: str
    title: str
    above: tuple[int, Row] | None = None

    @property
    def top(self) -> list[str]:
        return [column[0] for column in self.columns]

    @cached_property
    def has_header(self) -> bool:
        """Whether the first row holds headings: words, which do not recur as a log's agents do."""
        top = list(filter(None, self.top))
        are_headings = all(map(is_word, top)) or any(
            PAYOFF.search(cell) or WINNER.search(cell) for cell in top
        )
        return are_headings and not set().union(*(column[1:] for column in self.columns)).issuperset(top)

    def without_row_numbers(self, keep: bool = False) -> "Sheet":
        """pandas and R number the rows, even where the next column labels them. `keep` leaves them in."""
        start = 0
        for first in self.columns[:-1]:
            if not (_counts(first) or (_INDEX.fullmatch(first[0]) and _counts(first[1:]))):
                break
            start += 1
        is_labelled = start and not keep and mostly_words(self.columns[start][1:])
        return (
            replace(self, columns=self.columns[start:], places=self.places[start:]) if is_labelled else self
        )

    def require_no_header(self) -> None:
        """Refuse a table that seems to have lost its header, because that has too few cells."""
        if self.above:
            raise _ragged(*self.above, len(self.columns))

    def numbers(self, columns: Sequence[int], headed: bool, labels: Sequence[str] = ()) -> Floats:
        """The numbers in these columns, of shape (rows, columns). `labels` name the rows in messages."""
        lines = self.lines[headed:]
        if not lines or not columns:
            raise InputError("the table has labels but no payoffs")
        if not headed:
            self.require_no_header()

        def place(index: int) -> str:
            row, column = index // len(columns), columns[index % len(columns)]
            name = repr(self.top[column]) if headed and self.top[column] else column + 1
            return f"line {lines[row]}, {f'row {labels[row]!r}, ' if labels else ''}column {name}"

        cells = [""] * (len(lines) * len(columns))
        for position, column in enumerate(columns):
            cells[position :: len(columns)] = self.columns[column][headed:]
        return read_numbers(cells, self.delimiter, place).reshape(len(lines), -1)


def _counts(cells: Sequence[str]) -> bool:
    """Whether these are 0, 1, 2, ... or 1, 2, 3, ..."""
    return len(cells) > 1 and any(
        all(cell == str(number) for number, cell in enumerate(cells, first)) for first in (0, 1)
    )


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
    return sheet_of(read_rows(text))


def sheet_of(split: Rows) -> Sheet:
    if not split.cells:
        raise InputError("the file is empty")
    rows, lines, delimiter = _with_triangle_padded(split.cells), split.lines, split.delimiter
    start = _first_row(rows, delimiter)
    if start and _is_header_without_corner(rows[start - 1], rows[start : start + SAMPLE]):
        labels_last = is_number(rows[start][0]) and is_word(rows[start][-1])
        start -= 1
        rows[start] = (*rows[start], "") if labels_last else ("", *rows[start])
    preamble, width = rows[:start], len(rows[start])
    for index, row in enumerate(preamble):
        if 2 * numbers_in(row) > min(filled(row), SAMPLE) and (filled(row) > 1 or index == start - 1):
            raise _ragged(lines[index], row, width)
    stop = start + _first_note(rows[start:], lines[start:])
    columns = _columns(rows[start:stop], lines[start:stop])
    is_prose = delimiter == " " and not mostly_words(columns[0])
    title = delimiter.replace(",", ", ").join(filter(None, preamble[0])) if preamble else ""
    sheet = Sheet(
        [column for column in columns if any(column)],
        [place for place, column in enumerate(columns) if any(column)],
        lines[start:stop],
        delimiter,
        label(title).removeprefix(TITLE_MARK),
        (lines[start - 1], preamble[-1]) if preamble and filled(preamble[-1]) > 1 and not is_prose else None,
    )
    return _with_header(sheet, split.comments.get(lines[start] - 1, ()))


def _with_header(sheet: Sheet, comment: Row) -> Sheet:
    """Take the header from a comment just above the table, where `np.savetxt` and gnuplot put it."""
    header = list(filter(None, (cell.lstrip("# \xa0") for cell in comment)))
    if len(header) != len(sheet.columns) or not all(map(is_word, header)) or _PROSE.search(" ".join(header)):
        return sheet
    columns = [[heading, *column] for heading, column in zip(header, sheet.columns, strict=True)]
    headed = replace(sheet, columns=columns, lines=[sheet.lines[0] - 1, *sheet.lines], above=None)
    return sheet if sheet.has_header else headed


def _with_triangle_padded(rows: list[Row]) -> list[Row]:
    """Give a league's triangle the empty cells that it leaves out, if each row is one longer or shorter."""
    for top, header in enumerate(rows[: min(SAMPLE, len(rows) - 3)]):
        body = rows[top + 1 :]
        if len(body) > len(header) + 1 or not (
            steps := {len(b) - len(a) for a, b in itertools.pairwise(body)}
        ) <= {1, -1}:
            continue
        names, gaps = header[-len(body) :], [("",) * (len(body) + 1 - len(row)) for row in body]
        if len(steps) == 1 and list(map(label_key, names)) == [label_key(row[0]) for row in body]:
            padded = [
                row + gap if 1 in steps else (row[0], *gap, *row[1:])
                for row, gap in zip(body, gaps, strict=True)
            ]
            return [*rows[:top], ("", *names), *padded]
    if (
        len(rows) > 2
        and {len(b) - len(a) for a, b in itertools.pairwise(rows[:SAMPLE])} in ({1}, {-1})
        and numbers_in(rows[1])
    ):
        raise InputError(
            "the rows form a triangle, but nothing says whose results they are; name the agents above the "
            "columns, and in the same order before the rows"
        )
    return list(rows)


def _columns(table: list[Row], lines: list[int]) -> list[list[str]]:
    width = len(table[0])
    if set(map(len, table)) != {width}:
        # Short rows are padded, so that the cell can be named, unless padding would swamp the file.
        shortest = 0 if len(table) * width < 4 * sum(map(len, table)) else width - SAMPLE
        for line, row in zip(lines, table, strict=True):
            if not shortest <= len(row) <= width:
                raise _ragged(line, row, width)
        table = [row + ("",) * (width - len(row)) for row in table]
    cells = list(itertools.chain.from_iterable(table))
    return [cells[column::width] for column in range(width)]


def _ragged(line: int, row: Row, width: int) -> InputError:
    return InputError(
        f"line {line} has {len(row)} cell{'s' * (len(row) != 1)}, but the table has "
        f"{width} columns; fill in or remove cells, and put quotes round any that holds the separator"
    )


def _first_row(rows: list[Row], delimiter: str) -> int:
    """Where the table starts: at the first row that is as wide and nearly as full as its usual rows."""
    sample = [row for row in rows[-SAMPLE:] if numbers_in(row)]
    if 3 * len(sample) <= len(rows[-SAMPLE:]):  # A log of names, or a matrix of pairs.
        sample = rows[-SAMPLE:]
    usual = Counter((len(row), filled(row)) for row in sample)
    width, full = max(usual, key=lambda size: (usual[size], size))
    for index, row in enumerate(rows):
        if len(row) < width or filled(row) < max(min(full, 2), full - 1):
            continue
        # Spaces or commas may split a title into more cells than the table has columns.
        header_follows = index + 1 < len(rows) and len(rows[index + 1]) >= width
        header_follows = header_follows and not numbers_in(rows[index + 1])
        if len(row) == width or not mostly_words(row) or not (delimiter == " " or header_follows):
            return index
    raise AssertionError("a usual row is full enough")


def _first_note(table: list[Row], lines: list[int]) -> int:
    """Notes under a table start with `Note:` or the like, or are text below its first empty row."""
    width, names = len(table[0]), set(table[0])
    start, has_numbers = len(table), any(map(numbers_in, table[1:3]))
    for index in range(len(table) - 1, max(1, len(table) - SAMPLE), -1):
        row, count = table[index], numbers_in(table[index])
        is_marked = _NOTE.match(" ".join(row)) and (not count or len(row) != width)
        is_text = (has_numbers and not count) or (count <= 1 and filled(row) not in {width, width - 1})
        if row[0] in names or not is_word(row[0]) or not (is_marked or is_text):
            break
        is_set_off = lines[index - 1] - lines[0] == index - 1 < lines[index] - lines[0] - 1
        if is_marked or is_set_off:
            start = index
    return start


def _is_header_without_corner(row: Row, table: list[Row]) -> bool:
    """R and pandas leave out the cell above the row labels when they separate by spaces."""
    below = table[0]
    if not len(row) == filled(row) == len(below) - 1 > 1 or not numbers_in(below[1:]):
        return False
    if _counts([cells[0] for cells in table]) and all(map(is_word, row)):
        return len(table) > 2 or all(cell[-1].isdigit() for cell in row)
    if mostly_words(below[1:]):
        return False
    if is_word(below[0]) or is_word(below[-1]):
        return mostly_words(row) or not is_word(row[0])
    return row[0] == below[0] and _counts(row)

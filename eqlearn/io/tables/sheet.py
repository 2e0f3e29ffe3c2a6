"""The rectangle of cells that is the table, without the title above it and the notes below."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice, pairwise, zip_longest

from eqlearn.core.arrays import Floats
from eqlearn.core.errors import InputError
from eqlearn.io.tables.cells import FIGURES, GAP, SAMPLE, is_number, is_word, label, mostly_words
from eqlearn.io.tables.headings import LOSER, PAYOFF, RESULT, WINNER
from eqlearn.io.tables.numerals import read_numbers
from eqlearn.io.tables.rows import Row, Rows

TITLE_MARK = "Title: "
"""Before a title that we write, so that one such as 2024 is not taken for a payoff."""

_NOTE = re.compile(r"(?i)(?:notes?|sources?)\s*:|[*†]\s*\w")
_PROSE = re.compile(r"(?i)\b(?:the|of|in|by|for|from|with|is|are|and|matrix|payoffs)\b|[:.]$")


@dataclass(frozen=True)
class Sheet:
    """`columns[j][i]` is cell `places[j]` of line `lines[i]`. Any `fault` holds if it has no header.

    `caption` has a line for the text above the table, and one for that below. `axes` names its rows and
    columns, as its corner may. Columns that are `left_out` go by their headings.
    """

    columns: list[list[str]]
    places: list[int]
    lines: list[int]
    delimiter: str = ","
    title: str = ""
    fault: InputError | None = None
    caption: str = ""
    axes: str = ""
    left_out: Sequence[str] = ()

    @property
    def top(self) -> list[str]:
        return [column[0] for column in self.columns]

    @cached_property
    def has_header(self) -> bool:
        """Whether the first row holds headings: words, which do not recur as a log's agents do."""
        top = list(filter(None, self.top))
        are_headings = all(map(is_word, top)) or any(map(PAYOFF.search, top)) or any(map(WINNER.search, top))
        return are_headings and not set().union(*(column[1:] for column in self.columns)).issuperset(top)

    def without_row_numbers(self) -> "Sheet":
        """Drop the numbers that pandas and R put even before labelled rows."""
        for start, (top, *cells) in enumerate(self.columns):
            if not _counts(cells if re.fullmatch(r"|#|Unnamed: [\d.]+", top) else [top, *cells]):
                rest = replace(self, columns=self.columns[start:], places=self.places[start:])
                return rest if start and mostly_words(cells) else self
        return self

    def without_side_caption(self) -> "Sheet":
        """Drop a column that holds only a name for the rows, before their labels."""
        top, *cells = self.columns[0]
        if top or filled((*cells,)) != 1 or self.top[1:2] != [""] or not mostly_words(self.columns[1][1:]):
            return self
        return replace(self, columns=self.columns[1:], places=self.places[1:], axes=max(cells))

    def as_cross_table(self) -> "Sheet":
        """Name columns after the rows, if they number or abbreviate those and the diagonal is crossed out."""
        size, top = len(self.lines) - 1, self.top
        for start in range(1, len(top) - size + 1) if size > 2 else ():
            block = self.columns[start : start + size]
            if not all(GAP.fullmatch(cells[row]) for row, cells in enumerate(block, 1)):
                continue
            short, before = top[start : start + size], self.columns[:start]
            named = (cells for cells in before if len({*cells[1:]}) == size and mostly_words(cells[1:]))
            corner, *names = next(named, [""])
            are_short = names and {*names}.isdisjoint(short) and all(map(_abbreviates, short, names))
            if are_short or (names and _counts(short)):
                columns = [[name, *cells[1:]] for name, cells in zip(names, block, strict=True)]
                others = [name for name in top[:start] + top[start + size :] if name != corner]
                columns.insert(0, [corner, *names])
                return replace(self, columns=columns, places=[*range(size + 1)], left_out=others)
        return self

    def numbers(self, columns: Sequence[int], headed: bool, labels: Sequence[str] = ()) -> Floats:
        """Return the numbers in these columns. If they have both headings and `labels`, a gap is NaN."""
        if not (lines := self.lines[headed:]) or not columns:
            raise InputError("the table has labels but no payoffs")
        if self.fault and not headed:
            raise self.fault

        def place(index: int) -> str:
            row, column = index // len(columns), columns[index % len(columns)]
            name = repr(self.top[column]) if headed and self.top[column] else column + 1
            return f"line {lines[row]}, {f'row {labels[row]!r}, ' if labels else ''}column {name}"

        rows = zip(*(self.columns[column][headed:] for column in columns), strict=True)
        cells, gaps = list(chain.from_iterable(rows)), headed and bool(labels)
        return read_numbers(cells, self.delimiter, place, None if gaps else "payoff").reshape(len(lines), -1)


def sheet_of(split: Rows) -> Sheet:
    rows, lines, delimiter = _squared(split.cells), split.lines, split.delimiter
    if not rows:
        raise InputError("the file is empty")
    start = _first_row(rows, delimiter)
    if start and (header := _with_corner(rows[start - 1], rows[start : start + SAMPLE])):
        rows[start := start - 1] = header
    above, width = dict(zip(lines, rows[:start], strict=False)), len(rows[start])
    for line, row in above.items():
        if 2 * numbers_in(row) > min(filled(row), SAMPLE) and (filled(row) > 1 or line == max(above)):
            raise _ragged(line, row, width)
    rows, lines = _with_one_header(rows, lines, start)
    table = slice(start, start + _first_note(rows[start:], lines[start:]))
    columns = _columns(rows[table], lines[table])
    title = label(delimiter.replace(",", ", ").join(filter(None, rows[0]))) if above else ""
    sheet = Sheet([*columns.values()], [*columns], lines[table], delimiter, title.removeprefix(TITLE_MARK))
    notes = above | split.comments | dict(zip(lines[table.stop :], rows[table.stop :], strict=True))
    sheet = replace(sheet, caption=_caption(notes, lines[start], delimiter))
    if above and filled(rows[start - 1]) > 1 and (delimiter != " " or mostly_words(sheet.columns[0])):
        sheet = replace(sheet, fault=_ragged(max(above), rows[start - 1], width))  # It may be the header.
    return _with_header(sheet, split.comments.get(lines[start] - 1, ()))


def _caption(notes: dict[int, Row], top: int, delimiter: str) -> str:
    texts = [""] * 2
    for line, row in sorted(notes.items()):
        texts[line > top] += (", " if delimiter == "," else " ").join(filter(None, row)) + ". "
    return "\n".join(text.removesuffix(". ").replace("\n", " ") for text in texts if text)


def _with_one_header(rows: list[Row], lines: list[int], start: int) -> tuple[list[Row], list[int]]:
    """Drop the copies of a header that joining files leaves. Headings do not recur in other rows."""
    header = rows[start]
    copies = header, ("\ufeff" + header[0], *header[1:])
    if filled(header) < 2 or numbers_in(header) > 1 or sum(map(rows.count, copies)) == 1:
        return rows, lines
    kept = [index for index, row in enumerate(rows) if index <= start or row not in copies]
    cells = (zip(header, rows[index], strict=False) for index in kept[start + 1 :])
    if not is_word(header[1]) or any(top == cell != "" for top, cell in chain.from_iterable(cells)):
        return rows, lines
    return [rows[index] for index in kept], [lines[index] for index in kept]


def filled(row: Row) -> int:
    return len(row) - row.count("")


def numbers_in(row: Row) -> int:
    return sum(map(is_number, islice(filter(None, reversed(row)), SAMPLE)))


def _counts(cells: Sequence[str]) -> bool:
    """Whether these are 0, 1, 2, ... or 1, 2, 3, ..."""
    runs = (all(cell == str(number) for number, cell in enumerate(cells, first)) for first in (0, 1))
    return len(cells) > 1 and any(runs)


def _abbreviates(short: str, name: str) -> bool:
    letters = iter(name.casefold())
    return bool(short) and all(letter in letters for letter in short.casefold())


def _ragged(line: int, row: Row, width: int) -> InputError:
    return InputError(
        f"line {line} has {len(row)} cell{'s' * (len(row) != 1)}, but the table has {width} columns; fill in "
        "or remove cells, and put quotes round any that holds the separator"
    )


def _squared(rows: list[Row]) -> list[Row]:
    """Give the rows of a league's triangle the empty cells that they leave out."""
    for top, header in enumerate(rows[:SAMPLE]):
        body = rows[top + 1 : top + len(header) + 3]
        steps = {len(lower) - len(upper) for upper, lower in pairwise(body)} if len(body) > 2 else set()
        if steps in ({1}, {-1}) and header[-len(body) :] == tuple(row[0] for row in body):
            gaps = [(row, ("",) * (len(body) + 1 - len(row))) for row in body]
            padded = [row + gap if steps == {1} else (row[0], *gap, *row[1:]) for row, gap in gaps]
            return [*rows[:top], ("", *header)[-len(body) - 1 :], *padded]
    if len(rows) > 2 and {len(a) - len(b) for a, b in pairwise(rows[:SAMPLE])} == {1} and numbers_in(rows[0]):
        raise InputError("the rows form a triangle; name each agent above a column, and before a row")
    return list(rows)


def _columns(table: list[Row], lines: list[int]) -> dict[int, list[str]]:
    """Return those that hold something, by place. Short rows are padded, if that does not swamp the file."""
    width = len(table[0])
    shortest = 0 if len(table) * width < 4 * sum(map(len, table)) else width - SAMPLE
    for line, row in zip(lines, table, strict=True):
        if not shortest <= len(row) <= width:
            raise _ragged(line, row, width)
    return {place: list(cells) for place, cells in enumerate(zip_longest(*table, fillvalue="")) if any(cells)}


def _first_row(rows: list[Row], delimiter: str) -> int:
    """Return the first row that is as wide and nearly as full as the table's usual rows."""
    last, numeric = rows[-SAMPLE:], list(filter(numbers_in, rows[-SAMPLE:]))
    usual = Counter((len(row), filled(row)) for row in (numeric if 3 * len(numeric) > len(last) else last))
    width, full = max(usual, key=lambda size: (usual[size], size))
    for index, (row, below) in enumerate(pairwise(chain(rows, [()]))):
        # Spaces or commas may split a title into more cells than the table has columns.
        may_be_title = delimiter == " " or (len(below) >= width and not numbers_in(below))
        if may_be_title and delimiter != " " and not any(map(numbers_in, rows[index + 2 : index + 4])):
            may_be_title = not _heads_names(row, below, rows[index + 2 : index + SAMPLE])
        is_wide = len(row) == width or (len(row) > width and not (may_be_title and mostly_words(row)))
        has_side_caption = row[:2] == ("", "") and all(below[:2]) and FIGURES.fullmatch("".join(below[2:3]))
        groups_headings = row[0] and filled(row) < full and numeric and all(map(is_word, below))
        is_full = filled(row) >= max(min(full, 2), full - 1 - bool(has_side_caption))
        if is_wide and is_full and not groups_headings:
            return index
    raise AssertionError("a usual row is full enough")


def _heads_names(row: Row, below: Row, later: list[Row]) -> bool:
    """Whether `below` is already a match, in a log without numbers whose last columns are mostly empty."""

    def has_outcome(cells: Row) -> bool:
        return any(words.search(cell) for words in (WINNER, LOSER, RESULT) for cell in cells)

    return not has_outcome(below) and (has_outcome(row) or len({*below} & {*chain(*later)} - {""}) > 1)


def _first_note(table: list[Row], lines: list[int]) -> int:
    """Return where notes start: with `Note:` or the like, or as text below the table's first empty row."""
    margin = min(row.index(next(filter(None, row))) for row in table[:SAMPLE] + table[-SAMPLE:])
    start, width, has_numbers = len(table), len(table[0]) - margin, any(map(numbers_in, table[1:3]))
    for index in range(len(table) - 1, max(1, len(table) - SAMPLE), -1):
        row, count = table[index][margin:], numbers_in(table[index])
        is_marked = _NOTE.match(" ".join(row)) and (not count or len(row) != width)
        is_text = (has_numbers and not count) or (count <= 1 and filled(row) not in {width, width - 1})
        if row[0] in table[0] or not is_word(row[0]) or not (is_marked or is_text):
            break
        if is_marked or lines[index - 1] - lines[0] == index - 1 < lines[index] - lines[0] - 1:
            start = index
    return start


def _with_corner(row: Row, table: list[Row]) -> Row:
    """Return `row` as the header, if it lacks only the cell above the labels, as R and pandas write it."""
    first, last = ([cells[end] for cells in table] for end in (0, -1))
    if not len(row) == filled(row) == len(table[0]) - 1 > 1 or not any(map(FIGURES.fullmatch, table[0])):
        return ()
    if _counts(row) and row[0] == first[0]:
        return ("", *row)
    if _counts(first):  # Two such rows may be a matrix under a title.
        return ("", *row) if all(map(is_word, row)) and (len(table) > 2 or row[0][-1].isdigit()) else ()
    if is_word(last[0]) and ({*row} <= {*last} or not is_word(first[0])):
        return (*row, "")
    return ("", *row) if is_word(first[0]) and (mostly_words(row) or not is_word(row[0])) else ()


def _with_header(sheet: Sheet, comment: Row) -> Sheet:
    """Take the header from a comment just above the table, where `np.savetxt` and gnuplot put it."""
    header = list(filter(None, (cell.lstrip("# \xa0") for cell in comment)))
    are_headings = all(map(is_word, header)) and not _PROSE.search(" ".join(header))
    if len(header) != len(sheet.columns) or not are_headings or sheet.has_header:
        return sheet
    columns = [[heading, *column] for heading, column in zip(header, sheet.columns, strict=True)]
    return replace(sheet, columns=columns, lines=[sheet.lines[0] - 1, *sheet.lines], fault=None)

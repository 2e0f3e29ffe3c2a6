"""From rows to a sheet, without the title above the table and the notes below."""

import itertools
import re
from collections import Counter
from dataclasses import replace

from eqlearn.core.errors import InputError
from eqlearn.io.tables.numerals import is_number, is_word
from eqlearn.io.tables.rows import SAMPLE, Row, Rows, filled, numbers_in
from eqlearn.io.tables.sheet import Sheet, are_row_numbers, label, label_key, mostly_words, ragged

TITLE_MARK = "Title: "
"""Before a title that we write, so that one such as 2024 is not taken for a payoff."""

_NOTE = re.compile(r"(?:notes?|sources?)\s*:|[*†]\s*\w", re.IGNORECASE)
_PROSE = re.compile(r"\b(?:the|of|in|by|for|from|with|is|are|and|matrix|payoffs)\b|[:.]$", re.IGNORECASE)


def sheet_of(split: Rows) -> Sheet:
    if not split.cells:
        raise InputError("the file is empty")
    rows, lines, delimiter = _with_league_squared(split.cells), split.lines, split.delimiter
    start = _first_row(rows, delimiter)
    if start and _is_header_without_corner(rows[start - 1], rows[start : start + SAMPLE]):
        labels_last = is_number(rows[start][0]) and is_word(rows[start][-1])
        start -= 1
        rows[start] = (*rows[start], "") if labels_last else ("", *rows[start])
    preamble, width = rows[:start], len(rows[start])
    for index, row in enumerate(preamble):
        if 2 * numbers_in(row) > min(filled(row), SAMPLE) and (filled(row) > 1 or index == start - 1):
            raise ragged(lines[index], row, width)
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
    cells = " ".join(comment).split() if sheet.delimiter == " " else comment
    header = list(filter(None, (cell.lstrip("# \xa0") for cell in cells)))
    if len(header) != len(sheet.columns) or not all(map(is_word, header)) or _PROSE.search(" ".join(header)):
        return sheet
    columns = [[heading, *column] for heading, column in zip(header, sheet.columns, strict=True)]
    headed = replace(sheet, columns=columns, lines=[sheet.lines[0] - 1, *sheet.lines], above=None)
    return sheet if sheet.has_header else headed


def _with_league_squared(rows: list[Row]) -> list[Row]:
    """Put a league's names before its rows, and give its triangle the empty cells that those leave out."""
    for top, header in enumerate(rows[: min(SAMPLE, len(rows) - 2)]):
        body = rows[top + 1 : top + len(header) + 3]
        names, step = header[-len(body) :], _step(body) * (len(body) > 2)
        is_square = len(body) == len(header) and any(map(is_word, header))
        if is_square and set(header) == {row[-1] for row in body if len(row) > len(header)}:
            return [*rows[:top], ("", *header), *((row[-1], *row[:-1]) for row in body)]
        if step and list(map(label_key, names)) == [label_key(row[0]) for row in body]:
            gaps = [(row, ("",) * (len(body) + 1 - len(row))) for row in body]
            padded = [row + gap if step > 0 else (row[0], *gap, *row[1:]) for row, gap in gaps]
            return [*rows[:top], ("", *header)[-len(names) - 1 :], *padded]
    if len(rows) > 2 and _step(rows[len(rows) > 3 : SAMPLE]) and all(map(numbers_in, rows[1:3])):
        raise InputError(
            "the rows form a triangle, but nothing says whose results they are; name every agent above a "
            "column, and in the same order before a row"
        )
    return list(rows)


def _step(rows: list[Row]) -> int:
    """Return 1 if each row is a cell longer than the last, -1 if each is a cell shorter, and else 0."""
    steps = {len(lower) - len(upper) for upper, lower in itertools.pairwise(rows)}
    return steps.pop() if steps in ({1}, {-1}) else 0


def _columns(table: list[Row], lines: list[int]) -> list[list[str]]:
    width = len(table[0])
    if set(map(len, table)) != {width}:
        # Short rows are padded, so that the cell can be named, unless padding would swamp the file.
        shortest = 0 if len(table) * width < 4 * sum(map(len, table)) else width - SAMPLE
        for line, row in zip(lines, table, strict=True):
            if not shortest <= len(row) <= width:
                raise ragged(line, row, width)
        table = [row + ("",) * (width - len(row)) for row in table]
    cells = list(itertools.chain.from_iterable(table))
    return [cells[column::width] for column in range(width)]


def _first_row(rows: list[Row], delimiter: str) -> int:
    """Return the first row that is as wide and nearly as full as the table's usual rows."""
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
    """Return where notes start: with `Note:` or the like, or as text below the table's first empty row."""
    edges = table[:SAMPLE] + table[-SAMPLE:]
    margin = min(row.index(next(filter(None, row))) for row in edges)  # A table may start in column B.
    width, names = len(table[0]) - margin, set(table[0])
    start, has_numbers = len(table), any(map(numbers_in, table[1:3]))
    for index in range(len(table) - 1, max(1, len(table) - SAMPLE), -1):
        row, count = table[index][margin:], numbers_in(table[index])
        is_marked = _NOTE.match(" ".join(row)) and (not count or len(row) != width)
        is_text = (has_numbers and not count) or (count <= 1 and filled(row) not in {width, width - 1})
        if row[0] in names or not is_word(row[0]) or not (is_marked or is_text):
            break
        is_set_off = lines[index - 1] - lines[0] == index - 1 < lines[index] - lines[0] - 1
        if is_marked or is_set_off:
            start = index
    return start


def _is_header_without_corner(row: Row, table: list[Row]) -> bool:
    """Whether `row` lacks the cell above the labels, as when R and pandas separate by spaces."""
    below = table[0]
    if not len(row) == filled(row) == len(below) - 1 > 1 or not numbers_in(below[1:]):
        return False
    if are_row_numbers([cells[0] for cells in table]) and all(map(is_word, row)):
        return len(table) > 2 or all(cell[-1].isdigit() for cell in row)
    if mostly_words(below[1:]):
        return False
    if is_word(below[0]) or is_word(below[-1]):
        return mostly_words(row) or not is_word(row[0])
    return row[0] == below[0] and are_row_numbers(row)

"""Whether a table is one matrix, two matrices, or in long form."""

import math
import re
from collections import Counter
from dataclasses import replace
from itertools import combinations
from operator import eq

from eqlearn.core.errors import InputError
from eqlearn.games.finite import long_header
from eqlearn.io.tables import headings
from eqlearn.io.tables.cells import holds_several
from eqlearn.io.tables.headings import ACTION, PAYOFF
from eqlearn.io.tables.numerals import is_word
from eqlearn.io.tables.options import TableOptions
from eqlearn.io.tables.rows import SAMPLE, Rows, numbers_in, read_rows
from eqlearn.io.tables.sheet import Sheet, label, label_key, mostly_words

_SCORED = re.compile(r"(?<![a-z])(?:winner|wins|losses|ties|draws|result|outcome)(?![a-z])", re.I)
_PROSE = re.compile(r"\b(?:the|of|in|by|for|from|with|is|are|and|matrix|payoffs)\b|[:.]$", re.I)
_LOG_COLUMNS = 8
_EXPECTED_MEETINGS = 5
"""Unrelated columns that should agree in this many rows hardly ever agree in none."""


def has_header(sheet: Sheet) -> bool:
    """Whether the first row of a long table holds headings: words, which do not recur as its agents do."""
    top = [cell for cell in sheet.top if cell]
    below = set().union(*(column[1:] for column in sheet.columns))
    if any(PAYOFF.search(cell) or headings.WINNER.search(cell) for cell in top):
        return not below.issuperset(top)
    return all(map(is_word, top)) and not below.issuperset(top)


def is_long(sheet: Sheet, options: TableOptions) -> bool:
    header = list(map(label, sheet.top))
    players = [name.removesuffix(" action") for name in header[: len(header) // 2]]
    if options.names_columns or (players and header == long_header(players)):
        return True
    headed = has_header(sheet)
    body = [column[headed:] for column in sheet.columns]
    worded = {place for place, column in enumerate(body) if mostly_words(column)}
    if _is_league(sheet, worded) or holds_several(sheet):
        return False
    if len(worded) > 1:
        return bool(header[0]) or all(body[0]) or 0 in worded
    marks = [PAYOFF, _SCORED, *[headings.MEAN] * any(map(headings.COUNT.fullmatch, header))]
    results = [place for place, name in enumerate(header) if any(mark.search(name) for mark in marks)]
    results = [place for place in results if headed and place not in worded]
    others = [place for place, name in enumerate(header) if name and place not in results]
    others = [place for place in others if not _is_aside(header[place])]
    repeating = [place for place in others if len(set(body[place])) < len(body[place])]
    named = [place for place in repeating if headed and ACTION.search(header[place])]
    if worded == {0} and not header[0]:
        return bool(results) and len(named) > 1
    if headed and any(map(headings.WINNER.search, header)) and any(map(headings.LOSER.search, header)):
        return True
    if len(named) > 1 or (results and len(others) > 1 and (not worded or repeating == others)):
        return True
    if options.symmetric is not None:
        return False
    count = max(2, len(header) // 2)
    if not worded and _lists_profiles(body, count, headed):
        names = header if headed else list(range(len(header)))
        raise InputError(
            f"the layout is ambiguous: the first {count} columns look like actions; pass "
            f"actions={names[:count]}, payoffs={names[count:]} for long form, "
            "or symmetric=False for a zero-sum matrix"
        )
    is_labelled = any(place in others and place not in repeating for place in worded)
    if (headed and header[0] and not is_labelled and _may_number_agents(header, body)) or (
        not (headed or worded) and _pairs_agents(body)
    ):
        names = header if headed else list(range(len(header)))
        raise InputError(
            f"the table could be a log, with the columns {names[:12]}; pass "
            "actions= with the agents' columns and winner= or payoffs= with the results', or "
            "symmetric=False for a zero-sum matrix"
        )
    return False


def _may_number_agents(header: list[str], columns: list[list[str]]) -> bool:
    """Whether some columns are headed as ids, or a tall table has two in which whole numbers recur."""
    if 1 < sum(bool(headings.IDENTIFIER.search(name)) for name in header) < len(header):
        return True
    recurring = [
        cells for cells in columns if all(map(str.isdecimal, cells)) and 1 < len(set(cells)) < len(cells)
    ]
    return len(recurring) > 1 and len(columns[0]) > max(2 * len(columns), 10)


def _pairs_agents(columns: list[list[str]]) -> bool:
    """Whether, in a tall table, two columns share whole numbers but never in a row, as opponents do."""
    if (rows := len(columns[0])) <= 2 * len(columns):
        return False
    whole = [(cells, Counter(cells)) for cells in columns[:_LOG_COLUMNS] if all(map(str.isdecimal, cells))]
    return any(
        sum(count * others[cell] for cell, count in counts.items()) >= _EXPECTED_MEETINGS * rows
        and not any(map(eq, first, second))
        for (first, counts), (second, others) in combinations(whole, 2)
    )


def _is_aside(heading: str) -> bool:
    return bool(
        headings.BOOKKEEPING.fullmatch(heading)
        or headings.COUNT.fullmatch(heading)
        or headings.SPREAD.search(heading)
    )


def _is_league(sheet: Sheet, worded: set[int]) -> bool:
    """Whether some column names each row after one of the other columns."""
    names = set(map(label_key, sheet.top))
    if any(headings.WINNER.fullmatch(name) for name in names):
        return False
    return 2 < len(sheet.lines) <= len(sheet.columns) and any(
        len(names & set(map(label_key, sheet.columns[place][1:]))) == len(sheet.lines) - 1 for place in worded
    )


def _lists_profiles(columns: list[list[str]], count: int, headed: bool) -> bool:
    """Whether the first `count` columns run through every combination of their values."""
    if len(columns) not in {3, 2 * count}:
        return False
    if len(columns) == 3 and len(columns[0]) >= SAMPLE // 2:  # A log of agents that go by numbers.
        first, second, third = map(set, columns)
        are_agents = all(map(str.isdecimal, first | second)) and 2 * len(first & second) > len(first)
        if are_agents and 2 * len(third & first) < len(third | first):
            return True
    sizes = [len(set(column)) for column in columns[:count]]
    repeats = Counter(zip(*columns[:count], strict=True))
    is_complete = min(sizes) > 1 and math.prod(sizes) == len(repeats)
    is_tall = len(columns[0]) > 2 * len(repeats)
    is_even = headed or is_tall or len(set(repeats.values())) == 1
    is_plain = len(columns) > 3 and (headed or len(repeats) == len(columns[0]))
    return is_complete and is_even and (is_plain or len(set().union(*columns[count:])) > max(sizes))


def two_blocks(rows: Rows) -> tuple[Rows, Rows] | None:
    """Return each player's matrix, if an empty line parts two of one size. lrsnash puts that size above."""
    cells, lines, delimiter = rows
    stated = (
        len(cells) > 2 and len(cells[0]) == 2 and all(size.isdecimal() and len(size) < 9 for size in cells[0])
    )
    if (
        stated
        and len(cells) == 2 * int(cells[0][0]) + 1
        and {len(row) for row in cells[1:]} == {int(cells[0][1])}
    ):
        half = len(cells) // 2 + 1
        if len(cells[1]) != 2 or lines[half] > lines[half - 1] + 1:
            return Rows(cells[1:half], lines[1:half], delimiter), Rows(cells[half:], lines[half:], delimiter)
    half = len(cells) // 2
    gaps = [place for place in range(1, len(cells)) if lines[place] > lines[place - 1] + 1]
    if gaps != [half] or half < 2 or list(map(len, cells[:half])) != list(map(len, cells[half:])):
        return None
    for first, second in zip(cells[:half], cells[half:], strict=True):
        if (numbers_in(first) or len(first) > 2) and list(filter(is_word, first[:2])) != list(
            filter(is_word, second[:2])
        ):
            return None
    if any(map(is_word, cells[half - 1][1:])):  # Two runs of a long table.
        return None
    return Rows(cells[:half], lines[:half], delimiter), Rows(cells[half:], lines[half:], delimiter)


def with_commented_header(sheet: Sheet, text: str) -> Sheet:
    """Take the header from a comment just above the table, where `np.savetxt` and gnuplot put it."""
    line = sheet.lines[0] - 1
    above = "".join(text.split("\n", line)[line - 1 : line]) if line else ""
    above = above.replace("\xa0", " ")
    if not above.startswith("#") or _PROSE.search(above) or has_header(sheet) or not above.strip("# \t"):
        return sheet
    found = read_rows(f"sep={sheet.delimiter}\n{above.lstrip('# ')}", SAMPLE).cells
    if not found or len(found[0]) != len(sheet.columns) or not all(map(is_word, found[0])):
        return sheet
    columns = [[heading, *column] for heading, column in zip(found[0], sheet.columns, strict=True)]
    return replace(sheet, columns=columns, lines=[line, *sheet.lines], above=None)

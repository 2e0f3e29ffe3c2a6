"""Whether a table is one matrix, two matrices, or in long form."""

import math
from collections import Counter
from itertools import combinations, takewhile

import numpy as np

from eqlearn.io.tables import headings
from eqlearn.io.tables.cells import FIGURES, SAMPLE, is_word, label, label_key, mostly_words
from eqlearn.io.tables.leagues import NOISE, even_result
from eqlearn.io.tables.options import TableOptions, ambiguity
from eqlearn.io.tables.pairs import holds_several
from eqlearn.io.tables.rows import Rows
from eqlearn.io.tables.sheet import Sheet, filled, numbers_in
from eqlearn.io.tokens import to_number

_RESULTS = {"payoff", "winner", "winner's", "loser", "wins", "losses", "ties"}
_ASIDES = {"repeat", "note", "setting", "games", "spread"}
_LOG_COLUMNS = 8
AS_MATRIX = "symmetric=False for a zero-sum matrix"
TWO_HEADERS = (
    "the table has two header rows; keep one, with a heading for each column. Both players' payoffs go in "
    "cells such as (3, 0), or in two blocks with an empty line between"
)


def is_long(sheet: Sheet, options: TableOptions, is_saved: bool = False) -> bool:
    """Whether a table has columns of actions. A matrix has at most one, in which no label recurs.

    If it looks as if `save_game` wrote it, numbers under an empty corner are labels, and not row numbers.
    """
    header = list(map(label, sheet.top))
    if options.names_columns or options.labels or headings.saved_players(header):
        return options.names_columns or not options.labels
    body = [column[sheet.has_header :] for column in sheet.columns]
    worded = list(map(mostly_words, body))
    if _is_league(sheet, worded) or holds_several(sheet):
        return False
    if sum(worded) > 1:
        return True
    if not sheet.has_header:
        return False
    kinds = headings.kinds_of(header, worded)
    recur = [len(set(cells)) < len(cells) for cells in body]
    marks = [headings.RESULT, *[headings.MEAN] * ("games" in kinds)]
    results, agents = [], []
    for heading, kind, is_worded, recurs in zip(header, kinds, worded, recur, strict=True):
        if (kind in _RESULTS or any(mark.search(heading) for mark in marks)) and (recurs or not is_worded):
            results.append(kind)
        elif heading and kind not in _ASIDES:
            agents.append(recurs)
    has_actions = sum(recurs for kind, recurs in zip(kinds, recur, strict=True) if kind == "action") > 1
    if not header[0] and (is_saved or worded[0]):  # The corner of a matrix, unless R saved a log.
        return has_actions and ("payoff" in kinds and not worded[0] if is_saved else bool(results))
    has_loser = "loser" in kinds and any(map(headings.WINNER.search, header))
    return has_actions or has_loser or bool(results and len(agents) > 1 and (not any(worded) or all(agents)))


def _is_league(sheet: Sheet, worded: list[bool]) -> bool:
    """Whether some column names each row after one of the other columns."""
    names = set(map(label_key, sheet.top))
    if any(map(headings.WINNER.fullmatch, names)) or not 2 < len(sheet.lines) <= len(sheet.columns):
        return False
    labels = (column[1:] for column, is_worded in zip(sheet.columns, worded, strict=True) if is_worded)
    return any(len(names.intersection(map(label_key, cells))) == len(cells) for cells in labels)


def question_log(sheet: Sheet) -> None:
    """Refuse a table of numbers that looks like a log, and has no labels to show that it is a matrix."""
    header = list(map(label, sheet.top)) if sheet.has_header else []
    body = [column[bool(header) :] for column in sheet.columns]
    if header[:1] == [""] and body[0] == list(map(str, range(len(body[0])))):  # As pandas saves a log.
        header, body = header[1:], body[1:]
    kinds = headings.kinds_of(header or [""] * len(body), list(map(mostly_words, body)))
    has_corner = header and (not header[0] or headings.CORNER.fullmatch(header[0]))
    if len(body) < 2 or has_corner or {"words", "action"} & set(kinds):
        return
    names, players = [*(header or range(len(body)))], max(2, len(body) // 2)
    if _lists_profiles(body, players, bool(header)):
        as_long = f"actions={names[:players]}, payoffs={names[players:]} for long form"
        raise ambiguity(f"the first {players} columns look like actions", as_long, AS_MATRIX)
    has_ids = 1 < len(list(filter(headings.IDENTIFIER.search, header))) < len(header)
    if agents := _numbered_agents(body, bool(header)) or (0, 1) * has_ids:
        as_log = f"actions={[names[column] for column in agents]} with winner= or payoffs="
        raise ambiguity("the table could be a log", as_log, AS_MATRIX)


def _numbered_agents(body: list[list[str]], headed: bool) -> tuple[int, ...]:
    """Return two columns of whole numbers that recur as agents do, if a matrix would hardly have them."""
    columns = np.array([list(map(to_number, cells)) for cells in body[:_LOG_COLUMNS]])
    width, rows = len(body), len(body[0])
    ids = {at: set(cells) for at, cells in enumerate(columns) if (cells == abs(cells.round())).all()}
    pairs = [(a, b) for a, b in combinations(ids, 2) if 2 < len(ids[a] | ids[b]) < 2 * rows]
    rivals = [(a, b) for a, b in pairs if ids[a] & ids[b] and (columns[a] != columns[b]).all()]
    if width == 2:  # Winners and losers.
        return rivals[0] if rivals and rows > (4 if headed else 10) else ()
    agents = len(ids[0] | ids[1]) if (0, 1) in rivals else math.inf
    if rows > 2 * width:  # A matrix may be tall too, but its columns span much the same numbers.
        spans = np.ptp(columns, axis=1)
        if headed or len(ids) < len(columns) or spans.max() >= 2 * spans.min() or (width < 5 and rows > 20):
            return [*rivals, *pairs * (headed or width < 7), ()][0]
        return (0, 1) * (rows >= 2 * agents)
    if rows < agents or width > _LOG_COLUMNS:
        return ()
    if rows == width and not (headed and even_result(np.nan_to_num(columns), NOISE) is None):
        return ()
    return (0, 1) * ({*columns[-1]} <= {0, 0.5, 1} or (headed and ids[0] == ids[1]))


def _lists_profiles(columns: list[list[str]], players: int, headed: bool) -> bool:
    """Whether the first columns run through every combination of their values, beside as many payoffs."""
    sizes = [len(set(column)) for column in columns[:players]]
    repeats = Counter(zip(*columns[:players], strict=True))
    is_even = headed or len(set(repeats.values())) == 1 or len(columns[0]) > 2 * len(repeats)
    is_complete = min(sizes) > 1 and math.prod(sizes) == len(repeats)
    return is_complete and is_even and len(columns) in {3, 2 * players}


def has_two_headers(rows: Rows) -> bool:
    """Whether two rows of several headings stand above rows that end in numbers."""
    if not all(FIGURES.fullmatch(row[-1]) for row in rows.cells[-2:]) or rows.delimiter == " ":
        return False
    above = takewhile(lambda row: not any(map(FIGURES.fullmatch, row[1:])), rows.cells[:SAMPLE])
    return sum(filled(row[1:]) > 1 for row in above) > 1


def two_blocks(rows: Rows) -> list[Rows]:
    """Return each player's matrix, if an empty line parts two of one size. lrsnash puts that size above."""
    cells, lines = rows.cells, rows.lines
    is_sized = len(cells) > 2 and cells[0] == (f"{(len(cells) - 1) / 2:g}", str(len(cells[1])))
    half = (len(cells) + is_sized) // 2
    parts = slice(is_sized, half), slice(half, None)
    first, second = blocks = [rows._replace(cells=cells[part], lines=lines[part]) for part in parts]
    if list(map(len, first.cells)) != list(map(len, second.cells)) or half < 2:
        return []
    gaps = [row for row in range(1 + is_sized, len(cells)) if lines[row] > lines[row - 1] + 1]
    if is_sized:
        return blocks if half in gaps or len(cells[1]) != 2 else []
    labels = [
        [list(filter(is_word, row[:2])) for row in block.cells if numbers_in(row) or len(row) > 2]
        for block in (blocks if gaps == [half] else [])
    ]
    is_long_form = any(map(is_word, first.cells[-1][1:]))
    return blocks if labels and labels[0] == labels[1] and not is_long_form else []

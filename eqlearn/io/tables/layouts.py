"""Whether a table is one matrix, two matrices, or in long form."""

import math
import warnings
from collections import Counter
from itertools import combinations

import numpy as np

from eqlearn.core.errors import InputError
from eqlearn.io.tables import headings
from eqlearn.io.tables.cells import holds_several
from eqlearn.io.tables.leagues import NOISE, even_result
from eqlearn.io.tables.numerals import is_word
from eqlearn.io.tables.options import TableOptions
from eqlearn.io.tables.rows import Rows, numbers_in
from eqlearn.io.tables.sheet import Sheet, label, label_key, mostly_words
from eqlearn.io.tokens import to_number

_RESULTS = {"payoff", "winner", "winner's", "wins", "losses", "ties"}
_ASIDES = {"repeat", "note", "setting", "games", "spread"}
_LOG_COLUMNS = 8


def is_long(sheet: Sheet, options: TableOptions, is_saved: bool = False) -> bool:
    """Whether a table has columns of actions. A matrix has at most one, in which no label recurs.

    If it looks as if `save_game` wrote it, numbers under an empty corner are labels, and not row numbers.
    """
    header = list(map(label, sheet.top))
    if options.names_columns or headings.saved_players(header):
        return True
    body = [column[sheet.has_header :] for column in sheet.columns]
    worded = list(map(mostly_words, body))
    if _is_league(sheet, worded) or holds_several(sheet):
        return False
    if sum(worded) > 1:  # But for a caption beside the labels of the rows.
        return bool(header[0]) or all(body[0]) or worded[0]
    if not sheet.has_header:
        return False
    kinds = headings.kinds_of(header, worded)
    marks = [headings.RESULT, *[headings.MEAN] * ("games" in kinds)]
    results = {
        column
        for column, kind in enumerate(kinds)
        if not worded[column] and (kind in _RESULTS or any(mark.search(header[column]) for mark in marks))
    }
    winners = (column for column, kind in enumerate(kinds) if kind in {"winner", "loser", "result"})
    results |= {column for column in winners if len(set(body[column])) < len(body[column])}
    others = {column for column, kind in enumerate(kinds) if header[column] and kind not in _ASIDES} - results
    recurring = {column for column in others if len(set(body[column])) < len(body[column])}
    has_actions = sum(kinds[column] == "action" for column in recurring) > 1
    if is_saved and not header[0]:  # Unless R saved a log.
        return has_actions and "payoff" in kinds and not worded[0]
    if worded[0] and not header[0]:
        return has_actions and bool(results)
    has_loser = "loser" in kinds and any(map(headings.WINNER.search, header))
    has_agents = len(others) > 1 and (not any(worded) or recurring == others)
    return has_actions or has_loser or (has_agents and bool(results))


def _is_league(sheet: Sheet, worded: list[bool]) -> bool:
    """Whether some column names each row after one of the other columns."""
    names = set(map(label_key, sheet.top))
    if any(map(headings.WINNER.fullmatch, names)) or not 2 < len(sheet.lines) <= len(sheet.columns):
        return False
    labels = (column[1:] for column, is_worded in zip(sheet.columns, worded, strict=True) if is_worded)
    return any(len(names.intersection(map(label_key, cells))) == len(cells) for cells in labels)


def question_matrix(sheet: Sheet) -> None:
    """Refuse, or warn of, a table of numbers that has no labels to show that it is a matrix and not a log."""
    header = list(map(label, sheet.top)) if sheet.has_header else []
    body = [column[bool(header) :] for column in sheet.columns]
    if header[:1] == [""] and body[0] == list(map(str, range(len(body[0])))):  # As pandas saves a log.
        header, body = header[1:], body[1:]
    worded, names = list(map(mostly_words, body)), [*(header or range(len(body)))]
    if len(body) < 2 or (header and (not header[0] or headings.CORNER.fullmatch(header[0]))):
        return
    if {"words", "action"} & set(headings.kinds_of(header or [""] * len(body), worded)):
        return
    rows, players, matrix = len(body[0]), max(2, len(body) // 2), "symmetric=False for a zero-sum matrix"
    if not any(worded) and _lists_profiles(body, players, bool(header)):
        raise InputError(
            f"the layout is ambiguous: the first {players} columns look like actions; pass "
            f"actions={names[:players]}, payoffs={names[players:]} for long form, or {matrix}"
        )
    # Agents that go by numbers fill two columns with whole ones, and some play more than once.
    numbers = np.array([list(map(to_number, cells)) for cells in body[:_LOG_COLUMNS]])
    whole = {
        column: set(ids) for column, ids in enumerate(numbers) if ((ids >= 0) & (ids == ids.round())).all()
    }
    pairs = [(a, b) for a, b in combinations(whole, 2) if 2 < len(whole[a] | whole[b]) < 2 * rows]
    rivals = [(a, b) for a, b in pairs if whole[a] & whole[b] and (numbers[a] != numbers[b]).all()]
    if len(body) == 2:  # Winners and losers.
        pairs, rivals = rivals * (rows > 4), []
    agents = [names[column] for column in [*rivals, *pairs, (0, 1)][0]]
    message = (
        f"the table could be a log; pass the agents' columns, such as actions={agents}, with winner= or "
        f"payoffs= for the results, or {matrix}"
    )
    has_ids = 1 < len(list(filter(headings.IDENTIFIER.search, header))) < len(header)
    if has_ids or (rows > 2 * len(body) and (rivals or (pairs and (header or len(body) in {3, 4})))):
        raise InputError(message)
    if pairs and (header or rows > len(body)) and not (rows == len(body) and _is_opposed(body)):
        warnings.warn(f"{message}. It is read as a matrix", stacklevel=2)


def _is_opposed(columns: list[list[str]]) -> bool:
    results = np.nan_to_num([list(map(to_number, cells)) for cells in columns])
    return even_result(results, NOISE) is not None


def _lists_profiles(columns: list[list[str]], players: int, headed: bool) -> bool:
    """Whether the first columns run through every combination of their values, beside as many payoffs."""
    sizes = [len(set(column)) for column in columns[:players]]
    repeats = Counter(zip(*columns[:players], strict=True))
    is_complete = min(sizes) > 1 and math.prod(sizes) == len(repeats)
    is_even = headed or len(set(repeats.values())) == 1 or len(columns[0]) > 2 * len(repeats)
    return is_complete and is_even and len(columns) in {3, 2 * players}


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

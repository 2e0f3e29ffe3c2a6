"""Tables that hold one matrix: the row player's payoffs in a zero-sum game."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from eqlearn.arrays import Floats
from eqlearn.errors import InputError
from eqlearn.games.finite import FiniteGame
from eqlearn.io.names import counted, given_names
from eqlearn.io.tables.numerals import is_number, is_word, value
from eqlearn.io.tables.sheet import SAMPLE, Sheet, is_summary, label, label_key, mostly_words

_ADVICE = "give the table a header row and a column of labels, with an empty cell in the corner"


def read_matrix(sheet: Sheet) -> FiniteGame:
    headed, labelling = _layout(sheet)
    columns = [index for index in range(len(sheet.columns)) if index != labelling]
    rows = [] if labelling is None else sheet.columns[labelling][headed:]
    if headed and rows:
        columns = _matched(sheet, columns, rows)
    headings = [sheet.columns[index][0] for index in columns] if headed else []
    _check_labels(rows, headings, sheet.lines[headed:])
    matrix = sheet.numbers(columns, headed, rows)
    _check_percentages(sheet, columns, headed, matrix)
    _check_counting(matrix, headed, bool(rows))
    _warn_of_pairs(sheet, columns, headed)
    labels = [
        list(map(label, own)) or counted(count, 0)
        for own, count in zip((rows, headings), matrix.shape, strict=True)
    ]
    return FiniteGame.zero_sum(matrix, action_labels=labels, title=sheet.title)


def _layout(sheet: Sheet) -> tuple[bool, int | None]:
    """Whether the first row is a header, and which column, if any, labels the rows."""
    (corner, *across), down = sheet.top, sheet.columns[0][1:]
    if not across:
        return is_word(corner), None
    same_labels = len(across) > 1 and sorted(map(label_key, across)) == sorted(map(label_key, down))
    if not is_number(corner):
        if same_labels or (not corner and (mostly_words(across) or mostly_words(down))):
            return True, 0
        if not mostly_words(down) and not mostly_words(across) and (not corner or is_word(corner)):
            if (
                _could_be_labels(across)
                and _could_be_labels(down)
                and not any(map(is_number, corner.split()))
            ):
                return True, 0
            raise InputError(
                f"line {sheet.lines[0]}, column 1: {repr(corner) if corner else 'an empty cell'} is not a "
                "payoff; if the first row and column are labels, put them in order or make them words"
            )
    headed = not is_number(corner) and mostly_words(across if mostly_words(down) else sheet.top)
    worded = (index for index, column in enumerate(sheet.columns) if mostly_words(column[headed:]))
    first = next(worded, None)
    return headed, first if headed or first == 0 else None


def _could_be_labels(cells: Sequence[str]) -> bool:
    """Whether these numbers ascend or descend, as any two do unless they are asked to be whole."""
    numbers = [value(cell.replace(",", "."), ".") for cell in cells]
    in_order = sorted(set(numbers)) in (numbers, numbers[::-1])
    return in_order and (len(numbers) > 2 or all(number.is_integer() for number in numbers))


def _matched(sheet: Sheet, columns: list[int], rows: Sequence[str]) -> list[int]:
    """If the columns name the same actions as the rows, put them in that order, and leave out notes."""
    top = sheet.top
    for key in label, label_key:
        wanted = dict.fromkeys(map(key, rows))
        kept = [index for index in columns if key(top[index]) in wanted or _has_numbers(sheet.columns[index])]
        by_key = {key(top[index]): index for index in kept}
        if len(kept) == len(rows) == len(wanted) and by_key.keys() == wanted.keys():
            return [by_key[name] for name in wanted]
    return columns


def _has_numbers(column: Sequence[str]) -> bool:
    return any(map(is_number, column[1:]))


def _check_labels(rows: Sequence[str], headings: Sequence[str], lines: Sequence[int]) -> None:
    if "" in rows:
        raise InputError(f"line {lines[rows.index('')]}: the row has no label")
    if "" in headings:
        raise InputError(f"column {headings.index('') + 1 + bool(rows)} has no heading")
    row_keys, column_keys = set(map(label_key, rows)), set(map(label_key, headings))
    for kind, own, others in ("row", rows, column_keys), ("column", headings, row_keys):
        for name, count in Counter(own).items():
            if count > 1:
                raise InputError(
                    f"{count} {kind}s are called {name!r}; give each its own label, or, for long form, "
                    "give every player a column of actions and one of payoffs"
                )
        in_both = all(map(is_summary, [*rows[-1:], *headings[-1:]])) and bool(others)
        if len(own) > 2 and is_summary(own[-1]) and (in_both or label_key(own[-1]) not in others):
            raise InputError(f"the {kind} {own[-1]!r} sums up the others; remove it, or rename that action")
    shared = row_keys & column_keys
    odd = [name for name in (*rows, *headings) if label_key(name) not in shared and is_word(name)]
    if len(shared) >= max(2, len(odd)) and odd:
        warnings.warn(
            f"most labels name both a row and a column, but not {', '.join(map(repr, odd[:5]))}; "
            f"the table is read as it stands, as a {len(rows)} x {len(headings)} game",
            stacklevel=2,
        )


def _check_percentages(sheet: Sheet, columns: list[int], headed: bool, matrix: Floats) -> None:
    if not any("%" in "".join(sheet.columns[index][headed:]) for index in columns):
        return
    for row, column in np.argwhere(abs(matrix) > 1):
        if "%" not in (cell := sheet.columns[columns[column]][row + headed]):
            raise InputError(
                f"line {sheet.lines[row + headed]}: {cell!r} stands among percentages; "
                "give every payoff a % sign, or none"
            )


def _check_counting(matrix: Floats, headed: bool, labelled: bool) -> None:
    """A row or column 0, 1, 2, ... beside a square of payoffs may well be labels."""
    for kind, has_labels, table in ("row", headed, matrix), ("column", labelled, matrix.T):
        edge, rest = table[0], table[1:]
        counts = edge[0] in {0, 1} and np.array_equal(edge, edge[0] + np.arange(len(edge)))
        if (
            not has_labels
            and counts
            and len(rest) == len(edge) > 1
            and (headed or labelled or (rest % 1).any())
        ):
            raise InputError(f"the first {kind} could be labels or payoffs; {_ADVICE}")


def _warn_of_pairs(sheet: Sheet, columns: list[int], headed: bool) -> None:
    """Textbooks write both players' payoffs in one cell, as 3,5."""
    cells = [cell for index in columns for cell in sheet.columns[index][headed:][:SAMPLE]]
    pairs = sheet.delimiter != ";" and all(re.fullmatch(r"-?\d+,\d\d?", cell) for cell in cells)
    if pairs and not all(cell.startswith(("0,", "-0,")) for cell in cells):
        warnings.warn(
            f"{cells[0]!r} is read as a number with a decimal comma; pairs of payoffs need long form",
            stacklevel=2,
        )


def matrix_rows(game: FiniteGame) -> Iterator[Sequence[Any]]:
    if "action_labels" not in given_names(game):
        yield from game.payoffs[0].tolist()
        return
    rows, columns = game.action_labels
    yield [None, *columns]
    for name, payoffs in zip(rows, game.payoffs[0].tolist(), strict=True):
        yield [name, *payoffs]

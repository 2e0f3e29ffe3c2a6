"""Where a matrix has its labels and its numbers. Each row and column must be a label or one action's."""

import warnings
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.core.errors import InputError
from eqlearn.io.names import counted
from eqlearn.io.observations import GameNames
from eqlearn.io.tables.cells import is_number, is_word, label, label_key, mostly_words, value
from eqlearn.io.tables.headings import CORNER, STANDING, STATISTIC, SUMMARY
from eqlearn.io.tables.leagues import even_result
from eqlearn.io.tables.sheet import Sheet


class Grid(NamedTuple):
    """Either list of labels may be empty. Only a league, whose rows and columns match, may hold NaN."""

    matrix: Floats
    rows: list[str]
    columns: list[str]
    sheet: Sheet
    corner: str = ""

    @property
    def is_league(self) -> bool:
        return len(self.rows) > 1 and list(map(label_key, self.rows)) == list(map(label_key, self.columns))

    @property
    def may_be_league(self) -> bool:
        return self.is_league or (len(self.matrix) == len(self.matrix.T) and not (self.rows and self.columns))

    def names(self, shared: bool) -> GameNames:
        """Return the game's names. If labels are `shared`, those of either side serve for both."""
        is_shared = shared and self.may_be_league
        sides = [self.rows or self.columns] * 2 if is_shared else [self.rows, self.columns]
        labels = [names or counted(size, 0) for names, size in zip(sides, self.matrix.shape, strict=True)]
        return GameNames(None, labels, self.sheet.title)

    def full(self, but: Array | bool = False, advice: str = "") -> Floats:
        """Return the matrix, which may have gaps only in the cells marked in `but`."""
        for row, column in np.argwhere(np.isnan(self.matrix) & np.logical_not(but)):
            place = f"row {self.rows[row]!r}, column {self.columns[column]!r}"
            raise InputError(f"line {self.sheet.lines[row + 1]}, {place}: the payoff is missing{advice}")
        return self.matrix


def read_grid(sheet: Sheet) -> Grid:
    headed, labelling = _layout(sheet)
    rows = [] if labelling is None else sheet.columns[labelling][headed:]
    columns = [index for index in range(len(sheet.columns)) if index != labelling]
    columns = _matched(sheet, columns, rows) if headed and rows else columns
    headings = [sheet.columns[index][0] for index in columns] if headed else []
    if "" in rows:
        raise InputError(f"line {sheet.lines[headed + rows.index('')]}: the row has no label")
    if "" in headings:
        raise InputError(f"column {headings.index('') + 1 + bool(rows)} has no heading")
    matrix, corner = sheet.numbers(columns, headed, rows), sheet.top[labelling or 0] * bool(rows and headed)
    grid = Grid(matrix, list(map(label, rows)), list(map(label, headings)), sheet, corner)
    is_opposed = grid.may_be_league and not (rows and headed) and even_result(matrix) is not None
    for kind, table, names, others in ("row", matrix, rows, headings), ("column", matrix.T, headings, rows):
        _check_names(kind, table, names, others)
        if not others and not is_opposed and len(table) > 2 and len(table.T) > 1:
            _check_edge(kind, table[0], table[1:], has_other_labels=bool(names))
    last = rows[-1] if rows and rows[-1:] == headings[-1:] else ""
    if last == "All" and len(rows) > 2 and _lies_within(matrix) and _lies_within(matrix.T):  # As in pandas.
        raise InputError("the row and column 'All' sum up the others; remove them, or rename them")
    if is_word(last) and _sums_up(matrix, -1) and _sums_up(matrix.T, -1):  # Totals in any language.
        _warn(f"the row and column {last!r} seem to sum up the others, but are read as actions")
    if not grid.is_league:
        shared = {*map(label_key, rows)} & {*map(label_key, headings)}
        odd = [name for name in (*rows, *headings) if label_key(name) not in shared and is_word(name)]
        grid.full(advice=f"; if this is a league, give each of {odd[:5]} a row and a column" * bool(shared))
        if odd and len(shared) >= max(2, len(odd)):
            _warn(f"most labels name both a row and a column, but not {repr(odd[:5])[1:-1]}")
    return grid


def _layout(sheet: Sheet) -> tuple[bool, int | None]:
    """Whether the first row is a header, and which column, if any, labels the rows."""
    (corner, *across), down = sheet.top, sheet.columns[0][1:]
    if not across:
        return is_word(corner), None
    if corner and not across[-1] and mostly_words(sheet.columns[-1][1:]):
        return True, len(across)
    has_words, has_words_next = mostly_words(across) or mostly_words(down), mostly_words(sheet.columns[1][1:])
    are_same = len(across) > 1 and sorted(map(label_key, across)) == sorted(map(label_key, down))
    is_corner = not corner or (CORNER.fullmatch(corner) and not has_words_next)
    if not is_number(corner) and (are_same or (has_words and is_corner)):
        return True, 0
    if not has_words and (not corner or is_word(corner)):
        if all(map(_could_be_labels, (across, down))) and not any(map(is_number, corner.split())):
            return True, 0
        raise InputError(
            f"line {sheet.lines[0]}, column 1: {repr(corner) if corner else 'an empty cell'} is no payoff; "
            "if the first row and column are labels, put them in order, or name the agents in both"
        )
    headed = not is_number(corner) and mostly_words(across if mostly_words(down) else sheet.top)
    first = next((index for index, cells in enumerate(sheet.columns) if mostly_words(cells[headed:])), None)
    return headed, first if headed or first == 0 else None


def _could_be_labels(cells: Sequence[str]) -> bool:
    """Whether these numbers ascend or descend, as any two do unless they are asked to be whole."""
    numbers = [value(cell.replace(",", "."), ".") for cell in cells]
    in_order = sorted(set(numbers)) in (numbers, numbers[::-1])
    return in_order and (len(numbers) > 2 or all(number.is_integer() for number in numbers))


def _matched(sheet: Sheet, columns: list[int], rows: Sequence[str]) -> list[int]:
    """If the columns name the rows' actions, put them in that order, without notes, ranks and ratings."""
    top, numeric = sheet.top, [any(map(is_number, cells[1:])) for cells in sheet.columns]
    results = {index for index in columns if numeric[index] and not STANDING.fullmatch(top[index])}
    for key in label, label_key:
        wanted, keys = dict.fromkeys(map(key, rows)), list(map(key, top))
        kept = [(keys[index], index) for index in columns if index in results or keys[index] in wanted]
        if len(kept) == len(rows) == len(wanted) and (places := dict(kept)).keys() == wanted.keys():
            return [places[name] for name in wanted]
    return columns


def _check_names(kind: str, table: Floats, names: list[str], others: list[str]) -> None:
    """Refuse a row of `table` that is no action of its own: a second of one name, or a total."""
    for name, count in Counter(names).most_common(1):
        if count > 1:
            as_log = ". A log needs a row for each match, with a column for each player" * (kind == "row")
            raise InputError(f"{count} {kind}s are called {name!r}; give each a label of its own{as_log}")
    is_action = names and label_key(names[-1]) in map(label_key, others[:-1])
    for index in [index for index, name in enumerate(names) if STATISTIC.search(name)][-5:]:
        is_total = 1 < index == len(names) - 1 and SUMMARY.match(names[-1]) and not is_action
        if is_total or _sums_up(table, index, "min", "max"):  # `All` may be an action, so its numbers decide.
            raise InputError(f"the {kind} {names[index]!r} sums up the others; remove it, or rename it")


def _check_edge(kind: str, edge: Floats, rest: Floats, has_other_labels: bool) -> None:
    """Question a first row or column of numbers that may be labels, which only an empty corner would show."""
    is_square = len(rest) == len(edge)
    advice = "give the table a header row and a column of labels, with an empty cell in the corner"
    counts = is_square and edge[0] in {0, 1} and (np.diff(edge) == 1).all()
    if counts and (has_other_labels or (rest % 1).any()):
        raise InputError(f"the first {kind} could be labels or payoffs; {advice}")
    stands_out = (np.diff(edge) > 0).all() and not (edge % 1).any() and (rest % 1 > 0).mean() > 0.5
    is_scale = (is_square or has_other_labels) and _is_progression(edge) and not _is_progression(rest[0])
    if len(edge) > 2 and edge.min() >= 0 and (stands_out or is_scale or (counts and edge[0] == 0)):
        _warn(f"the first {kind} is read as payoffs, but looks like labels; if it is, {advice}")


@np.errstate(all="ignore")
def _sums_up(table: Floats, index: int, *extremes: str) -> bool:
    """Whether a row is the sum, the mean or one of these `extremes` of the rows above it, or else below."""
    others = np.ma.masked_invalid(table[:index] if index else table[1:])
    if min(others.shape) < 2 or (others == others[0]).all():
        return False
    summaries = (getattr(others, name)(axis=0) for name in ("sum", "mean", *extremes))
    row = np.ma.masked_invalid(table[index])
    return any(not (abs(summary - row) > 0.02 * others.ptp()).any() for summary in summaries)


def _lies_within(table: Floats) -> bool:
    """Whether the last row could be a weighted mean of the others, and is none of them."""
    others, last = table[:-1], table[-1]
    is_outside = (last < np.fmin.reduce(others)) | (last > np.fmax.reduce(others))
    return not is_outside.any() and not (others == last).all(axis=1).any()


@np.errstate(all="ignore")
def _is_progression(numbers: Floats) -> bool:
    """Whether these are such as 10, 20, 30 or 0.1, 0.01, 0.001."""
    differences = np.diff(numbers), np.diff(np.log(numbers))
    return any(steps[0] != 0 and np.allclose(steps, steps[0], rtol=1e-9, atol=0) for steps in differences)


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=3)

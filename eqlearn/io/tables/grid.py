"""Where a matrix has its labels and its numbers. Each row and column must be a label or one action's."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.core.errors import InputError
from eqlearn.io.names import counted
from eqlearn.io.observations import GameNames
from eqlearn.io.tables.cells import is_number, is_word, label, label_key, mostly_words, value
from eqlearn.io.tables.headings import CORNER, STANDING, STATISTIC, SUMMARY
from eqlearn.io.tables.leagues import NOISE, even_result
from eqlearn.io.tables.options import TableOptions, ambiguity
from eqlearn.io.tables.sheet import Sheet

_STATED = {"both": (True, 0), "columns": (True, None), "rows": (False, 0), "none": (False, None)}
"""For each value of `labels=`: whether the first row is a header, and which column labels the rows."""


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

    def turned(self) -> "Grid":
        return self._replace(matrix=self.matrix.T, rows=self.columns, columns=self.rows)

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


def read_grid(sheet: Sheet, options: TableOptions) -> Grid:
    headed, labelling = _STATED[options.labels] if options.labels else _layout(sheet)
    rows = [] if labelling is None else sheet.columns[labelling][headed:]
    columns = [index for index in range(len(sheet.columns)) if index != labelling]
    columns = _matched(sheet, columns, rows) if headed and rows else columns
    headings = [sheet.columns[index][0] for index in columns] if headed else []
    if "" in rows:
        raise InputError(f"line {sheet.lines[headed + rows.index('')]}: the row has no label")
    if "" in headings:
        raise InputError(f"column {headings.index('') + 1 + bool(rows)} has no heading")
    matrix, corner = sheet.numbers(columns, headed, rows), sheet.top[labelling or 0] * bool(rows and headed)
    others = [
        sheet.columns[at][0] for at in sorted({*range(len(sheet.columns))} - {*columns}) if at != labelling
    ]
    sheet = replace(sheet, left_out=[*sheet.left_out, *others]) if rows else sheet
    grid = Grid(matrix, list(map(label, rows)), list(map(label, headings)), sheet, sheet.axes or corner)
    for kind, side in ("row", grid), ("column", grid.turned()):
        for name, count in Counter(side.rows).most_common(1):
            if count > 1:
                as_log = ". A log needs a row for each match, with a column for each player" * (kind == "row")
                raise InputError(f"{count} {kind}s are called {name!r}; give each a label of its own{as_log}")
        if not options.verbatim:
            _question_totals(kind, side)
        if not (options.labels or side.columns):
            _question_edge(kind, side)
    if not grid.is_league:
        _question_strays(grid, options)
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
        shown = repr(corner) if corner else "an empty cell"
        cause = f"line {sheet.lines[0]}, column 1: {shown} is no payoff"
        raise ambiguity(cause, "labels='both' if the first row and the first column are labels")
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


def _question_totals(kind: str, grid: Grid) -> None:
    """Refuse a row that sums up the others. `All` or `Max` may be an action, so its numbers decide."""
    statistics = [row for row, name in enumerate(grid.rows) if STATISTIC.search(name)][-5:]
    totals = [row for row in statistics if _sums_up(grid.matrix, row, "min", "max")]
    for row in totals + [-1] * _ends_in_totals(grid):
        cause = f"the {kind} {grid.rows[row]!r} sums up the others"
        raise InputError(f"{cause}; remove it, or pass verbatim=True if it is an action")


def _ends_in_totals(grid: Grid) -> bool:
    """Whether the last row is called a total, or is one under any name and stands where totals do."""
    table, rows, columns = grid.matrix, grid.rows, grid.columns
    if len(rows) < 3 or not is_word(rows[-1]) or label_key(rows[-1]) in map(label_key, columns[:-1]):
        return False
    if SUMMARY.match(rows[-1]) or len(columns) < 2:
        return bool(SUMMARY.match(rows[-1]))
    if rows[-1] == columns[-1] == "All":  # The margins of pandas are weighted means.
        return _lies_within(table) and _lies_within(table.T)
    if len({*table[-1]}) == 1 or (len(rows) == 3 and grid.is_league):  # Random play, or an agent midway.
        return False
    is_placed = rows[:-1] == columns or (rows[-1] == columns[-1] and _sums_up(table.T, -1))
    return is_placed and _sums_up(table, -1)


def _question_edge(kind: str, grid: Grid) -> None:
    """Refuse a first row of numbers that may be labels: it counts, runs in steps, or is unlike the rest."""
    edge, rest = grid.matrix[0], grid.matrix[1:]
    if min(rest.shape) < 2 or (grid.may_be_league and even_result(grid.matrix) is not None):
        return
    is_square, is_labelled, are_whole = len(rest) == len(edge), bool(grid.rows), rest % 1 == 0
    counts = is_square and edge[0] in {0, 1} and (np.diff(edge) == 1).all()
    may_label = counts and (is_labelled or not are_whole.all())
    if len(edge) > 2 and edge.min() >= 0:
        stands_out = (np.diff(edge) > 0).all() and not (edge % 1).any() and are_whole.mean() < 0.5
        is_apart = counts or edge.min() > rest.max() or edge.max() < rest.min()
        is_scale = _is_progression(edge) and not _is_progression(rest[0])
        is_scale = is_scale and is_square + is_labelled + (is_apart or len(edge) > 3) > 1  # Not by chance.
        may_label = may_label or stands_out or is_scale
    if may_label:
        this, other = ("columns", "rows") if kind == "row" else ("rows", "columns")
        readings = [f"labels={this!r} if it is labels", "labels='both' if the first row and column are"]
        readings = ["labels='both' if it is labels"] if is_labelled else readings
        as_payoffs = f"labels={other if is_labelled else 'none'!r} if it is payoffs"
        raise ambiguity(f"the first {kind} could be labels or payoffs", *readings, as_payoffs)


def _question_strays(grid: Grid, options: TableOptions) -> None:
    """Refuse what would be a league, but for a misspelt name or a column that is no agent's."""
    rows, columns = ({label_key(name): name for name in side} for side in (grid.rows, grid.columns))
    lone = [name for key, name in rows.items() if key not in columns and is_word(name)]
    strays = [name for key, name in columns.items() if key not in rows and is_word(name)]
    shared, odd = rows.keys() & columns.keys(), (lone + strays)[:5]
    grid.full(advice=f"; if this is a league, give each of {odd} a row and a column" * bool(shared))
    if options.verbatim or not strays or len(shared) < max(2, len(lone + strays)):
        return
    places = [grid.rows.index(rows[key]) for key in shared], [grid.columns.index(columns[k]) for k in shared]
    is_misspelt = any(get_close_matches(name, lone, cutoff=0.75) for name in strays[:5] if name.isalpha())
    if is_misspelt or even_result(grid.matrix[np.ix_(*places)], NOISE) is not None:
        raise InputError(
            f"most labels name both a row and a column, but not {repr(odd)[1:-1]}; correct or remove any "
            "that is no agent's name, or pass verbatim=True if the two sides have different actions"
        )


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

"""Where a matrix has its labels, and its numbers."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.core.errors import InputError
from eqlearn.io.names import counted
from eqlearn.io.observations import GameNames
from eqlearn.io.tables import sanity_checks
from eqlearn.io.tables.cells import is_blank
from eqlearn.io.tables.headings import CORNER
from eqlearn.io.tables.numerals import is_number, is_word, value
from eqlearn.io.tables.sheet import Sheet, label, label_key, mostly_words

_VERSUS = re.compile(r"^vs\.?[ _]+(?=\S)", re.I)
_STANDING = re.compile(r"#|no\.?|rank|place|elo|rating|points|pts|wins|losses|draws|games|played", re.I)


class LabelledMatrix(NamedTuple):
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
        sides = [self.rows, self.columns]
        if shared and self.may_be_league:
            sides = [self.rows or self.columns] * 2
        labels = [names or counted(size, 0) for names, size in zip(sides, self.matrix.shape, strict=True)]
        return GameNames(None, labels, self.sheet.title)

    def full(self, but: Array | bool = False) -> Floats:
        """Return the matrix, which may have gaps only in the cells marked in `but`."""
        for row, column in np.argwhere(np.isnan(self.matrix) & np.logical_not(but)):
            place = f"row {self.rows[row]!r}, column {self.columns[column]!r}"
            raise InputError(f"line {self.sheet.lines[row + 1]}, {place}: the payoff is missing")
        return self.matrix


def read_grid(sheet: Sheet) -> LabelledMatrix:
    if all(map(_VERSUS.match, sheet.top[1:])):
        sheet = replace(sheet, columns=[[_VERSUS.sub("", top), *cells] for top, *cells in sheet.columns])
    headed, labelling = _layout(sheet)
    columns = [index for index in range(len(sheet.columns)) if index != labelling]
    rows = [] if labelling is None else sheet.columns[labelling][headed:]
    columns = _matched(sheet, columns, rows) if headed and rows else columns
    headings = [sheet.columns[index][0] for index in columns] if headed else []
    sanity_checks.check_labels(rows, headings, sheet.lines[headed:])
    found = LabelledMatrix(np.empty(0), list(map(label, rows)), list(map(label, headings)), sheet)
    sanity_checks.check_gaps(rows, headings, [sheet.columns[index][1:] for index in columns])
    matrix = _with_blanks(sheet, columns, rows) if found.is_league else sheet.numbers(columns, headed, rows)
    sanity_checks.check_numbers(matrix, rows, headings)
    return found._replace(matrix=matrix, corner=sheet.top[labelling or 0] if rows and headings else "")


def _with_blanks(sheet: Sheet, columns: list[int], rows: Sequence[str]) -> Floats:
    blanks = set(filter(is_blank, set().union(*sheet.columns)))
    # An error or an infinity in a spreadsheet is a result that went wrong, not a match that was not played.
    blanks = {cell for cell in blanks if not cell.endswith(("!", "∞")) and "inf" not in cell.lower()}
    filled = [[top, *("0" if cell in blanks else cell for cell in cells)] for top, *cells in sheet.columns]
    absent = [[cell in blanks for cell in sheet.columns[index][1:]] for index in columns]
    return np.where(np.transpose(absent), np.nan, replace(sheet, columns=filled).numbers(columns, True, rows))


def _layout(sheet: Sheet) -> tuple[bool, int | None]:
    """Whether the first row is a header, and which column, if any, labels the rows."""
    (corner, *across), down = sheet.top, sheet.columns[0][1:]
    if not across:
        return is_word(corner), None
    has_words_next = mostly_words(sheet.columns[1][1:])
    if not corner and has_words_next and 0 < 2 * sum(map(bool, down)) < len(down):
        raise InputError(
            f"{max(down)!r} seems to be a caption beside the labels of the rows; remove its column"
        )
    if not is_number(corner):
        are_same = len(across) > 1 and sorted(map(label_key, across)) == sorted(map(label_key, down))
        has_words = mostly_words(across) or mostly_words(down)
        if are_same or (has_words and (not corner or (CORNER.fullmatch(corner) and not has_words_next))):
            return True, 0
        if not has_words and (not corner or is_word(corner)):
            if all(map(_could_be_labels, (across, down))) and not any(map(is_number, corner.split())):
                return True, 0
            raise InputError(
                f"line {sheet.lines[0]}, column 1: {repr(corner) if corner else 'an empty cell'} is not a "
                "payoff; if the first row and column are labels, put them in order or make them words. In a "
                "crosstable, head each column of results with its agent's name"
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
    """If the columns name the same actions as the rows, put them in that order, and leave out asides."""
    top = sheet.top
    for key in label, label_key:
        wanted = dict.fromkeys(map(key, rows))
        kept = [
            index for index in columns if key(top[index]) in wanted or not _is_aside(sheet.columns[index])
        ]
        by_key = {key(top[index]): index for index in kept}
        if len(kept) == len(rows) == len(wanted) and by_key.keys() == wanted.keys():
            return [by_key[name] for name in wanted]
    return columns


def _is_aside(column: Sequence[str]) -> bool:
    """Whether this column of a league holds notes, ranks or ratings."""
    return bool(_STANDING.fullmatch(column[0])) or not any(map(is_number, column[1:]))

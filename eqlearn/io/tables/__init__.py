"""Tables as spreadsheets and scripts save them: a matrix, or a row for each profile or observation."""

import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from eqlearn.core.errors import InputError
from eqlearn.games.finite import FiniteGame
from eqlearn.io.names import described, given_names
from eqlearn.io.safe_csv import csv_text, marked
from eqlearn.io.tables import layouts
from eqlearn.io.tables.grid import read_grid
from eqlearn.io.tables.matrix import bimatrix, read_matrix
from eqlearn.io.tables.options import TableOptions
from eqlearn.io.tables.rows import OPENING_LENGTH, Rows, cell_text, read_rows
from eqlearn.io.tables.sheet import TITLE_MARK, Sheet, sheet_of
from eqlearn.io.tables.writing import is_own_table, long_rows, matrix_rows
from eqlearn.io.tokens import with_line_feeds

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["TableOptions", "format_table", "parse_table", "read_frame", "read_table"]

_OPENING_ROWS = 200
"""The layout of a longer table is told from this many rows."""
_UNSTATED = TableOptions()


def parse_table(text: str, options: TableOptions = _UNSTATED) -> FiniteGame:
    start = with_line_feeds(text[:OPENING_LENGTH])
    if is_own_table(start, "\r\n" in text[:OPENING_LENGTH]) and all(
        value is None for value in vars(options).values()
    ):
        return described(_parse(text, start, TableOptions(symmetric=False)), "")
    return _parse(text, start, options)


def _parse(text: str, start: str, options: TableOptions) -> FiniteGame:
    """Leave a long table to pandas if it is plain, after telling its layout from the `start` of its text."""
    opening = read_rows(start, _OPENING_ROWS)
    if len(opening.cells) == _OPENING_ROWS and opening.delimiter in ",;\t":
        sheet = layouts.with_commented_header(sheet_of(opening), start)
        sheet = sheet.without_row_numbers(options.names_columns)
        if layouts.is_long(sheet, replace(options, symmetric=False)):
            from eqlearn.io.tables.long_form import read_long_form
            from eqlearn.io.tables.long_text import parsed_by_pandas

            if records := parsed_by_pandas(text, sheet, layouts.has_header(sheet)):
                return read_long_form(records, options)
    return read_table(read_rows(with_line_feeds(text)), options, start)


def read_table(rows: Rows, options: TableOptions, text: str = "") -> FiniteGame:
    """Read rows of cells. `text` is the start of what they were split from, if anything."""
    if not options.names_columns and options.symmetric is not False and (blocks := layouts.two_blocks(rows)):
        return bimatrix([read_grid(sheet_of(block)) for block in blocks], options, "")
    sheet = sheet_of(rows)
    sheet = (layouts.with_commented_header(sheet, text) if text else sheet).without_row_numbers(
        options.names_columns
    )
    if not layouts.is_long(sheet, options):
        return read_matrix(sheet, options)
    from eqlearn.io.tables.long_form import read_long_form
    from eqlearn.io.tables.records import Records

    return read_long_form(Records.of_sheet(sheet, layouts.has_header(sheet)), options)


def read_frame(frame: "pd.DataFrame", options: TableOptions) -> FiniteGame:
    """Read a DataFrame. Its index labels the rows of a matrix, or holds actions if it has several levels."""
    from eqlearn.io.tables.long_form import read_long_form
    from eqlearn.io.tables.records import Records

    if frame.empty:
        raise InputError("the DataFrame is empty")
    if frame.index.nlevels > 1:
        frame = frame.reset_index(allow_duplicates=True)
    if layouts.is_long(_sheet_of_frame(frame.head(_OPENING_ROWS)), options):
        flat = frame.reset_index() if frame.index.name not in [None, *frame.columns] else frame
        return read_long_form(Records.of_frame(flat), options)
    return read_matrix(_sheet_of_frame(frame), options)


def _sheet_of_frame(frame: "pd.DataFrame") -> Sheet:
    """Lay a DataFrame out as a sheet. An index or columns that only count are left out."""
    across: list[object] = list(frame.columns)
    down: list[object] = list(frame.index)
    has_headings = across != list(range(len(across)))
    has_labels = not all(isinstance(name, int) for name in down) or (has_headings and across[0] == down[0])
    has_labels = has_labels or (
        down != list(range(len(down))) and not any(isinstance(name, str) for name in across)
    )
    corner = [""] * has_labels
    body = (
        [name] * has_labels + cells for name, cells in zip(down, frame.to_numpy(object).tolist(), strict=True)
    )
    cells = [list(map(cell_text, row)) for row in ([corner + across] if has_headings or has_labels else [])]
    cells += [list(map(cell_text, row)) for row in body]
    columns = list(map(list, zip(*cells, strict=True)))
    return Sheet(columns, list(range(len(columns))), list(range(1, len(cells) + 1)), ",", "", None)


def format_table(game: FiniteGame, delimiter: str) -> str:
    """A matrix where that holds the whole game, and long form otherwise. Both are read back to be sure."""
    title: list[Iterable[Any]] = [[TITLE_MARK + game.title]] if game.title else []
    zero_sum = game.players == 2 and np.array_equal(game.payoffs[0], -game.payoffs[1])
    for layout in [matrix_rows, long_rows] if zero_sum else [long_rows]:
        text = csv_text([*title, *layout(game)], delimiter)
        if _reads_back(text, game):
            return marked(text)
    cause = "its names would not read back as they are"
    for player, labels in zip(game.player_labels, game.action_labels, strict=True):
        label, count = Counter(labels).most_common(1)[0]
        if count > 1:
            cause = f"{player!r} has {count} actions called {label!r}"
    raise InputError(f"a table cannot hold this game, because {cause}; use .nfg, .npz or .toml")


def _reads_back(text: str, game: FiniteGame) -> bool:
    try:
        with warnings.catch_warnings(action="error"):
            found = parse_table(text)
    except (InputError, UserWarning):
        return False
    return given_names(found) == given_names(game) and np.array_equal(found.payoffs, game.payoffs)

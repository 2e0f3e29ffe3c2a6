"""From text, rows of cells or a DataFrame to the reader of its layout."""

from typing import TYPE_CHECKING

from eqlearn.games.finite import FiniteGame
from eqlearn.io.names import described
from eqlearn.io.tables import layouts
from eqlearn.io.tables.matrix import read_blocks, read_matrix
from eqlearn.io.tables.options import TableOptions
from eqlearn.io.tables.rows import OPENING_LENGTH, Rows, read_rows
from eqlearn.io.tables.sheet import Sheet, sheet_of
from eqlearn.io.tables.writing import is_own_table, written_table
from eqlearn.io.tokens import with_line_feeds

if TYPE_CHECKING:
    import pandas as pd

_OPENING_ROWS = 200
"""The layout of a longer table is told from this many rows."""
_UNSTATED = TableOptions()


def parse_table(text: str, options: TableOptions = _UNSTATED) -> FiniteGame:
    start = with_line_feeds(text[:OPENING_LENGTH])
    if is_own_table(start, "\r\n" in text[:OPENING_LENGTH]) and options.is_empty:
        return described(_parse(text, start, TableOptions(symmetric=False), is_saved=True), "")
    return _parse(text, start, options, is_saved=False)


def _parse(text: str, start: str, options: TableOptions, is_saved: bool) -> FiniteGame:
    """Leave a long table to pandas if it is plain, after telling its layout from the `start` of its text."""
    rows = read_rows(start, _OPENING_ROWS)
    is_longer = len(rows.cells) == _OPENING_ROWS - len(rows.comments) > len(rows.comments)
    if is_longer and rows.delimiter in ",;\t":
        opening = _sheet(rows, options)
        if layouts.is_long(opening, options, is_saved):
            from eqlearn.io.tables import frames, long_form

            if records := frames.records_of_text(text, opening):
                return long_form.read_long_form(records, options)
    return read_table(read_rows(with_line_feeds(text)), options, is_saved)


def read_table(rows: Rows, options: TableOptions, is_saved: bool = False) -> FiniteGame:
    if not options.names_columns and options.symmetric is not False and (blocks := layouts.two_blocks(rows)):
        return read_blocks(list(map(sheet_of, blocks)), options)
    sheet = _sheet(rows, options)
    if not layouts.is_long(sheet, options, is_saved):
        return read_matrix(sheet, options)
    from eqlearn.io.tables import frames, long_form

    return long_form.read_long_form(frames.records_of_sheet(sheet), options)


def _sheet(rows: Rows, options: TableOptions) -> Sheet:
    """Columns that are named by position must keep their places."""
    return sheet_of(rows) if options.names_columns else sheet_of(rows).without_row_numbers()


def read_frame(frame: "pd.DataFrame", options: TableOptions) -> FiniteGame:
    """Read a DataFrame. Its index labels the rows of a matrix, or holds actions if it has several levels."""
    from eqlearn.io.tables import frames, long_form

    if frame.columns.nlevels > 1:  # As from `pivot_table` or `agg`, whose other levels only name the values.
        varied = [level for level in range(frame.columns.nlevels) if len(frame.columns.unique(level)) > 1]
        if len(varied) <= 1:
            frame = frame.set_axis(frame.columns.get_level_values(max(varied, default=0)), axis=1)
    frame = frame.reset_index(allow_duplicates=True) if frame.index.nlevels > 1 else frame
    if not layouts.is_long(frames.sheet_of_frame(frame.head(_OPENING_ROWS)), options):
        axes = " \\ ".join(str(axis.name or "") for axis in frame.axes).rstrip(" \\")
        return read_matrix(frames.sheet_of_frame(frame), options, axes)
    return long_form.read_long_form(frames.records_of_frame(frame), options)


def format_table(game: FiniteGame, delimiter: str) -> str:
    return written_table(game, delimiter, parse_table)

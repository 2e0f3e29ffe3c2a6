"""From text, rows of cells or a DataFrame to the reader of its layout."""

from dataclasses import replace
from typing import TYPE_CHECKING

from eqlearn.core.errors import InputError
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
_UNSTATED, _AS_SAVED = TableOptions(), TableOptions(symmetric=False, costs=False, verbatim=True)


def parse_table(text: str, options: TableOptions = _UNSTATED) -> FiniteGame:
    start = with_line_feeds(text[:OPENING_LENGTH])
    if is_own_table(start, "\r\n" in text[:OPENING_LENGTH]) and options.is_empty:
        return described(_parse(text, start, _AS_SAVED, is_saved=True), "")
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
    try:
        return _read_layout(rows, options, is_saved)
    except InputError as error:
        if layouts.has_two_headers(rows):
            raise InputError(f"{layouts.TWO_HEADERS}. As it stands: {error}") from None
        raise


def _read_layout(rows: Rows, options: TableOptions, is_saved: bool) -> FiniteGame:
    if not options.names_columns and options.symmetric is not False and (blocks := layouts.two_blocks(rows)):
        return read_blocks(list(map(sheet_of, blocks)), options)
    sheet = _sheet(rows, options)
    if not layouts.is_long(sheet, options, is_saved):
        return read_matrix(sheet, options)
    from eqlearn.io.tables import frames, long_form

    return long_form.read_long_form(frames.records_of_sheet(sheet), options)


def _sheet(rows: Rows, options: TableOptions) -> Sheet:
    """Columns that are named by position must keep their places."""
    sheet = sheet_of(rows)
    if options.names_columns:
        return sheet
    return sheet.without_row_numbers().without_side_caption().as_cross_table()


def read_frame(frame: "pd.DataFrame", options: TableOptions) -> FiniteGame:
    """Read a DataFrame. Its index labels the rows of a matrix, or holds actions if it has several levels."""
    from eqlearn.io.tables import frames, long_form

    levels, caption = list(map(frame.columns.unique, range(frame.columns.nlevels))), ""
    varied = [level for level, names in enumerate(levels) if len(names) > 1]
    if len(varied) > 1:
        frame = frame.set_axis([" ".join(map(str, names)) for names in frame.columns], axis=1)
    elif len(levels) > 1:  # As from `pivot_table` or `agg`, whose other levels name the values.
        caption = " ".join(str(names[0]) for names in levels if len(names) == 1)
        frame = frame.set_axis(frame.columns.get_level_values(max(varied, default=0)), axis=1)
    frame = frame.reset_index(allow_duplicates=True) if frame.index.nlevels > 1 else frame
    frame = frames.without_headers(frame, list(frame.columns))
    if not layouts.is_long(frames.sheet_of_frame(frame.head(_OPENING_ROWS)).as_cross_table(), options):
        if len(varied) > 1:
            raise InputError(layouts.TWO_HEADERS)
        axes = " \\ ".join(str(axis.name or "") for axis in frame.axes).rstrip(" \\")
        sheet = frames.sheet_of_frame(frame).as_cross_table()
        return read_matrix(replace(sheet, caption=caption, axes=axes), options)
    return long_form.read_long_form(frames.records_of_frame(frame, caption), options)


def format_table(game: FiniteGame, delimiter: str) -> str:
    return written_table(game, delimiter, parse_table)

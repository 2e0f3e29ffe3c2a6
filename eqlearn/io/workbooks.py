"""Excel's `.xlsx` workbooks, through openpyxl. Formulas give the values that were saved with them."""

import warnings
import zipfile
from pathlib import Path

from eqlearn.core.errors import InputError
from eqlearn.games.finite import FiniteGame
from eqlearn.io.npy import damage_reported
from eqlearn.io.tables import TableOptions, read_table
from eqlearn.io.tables.rows import Rows, rows_of_cells
from eqlearn.io.tables.sheet import filled

MAX_UNPACKED_BYTES = 2 * 10**9


def read_workbook(path: Path, options: TableOptions) -> FiniteGame:
    """Read the sheet that `options` name, or the only one that holds a table."""
    sheets = _sheets(path)
    names = list(sheets)
    if options.sheet is None:
        tables = [name for name, rows in sheets.items() if sum(filled(row) > 1 for row in rows.cells) > 1]
        if len(tables) > 1:
            raise InputError(f"the sheets {tables} all hold tables; pass sheet={tables[0]!r} to pick one")
        chosen = (tables or names)[0]
    elif options.sheet in sheets or options.sheet in [*range(len(names)), *map(str, range(len(names)))]:
        chosen = str(options.sheet) if options.sheet in sheets else names[int(options.sheet)]
    else:
        raise InputError(f"no sheet is called {options.sheet!r}; the sheets are {names}")
    return read_table(sheets[chosen], options)


def _sheets(path: Path) -> dict[str, Rows]:
    import openpyxl

    # openpyxl warns of styles and extensions that it would not write back.
    with path.open("rb") as file, damage_reported(".xlsx"), warnings.catch_warnings(action="ignore"):
        if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"unpacked, the workbook is past the limit of {MAX_UNPACKED_BYTES:,} bytes")
        sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # Some programs state a wrong size, which would cut the table short.
        found = {sheet.title: rows_of_cells(sheet.iter_rows(values_only=True)) for sheet in sheets}
    if not found:
        raise InputError("the workbook has no sheet of cells")
    return found

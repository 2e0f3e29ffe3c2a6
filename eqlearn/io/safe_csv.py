"""CSV in which text stays text when a spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Iterable
from os import PathLike
from typing import Any

from eqlearn.core.atomic import write_text

# Text that a spreadsheet would take for a formula, or that a reader would trim or skip.
_RISKY = re.compile(r"\A(?:[=+\-@'#`\s\ufeff]|\Z)|\s\Z")


def protect(text: str) -> str:
    """Mark `text` with a leading apostrophe, as spreadsheets do, if it might not be read as it stands."""
    if not _RISKY.search(text):
        return text
    return f"'{text}'" if not text or text[-1].isspace() or text[-1] == "'" else f"'{text}"


def unprotect(cell: str) -> str:
    """The text that `protect` turned into `cell`. Any other cell, such as `'92 squad`, is left alone."""
    return next((text for text in (cell[1:-1], cell[1:]) if protect(text) == cell), cell)


def csv_text(rows: Iterable[Iterable[Any]], delimiter: str = ",") -> str:
    """Strings are protected and quoted, floats keep every digit, and None leaves a cell empty."""
    buffer = io.StringIO()
    # Quoted, `a;=1+1` stays one cell in a spreadsheet that splits at semicolons too.
    writer = csv.writer(buffer, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([protect(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return buffer.getvalue()


def marked(text: str) -> str:
    """Excel needs a byte-order mark to read accents, so text with any gets one."""
    return text if text.isascii() else f"\ufeff{text}"


def write_csv(path: str | PathLike[str], rows: Iterable[Iterable[Any]], delimiter: str = ",") -> None:
    write_text(path, marked(csv_text(rows, delimiter)))

"""Between pandas and the cells of a table. It parses the text of a long one."""

import io
import re
import warnings
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from eqlearn.core.errors import InputError
from eqlearn.io.tables.cells import cell_text, label, mostly_words
from eqlearn.io.tables.headings import PAYOFF
from eqlearn.io.tables.records import Records
from eqlearn.io.tables.rows import OPENING_LENGTH
from eqlearn.io.tables.sheet import Sheet

_WHOLE = re.compile(r"0|-?[1-9]\d*")
_PARSING: dict[str, Any] = {"header": None, "na_filter": False}
if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):  # Later ones keep every digit unasked.
    _PARSING["float_precision"] = "round_trip"


def sheet_of_frame(frame: pd.DataFrame) -> Sheet:
    """Lay a DataFrame out as a sheet. An index or columns that only count are left out."""
    if frame.empty:
        raise InputError("the DataFrame is empty")
    across: list[object] = list(frame.columns)
    down: list[object] = list(frame.index)
    has_headings, is_counted = across != list(range(len(across))), down == list(range(len(down)))
    has_labels = not all(isinstance(name, int) for name in down) or (has_headings and across[0] == down[0])
    has_labels = has_labels or not (is_counted or any(isinstance(name, str) for name in across))
    columns = [["", *down]] * has_labels
    columns += [[name, *cells] for name, cells in zip(across, frame.to_numpy(object).T.tolist(), strict=True)]
    cells = [list(map(cell_text, column[not (has_headings or has_labels) :])) for column in columns]
    return Sheet(cells, list(range(len(cells))), list(range(1, len(cells[0]) + 1)))


def records_of_frame(frame: pd.DataFrame, caption: str) -> Records:
    flat = frame if frame.index.name in [None, *frame.columns] else frame.reset_index()
    return Records(flat, list(map(cell_text, flat.columns)), caption=caption, row_noun="row")


def records_of_sheet(sheet: Sheet) -> Records:
    cells = {place: column[sheet.has_header :] for place, column in enumerate(sheet.columns)}
    return _records(sheet, pd.DataFrame(cells, sheet.lines[sheet.has_header :], dtype=object))


def records_of_text(text: str, opening: Sheet) -> Records | None:
    """Parse a table whose first rows are `opening`. Return None unless every later line is one more row."""
    first, end = opening.lines[opening.has_header], text[-4096:]
    start = sum(map(len, islice(io.StringIO(text[:OPENING_LENGTH], newline=""), first - 1)))
    stop = len(text) - len(end) + len(end.rstrip("\r\n"))
    if "\0" in text or (text.find("#", start) >= 0 and text.find("\n#", start) >= 0):
        return None
    is_quoted, dtypes = text.startswith('"', start), dict[Any, Any]()
    for place, column in zip(opening.places, opening.columns, strict=True):
        if dtype := _dtype(column[0], column[opening.has_header :], opening.delimiter, is_quoted):
            dtypes[place] = dtype
    # Skipping spaces slows pandas by half.
    how = {
        "sep": opening.delimiter,
        "dtype": dtypes,
        "skipinitialspace": text.find(" ", start) >= 0,
        **_PARSING,
    }
    for low_memory in True, False:  # Chunks are quicker, but may give one column two types.
        try:
            with warnings.catch_warnings(action="error", category=pd.errors.DtypeWarning):
                frame = pd.read_csv(stream := _Slice(text, start, stop), low_memory=low_memory, **how)[
                    opening.places
                ]
            break
        except pd.errors.DtypeWarning:
            continue
        except (ValueError, KeyError):
            return None
    if len(frame) != stream.lines or _has_bare_rows(frame):
        return None
    frame.index += first
    return _records(opening, without_headers(frame, opening.top) if opening.has_header else frame)


def without_headers(frame: pd.DataFrame, header: Sequence[object]) -> pd.DataFrame:
    """Drop the rows that repeat the header, as in files that were joined. Its first cell may have a mark."""
    if len(header) < 2 or any(dtype.kind != "O" for dtype in frame.dtypes.iloc[1:]):
        return frame
    rows = np.flatnonzero(frame.iloc[:, -1].isin(header[-1:]))
    copies = rows[(frame.iloc[rows, 1:].astype(str) == list(header[1:])).all(axis=1)]
    return frame.iloc[np.delete(np.arange(len(frame)), copies)] if len(copies) else frame


class _Slice(io.RawIOBase):
    """Part of a text as a file, which counts its lines. One copy of it all would cost as much as parsing."""

    def __init__(self, text: str, start: int, stop: int) -> None:
        self.text, self.start, self.stop, self.lines = text, start, stop, 1

    def read(self, size: int = -1) -> bytes:
        piece = self.text[self.start : min(self.start + size, self.stop)].encode()
        self.start += size
        self.lines += int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n")))
        return piece


def _records(sheet: Sheet, frame: pd.DataFrame) -> Records:
    if sheet.fault and not sheet.has_header:
        raise sheet.fault
    header = list(map(label, sheet.top)) if sheet.has_header else [""] * len(sheet.columns)
    return Records(frame, header, sheet.delimiter, sheet.title, sheet.caption)


def _has_bare_rows(frame: pd.DataFrame) -> bool:
    """Whether some row holds no more than a note does."""
    later = frame.iloc[:, min(2, frame.shape[1] - 1) :]
    return all(dtype.kind == "O" for dtype in later.dtypes) and bool(later.isin([""]).all(axis=1).any())


def _dtype(heading: str, cells: list[str], delimiter: str, is_quoted: bool) -> str | None:
    """Return the dtype that keeps a column as it is written, or None if pandas may turn it into numbers."""
    repeats = 4 * len(set(cells)) < 3 * len(cells)
    are_whole = all(map(_WHOLE.fullmatch, cells))
    if mostly_words(cells) or (are_whole and is_quoted and repeats and not PAYOFF.search(heading)):
        return "category" if repeats else "object"
    if are_whole and not is_quoted and delimiter != ";":
        return None
    # Labels such as 0.10 must stay as they are, and 1.234 between semicolons may be a thousand and more.
    return "object" if delimiter == ";" or (repeats and not PAYOFF.search(heading)) else None

"""The text of a long table, parsed by pandas."""

import io
import re
from typing import Any

import numpy as np
import pandas as pd

from eqlearn.io.tables.headings import PAYOFF
from eqlearn.io.tables.records import Records
from eqlearn.io.tables.sheet import Sheet, label, mostly_words

_WHOLE = re.compile(r"0|-?[1-9]\d*")
_EXACT_BY_DEFAULT = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)


def parsed_by_pandas(text: str, opening: Sheet, headed: bool) -> Records | None:
    """Parse a table whose first rows are `opening`. Return None unless every later line is one more row."""
    first, content = opening.lines[headed], text.encode()
    stream = io.BytesIO(content)
    skipped = b"".join(stream.readline() for _ in range(first - 1))
    start, stop = len(skipped), len(content) - len(content[-4096:]) + len(content[-4096:].rstrip())
    if b"\r" in skipped.replace(b"\r\n", b"") or b"\0" in content:
        return None
    if content.find(b"#", start) >= 0 and content.find(b"\n#", start) >= 0:
        return None
    is_quoted = content.startswith(b'"', start)
    kinds: dict[Any, Any] = {
        place: kind
        for place, column in zip(opening.places, opening.columns, strict=True)
        if (kind := _parsed_as(column[0], column[headed:], opening.delimiter, is_quoted))
    }
    precision: dict[str, Any] = {} if _EXACT_BY_DEFAULT else {"float_precision": "round_trip"}
    try:
        frame = pd.read_csv(
            stream,
            sep=opening.delimiter,
            header=None,
            dtype=kinds,
            na_filter=False,
            skipinitialspace=True,
            low_memory=False,
            **precision,
        )
    except ValueError:
        return None
    lines = np.count_nonzero(np.frombuffer(content, np.uint8)[start:stop] == ord("\n")) + 1
    if len(frame) != lines or frame.shape[1] <= opening.places[-1] or _has_bare_rows(frame[opening.places]):
        return None
    frame.index += first
    header = list(map(label, opening.top)) * headed
    return Records(frame[opening.places], header, opening.delimiter, opening.title)


def _has_bare_rows(frame: pd.DataFrame) -> bool:
    """Whether some row holds no more than a note does."""
    bare = np.ones(len(frame), bool)
    for column in reversed(frame.columns[min(2, frame.shape[1] - 1) :]):
        bare &= frame[column].dtype.kind == "O" and (frame[column] == "").to_numpy()
        if not bare.any():
            return False
    return True


def _parsed_as(heading: str, cells: list[str], delimiter: str, is_quoted: bool) -> str | None:
    """Return the dtype that keeps a column as it is written, or None if pandas may turn it into numbers."""
    repeats = 4 * len(set(cells)) < 3 * len(cells)
    if mostly_words(cells):
        return "category" if repeats else "object"
    if all(_WHOLE.fullmatch(cell) for cell in cells) and not is_quoted and delimiter != ";":
        return None
    # Labels such as 0.10 must stay as they are, and 1.234 between semicolons may be a thousand and more.
    return "object" if delimiter == ";" or (repeats and not PAYOFF.search(heading)) else None

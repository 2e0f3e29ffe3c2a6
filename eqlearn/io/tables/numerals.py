"""Numbers as spreadsheets show them: 0,5  55%  1 234.5  (3)  $20  1/3."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np

from eqlearn.core.arrays import Floats
from eqlearn.core.errors import InputError
from eqlearn.io.tokens import to_number

_SIGNS = str.maketrans("\u2212\u2013\u2044\u2019", "--/'", "$€£¥₹")
_RAISED = re.compile("[²³¹¼-¾\u2070-\u209f\u2150-\u215f]")
_QUARTERS = {"¼": "25", "½": "5", "¾": "75"}
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}([ '{other}])\d{{3}}(?:\1\d{{3}})*(?:[{mark}]\d*)?")
    for mark, other in (".,", ",.")
}
_NOT_THOUSANDS = re.compile(r"[.,](?!\d{3}\b)|\b0[.,]")
_ABSENT = re.compile(r"[-?\u2013\u2014]*|[+-]?(?:nan|inf|infinity|∞)|n/?a|null|none|#\S+[!?]|#n/a", re.I)
_OBSTACLES = {
    r"^\d+ ?[-:] ?\d+$": "if it is the score of a match, name the columns with actions= and winner=",
    r"^\d{1,3}(?:[-/]\d{1,3}){2}$": "if it is a record, part it into columns headed wins, losses and ties",
    r"\d\s*+(?:±|\+/?-|\\pm|\(\s*[\d.]+\s*\)$)": "it holds a mean and its error; keep the mean alone",
    r"^[(\[].*,|^[(\[]['\"]|[)\]]$": "it is a tuple, or part of one; give each value a plain column",
}


def value(cell: str, mark: str) -> float:
    """The number in `cell` if `mark` starts the decimals, or else NaN."""
    if _RAISED.search(cell):  # Normalising would turn 10³ into 103, and 1½ into 11/2.
        cell = _RAISED.sub(lambda found: mark + _QUARTERS[found[0]] if found[0] in _QUARTERS else "?", cell)
    text = unicodedata.normalize("NFKC", cell).translate(_SIGNS).strip()
    if text.startswith("(") and text.endswith(")") and not re.search(r",(?!\d{3})", text):  # (3,0) is a pair.
        text = f"-{text[1:-1]}"
    percent = text.endswith("%")
    text = text.removesuffix("%").rstrip()
    if grouped := _GROUPED[mark].fullmatch(text):
        text = text.replace(grouped[1], "")
    if mark == ",":
        text = text.replace(".", "?").replace(",", ".")
    if percent:  # Moving the point is exact where dividing is not.
        return to_number(text) / 100 if "e" in text.lower() else to_number(f"{text}e-2")
    return to_number(text)


@lru_cache(4096)
def is_number(cell: str) -> bool:
    return not (math.isnan(value(cell, ".")) and math.isnan(value(cell, ",")))


def is_absent(cell: str) -> bool:
    return bool(_ABSENT.fullmatch(cell))


def is_word(cell: str) -> bool:
    """Whether `cell` is neither a number nor a sign that one is absent."""
    return not is_number(cell) and not is_absent(cell)


def obstacle(cell: str) -> str:
    """Return the end of a message that says what keeps `cell` from being a number, if that is plain."""
    return next((f": {advice}" for pattern, advice in _OBSTACLES.items() if re.search(pattern, cell)), "")


def read_numbers(
    cells: Sequence[str], delimiter: str, place: Callable[[int], str], what: str = "payoff"
) -> Floats:
    """Read all cells with one decimal mark, which they must settle. `place` names a cell by its index."""
    joined = "\n".join(cells)
    marks = {mark for mark in ".," if mark in joined}
    is_settled = not marks or (marks == {"."} and delimiter != ";") or _NOT_THOUSANDS.search(joined)
    if is_settled and len(marks) < 2 and "_" not in joined:
        with suppress(ValueError):
            plain = joined.replace(",", ".").split("\n") if "," in marks else cells
            numbers = np.fromiter(map(float, plain), np.float64)
            if len(numbers) == len(cells) and np.isfinite(numbers).all():
                return numbers
    distinct = {cell: index for index, cell in enumerate(dict.fromkeys(cells))}
    both = np.array([(value(cell, "."), value(cell, ",")) for cell in distinct])
    point, comma = both[[distinct[cell] for cell in cells]].T
    by_point, by_comma = np.isfinite(point), np.isfinite(comma)

    def shown(index: np.intp) -> str:
        return f"{place(int(index))}: {cells[int(index)][:40]!r}"

    if not (by_point | by_comma).all():
        index = (by_point | by_comma).argmin()
        if not cells[int(index)]:
            raise InputError(f"{place(int(index))}: the {what} is missing")
        raise InputError(f"{shown(index)} is not a finite number{obstacle(cells[int(index)])}")
    if not by_point.all() and not by_comma.all():
        raise InputError(
            f"{shown(by_point.argmin())} has a decimal comma, but {shown(by_comma.argmin())} has a "
            "decimal point; use one of them throughout"
        )
    if by_point.all() and by_comma.all():
        for index in np.flatnonzero(point != comma):
            if delimiter == ";" or "," in cells[int(index)]:
                raise InputError(
                    f"{shown(index)} could be {point[index]:g} or {comma[index]:g}; save the numbers "
                    "without thousands separators, and with more or fewer than three decimals"
                )
    numbers = np.array(point if by_point.all() else comma)
    for index in np.flatnonzero(abs(numbers) > 1) if "%" in joined else []:
        if "%" not in cells[int(index)]:
            raise InputError(f"{shown(index)} stands among percentages; give every payoff a % sign, or none")
    return numbers

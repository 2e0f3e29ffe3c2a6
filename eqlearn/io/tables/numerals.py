"""Cells as an array of numbers. Exactly one decimal mark must account for all of them."""

import re
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.core.errors import InputError
from eqlearn.io.tables.cells import GAP, value

_NOT_THOUSANDS = re.compile(r"[.,](?!\d{3}\b)|\b0[.,]")
_OBSTACLES = {
    r"^\d\d?[-. ]+(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)$": "Excel turns a score into a date",
    r"^\d+ ?[-:] ?\d+$": "if it is the score of a match, name the columns with actions= and winner=",
    r"^\+?\d{1,3}(?: ?[-/=]\d{1,3}){2}$": "if it is a record, give it columns headed wins, losses and ties",
    r"^[01½](?: ?[01½])+$": "if it lists a pair's games, write the sum of their points, and pass counts=True",
    r"\d\s*+(?:±|\+/?-|\\pm|\(\s*[\d.]+\s*\)$)": "it holds a mean and its error; keep the mean alone",
    r"^[(\[].*,|^[(\[]['\"]|[)\]]$": "it is a tuple, or part of one; give each value a plain column",
}


def obstacle(cell: str) -> str:
    """Return the end of a message that says what keeps `cell` from being a number, if that is plain."""
    return next((f": {advice}" for pattern, advice in _OBSTACLES.items() if re.search(pattern, cell)), "")


def read_numbers(cells: list[str], delimiter: str, place: Callable[[int], str], what: str | None) -> Floats:
    """`place` names a cell by its index. Each must hold `what`, or else, if that is None, a gap is NaN."""
    if what is None:
        gaps = [not cell[-1:].isdigit() and bool(GAP.fullmatch(cell)) for cell in cells]
        cells = ["0" if is_gap else cell for cell, is_gap in zip(cells, gaps, strict=True)]
        return np.where(gaps, np.nan, read_numbers(cells, delimiter, place, "payoff"))
    joined = "\n".join(cells)
    marks = {mark for mark in ".," if mark in joined}
    is_settled = not marks or (marks == {"."} and delimiter != ";") or _NOT_THOUSANDS.search(joined)
    if is_settled and len(marks) < 2 and "_" not in joined:
        with suppress(ValueError):
            plain = joined.replace(",", ".").split("\n") if "," in marks else cells
            numbers = np.fromiter(map(float, plain), np.float64)
            if len(numbers) == len(cells) and np.isfinite(numbers).all():
                return numbers
    read = {cell: (value(cell, "."), value(cell, ",")) for cell in set(cells)}
    point, comma = both = np.array([read[cell] for cell in cells]).T
    by_point, by_comma = np.isfinite(both)

    def shown(wrong: Array) -> str:
        return f"{place(index := int(wrong.argmax()))}: {cells[index][:40]!r}"

    if (wrong := ~by_point & ~by_comma).any():
        if not (cell := cells[wrong.argmax()]):
            raise InputError(f"{place(int(wrong.argmax()))}: the {what} is missing")
        raise InputError(f"{shown(wrong)} is not a finite number{obstacle(cell)}")
    if not by_point.all() and not by_comma.all():
        raise InputError(f"{shown(~by_point)} has a decimal comma, but {shown(~by_comma)} has a point")
    if np.isfinite(both).all() and (wrong := point != comma).any() and (delimiter == ";" or "," in marks):
        raise InputError(
            f"{shown(wrong)} could be {point[wrong][0]:g} or {comma[wrong][0]:g}; save the numbers without "
            "thousands separators, and with more or fewer than three decimals"
        )
    numbers = np.array(point if by_point.all() else comma)
    if "%" in joined and (wrong := (abs(numbers) > 1) & ["%" not in cell for cell in cells]).any():
        raise InputError(f"{shown(wrong)} stands among percentages; give every payoff a % sign, or none")
    return numbers

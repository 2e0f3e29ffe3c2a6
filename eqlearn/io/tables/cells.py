"""What one cell holds: a label, a gap, or a number such as 0,5  55%  1 234.5  (3)  $20  1/3."""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from eqlearn.io.safe_csv import unprotect
from eqlearn.io.tokens import to_number

SAMPLE = 40
"""How many rows, or cells of a row or column, are looked at to tell the layout."""
FIGURES = re.compile(r"[^\w#]*+\d[\W\deE]*+")
"""One number or several, however they are parted."""
GAP = re.compile(r"(?i)[-?\u2013\u2014]*|[x\u00d7*]|nan|#?n/?a|null|none|#\S+\?")
"""No result. An error or an infinity is not one of these, but a result that went wrong."""
FLAGS = {"", "no", "false", "0", "yes", "true", "1"}

_SIGNS = str.maketrans("\u2212\u2013\u2044\u2019", "--/'", "$€£¥₹")
_RAISED = re.compile("[²³¹¼-¾\u2070-\u209f\u2150-\u215f]")
_QUARTERS = {"¼": "25", "½": "5", "¾": "75"}
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}([ '{other}])\d{{3}}(?:\1\d{{3}})*(?:[{mark}]\d*)?")
    for mark, other in (".,", ",.")
}
_ABSENT = re.compile(r"[-?\u2013\u2014]*|[+-]?(?:nan|inf|infinity|∞)|n/?a|null|none|#\S+[!?]|#n/a", re.I)


def cell_text(cell: object) -> str:
    """Return a value as a spreadsheet would save it. A missing one leaves the cell empty."""
    if isinstance(cell, str):
        return cell.strip()
    return "" if (text := str(cell)) in {"None", "nan", "<NA>", "NaT"} else text.removesuffix(".0")


def label(cell: str) -> str:
    return unicodedata.normalize("NFC", unprotect(cell))


def label_key(cell: str) -> str:
    """Return what two spellings of one label have in common."""
    return " ".join(unicodedata.normalize("NFKC", label(cell)).casefold().split()).removesuffix(".")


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


def is_flagged(cell: str) -> bool:
    return cell.lower() not in {"", "no", "false"} and value(cell, ".") != 0


def is_word(cell: str) -> bool:
    return not is_number(cell) and not _ABSENT.fullmatch(cell)


def mostly_words(cells: Sequence[str]) -> bool:
    sample = cells[:: len(cells) // SAMPLE + 1]
    return 2 * sum(map(is_word, sample)) > len(sample)

"""Matrices whose cells hold several numbers: both players' payoffs, or a record of wins and losses."""

import itertools
import math
import re
from dataclasses import replace

from eqlearn.core.errors import InputError
from eqlearn.io.tables.numerals import is_absent, obstacle
from eqlearn.io.tables.options import TableOptions
from eqlearn.io.tables.rows import SAMPLE
from eqlearn.io.tables.sheet import Sheet, mostly_words

_NUMBER = r"\s*([-+\u2212]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++|/\d++)?)\s*"
_DASH = r"\s*[-\u2013\u2014:]\s*"
_FORMS = {
    "brackets": re.compile(rf"[(\[]{_NUMBER}[,;|/ ]{_NUMBER}[)\]]"),
    "comma": re.compile(r"(-?\d+),(-?\d+)"),
    "pair": re.compile(rf"{_NUMBER}[,;|]{_NUMBER}"),
    "slash": re.compile(r"(-?[\d.]+)\s*/\s*(-?[\d.]+)"),
    "dash": re.compile(rf"(\d+(?:\.5)?){_DASH}(\d+(?:\.5)?)(?:{_DASH}(\d+))?"),
}
_CROSSES = {"x", "X", "\u00d7", "*"}


def is_blank(cell: str) -> bool:
    """Whether a cell of a league says that there is no result."""
    return is_absent(cell) or cell in _CROSSES


def holds_several(sheet: Sheet) -> bool:
    """Whether every column after the first holds pairs or records, which would otherwise pass for words."""
    ends = [[cell for cell in column[1:SAMPLE] if not is_blank(cell)] for column in sheet.columns[1:]]
    several = [sum(any(form.fullmatch(cell) for form in _FORMS.values()) for cell in cells) for cells in ends]
    are_most = all(2 * count >= len(cells) for count, cells in zip(several, ends, strict=True))
    return are_most and any(several) and any(map(mostly_words, ends))


def split_cells(sheet: Sheet, options: TableOptions) -> tuple[list[Sheet], str]:
    """Return a sheet for each number of a cell, if it has several, and their form if they tally games."""
    inner = [column[len(sheet.lines) > 1 :] for column in sheet.columns[len(sheet.columns) > 1 :]]
    numeric = (column for column in inner if re.search(r"\d", "".join(column)))
    cells = (cell for column in numeric for cell in column if not is_blank(cell))
    first = next(cells, "")
    forms = [name for name, form in _FORMS.items() if form.fullmatch(first)]
    written = [first, *cells] if forms else []
    for name in forms:
        parts = [found.groups("0") for found in map(_FORMS[name].fullmatch, written) if found]
        # A stray cell among records is named later. Among `0,5` or `1/2`, it shows those to be numbers.
        is_plain = name in {"brackets", "dash"}
        if len(parts) < (len(written) / 2 if is_plain else len(written)):
            continue
        if name == "brackets" and obstacle(sheet.columns[0][-1]) and not _FORMS[name].fullmatch(sheet.top[0]):
            raise InputError(f"{first!r} is not a finite number{obstacle(first)}")
        are_several = is_plain or options.pairs or options.counts
        if not are_several and _are_numbers(name, parts, options, [*itertools.chain(*inner)]):
            break
        are_tallies = not options.pairs and bool(options.counts or name == "dash")
        return [_part(sheet, _FORMS[name], place) for place in range(len(parts[0]))], name * are_tallies
    return [], ""


def _are_numbers(form: str, parts: list[tuple[str, ...]], options: TableOptions, cells: list[str]) -> bool:
    """Whether cells such as `0,5` or `1/2` are single numbers. Among gaps, `2/3` may count games."""
    if options.pairs is False or form == "pair":
        return options.pairs is False
    if _are_decimals(parts) if form == "comma" else _are_fractions(parts) and not any(map(is_blank, cells)):
        return True
    number = "a number with a decimal comma" if form == "comma" else "a fraction"
    record = ", counts=True for wins out of games, or wins and losses" * (form == "slash")
    raise InputError(
        f"cells such as {next(filter(_FORMS[form].fullmatch, cells), '')!r} can be read in several ways; "
        f"pass pairs=True for the two players' payoffs{record}, or pairs=False for {number}"
    )


def _are_decimals(parts: list[tuple[str, ...]]) -> bool:
    """Whether these look like a league's results, or have digits after the comma that no payoff has."""
    if any(second.startswith("-") for _, second in parts):
        return False
    are_rates = all(first.lstrip("-") == "0" or (first, int(second)) == ("1", 0) for first, second in parts)
    are_long = any(len(second) > 2 or (len(second) > 1 and second[0] == "0") for _, second in parts)
    ordered = sorted(float(".".join(part)) for part in parts)
    totals = {round(low + high, 9) for low, high in zip(ordered, ordered[::-1], strict=True)}
    return (are_rates and any(int(second) > 1 for _, second in parts)) or are_long or totals in ({10}, {100})


def _are_fractions(parts: list[tuple[str, ...]]) -> bool:
    """Whether these are all in lowest terms, and none is reversed."""
    if not all(re.fullmatch(r"-?\d{1,15}/\d{1,15}", "/".join(part)) for part in parts):
        return False
    pairs = {(int(top), int(bottom)) for top, bottom in parts}
    return all(down > 1 and math.gcd(up, down) == 1 and (down, up) not in pairs for up, down in pairs)


def _part(sheet: Sheet, form: re.Pattern[str], place: int) -> Sheet:
    """Keep one number of each cell. Under an empty corner, the first row and column are labels."""
    skipped = int(not sheet.top[0])

    def part(cell: str) -> str:
        found = form.fullmatch(cell)
        return found.groups("0")[place] if found else cell

    columns = [[*column[:skipped], *map(part, column[skipped:])] for column in sheet.columns[skipped:]]
    return replace(sheet, columns=sheet.columns[:skipped] + columns)

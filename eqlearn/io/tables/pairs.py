"""Matrices whose cells hold several numbers: both players' payoffs, or a record of wins and losses."""

import math
import re
from dataclasses import replace

from eqlearn.core.errors import InputError
from eqlearn.io.tables.cells import FIGURES, GAP, SAMPLE, is_number, mostly_words
from eqlearn.io.tables.numerals import obstacle
from eqlearn.io.tables.options import TableOptions, ambiguity
from eqlearn.io.tables.sheet import Sheet

_NUMBER = r"\s*([-+\u2212]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++|/\d++)?)\s*"
_DASH = r"\s*[-\u2013\u2014:]\s*"
_FORMS = {
    "brackets": re.compile(rf"[(\[]{_NUMBER}[,;|/ ]{_NUMBER}[)\]]"),
    "comma": re.compile(r"(-?\d+),(-?\d+)"),
    "pair": re.compile(rf"{_NUMBER}[,;|]{_NUMBER}"),
    "slash": re.compile(r"(-?[\d.]+)\s*/\s*(-?[\d.]+)"),
    "dash": re.compile(rf"(\d+(?:\.5)?){_DASH}(\d+(?:\.5)?)(?:{_DASH}(\d+))?"),
}


def holds_several(sheet: Sheet) -> bool:
    """Whether every column after the first holds pairs or records, which would otherwise pass for words."""
    columns = [[cell for cell in column[1:SAMPLE] if not GAP.fullmatch(cell)] for column in sheet.columns[1:]]
    several = ([any(form.fullmatch(cell) for form in _FORMS.values()) for cell in cells] for cells in columns)
    return all(2 * sum(fits) >= len(fits) for fits in several) and any(map(mostly_words, columns))


def split_cells(sheet: Sheet, options: TableOptions) -> tuple[list[Sheet], str]:
    """Return a sheet for each number of a cell, if it has several, and their form if they tally games."""
    columns = sheet.columns[len(sheet.columns) > 1 : SAMPLE]
    inner = [cell for column in columns for cell in column[len(sheet.lines) > 1 : SAMPLE]]
    cells = list(filter(FIGURES.fullmatch, inner))
    _refuse_runs(cells, inner)
    for name, form in _FORMS.items():
        # A stray cell among records is named later. Among `0,5` or `1/2`, it shows those to be numbers.
        found = list(filter(None, map(form.fullmatch, cells)))
        if not found or len(found) < len(cells) / (2 if name in {"brackets", "dash"} else 1):
            continue
        has_labels = not all(obstacle(sheet.columns[side][-1]) for side in (0, -1))
        if name == "brackets" and not (has_labels or form.fullmatch(sheet.top[0])):
            raise InputError(f"{cells[0]!r} is not a finite number{obstacle(cells[0])}")
        if name not in {"brackets", "dash"} and _are_numbers(name, found, inner, options):
            break
        are_tallies = not options.pairs and bool(options.counts or options.winner or name == "dash")
        return [_part(sheet, form, place) for place in range(form.groups)], name * are_tallies
    return [], ""


def _refuse_runs(cells: list[str], inner: list[str]) -> None:
    """Refuse a cross-table whose cells list a pair's games, as `11` and `01` do."""
    if all(re.fullmatch("[01½]+", cell) for cell in cells) and any(map(GAP.fullmatch, inner)):
        for cell in filter(re.compile("0[01]").match, cells):
            raise InputError(f"{cell!r} is no plain number{obstacle(cell)}")


def _are_numbers(form: str, found: list[re.Match[str]], cells: list[str], options: TableOptions) -> bool:
    """Whether cells such as `0,5` or `1/2` are single numbers. Among gaps, `2/3` may count games."""
    if options.pairs is not None or options.counts or form == "pair":
        return options.pairs is False and not options.counts
    parts, has_gaps = [cell.groups() for cell in found], any(map(GAP.fullmatch, cells))
    if _are_decimals(parts) if form == "comma" else _are_fractions(parts) and not has_gaps:
        return True
    as_games = ["counts=True for wins out of games, or wins and losses"] * (form == "slash")
    readings = "pairs=True for the two players' payoffs", *as_games, "pairs=False for one number"
    raise ambiguity(f"cells such as {found[0][0]!r} can be read in several ways", *readings)


def _are_decimals(parts: list[tuple[str, ...]]) -> bool:
    """Whether these look like a league's results, or have digits after the comma that no payoff has."""
    if any(second[0] == "-" for _, second in parts):
        return False
    ordered = sorted(float(".".join(part)) for part in parts)
    totals = {round(low + high, 9) for low, high in zip(ordered, ordered[::-1], strict=True)}
    are_rates = max(map(abs, ordered)) <= 1 and any(second not in "01" for _, second in parts)
    return are_rates or totals in ({10}, {100}) or any(re.match(r"\d{3}|0\d", second) for _, second in parts)


def _are_fractions(parts: list[tuple[str, ...]]) -> bool:
    """Whether these are all in lowest terms, and none is reversed."""
    if not all(re.fullmatch(r"-?\d{1,15}/\d{1,15}", "/".join(part)) for part in parts):
        return False
    pairs = {(int(top), int(bottom)) for top, bottom in parts}
    return all(down > 1 and math.gcd(up, down) == 1 and (down, up) not in pairs for up, down in pairs)


def _part(sheet: Sheet, form: re.Pattern[str], place: int) -> Sheet:
    """Keep one number of each cell. Under an empty corner, the first row and column are labels."""

    def part(cell: str, is_edge: bool) -> str:
        if (found := form.fullmatch(cell)) and (sheet.columns[0][0] or not is_edge):
            return found.groups("0")[place]
        return f"{cell} alone" if not is_edge and is_number(cell) else cell  # Or it would stand for both.

    columns = enumerate(sheet.columns)
    parts = [[part(cell, 0 in (row, at)) for row, cell in enumerate(cells)] for at, cells in columns]
    return replace(sheet, columns=parts)

"""From a column that says who won to the first player's result: 1, 0.5 or 0."""

import re

import numpy as np

from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.errors import InputError
from eqlearn.io.tables import headings
from eqlearn.io.tables.columns import LongColumns
from eqlearn.io.tables.numerals import is_number, value
from eqlearn.io.tables.options import TableOptions
from eqlearn.io.tables.owners import numbered_sides, player_words
from eqlearn.io.tables.records import Records
from eqlearn.io.tables.rows import cell_text
from eqlearn.io.tables.sheet import label, label_key

_TIE = re.compile(r"(?:tie|tied|draw|drawn)\b.*|both(?:[ _]?(?:bad|good))?|neither|[dt=]|(1/2|½|0\.5)-\1")
_RESULTS = {"win": 1.0, "won": 1.0, "w": 1.0, "1-0": 1.0, "loss": 0.0, "lose": 0.0, "lost": 0.0, "l": 0.0}
_RESULTS |= {"0-1": 0.0}


def first_results(
    records: Records, columns: LongColumns, options: TableOptions, labels: list[list[str]], profiles: Integers
) -> Floats:
    """Return each row's result, where `profiles` holds its actions as places in `labels`."""
    if len(columns.winner) > 2:
        raise InputError("winner names one column, or one for each of two players")
    if len(columns.winner) == 2:
        first, second = records.numbers(columns.winner, "score").T
        return np.asarray((np.sign(first - second) + 1) / 2)
    (column,) = columns.winner
    if column in columns.actions:
        return _beside_the_loser(records, float(column == columns.actions[0]))
    cells, codes = records.coded(column)
    if "" in cells:
        row = int((codes == cells.index("")).argmax())
        raise InputError(f"{records.place(row, column)}: the winner is missing; write tie, or remove the row")
    ties = np.array([0.5 if _TIE.fullmatch(label_key(cell)) else np.nan for cell in cells])
    sides = _by_side(records, columns, options, cells)
    by_side = np.where(np.isnan(sides), ties, sides)[codes]
    by_name = by_side if options.sides else _by_name(cells, codes, ties, labels, profiles)
    readings = [results for results in (by_name, by_side) if not np.isnan(results).any()]
    apart = profiles[:, 0] != profiles[:, 1]
    if len(readings) == 2 and (by_name != by_side)[apart].any():
        raise InputError(
            f"the column {records.name(column)!r} could name the winning agent or the winning side; pass "
            "sides= with the values for the first and the second side, or rename the agents"
        )
    if readings:
        return readings[0]
    if all(map(is_number, np.array(cells)[np.isnan(ties)])) and not options.sides:
        raise numbered_sides(records.name(column), cells)
    row = int(min(np.isnan(by_name), np.isnan(by_side), key=np.count_nonzero).argmax())
    raise InputError(
        f"{records.place(row, column)}: {cells[codes[row]][:40]!r} is neither one of the row's agents, nor a "
        "side, nor a tie; if it stands for a side, pass sides= with the values for the first and the second"
    )


def _beside_the_loser(records: Records, result: float) -> Floats:
    """Every row is a win, unless a column of flags or of results marks it as a tie."""
    flags = [place for place, name in enumerate(records.header) if headings.TIES.search(name)]
    results = np.full(len(records), result)
    for column in [place for place, name in enumerate(records.header) if headings.RESULT.search(name)]:
        cells, codes = records.coded(column)
        results[np.array([bool(_TIE.fullmatch(label_key(cell))) for cell in cells])[codes]] = 0.5
    if flags:
        cells, codes = records.coded(flags[0])
        marks = {"": False, "no": False, "false": False, "0": False, "yes": True, "true": True, "1": True}
        if unknown := [cell for cell in cells if cell.lower() not in marks]:
            raise InputError(
                f"the column {records.name(flags[0])!r} should mark ties, but holds {unknown[0]!r}"
            )
        results[np.array([marks[cell.lower()] for cell in cells])[codes]] = 0.5
    return results


def _by_name(
    cells: list[str], codes: Integers, ties: Floats, labels: list[list[str]], profiles: Integers
) -> Floats:
    wins = []
    for names, actions in zip(labels, profiles.T, strict=True):
        places = {label_key(name): place for place, name in enumerate(names)} | {
            name: place for place, name in enumerate(names)
        }
        named = np.array([places.get(label(cell), places.get(label_key(cell), -1)) for cell in cells])
        wins.append(named[codes] == actions if named.max() >= 0 else np.zeros(len(codes), bool))
    first, second = wins
    return np.where(first | second, 0.5 + 0.5 * first - 0.5 * second, ties[codes])


def _by_side(records: Records, columns: LongColumns, options: TableOptions, cells: list[str]) -> Floats:
    """Return the result that each of `cells` stands for, or NaN."""
    keys = [cell_text(value(cell, ".")) if is_number(cell) else label_key(cell) for cell in cells]
    sides = [label_key(cell_text(side)) for side in options.sides or []]
    if not sides and options.winner is not None:  # Seats are counted from 0, or from 1.
        numbers = set(filter(is_number, keys))
        sides = next(
            (pair for pair in (["0", "1"], ["1", "2"]) if {"1"} != numbers <= set(pair) and numbers), []
        )
    if sides:
        others = [key for key in keys if key not in sides]
        third = others[0] if options.sides and len(others) == 1 and is_number(others[0]) else None
        return np.array([{sides[0]: 1.0, sides[1]: 0.0, third: 0.5}.get(key, np.nan) for key in keys])
    names = [str(records.name(column)) for column in columns.actions]
    acting = player_words(records, columns.actions)
    seats = [headings.usual_seat(words) for words in acting]

    def result(cell: str) -> float:
        words = headings.words_of(cell)
        if is_number(cell) or label_key(cell) in _RESULTS:
            return _RESULTS.get(label_key(cell), np.nan)
        whole = [list(map(headings.words_of, names)), acting]
        side = next((names.index(words) for names in whole if words in names), None)
        if side is None and len(cell) == 1:
            side = headings.owner_by_initial(words, acting)
        if side is None and len(words) == 1 and ["0"] not in acting and seats != [1, 0]:
            side = headings.usual_seat(words)
        return np.nan if side is None else 1.0 - side

    return np.array(list(map(result, cells)))

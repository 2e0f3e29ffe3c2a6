"""Columns of cells such as 2-1, which may be a match's score, a tally of games, or two payoffs."""

import re
from dataclasses import replace
from typing import Any

import pandas as pd

from eqlearn.core.arrays import Array
from eqlearn.core.errors import InputError
from eqlearn.io.tables.options import TableOptions
from eqlearn.io.tables.records import Records

_SCORELINE = re.compile(r"^\s*(\d+(?:\.5)?) ?[-:\u2013\u2014] ?(\d+(?:\.5)?)\s*$")
_CHESS = {"1-0", "0-1", "0.5-0.5"}


def plain(cell: str) -> str:
    """Return a result in lower case, with `1:0` and `1 - 0` spelt `1-0`."""
    return _SCORELINE.sub(r"\1-\2", cell.lower())


def fill(records: Records, column: int) -> bool:
    """Whether scorelines fill most of a column, and are not just the results of chess."""
    cells = records.sample(column)
    are_most = 2 * len(list(filter(_SCORELINE.match, cells))) > len(cells)
    return are_most and any(map(_SCORELINE.match, set(map(plain, records.coded(column)[0])) - _CHESS))


def refuse(records: Records, columns: list[int]) -> None:
    """Ask what the scorelines mean, if any of these columns holds them."""
    for column in columns:
        if fill(records, column):
            name = records.name(column)
            raise InputError(
                f"the column {name!r} holds pairs of numbers, such as {records.sample(column)[0]!r}; pass "
                f"winner={name!r} if each is the score of a match that the higher wins, counts={name!r} if "
                f"it counts wins and losses, or payoffs={name!r} if it holds both players' payoffs"
            )


def are_level(records: Records, column: int) -> Array:
    return records.mapped(column, lambda cell: bool((line := _SCORELINE.match(cell)) and line[1] == line[2]))


def split(records: Records, options: TableOptions) -> tuple[Records, TableOptions]:
    """Where an argument names a column of scorelines, have it name a new column for each of their numbers."""
    for argument in "winner", "payoffs", "counts":
        named, width = records.find(getattr(options, argument), argument), len(records.header)
        if len(named) == 1 and fill(records, named[0]):
            cells = records.frame.iloc[:, named[0]].astype(str)
            halves = cells.str.extract(_SCORELINE).apply(pd.Series.fillna, value=cells)
            frame = pd.concat([records.frame, halves], axis=1)
            header = records.header + [records.header[named[0]]] * 2
            both: dict[str, Any] = {argument: [width, width + 1]}
            wider = replace(records, frame=frame, header=header, spent=[*records.spent, *named])
            return wider, replace(options, **both)
    return records, options

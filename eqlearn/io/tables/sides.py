"""Columns that say which agent had which side in each game, by a word such as `white` or by its name."""

from itertools import product

import numpy as np

from eqlearn.core.arrays import Array
from eqlearn.io.tables.cells import FLAGS, cell_text, is_flagged, label_key
from eqlearn.io.tables.headings import usual_seat, words_of
from eqlearn.io.tables.options import ambiguity
from eqlearn.io.tables.records import LongColumns, Records

_CHANGING = [("white", "black", "w", "b", "1-0", "0-1"), ("home", "away", "h", "a")]
"""Sides that an agent has in some games and not in others: the first and the second, in each spelling."""
SIDES = {side for sides in _CHANGING for side in sides[:2]}
_SAMPLE = 200


def names_an_agent(records: Records, column: int, agents: list[int]) -> bool:
    """Whether a column repeats one of each row's two agents, in nearly all rows of a sample."""
    rows = records.frame.iloc[:: len(records) // _SAMPLE + 1, [column, *agents]].to_numpy(object)
    keys = [[label_key(cell_text(cell)) for cell in row] for row in rows]
    named = [
        name in others for name, *others in keys if name not in {"", "tie", "draw"} and len({*others}) > 1
    ]
    return len(agents) == 2 and 10 * sum(named) > 9 * len(named) and 2 * len(named) > len(keys)


def naming_agents(records: Records, columns: LongColumns) -> list[int]:
    """Return the other columns that pick one of each row's agents, and not always the first."""
    spare = (column for column in records.unused(columns, "words", "action") if records.header[column])
    found = (column for column in spare if names_an_agent(records, column, columns.actions))
    return [column for column in found if (_seats(records, column, columns.actions) == 1).any()]


def changing_side(records: Records, columns: LongColumns, told: set[str]) -> tuple[list[str], Array] | None:
    """Find the sides that have all the spellings in `told`, and a column that says who had which.

    Return their spellings, the first side's at even places, and the side of each row's first player.
    """
    headed = records.names(*columns.actions).lower()
    for sides, column in product(_CHANGING, records.unused(columns, "words", "numbers", "action")):
        if told <= {"w"} or not told <= {*sides} or sides[0] in headed:
            continue
        seat_of = {side: place % 2 for place, side in enumerate(sides[:4])}
        words, sample = words_of(records.header[column]), records.sample(column)
        if words[-1:] in ([sides[0]], [sides[1]]) and {*words[:-1]} <= {"is", "as", "at", "played"}:
            seat_of |= {flag: int(not is_flagged(flag)) for flag in FLAGS - {""}}
        if not {*sides[:2]}.isdisjoint(words) and names_an_agent(records, column, columns.actions):
            taken = _seats(records, column, columns.actions)
        elif 2 * sum(cell.lower() in seat_of for cell in sample) > len(sample):
            cells, codes = records.coded(column)
            taken = np.array([seat_of.get(cell.lower(), -1) for cell in cells])[codes]
        else:
            continue
        records.forbid(taken < 0, [column], "is neither side")
        records.heeded.add(column)
        return [*sides], taken ^ (usual_seat(words) == 1)
    return None


def question_owner(records: Records, columns: LongColumns) -> None:
    """Refuse scores or tallies that may go with a side, or with an agent whom another column picks."""
    results = records.names(*columns.results)
    use = "payoffs" if columns.payoffs else "winner" if columns.winner else "counts"
    told = {*words_of(results)} & SIDES
    if changing_side(records, columns, told):
        picks = sorted(records.heeded)
    else:  # A column for each player leaves no doubt.
        picks = (
            naming_agents(records, columns) if len(columns.payoffs) < 2 and len(columns.winner) < 2 else []
        )
    if picks:
        raise ambiguity(
            f"whose results are under {results} may change with {records.names(picks[0])}; if so, put each "
            "row's agents in that order",
            f"{use}={results} if they go with {records.names(*columns.actions)} as they stand",
        )


def _seats(records: Records, column: int, agents: list[int]) -> Array:
    """Return which of its row's two agents each cell names, or -1."""
    places: dict[str, int] = {}
    named, first, second = (
        records.mapped(at, lambda cell: places.setdefault(label_key(cell), len(places)))
        for at in (column, *agents)
    )
    return np.select([named == first, named == second], [0, 1], -1)

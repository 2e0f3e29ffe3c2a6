"""From the columns that say who won to the first player's share of wins.

A column of winners names agents or sides. Exactly one of the two must account for every row.
"""

import re
from itertools import product

import numpy as np

from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.io import observations
from eqlearn.io.tables import headings, seats
from eqlearn.io.tables.cells import cell_text, is_number, label_key, value
from eqlearn.io.tables.headings import usual_seat, words_of
from eqlearn.io.tables.options import TableOptions, ambiguity
from eqlearn.io.tables.records import POOLS, SCORELINE, LongColumns, Records
from eqlearn.queries.records import ProfileSummary

FLAGS = {"", "no", "false", "0", "yes", "true", "1"}
_OWN_RESULTS = dict.fromkeys(["win", "won", "w"], 1.0) | dict.fromkeys(["loss", "lose", "lost", "l"], 0.0)
_RESULTS = _OWN_RESULTS | {"1-0": 1.0, "0-1": 0.0}
_TIE = re.compile(r"(?:tied?|drawn?)\b.*|both[ _]?(?:bad|good)?|neither|[dt=]|a=b|(1/2|½|0[.,]5)\W+\1")
_CHANGING_SIDES = [("white", "black", "w", "b", "1-0", "0-1"), ("home", "away", "h", "a")]
"""Sides that an agent has in some games and not in others: the first and the second, in each spelling."""


def won_rows(
    records: Records, columns: LongColumns, options: TableOptions, labels: list[list[str]], profiles: Integers
) -> ProfileSummary:
    """Return each row's games, where `profiles` holds its actions as places in `labels`."""
    if len(columns.counts) > 1:
        return observations.tallied(profiles, *records.tallies(columns.counts).T)
    games, column = records.games(columns), columns.winner[0]
    if len(columns.winner) == 2 and all(records.kinds[side] == "result" for side in columns.winner):
        results = _won_by_either(records, columns.winner)
    elif len(columns.winner) == 2:
        results = (np.sign(np.subtract(*records.numbers(columns.winner, "score").T)) + 1) / 2
    elif columns.is_beside_loser:
        results = np.where(tied := _marked_ties(records, columns), 0.5, float(column == columns.actions[0]))
        if options.winner is None:
            _question_equal_scores(records, columns, tied)
    elif columns.counts and not options.sides and _counts_wins(records, column):
        wins = records.numbers([column], "count")[:, 0]
        ties = records.tallies(records.unused(columns, "ties")[:1]).sum(axis=1)
        records.forbid((wins < 0) | (wins + ties > games), [column], "wins cannot come from this row's games")
        return observations.tallied(profiles, wins, games - wins - ties, ties)
    else:
        named = _named_winners(records, columns, options, labels, profiles)
        results = np.where(_marked_ties(records, columns), 0.5, named)
    return ProfileSummary(profiles, games, results[:, None], np.zeros((len(results), 1)))


def is_own_result(cell: str) -> bool:
    """Whether a cell such as `win` tells a result from one player's side."""
    return _plain(cell) in _OWN_RESULTS


def is_flagged(cell: str) -> bool:
    return cell.lower() not in {"", "no", "false"} and value(cell, ".") != 0


def as_sides(records: Records, column: int, cells: list[str]) -> str:
    """Return the reading of a column's numbers as codes for the winning side."""
    if (numbers := {value(cell, ".") for cell in cells}) not in ({0, 1}, {1, 2}):
        return f"winner={records.names(column)}, and sides= with the values that mean a win by each side"
    verb = "lost" if records.kinds[column] == "loser" else "won"
    return f"winner={records.names(column)} if {min(numbers):g} means that the first player {verb}"


def refuse_scorelines(records: Records, columns: list[int]) -> None:
    for name in map(records.names, filter(records.has_scorelines, columns)):
        raise ambiguity(
            f"the column {name} holds pairs of numbers",
            f"winner={name} if each is the score of a match that the higher wins",
            f"counts={name} if it counts wins and losses",
            f"payoffs={name} if it holds both players' payoffs",
        )


def _counts_wins(records: Records, column: int) -> bool:
    """Whether a column beside one of games holds a number of wins, as opposed to an agent or a side."""
    if records.worded[column] or headings.WINNER.search(heading := records.header[column]):
        return False
    is_named = headings.WINS.search(heading) or headings.POINTS.search(heading)
    return bool(is_named or records.numbers([column], "count").max() > 2)


def _marked_ties(records: Records, columns: LongColumns) -> Array:
    """Return the games that a column of flags or of results marks as ties, whoever is named the winner."""
    tied = np.zeros(len(records), bool)
    for column in records.unused(columns, "result"):
        tied |= records.mapped(column, _is_tie)
    for column in records.unused(columns, "ties")[:1]:
        records.forbid(records.mapped(column, lambda cell: cell.lower() not in FLAGS), [column], "is no flag")
        tied |= records.mapped(column, is_flagged)
    return tied


def _question_equal_scores(records: Records, columns: LongColumns, tied: Array) -> None:
    """Refuse a game with equal scores that is not marked as a tie. It may have been won on penalties."""
    named = records.headed(headings.POINTS, records.unused(columns))
    lined = list(filter(records.has_scorelines, named + records.unused(columns, "result")))[:1]
    scores = lined or [column for column in named if not records.worded[column]]
    level = np.zeros(len(records), bool)
    if lined:
        level = records.mapped(lined[0], lambda cell: bool(re.fullmatch(r"([\d.]+)-\1", _plain(cell))))
    elif len(scores) == 2:
        level = np.equal(*(records.mapped(column, lambda cell: value(cell, ".")) for column in scores))
    if (level := level & ~tied).any():
        raise ambiguity(
            f"{records.line(int(level.argmax()))} has a winner, but equal scores",
            f"winner={records.names(*scores)} to go by the scores and count it as a tie",
            f"winner={records.names(*columns.winner)} if it was won all the same",
        )


def _named_winners(
    records: Records, columns: LongColumns, options: TableOptions, labels: list[list[str]], profiles: Integers
) -> Floats:
    (column,), name = columns.winner, records.names(*columns.winner)
    refuse_scorelines(records, [column])
    cells, codes = records.labels(column, "winner")
    if "*" in cells and "*" not in labels[0]:
        records.forbid(codes == cells.index("*"), [column], "marks an unfinished game; remove the row")
    crosses = "xX" if options.sides or {*map(str.lower, cells)} == POOLS else ""
    ties = np.array([0.5 if _is_tie(cell) or cell in crosses else np.nan for cell in cells])
    sides = _by_number(cells, options, records.kinds[column] == "wins") or _by_side(records, columns, cells)
    by_side = np.where(np.isnan(sides), ties, sides)[codes]
    if not options.sides and (changing := _by_changing_side(records, columns, cells)) is not None:
        by_side = changing
    by_name = by_side if options.sides else _by_name(cells, codes, ties, labels, profiles)
    readings = [results for results in (by_name, by_side) if not np.isnan(results).any()]
    if len(readings) == 2 and (by_name != by_side)[profiles[:, 0] != profiles[:, 1]].any():
        cause = f"the column {name} could name the winning agent or the winning side"
        raise ambiguity(cause, "sides= with the values for the two sides, or rename the agents")
    if not readings and all(map(is_number, np.array(cells)[np.isnan(ties)])) and not options.sides:
        ways = as_sides(records, column, cells), f"payoffs={name} for the first player's score"
        raise ambiguity(f"the numbers under {name} do not say which side won", *ways)
    if not readings:
        advice = "write tie if it is one" if options.sides else "if it is a side, pass sides= with both"
        unread = min(np.isnan(by_name), np.isnan(by_side), key=np.count_nonzero)
        records.forbid(unread, [column], f"is neither one of the row's agents, a side, nor a tie; {advice}")
    return 1 - readings[0] if records.kinds[column] == "loser" and not options.sides else readings[0]


def _by_changing_side(records: Records, columns: LongColumns, cells: list[str]) -> Floats | None:
    """Read results such as `white` or `1-0` by a column that gives the first player's side in each game."""
    results = {_plain(cell) for cell in cells if not _is_tie(cell)}
    headed = records.names(*columns.actions).lower()
    for sides, column in product(_CHANGING_SIDES, records.unused(columns, "words", "numbers")):
        if results <= {"w"} or not results <= {*sides} or sides[0] in headed:
            continue
        seat_of = {side: place % 2 for place, side in enumerate(sides)}
        words, sample = words_of(records.header[column]), records.sample(column)
        if words[-1:] in ([sides[0]], [sides[1]]) and {*words[:-1]} <= {"is", "as", "at", "played"}:
            seat_of |= {flag: int(not is_flagged(flag)) for flag in FLAGS - {""}}
        if 2 * sum(cell.lower() in seat_of.keys() - {"1-0", "0-1"} for cell in sample) > len(sample):
            winners, taken = (
                np.array([seat_of.get(_plain(cell), -1) for cell in found])[codes]
                for found, codes in map(records.coded, [*columns.winner, column])
            )
            records.forbid(taken < 0, [column], "is neither side")
            return np.where(winners < 0, 0.5, (winners == taken) != (usual_seat(words) == 1))
    return None


def _plain(cell: str) -> str:
    """Return a result in lower case, with `1:0` and `1 - 0` spelt `1-0`, and `W 2-1` as `w`."""
    return re.sub(r"(?<=^[wldt]),? \d+ ?[-:\u2013] ?\d.*", "", SCORELINE.sub(r"\1-\2", cell.lower()))


def _is_tie(cell: str) -> bool:
    return bool(_TIE.fullmatch(_plain(cell)))


def _won_by_either(records: Records, columns: list[int]) -> Floats:
    """Read a word for each side, such as `win` beside `resigned`. A tie has the same word for both."""
    first, second = (records.mapped(column, _plain) for column in columns)
    wins = [np.isin(words, ["win", "won", "w"]) for words in (first, second)]
    is_tie = (first == second) & ~np.isin(first, ["", *_OWN_RESULTS])
    records.forbid((wins[0] == wins[1]) & ~is_tie, columns, "and the other side's result name no one winner")
    return np.where(is_tie, 0.5, wins[0])


def _by_name(
    cells: list[str], codes: Integers, ties: Floats, labels: list[list[str]], profiles: Integers
) -> Floats:
    wins = []
    for names, actions in zip(labels, profiles.T, strict=True):
        places = {key(name): place for key in (label_key, str) for place, name in enumerate(names)}
        named = np.array([places.get(cell, places.get(label_key(cell), -1)) for cell in cells])
        wins.append(named[codes] == actions)
    return np.where(wins[0] | wins[1], 0.5 + 0.5 * wins[0] - 0.5 * wins[1], ties[codes])


def _by_number(cells: list[str], options: TableOptions, is_flag: bool) -> list[float]:
    """Return the result for each of `cells` by `sides=`, or by seats from 0 or 1 if `winner=` is given."""
    keys = [cell_text(value(cell, ".")) if is_number(cell) else label_key(cell) for cell in cells]
    numbers = set(filter(is_number, keys))
    sides = [label_key(cell_text(side)) for side in options.sides or ()]
    if not sides and (options.winner is not None or set(keys) == POOLS) and numbers - {"1"}:
        usual = ["1", "0"] if is_flag else ["0", "1"], ["1", "2"]  # Under `home_win`, 1 is no seat.
        sides = next((codes for codes in usual if numbers.issubset(codes)), [])
    ties = dict.fromkeys(others, 0.5) if len(others := numbers - {*sides}) == 1 else {}
    return [(ties | {sides[0]: 1.0, sides[1]: 0.0}).get(key, np.nan) for key in keys if sides]


def _by_side(records: Records, columns: LongColumns, cells: list[str]) -> list[float]:
    """Return the result that each of `cells` stands for, such as `model_a`, `H`, `left` or `win`, or NaN."""
    whole = [words_of(records.header[column]) for column in columns.actions]
    players = seats.telling_words(records, columns.actions)
    is_unseated = ["0"] in players or records.headed(headings.OPPONENT, columns.actions)
    has_usual_seats = not is_unseated and list(map(usual_seat, players)) != [1, 0]

    def result(cell: str) -> float:
        if is_number(cell) or _plain(cell) in _RESULTS:
            return _RESULTS.get(_plain(cell), np.nan)
        words = words_of(cell := re.sub(r"^(\w+) ?>+ ?\w+$", r"\1", cell))  # `A>B` is a win for A.
        sides = [
            *(names.index(words) for names in (whole, players) if words and words in names),
            seats.by_initial(words, players) if len(cell) == 1 else None,
            usual_seat(words) if len(words) == 1 and has_usual_seats else None,
        ]
        return next((1.0 - side for side in sides if side is not None), np.nan)

    return list(map(result, cells))

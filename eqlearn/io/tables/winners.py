"""From the columns that say who won to the first player's share of wins.

A column of winners names agents or sides. Exactly one of the two must account for every row.
"""

import re

import numpy as np

from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.io import observations
from eqlearn.io.tables import headings, seats
from eqlearn.io.tables.cells import FLAGS, cell_text, is_flagged, is_number, label_key, value
from eqlearn.io.tables.headings import usual_seat, words_of
from eqlearn.io.tables.options import TableOptions, ambiguity
from eqlearn.io.tables.records import POOLS, SCORELINE, LongColumns, Records
from eqlearn.io.tables.sides import SIDES, changing_side, naming_agents
from eqlearn.queries.records import ProfileSummary

_OWN_RESULTS = dict.fromkeys(["win", "won", "w"], 1.0) | dict.fromkeys(["loss", "lose", "lost", "l"], 0.0)
_RESULTS = _OWN_RESULTS | {"1-0": 1.0, "0-1": 0.0}
_TIE = re.compile(r"(?:tied?|drawn?)\b.*|both[ _]?(?:bad|good)?|neither|[dt=]|a=b|(1/2|½|0[.,]5)\W+\1")
_DRAW = re.compile(
    r"(?i)(?:\w+[ _])?(?:drawn?|tied?|stalemate|remis)(?:[ _](?:game|match|agreed|by.*|\(.*))?"
)
_MOST_ENDINGS = 30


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
        results = _with_ties(
            records, columns, options, np.full(len(games), float(column == columns.actions[0]))
        )
        if options.winner is None:
            _question_equal_scores(records, columns, results == 0.5)
    elif columns.counts and not options.sides and _counts_wins(records, column):
        wins = records.numbers([column], "count")[:, 0]
        records.heeded.update(tied := records.unused(columns, "ties")[:1])
        ties = records.tallies(tied).sum(axis=1)
        records.forbid((wins < 0) | (wins + ties > games), [column], "wins cannot come from this row's games")
        return observations.tallied(profiles, wins, games - wins - ties, ties)
    else:
        named = _named_winners(records, columns, options, labels, profiles)
        results = _with_ties(records, columns, options, named)
    return ProfileSummary(profiles, games, results[:, None], np.zeros((len(results), 1)))


def is_own_result(cell: str) -> bool:
    """Whether a cell such as `win` tells a result from one player's side."""
    return _plain(cell) in _OWN_RESULTS


def drawn_columns(records: Records, columns: LongColumns) -> list[int]:
    """Return the other columns of a few words, such as one of how games ended, that call some a draw."""
    spare = records.unused(columns, "words", "result")
    return [column for column in spare if any(map(_DRAW.fullmatch, records.distinct(column, _MOST_ENDINGS)))]


def as_sides(records: Records, column: int, cells: list[str]) -> str:
    """Return the reading of a column's numbers as codes for the winning side."""
    if records.kinds[column] != "losses" and {*map(str.lower, records.coded(column)[0])} <= {"true", "false"}:
        return f"winner={records.names(column)}, sides=(False, True) if False means that the first player won"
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


def _with_ties(records: Records, columns: LongColumns, options: TableOptions, results: Floats) -> Floats:
    """Return `results` with the ties that another column marks, whoever is named the winner."""
    marks = {column: records.mapped(column, _is_tie) for column in records.unused(columns, "result")}
    for column in records.unused(columns, "ties")[:1]:
        records.forbid(records.mapped(column, lambda cell: cell.lower() not in FLAGS), [column], "is no flag")
        marks[column] = records.mapped(column, is_flagged)
    has_ties = (results == 0.5).any() or any(tied.any() for tied in marks.values())
    for column in [] if has_ties else drawn_columns(records, columns):
        if not records.worded[columns.winner[0]]:  # A flag has no value for a tie.
            marks[column] = records.mapped(column, lambda cell: bool(_DRAW.fullmatch(cell)))
        elif options.winner is None:
            cause = f"the column {records.names(column)} calls some games a draw; if they are, head it result"
            raise ambiguity(cause, f"winner={records.names(*columns.winner)} if they were won all the same")
    records.heeded.update(column for column, tied in marks.items() if tied.any())
    return np.where(np.any(list(marks.values()), axis=0), 0.5, results)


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
    elif margins := _margins(records, columns):
        fault = "is no winning margin; mark the game in a column headed draw, or pass winner="
        is_even = (records.floats(margins[0]) == 0) & ~tied
        records.forbid(is_even, margins, fault + records.names(*columns.winner))
    if (level := level & ~tied).any():
        raise ambiguity(
            f"{records.line(int(level.argmax()))} has a winner, but equal scores",
            f"winner={records.names(*scores)} to go by the scores and count it as a tie",
            f"winner={records.names(*columns.winner)} if it was won all the same",
        )


def _margins(records: Records, columns: LongColumns) -> list[int]:
    """Return the columns of winning margins, as opposed to differences in rating or the like."""
    found = records.headed(headings.MARGIN, records.unused(columns, "numbers"))
    return [column for column in found if not headings.DESCRIPTION.search(records.header[column])]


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
    sides = _by_number(cells, options, records.kinds[column]) or _by_side(records, columns, cells)
    by_side = np.where(np.isnan(sides), ties, sides)[codes]
    changing = None if options.sides else _by_changing_side(records, columns, cells)
    by_side = by_side if changing is None else changing
    by_name = by_side if options.sides else _by_name(cells, codes, ties, labels, profiles)
    readings = [results for results in (by_name, by_side) if not np.isnan(results).any()]
    if len(readings) == 2 and (by_name != by_side)[profiles[:, 0] != profiles[:, 1]].any():
        cause = f"the column {name} could name the winning agent or the winning side"
        raise ambiguity(cause, "sides= with the values for the two sides, or rename the agents")
    if not readings and all(map(is_number, np.array(cells)[np.isnan(ties)])) and not options.sides:
        ways = as_sides(records, column, cells), f"payoffs={name} for the first player's score"
        raise ambiguity(f"the numbers under {name} do not say which side won", *ways)
    if not readings:
        unread = min(np.isnan(by_name), np.isnan(by_side), key=np.count_nonzero)
        has_form = options.sides or (np.isnan(ties)[codes] & ~unread).any()  # Other rows show who won.
        advice = (
            "write tie if it is one, or remove the row"
            if has_form
            else "if it is a side, pass sides= with both"
        )
        if options.winner is not None and options.actions is None and not has_form:
            advice += "; if the column holds one side's agents, name it in actions= too"
        records.forbid(unread, [column], f"is neither one of the row's agents, a side, nor a tie; {advice}")
    is_by_name = readings[0] is by_name and not options.sides
    if changing is None and not options.sides and not (is_by_name and options.winner is not None):
        _question_picks(records, columns, cells, is_by_name)
    return 1 - readings[0] if records.kinds[column] == "loser" and not options.sides else readings[0]


def _by_changing_side(records: Records, columns: LongColumns, cells: list[str]) -> Floats | None:
    """Read results such as `white` or `1-0` by a column that says who had which side in each game."""
    if not (found := changing_side(records, columns, {_plain(cell) for cell in cells if not _is_tie(cell)})):
        return None
    seat_of = {side: place % 2 for place, side in enumerate(found[0])}
    winners = records.mapped(columns.winner[0], lambda cell: seat_of.get(_plain(cell), -1))
    return np.where(winners < 0, 0.5, winners == found[1])


def _question_picks(records: Records, columns: LongColumns, cells: list[str], is_by_name: bool) -> None:
    """Refuse to leave out a column that picks an agent, who may be the real winner or have the first side."""
    name, seats = records.names(*columns.winner), records.names(*columns.actions)
    if is_by_name and records.kinds[columns.winner[0]] == "winner":
        return
    headed = {*words_of(seats)}
    name_seats = (_is_tie(cell) or (not is_number(cell) and {*words_of(cell)} <= headed) for cell in cells)
    if not is_by_name and (headed & SIDES or all(name_seats)):  # As `model_a` does.
        return
    for column in naming_agents(records, columns):
        if not is_by_name:
            cause = f"the sides under {name} may change with {records.names(column)}; if so, head it white"
            raise ambiguity(f"{cause} or black", f"sides= with the values for a win by each of {seats}")
        if usual_seat(words_of(records.header[column])) is None:
            readings = f"winner={name}", f"winner={records.names(column)}"
            raise ambiguity("two columns could name the winner", *readings)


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


def _by_number(cells: list[str], options: TableOptions, kind: headings.Kind) -> list[float]:
    """Return the result for each of `cells` by `sides=`, or by seats from 0 or 1 if `winner=` is given."""
    if {*map(cell_text, options.sides)} == {"0", "1"} if options.sides else kind in {"wins", "losses"}:
        cells = [str(int(is_flagged(cell))) if cell.lower() in FLAGS else cell for cell in cells]
    keys = [cell_text(value(cell, ".")) if is_number(cell) else label_key(cell) for cell in cells]
    numbers = set(filter(is_number, keys))
    sides = [label_key(cell_text(side)) for side in options.sides or ()]
    if not sides and (options.winner is not None or set(keys) == POOLS) and numbers - {"1"}:
        usual = ["1", "0"] if kind == "wins" else ["0", "1"], ["1", "2"]  # Under `home_win`, 1 is no seat.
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

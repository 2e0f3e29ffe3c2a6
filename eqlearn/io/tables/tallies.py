"""Whether a column counts the games behind each row. Its heading and the shape of the rows must agree.

A table of tallies lists each result of a profile once. A log of single games repeats them, or dates them.
"""

import math
from collections import Counter

import numpy as np

from eqlearn.core.arrays import Floats, Integers
from eqlearn.io.observations import profile_numbers
from eqlearn.io.tables import headings
from eqlearn.io.tables.cells import SAMPLE
from eqlearn.io.tables.options import TableOptions, ambiguity
from eqlearn.io.tables.records import LongColumns, Records

_LEAST_RISES = 8
"""Counts do not rise so many times in a row by chance."""
_DESCRIPTIONS = headings.DESCRIPTION, headings.MARGIN, headings.POINTS
_AS_GAMES = "counts=True if each row is one observation"


def with_games(records: Records, columns: LongColumns, options: TableOptions) -> LongColumns:
    """Add any column that is headed as counts. Beside a winner and a loser, so is `wins`."""
    wins = [column for column in records.unused(columns, "wins") if records.header[column].lower() == "wins"]
    found = at_most_one(records, records.unused(columns, "games") or wins * columns.is_beside_loser)
    if found and columns.winner and not options.counts:
        _question_series(records, columns, found[0])
    if found and (doubt := _doubt(records, columns, found[0])):
        if options.counts:
            return columns
        name = records.names(*found)
        raise ambiguity(f"the column {name} may not count games, as {doubt}", _as_counts(name), _AS_GAMES)
    return columns._replace(counts=found)


def at_most_one(records: Records, counts: list[int]) -> list[int]:
    if len(counts) > 1:
        raise ambiguity(f"any of the columns {records.names(*counts)} could be meant", "counts=")
    return counts


def question_spare_numbers(records: Records, columns: LongColumns, are_known: bool) -> None:
    """Refuse to leave out numbers that may count games or ties or, beside known payoffs, be their errors."""
    if not (spare := _spare_numbers(records, columns)):
        return
    if columns.counts:
        _question_ties(records, columns, spare)
        return
    if not ((are_known or not _is_dated(records, columns)) and _are_distinct(records, columns, grouped=True)):
        spare = [column for column in spare if headings.AMOUNT.fullmatch(records.header[column])]
        spare *= _tells_outcomes(records, columns)
    for column in spare:
        _question_count(records, columns, column, are_known)


def _as_counts(name: str) -> str:
    return f"counts={name} if it is each row's number of games"


def _question_series(records: Records, columns: LongColumns, column: int) -> None:
    """Refuse to give all of a row's games to its winner, who may only have won the most."""
    names_winner = records.worded[columns.winner[0]] or records.kinds[columns.winner[0]] == "winner"
    if not names_winner or records.holds_only(column, 0, 1):
        return
    spare = records.unused(columns)
    splits = records.headed(headings.RATE, spare) + records.headed(headings.POINTS, spare)
    if not splits and headings.TALLY.search(records.header[column]):
        return
    sides = (records.frame.iloc[:, action].astype(str) for action in columns.actions)
    if splits or len({*map(frozenset, zip(*sides, strict=True))}) == len(records):
        name = records.names(column)
        as_results = [f"payoffs= or counts= with {records.names(*splits)} to go by those"] if splits else []
        cause = f"each row may be a series, so that its winner did not win all of {name}"
        raise ambiguity(cause, f"counts={name} if it did", *as_results, _AS_GAMES)


def _doubt(records: Records, columns: LongColumns, column: int) -> str:
    """Return why `games` may be those of a tennis match, or `episodes` number the rows, if either may."""
    if 2 < len(records) <= SAMPLE and (records.floats(column) == np.arange(len(records)) + 1).all():
        return "it numbers the rows"
    if _tells_outcomes(records, columns):
        is_tally = headings.TALLY.search(records.header[column]) or records.coded(column)[0] == ["1"]
        if is_tally or (_are_distinct(records, columns) and not _is_dated(records, columns)):
            return ""
        return "the rows look like single games"
    if not columns.payoffs:
        return ""
    cells = _combined([records.coded(action)[1] for action in columns.actions])
    order = np.argsort(cells, kind="stable")
    steps = np.diff(records.floats(column)[order])[np.diff(cells[order]) == 0]
    return "it rises with each row of a profile" * bool(len(steps) >= _LEAST_RISES and (steps > 0).all())


def _tells_outcomes(records: Records, columns: LongColumns) -> bool:
    """Whether each row is a win, a tie or a loss, as opposed to a score, a mean or a number of wins."""
    if columns.winner:
        return records.kinds[columns.winner[0]] != "wins" or records.holds_only(columns.winner[0], 0, 1)
    are_plain = columns.payoffs and not records.headed(headings.RATE, columns.payoffs)
    return bool(are_plain) and all(records.holds_only(column, -1, 0, 0.5, 1) for column in columns.payoffs)


def _is_dated(records: Records, columns: LongColumns) -> bool:
    """Whether a column says when, or in which match, each row was played."""
    occasions = records.headed(headings.OCCASION, records.unused(columns, "repeat", "note"))
    return bool(occasions or records.headed(headings.DATE, records.unused(columns)))


def _are_distinct(records: Records, columns: LongColumns, grouped: bool = False) -> bool:
    """Whether no row repeats another's profile and outcome. Tallies may be `grouped` by other columns."""
    keys = columns.actions + columns.results * _tells_outcomes(records, columns)
    keys += [column for column in records.unused(columns, "ties", "result") if records.distinct(column, 3)]
    if grouped:  # As by language or by map: a few values, each with most profiles.
        profiles = _combined([records.coded(column)[1] for column in columns.actions])
        most = 2 * len(records) // max(int(np.count_nonzero(np.bincount(profiles))), 6)
        keys += [column for column in records.unused(columns, "words") if records.distinct(column, most)]
    if math.prod(len(records.coded(column)[0]) for column in keys) < len(records):
        return False
    return bool(np.bincount(_combined([records.coded(column)[1] for column in keys])).max() == 1)


def _combined(codes: list[Integers]) -> Integers:
    return profile_numbers(np.array(codes).T, [int(column.max()) + 1 for column in codes])


def _spare_numbers(records: Records, columns: LongColumns) -> list[int]:
    """Return the other columns of numbers, but for those that describe a game or its players."""
    players = {*headings.words_of(records.names(*columns.actions))}
    stems = {}
    for column in records.unused(columns, "numbers", "wins", "setting"):
        heading = records.header[column]
        describes = (
            any(words.search(heading) for words in _DESCRIPTIONS) or records.kinds[column] == "setting"
        )
        if not describes or headings.TALLY.search(heading) or headings.AMOUNT.fullmatch(heading):
            words = (word for word in headings.words_of(heading) if word not in players)
            stem = " ".join(word for word in words if headings.usual_seat([word]) is None)
            stems[column] = stem * (stem not in {"n", "num"})
    twins = Counter(filter(None, stems.values()))  # Such as `white_clock` and `black_clock`.
    return [column for column, stem in stems.items() if twins[stem] < 2 and not records.numbers_rows(column)]


def _are_counts(numbers: Floats) -> bool:
    return bool(((numbers >= 0) & (numbers % 1 == 0)).all())


def _question_count(records: Records, columns: LongColumns, column: int, are_known: bool) -> None:
    numbers, name = records.floats(column), records.names(column)
    payoffs = records.numbers(columns.payoffs)
    if any(np.allclose(numbers, sums) for sums in (payoffs.sum(axis=1), *payoffs.T)):
        return
    readings = [_AS_GAMES, *["counts=False if the payoffs are exact"] * are_known]
    least = 0 if _tells_outcomes(records, columns) else 1
    if not len(numbers := numbers[~np.isnan(numbers)]):
        return
    if _are_counts(numbers - least) and (numbers.max() > 1 or (are_known and least)):
        raise ambiguity(f"the column {name} may count games", _as_counts(name), *readings)
    heading = records.header[column]
    are_shares = not least and (headings.SHARE.search(heading) or headings.PERCENT.search(heading))
    if (records.kinds[column] == "setting" or are_shares) and np.ptp(numbers):
        raise ambiguity(f"rows are weighed only by whole counts, unlike those under {name}", *readings)
    may_be_errors = are_known and np.abs(numbers).max() <= np.abs(payoffs).max() and (numbers % 1).any()
    if may_be_errors and not headings.SHARE.search(heading):
        raise ambiguity(f"the column {name} may hold the payoffs' errors", *readings)


def _question_ties(records: Records, columns: LongColumns, spare: list[int]) -> None:
    """Refuse tallies that have no column of ties, beside one that could be that under another heading."""
    is_of_wins = columns.winner and not _tells_outcomes(records, columns)
    if len(columns.counts + columns.winner * bool(is_of_wins)) != 2 or records.unused(
        columns, "ties", "games"
    ):
        return
    tallies = records.numbers(columns.winner + columns.counts, "count")
    # What the other games would add up to, if a column showed that there are no ties.
    rest = tallies[:, 1] - tallies[:, 0] if is_of_wins else tallies.sum(axis=1)
    found = {column: numbers for column in spare if _are_counts(numbers := records.floats(column))}
    if any((numbers == rest).all() for numbers in found.values()):
        return
    for column, numbers in found.items():
        if numbers.any() and ((numbers <= rest).all() or not is_of_wins):
            cause = f"the column {records.names(column)} may count ties; if so, head it ties"
            as_ties = [f"counts={records.names(*columns.counts, column)} to the same effect"] * (
                not is_of_wins
            )
            raise ambiguity(cause, *as_ties, f"counts={records.names(*columns.counts)} to leave it out")

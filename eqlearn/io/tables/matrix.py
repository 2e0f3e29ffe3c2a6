"""Tables that hold one matrix: the row player's payoffs in a zero-sum game."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from eqlearn.core.arrays import Floats
from eqlearn.core.errors import InputError
from eqlearn.games.finite import FiniteGame
from eqlearn.io.names import counted, given_names
from eqlearn.io.tables import slips
from eqlearn.io.tables.headings import CORNER, STANDING
from eqlearn.io.tables.leagues import fill_diagonal
from eqlearn.io.tables.numerals import is_absent, is_number, is_word, value
from eqlearn.io.tables.rows import SAMPLE
from eqlearn.io.tables.sheet import Sheet, label, label_key, mostly_words


def read_matrix(sheet: Sheet) -> FiniteGame:
    headed, labelling = _layout(sheet)
    columns = [index for index in range(len(sheet.columns)) if index != labelling]
    rows = [] if labelling is None else sheet.columns[labelling][headed:]
    if headed and rows:
        columns = _matched(sheet, columns, rows)
    headings = [sheet.columns[index][0] for index in columns] if headed else []
    slips.check_labels(rows, headings, sheet.lines[headed:])
    is_league = len(rows) > 1 and list(map(label_key, rows)) == list(map(label_key, headings))
    matrix = _league(sheet, columns, rows) if is_league else sheet.numbers(columns, headed, rows)
    slips.check_summaries(matrix, rows, headings)
    slips.check_edges(matrix, headed, bool(rows))
    slips.warn_of_odd_labels(rows, headings)
    sample = [cell for index in columns for cell in sheet.columns[index][headed : headed + SAMPLE]]
    slips.warn_of_pairs(sample, sheet.delimiter)
    labels = [
        list(map(label, own)) or counted(count, 0)
        for own, count in zip((rows, headings), matrix.shape, strict=True)
    ]
    return FiniteGame.zero_sum(matrix, action_labels=labels, title=sheet.title)


def _league(sheet: Sheet, columns: list[int], rows: Sequence[str]) -> Floats:
    """The numbers of a table whose rows and columns are the same entrants, perhaps with no diagonal."""
    diagonal = [sheet.columns[index][row] for row, index in enumerate(columns, 1)]
    if not all(is_absent(cell) or cell in {"x", "X", "\u00d7", "*"} for cell in diagonal):
        matrix = sheet.numbers(columns, True, rows)
        slips.warn_of_zero_diagonal(matrix)
        return matrix
    filled = list(sheet.columns)
    for row, index in enumerate(columns, 1):
        filled[index] = [*filled[index][:row], "0", *filled[index][row + 1 :]]
    matrix = replace(sheet, columns=filled).numbers(columns, True, rows)
    if not fill_diagonal(matrix):
        raise InputError(
            f"line {sheet.lines[1]}, row {rows[0]!r}: the diagonal is missing, and opposite results do not "
            "add up to 0, 1 or 100, which would settle it; fill in each action's payoff against itself"
        )
    return matrix


def _layout(sheet: Sheet) -> tuple[bool, int | None]:
    """Whether the first row is a header, and which column, if any, labels the rows."""
    (corner, *across), down = sheet.top, sheet.columns[0][1:]
    if not across:
        return is_word(corner), None
    same_labels = len(across) > 1 and sorted(map(label_key, across)) == sorted(map(label_key, down))
    if not is_number(corner):
        names_labels = not corner or (CORNER.fullmatch(corner) and not mostly_words(sheet.columns[1][1:]))
        if same_labels or (names_labels and (mostly_words(across) or mostly_words(down))):
            return True, 0
        if not mostly_words(down) and not mostly_words(across) and (not corner or is_word(corner)):
            if (
                _could_be_labels(across)
                and _could_be_labels(down)
                and not any(map(is_number, corner.split()))
            ):
                return True, 0
            raise InputError(
                f"line {sheet.lines[0]}, column 1: {repr(corner) if corner else 'an empty cell'} is not a "
                "payoff; if the first row and column are labels, put them in order or make them words"
            )
    headed = not is_number(corner) and mostly_words(across if mostly_words(down) else sheet.top)
    worded = (index for index, column in enumerate(sheet.columns) if mostly_words(column[headed:]))
    first = next(worded, None)
    return headed, first if headed or first == 0 else None


def _could_be_labels(cells: Sequence[str]) -> bool:
    """Whether these numbers ascend or descend, as any two do unless they are asked to be whole."""
    numbers = [value(cell.replace(",", "."), ".") for cell in cells]
    in_order = sorted(set(numbers)) in (numbers, numbers[::-1])
    return in_order and (len(numbers) > 2 or all(number.is_integer() for number in numbers))


def _matched(sheet: Sheet, columns: list[int], rows: Sequence[str]) -> list[int]:
    """If the columns name the same actions as the rows, put them in that order, and leave out asides."""
    top = sheet.top
    for key in label, label_key:
        wanted = dict.fromkeys(map(key, rows))
        kept = [
            index for index in columns if key(top[index]) in wanted or not _is_aside(sheet.columns[index])
        ]
        by_key = {key(top[index]): index for index in kept}
        if len(kept) == len(rows) == len(wanted) and by_key.keys() == wanted.keys():
            return [by_key[name] for name in wanted]
    return columns


def _is_aside(column: Sequence[str]) -> bool:
    """Whether this column of a league holds notes, ranks or ratings."""
    return bool(STANDING.fullmatch(column[0])) or not any(map(is_number, column[1:]))


def matrix_rows(game: FiniteGame) -> Iterator[Sequence[Any]]:
    if "action_labels" not in given_names(game):
        yield from game.payoffs[0].tolist()
        return
    rows, columns = game.action_labels
    yield [None, *columns]
    for name, payoffs in zip(rows, game.payoffs[0].tolist(), strict=True):
        yield [name, *payoffs]

"""Signs that a matrix holds something besides payoffs. Strong ones are errors, and the rest are warnings."""

import warnings
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from eqlearn.core.arrays import Floats
from eqlearn.core.errors import InputError
from eqlearn.io.tables.headings import STATISTIC
from eqlearn.io.tables.leagues import even_result
from eqlearn.io.tables.numerals import is_word
from eqlearn.io.tables.sheet import is_summary, label_key

_ADVICE = "give the table a header row and a column of labels, with an empty cell in the corner"


def check_labels(rows: Sequence[str], headings: Sequence[str], lines: Sequence[int]) -> None:
    if "" in rows:
        raise InputError(f"line {lines[rows.index('')]}: the row has no label")
    if "" in headings:
        raise InputError(f"column {headings.index('') + 1 + bool(rows)} has no heading")
    for kind, names, others in ("row", rows, headings), ("column", headings, rows):
        for name, count in Counter(names).items():
            if count > 1:
                raise InputError(
                    f"{count} {kind}s are called {name!r}; give each its own label, or, for long form, "
                    "give every player a column of actions and one of payoffs"
                )
        is_total = len(names) > 2 and is_summary(names[-1])
        if is_total and label_key(names[-1]) not in map(label_key, others[:-1]):
            raise _summary(kind, names[-1])


def check_gaps(rows: Sequence[str], headings: Sequence[str], columns: list[list[str]]) -> None:
    """Name what keeps a table from being a league, if it has the gaps of one in most of its columns."""
    gaps = [not {"", "-", "*"}.isdisjoint(cells) for cells in columns]
    if rows and headings and 2 * sum(gaps) > max(len(gaps), 2):
        if STATISTIC.fullmatch(headings[-1]) and not gaps[-1]:
            raise _summary("column", headings[-1])
        shared = {*map(label_key, rows)} & {*map(label_key, headings)}
        if odd := [name for name in (*rows, *headings) if label_key(name) not in shared][:5]:
            raise InputError(f"only a league may have gaps; for one, give each of {odd} a row and a column")


def check_numbers(matrix: Floats, rows: Sequence[str], headings: Sequence[str]) -> None:
    is_league = len(matrix) == len(matrix.T) and not (rows and headings) and even_result(matrix) is not None
    matrix = np.nan_to_num(matrix)
    sides = ("row", rows, headings, matrix), ("column", headings, rows, matrix.T)
    for kind, names, others, table in sides:
        # `All` or `Max` may be an action, so its numbers decide.
        for index in [index for index, name in enumerate(names) if STATISTIC.search(name)][:5]:
            if _sums_up(table[index], table[:index] if index else table[1:], [np.min, np.max]):
                raise _summary(kind, names[index])
        if not others and not is_league and len(table) > 2 and len(table.T) > 1:
            _check_edge(kind, table[0], table[1:], has_other_labels=bool(names))
    may_be_total = rows and headings and rows[-1] == headings[-1] and is_word(rows[-1])  # In any language.
    if may_be_total and all(_sums_up(table[-1], table[:-1], []) for *_, table in sides):
        _warn(f"the row and column {rows[-1]!r} seem to sum up the others, but are read as actions")
    shared = set(map(label_key, rows)) & set(map(label_key, headings))
    odd = [name for name in (*rows, *headings) if label_key(name) not in shared and is_word(name)]
    if len(shared) >= max(2, len(odd)) and odd:
        _warn(
            f"most labels name both a row and a column, but not {', '.join(map(repr, odd[:5]))}; "
            f"the table is read as it stands, as a {len(rows)} x {len(headings)} game"
        )


def _summary(kind: str, name: str) -> InputError:
    return InputError(f"the {kind} {name!r} sums up the others; remove it, or rename that action")


@np.errstate(all="ignore")
def _sums_up(line: Floats, others: Floats, extremes: list[Callable[..., Floats]]) -> bool:
    if len(others) < 2 or len(line) < 2 or (others == others[0]).all():
        return False
    summaries = others.sum(0), others.mean(0), *(extreme(others, 0) for extreme in extremes)
    return any((abs(summary - line) <= 0.02 * np.ptp(others)).all() for summary in summaries)


def _check_edge(kind: str, edge: Floats, rest: Floats, has_other_labels: bool) -> None:
    """Question a first row or column of numbers that may be labels, which only an empty corner would show."""
    is_square = len(rest) == len(edge)
    counts = is_square and edge[0] in {0, 1} and np.array_equal(edge, edge[0] + np.arange(len(edge)))
    if counts and (has_other_labels or (rest % 1).any()):
        raise InputError(f"the first {kind} could be labels or payoffs; {_ADVICE}")
    stands_out = (np.diff(edge) > 0).all() and not (edge % 1).any() and (rest % 1 > 0).mean() > 0.5
    is_scale = (is_square or has_other_labels) and _is_progression(edge) and not _is_progression(rest[0])
    if len(edge) > 2 and edge.min() >= 0 and (stands_out or is_scale or (counts and edge[0] == 0)):
        _warn(f"the first {kind} is read as payoffs, but looks like labels; if it is, {_ADVICE}")


@np.errstate(all="ignore")
def _is_progression(numbers: Floats) -> bool:
    """Whether these are such as 10, 20, 30 or 0.1, 0.01, 0.001."""
    differences = np.diff(numbers), np.diff(np.log(numbers))
    return any(steps[0] != 0 and np.allclose(steps, steps[0], rtol=1e-9, atol=0) for steps in differences)


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=3)

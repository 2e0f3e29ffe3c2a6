"""Signs that a matrix holds something besides payoffs. Strong ones are errors, and the rest are warnings."""

import warnings
from collections import Counter
from collections.abc import Sequence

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
    for kind, own, others in ("row", rows, headings), ("column", headings, rows):
        for name, count in Counter(own).items():
            if count > 1:
                raise InputError(
                    f"{count} {kind}s are called {name!r}; give each its own label, or, for long form, "
                    "give every player a column of actions and one of payoffs"
                )
        if len(own) > 2 and is_summary(own[-1]):
            in_both = bool(others) and is_summary(others[-1])
            if in_both or label_key(own[-1]) not in map(label_key, others):
                raise _summary(kind, own[-1])


def _summary(kind: str, name: str) -> InputError:
    return InputError(f"the {kind} {name!r} sums up the others; remove it, or rename that action")


def check_summaries(matrix: Floats, rows: Sequence[str], headings: Sequence[str]) -> None:
    """`All` or `Max` may be an action, so its numbers decide."""
    for kind, names, table in ("row", rows, matrix), ("column", headings, matrix.T):
        for index in [index for index, name in enumerate(names) if STATISTIC.search(name)][:5]:
            if _sums_up(table[index], table[:index] if index else table[1:]):
                raise _summary(kind, names[index])
    may_be_total = rows and headings and rows[-1] == headings[-1] and is_word(rows[-1])  # In any language.
    if may_be_total and all(_sums_up(table[-1], table[:-1], extremes=False) for table in (matrix, matrix.T)):
        _warn(f"the row and column {rows[-1]!r} seem to sum up the others, but are read as actions")


def _sums_up(line: Floats, others: Floats, extremes: bool = True) -> bool:
    if len(others) < 2 or len(line) < 2 or (others == others[0]).all():
        return False
    with np.errstate(all="ignore"):
        summaries = [others.sum(0), others.mean(0), *([others.min(0), others.max(0)] if extremes else [])]
        return any((abs(own - line) <= 0.02 * np.ptp(others)).all() for own in summaries)


def check_edges(matrix: Floats, headed: bool, labelled: bool) -> None:
    """Numbers that label the rows or columns look like payoffs unless the corner is empty."""
    if len(matrix) == len(matrix.T) and even_result(matrix) is not None:
        return
    for kind, has_labels, table in ("row", headed, matrix), ("column", labelled, matrix.T):
        edge, rest = table[0], table[1:]
        if has_labels or len(edge) < 2 or len(rest) < 2:
            continue
        counts = edge[0] in {0, 1} and np.array_equal(edge, edge[0] + np.arange(len(edge)))
        is_square, other_labels = len(rest) == len(edge), headed or labelled
        if counts and is_square and (other_labels or (rest % 1).any()):
            raise InputError(f"the first {kind} could be labels or payoffs; {_ADVICE}")
        if len(edge) > 2 and edge.min() >= 0:
            stands_out = (np.diff(edge) > 0).all() and not (edge % 1).any() and (rest % 1 > 0).mean() > 0.5
            is_scale = (is_square or other_labels) and _is_progression(edge) and not _is_progression(rest[0])
            if stands_out or is_scale or (counts and is_square and edge[0] == 0):
                _warn(f"the first {kind} is read as payoffs, but looks like labels; if it is, {_ADVICE}")


def _is_progression(numbers: Floats) -> bool:
    """Such as 10, 20, 30 or 0.1, 0.01, 0.001."""
    with np.errstate(all="ignore"):
        steps = np.diff(numbers), np.diff(np.log(numbers))
        return any(own[0] != 0 and np.allclose(own, own[0], rtol=1e-9, atol=0) for own in steps)


def warn_of_odd_labels(rows: Sequence[str], headings: Sequence[str]) -> None:
    shared = set(map(label_key, rows)) & set(map(label_key, headings))
    odd = [name for name in (*rows, *headings) if label_key(name) not in shared and is_word(name)]
    if len(shared) >= max(2, len(odd)) and odd:
        _warn(
            f"most labels name both a row and a column, but not {', '.join(map(repr, odd[:5]))}; "
            f"the table is read as it stands, as a {len(rows)} x {len(headings)} game"
        )


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=3)

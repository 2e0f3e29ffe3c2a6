"""The actions of a long table: which labels each player has, and in what order."""

import math
import unicodedata
import warnings
from collections.abc import Sequence

import numpy as np

from eqlearn.core.arrays import Integers
from eqlearn.io.tables.columns import LongColumns
from eqlearn.io.tables.headings import RATE
from eqlearn.io.tables.records import Records
from eqlearn.io.tables.sheet import label_key
from eqlearn.io.tokens import to_number


def coded_actions(
    records: Records, columns: LongColumns, symmetric: bool | None
) -> tuple[list[list[str]], Integers, bool]:
    """Return each player's labels, each row's profile, and whether all players have the same labels."""
    found, codes = zip(*map(records.actions, columns.actions), strict=True)
    everyone = list(dict.fromkeys(name for names in found for name in names))
    shape = list(map(len, found))
    is_shared = symmetric or _are_one_population(records, columns, found, codes, symmetric is None)
    # Rows that run through the profiles once give the actions an order of their own.
    is_ordered = math.prod(shape) == len(records) and np.array_equal(
        _cells(codes, shape), np.arange(len(records))
    )
    labels = [everyone if is_shared else names for names in found]
    if is_ordered and not symmetric and len(columns.payoffs) > 1:
        labels, is_shared = list(found), all(names == found[0] for names in found)
    elif not is_ordered:
        labels = [_in_order(names, labels[0]) for names in labels]
    profiles = np.empty((len(found), len(records)), np.int64)
    for player, (names, wanted) in enumerate(zip(found, labels, strict=True)):
        places = {name: place for place, name in enumerate(wanted)}
        np.take([places[name] for name in names], codes[player], out=profiles[player])
    return labels, profiles.T, is_shared and len(found) > 1


def _are_one_population(
    records: Records, columns: LongColumns, found: Sequence[list[str]], codes: Sequence[Integers], guess: bool
) -> bool:
    """Whether the players have the same actions. In a league, some agents may only have had one seat."""
    common, shape = set(found[0]).intersection(*found), list(map(len, found))
    if len(common) == max(shape) or len(found) != 2 or not guess:
        return len(common) == max(shape)
    if shape == [1, 1] and len(columns.payoffs) < 2:
        return len(records) > 1 or not columns.payoffs
    if not columns.payoffs:
        return bool(common) or columns.winner == columns.actions[:1]
    # Two sides may share an action such as Wait. They meet in every way, or have payoffs of their own.
    if len(records) >= math.prod(shape) and len(np.unique(_cells(codes, shape))) == math.prod(shape):
        return False
    is_opposed = len(columns.payoffs) == 1 or bool(RATE.search(records.heading(columns.payoffs[0])))
    return bool(common) if is_opposed else 3 * len(common) > sum(shape)


def _cells(codes: Sequence[Integers], shape: list[int]) -> Integers:
    """Number the profiles in the order of a table."""
    cells = np.zeros(len(codes[0]), np.int64)
    for actions, size in zip(codes, shape, strict=True):
        cells = cells * size + actions
    return cells


def _are_numbers(labels: list[str]) -> bool:
    return all(math.isfinite(to_number(name)) for name in labels)


def _in_order(labels: list[str], first_players: list[str]) -> list[str]:
    """Numbers ascend, and actions that the first player has too are in its order."""
    if _are_numbers(labels):
        return sorted(labels, key=to_number)
    return first_players if set(first_players) == set(labels) else labels


def warn_of_near_twins(records: Records, labels: list[list[str]], profiles: Integers) -> None:
    """In a log, a misspelt name would pass for one more agent, who has played little."""
    for names in labels:
        spellings: dict[str, int] = {}
        for action, name in enumerate(names):
            twin = spellings.setdefault(label_key(unicodedata.normalize("NFKC", name)).rstrip("."), action)
            if twin != action:
                seats = [player for player, others in enumerate(labels) if others == names]
                rows = [np.flatnonzero((profiles[:, seats] == which).any(axis=1)) for which in (twin, action)]
                warnings.warn(
                    f"{names[twin]!r} and {name!r} are read as two actions; if they are one, see "
                    f"{records.where(min(rows, key=len)[0])}",
                    stacklevel=2,
                )
                return

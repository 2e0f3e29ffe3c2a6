"""The actions of a long table: which labels each player has, and in what order."""

import math
import unicodedata
import warnings

import numpy as np

from eqlearn.core.arrays import Integers
from eqlearn.io.observations import profile_numbers
from eqlearn.io.tables.headings import RATE
from eqlearn.io.tables.records import LongColumns, Records
from eqlearn.io.tables.sheet import label_key
from eqlearn.io.tokens import to_number


def coded_actions(
    records: Records, columns: LongColumns, symmetric: bool | None
) -> tuple[list[list[str]], Integers]:
    """Return each player's labels, and each row's profile."""
    found, codes = map(list, zip(*map(records.labels, columns.actions), strict=True))
    shape, profiles = list(map(len, found)), np.array(codes).T
    # Rows that run through the profiles once give the actions an order of their own.
    is_ordered = math.prod(shape) == len(records) and (np.diff(profile_numbers(profiles, shape)) == 1).all()
    if is_ordered and not symmetric and len(columns.payoffs) > 1:
        return found, profiles
    labels = found
    are_same = all(set(names) == set(found[0]) for names in found)
    if symmetric or are_same or (symmetric is None and _are_rivals(records, columns, found, profiles)):
        labels = [list(dict.fromkeys(name for names in found for name in names))] * len(found)
    labels = labels if is_ordered else list(map(_ascending, labels))
    for actions, names, wanted in zip(profiles.T, found, labels, strict=True):
        places = {name: place for place, name in enumerate(wanted)}
        actions[:] = np.take([places[name] for name in names], actions)
    return labels, profiles


def _ascending(names: list[str]) -> list[str]:
    return sorted(names, key=to_number) if np.isfinite(list(map(to_number, names))).all() else names


def _are_rivals(records: Records, columns: LongColumns, found: list[list[str]], profiles: Integers) -> bool:
    """Whether two seats draw on the same agents, although some of those have had only one of them."""
    common, shape = set(found[0]).intersection(*found), list(map(len, found))
    if len(found) != 2:
        return False
    if not columns.payoffs:
        return bool(common) or columns.is_beside_loser or shape == [1, 1]
    if shape == [1, 1]:
        return len(columns.payoffs) == 1 < len(records)
    # Two sides may share an action such as Wait. They meet in every way, or have payoffs of their own.
    if len(records) >= math.prod(shape) == np.count_nonzero(np.bincount(profile_numbers(profiles, shape))):
        return False
    is_opposed = len(columns.payoffs) == 1 or RATE.search(records.header[columns.payoffs[0]])
    return bool(common) if is_opposed else 3 * len(common) > sum(shape)


def warn_of_near_twins(records: Records, labels: list[list[str]], profiles: Integers) -> None:
    """In a log, a misspelt name would pass for one more agent, who has played little."""
    for names in labels:
        spellings: dict[str, int] = {}
        for action, name in enumerate(names):
            twin = spellings.setdefault(label_key(unicodedata.normalize("NFKC", name)).rstrip("."), action)
            if twin != action:
                seats = profiles[:, [others == names for others in labels]]
                uses = (np.flatnonzero((seats == which).any(axis=1)) for which in (twin, action))
                rarer = min(uses, key=len)
                where = f"; if they are one, see {records.line(rarer[0])}" if len(rarer) else ""
                warnings.warn(f"{names[twin]!r} and {name!r} are read as two actions{where}", stacklevel=2)
                return

"""Each player's actions in a long table: which labels are one action, who has them, and in what order."""

import math
from collections import Counter, defaultdict
from itertools import chain

import numpy as np

from eqlearn.core.arrays import Integers
from eqlearn.io.observations import profile_numbers
from eqlearn.io.tables import headings
from eqlearn.io.tables.cells import label_key
from eqlearn.io.tables.options import TableOptions, ambiguity
from eqlearn.io.tables.records import LongColumns, Records, merged
from eqlearn.io.tokens import to_number

Labels = list[list[str]]


def coded_actions(records: Records, columns: LongColumns, options: TableOptions) -> tuple[Labels, Integers]:
    """Return each player's labels, and each row's profile."""
    found, codes = map(list, zip(*map(records.labels, columns.actions), strict=True))
    profiles, symmetric = np.array(codes).T, options.symmetric
    if not options.verbatim and (usual := _usual_spellings(records, columns, options, found, profiles)):
        for player, names in enumerate(found):
            found[player], profiles[:, player] = merged(list(map(usual.get, names, names)), codes[player])
    shape = list(map(len, found))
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


def _usual_spellings(
    records: Records, columns: LongColumns, options: TableOptions, found: Labels, profiles: Integers
) -> dict[str, str]:
    """Map each label that has several spellings to the commonest, unless those may be separate actions."""
    keys = [list(map(label_key, names)) for names in found]
    spellings = defaultdict[str, list[str]](list)
    for name, key in dict(zip(chain(*found), chain(*keys), strict=True)).items():
        spellings[key].append(name)
    if not (twins := [names for names in spellings.values() if len(names) > 1]):
        return {}
    # Books tell `L` from `l`, and `Cd` from `cD`. And spellings that meet each other may be two agents.
    in_one_seat = any(len({*seat}) < len(seat) for seat in keys)
    is_short = any(len(names[0]) < 3 for names in twins)
    may_differ = is_short or (in_one_seat and _mirrors(keys, profiles) > _mirrors(found, profiles))
    is_table = len(profiles) == math.prod(map(len, found)) and (in_one_seat or len(columns.payoffs) > 1)
    if options.verbatim is None and (is_table or may_differ) and _is_full(found, profiles):
        return {}
    if options.verbatim is None and may_differ:
        cause = f"{twins[0][0]!r} and {twins[0][1]!r} differ only in how they are written"
        raise ambiguity(cause, "verbatim=False if they are one action", "verbatim=True if they are two")
    uses = Counter[str]()
    for names, actions in zip(found, profiles.T, strict=True):
        uses.update(dict(zip(names, np.bincount(actions).tolist(), strict=True)))
    return {name: max(names, key=uses.__getitem__) for names in twins for name in names}


def _mirrors(found: Labels, profiles: Integers) -> int:
    """Count the rows in which the first and the last player have the same label."""
    places = merged(found[0] + found[-1], np.arange(len(found[0] + found[-1])))[1]
    return int(np.count_nonzero(places[profiles[:, 0]] == places[len(found[0]) + profiles[:, -1]]))


def _is_full(found: Labels, profiles: Integers) -> bool:
    size = math.prod(shape := list(map(len, found)))
    return len(profiles) >= size == int(np.count_nonzero(np.bincount(profile_numbers(profiles, shape))))


def _ascending(names: list[str]) -> list[str]:
    return sorted(names, key=to_number) if np.isfinite(list(map(to_number, names))).all() else names


def _are_rivals(records: Records, columns: LongColumns, found: Labels, profiles: Integers) -> bool:
    """Whether two seats draw on the same agents, although some of those have had only one of them."""
    common, shape = set(found[0]).intersection(*found), list(map(len, found))
    if len(found) != 2:
        return False
    if not columns.payoffs:
        return bool(common) or columns.is_beside_loser or shape == [1, 1]
    if shape == [1, 1]:
        return len(columns.payoffs) == 1 < len(records)
    # Two sides may share an action such as Wait. They meet in every way, or have payoffs of their own.
    if _is_full(found, profiles):
        return False
    is_opposed = len(columns.payoffs) == 1 or headings.RATE.search(records.header[columns.payoffs[0]])
    # Seats such as home and away have no actions of their own, and a shared action would meet itself.
    seats = [headings.usual_seat(headings.words_of(records.header[column])) for column in columns.actions]
    are_seats = None not in seats and not records.headed(headings.ACTION, columns.actions)
    return (
        bool(common)
        if is_opposed or (are_seats and not _mirrors(found, profiles))
        else 3 * len(common) > sum(shape)
    )

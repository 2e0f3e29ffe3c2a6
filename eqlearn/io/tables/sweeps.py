"""Long tables that hold several games, one for each value of some column."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.errors import InputError
from eqlearn.io.tables import headings
from eqlearn.io.tables.columns import LongColumns
from eqlearn.io.tables.numerals import value
from eqlearn.io.tables.records import Records
from eqlearn.io.tables.rows import cell_text
from eqlearn.queries.records import ProfileSummary

_MOST_VALUES = 1000
_COVERED = 0.8
_BY_CHANCE = 1e-6


def selected(records: Records, where: Mapping[str, object]) -> Records:
    """Keep the rows that have these values."""
    for heading, wanted in where.items():
        cells, codes = records.coded(records.find(heading, "where")[0])
        text = cell_text(wanted)
        fits = np.array([cell == text or value(cell, ".") == value(text, ".") for cell in cells], bool)
        if not fits.any():
            raise InputError(
                f"no row has {text!r} under {heading!r}; it holds {', '.join(map(repr, cells[:8]))}"
            )
        records = records.select(fits[codes])
    return records


def refuse_sweep(records: Records, columns: LongColumns, rows: ProfileSummary) -> None:
    """Refuse to average games that an unused column tells apart: each of its values has every profile."""
    used = {*columns.actions, *columns.payoffs, *columns.winner, *columns.counts}
    if len(rows.counts) != len(records):
        return
    profiles = None
    for column, heading in enumerate(records.header):
        if column in used or not heading or headings.BOOKKEEPING.fullmatch(heading):
            continue
        if not columns.payoffs and (headings.RESULT.search(heading) or headings.TIES.search(heading)):
            continue
        if len(records) > _MOST_VALUES and 4 * len(set(sample := records.sample(column))) > 3 * len(sample):
            continue
        cells, codes = records.coded(column)
        if not 1 < len(cells) <= min(_MOST_VALUES, len(records) // 2):
            continue
        profiles = _numbered(rows.profiles) if profiles is None else profiles
        if _tells_apart(codes, profiles, rows.means, bool(columns.payoffs)):
            raise InputError(
                f"the payoffs depend on the column {heading!r}, so the table holds a game for each of its "
                f"values; pass where={{{heading!r}: {cells[0]!r}}} to pick one, or "
                f"actions={records.names(columns.actions)} to average them all"
            )


def _numbered(profiles: Integers) -> Integers:
    """Number the distinct profiles from 0."""
    numbers = np.zeros(len(profiles), np.int64)
    for actions in profiles.T:
        numbers = pd.factorize(numbers * (actions.max() + 1) + actions)[0]
    return numbers


def _tells_apart(groups: Integers, cells: Integers, payoffs: Floats, are_payoffs: bool) -> bool:
    """Whether nearly every group has every profile, with payoffs that differ by more than noise would."""
    profiles, size = cells.max() + 1, groups.max() + 1
    if _COVERED * profiles * size > len(groups):
        return False
    parts = cells * size + groups
    if (both := np.count_nonzero(np.bincount(parts))) < _COVERED * profiles * size:
        return False
    overall, within = _scatter(cells, payoffs), _scatter(parts, payoffs)
    if both == len(groups):
        return are_payoffs and bool(overall.any())
    from scipy.special import betainc

    # The F test of an analysis of variance, written with the share of the scatter that is left.
    left = np.divide(within, overall, out=np.ones(len(within)), where=overall > 0).clip(0, 1)
    return bool((betainc((len(groups) - both) / 2, (both - profiles) / 2, left) < _BY_CHANCE).any())


def _scatter(groups: Integers, payoffs: Floats) -> Floats:
    """Return each player's sum of squared distances from the mean of each row's group."""
    sizes, firsts = np.maximum(np.bincount(groups), 1), np.zeros(groups.max() + 1, np.int64)
    firsts[groups] = np.arange(len(groups))
    shifted = (payoffs - payoffs[firsts[groups]]).T  # Equal payoffs then have no scatter at all.
    return np.array(
        [np.sum((values - (np.bincount(groups, values) / sizes)[groups]) ** 2) for values in shifted]
    )

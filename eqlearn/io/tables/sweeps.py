"""Rows that are not independent plays of one game: sweeps over a parameter, and copies of a match."""

import numpy as np

from eqlearn.core.arrays import Floats, Integers
from eqlearn.io.tables.headings import MATCH, RESULT
from eqlearn.io.tables.options import ambiguity
from eqlearn.io.tables.records import LongColumns, Records

_COVERED = 0.8
_BY_CHANCE = 1e-6


def without_copies(records: Records, columns: LongColumns) -> Records:
    """Drop rows that repeat a match, id and all, unless other rows show that an id stands for a series."""
    frame, spare = records.frame, records.unused(columns, "repeat", "note")
    ids = [column for column in spare if MATCH.fullmatch(records.header[column])]
    if not ids or any(frame.iloc[:, column].is_unique for column in ids):
        return records
    repeats = frame.iloc[:, ids + columns.actions].duplicated().to_numpy()
    headed = [column for column, name in enumerate(records.header) if name and not name.startswith("Unnamed")]
    are_copies = repeats.any() and (repeats == frame.iloc[:, headed].astype(str).duplicated()).all()
    return records.select(~repeats) if are_copies else records


def refuse_sweep(
    records: Records, columns: LongColumns, cells: Integers, residuals: Floats, are_outcomes: bool
) -> None:
    """Refuse to average games that an unused column tells apart: nearly every value has every profile.

    `cells` numbers each row's profile, and `residuals` are its results less that profile's means.
    """
    if not residuals.any():
        return
    profiles = cells.max() + 1
    most = int(len(records) / max(_COVERED * profiles, 2))
    for column in records.unused(columns, "setting", "words", "numbers", "action"):
        if not (name := records.header[column]) or (RESULT.search(name) and not columns.payoffs):
            continue
        if len(values := records.distinct(column, most)) < 2:
            continue
        # Goals and the like go with who won, but follow from the game. A parameter is set in turn, or evenly.
        codes = records.coded(column)[1]
        is_planned = records.kinds[column] == "setting" or not np.ptp(np.bincount(codes))
        if are_outcomes and not is_planned and np.count_nonzero(np.diff(codes)) >= len(values):
            continue
        sizes = np.bincount(parts := cells * len(values) + codes)
        if (played := int(np.count_nonzero(sizes))) < _COVERED * profiles * len(values):
            continue
        if played == len(records):  # With no repeats, noise cannot be told from an effect.
            matters = bool(columns.payoffs) or records.kinds[column] == "setting"
        else:
            matters = _chance(parts, sizes, residuals, played - profiles, len(records) - played) < _BY_CHANCE
        if matters:
            raise ambiguity(
                f"the results seem to depend on the column {name!r}, so each of its values has its own game",
                f"where={{{name!r}: {values[0]!r}}} to pick one",
                f"actions={records.names(*columns.actions)} to average them all",
            )


def _chance(parts: Integers, sizes: Integers, residuals: Floats, between: int, within: int) -> float:
    """Return the least of the players' p-values in an analysis of variance, with these degrees of freedom."""
    from scipy.special import betainc

    explained = np.array([(np.bincount(parts, values) ** 2 / sizes.clip(1)).sum() for values in residuals.T])
    totals = np.einsum("rp,rp->p", residuals, residuals)
    left = 1 - explained[totals > 0] / totals[totals > 0]
    return float(betainc(within / 2, between / 2, left.clip(0, 1)).min(initial=1))

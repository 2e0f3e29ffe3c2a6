"""Long tables that hold several games, one for each value of some column."""

import numpy as np

from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.errors import InputError
from eqlearn.io.tables.headings import RESULT
from eqlearn.io.tables.records import LongColumns, Records

_COVERED = 0.8
_BY_CHANCE = 1e-6


def refuse_sweep(records: Records, columns: LongColumns, cells: Integers, residuals: Floats) -> None:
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
        sizes = np.bincount(parts := cells * len(values) + records.coded(column)[1])
        if (played := int(np.count_nonzero(sizes))) < _COVERED * profiles * len(values):
            continue
        if played == len(records):  # With no repeats, noise cannot be told from an effect.
            matters = bool(columns.payoffs) or records.kinds[column] == "setting"
        else:
            matters = _chance(parts, sizes, residuals, played - profiles, len(records) - played) < _BY_CHANCE
        if matters:
            raise InputError(
                f"the results seem to depend on the column {name!r}, so the table holds a game for each of "
                f"its values; pass where={{{name!r}: {values[0]!r}}} to pick one, or "
                f"actions={records.names(columns.actions)} to average them all"
            )


def _chance(parts: Integers, sizes: Integers, residuals: Floats, between: int, within: int) -> float:
    """Return the least of the players' p-values in an analysis of variance, with these degrees of freedom."""
    from scipy.special import betainc

    explained = np.array([(np.bincount(parts, values) ** 2 / sizes.clip(1)).sum() for values in residuals.T])
    totals = np.einsum("rp,rp->p", residuals, residuals)
    left = 1 - explained[totals > 0] / totals[totals > 0]
    return float(betainc(within / 2, between / 2, left.clip(0, 1)).min(initial=1))

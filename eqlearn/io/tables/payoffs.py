"""The payoffs in each row of a long table, and what kind of numbers they are."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.errors import InputError
from eqlearn.games.base import checked_bounds
from eqlearn.io import observations
from eqlearn.io.tables import doubts, headings, leagues
from eqlearn.io.tables.records import LongColumns, Records
from eqlearn.queries.records import ProfileSummary

_LARGEST_AVERAGED = 1e150


class ResultScale(NamedTuple):
    """`total` is what two players' payoffs add up to: 0 if only one is given, and None if it varies."""

    bounds: ArrayLike | None
    total: float | None
    are_outcomes: bool = False
    are_rates: bool = False


def paid_rows(
    records: Records, columns: LongColumns, bounds: ArrayLike | None, profiles: Integers, shares_actions: bool
) -> tuple[ProfileSummary, ResultScale]:
    """Return the payoffs in each row, with costs negated."""
    games, names = records.games(columns), [records.header[column] for column in columns.payoffs]
    payoffs, are_costs = records.numbers(columns.payoffs), np.isin(columns.payoffs, columns.costs)
    if np.abs(payoffs).max() > _LARGEST_AVERAGED and len(np.unique(profiles, axis=0)) < games.sum():
        raise InputError("the payoffs are too large to average; rescale them")
    if columns.counts and all(headings.TOTAL.search(name) or "losses" in name.lower() for name in names):
        payoffs = payoffs / games[:, None]
    if bounds is not None:
        if shares_actions and len(names) == 1:
            doubts.question_points(names[0], payoffs)
        pairs = checked_bounds(bounds, profiles.shape[1])
        for column, paid, (low, high) in zip(columns.payoffs, payoffs.T, pairs, strict=False):
            fault = f"is outside the bounds ({low:g}, {high:g})"
            records.forbid((paid < low) | (paid > high), [column], fault)
        bounds = np.where(np.resize(are_costs, len(pairs))[:, None], 0 - pairs[:, ::-1], pairs)
    # Costs have their scale as they are written: rates of losses, once negated, would pass for margins.
    rate = headings.LOSS_RATE if columns.costs else headings.RATE
    payoffs = payoffs if are_costs.all() else np.where(are_costs, 0 - payoffs, payoffs)
    are_rates = all(map(rate.search, names)) and 0 <= payoffs.min() <= payoffs.max() <= 100
    payoffs, scale = _scaled(payoffs, profiles.shape[1], are_rates, shares_actions)
    if are_costs.all():
        limits = None if scale.bounds is None else 0 - np.flip(scale.bounds, -1)
        payoffs, scale = 0 - payoffs, scale._replace(bounds=limits, total=scale.total and -scale.total)
    rows = ProfileSummary(profiles, games, payoffs, _scatter(records, columns, games))
    return rows, scale if bounds is None else scale._replace(bounds=bounds)


def _scaled(
    payoffs: Floats, players: int, are_rates: bool, shares_actions: bool
) -> tuple[Floats, ResultScale]:
    """Return the scale of these payoffs. Two win rates that leave out ties each get half of those."""
    has_both, whole = payoffs.shape[1] == 2, 1.0 if payoffs.max() <= 1 else 100.0
    total = 0.0 if payoffs.shape[1] < players else None
    if has_both:
        halves = payoffs[:, 0] / 2 + payoffs[:, 1] / 2
        if are_rates and shares_actions and halves.max() <= whole / 2 * (1 + leagues.ROUNDING):
            payoffs, total = payoffs + (whole / 2 - halves)[:, None], whole
        elif np.ptp(halves) <= 1e-12 * max(-payoffs.min(), payoffs.max()):
            total = 2 * float(halves[0])
    low = -1.0 if payoffs[:, 0].min() < 0 or (has_both and not total) else 0.0
    are_outcomes = total is not None and np.isin(payoffs[:, 0], [low, (low + 1) / 2, 1]).all()
    if total is None or not (are_rates or are_outcomes):
        return payoffs, ResultScale(None, total)
    bounds = observations.opposed_bounds((low, whole), total) if has_both else (low, whole)
    return payoffs, ResultScale(bounds, total, not are_rates, are_rates)


def _scatter(records: Records, columns: LongColumns, games: Integers) -> Floats:
    """Return the scatter within each row. That of a mean with no standard deviation is NaN."""
    scatter = np.zeros((len(games), len(columns.payoffs)))

    def stem(column: int) -> set[str]:
        heading = headings.without(headings.DEVIATION, records.header[column])
        return set(headings.words_of(headings.without(headings.MEAN, heading)))

    deviations = records.headed(headings.DEVIATION, records.unused(columns))
    for player, column in enumerate(columns.payoffs if columns.counts else []):
        found = [other for other in deviations if stem(other) == stem(column) or len(columns.payoffs) == 1]
        spreads = records.select(games > 1).numbers(found, "deviation")[:, 0] if len(found) == 1 else np.nan
        scatter[games > 1, player] = spreads**2 * (games[games > 1] - 1)
    return scatter

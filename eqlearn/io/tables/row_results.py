"""What each row of a long table says of the result: payoffs, a winner, or a tally of games."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.errors import InputError
from eqlearn.games.base import checked_bounds
from eqlearn.io.tables import headings, leagues, observations
from eqlearn.io.tables.columns import LongColumns
from eqlearn.io.tables.options import TableOptions
from eqlearn.io.tables.records import Records
from eqlearn.io.tables.winners import first_results
from eqlearn.queries.records import ProfileSummary

_LARGEST_AVERAGED = 1e150


class ResultScale(NamedTuple):
    """What kind of numbers a table's results are.

    Attributes
    ----------
    bounds
        Those that were given, or that follow from the kind.
    total
        What the payoffs of two players add up to, which is 0 if only one is given. None if it varies.
    are_results, are_rates
        Whether they are wins, ties and losses, or rates of those; and whether they are rates.
    """

    bounds: ArrayLike | None
    total: float | None
    are_results: bool
    are_rates: bool = False


WINS_AND_LOSSES = ResultScale((0, 1), 0.0, are_results=True)


def tallied_rows(
    records: Records, columns: LongColumns, options: TableOptions, labels: list[list[str]], profiles: Integers
) -> ProfileSummary:
    """Return the first player's share of wins in each row that has games."""
    if len(columns.counts) > 3 or (len(columns.counts) > 1 and columns.winner):
        raise InputError("counts names a column of games, or without winner= those of wins, losses and ties")
    if len(columns.counts) > 1:
        return observations.tallied(profiles, *records.tallies(columns.counts).T)
    games = games_in(records, columns)
    if columns.counts and not options.sides and _counts_wins(records, columns):
        tied = [place for place, name in enumerate(records.header) if headings.TIES.search(name)][:1]
        wins, ties = records.numbers(columns.winner, "count")[:, 0], records.tallies(tied).sum(axis=1)
        if (wrong := (wins < 0) | (wins + ties > games)).any():
            row = int(wrong.argmax())
            raise InputError(
                f"{records.where(row)}: {wins[row]:g} wins cannot come from {games[row]:,} games"
            )
        return observations.tallied(profiles, wins, games - wins - ties, ties)
    results = first_results(records, columns, options, labels, profiles)[:, None]
    rows = ProfileSummary(profiles, games, results, np.zeros(results.shape))
    return rows.select(games > 0) if columns.counts else rows


def _counts_wins(records: Records, columns: LongColumns) -> bool:
    """Whether the column for the winner holds a number of wins, as opposed to an agent or a side."""
    column, *others = columns.winner
    heading = records.heading(column)
    if others or column in columns.actions or records.is_worded(column) or headings.WINNER.search(heading):
        return False
    is_named = headings.WINS.search(heading) or headings.POINTS.search(heading)
    return bool(is_named or records.numbers([column], "count").max() > 2)


def games_in(records: Records, columns: LongColumns) -> Integers:
    """Return how many games each row stands for."""
    if len(columns.counts) > 1:
        raise InputError("beside payoffs, counts names one column: the number of games in each row")
    if not columns.counts:
        return np.ones(len(records), np.int64)
    return records.tallies(columns.counts)[:, 0].astype(np.int64)


def paid_rows(
    records: Records, columns: LongColumns, bounds: ArrayLike | None, profiles: Integers, shares_actions: bool
) -> tuple[ProfileSummary, ResultScale]:
    """Return the payoffs in each row, with costs negated, and what kind of numbers they are."""
    games, names = games_in(records, columns), list(map(records.heading, columns.payoffs))
    payoffs, are_costs = records.numbers(columns.payoffs), np.isin(columns.payoffs, columns.costs)
    if np.abs(payoffs).max() > _LARGEST_AVERAGED and len(np.unique(profiles, axis=0)) < games.sum():
        raise InputError("the payoffs are too large to average; rescale them")
    if columns.counts and all(map(headings.TOTAL.search, names)):
        payoffs = payoffs / games[:, None]
    if bounds is not None:
        pairs = checked_bounds(bounds, profiles.shape[1])
        _require_within(records, columns, payoffs, pairs[: len(names)])
        bounds = np.where(np.resize(are_costs, len(pairs))[:, None], 0 - pairs[:, ::-1], pairs)
    if columns.costs:
        payoffs = np.where(are_costs, 0 - payoffs, payoffs)
    are_rates = all(map(headings.RATE.search, names)) and 0 <= payoffs.min() <= payoffs.max() <= 100
    payoffs, scale = _scaled(payoffs, profiles.shape[1], are_rates, shares_actions)
    rows = ProfileSummary(profiles, games, payoffs, _scatter(records, columns, games))
    return rows, scale if bounds is None else scale._replace(bounds=bounds)


def _require_within(records: Records, columns: LongColumns, payoffs: Floats, bounds: Floats) -> None:
    low, high = bounds.T
    if (outside := (payoffs < low) | (payoffs > high)).any():
        row, player = np.argwhere(outside)[0]
        raise InputError(
            f"{records.place(row, columns.payoffs[player])}: {payoffs[row, player]:g} is outside the "
            f"bounds ({low[player]:g}, {high[player]:g})"
        )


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
    if total is None or not (are_rates or are_outcomes(payoffs[:, 0])):
        return payoffs, ResultScale(None, total, are_results=False)
    has_sign = payoffs[:, 0].min() < 0 or (has_both and not total)
    first = (-1.0, 1.0) if has_sign else (0.0, whole)
    bounds = observations.opposed_bounds(first, total) if has_both else first
    return payoffs, ResultScale(bounds, total, True, are_rates)


def _scatter(records: Records, columns: LongColumns, games: Integers) -> Floats:
    """Return the scatter within each row. That of a mean with no standard deviation is NaN."""
    scatter = np.zeros((len(games), len(columns.payoffs)))
    if not columns.counts:
        return scatter

    def stem(column: int) -> set[str]:
        heading = headings.without(headings.DEVIATION, records.heading(column))
        return set(headings.words_of(headings.without(headings.MEAN, heading)))

    deviations = [place for place, name in enumerate(records.header) if headings.DEVIATION.search(name)]
    averaged = records.select(games > 1)
    for player, column in enumerate(columns.payoffs):
        found = [place for place in deviations if stem(place) == stem(column) or len(columns.payoffs) == 1]
        is_given = len(found) == 1 and found != [column]
        spreads = averaged.numbers(found, "deviation")[:, 0] if is_given else np.nan
        scatter[games > 1, player] = spreads**2 * (games[games > 1] - 1)
    return scatter


def are_outcomes(results: Floats) -> bool:
    """Whether these are all 0, 0.5 or 1, or all -1, 0 or 1."""
    scaled = (results + 1) / 2 if results.min() < 0 else results
    return bool(((scaled == 0) | (scaled == 1) | (scaled == 0.5)).all())

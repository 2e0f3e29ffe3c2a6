"""The game of a table that has a row for each profile, or for each observation."""

import math
import re
from collections.abc import Sequence
from functools import partial
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.errors import InputError
from eqlearn.core.limits import check_shape
from eqlearn.core.spreads import RATE_ROUNDING
from eqlearn.games.base import SHARED_ROLE
from eqlearn.games.finite import FiniteGame
from eqlearn.io import observations
from eqlearn.io.names import described
from eqlearn.io.observations import against, as_matrix, opposed_bounds
from eqlearn.io.profiles import mean_payoffs
from eqlearn.io.tables import headings, leagues
from eqlearn.io.tables.long_table import LongTable
from eqlearn.io.tables.options import TableOptions, ambiguity
from eqlearn.io.tables.records import Records
from eqlearn.queries.empirical import EmpiricalGame
from eqlearn.queries.records import ProfileSummary

_LEAST_REPEATS = 8
"""If so many repeats all agree, results are taken to have no noise in the test for a league."""
_FAR_OUT = 6.0
"""Standard errors by which opposite results must miss their sum, to show that a log is not a league's."""


def read_long_form(records: Records, options: TableOptions) -> FiniteGame:
    table = LongTable(records, options)
    if table.scale.total is None:
        if options.symmetric and _is_listed_twice(table):
            return _symmetric(table)
        return _game(table, table.summary, table.scale.bounds, pooled=bool(options.symmetric))
    if not table.shares_actions or options.symmetric is False:
        return _seat_by_seat(table)
    check_shape(table.shape)
    even = _even_result(table)
    is_opposed = even is not None or table.scale.are_rates
    if is_opposed and table.is_full and table.columns.payoffs and not options.symmetric:
        game = _seat_by_seat(table)  # Nothing is missing, so nothing need be assumed of the seats.
        if even is not None and table.is_observed:
            cast("EmpiricalGame", game).league = cast("EmpiricalGame", _league(table, even))
        return game
    if even is not None:
        return _league(table, even)
    if options.symmetric:
        return _symmetric(table)
    cause = leagues.NO_LEAGUE
    as_league = [leagues.as_scores(*table.scale.span)] * (table.is_observed and options.bounds is None)
    if table.scale.are_outcomes or table.scale.are_rates:
        low, high = sorted(0 + table.sign * np.ravel(np.array(table.scale.bounds))[:2])
        cause += ": either the seat matters, or both players can win"
        as_league = [f"bounds=({low:g}, {high:g}) if this is a league's log"]
    raise ambiguity(cause, *as_league, *leagues.SYMMETRIC_OR_NOT)


def _even_result(table: LongTable) -> float | None:
    """Return the result of an even match, if the table can be a league's."""
    summary, options = table.summary, table.options
    bounds, total, are_outcomes, are_rates, span = table.scale
    if summary.means.shape[1] > 1:
        return (total or 0) / 2
    # A user who states the results of a loss and of a win has said that these are a league's.
    is_stated = (are_outcomes or are_rates) and options.bounds is not None
    if not table.columns.payoffs or is_stated or (are_rates and options.symmetric):
        return leagues.even_of_bounds(bounds)
    means = as_matrix(summary, summary.means[:, 0], table.shape[0])
    slack = leagues.NOISE if are_outcomes or are_rates else RATE_ROUNDING
    name, cells = table.records.header[column := table.columns.payoffs[0]], table.records.sample(column)
    if np.isnan(means + means.T).all() and 0 <= span[0] <= span[1] <= 1 and "%" not in "".join(cells):
        if are_rates and re.search("(?i)%|pct|percent", name):
            readings = "bounds=(0, 100) if they are percents", "bounds=(0, 1) if they are shares"
            raise ambiguity(f"the numbers under {name!r} are never above 1", *readings)
        if bounds is None and not headings.SHARE.search(name):
            raise leagues.unknown_scale(span[1])
    sign = table.sign if bounds is None else 1
    even = leagues.even_result(sign * means, slack, _allowed_errors(table), bounds, span)
    return even and sign * even


def _allowed_errors(table: LongTable) -> Floats:
    """Return a matrix of the most that noise could explain in each mean."""
    summary, (bounds, _, are_outcomes, are_rates, _) = table.summary, table.scale
    repeats = summary.counts.sum() - len(summary.counts)
    variance = np.nansum(summary.scatter) / max(repeats, 1)
    is_unsure = are_outcomes or are_rates or not repeats or np.isnan(summary.scatter).any()
    is_steady = repeats >= _LEAST_REPEATS and not summary.scatter.any()
    is_noisy = table.is_observed or table.options.counts is False
    if bounds is not None and is_noisy and is_unsure and not is_steady:
        variance = float(np.ptp(np.ravel(bounds)[:2])) ** 2 / 4
    return as_matrix(summary, _FAR_OUT * np.sqrt(variance / summary.counts), table.shape[0], 0)


def _league(table: LongTable, even: float) -> FiniteGame:
    first, size, total = observations.of_first_player(table.summary), table.shape[0], table.scale.total or 0.0
    matrix = leagues.completed(as_matrix(first, first.means[:, 0], size), even)
    if not table.is_observed and not np.isnan(matrix).any():
        matrix = matrix / 2 - matrix.T / 2 + even if table.options.symmetric else matrix
        game = FiniteGame([matrix, total - matrix], *table.names)
        return described(game, f"a league of known results ({table.sources}), in which {even:g} is even")
    kept = leagues.listed_once(first, size, even) if _may_list_both_sides(table) else first
    what = f"log ({table.sources})"
    if len(kept.counts) < len(first.counts):
        what += ", in which games that are listed from both sides count once"
    return observations.league_log(kept, table.names, even, table.scale.bounds, what, total)


def _may_list_both_sides(table: LongTable) -> bool:
    """Whether a table has tallies, an opponent, or two rows for each value of a column such as `match_id`."""
    records, columns = table.records, table.columns
    repeats = records.unused(columns, "repeat")
    match_ids = [
        column for column in repeats if re.fullmatch(r"(?i)(?:match|game).?id", records.header[column])
    ]
    if any(records.frame.iloc[:, column].is_unique for column in match_ids):
        return False
    if columns.counts or records.headed(headings.OPPONENT, columns.actions):
        return True
    numbering = (records.frame.iloc[:, column] for column in records.unused(columns, "repeat", "note"))
    return any(ids.isin(ids[:1]).sum() == 2 and (ids.value_counts() == 2).all() for ids in numbering)


def _seat_by_seat(table: LongTable) -> FiniteGame:
    if table.summary.means.shape[1] > 1:
        return _game(table, table.summary, table.scale.bounds)
    return _game(table, against(table.summary), opposed_bounds(table.scale.bounds), kind="zero-sum ")


def _swapped_places(table: LongTable) -> Integers:
    """Return where the summary has each of its profiles with the two actions swapped, or -1."""
    check_shape(table.shape)
    first, second = table.summary.profiles.T
    places = as_matrix(table.summary, np.arange(len(first)), table.shape[0], -1)
    return np.asarray(places[second, first], np.int64)


def _is_listed_twice(table: LongTable) -> bool:
    """Whether each game of two players has a row from either side."""
    if len(table.shape) != 2 or ((places := _swapped_places(table)) < 0).any():
        return False
    _, counts, means, _ = table.summary
    return bool((counts == counts[places]).all() and np.allclose(means, means[places, ::-1], 1e-9, 0))


def _symmetric(table: LongTable) -> FiniteGame:
    """Use only the first player's payoffs. The other's are in the rows with the actions swapped."""
    summary, places = observations.of_first_player(table.summary), _swapped_places(table)
    first, second = summary.profiles.T
    if (places < 0).any():
        paid, other = (table.names.actions[0][action] for action in summary.profiles[places.argmin()])
        raise InputError(f"there is a payoff for {paid!r} against {other!r}, but none the other way round")
    swapped = summary.select(places)
    counts = np.minimum(summary.counts, swapped.counts)
    if np.array_equal(summary.counts, swapped.counts):  # Each game may have two rows, even in self-play.
        counts = np.where(first == second, (counts + 1) // 2, counts)
    scatter = np.hstack([side.scatter * (counts / side.counts)[:, None] for side in (summary, swapped)])
    both = ProfileSummary(summary.profiles, counts, np.hstack([summary.means, swapped.means]), scatter)
    return _game(table, both.select(first <= second), table.scale.bounds, pooled=True)


def _game(
    table: LongTable, summary: ProfileSummary, bounds: ArrayLike | None, pooled: bool = False, kind: str = ""
) -> FiniteGame:
    """Build a game from a payoff for each player. The seats may be `pooled`."""
    roles, kind = ((SHARED_ROLE,) * len(table.shape), "symmetric ") if pooled else (None, kind)
    if table.is_observed:
        log = observations.empirical_game(summary, table.names, bounds, roles)
        seats = "with seats pooled" if pooled else "seat by seat"
        return described(log, f"a {kind}log ({table.sources}), {seats}: {observations.extent(log)}")
    if pooled:
        payoffs = observations.empirical_game(summary, table.names, None, roles).to_finite().payoffs
        if not np.allclose(payoffs[:, *summary.profiles.T].T, summary.means, 1e-9, 0):
            raise ambiguity("the payoffs change with the seats", "counts=True to average them as a log")
    else:
        payoffs = mean_payoffs(summary.profiles, summary.means, table.shape, partial(_missing, table))
    game = FiniteGame(payoffs, *table.names)
    game.roles = roles
    return described(game, f"a {kind}table of known payoffs ({table.sources})")


def _missing(table: LongTable, profile: Sequence[int]) -> str:
    """Name a missing profile, and where its rarest action appears, since that may be misspelt."""
    chosen = [labels[action] for labels, action in zip(table.names.actions, profile, strict=True)]
    uses = zip(chosen, map(np.flatnonzero, (table.profiles == profile).T), strict=True)
    name, rows = min(uses, key=lambda use: len(use[1]) or math.inf)
    where = f", whose {name!r} first appears on {table.records.line(rows[0])}" if len(rows) else ""
    return f"{tuple(chosen)}{where} (if the rows are observations, pass counts=True)"

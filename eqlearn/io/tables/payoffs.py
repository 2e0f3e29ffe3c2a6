"""The payoffs of a long table: whether its numbers can be anything else, and on what scale they are."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.analysis.programs.scaling import largest
from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.errors import InputError
from eqlearn.core.spreads import RATE_ROUNDING
from eqlearn.games.base import checked_bounds
from eqlearn.io import observations
from eqlearn.io.tables import headings, seats
from eqlearn.io.tables.cells import is_flagged
from eqlearn.io.tables.headings import MEAN, PAYOFF, POINTS, RESULT, WINS, words_of
from eqlearn.io.tables.options import ambiguity
from eqlearn.io.tables.records import LongColumns, Records
from eqlearn.io.tables.winners import as_sides, drawn_columns
from eqlearn.queries.records import ProfileSummary

_LARGEST_AVERAGED = 1e150


class ResultScale(NamedTuple):
    """`total` is what two players' payoffs add up to: 0 if only one is given, and None if it varies.

    `span` has the least and the most of the first player's rows, as they are written.
    """

    bounds: ArrayLike | None
    total: float | None
    are_outcomes: bool = False
    are_rates: bool = False
    span: tuple[float, float] = (0, 1)


def question_payoffs(records: Records, columns: LongColumns, may_be_costs: bool) -> None:
    """Refuse columns that no argument called payoffs, if they have any other reading."""
    found = records.names(*(paid for _, paid in sorted(zip(columns.actions, columns.payoffs, strict=False))))
    others = list((_readings_of_one if len(columns.payoffs) == 1 else _readings_of_all)(records, columns))
    if may_be_costs and _may_be_costs(records, columns):
        others.append(f"costs={found} if less is better")
    if others:
        as_payoffs = f"payoffs={found} for payoffs as they stand"
        raise ambiguity(f"the numbers under {found} can be read in several ways", *others, as_payoffs)


def _may_be_costs(records: Records, columns: LongColumns) -> bool:
    players = records.names(*columns.actions)
    return any(headings.may_be_cost(records.header[at], players, records.caption) for at in columns.payoffs)


def _readings_of_all(records: Records, columns: LongColumns) -> Iterator[str]:
    """Yield what a column for each player may hold, if not their payoffs."""
    names = [records.header[column] for column in columns.payoffs]
    marks = {mark[0].lower().rstrip("s") for mark in map(PAYOFF.search, names) if mark}
    amounts = [name for name in names if name.isalpha() and headings.AMOUNT.fullmatch(name)]
    sorts = {(not (RESULT.search(at) or WINS.search(at)), not MEAN.search(at), at in amounts) for at in names}
    if len(sorts) > 1 or (len(marks) > 1 and not all(headings.without(PAYOFF, name) for name in names)):
        if len(names) == 2 and not (records.floats(columns.payoffs[1]) % 1).any():
            use = "winner" if records.kinds[columns.payoffs[0]] == "wins" else "payoffs"
            yield f"{use}={names[0]!r}, counts={names[1]!r} if the second is each row's number of games"
        yield seats.ONE_MEASURE
    if len(names) == 2 and not all(map(PAYOFF.search, names)) and (ties := records.unused(columns, "ties")):
        yield f"counts={records.names(*columns.payoffs, ties[0])} if they count each side's wins"


def _readings_of_one(records: Records, columns: LongColumns) -> Iterator[str]:
    """Yield what a single column may hold, if not all that the first player is paid."""
    (column,), players = columns.payoffs, seats.telling_words(records, columns.actions)
    name, results = records.header[column], records.numbers([column])[:, 0]
    if sorted(map(" ".join, players)) in (["", "player"], ["", "agent"]):
        raise InputError("the table has a row for each player, not for each profile; give each a column")
    are_codes = np.isin(results, [0, 1, 2]).all()
    if are_codes and not (headings.KNOWN.search(name) or WINS.search(name)):
        # Beside an agent and its opponent, a result is the agent's.
        is_own = not RESULT.search(name) or records.headed(headings.OPPONENT, columns.actions)
        is_gain = is_own and not _may_be_costs(records, columns)
        doubtful = ["12"] if PAYOFF.search(name) else ["12", "012"] if is_gain else ["12", "012", "01"]
        if (codes := "".join(code for code in "012" if int(code) in results)) in doubtful:
            yield as_sides(records, column, list(codes))
    are_fractions = all(re.fullmatch(r"\d+/\d+", cell) for cell in records.sample(column))
    if are_fractions and results.max() <= 1 and not columns.counts:
        yield "counts= with a column of its own for the games, as these may be wins out of games"
    may_add_up = columns.counts and POINTS.search(name) and not headings.STATISTIC.search(name)
    if may_add_up and results.max() > 1 and (results <= records.games(columns)).all():
        yield f"winner={name!r} if it counts wins, and is no mean"
    if WINS.search(name) and results.max() > 1:
        yield f"winner={records.names(columns.actions[0])}, counts={name!r} if opposite rows count the losses"
    are_wins = headings.RATE.search(name) or WINS.search(name) or (are_codes and results.max() < 2)
    stems, rival = {word[:3] for word in words_of(name) if word.isalpha()}, set(players[-1])
    for won, lost in (1, 0), (1, -1):
        if records.holds_only(column, won, lost) and not headings.KNOWN.search(name):
            flags = [
                other for other in records.unused(columns, "ties") if _shows_ties(records, column, other)
            ]
            if marks := flags + drawn_columns(records, columns):
                sides = "" if records.kinds[column] == "wins" and not lost else f", sides=({won}, {lost})"
                yield f"winner={name!r}{sides} to count the ties that {records.names(marks[0])} marks"
                return
    for other in records.unused(columns, "numbers", "ties", "losses"):
        words = words_of(records.header[other])
        if are_wins and _shows_ties(records, column, other):
            yield f"payoffs= with a column that counts half of each tie: {records.names(other)} shows ties"
        if rival and rival <= set(words) and not stems.isdisjoint(word[:3] for word in words):
            yield f"payoffs={records.names(column, other)} if that holds the other player's payoffs"


def _shows_ties(records: Records, wins: int, column: int) -> bool:
    """Whether a column has ties, or a rate of losses that leaves room for some."""
    if not headings.LOSS_RATE.search(records.header[column]):
        return records.kinds[column] == "ties" and bool(records.mapped(column, is_flagged).any())
    decided = records.numbers([wins, column]).sum(axis=1)
    return bool(decided.min() < (1 - RATE_ROUNDING) * (1 if decided.max() < 2 else 100))


def paid_rows(
    records: Records, columns: LongColumns, bounds: ArrayLike | None, profiles: Integers, shares_actions: bool
) -> tuple[ProfileSummary, ResultScale]:
    """Return the payoffs in each row, with costs negated."""
    games, names = records.games(columns), [records.header[column] for column in columns.payoffs]
    payoffs, are_costs = records.numbers(columns.payoffs), np.isin(columns.payoffs, columns.costs)
    if largest(payoffs) > _LARGEST_AVERAGED and len(np.unique(profiles, axis=0)) < games.sum():
        raise InputError("the payoffs are too large to average; rescale them")
    if columns.counts and all(headings.TOTAL.search(name) or "losses" in name.lower() for name in names):
        payoffs = payoffs / games[:, None]
    if bounds is not None:
        is_football = len(names) == 1 and POINTS.search(names[0]) and {*np.unique(payoffs)} == {0, 1, 3}
        if is_football and shares_actions:
            raise InputError(f"with 3, 1 and 0 under {names[0]!r}, a tie is not half a win; write 1, 0.5, 0")
        pairs = checked_bounds(bounds, profiles.shape[1])
        for column, paid, (low, high) in zip(columns.payoffs, payoffs.T, pairs, strict=False):
            fault = f"is outside the bounds ({low:g}, {high:g})"
            records.forbid((paid < low) | (paid > high), [column], fault)
        bounds = np.where(np.resize(are_costs, len(pairs))[:, None], 0 - pairs[:, ::-1], pairs)
    # Costs have their scale as they are written: rates of losses, once negated, would pass for margins.
    rate = headings.LOSS_RATE if columns.costs else headings.RATE
    payoffs = payoffs if are_costs.all() or not are_costs.any() else np.where(are_costs, 0 - payoffs, payoffs)
    named = {*words_of(names[0])} - {*words_of(records.names(*columns.actions))}  # A player may be `delta`.
    are_margins = len(names) == 1 and any(map(headings.MARGIN.fullmatch, named))
    are_rates = all(map(rate.search, names)) and 0 <= payoffs.min() <= payoffs.max() <= 100
    span = float(payoffs[:, 0].min()), float(payoffs[:, 0].max())
    payoffs, scale = _scaled(payoffs, profiles.shape[1], are_rates, shares_actions)
    if are_margins and span[0] >= 0:  # No row shows it, but the first player could have lost by as much.
        scale, span = ResultScale(None, scale.total), (-span[1] or -1, span[1])
    scale = scale._replace(span=span)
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
        if are_rates and shares_actions and halves.max() <= whole / 2 * (1 + RATE_ROUNDING):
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
        records.heeded.update(found if len(found) == 1 else [])
        spreads = records.select(games > 1).numbers(found, "deviation")[:, 0] if len(found) == 1 else np.nan
        scatter[games > 1, player] = spreads**2 * (games[games > 1] - 1)
    return scatter

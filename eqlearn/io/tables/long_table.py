"""The contents of a long table: who played what, with which results, and how often."""

import math
import warnings

import numpy as np

from eqlearn.core.errors import InputError
from eqlearn.io.tables import headings, leagues, observations, row_results
from eqlearn.io.tables.action_labels import coded_actions, warn_of_near_twins
from eqlearn.io.tables.columns import LongColumns, find_columns
from eqlearn.io.tables.options import TableOptions
from eqlearn.io.tables.records import Records
from eqlearn.io.tables.sweeps import refuse_sweep, selected
from eqlearn.queries.records import ProfileSummary

_LEAST_SORTED = 12
"""One seat seldom wins so many games, and loses none, by chance."""


class LongTable:
    """A long table, summed up by profile.

    Attributes
    ----------
    summary
        With a payoff for each player, or only that of the first of two.
    is_tallied
        Whether the table says who won, or counts wins, rather than giving payoffs.
    is_observed
        Whether the rows are observations, as opposed to known payoffs.
    shares_actions
        Whether the players choose among the same actions, so that they have the same labels here.
    """

    def __init__(self, records: Records, options: TableOptions) -> None:
        options.allow_only([name for name in vars(options) if name != "pairs"], "a table in long form")
        records = selected(records, options.where or {})
        if not len(records):
            raise InputError("the table has headings but no payoffs")
        columns = find_columns(records, options)
        labels, profiles, self.shares_actions = coded_actions(records, columns, options.symmetric)
        self.is_tallied = not columns.payoffs
        if self.is_tallied:
            rows = row_results.tallied_rows(records, columns, options, labels, profiles)
            self.scale = row_results.WINS_AND_LOSSES
        else:
            if not (played := row_results.games_in(records, columns) > 0).any():
                raise InputError("the table holds no games")
            if not played.all():  # A pair that has not played may have no result.
                records, profiles = records.select(played), profiles[played]
            rows, self.scale = row_results.paid_rows(
                records, columns, options.bounds, profiles, self.shares_actions
            )
        self.records, self.columns, self.options, self.profiles = records, columns, options, profiles
        self.names = observations.GameNames(columns.players, labels, records.title)
        self.shape = [len(names) for names in labels]
        self.summary = observations.by_profile(rows, self.shape)
        self.is_full = len(self.summary.counts) == math.prod(self.shape)
        repeats = len(self.summary.counts) < len(rows.counts)
        is_stated = options.counts is not None
        self.is_observed = options.counts is not False and (is_stated or repeats or self._looks_observed())
        if repeats and options.actions is None and options.where is None:
            refuse_sweep(records, columns, rows)
        if (self.is_observed or self.shares_actions) and not self.is_full:
            warn_of_near_twins(records, labels, profiles)
        if not (is_stated or self.is_observed):
            _warn_of_error_bars(records, columns)
        if self.is_observed and self.shares_actions and options.payoffs is None and not columns.costs:
            _refuse_sorted_seats(records, columns, rows)

    @property
    def sources(self) -> str:
        """Which columns were read as what."""
        found = self.columns._asdict()
        found["payoffs"] = [place for place in self.columns.payoffs if place not in self.columns.costs]
        named = (
            f"{kind} {', '.join(repr(self.records.name(place)) for place in found[kind])}"
            for kind in ("actions", "payoffs", "costs", "winner", "counts")
            if found[kind]
        )
        return "; ".join(named)

    def _looks_observed(self) -> bool:
        """Whether a table with no repeats holds single games, by its headings or its numbers."""
        if self.is_tallied or self.columns.counts or any(map(headings.REPEAT.fullmatch, self.records.header)):
            return True
        if any(headings.KNOWN.search(self.records.heading(place)) for place in self.columns.payoffs):
            return False
        results = self.summary.means[:, 0]
        if not self.shares_actions:
            return self.scale.are_results and row_results.are_outcomes(results)
        has_self_play = (self.profiles == self.profiles[:, :1]).all(axis=1).any()
        if self.scale.total is None:
            return not has_self_play
        # Scores come in whole or half points. Expected ones would be exactly opposed in the two seats.
        if (results % 0.5).any() or (has_self_play and not self.scale.are_results):
            return False
        if len(results) < self.shape[0] * (self.shape[0] - 1) or (
            self.scale.are_results and not self.is_full
        ):
            return True
        return leagues.even_result(observations.as_matrix(self.summary, results, self.shape[0])) is None


def _warn_of_error_bars(records: Records, columns: LongColumns) -> None:
    for place, name in enumerate(records.header):
        if headings.SPREAD.search(name) and place not in columns.actions + columns.payoffs:
            warnings.warn(
                f"the column {name!r} says that the means have errors, but none counts their games, so they "
                "are taken as exact; pass counts= with such a column, or counts=False",
                stacklevel=2,
            )
            return


def _refuse_sorted_seats(records: Records, columns: LongColumns, rows: ProfileSummary) -> None:
    """Seats that are given out after each game, to its winner and its loser, are no players."""
    if len(columns.payoffs) != 2 or np.equal(*rows.profiles.T).any():
        return
    ahead, behind = (np.count_nonzero(compare(*rows.means.T)) for compare in (np.greater, np.less))
    if not min(ahead, behind) and ahead + behind >= _LEAST_SORTED:
        names = records.names(columns.payoffs)
        raise InputError(
            f"one of the columns {names} is never below the other, as if it were always the winner's; pass "
            f"winner={names} to go by who won, or payoffs={names} if the seats were set before each game"
        )

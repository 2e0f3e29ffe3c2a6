"""The contents of a long table: who played what, with which results, and how often."""

import math
import warnings

import numpy as np

from eqlearn.core.errors import InputError
from eqlearn.io import observations
from eqlearn.io.tables import doubts, headings, leagues, scorelines
from eqlearn.io.tables.actions import coded_actions, warn_of_near_twins
from eqlearn.io.tables.columns import find_columns, player_names
from eqlearn.io.tables.options import TableOptions
from eqlearn.io.tables.payoffs import ResultScale, paid_rows
from eqlearn.io.tables.records import Records
from eqlearn.io.tables.sweeps import refuse_sweep, without_copies
from eqlearn.io.tables.winners import won_rows


class LongTable:
    """A long table, summed up by profile.

    Attributes
    ----------
    summary
        With a payoff for each player, or only that of the first of two.
    is_observed
        Whether the rows are observations, as opposed to known payoffs.
    """

    def __init__(self, records: Records, options: TableOptions) -> None:
        options.allow_only([name for name in vars(options) if name != "pairs"], "a table in long form")
        if not len(records):
            raise InputError("the table has headings but no payoffs")
        records, options = scorelines.split(records.matching(options.where or {}), options)
        columns = find_columns(records, options)
        records = without_copies(records, columns)
        labels, profiles = coded_actions(records, columns, options.symmetric)
        if columns.counts:  # A pair that has not played may have no result.
            played = records.tallies(columns.counts).sum(axis=1) > 0
            records, profiles = records.select(played), profiles[played]
        if not len(records):
            raise InputError("the table holds no games")
        self.records, self.columns, self.options, self.profiles = records, columns, options, profiles
        self.names = observations.GameNames(player_names(records, columns), labels, records.title)
        self.sign = -1 if columns.costs else 1
        self.shape = list(map(len, labels))
        self.shares_actions = labels.count(labels[0]) == len(labels) > 1
        if columns.payoffs:
            rows, self.scale = paid_rows(records, columns, options.bounds, profiles, self.shares_actions)
        else:
            rows = won_rows(records, columns, options, labels, profiles)
            self.scale = ResultScale((0, 1), 0.0, are_outcomes=True)
        self.summary, cells, residuals = observations.by_profile(rows, self.shape)
        self.is_full = len(self.summary.counts) == math.prod(self.shape)
        self.is_observed = options.counts is not False and (bool(options.counts) or self._holds_games())
        if options.actions is None:
            refuse_sweep(records, columns, cells, residuals, self.scale.are_outcomes)
        self._question()

    @property
    def sources(self) -> str:
        """Which columns were read as what."""
        gains = [column for column in self.columns.payoffs if column not in self.columns.costs]
        uses = self.columns._replace(payoffs=gains)._asdict().items()
        return "; ".join(f"{use} {self.records.names(columns)[1:-1]}" for use, columns in uses if columns)

    def _holds_games(self) -> bool:
        """Whether the rows are observations, by their repeats, their headings or their numbers."""
        records, columns, results = self.records, self.columns, self.summary.means[:, 0]
        if len(results) < len(records) or columns.counts or columns.winner or "repeat" in records.kinds:
            return True
        if records.headed(headings.KNOWN, columns.payoffs):
            return False
        if not self.shares_actions:
            return self.scale.are_outcomes
        has_self_play = bool((self.profiles == self.profiles[:, :1]).all(axis=1).any())
        if self.scale.total is None:
            return not has_self_play
        # Scores come in whole or half points. Expected ones fill the table, and are opposed in the two seats.
        if (results % 0.5).any() or (has_self_play and not self.scale.are_outcomes):
            return False
        agents = self.shape[0]
        if len(results) < agents * (agents if self.scale.are_outcomes else agents - 1):
            return True
        return leagues.even_result(observations.as_matrix(self.summary, self.sign * results, agents)) is None

    def _question(self) -> None:
        records, columns, options = self.records, self.columns, self.options
        if (self.is_observed or self.shares_actions) and not self.is_full:
            warn_of_near_twins(records, list(map(list, self.names.actions)), self.profiles)
        if not self.is_observed and options.counts is None and (spreads := records.unused(columns, "spread")):
            warnings.warn(
                f"the column {records.name(spreads[0])!r} says that the means have errors, but none counts "
                "their games, so they are taken as exact; pass counts= with such a column, or counts=False",
                stacklevel=2,
            )
        are_scores = len(columns.payoffs) == 2 and options.payoffs is None and not columns.costs
        if are_scores and self.is_observed and self.shares_actions and not np.equal(*self.profiles.T).any():
            doubts.question_sorted_seats(records, columns.payoffs)

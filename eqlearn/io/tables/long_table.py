"""The contents of a long table: who played what, with which results, and how often."""

import math

import numpy as np

from eqlearn.core.arrays import Floats
from eqlearn.core.errors import InputError
from eqlearn.io.names import left_out
from eqlearn.io.observations import GameNames, as_matrix, by_profile
from eqlearn.io.tables import headings, leagues
from eqlearn.io.tables.actions import coded_actions
from eqlearn.io.tables.columns import find_columns
from eqlearn.io.tables.options import TableOptions, ambiguity
from eqlearn.io.tables.payoffs import ResultScale, paid_rows
from eqlearn.io.tables.records import LongColumns, Records
from eqlearn.io.tables.sweeps import refuse_sweep, without_copies
from eqlearn.io.tables.tallies import question_spare_numbers
from eqlearn.io.tables.winners import won_rows

_LEAST_SORTED = 12
"""One seat seldom wins so many games, and loses none, by chance."""


class LongTable:
    """A long table, summed up by profile. `summary` has each player's payoff, or only the first's of two."""

    def __init__(self, records: Records, options: TableOptions) -> None:
        options.allow_only(
            [name for name in vars(options) if name not in {"pairs", "labels"}], "a long table"
        )
        if isinstance(options.winner, bool):
            raise InputError("winner= must name a column of a long table")
        if not len(records):
            raise InputError("the table has headings but no payoffs")
        records, columns = find_columns(records.matching(options.where or {}), options)
        rows_listed, records = len(records), without_copies(records, columns)
        self.copies = rows_listed - len(records)
        labels, profiles = coded_actions(records, columns, options)
        if columns.counts:  # A pair that has not played may have no result.
            played = records.tallies(columns.counts).sum(axis=1) > 0
            records, profiles = records.select(played), profiles[played]
        if not len(records):
            raise InputError("the table holds no games")
        self.records, self.columns, self.options, self.profiles = records, columns, options, profiles
        self.names = GameNames(_player_names(records, columns), labels, records.title)
        self.sign = -1 if columns.costs else 1
        self.shape = list(map(len, labels))
        self.shares_actions = labels.count(labels[0]) == len(labels) > 1
        if columns.payoffs:
            rows, self.scale = paid_rows(records, columns, options.bounds, profiles, self.shares_actions)
        else:
            rows = won_rows(records, columns, options, labels, profiles)
            self.scale = ResultScale((0, 1), 0.0, are_outcomes=True)
        self.summary, cells, residuals = by_profile(rows, self.shape)
        self.is_full = len(self.summary.counts) == math.prod(self.shape)
        self.is_observed = options.counts is not False and (bool(options.counts) or self._holds_games())
        if options.actions is None:
            refuse_sweep(records, columns, cells, residuals, self.scale.are_outcomes)
        if options.counts is None or (columns.counts and isinstance(options.counts, bool)):
            question_spare_numbers(records, columns, are_known=not self.is_observed)
        are_scores = len(columns.payoffs) == 2 and options.payoffs is None and not columns.costs
        if are_scores and self.is_observed and self.shares_actions and not np.equal(*profiles.T).any():
            self._question_sorted_seats(*rows.means.T)

    @property
    def sources(self) -> str:
        """Which columns were read as what."""
        gains = [column for column in self.columns.payoffs if column not in self.columns.costs]
        uses = self.columns._replace(payoffs=gains)._asdict().items()
        parts = [f"{use} {self.records.names(*found).strip('[]')}" for use, found in uses if found]
        records, others = self.records, self.records.unused(self.columns)
        if heeded := [column for column in others if column in records.heeded]:
            parts.append(f"also by {records.names(*heeded).strip('[]')}")
        parts += left_out([records.header[column] for column in others if column not in heeded])
        if self.is_observed and "spread" in self.records.kinds and not self.columns.counts:
            parts.append("each mean as one game, since no column counts them")
        return "; ".join(parts + [f"without {self.copies:,} copies of a match"] * bool(self.copies))

    def _holds_games(self) -> bool:
        """Whether the rows are observations, by their repeats, their headings or their numbers."""
        records, columns, results = self.records, self.columns, self.summary.means[:, 0]
        if len(results) < len(records) or columns.counts or columns.winner or "repeat" in records.kinds:
            return True
        if records.unused(columns, "spread", "wins"):  # Means that have errors or tallies are not exact.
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
        return leagues.even_result(as_matrix(self.summary, self.sign * results, agents)) is None

    def _question_sorted_seats(self, first: Floats, second: Floats) -> None:
        """Refuse seats that were given out after each game, to its winner and its loser."""
        fewer, more = sorted([np.count_nonzero(first > second), np.count_nonzero(first < second)])
        if not fewer and more >= _LEAST_SORTED:
            names = self.records.names(*self.columns.payoffs)
            readings = f"winner={names} to go by who won", f"payoffs={names} if the seats were set before"
            raise ambiguity(f"one of the columns {names} seems to be always the winner's", *readings)


def _player_names(records: Records, columns: LongColumns) -> list[str] | None:
    """Return what the headings of the actions call the players, if that tells them apart."""
    if columns.actions == list(range(len(saved := headings.saved_players(records.header)))):
        return saved
    names = [headings.without(headings.ACTION, records.header[column]) for column in columns.actions]
    names = [f"Player {name}" if name.isdecimal() else name for name in names]
    is_sorted = any(map(headings.LOSER.search, names)) or columns.is_beside_loser
    return names if all(names) and len(set(names)) == len(names) and not is_sorted else None

"""The contents of a long table: who played what, with which results, and how often."""

import math
import unicodedata
import warnings
from collections import Counter

import numpy as np

from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.errors import InputError
from eqlearn.io.observations import GameNames, as_matrix, by_profile, profile_numbers
from eqlearn.io.tables import headings, leagues
from eqlearn.io.tables.cells import label_key
from eqlearn.io.tables.columns import find_columns
from eqlearn.io.tables.options import TableOptions, ambiguity
from eqlearn.io.tables.payoffs import ResultScale, paid_rows
from eqlearn.io.tables.records import LongColumns, Records
from eqlearn.io.tables.sweeps import refuse_sweep, without_copies
from eqlearn.io.tables.winners import won_rows
from eqlearn.io.tokens import to_number

_LEAST_SORTED = 12
"""One seat seldom wins so many games, and loses none, by chance."""


class LongTable:
    """A long table, summed up by profile. `summary` has each player's payoff, or only the first's of two."""

    def __init__(self, records: Records, options: TableOptions) -> None:
        options.allow_only([name for name in vars(options) if name != "pairs"], "a table in long form")
        if not len(records):
            raise InputError("the table has headings but no payoffs")
        records, columns = find_columns(records.matching(options.where or {}), options)
        records = without_copies(records, columns)
        labels, profiles = _coded_actions(records, columns, options.symmetric)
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
        if (self.is_observed or self.shares_actions) and not self.is_full:
            self._warn_of_near_twins()
        are_scores = len(columns.payoffs) == 2 and options.payoffs is None and not columns.costs
        if are_scores and self.is_observed and self.shares_actions and not np.equal(*profiles.T).any():
            self._question_sorted_seats(*rows.means.T)
        if not self.is_observed and options.counts is None and (spreads := records.unused(columns, "spread")):
            warnings.warn(
                f"the column {records.names(spreads[0])} says that the means have errors, but none counts "
                "their games, so they are taken as exact; pass counts= with such a column, or counts=False",
                stacklevel=2,
            )

    @property
    def sources(self) -> str:
        """Which columns were read as what."""
        gains = [column for column in self.columns.payoffs if column not in self.columns.costs]
        uses = self.columns._replace(payoffs=gains)._asdict().items()
        return "; ".join(f"{use} {self.records.names(*found).strip('[]')}" for use, found in uses if found)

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
        return leagues.even_result(as_matrix(self.summary, self.sign * results, agents)) is None

    def _question_sorted_seats(self, first: Floats, second: Floats) -> None:
        """Refuse seats that were given out after each game, to its winner and its loser."""
        fewer, more = sorted([np.count_nonzero(first > second), np.count_nonzero(first < second)])
        if not fewer and more >= _LEAST_SORTED:
            names = self.records.names(*self.columns.payoffs)
            readings = f"winner={names} to go by who won", f"payoffs={names} if the seats were set before"
            raise ambiguity(f"one of the columns {names} seems to be always the winner's", *readings)

    def _warn_of_near_twins(self) -> None:
        """In a log, a misspelt name would pass for one more agent, who has played little."""
        for names in dict.fromkeys(map(tuple, self.names.actions)):
            keys = [label_key(unicodedata.normalize("NFKC", name)).rstrip(".") for name in names]
            for key in [key for key, count in Counter(keys).items() if count > 1][:1]:
                twins = [action for action, other in enumerate(keys) if other == key][:2]
                seats = self.profiles[:, [tuple(others) == names for others in self.names.actions]]
                rows = min((np.flatnonzero((seats == twin).any(axis=1)) for twin in twins), key=len)
                where = f"; if they are one, see {self.records.line(rows[0])}" if len(rows) else ""
                first, second = (names[twin] for twin in twins)
                warnings.warn(f"{first!r} and {second!r} are read as two actions{where}", stacklevel=2)


def _player_names(records: Records, columns: LongColumns) -> list[str] | None:
    """Return what the headings of the actions call the players, if that tells them apart."""
    if columns.actions == list(range(len(saved := headings.saved_players(records.header)))):
        return saved
    names = [headings.without(headings.ACTION, records.header[column]) for column in columns.actions]
    names = [f"Player {name}" if name.isdecimal() else name for name in names]
    is_sorted = any(map(headings.LOSER.search, names)) or columns.is_beside_loser
    return names if all(names) and len(set(names)) == len(names) and not is_sorted else None


def _coded_actions(
    records: Records, columns: LongColumns, symmetric: bool | None
) -> tuple[list[list[str]], Integers]:
    """Return each player's labels, and each row's profile."""
    found, codes = map(list, zip(*map(records.labels, columns.actions), strict=True))
    shape, profiles = list(map(len, found)), np.array(codes).T
    # Rows that run through the profiles once give the actions an order of their own.
    is_ordered = math.prod(shape) == len(records) and (np.diff(profile_numbers(profiles, shape)) == 1).all()
    if is_ordered and not symmetric and len(columns.payoffs) > 1:
        return found, profiles
    labels = found
    are_same = all(set(names) == set(found[0]) for names in found)
    if symmetric or are_same or (symmetric is None and _are_rivals(records, columns, found, profiles)):
        labels = [list(dict.fromkeys(name for names in found for name in names))] * len(found)
    labels = labels if is_ordered else list(map(_ascending, labels))
    for actions, names, wanted in zip(profiles.T, found, labels, strict=True):
        places = {name: place for place, name in enumerate(wanted)}
        actions[:] = np.take([places[name] for name in names], actions)
    return labels, profiles


def _ascending(names: list[str]) -> list[str]:
    return sorted(names, key=to_number) if np.isfinite(list(map(to_number, names))).all() else names


def _are_rivals(records: Records, columns: LongColumns, found: list[list[str]], profiles: Integers) -> bool:
    """Whether two seats draw on the same agents, although some of those have had only one of them."""
    common, shape = set(found[0]).intersection(*found), list(map(len, found))
    if len(found) != 2:
        return False
    if not columns.payoffs:
        return bool(common) or columns.is_beside_loser or shape == [1, 1]
    if shape == [1, 1]:
        return len(columns.payoffs) == 1 < len(records)
    # Two sides may share an action such as Wait. They meet in every way, or have payoffs of their own.
    if len(records) >= math.prod(shape) == np.count_nonzero(np.bincount(profile_numbers(profiles, shape))):
        return False
    is_opposed = len(columns.payoffs) == 1 or headings.RATE.search(records.header[columns.payoffs[0]])
    return bool(common) if is_opposed else 3 * len(common) > sum(shape)

"""The contents of a long table: who played what, with which results, and how often."""

import math

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.errors import InputError
from eqlearn.games.base import checked_bounds
from eqlearn.io.tables import headings, leagues, observations
from eqlearn.io.tables.action_labels import coded_actions, warn_of_near_twins
from eqlearn.io.tables.columns import find_columns
from eqlearn.io.tables.options import TableOptions
from eqlearn.io.tables.records import Records
from eqlearn.io.tables.sweeps import refuse_sweep, selected
from eqlearn.io.tables.winners import first_results
from eqlearn.queries.records import ProfileSummary


class LongTable:
    """A long table, summed up by profile.

    Attributes
    ----------
    summary
        With a payoff for each player, or only that of the first of two.
    total
        What the payoffs of two players add up to, which is 0 if only one is given. None if it varies.
    is_tallied
        Whether the table says who won, or counts wins, rather than giving payoffs.
    are_results, are_rates
        Whether the payoffs are wins, ties and losses, or rates of those; and whether they are rates.
    is_observed
        Whether the rows are observations, as opposed to known payoffs.
    shares_actions
        Whether the players choose among the same actions, so that they have the same labels here.
    """

    def __init__(self, records: Records, options: TableOptions) -> None:
        options.allow_only([name for name in vars(options) if name != "pairs"], "a table in long form")
        self.options, self.records = options, selected(records, options.where or {})
        if not len(self.records):
            raise InputError("the table has headings but no payoffs")
        self.columns = columns = find_columns(self.records, options)
        self.is_tallied = not columns.payoffs
        labels, self.profiles, self.shares_actions = coded_actions(self.records, columns, options.symmetric)
        self.names = observations.GameNames(columns.players, labels, records.title)
        self.shape = [len(names) for names in labels]
        self.bounds: ArrayLike | None = (0, 1) if self.is_tallied else options.bounds
        self.are_results, self.are_rates = self.is_tallied, False
        self.total: float | None = 0.0
        rows = self._tallied_rows(labels) if self.is_tallied else self._paid_rows()
        self.summary = observations.by_profile(rows, self.shape)
        repeats = len(self.summary.counts) < len(rows.counts)
        self.is_observed = (
            self._is_observed(repeats) if options.counts is None else bool(options.counts is not False)
        )
        if repeats and options.actions is None and options.where is None:
            refuse_sweep(self.records, columns, rows)
        if (self.is_observed or self.shares_actions) and len(self.summary.counts) < math.prod(self.shape):
            warn_of_near_twins(self.records, labels, self.profiles)

    @property
    def sources(self) -> str:
        """Which columns were read as what."""
        found = self.columns._asdict() | {
            "payoffs": [place for place in self.columns.payoffs if place not in self.columns.costs]
        }
        named = (
            f"{kind} {', '.join(repr(self.records.name(place)) for place in found[kind])}"
            for kind in ("actions", "payoffs", "costs", "winner", "counts")
            if found[kind]
        )
        return "; ".join(named)

    def _is_observed(self, repeats: bool) -> bool:
        if repeats or self.is_tallied or self.columns.counts:
            return True
        if any(map(headings.REPEAT.fullmatch, self.records.header)):
            return True
        # Each pair may have met once. Only a table that is full and exactly opposed, or says so, is known.
        means, names = (
            self.summary.means[:, 0],
            [str(self.records.name(place)) for place in self.columns.payoffs],
        )
        is_known = any(headings.KNOWN.search(name) for name in names)
        if self.total is None:  # The scores of matches, in which nobody has met itself.
            return (
                self.shares_actions
                and not is_known
                and not (self.profiles == self.profiles[:, :1]).all(axis=1).any()
            )
        if not self.are_results or not _are_outcomes(means) or is_known:
            return False
        if not self.shares_actions or len(means) < math.prod(self.shape):
            return True
        return leagues.even_result(observations.as_matrix(self.summary, means, self.shape[0])) is None

    def _tallied_rows(self, labels: list[list[str]]) -> ProfileSummary:
        records, columns = self.records, self.columns
        if len(columns.counts) > 3 or (len(columns.counts) > 1 and columns.winner):
            raise InputError(
                "counts names a column of games, or without winner= those of wins, losses and ties"
            )
        if len(columns.counts) > 1:
            return observations.tallied(self.profiles, *records.tallies(columns.counts).T)
        games = self._games()
        if columns.counts and self._counts_wins():
            return self._wins_of(games)
        results = first_results(records, columns, self.options, labels, self.profiles)[:, None]
        rows = ProfileSummary(self.profiles, games, results, np.zeros(results.shape))
        return rows.select(games > 0) if columns.counts else rows

    def _counts_wins(self) -> bool:
        """Whether the column for the winner holds a number of wins, as opposed to an agent or a side."""
        column, *others = self.columns.winner
        if others or column in self.columns.actions or self.options.sides or self.records.is_worded(column):
            return False
        heading = self.records.heading(column)
        if headings.WINNER.search(heading):
            return False
        is_named = headings.WINS.search(heading) or headings.POINTS.search(heading)
        return bool(is_named or self.records.numbers([column], "count").max() > 2)

    def _wins_of(self, games: Integers) -> ProfileSummary:
        """Sum up a column of wins, one of games, and perhaps one of ties."""
        records = self.records
        tied = [place for place, name in enumerate(records.header) if headings.TIES.search(name)][:1]
        wins, ties = records.numbers(self.columns.winner, "count")[:, 0], records.tallies(tied).sum(axis=1)
        if (wrong := (wins < 0) | (wins + ties > games)).any():
            row = int(wrong.argmax())
            raise InputError(
                f"{records.where(row)}: {wins[row]:g} wins cannot come from {games[row]:,} games"
            )
        return observations.tallied(self.profiles, wins, games - wins - ties, ties)

    def _games(self) -> Integers:
        if len(self.columns.counts) > 1:
            raise InputError("beside payoffs, counts names one column: the number of games in each row")
        if not self.columns.counts:
            return np.ones(len(self.records), np.int64)
        return self.records.tallies(self.columns.counts)[:, 0].astype(np.int64)

    def _paid_rows(self) -> ProfileSummary:
        records, columns, games = self.records, self.columns, self._games()
        if columns.counts and not games.all():  # A pair that has not played may have no result.
            records, self.profiles, games = (
                records.select(games > 0),
                self.profiles[games > 0],
                games[games > 0],
            )
            self.records = records
        if not len(games):
            raise InputError("the table holds no games")
        payoffs, names = (
            records.numbers(columns.payoffs),
            [str(records.name(place)) for place in columns.payoffs],
        )
        if np.abs(payoffs).max() > 1e150 and len(payoffs) != math.prod(self.shape):
            raise InputError("the payoffs are too large to average; rescale them")
        if columns.counts and all(map(headings.TOTAL.search, names)):
            payoffs = payoffs / games[:, None]
        self._check_bounds(payoffs)
        if columns.costs:
            payoffs = np.where(np.isin(columns.payoffs, columns.costs), 0 - payoffs, payoffs)
            self.bounds = self._turned_bounds()
        payoffs = self._classified(payoffs, all(map(headings.RATE.search, names)) and not columns.costs)
        return ProfileSummary(self.profiles, games, payoffs, self._scatter(games, names))

    def _check_bounds(self, payoffs: Floats) -> None:
        if self.bounds is not None:
            low, high = checked_bounds(self.bounds, len(self.shape))[: payoffs.shape[1]].T
            if (outside := (payoffs < low) | (payoffs > high)).any():
                row, player = np.argwhere(outside)[0]
                raise InputError(
                    f"{self.records.place(row, self.columns.payoffs[player])}: {payoffs[row, player]:g} is "
                    f"outside the bounds ({low[player]:g}, {high[player]:g})"
                )

    def _turned_bounds(self) -> Floats | None:
        if self.bounds is None:
            return None
        pairs = checked_bounds(self.bounds, len(self.shape))
        are_costs = np.resize(np.isin(self.columns.payoffs, self.columns.costs), len(pairs))
        return np.where(are_costs[:, None], 0 - pairs[:, ::-1], pairs)

    def _classified(self, payoffs: Floats, are_rates: bool) -> Floats:
        """Set `total`, `are_results` and any `bounds` that follow. Return payoffs with ties shared out."""
        low, high = payoffs.min(), payoffs.max()
        are_rates = self.are_rates = are_rates and 0 <= low <= high <= 100
        whole = 1.0 if high <= 1 else 100.0
        self.total = 0.0 if payoffs.shape[1] < len(self.shape) else None
        if payoffs.shape[1] == 2:
            sums = payoffs[:, 0] / 2 + payoffs[:, 1] / 2
            if are_rates and self.shares_actions and sums.max() <= whole / 2 * (1 + leagues.ROUNDING):
                payoffs, self.total = payoffs + (whole / 2 - sums)[:, None], whole
            elif np.ptp(sums) <= 1e-12 * max(-low, high):
                self.total = 2 * float(sums[0])
        self.are_results = self.total is not None and (are_rates or _are_outcomes(payoffs[:, 0]))
        if self.bounds is None and self.are_results:
            first = (
                (0.0, whole)
                if payoffs[:, 0].min() >= 0 and (self.total or payoffs.shape[1] == 1)
                else (-1.0, 1.0)
            )
            self.bounds = (
                observations.opposed_bounds(first, self.total or 0) if payoffs.shape[1] == 2 else first
            )
        return payoffs

    def _scatter(self, games: Integers, names: list[str]) -> Floats:
        """Return the scatter within each row. That of a mean with no standard deviation is NaN."""
        scatter = np.zeros((len(games), len(names)))
        if not self.columns.counts:
            return scatter
        header, means = self.records.header, games > 1
        deviations = [place for place, name in enumerate(header) if headings.DEVIATION.search(name)]
        stems = [
            set(headings.words_of(headings.without(headings.DEVIATION, header[place])))
            for place in deviations
        ]
        for player, name in enumerate(names):
            words = set(headings.words_of(headings.without(headings.MEAN, name)))
            found = [
                place
                for place, stem in zip(deviations, stems, strict=True)
                if stem == words or len(names) == 1
            ]
            spreads = (
                self.records.select(means).numbers(found, "deviation")[:, 0] if len(found) == 1 else np.nan
            )
            scatter[means, player] = spreads**2 * (games[means] - 1)
        return scatter


def _are_outcomes(results: Floats) -> bool:
    """Whether these are all 0, 0.5 or 1, or all -1, 0 or 1."""
    scaled = (results + 1) / 2 if results.min() < 0 else results
    return bool(((scaled == 0) | (scaled == 1) | (scaled == 0.5)).all())

"""Which columns of a long table hold the players' actions, and which their results."""

import itertools
from collections import Counter
from collections.abc import Iterator
from re import Pattern
from typing import NamedTuple

from eqlearn.core.errors import InputError
from eqlearn.games.finite import long_header
from eqlearn.io.tables import headings
from eqlearn.io.tables.headings import ACTION, PAYOFF, without
from eqlearn.io.tables.options import TableOptions
from eqlearn.io.tables.owners import question_lone_payoff, question_payoffs, seated
from eqlearn.io.tables.records import Records


class LongColumns(NamedTuple):
    """Positions of columns. A table has `payoffs`, or `winner`, or `counts` of wins and of losses.

    Attributes
    ----------
    payoffs
        One for each player, or one in all: that of the first of two players.
    costs
        Those of `payoffs` in which less is better.
    winner
        One column that says who won, or a column for each player, of which the higher wins.
    counts
        The number of games; or of the first player's wins, its losses and perhaps ties.
    """

    actions: list[int]
    payoffs: list[int]
    costs: list[int]
    winner: list[int]
    counts: list[int]
    players: list[str] | None


def find_columns(records: Records, options: TableOptions) -> LongColumns:
    """Take the columns that `options` name, and find the rest where the headings leave no doubt."""
    half = records.width // 2
    players = [name.removesuffix(" action") for name in records.header[:half]]
    if players and records.header == long_header(players) and not options.names_columns:
        paid = list(range(half, 2 * half))
        return LongColumns(list(range(half)), paid, paid * (options.costs is True), [], [], players)
    return _ColumnSearch(records, options).result()


class _ColumnSearch:
    """`free` holds the columns that may still be actions or results."""

    def __init__(self, records: Records, options: TableOptions) -> None:
        self.records, self.options = records, options
        self.header = records.header or [""] * records.width
        self.worded = set(filter(records.is_worded, range(records.width)))
        self.free = [column for column in range(records.width) if not self._is_aside(column)]
        self.actions, self.payoffs, self.costs, self.winner, self.counts = (
            self._given(argument) for argument in ("actions", "payoffs", "costs", "winner", "counts")
        )
        self._take(records.find(list(options.where), "where") if options.where else [])
        if repeated := [place for place, count in Counter(self.actions + self.payoffs).items() if count > 1]:
            raise InputError(f"the column {records.name(repeated[0])!r} is named twice")

    def result(self) -> LongColumns:
        self.payoffs += [column for column in self.costs if column not in self.payoffs]
        stated = bool(self.payoffs)
        if not self._has_results:
            self._find_results()
        if not self.counts and self.options.counts is not False:
            self.counts = self._one([place for place in self._numeric() if self._is_count(place)], "counts")
        if not self.actions:
            self.actions = self._take(self._find_actions())
        if self.winner == self.actions[:1] and not self.counts:  # How often each winner beat each loser.
            self.counts = [place for place in self._numeric() if self.header[place].lower() == "wins"]
        if not self._has_results:
            self.payoffs = self._take(self._numeric())
        is_solitary = len(self.actions) == len(self.payoffs) == 1 and self.options.actions is not None
        if not self._has_results or (len(self.actions) != max(len(self.payoffs), 2) and not is_solitary):
            raise self._ambiguous()
        if len(self.payoffs) == 1 and not (stated or is_solitary):
            question_lone_payoff(
                self.records, self.actions, self.payoffs[0], self.counts[:1], self._numeric()
            )
        if self.payoffs and not stated:
            question_payoffs(self.records, self.actions, self.payoffs, not self.options.costs)
        if self.winner[:1] != self.actions[:1] and not (stated and len(self.payoffs) > 1):
            self._seat(keep_order=self.options.actions is not None)
        if self.options.costs is True:
            self.costs = self.payoffs
        names = [without(ACTION, self.header[column]) for column in self.actions]
        players = [f"Player {name}" if name.isdecimal() else name for name in names]
        is_named = all(players) and len(set(players)) == len(players) and self.winner != self.actions[:1]
        return LongColumns(
            self.actions, self.payoffs, self.costs, self.winner, self.counts, players if is_named else None
        )

    @property
    def _has_results(self) -> bool:
        return bool(self.payoffs or self.winner or len(self.counts) > 1)

    def _seat(self, keep_order: bool) -> None:
        if keep_order and (self.options.winner is not None or self.options.payoffs is not None):
            return
        results = self.payoffs or self.winner or self.counts[:2]
        self.actions, results = seated(self.records, self.actions, results, bool(self.payoffs), keep_order)
        if self.payoffs:
            self.payoffs = results
        elif self.winner:
            self.winner = results
        else:
            self.counts[:2] = results

    def _given(self, argument: str) -> list[int]:
        wanted = getattr(self.options, argument)
        return (
            []
            if wanted is None or isinstance(wanted, bool)
            else self._take(self.records.find(wanted, argument))
        )

    def _take(self, columns: list[int]) -> list[int]:
        self.free = [column for column in self.free if column not in columns]
        return columns

    def _one(self, columns: list[int], argument: str) -> list[int]:
        if len(columns) > 1:
            raise InputError(
                f"any of the columns {self.records.names(columns)} could be meant; pass {argument}="
            )
        return self._take(columns)

    def _numeric(self, pattern: Pattern[str] | None = None) -> list[int]:
        return [place for place in self._headed(pattern) if place not in self.worded]

    def _texts(self, pattern: Pattern[str] | None = None) -> list[int]:
        return [place for place in self._headed(pattern) if place in self.worded]

    def _headed(self, pattern: Pattern[str] | None) -> list[int]:
        return [place for place in self.free if pattern is None or pattern.search(self.header[place])]

    def _stem(self, column: int) -> str:
        """Return `name` for `winner_name` or `loser_name`."""
        return without(headings.WINNER, without(headings.LOSER, self.header[column])).lower()

    def _is_flag(self, column: int) -> bool:
        """Whether a column such as `won` says yes or no, so that it is a score and no tally."""
        is_plural = "wins" in self.header[column].lower()
        return not is_plural and {cell.lower() for cell in self.records.coded(column)[0]} <= {
            "0",
            "1",
            "true",
            "false",
        }

    def _is_count(self, column: int) -> bool:
        return bool(headings.COUNT.fullmatch(self.header[column]))

    def _is_aside(self, column: int) -> bool:
        """Whether a column holds row numbers, seeds, error bars or welfare."""
        name, header = self.header[column], self.records.header
        if not header or headings.BOOKKEEPING.fullmatch(name):
            return bool(header)
        # A player may be called SD, and then heads two columns.
        stems = [without(ACTION, without(PAYOFF, heading)) for heading in header]
        is_spread = headings.SPREAD.search(name) and stems.count(stems[column]) == 1
        # Where each player has a `total reward`, or it is the only reward, it does not add up the others.
        totals = [heading for heading in header if headings.TOTAL.search(heading)]
        is_welfare = totals == [name] and sum(map(bool, map(PAYOFF.search, header))) > 2
        return column not in self.worded and bool(
            not name or name.startswith("Unnamed: ") or is_spread or is_welfare
        )

    def _find_results(self) -> None:
        wins, losses, ties = (self._numeric(kind) for kind in (headings.WINS, headings.LOSSES, headings.TIES))
        games = self.counts or list(filter(self._is_count, self._numeric()))
        payoffs, winners = self._numeric(PAYOFF), self._headed(headings.WINNER)
        wins = [column for column in wins if column not in payoffs and (losses or not self._is_flag(column))]
        if len(payoffs) > 1 and len(payoffs) == len(self.actions or self._headed(ACTION)):
            self.payoffs = self._take(payoffs)
        elif len(wins + losses) == 2 and wins:
            self.counts = self._take(wins + losses + self._one(ties, "counts"))
            self._require_all_games(games)
        elif len(wins) == 1 and games:
            self.winner, self.counts = self._take(wins), self._one(games, "counts")
        elif named := self._texts(headings.WINNER) or self._texts(headings.RESULT):
            self.winner = self._one(
                [place for place in named if self._stem(place) in {"", "name"}] or named, "winner"
            )
        elif len(flags := [column for column in winners if column not in ties]) == 2:
            self.winner = self._take(flags)
        elif winners and (
            not payoffs or (len(payoffs) == 1 and headings.WINNER.fullmatch(self.header[winners[0]]))
        ):
            self.winner = self._one(winners, "winner")
        else:
            self.payoffs = self._take(payoffs or self._numeric(headings.MEAN) * bool(games))

    def _require_all_games(self, games: list[int]) -> None:
        """Games that are neither won nor lost may be ties, or may not have been finished."""
        records = self.records
        if len(games) != 1 or len(self.counts) > 2:
            return
        if (short := records.tallies(self.counts).sum(axis=1) < records.tallies(games)[:, 0]).any():
            raise InputError(
                f"{records.place(int(short.argmax()), games[0])}: there are more games than wins and losses; "
                f"give the rest a column headed ties, or pass counts={records.names(self.counts)} to leave "
                "them out"
            )

    def _find_actions(self) -> list[int]:
        for actions in self._candidates():
            results = len(self.payoffs or [place for place in self._numeric() if place not in actions])
            results = 1 if self.winner or len(self.counts) > 1 else results
            if len(actions) > 1 and (len(actions) == results or (len(actions), results) == (2, 1)):
                return actions
        raise self._ambiguous()

    def _candidates(self) -> Iterator[list[int]]:
        yield self._headed(ACTION)
        losers = self._texts(headings.LOSER) or self._headed(headings.LOSER)
        twins = [place for place in losers if [self._stem(place)] == list(map(self._stem, self.winner))]
        others = [place for place in self.free if not headings.WINNER.search(self.header[place])]
        if len(self.winner) == len(twins or losers) == 1 and not self._sharing_agents(others, but=losers):
            yield self.winner + (twins or losers)
        texts = [column for column in self._texts() if column not in losers]
        yield texts
        yield [column for column in texts if len(self.records.coded(column)[0]) > 1]
        yield self._sharing_agents(texts)
        repeating = (len(self.records.coded(column)[0]) < len(self.records) for column in self.free)
        if self._has_results and (not self.payoffs or all(repeating)):
            yield self.free

    def _sharing_agents(self, columns: list[int], but: list[int] | None = None) -> list[int]:
        """Return the columns that name some of the same agents as another does."""
        cells = {place: set(self.records.coded(place)[0]) - {""} for place in columns if place in self.worded}
        pairs = itertools.combinations([place for place in cells if place not in (but or [])], 2)
        return sorted({place for pair in pairs if cells[pair[0]] & cells[pair[1]] for place in pair})

    def _ambiguous(self) -> InputError:
        names = self.records.names
        actions, results = self.actions or self._texts() or self.free, self.payoffs or self._numeric()
        if not (results or self.winner or self.counts):
            return InputError(
                f"the table has no payoffs: none of the columns {names(range(self.records.width))} holds "
                f"numbers{self.records.obstacle()}. If one says who won, pass winner="
            )
        results, argument = (self.winner, "winner") if self.winner else (results, "payoffs")
        scores = " (or winner=, if the higher score wins)" * (len(results) == 2 and not self.winner)
        return InputError(
            f"the layout is ambiguous: {len(actions)} columns look like actions, and {len(results)} like "
            f"payoffs: {names(actions)} and {names(results)}. Pass actions= and {argument}={scores}, and "
            "symmetric=True if each row has only one player's payoff in a symmetric game. For a matrix, "
            "label the rows in one column and leave the cell above it empty"
        )

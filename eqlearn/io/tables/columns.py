"""Which columns of a long table hold the players' actions, and which their results."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from eqlearn.core.errors import InputError
from eqlearn.games.finite import long_header
from eqlearn.io.tables import headings
from eqlearn.io.tables.column_pool import ColumnPool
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
    """Takes the results, and then the actions, from the pool of columns."""

    def __init__(self, records: Records, options: TableOptions) -> None:
        self.records, self.options = records, options
        self.pool = ColumnPool(records)
        self.actions, self.payoffs, self.costs, self.winner, self.counts = (
            self._given(argument) for argument in ("actions", "payoffs", "costs", "winner", "counts")
        )
        self.pool.take(records.find(list(options.where), "where") if options.where else [])
        if repeated := [place for place, count in Counter(self.actions + self.payoffs).items() if count > 1]:
            raise InputError(f"the column {records.name(repeated[0])!r} is named twice")

    def result(self) -> LongColumns:
        self.payoffs += [column for column in self.costs if column not in self.payoffs]
        stated = bool(self.payoffs)
        if not self._has_results:
            self._find_results()
        if not self.counts and self.options.counts is not False:
            self.counts = self.pool.one(
                [place for place in self.pool.numeric() if self.pool.is_count(place)], "counts"
            )
        if not self.actions:
            self.actions = self.pool.take(self._find_actions())
        if self.winner == self.actions[:1] and not self.counts:  # How often each winner beat each loser.
            self.counts = [
                place for place in self.pool.numeric() if self.pool.header[place].lower() == "wins"
            ]
        if not self._has_results:
            self.payoffs = self.pool.take(self.pool.numeric())
        is_solitary = len(self.actions) == len(self.payoffs) == 1 and self.options.actions is not None
        if not self._has_results or (len(self.actions) != max(len(self.payoffs), 2) and not is_solitary):
            raise self._ambiguous()
        if len(self.payoffs) == 1 and not (stated or is_solitary):
            question_lone_payoff(
                self.records, self.actions, self.payoffs[0], self.counts[:1], self.pool.numeric()
            )
        if self.payoffs and not stated:
            question_payoffs(self.records, self.actions, self.payoffs, not self.options.costs)
        if self.winner[:1] != self.actions[:1] and not (stated and len(self.payoffs) > 1):
            self._seat(keep_order=self.options.actions is not None)
        if self.options.costs is True:
            self.costs = self.payoffs
        names = [without(ACTION, self.pool.header[column]) for column in self.actions]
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
            else self.pool.take(self.records.find(wanted, argument))
        )

    def _find_results(self) -> None:
        wins, losses, ties = (
            self.pool.numeric(kind) for kind in (headings.WINS, headings.LOSSES, headings.TIES)
        )
        games = self.counts or list(filter(self.pool.is_count, self.pool.numeric()))
        payoffs, winners = self.pool.numeric(PAYOFF), self.pool.headed(headings.WINNER)
        wins = [
            column for column in wins if column not in payoffs and (losses or not self.pool.is_flag(column))
        ]
        if len(payoffs) > 1 and len(payoffs) == len(self.actions or self.pool.headed(ACTION)):
            self.payoffs = self.pool.take(payoffs)
        elif len(wins + losses) == 2 and wins:
            self.counts = self.pool.take(wins + losses + self.pool.one(ties, "counts"))
            self._require_all_games(games)
        elif len(wins) == 1 and games:
            self.winner, self.counts = self.pool.take(wins), self.pool.one(games, "counts")
        elif named := self.pool.texts(headings.WINNER) or self.pool.texts(headings.RESULT):
            self.winner = self.pool.one(
                [place for place in named if self.pool.stem(place) in {"", "name"}] or named, "winner"
            )
        elif len(flags := [column for column in winners if column not in ties]) == 2:
            self.winner = self.pool.take(flags)
        elif winners and (
            not payoffs or (len(payoffs) == 1 and headings.WINNER.fullmatch(self.pool.header[winners[0]]))
        ):
            self.winner = self.pool.one(winners, "winner")
        else:
            self.payoffs = self.pool.take(payoffs or self.pool.numeric(headings.MEAN) * bool(games))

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
            results = len(self.payoffs or [place for place in self.pool.numeric() if place not in actions])
            results = 1 if self.winner or len(self.counts) > 1 else results
            if len(actions) > 1 and (len(actions) == results or (len(actions), results) == (2, 1)):
                return actions
        raise self._ambiguous()

    def _candidates(self) -> Iterator[list[int]]:
        yield self.pool.headed(ACTION)
        losers = self.pool.texts(headings.LOSER) or self.pool.headed(headings.LOSER)
        twins = [
            place for place in losers if [self.pool.stem(place)] == list(map(self.pool.stem, self.winner))
        ]
        others = [place for place in self.pool.free if not headings.WINNER.search(self.pool.header[place])]
        if len(self.winner) == len(twins or losers) == 1 and not self.pool.sharing_agents(others, but=losers):
            yield self.winner + (twins or losers)
        texts = [column for column in self.pool.texts() if column not in losers]
        yield texts
        yield [column for column in texts if len(self.records.coded(column)[0]) > 1]
        yield self.pool.sharing_agents(texts)
        repeating = (len(self.records.coded(column)[0]) < len(self.records) for column in self.pool.free)
        if self._has_results and (not self.payoffs or all(repeating)):
            yield self.pool.free

    def _ambiguous(self) -> InputError:
        names = self.records.names
        actions, results = (
            self.actions or self.pool.texts() or self.pool.free,
            self.payoffs or self.pool.numeric(),
        )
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

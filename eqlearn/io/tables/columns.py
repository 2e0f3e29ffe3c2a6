"""Which columns of a long table hold the players' actions, and which their results.

The arguments name some. The headings of the rest must fit exactly one form, and leave no result over.
"""

from collections.abc import Iterator
from itertools import chain, combinations

from eqlearn.core.errors import InputError
from eqlearn.io.tables import seats, sides
from eqlearn.io.tables.cells import FLAGS, SAMPLE
from eqlearn.io.tables.headings import (
    LOSER,
    MEAN,
    POINTS,
    WINNER,
    Kind,
    saved_players,
    without,
)
from eqlearn.io.tables.numerals import obstacle
from eqlearn.io.tables.options import TableOptions, ambiguity
from eqlearn.io.tables.payoffs import question_payoffs
from eqlearn.io.tables.records import LongColumns, Records
from eqlearn.io.tables.tallies import at_most_one, with_games
from eqlearn.io.tables.winners import is_own_result, refuse_scorelines

_FORMS: dict[str, tuple[str, list[Kind], list[Kind]]] = {
    "the winner": ("winner", ["winner"], []),
    "the winning side": ("winner", ["winner's"], ["winner"]),
    "the loser": ("winner", ["loser"], ["winner", "winner's", "result", "wins", "payoff"]),
    "a flag for each side": ("winner", ["winner's", "winner's"], ["winner", "loser"]),
    "the result": ("winner", ["result"], ["winner", "winner's"]),
    "a result for each side": ("winner", ["result", "result"], ["winner", "winner's", "loser", "payoff"]),
    "wins and losses": ("counts", ["wins", "losses"], []),
    "each side's wins": ("counts", ["wins", "wins"], ["losses"]),
    "wins out of the games": ("winner", ["wins", "games"], ["losses"]),
}
"""The ways to say who won: the argument for each, the columns it has, and those it cannot account for."""

_MOST_AGENTS = 12_000
"""No table within the limit on payoffs has more for both of two players."""
_PLAIN: tuple[Kind, ...] = "words", "numbers", "action", "wins", "losses", "result"
"""Columns of these kinds may be actions or payoffs, if the form has no other use for them."""


def find_columns(records: Records, options: TableOptions) -> tuple[Records, LongColumns]:
    """Return the columns, and the records, in which any named column of scorelines has become two."""
    if (half := len(saved_players(records.header))) and not options.names_columns:
        paid = list(range(half, 2 * half))
        return records, LongColumns(list(range(half)), paid, paid if options.costs else [], [], [])
    records, named = _named(records, options)
    columns = named if named.results else _with_results(records, named)
    columns = columns._replace(actions=columns.actions or _actions(records, columns))
    if not columns.results:
        columns = columns._replace(payoffs=_numbers(records, columns))
    if not columns.counts and not (options.counts is False and columns.payoffs):
        columns = with_games(records, columns, options)
    players, paid_players = len(columns.actions), len(columns.payoffs)
    if not columns.results or not (players == max(paid_players, 2) or players == paid_players == 1):
        raise _unaccounted(records, columns)
    is_settled = len(named.payoffs) > 1 or (named.actions and (named.winner or options.payoffs is not None))
    if not (is_settled or columns.is_beside_loser or players == 1):
        columns = _seated(records, columns, options)
    names_winner = len(columns.winner) == 1 and records.kinds[columns.winner[0]] != "wins"
    if not (named.results or names_winner):
        sides.question_owner(records, columns)
    if columns.payoffs and not named.payoffs:
        question_payoffs(records, columns, may_be_costs=options.costs is None)
    return records, columns._replace(costs=columns.payoffs) if options.costs is True else columns


def _named(records: Records, options: TableOptions) -> tuple[Records, LongColumns]:
    found = {name: records.find(getattr(options, name), name) for name in LongColumns._fields}
    for name in "winner", "payoffs", "counts":
        if len(found[name]) == 1 and records.has_scorelines(found[name][0]):
            records = records.split(found[name][0])
            found[name] = [len(records.header) - 2, len(records.header) - 1]
    named, both = LongColumns(**found), found["actions"] + found["payoffs"]
    if twice := [column for column in both if both.count(column) > 1]:
        raise InputError(f"the column {records.names(twice[0])} is named twice")
    if len(named.winner) > 2 or len(named.counts) > (1 if named.winner + named.payoffs + named.costs else 3):
        raise InputError(
            "winner names one column, or one for each side; counts names a column of games or, without "
            "winner= and payoffs=, those of wins, losses and ties"
        )
    return records, named._replace(payoffs=list(dict.fromkeys(named.payoffs + named.costs)))


def _with_results(records: Records, named: LongColumns) -> LongColumns:
    """Add the columns of the one form that fits, or else those that are headed as payoffs."""

    def free(kind: Kind) -> list[int]:
        return (kind == "games" and named.counts) or records.unused(named, kind)

    payoffs, ties, games = free("payoff"), free("ties"), free("games")
    if 1 < len(payoffs) == len(named.actions or free("action")):  # Every player's, so who won is an aside.
        return named._replace(payoffs=payoffs)
    fitting = {
        form: [column for kind in dict.fromkeys(kinds) if kind != "games" for column in free(kind)]
        for form, (_, kinds, barred) in _FORMS.items()
        if all(len(free(kind)) == kinds.count(kind) for kind in kinds) and not any(map(free, barred))
    }
    if len(fitting) > 1:
        readings = (f"{_FORMS[form][0]}={records.names(*fitting[form])} for {form}" for form in fitting)
        raise ambiguity("the table says who won in several ways", *readings)
    if not fitting:
        refuse_scorelines(records, [] if payoffs else records.headed(POINTS, free("words")))
        return named._replace(payoffs=payoffs or records.headed(MEAN, free("numbers") if games else []))
    form, found = fitting.popitem()
    may_be_flag = "games" in _FORMS[form][1] and "wins" not in records.header[found[0]].lower()
    if may_be_flag and FLAGS.issuperset(map(str.lower, records.coded(found[0])[0])):
        return named._replace(payoffs=found)  # A column such as `won` that says yes or no is no tally.
    if _FORMS[form][0] == "winner":
        return named._replace(winner=found)
    if len(games) == 1 and not ties:  # The other games may be ties, or may not have been finished.
        fault = "is more games than wins and losses; give the rest a column headed ties, or pass counts="
        unsettled = records.tallies(found).sum(axis=1) < records.tallies(games)[:, 0]
        records.forbid(unsettled, games, f"{fault}{records.names(*found)} to leave them out")
    return named._replace(counts=found + at_most_one(records, ties))


def _numbers(records: Records, columns: LongColumns) -> list[int]:
    return [column for column in records.unused(columns, *_PLAIN, "payoff") if not records.worded[column]]


def _actions(records: Records, columns: LongColumns) -> list[int]:
    """Return the first set of columns that has one for each player."""
    for actions in _possible_actions(records, columns):
        paid = columns.payoffs if columns.results else _numbers(records, columns._replace(actions=actions))
        if len(actions) == max(len(paid), 2) and (paid or columns.results):
            return actions
    raise _unaccounted(records, columns)


def _possible_actions(records: Records, columns: LongColumns) -> Iterator[list[int]]:
    """Yield those headed as actions, a winner and a loser, ever fewer columns of words, and then all."""
    yield records.unused(columns, "action")
    plain, header = records.unused(columns, *_PLAIN), records.header
    worded = [column for column in plain if records.worded[column]]
    agents = {column: set(records.distinct(column, _MOST_AGENTS)) - {""} for column in worded}
    rivals = sorted({*chain(*((a, b) for a, b in combinations(worded, 2) if agents[a] & agents[b]))})
    winners = columns.winner if len(columns.winner) == 1 else records.unused(columns, "winner")
    if len(winners) == 1 and not rivals and not columns.payoffs:
        stem, losers = without(WINNER, header[winners[0]]).lower(), records.unused(columns, "loser")
        losers = [one for one in losers if records.worded[one] == records.worded[winners[0]]]
        yield winners + ([one for one in losers if without(LOSER, header[one]).lower() == stem] or losers)
    if len(columns.winner) == 1 and not rivals and records.kinds[columns.winner[0]] != "result":
        yield columns.winner + _losers(records, columns.winner[0], [at for at in worded if header[at]])
    if len(rivals) == 3:  # One may only say who was White.
        yield from _without_echo(records, rivals)
    yield from (worded, [column for column in worded if len(agents[column]) > 1], rivals)
    yield [column for column in worded if "" not in records.distinct(column, _MOST_AGENTS)]  # Without notes.
    # `WhiteTitle` only describes `White`.
    yield [one for one in rivals if not any(header[one].startswith(header[b]) for b in {*rivals} - {one})]
    yield [column for column in worded if header[column].lower() in sides.SIDES and not rivals]
    recur = (len(records.coded(column)[0]) < len(records) for column in plain)
    if columns.results and (not columns.payoffs or all(recur)):
        yield plain


def _losers(records: Records, winner: int, worded: list[int]) -> list[int]:
    """Return the columns that share agents with that of the winners, unless one repeats a row's winner."""
    agents = {*records.distinct(winner, _MOST_AGENTS)} - {""}
    found = [column for column in worded if agents.intersection(records.distinct(column, _MOST_AGENTS))]
    head = records.frame.head(SAMPLE).astype(str)
    return [] if any((head.iloc[:, at] == head.iloc[:, winner]).mean() > 0.2 for at in found) else found


def _without_echo(records: Records, three: list[int]) -> Iterator[list[int]]:
    """Yield two columns of agents, if the third only picks one of them in each row."""
    for column in three[::-1]:
        if sides.names_an_agent(records, column, others := [other for other in three if other != column]):
            yield others


def _seated(records: Records, columns: LongColumns, options: TableOptions) -> LongColumns:
    """Put the players in order, each with its results."""
    use = "payoffs" if columns.payoffs else "winner" if columns.winner else "counts"
    actions, results, is_stated = columns.actions, columns.results, options.actions is not None
    if _is_one_sided(records, columns):
        actions = seats.owner_first(records, actions, results[0], is_stated)
    elif len(results) > 1:
        actions, sided = seats.paired(records, actions, results[: len(actions)], use == "payoffs", is_stated)
        results = sided + results[len(sided) :]
    elif not is_stated:
        actions = seats.usual_order(records, actions)
    if options.sides and actions != columns.actions:
        raise ambiguity("nothing says which side is first", f"actions={records.names(*actions)} or reversed")
    return columns._replace(actions=actions, **{use: results})


def _is_one_sided(records: Records, columns: LongColumns) -> bool:
    """Whether the results are told from one player's side, as a score, a tally or the word `win` is."""
    first, *others = columns.results
    if others:
        are_alike = records.kinds[others[0]] == "wins" or records.header[first] == records.header[others[0]]
        return not (columns.payoffs or columns.winner or are_alike)
    if (
        columns.payoffs
        or records.kinds[first] in {"wins", "losses"}
        or (columns.counts and not records.worded[first])
    ):
        return True
    return any(map(is_own_result, records.coded(first)[0]))


def _unaccounted(records: Records, columns: LongColumns) -> InputError:
    """Return the error for a table that no form accounts for."""
    plain, everything = records.unused(columns, *_PLAIN), list(range(len(records.header)))
    actions = columns.actions or [column for column in plain if records.worded[column]] or plain
    if not (results := columns.results or _numbers(records, columns)):
        refuse_scorelines(records, everything[::-1])
        cells = (cell for column in everything[::-1] for cell in records.sample(column)[:3])
        cause = next((f", and {cell[:40]!r} is none{obstacle(cell)}" for cell in cells if obstacle(cell)), "")
        lack = f"the table has no payoffs: none of {records.names(*everything)} holds numbers{cause}"
        return ambiguity(lack, "winner= if a column says who won, or holds the winners beside the losers")
    if len(actions) > 2 and columns.results and not columns.payoffs:
        cause = f"who won is read for two players only, but {records.names(*actions)} look like actions"
        return ambiguity(cause, "actions= with two of them", "payoffs= with a column for each player")
    return InputError(
        f"the layout is ambiguous: {len(actions)} columns look like actions, and {len(results)} like "
        f"payoffs: {records.names(*actions)} and {records.names(*results)}. Pass actions=, and payoffs= or "
        "winner=. For a matrix, label the rows in one column and leave the cell above it empty"
    )

"""The forms of a long table: which columns hold the players' actions, and which their results."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, combinations
from typing import NamedTuple

from eqlearn.core.errors import InputError
from eqlearn.io.tables import doubts, owners, scorelines
from eqlearn.io.tables.headings import ACTION, LOSER, MEAN, POINTS, WINNER, Kind, saved_players, without
from eqlearn.io.tables.options import TableOptions
from eqlearn.io.tables.records import FLAGS, LongColumns, Records
from eqlearn.io.tables.winners import OWN_RESULTS


class _Form(NamedTuple):
    """It fits a table that has just the columns it `needs`, and none of the kinds that are `barred`."""

    meaning: str
    argument: str
    needs: tuple[Kind, ...]
    barred: tuple[Kind, ...] = ()


_FORMS = [
    _Form("the winner", "winner", ("winner",)),
    _Form("the winner", "winner", ("winner's",), barred=("winner",)),
    _Form("the loser", "winner", ("loser",), barred=("winner", "winner's", "result", "wins", "payoff")),
    _Form("a flag for each side", "winner", ("winner's", "winner's"), barred=("winner", "loser")),
    _Form("the result", "winner", ("result",), barred=("winner", "winner's")),
    _Form("wins and losses", "counts", ("wins", "losses")),
    _Form("each side's wins", "counts", ("wins", "wins"), barred=("losses",)),
    _Form("wins out of the games", "winner", ("wins", "games"), barred=("losses",)),
]
"""The ways to say who won. A table that fits none has payoffs, and one that fits several is refused."""

_MOST_AGENTS = 12_000
"""No table within the limit on payoffs has more for both of two players."""
_PLAIN: tuple[Kind, ...] = "words", "numbers", "action", "wins", "losses", "result"
"""Columns of these kinds may be actions or payoffs, if the form has no other use for them."""


def find_columns(records: Records, options: TableOptions) -> LongColumns:
    """Take the columns that `options` name, and find the rest where the headings leave no doubt."""
    if (half := len(saved_players(records.header))) and not options.names_columns:
        paid = list(range(half, 2 * half))
        return LongColumns(list(range(half)), paid, paid if options.costs else [], [], [])
    named = _named(records, options)
    columns = named if named.results else _with_results(records, named)
    if not columns.actions:
        columns = columns._replace(actions=_actions(records, columns))
    if not columns.results:
        columns = columns._replace(payoffs=_numbers(records, columns))
    if not columns.counts and not (options.counts is False and columns.payoffs):
        columns = columns._replace(counts=_games(records, columns))
    players, paid_players = len(columns.actions), len(columns.payoffs)
    if not columns.results or not (players == max(paid_players, 2) or players == paid_players == 1):
        raise _ambiguous(records, columns)
    are_results_named = options.winner is not None or options.payoffs is not None
    is_settled = len(named.payoffs) > 1 or (named.actions and are_results_named)
    if not (is_settled or columns.is_beside_loser or players == 1):
        columns = _seated(records, columns, options)
    if columns.payoffs and not named.payoffs:
        doubts.question_payoffs(records, columns, may_be_costs=not options.costs)
    if players == 2 and not named.actions and _is_one_sided(records, columns):
        owners.question_owner(records, columns.actions, columns.results[0])
    return columns._replace(costs=columns.payoffs) if options.costs is True else columns


def player_names(records: Records, columns: LongColumns) -> list[str] | None:
    """Return what the headings of the actions call the players, if that tells them apart."""
    names = [without(ACTION, records.header[column]) for column in columns.actions]
    names = [f"Player {name}" if name.isdecimal() else name for name in names]
    if columns.actions == list(range(len(saved := saved_players(records.header)))):
        return saved
    is_sorted = any(map(LOSER.search, names)) or columns.is_beside_loser
    return names if all(names) and len(set(names)) == len(names) and not is_sorted else None


def _named(records: Records, options: TableOptions) -> LongColumns:
    named = LongColumns(*(records.find(getattr(options, name), name) for name in LongColumns._fields))
    for column, count in Counter(named.actions + named.payoffs).items():
        if count > 1:
            raise InputError(f"the column {records.name(column)!r} is named twice")
    if len(named.winner) > 2 or len(named.counts) > (1 if named.winner + named.payoffs + named.costs else 3):
        raise InputError(
            "winner names one column, or one for each side; counts names a column of games or, without "
            "winner= and payoffs=, those of wins, losses and ties"
        )
    return named._replace(payoffs=list(dict.fromkeys(named.payoffs + named.costs)))


def _with_results(records: Records, named: LongColumns) -> LongColumns:
    """Add the columns of the one form that fits, or else those that are headed as payoffs."""

    def free(kind: Kind) -> list[int]:
        return (kind == "games" and named.counts) or records.unused(named, kind)

    def columns_of(form: _Form) -> list[int]:
        return [column for kind in dict.fromkeys(form.needs) if kind != "games" for column in free(kind)]

    payoffs, ties = free("payoff"), free("ties")
    if 1 < len(payoffs) == len(named.actions or free("action")):  # Every player's, so who won is an aside.
        return named._replace(payoffs=payoffs)
    fitting = [
        form
        for form in _FORMS
        if all(len(free(kind)) == form.needs.count(kind) for kind in form.needs)
        and not any(map(free, form.barred))
    ]
    if len(fitting) > 1:
        offers = (f"{form.argument}={records.names(columns_of(form))} for {form.meaning}" for form in fitting)
        raise InputError(f"the table says who won in several ways; pass {', or '.join(offers)}")
    if not fitting:
        scorelines.refuse(records, [] if payoffs else records.headed(POINTS, free("words")))
        means = records.headed(MEAN, free("numbers")) if free("games") else []
        return named._replace(payoffs=payoffs or means)
    found = columns_of(fitting[0])
    may_be_flag = "games" in fitting[0].needs and "wins" not in records.header[found[0]].lower()
    if may_be_flag and FLAGS.issuperset(map(str.lower, records.coded(found[0])[0])):
        return named._replace(payoffs=found)  # A column such as `won` that says yes or no is no tally.
    if fitting[0].argument == "winner":
        return named._replace(winner=found)
    tallies = found + _at_most_one(records, ties, "counts")
    if len(free("games")) == 1 and not ties:
        doubts.require_all_games(records, tallies, free("games")[0])
    return named._replace(counts=tallies)


def _games(records: Records, columns: LongColumns) -> list[int]:
    """Return any column of counts. Beside a winner and a loser, wins count how often that happened."""
    games = records.unused(columns, "games")
    wins = [column for column in records.unused(columns, "wins") if records.header[column].lower() == "wins"]
    return _at_most_one(records, games or (wins if columns.is_beside_loser else []), "counts")


def _at_most_one(records: Records, columns: list[int], argument: str) -> list[int]:
    if len(columns) > 1:
        raise InputError(f"any of the columns {records.names(columns)} could be meant; pass {argument}=")
    return columns


def _numbers(records: Records, columns: LongColumns) -> list[int]:
    return [column for column in records.unused(columns, *_PLAIN, "payoff") if not records.worded[column]]


def _actions(records: Records, columns: LongColumns) -> list[int]:
    """Return the first set of columns that has one for each player."""
    for actions in _possible_actions(records, columns):
        paid = columns.payoffs
        if not columns.results:
            paid = _numbers(records, columns._replace(actions=actions))
        if len(actions) == max(len(paid), 2) and (paid or columns.results):
            return actions
    raise _ambiguous(records, columns)


def _possible_actions(records: Records, columns: LongColumns) -> Iterator[list[int]]:
    yield records.unused(columns, "action")
    plain = records.unused(columns, *_PLAIN)
    worded = [column for column in plain if records.worded[column]]
    agents = {column: set(records.distinct(column, _MOST_AGENTS)) - {""} for column in worded}
    rivals = sorted({*chain(*((a, b) for a, b in combinations(worded, 2) if agents[a] & agents[b]))})
    if not rivals and not columns.payoffs:
        winners = columns.winner if len(columns.winner) == 1 else records.unused(columns, "winner")
        losers = records.unused(columns, "loser")
        stems = {without(WINNER, records.header[column]).lower() for column in winners}
        twins = [column for column in losers if without(LOSER, records.header[column]).lower() in stems]
        yield winners + (twins or losers) if len(winners) == 1 else []
    yield worded
    yield [column for column in worded if len(agents[column]) > 1]
    yield rivals
    tops = {column: records.header[column] for column in rivals}  # `WhiteTitle` only describes `White`.
    yield [one for one in rivals if not any(tops[one].startswith(tops[other]) for other in {*rivals} - {one})]
    recur = (len(records.coded(column)[0]) < len(records) for column in plain)
    if columns.results and (not columns.payoffs or all(recur)):
        yield plain


def _seated(records: Records, columns: LongColumns, options: TableOptions) -> LongColumns:
    use = "payoffs" if columns.payoffs else "winner" if columns.winner else "counts"
    sided = 1 if _is_one_sided(records, columns) else len(columns.actions)
    actions, results = owners.seated(
        records, columns.actions, columns.results[:sided], bool(columns.payoffs), options.actions is not None
    )
    if options.sides and actions != columns.actions:
        raise InputError(f"to say which side is first, pass actions={records.names(actions)} or the reverse")
    return columns._replace(actions=actions, **{use: results + columns.results[sided:]})


def _is_one_sided(records: Records, columns: LongColumns) -> bool:
    """Whether the results are told from one player's side, as a score, a tally or the word `win` is."""
    first, *others = columns.results
    if others:
        are_alike = records.kinds[others[0]] == "wins" or records.header[first] == records.header[others[0]]
        return not (columns.payoffs or columns.winner or are_alike)
    if columns.payoffs or columns.is_beside_loser:
        return bool(columns.payoffs)
    are_own = not OWN_RESULTS.keys().isdisjoint(map(str.lower, records.coded(first)[0]))
    return are_own or (bool(columns.counts) and not records.worded[first])


def _ambiguous(records: Records, columns: LongColumns) -> InputError:
    plain = records.unused(columns, *_PLAIN)
    actions = columns.actions or [column for column in plain if records.worded[column]] or plain
    if not (results := columns.results or _numbers(records, columns)):
        return doubts.no_payoffs(records)
    if len(actions) > 2 and columns.results and not columns.payoffs:
        return InputError(
            f"who won is read for two players only, but {records.names(actions)} look like actions; pass "
            "actions= with two of them, or give each player a column of payoffs, such as 1 for a win"
        )
    scores = " (or winner=, if the higher score wins)" * (len(results) == 2 and not columns.winner)
    return InputError(
        f"the layout is ambiguous: {len(actions)} columns look like actions, and {len(results)} like "
        f"payoffs: {records.names(actions)} and {records.names(results)}. Pass actions= and "
        f"{'winner' if columns.winner else 'payoffs'}={scores}, and symmetric=True if each row has only one "
        "player's payoff in a symmetric game. For a matrix, label the rows in one column and leave the cell "
        "above it empty"
    )

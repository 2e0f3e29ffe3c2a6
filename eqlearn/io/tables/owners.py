"""Which player a heading or a cell names, and so whose results each column of a long table holds."""

import re
from collections.abc import Iterable

from eqlearn.core.errors import InputError
from eqlearn.io.tables.headings import ACTION, CAPITAL, OPPONENT, PAYOFF, WINS, without
from eqlearn.io.tables.records import Records

Words = list[str]

_SEATS = (
    {"1", "a", "first", "home", "white", "row", "left"},
    {"2", "b", "second", "away", "black", "col", "column", "right", "visitor", "allowed", "conceded"},
)
_VERSUS = {"vs", "versus", "against", "over"}


def words_of(heading: str) -> Words:
    """Split a heading into words in lower case. `player 1`, `agent_1` and `p1` are all just `1`."""
    spaced = re.sub(CAPITAL, " ", heading).casefold()
    return re.findall(r"\d+|[^\W\d_]+", re.sub(r"^(?:player|agent|p)[ _]?(?=\d+$)", "", spaced))


def _telling_words(headings: Iterable[str]) -> list[Words]:
    """Return the words of each, without those that all share, such as the `team` of `home_team`."""
    names = list(map(words_of, headings))
    shared = set(names[0]).intersection(*names) if len(names) > 1 else set()
    return [[word for word in words if word not in shared] for words in names]


def player_words(records: Records, actions: list[int]) -> list[Words]:
    return _telling_words(without(ACTION, records.header[column]) for column in actions)


def usual_seat(words: Words) -> int | None:
    """Return 0 for words such as `home` or `a`, and 1 for such as `away`, `b` or `opponent`."""
    if any(map(OPPONENT.fullmatch, words)):
        return 1
    return _only([not names.isdisjoint(words) for names in _SEATS])


def by_initial(words: Words, players: list[Words]) -> int | None:
    return _only([any(part.startswith(word) for part in name for word in words) for name in players])


def _by_name(words: Words, players: list[Words]) -> int | None:
    """Return the one player whom `words` name: exactly, among other words, or cut short as `col` is."""

    def shortens(first: str, second: str) -> bool:
        return min(len(first), len(second)) > 2 and first.isalpha() and first.startswith(second)

    exactly = [name == words for name in players]
    among = [bool(name) and set(name) <= set(words) for name in players]
    shortly = [any(shortens(a, b) or shortens(b, a) for a in name for b in words) for name in players]
    return next((fits.index(True) for fits in (exactly, among, shortly) if sum(fits) == 1), None)


def _by_seat(words: Words, players: list[Words]) -> int | None:
    """Return which of two players has the seat that `words` name in other terms, as `b` may name player 2."""
    seat, seats = usual_seat(words), list(map(usual_seat, _from_one(players)))
    if seat is None or len(seats) != 2:
        return None
    return 1 - seat if seats[0] == 1 or seats[1] == 0 else seat


def _only(fits: list[bool]) -> int | None:
    return fits.index(True) if sum(fits) == 1 else None


def _from_one(names: list[Words]) -> list[Words]:
    """Renumber two seats that are counted from 0."""
    numbers = {"0": "1", "1": "2"} if any("0" in words for words in names) else {}
    return [[numbers.get(word, word) for word in words] for words in names]


def seated(
    records: Records, actions: list[int], results: list[int], are_payoffs: bool, keep_order: bool
) -> tuple[list[int], list[int]]:
    """Return both lists of columns in the players' order, pairing them by the players that they name.

    A single column of results is the first player's, so a player whom it names comes first. Columns that name
    nobody pair in order, unless a hint speaks against it.
    """
    players, order = player_words(records, actions), list(range(len(actions)))
    marks = PAYOFF if are_payoffs else WINS
    paid = _telling_words(without(marks, records.header[column]) for column in results)
    is_one_sided = len(paid) == 1 or (not are_payoffs and paid[0] == [] != paid[1])  # Or wins beside losses.
    owners = _owners(paid, players, are_payoffs)
    usual = order
    if not keep_order and all(len(words) == 1 and words[0].isdecimal() for words in players):
        usual = sorted(order, key=lambda player: players[player][0].zfill(9))
    elif not keep_order and is_one_sided:
        usual = sorted(order, key=lambda player: usual_seat(players[player]) == 1)
    if None not in owners and len(set(owners)) == len(owners):
        usual = sorted(usual, key=lambda player: player not in owners)
        return [actions[p] for p in usual], [results[owners.index(p)] for p in usual if p in owners]
    usual = usual if is_one_sided else order
    hints = [
        {owner, by_initial(words, players), _by_seat(words, players)} - {None}
        for owner, words in zip(owners, _from_one(paid), strict=True)
    ]
    if len(paid) == 2 and records.name(results[0]) == records.name(results[1]) and usual_seat(players[0]):
        hints[0].add(1)  # The 2-1 beside `away` and `home` may still start with the home score.
    if are_payoffs and not is_one_sided:
        if any(paid) and not all(paid):
            raise two_measures(records, results)
        if any(hint - {player} for player, hint in enumerate(hints)):
            raise _other_order(records, actions, results)
    elif usual[1] in hints[0] and not keep_order:
        raise InputError(
            f"the column {records.name(results[0])!r} may be about the second player; pass "
            f"actions={records.names([actions[player] for player in usual[::-1]])}, or the other way round, "
            "with the player whom it is about first"
        )
    return [actions[player] for player in usual], results


def _owners(paid: list[Words], players: list[Words], are_payoffs: bool) -> list[int | None]:
    """Return the player whom each heading names, if any."""
    if len(paid) == 1 and (cuts := [cut for cut, word in enumerate(paid[0][:-1]) if word in _VERSUS]):
        subject, rival = _by_name(paid[0][: cuts[0]], players), _by_name(paid[0][cuts[0] + 1 :], players)
        return [1 - rival if subject is None and rival is not None else subject]  # `score vs b` is not b's.
    owners = [_by_name(words, players) if words else None for words in paid]
    if are_payoffs and len(paid) > 1 and owners.count(None) == 1 and not paid[owners.index(None)]:
        owners[owners.index(None)] = min({*range(len(players))} - {*owners})  # `score`, `opponent score`.
    return owners


def _other_order(records: Records, actions: list[int], payoffs: list[int]) -> InputError:
    offer = f"payoffs={records.names(payoffs[::-1])}" if len(payoffs) == 2 else "payoffs= in that order"
    return InputError(
        f"the payoffs seem to name the players in another order than {records.names(actions)}; pass {offer} "
        f"to go by their names, or payoffs={records.names(payoffs)} to go by their order"
    )


def two_measures(records: Records, results: list[int]) -> InputError:
    return InputError(
        f"the columns {records.names(results)} may be two measures of one player; pass actions= and "
        "payoffs=, and symmetric=True if each row has only one player's payoff in a symmetric game"
    )

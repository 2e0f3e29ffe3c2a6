"""Which player a heading or a cell names, and so whose results each column of a long table holds."""

import re
import warnings

from eqlearn.core.errors import InputError
from eqlearn.io.tables.headings import ACTION, PAYOFF, SUBJECT, WINS, usual_seat, without, words_of
from eqlearn.io.tables.records import Records

Words = list[str]

_VERSUS = {"vs", "versus", "against", "over"}


def _telling_words(records: Records, columns: list[int], marks: re.Pattern[str]) -> list[Words]:
    """Return the words of each, without those that all share, such as the `team` of `home_team`."""
    headings = [records.header[column] for column in columns]
    if sorted(headings)[1:] == [f"{min(headings)}.1"]:  # As pandas renames the second of two equal headings.
        return [[], []]
    names = [words_of(without(marks, heading)) for heading in headings]
    shared = set(names[0]).intersection(*names) if len(names) > 1 else set()
    return [[word for word in words if word not in shared] for words in names]


def player_words(records: Records, actions: list[int]) -> list[Words]:
    return _telling_words(records, actions, ACTION)


def by_initial(words: Words, players: list[Words]) -> int | None:
    fits = [any(part.startswith(word) for part in name for word in words) for name in players]
    return fits.index(True) if sum(fits) == 1 else None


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
    paid = _telling_words(records, results, PAYOFF if are_payoffs else WINS)
    owners, is_one_sided = _owners(paid, players), len(paid) == 1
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
    if len(paid) == 2 and usual_seat(players[0]) and not (are_payoffs and any(paid)):
        is_beside = actions[0] < results[0] < actions[1] < results[1]
        hints[0].add(0 if is_beside else 1)  # The scores after `away` and `home` may start with the home one.
    if are_payoffs and not is_one_sided:
        if any(paid) and not all(paid):
            raise two_measures(records, results)
        if any(hint - {player} for player, hint in enumerate(hints)):
            offer = records.names(results[::-1]) if len(results) == 2 else " in that order"
            raise InputError(
                f"the payoffs seem to name the players in another order than {records.names(actions)}; pass "
                f"payoffs={offer} to go by their names, or payoffs={records.names(results)} to go by position"
            )
    elif usual[1] in hints[0] and not keep_order:
        raise InputError(_whose(records, results[0], [actions[player] for player in usual]))
    return [actions[player] for player in usual], results


def question_owner(records: Records, actions: list[int], result: int) -> None:
    """Question a single column of results, unless it names a player or the players have an evident order."""
    players, heading = player_words(records, actions), records.header[result]
    first, second = map(usual_seat, players)
    is_ordered = first == 0 or second == 1 or all(len(word) == 1 for words in players for word in words)
    if is_ordered or _owners([words_of(without(PAYOFF, heading))], players) != [None]:
        return
    if not set(records.coded(actions[0])[0]).isdisjoint(records.coded(actions[1])[0]):
        raise InputError(_whose(records, result, actions))
    # Agents against tasks, or a game's payoffs as books give them.
    if not (SUBJECT.fullmatch(records.header[actions[0]]) or re.search("(?i)payoff|util", heading)):
        warnings.warn(f"{_whose(records, result, actions)}. It is read as the first's", stacklevel=2)


def _whose(records: Records, result: int, actions: list[int]) -> str:
    return (
        f"the column {records.name(result)!r} may be about the second player; pass "
        f"actions={records.names(actions[::-1])} if it is about {records.name(actions[1])!r}, or "
        f"actions={records.names(actions)} if it is about {records.name(actions[0])!r}"
    )


def _owners(paid: list[Words], players: list[Words]) -> list[int | None]:
    """Return the player whom each heading names, if any."""
    if len(paid) == 1 and (cuts := [cut for cut, word in enumerate(paid[0][:-1]) if word in _VERSUS]):
        subject, rival = _by_name(paid[0][: cuts[0]], players), _by_name(paid[0][cuts[0] + 1 :], players)
        return [1 - rival if subject is None and rival is not None else subject]  # `score vs b` is not b's.
    owners = [_by_name(words, players) if words else None for words in paid]
    if len(paid) > 1 and owners.count(None) == 1 and not paid[owners.index(None)]:
        owners[owners.index(None)] = min({*range(len(players))} - {*owners})  # `score`, `opponent score`.
    return owners


def two_measures(records: Records, results: list[int]) -> InputError:
    return InputError(
        f"the columns {records.names(results)} may be two measures of one player; pass actions= and "
        "payoffs=, and symmetric=True if each row has only one player's payoff in a symmetric game"
    )

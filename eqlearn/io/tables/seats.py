"""Whose results a column holds: the player's whom its heading names, or else the one's whose turn it is."""

import re

from eqlearn.core.errors import InputError
from eqlearn.io.tables.headings import ACTION, PAYOFF, SUBJECT, WINS, usual_seat, without, words_of
from eqlearn.io.tables.options import ambiguity
from eqlearn.io.tables.records import Records

Words = list[str]

ONE_MEASURE = "actions= and payoffs=, and symmetric=True if it applies, for two measures of one player"


def telling_words(records: Records, columns: list[int], marks: re.Pattern[str] = ACTION) -> list[Words]:
    """Return the words of each heading, without those that all share, such as the `team` of `home_team`."""
    headings = [records.header[column] for column in columns]
    if sorted(headings)[1:] == [f"{min(headings)}.1"]:  # As pandas renames the second of two equal headings.
        return [[], []]
    names = [words_of(without(marks, heading)) for heading in headings]
    shared = set(names[0]).intersection(*names) if len(names) > 1 else set()
    return [[word for word in words if word not in shared] for words in names]


def usual_order(records: Records, actions: list[int]) -> list[int]:
    """Put two players in the order of their numbers, or else the one such as `away` or `opponent` second."""
    is_turned = [usual_seat(words) == 1 for words in telling_words(records, actions)] == [True, False]
    return _by_number(records, actions) or (actions[::-1] if is_turned else actions)


def owner_first(records: Records, actions: list[int], result: int, is_stated: bool) -> list[int]:
    """Put first the one of two players whose results a single column holds. The order may be stated."""
    actions = actions if is_stated else usual_order(records, actions)
    players, heading = telling_words(records, actions), records.header[result]
    words = " ".join(words_of(without(WINS, without(PAYOFF, heading))))
    subject, rival, *_ = *map(str.split, re.split(r"\b(?:vs|versus|against|over) ", words)), []
    owner, opponent = _named(subject, players), _named(rival, players)  # `score vs b` is not b's.
    if owner == 1 or (owner is None and opponent == 0):
        return actions[::-1]
    if owner == 0 or opponent == 1 or is_stated:
        return actions
    is_lettered = all(len(word) == 1 for name in players for word in name)
    is_ordered = is_lettered or usual_seat(players[0]) == 0 or usual_seat(players[1]) == 1
    first, second = (set(records.coded(column)[0]) for column in actions)
    # Where each side has its own actions: agents against tasks, or a game's payoffs as books give them.
    plays = [bool(SUBJECT.search(records.header[at]) or records.kinds[at] == "action") for at in actions]
    is_usual = not first & second and (plays[0] or (re.search("(?i)payoff|util", heading) and not plays[1]))
    if 1 in _hints(words.split(), _from_one(players)) or not (is_ordered or is_usual):
        raise _whose(records, result, actions)
    return actions


def paired(
    records: Records, actions: list[int], results: list[int], are_payoffs: bool, is_stated: bool
) -> tuple[list[int], list[int]]:
    """Give each player its column of results: by name, or else in order, unless a hint speaks against it."""
    players = telling_words(records, actions)
    paid = telling_words(records, results, PAYOFF if are_payoffs else WINS)
    owners = [_named(words, players) for words in paid]
    if owners.count(None) == 1 and not paid[owners.index(None)]:  # As in `score`, `opponent score`.
        owners[owners.index(None)] = min({*range(len(players))} - {*owners})
    if set(owners) == set(range(len(players))):
        order = actions if is_stated else _by_number(records, actions) or actions
        return order, [results[owners.index(actions.index(column))] for column in order]
    if are_payoffs and any(paid) and not all(paid):
        raise ambiguity(f"the columns {records.names(*results)} name no players", ONE_MEASURE)
    hints = [
        {owners[player], *_hints(words, _from_one(players))} - {player, None}
        for player, words in enumerate(_from_one(paid))
    ]
    if len(paid) == 2 and usual_seat(players[0]) and not (are_payoffs and any(paid)):
        # The scores after `away` and `home` may start with the home one, unless each stands by its player.
        hints[0] |= set() if actions[0] < results[0] < actions[1] < results[1] else {1}
    if are_payoffs and any(hints):
        raise ambiguity(
            f"the payoffs seem to name the players in another order than {records.names(*actions)}",
            f"payoffs={records.names(*results[::-1]) if len(paid) == 2 else ' in that order'} to go by names",
            f"payoffs={records.names(*results)} to go by position",
        )
    if hints[0] and not is_stated:
        raise _whose(records, results[0], actions)
    return actions, results


def by_initial(words: Words, players: list[Words]) -> int | None:
    fits = [any(part.startswith(word) for part in name for word in words) for name in players]
    return fits.index(True) if sum(fits) == 1 else None


def _by_number(records: Records, actions: list[int]) -> list[int]:
    """Return the columns in the order of their players' numbers, if all have one."""
    numbers = dict(zip(actions, map(" ".join, telling_words(records, actions)), strict=True))
    are_numbered = all(map(str.isdecimal, numbers.values()))
    return sorted(actions, key=lambda column: numbers[column].zfill(9)) if are_numbered else []


def _named(words: Words, players: list[Words]) -> int | None:
    """Return the one player whom `words` name: exactly, among other words, or cut short as `col` is."""

    def shortens(first: str, second: str) -> bool:
        return min(len(first), len(second)) > 2 and first.isalpha() and first.startswith(second)

    exactly = [bool(name) and name == words for name in players]
    among = [bool(name) and set(name) <= set(words) for name in players]
    shortly = [any(shortens(a, b) or shortens(b, a) for a in name for b in words) for name in players]
    return next((fits.index(True) for fits in (exactly, among, shortly) if sum(fits) == 1), None)


def _hints(words: Words, players: list[Words]) -> set[int | None]:
    """Return the players whom `words` may mean: by an initial, or by a seat, as `b` may mean player 2."""
    seat, seats = usual_seat(words) if len(players) == 2 else None, list(map(usual_seat, players))
    by_seat = 1 - seat if seat is not None and (seats[0] == 1 or seats[1] == 0) else seat
    return {by_initial(words, players), by_seat}


def _from_one(names: list[Words]) -> list[Words]:
    """Renumber two seats that are counted from 0."""
    numbers = {"0": "1", "1": "2"} if any("0" in words for words in names) else {}
    return [[numbers.get(word, word) for word in words] for words in names]


def _whose(records: Records, result: int, actions: list[int]) -> InputError:
    first, second = (records.names(column) for column in actions)
    readings = f"actions=[{second}, {first}] if it is about {second}", f"actions=[{first}, {second}] if not"
    return ambiguity(f"the column {records.names(result)} may be about the second player", *readings)

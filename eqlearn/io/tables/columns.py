"""Whether a table is in long form, and if so which columns hold each player's actions and payoffs."""

import math
import warnings
from collections import Counter
from typing import NamedTuple

from eqlearn.core.errors import InputError
from eqlearn.io.tables import headings
from eqlearn.io.tables.headings import ACTION, PAYOFF, without, words_of
from eqlearn.io.tables.sheet import Sheet, label, label_key, mostly_words

_ADVICE = (
    "for long form, head the columns action_1, action_2, ..., payoff_1, payoff_2, ...; "
    "for a matrix, label the rows in one column and leave the cell above it empty"
)


class Roles(NamedTuple):
    """Two columns of actions with one of payoffs make a zero-sum game."""

    actions: list[int]
    payoffs: list[int]
    players: list[str] | None
    headed: bool = True


def find_roles(sheet: Sheet) -> Roles | None:
    """None if the table is a matrix."""
    header = list(map(label, sheet.top))
    half = len(header) // 2
    players = [name.removesuffix(" action") for name in header[:half]]
    if players and header == own_header(players):
        return Roles(list(range(half)), list(range(half, 2 * half)), players)
    headed = all(mostly_words([cell]) for cell in sheet.top if cell)
    body = [column[headed:] for column in sheet.columns]
    worded = {index for index, column in enumerate(body) if mostly_words(column)}
    if _is_league(sheet, worded):
        return None
    usable = _candidates(header, worded) if headed else list(range(len(header)))
    texts = [index for index in usable if index in worded]
    numeric = [index for index in usable if index not in worded]
    payoffs = [index for index in numeric if headed and PAYOFF.search(header[index])]
    others = sorted(set(usable) - set(payoffs))
    named = [index for index in others if headed and ACTION.search(header[index])]

    if worded == {0} and not header[0] and not (payoffs and len(named) > 1):
        return None
    choices = [named, texts, [index for index in texts if len(set(body[index])) > 1]]
    if payoffs and all(len(set(body[index])) < len(body[index]) for index in others):
        choices.append(others)
    for actions in choices:
        spare = sorted(set(numeric) - set(actions) - set(payoffs))
        paid = payoffs or spare
        if len(actions) > 1 and (len(paid) == len(actions) or (len(actions), len(paid)) == (2, 1)):
            if not headed:
                return Roles(actions, paid, None, headed=False)
            _check_roles(header, actions, paid)
            _warn_of_unused(sheet, spare if payoffs and len(paid) == 1 else [], [*actions, *paid])
            return _paired(header, actions, paid)
    unpaid = sum(map(bool, header)) - len(payoffs)
    if (len(texts) > 1 and numeric) or (payoffs and (len(named) if worded else unpaid) > 1):
        count = max(len(texts), len(named)) or len(others)
        raise InputError(
            f"the layout is ambiguous: {count} columns look like actions, "
            f"and {len(payoffs or numeric)} like payoffs; {_ADVICE}"
        )
    count = max(2, len(usable) // 2)
    if not worded and _lists_profiles([body[index] for index in usable], count, headed):
        raise InputError(f"the layout is ambiguous: the first {count} columns look like actions; {_ADVICE}")
    return None


def own_header(players: list[str]) -> list[str]:
    return [f"{player} {role}" for role in ("action", "payoff") for player in players]


def _candidates(header: list[str], worded: set[int]) -> list[int]:
    """The columns that may hold actions or payoffs: not row numbers, seeds, error bars or welfare."""
    totals = [index for index, name in enumerate(header) if headings.TOTAL.search(name)]
    # Where each player has a `total reward`, or it is the only reward, it does not add up the others.
    welfare = totals if len(totals) == 1 and sum(map(bool, map(PAYOFF.search, header))) > 2 else []
    # A player may be called SD, and then heads two columns.
    names = Counter(without(ACTION, without(PAYOFF, name)) for name in header)

    def is_aside(index: int, name: str) -> bool:
        if headings.BOOKKEEPING.fullmatch(name):
            return True
        is_spread = headings.SPREAD.search(name) and names[without(ACTION, without(PAYOFF, name))] == 1
        is_statistic = is_spread or headings.WEIGHT.fullmatch(name) or index in welfare
        return index not in worded and bool(not name or is_statistic)

    return [index for index, name in enumerate(header) if not is_aside(index, name)]


def _is_league(sheet: Sheet, worded: set[int]) -> bool:
    """Whether some column names each row after one of the other columns."""
    names = set(map(label_key, sheet.top))
    return 2 < len(sheet.lines) <= len(sheet.columns) and any(
        len(names & set(map(label_key, sheet.columns[index][1:]))) == len(sheet.lines) - 1 for index in worded
    )


def _lists_profiles(columns: list[list[str]], count: int, headed: bool) -> bool:
    """Whether the first `count` columns run through every combination of fewer values than the rest hold."""
    if len(columns) not in {3, 2 * count} or not (headed or len(columns[0]) > len(columns)):
        return False
    sizes = [len(set(column)) for column in columns[:count]]
    repeats = Counter(zip(*columns[:count], strict=True))
    is_complete = min(sizes) > 1 and math.prod(sizes) == len(repeats)
    is_even = headed or len(set(repeats.values())) == 1
    is_plain = len(columns) > 3 and (headed or len(repeats) == len(columns[0]))
    return is_complete and is_even and (is_plain or len(set().union(*columns[count:])) > max(sizes))


def _check_roles(header: list[str], actions: list[int], payoffs: list[int]) -> None:
    for index in payoffs:
        if headings.COST.search(header[index]):
            raise InputError(
                f"the column {header[index]!r} holds costs or losses; give payoffs, where more is better"
            )
    kinds = {
        found[0].lower().rstrip("s"): header[own] for own in payoffs if (found := PAYOFF.search(header[own]))
    }
    if len(kinds) > 1 and not all(without(PAYOFF, name) for name in kinds.values()):
        raise InputError(
            f"the columns {' and '.join(map(repr, kinds.values()))} may be two measures of one player; "
            f"keep one, or, {_ADVICE}"
        )
    whose = [without(ACTION, header[index]).lower() for index in actions]
    if sorted(whose) in (["", "player"], ["", "agent"]) and len(payoffs) == 1:
        raise InputError(f"the table has a row for each player, not for each profile; {_ADVICE}")


def _warn_of_unused(sheet: Sheet, spare: list[int], used: list[int]) -> None:
    """Of a column that may be the second player's payoffs, or say how much each row counts."""
    top = sheet.top
    for index in spare[:1]:
        warnings.warn(
            f"the column {top[index]!r} is left out, and the game is read as zero-sum; "
            "if it holds the other player's payoffs, put the word payoff in its heading",
            stacklevel=2,
        )
    for index, name in enumerate(top):
        if headings.WEIGHT.fullmatch(name) and index not in used and len(set(sheet.columns[index][1:])) > 1:
            warnings.warn(
                f"the column {name!r} is left out: payoffs are not divided by it, and repeats count equally",
                stacklevel=2,
            )


def _paired(header: list[str], actions: list[int], payoffs: list[int]) -> Roles:
    """Match columns by the player that their headings name, or failing that by their order."""
    names = [without(ACTION, header[index]) for index in actions]
    acting = _telling([words_of(name) for name in names])
    paid = _telling([words_of(without(PAYOFF, header[index])) for index in payoffs])
    owners = [_owner(words, acting) for words in paid]
    order = list(range(len(actions)))
    if None not in owners and len(set(owners)) == len(owners):
        if all(len(words) == 1 and words[0].isdecimal() for words in acting):
            order.sort(key=lambda player: (len(acting[player][0]), acting[player][0]))
        order.sort(key=lambda player: player not in owners)
        payoffs = [payoffs[owners.index(player)] for player in order if player in owners]
    elif any(owner not in {None, player} for player, owner in enumerate(owners)):
        raise InputError(f"the columns of payoffs do not name the same players as the actions; {_ADVICE}")
    elif not _are_alike([header[index] for index in payoffs]):
        warnings.warn(
            f"the columns {', '.join(repr(header[index]) for index in payoffs)} are read as the players' "
            "payoffs, in that order; put the word payoff in the heading of each that is one",
            stacklevel=2,
        )
    players = [f"Player {names[own]}" if names[own].isdecimal() else names[own] for own in order]
    is_named = all(players) and len(set(players)) == len(players)
    return Roles([actions[player] for player in order], payoffs, players if is_named else None)


def _are_alike(names: list[str]) -> bool:
    """Whether these headings differ as those of players do, unlike `result` and `duration`."""
    words = [set(words_of(name)) for name in names]
    is_series = all(len(name) <= 2 for name in names) or "first" in words[0]
    return is_series or all(map(PAYOFF.search, names)) or len(names) == 1 or bool(set.intersection(*words))


def _telling(names: list[list[str]]) -> list[list[str]]:
    """Without the words that all share, such as the `team` of `home_team` and `away_team`."""
    shared = set(names[0]).intersection(*names) if len(names) > 1 else set()
    return [[word for word in words if word not in shared] for words in names]


def _owner(words: list[str], players: list[list[str]]) -> int | None:
    """The one player whom `words` name: exactly, among other words, or cut short as `col` is."""

    def shortens(first: str, second: str) -> bool:
        return min(len(first), len(second)) > 2 and first.isalpha() and first.startswith(second)

    for fits in (
        [own == words for own in players],
        [bool(own) and set(own) <= set(words) for own in players],
        [any(shortens(a, b) or shortens(b, a) for a in own for b in words) for own in players],
    ):
        if sum(fits) == 1:
            return fits.index(True)
    return None

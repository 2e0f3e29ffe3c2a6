"""Whether a table is in long form, and if so which columns hold each player's actions and payoffs."""

import math
import re
from typing import NamedTuple

from eqlearn.errors import InputError
from eqlearn.io.tables.sheet import Sheet, label, label_key, mostly_words

_ACTION = re.compile(
    r"(?<![a-z])(?:actions?|strategy|strategies|policy|move|choice)(?![a-z])|^[as](?=_?\d+$)", re.I
)
_PAYOFF = re.compile(
    r"(?<![a-z])(?:payoffs?|payout|utility|rewards?|scores?|returns?|profit|win.?rate)(?![a-z])"
    r"|^[ur](?=_?\d+$)",
    re.I,
)
_COST = re.compile(r"(?<![a-z])(?:costs?|loss)(?![a-z])", re.I)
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
    worded = [index for index, column in enumerate(sheet.columns) if mostly_words(column[headed:])]
    # A column without a heading is the row number that pandas adds.
    usable = [index for index, name in enumerate(header) if name or not headed or index in worded]
    numeric = sorted(set(usable) - set(worded))
    payoffs = [index for index in numeric if headed and _PAYOFF.search(header[index])]
    named = [index for index in usable if headed and _ACTION.search(header[index]) and index not in payoffs]
    others = sorted(set(usable) - set(payoffs))
    if _is_league(sheet, worded):
        return None
    for actions in [named, worded, others] if payoffs else [named, worded]:
        paid = payoffs or sorted(set(numeric) - set(actions))
        if len(actions) > 1 and (len(paid) == len(actions) or (len(actions), len(paid)) == (2, 1)):
            return _paired(header, actions, paid) if headed else Roles(actions, paid, None, headed=False)
    if (len(worded) > 1 and numeric) or (payoffs and len(named) > 1):
        count = max(len(worded), len(named))
        raise InputError(
            f"the layout is ambiguous: {count} columns look like actions, "
            f"and {len(payoffs or numeric)} like payoffs; {_ADVICE}"
        )
    if not worded and (headed or len(sheet.lines) > len(header)) and _lists_profiles(sheet, headed):
        raise InputError(f"the layout is ambiguous: the first {half} columns look like actions; {_ADVICE}")
    return None


def own_header(players: list[str]) -> list[str]:
    return [f"{player} {role}" for role in ("action", "payoff") for player in players]


def _is_league(sheet: Sheet, worded: list[int]) -> bool:
    """Whether some column names each row after one of the other columns."""
    headings = set(map(label_key, sheet.top))
    return 2 < len(sheet.lines) <= len(sheet.columns) and any(
        len(headings & set(map(label_key, sheet.columns[index][1:]))) == len(sheet.lines) - 1
        for index in worded
    )


def _lists_profiles(sheet: Sheet, headed: bool) -> bool:
    """Whether the left half of the table runs through every combination of a few values."""
    left = [column[headed:] for column in sheet.columns[: len(sheet.columns) // 2]]
    if len(left) < 2 or len(sheet.columns) % 2:
        return False
    sizes = [len(set(column)) for column in left]
    profiles = len(set(zip(*left, strict=True)))
    return min(sizes) > 1 and math.prod(sizes) == profiles and (headed or profiles == len(left[0]))


def _paired(header: list[str], actions: list[int], payoffs: list[int]) -> Roles:
    """Match columns by the player that their headings name, or failing that by their order."""
    for index in payoffs:
        if _COST.search(header[index]):
            raise InputError(f"the column {header[index]!r} holds costs; negate them, and call them payoffs")

    def player(index: int, role: re.Pattern[str]) -> str:
        return role.sub("", header[index]).strip(" _-.:()[]")

    def key(name: str) -> str:
        return re.sub(r"^(?:player|agent|p)[ _]?(?=\d+$)", "", label_key(name))

    acting = {key(player(index, _ACTION)): index for index in actions}
    paid = {key(player(index, _PAYOFF)): index for index in payoffs}
    if len(acting) < len(actions):
        return Roles(actions, payoffs, None)
    order = list(acting)
    if all(name.isdecimal() for name in order):
        order.sort(key=lambda name: (len(name), name))
    if len(paid) == len(payoffs) and paid.keys() <= acting.keys():
        order.sort(key=lambda name: name not in paid)
        payoffs = [paid[name] for name in order if name in paid]
    elif any(name in paid and paid[name] != index for name, index in zip(acting, payoffs, strict=False)):
        raise InputError(f"the columns of payoffs do not name the same players as the actions; {_ADVICE}")
    else:
        order = list(acting)
    names = [player(acting[name], _ACTION) for name in order]
    players = [f"Player {name}" if name.isdecimal() else name for name in names]
    return Roles([acting[name] for name in order], payoffs, players if all(players) else None)

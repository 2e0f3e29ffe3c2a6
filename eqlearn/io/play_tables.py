"""Tables that say how a game is played, by the labels of its players and actions."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.errors import InputError
from eqlearn.distributions import JointDistribution, are_strategies, as_distribution, as_strategies
from eqlearn.games.base import DiscreteGame, Game
from eqlearn.io.tables.cells import is_number, label, label_key
from eqlearn.io.tables.headings import SUMMARY
from eqlearn.io.tables.rows import read_rows
from eqlearn.io.tables.sheet import Sheet, sheet_of
from eqlearn.io.tokens import with_line_feeds

_CHANCE_HEADINGS = {"p", "prob", "probability", "weight", "share", "frequency"}


def parse_play_table(text: str, game: DiscreteGame) -> JointDistribution | list[Floats]:
    sheet = sheet_of(read_rows(with_line_feeds(text)))
    if (grid := _grid(sheet, game)) is not None:
        read = as_strategies if are_strategies(list(grid), game.players) else as_distribution
        return read(list(grid), game.shape)
    headings, width = list(map(label_key, sheet.top)), len(sheet.columns)
    named = [column for column, heading in enumerate(headings) if heading in _CHANCE_HEADINGS]
    numeric = [column for column in named if is_number(sheet.columns[column][-1])]
    chance = numeric[-1] if numeric else width - 1
    headed = not is_number(sheet.top[chance])
    others = [column for column in range(width) if column != chance and (headings[column] or not headed)]
    chances = sheet.numbers([chance], headed)[:, 0]
    if (
        len(chances) > 1
        and others
        and SUMMARY.match(sheet.columns[others[0]][-1])
        and chances[-1] >= 1 - 1e-6
    ):
        chances = chances[:-1]
    if (chances < 0).any():
        raise InputError(
            f"line {sheet.lines[headed + int(chances.argmin())]}: a probability cannot be negative"
        )
    lines = sheet.lines[headed:][: len(chances)]
    cells = {column: sheet.columns[column][headed:][: len(chances)] for column in others}

    if headed and sorted(headings[column] for column in others) == ["action", "player"]:
        who, what = (cells[headings.index(heading)] for heading in ("player", "action"))
        players = _indices(who, lines, game.player_labels, "a player")
        strategies = []
        for player, actions in enumerate(game.shape):
            own = np.flatnonzero(players == player).tolist()
            played = _actions([what[row] for row in own], [lines[row] for row in own], game, player)
            strategies.append(np.bincount(played, chances[own], actions))
        return as_strategies(strategies, game.shape)
    players_named = [column for column in others if headings[column] in map(label_key, game.player_labels)]
    if headed and len(players_named) == game.players:  # Any other column is a note.
        others = players_named
    if len(others) != game.players:
        raise InputError(
            f"the table has {width} columns; expected one for each of the {game.players} players and one "
            "of probabilities, or the headings player, action and probability"
        )
    order = _in_player_order(others, headings, game) if headed else others
    profiles = [_actions(cells[column], lines, game, player) for player, column in enumerate(order)]
    return JointDistribution(np.column_stack(profiles), chances, game.shape)


def _grid(sheet: Sheet, game: DiscreteGame) -> Floats | None:
    """The sheet's numbers, if they are a two-player distribution or a row for each player's strategy."""
    size = len(sheet.lines), len(sheet.columns)
    if size not in {game.shape, (game.players, max(game.shape))}:
        return None
    if not all(is_number(cell) for column in sheet.columns for cell in column):
        return None
    grid = sheet.numbers(range(size[1]), headed=False)
    # Profiles with numbers for labels may fill a grid of the same size, but not with these sums.
    summed = abs(grid.sum() - 1) < 0.05 or np.allclose(grid.sum(axis=1), 1, atol=0.05)
    return grid if summed or size[1] != game.players + 1 else None


def _in_player_order(columns: list[int], headings: list[str], game: Game) -> list[int]:
    """The columns by their headings if those are the players' labels, and otherwise as they stand."""
    found = {headings[column]: column for column in columns}
    claimed = [found.pop(label_key(player), None) for player in game.player_labels]
    if None not in claimed:
        return [column for column in claimed if column is not None]
    if any(claim not in (None, own) for claim, own in zip(claimed, columns, strict=True)):
        names = ", ".join(map(repr, game.player_labels[:8]))
        raise InputError(
            f"only some headings are players' labels, and in other places; the players are {names}"
        )
    return columns


def _actions(cells: Sequence[str], lines: Sequence[int], game: DiscreteGame, player: int) -> Integers:
    return _indices(cells, lines, game.action_labels[player], f"an action of {game.player_labels[player]!r}")


def _indices(cells: Sequence[str], lines: Sequence[int], labels: Sequence[str], what: str) -> Integers:
    """Labels match as written or, failing that, in any case and spacing."""
    exact, loose = defaultdict(list), defaultdict(list)
    for index, name in enumerate(labels):
        exact[name].append(index)
        loose[label_key(name)].append(index)
    found = {}
    for cell in dict.fromkeys(cells):
        key = label_key(cell)  # A script that saves floats writes the label 1 as 1.0.
        matches = exact.get(label(cell)) or loose.get(key) or loose.get(key.removesuffix(".0"), [])
        if len(matches) != 1:
            known = ", ".join(map(repr, labels[:8])) + ", ..." * (len(labels) > 8)
            fault = (
                f"is more than once {what}; use JSON" if matches else f"is not {what}; choose from {known}"
            )
            raise InputError(f"line {lines[cells.index(cell)]}: {cell[:40]!r} {fault}")
        found[cell] = matches[0]
    return np.array([found[cell] for cell in cells], np.int64)

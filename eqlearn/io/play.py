"""Files that say how a game is played: a joint distribution, or a strategy for each player."""

from collections import defaultdict
from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np

from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.checks import finite_array
from eqlearn.core.errors import InputError
from eqlearn.distributions import JointDistribution, are_strategies, as_distribution, as_strategies
from eqlearn.games.base import DiscreteGame, Game, is_discrete
from eqlearn.io.documents import parse_json
from eqlearn.io.files import read_text, reading
from eqlearn.io.npy import read_array
from eqlearn.io.tables.margins import sheet_of
from eqlearn.io.tables.numerals import is_number
from eqlearn.io.tables.rows import read_rows
from eqlearn.io.tables.sheet import Sheet, is_summary, label, label_key
from eqlearn.point_clouds import PointCloud, as_cloud, as_profile

Play = JointDistribution | PointCloud | list[Floats]

_CHANCE_HEADINGS = {"p", "prob", "probability", "weight", "share", "frequency"}


def load_play(path: str | PathLike[str], game: Game) -> Play:
    """Read a distribution or strategies for `game`, from JSON or from a table (`.csv`, `.tsv`, `.txt`).

    JSON numbers actions from 0, and may be what a command printed with `--json`. Tables name actions
    by their labels. A `.npy` file holds a dense distribution.

    Parameters
    ----------
    path
        The file to read.
    game
        The game whose labels and sizes it must fit.

    Returns
    -------
    distribution or list of numpy.ndarray
        Joint play, or a strategy for each player.
    """
    with reading(path) as file:
        if file.suffix.lower() == ".json":
            return _from_document(parse_json(read_text(file)), game)
        if file.suffix.lower() not in {".csv", ".tsv", ".txt", ".npy"}:
            raise InputError("the file's name must end in .json, .npy, .csv, .tsv or .txt")
        if not is_discrete(game):
            raise InputError("the points of a continuous game go in a .json file")
        if file.suffix.lower() == ".npy":
            return as_distribution(read_array(file), game.shape)
        return _from_sheet(sheet_of(read_rows(read_text(file))), game)


def _from_document(document: Any, game: Game) -> Play:
    if isinstance(document, list):
        return _from_lists(document, game)
    fields = document if isinstance(document, dict) else {}
    if "profiles" in fields and "weights" in fields:
        if not is_discrete(game):
            return as_cloud(PointCloud(fields["profiles"], fields["weights"], game.sizes), game.action_sets)
        if fields.get("shape", list(game.shape)) != list(game.shape):
            raise InputError(f"the distribution has shape {fields['shape']}, but the game has {game.shape}")
        return JointDistribution(fields["profiles"], fields["weights"], game.shape)
    if "strategies" in fields:
        return _strategies(fields["strategies"], game)
    if "distribution" in fields and is_discrete(game):
        return as_distribution(fields["distribution"], game.shape)
    raise InputError(
        'expected a list, or an object with "profiles" and "weights", "distribution" or "strategies"'
    )


def _strategies(given: Any, game: Game) -> list[Floats]:
    if is_discrete(game):
        return as_strategies(given, game.shape)
    return [points[0] for points in as_profile(given, game.action_sets).points]


def _from_lists(lists: Sequence[Any], game: Game) -> Play:
    if not is_discrete(game):
        return _strategies(lists, game)
    parts = [finite_array(part, "probabilities") for part in lists]
    if are_strategies(parts, game.players):
        return _strategies(parts, game)
    return as_distribution(parts, game.shape)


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


def _from_sheet(sheet: Sheet, game: DiscreteGame) -> Play:
    if (grid := _grid(sheet, game)) is not None:
        return _from_lists(list(grid), game)
    headings, width = list(map(label_key, sheet.top)), len(sheet.columns)
    named = [column for column, heading in enumerate(headings) if heading in _CHANCE_HEADINGS]
    numeric = [column for column in named if is_number(sheet.columns[column][-1])]
    chance = numeric[-1] if numeric else width - 1
    headed = not is_number(sheet.top[chance])
    others = [column for column in range(width) if column != chance and (headings[column] or not headed)]
    chances = sheet.numbers([chance], headed)[:, 0]
    if len(chances) > 1 and others and is_summary(sheet.columns[others[0]][-1]) and chances[-1] >= 1 - 1e-6:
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
        return _strategies(strategies, game)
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

"""Results as CSV, with every row and every digit."""

import math
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np

from eqlearn.certificates.best_deviations import best_deviations
from eqlearn.core.arrays import Array
from eqlearn.core.errors import InputError
from eqlearn.distributions import JointDistribution
from eqlearn.engine.run import Curve
from eqlearn.games.base import Game
from eqlearn.games.bayesian import BayesianGame, is_bayesian
from eqlearn.io.safe_csv import write_csv
from eqlearn.plays import (
    ResultLike,
    distribution_of,
    entry_labels,
    is_ranking,
    likeliest,
    require_match,
    strategies_of,
)
from eqlearn.point_clouds import PointCloud
from eqlearn.reports.destinations import SHEETS, checked_path
from eqlearn.reports.rankings import ranking_rows

Rows = Iterator[list[Any]]


def export_csv(game: Game, result: ResultLike, path: str | PathLike[str]) -> None:
    """Write a table for a spreadsheet or a data frame. A name that ends in .tsv gets tabs.

    Parameters
    ----------
    game
        The game, for its labels.
    result
        A result's `history` gives a row for each recorded round. A distribution, or a result that holds one,
        gives a row for each profile. Strategies, or a result that holds only those, give a row for each
        action or coordinate. A certificate gives a row for each deviation, and a ranking for each agent.
    path
        The file to write.
    """
    target = checked_path(path, SHEETS)
    require_match(game, result)
    joint = None if is_ranking(result) else distribution_of(result)
    if is_ranking(result):
        rows = ranking_rows(result)
    elif hasattr(result, "iterates"):
        rows = _history(game, result)
    elif isinstance(joint, JointDistribution):
        rows = _profiles(game, joint)
    elif isinstance(joint, PointCloud):
        rows = _points(game, joint)
    elif strategies := strategies_of(result):
        rows = _by_type(game, strategies) if is_bayesian(game) else _strategies(game, strategies)
    else:
        rows = _deviations(result)
    write_csv(target, rows, "\t" if target.suffix.lower() == ".tsv" else ",")


def _entries(game: Game) -> list[Sequence[str]]:
    return [entry_labels(game, player) for player in range(game.players)]


def _names(game: Game) -> list[str]:
    return [
        f"{who}: {entry}"
        for who, entries in zip(game.player_labels, _entries(game), strict=True)
        for entry in entries
    ]


def _profiles(game: Game, joint: JointDistribution) -> Rows:
    yield [*game.player_labels, "probability"]
    profiles, weights = likeliest(joint)
    labels = _entries(game)
    for profile, weight in zip(profiles, weights.tolist(), strict=True):
        yield [*(actions[action] for actions, action in zip(labels, profile.tolist(), strict=True)), weight]


def _points(game: Game, cloud: PointCloud) -> Rows:
    yield [*_names(game), "probability"]
    yield from np.column_stack([cloud.profiles, cloud.weights]).tolist()


def _strategies(game: Game, strategies: list[Any]) -> Rows:
    yield [
        "player",
        *(("action", "probability") if game.discrete else ("coordinate", "value")),
    ]
    for player, entries, strategy in zip(game.player_labels, _entries(game), strategies, strict=True):
        for entry, value in zip(entries, np.atleast_1d(strategy).tolist(), strict=True):
            yield [player, entry, value]


def _by_type(game: BayesianGame, strategies: list[Any]) -> Rows:
    yield ["player", "type", "action", "probability"]
    for player, table in enumerate(game.checked_strategies(strategies)):
        for (kind, action), chance in np.ndenumerate(table):
            labels = (
                game.player_labels[player],
                game.type_labels[player][kind],
                game.action_labels[player][action],
            )
            yield [*labels, float(chance)]


def _deviations(certificate: Any) -> Rows:
    if (best := best_deviations(certificate)) is None:
        raise InputError("this result has neither play nor deviations to write")
    records, asymptotic = best.records(), best.asymptotic
    yield [*records[0], *["bound"] * asymptotic]
    for record in records:
        yield [*map(_cell, record.values()), *["asymptotic"] * asymptotic]


def _cell(value: str | float) -> str | float | None:
    return None if isinstance(value, float) and math.isnan(value) else value


def _history(game: Game, history: Any) -> Rows:
    fields = [(name, values) for name, values in vars(history).items() if name != "by_replica"]
    names, columns = zip(*(column for field in fields for column in _columns(game, *field)), strict=True)
    # The gaps of a search are its bounds, and in a game with no limits those are asymptotic.
    asymptotic = (
        hasattr(history, "gap") and np.isinf(getattr(game, "observation_bounds", game.bounds)).any().item()
    )
    yield [*names, *["bound"] * asymptotic]
    for row in zip(*(values.tolist() for values in columns), strict=True):
        yield [*map(_cell, row), *["asymptotic"] * asymptotic]


def _columns(game: Game, name: str, values: Any) -> Iterator[tuple[str, Array]]:
    """The columns of one field of a history, which keep its name."""
    if isinstance(values, Curve):
        for statistic, part in vars(values).items():
            yield from _columns(game, f"{name}_{statistic}", part)
    elif isinstance(values, Mapping):
        yield from ((f"{name}: {key}", part) for key, part in values.items())
    elif isinstance(values, list) and is_bayesian(game):
        for player, labels, paths in zip(game.player_labels, game.moves.action_labels, values, strict=True):
            moves = (f"{name}: {player}: {move}" for move in labels)
            yield from zip(moves, paths.reshape(len(paths), -1).T, strict=True)
    elif isinstance(values, list):
        yield from zip((f"{name}: {entry}" for entry in _names(game)), np.hstack(values).T, strict=True)
    elif np.ndim(values) == 2:
        yield from zip((f"{name}: {player}" for player in game.player_labels), values.T, strict=True)
    elif values is not None:
        yield name, values

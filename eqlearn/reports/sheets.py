"""Results as CSV, with every row and every digit."""

import math
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np

from eqlearn.core.arrays import Array
from eqlearn.distributions import JointDistribution
from eqlearn.engine.run import Curve
from eqlearn.games.base import Game
from eqlearn.io.safe_csv import write_csv
from eqlearn.plays import ResultLike, distribution_of, entry_labels, likeliest, require_match, strategies_of
from eqlearn.point_clouds import PointCloud
from eqlearn.reports.destinations import SHEETS, checked_path

Rows = Iterator[list[Any]]


def export_csv(game: Game, result: ResultLike, path: str | PathLike[str]) -> None:
    """Write a table for a spreadsheet or a data frame. A name that ends in .tsv gets tabs.

    Parameters
    ----------
    result
        A result's `history` gives a row for each recorded round. A distribution, or a result that holds one,
        gives a row for each profile. Strategies, or a result that holds only those, give a row for each
        action or coordinate.
    """
    target = checked_path(path, SHEETS)
    require_match(game, result)
    joint = distribution_of(result)
    if hasattr(result, "iterates"):
        rows = _history(game, result)
    elif isinstance(joint, JointDistribution):
        rows = _profiles(game, joint)
    elif isinstance(joint, PointCloud):
        rows = _points(game, joint)
    else:
        rows = _strategies(game, strategies_of(result) or [])
    write_csv(target, rows, "\t" if target.suffix.lower() == ".tsv" else ",")


def _entries(game: Game) -> list[Sequence[str]]:
    return [entry_labels(game, player) for player in range(game.players)]


def _names(game: Game) -> list[str]:
    return [
        f"{who}: {own}"
        for who, all_own in zip(game.player_labels, _entries(game), strict=True)
        for own in all_own
    ]


def _profiles(game: Game, joint: JointDistribution) -> Rows:
    yield [*game.player_labels, "probability"]
    profiles, weights = likeliest(joint)
    labels = _entries(game)
    for profile, weight in zip(profiles, weights.tolist(), strict=True):
        yield [*(own[action] for own, action in zip(labels, profile.tolist(), strict=True)), weight]


def _points(game: Game, cloud: PointCloud) -> Rows:
    yield [*_names(game), "probability"]
    yield from np.column_stack([cloud.profiles, cloud.weights]).tolist()


def _strategies(game: Game, strategies: list[Any]) -> Rows:
    yield [
        "player",
        *(("action", "probability") if game.discrete else ("coordinate", "value")),
    ]
    for player, entries, own in zip(game.player_labels, _entries(game), strategies, strict=True):
        for entry, value in zip(entries, np.atleast_1d(own).tolist(), strict=True):
            yield [player, entry, value]


def _history(game: Game, history: Any) -> Rows:
    names, columns = zip(
        *(own for field in vars(history).items() for own in _columns(game, *field)), strict=True
    )
    yield list(names)
    for row in zip(*(values.tolist() for values in columns), strict=True):
        yield [None if math.isnan(value) else value for value in row]


def _columns(game: Game, name: str, values: Any) -> Iterator[tuple[str, Array]]:
    """The columns of one field of a history, which keep its name."""
    if isinstance(values, Curve):
        for statistic, own in vars(values).items():
            yield from _columns(game, f"{name}_{statistic}", own)
    elif isinstance(values, Mapping):
        yield from ((f"{name}: {key}", own) for key, own in values.items())
    elif isinstance(values, list):
        yield from zip((f"{name}: {own}" for own in _names(game)), np.hstack(values).T, strict=True)
    elif np.ndim(values) == 2:
        yield from zip((f"{name}: {own}" for own in game.player_labels), values.T, strict=True)
    elif values is not None:
        yield name, values

"""Results as CSV, with every row and every digit."""

from collections.abc import Iterator
from os import PathLike
from typing import Any

import numpy as np

from eqlearn.arrays import Array
from eqlearn.distributions import JointDistribution
from eqlearn.engine.run import Curve, History
from eqlearn.games.base import DiscreteGame, Game
from eqlearn.io.safe_csv import write_csv
from eqlearn.point_clouds import PointCloud
from eqlearn.reports.destinations import SHEETS, checked_path
from eqlearn.reports.parts import distribution_of, likeliest, require_match, strategies_of, widths

Rows = Iterator[list[Any]]


def export_csv(game: Game, result: Any, path: str | PathLike[str]) -> None:
    """Write a table for a spreadsheet or a data frame. A name that ends in .tsv gets tabs.

    Parameters
    ----------
    result
        `run.history` gives a row for each recorded round. A distribution, or a result that holds one,
        gives a row for each profile. Strategies, or a result that holds only those, give a row for each
        action or coordinate.
    """
    target = checked_path(path, SHEETS)
    require_match(game, result)
    joint = distribution_of(result)
    if isinstance(result, History):
        rows = _history(game, result)
    elif isinstance(joint, JointDistribution):
        rows = _profiles(game, joint)
    elif isinstance(joint, PointCloud):
        rows = _points(game, joint)
    else:
        rows = _strategies(game, strategies_of(result) or [])
    write_csv(target, rows, "\t" if target.suffix.lower() == ".tsv" else ",")


def _entries(game: Game) -> list[Any]:
    """What each player's strategy has an entry for."""
    return list(game.action_labels if isinstance(game, DiscreteGame) else map(range, widths(game)))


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
        *(("action", "probability") if isinstance(game, DiscreteGame) else ("coordinate", "value")),
    ]
    for player, entries, own in zip(game.player_labels, _entries(game), strategies, strict=True):
        for entry, value in zip(entries, np.atleast_1d(own).tolist(), strict=True):
            yield [player, entry, value]


def _history(game: Game, history: History) -> Rows:
    columns: list[tuple[str, Array]] = [("round", history.rounds)]

    def add(name: str, values: Any) -> None:
        if isinstance(values, Curve):
            for statistic, own in vars(values).items():
                add(f"{name}_{statistic}", own)
        elif values is not None and values.ndim == 1:
            columns.append((name, values))
        elif values is not None:
            columns.extend(
                (f"{name}: {who}", own) for who, own in zip(game.player_labels, values.T, strict=True)
            )

    for name in "cce_gap", "pooled_gap", "nash_gap", "regret", "discounted_regret", "payoffs", "outstanding":
        add(name, getattr(history, name))
    for name, values in history.tracked.items():
        add(f"tracked: {name}", values)
    for name, paths in ("strategy", history.strategies), ("iterate", history.iterates):
        if paths is not None:
            columns.extend(zip((f"{name}: {own}" for own in _names(game)), np.hstack(paths).T, strict=True))
    yield [name for name, _ in columns]
    yield from map(list, zip(*(values.tolist() for _, values in columns), strict=True))

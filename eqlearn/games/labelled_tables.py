"""Payoff tables that come as DataFrames: their labels are kept, and their columns aligned by them."""

from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from eqlearn.core.arrays import Array
from eqlearn.core.errors import InputError
from eqlearn.games.base import Labels


def is_frame(table: object) -> bool:
    """Whether this is a DataFrame, found out without importing pandas."""
    return hasattr(table, "columns") and hasattr(table, "iloc")


def by_label(
    tables: Sequence[Any], action_labels: Iterable[Labels] | None, symmetric: bool = False
) -> tuple[list[Any], Iterable[Labels] | None]:
    """Put the rows and columns of every DataFrame among `tables` in one order, and return its labels.

    That is the order of `action_labels` if they are the same names, and otherwise that of the first frame,
    whose columns follow its rows if both name the same actions.
    """
    first = next((table for table in tables if is_frame(table)), None)
    if first is None:
        return list(tables), action_labels
    rows, columns = _axes(first)
    given = None if action_labels is None else [list(map(str, labels)) for labels in action_labels]
    if given is not None and list(map(sorted, given)) == [sorted(rows), sorted(columns)]:
        rows, columns = given
    elif len(tables) == 1 or given is None:
        columns = rows if sorted(rows) == sorted(columns) and len(set(rows)) == len(rows) else columns
    arrays = [_aligned(table, rows, columns) if is_frame(table) else table for table in tables]
    if not all(map(is_frame, tables)) and [rows, columns] != list(_axes(first)):
        raise InputError("a DataFrame's labels are out of order, so give every table as a DataFrame")
    named = [labels for labels in (rows, columns) if not _are_numbered(labels)]
    if symmetric and len(named) == 2 and rows != columns:
        raise InputError(
            f"a symmetric game has the same actions as rows and columns, not {_unshared(rows, columns)}"
        )
    if given is not None or not named:
        return arrays, given
    return arrays, [named[0]] * 2 if symmetric else [rows, columns]


def has_labels(table: object) -> bool:
    """Whether this is a DataFrame whose index or columns do more than count."""
    return is_frame(table) and not all(map(_are_numbered, _axes(table)))


def edges_by_label(
    frames: Mapping[tuple[Hashable, Hashable], Any],
    stated: Mapping[Hashable, list[Any]],
    positional: Container[Hashable],
) -> tuple[dict[tuple[Hashable, Hashable], Array], dict[Hashable, list[Any]]]:
    """Put each edge's DataFrame in the order of its two nodes' actions, and return those too.

    A node's actions are as `stated`, or as on its first edge. `positional` nodes have edges without labels.
    """
    names, aligned = dict(stated), {}
    for edge, frame in frames.items():
        places = []
        for node, labels, side in zip(edge, _axes(frame), ("rows", "columns"), strict=True):
            wanted = list(map(str, names.setdefault(node, labels)))
            if sorted(wanted) != sorted(labels):
                if not _are_numbered(labels) or node not in stated:
                    raise InputError(
                        f"the {side} of edge {edge!r} must be the actions of player {node!r}, {wanted[:8]}, "
                        f"not {labels[:8]}"
                    )
                wanted = labels
            if node in positional and node not in stated and labels != wanted:
                raise InputError(
                    f"the DataFrames of player {node!r} differ in the order of its actions, so that of its "
                    'other edges is unknown: list them in its attribute "actions"'
                )
            places.append(_places(wanted, labels))
        aligned[edge] = np.asarray(frame, np.float64)[np.ix_(*places)]
    return aligned, names


def _axes(frame: Any) -> tuple[list[str], list[str]]:
    return list(map(str, frame.index)), list(map(str, frame.columns))


def _are_numbered(labels: list[str]) -> bool:
    return labels == list(map(str, range(len(labels))))


def _aligned(frame: Any, rows: list[str], columns: list[str]) -> Array:
    (down, across), values = _axes(frame), np.asarray(frame)
    if (down, across) == (rows, columns) or (_are_numbered(down) and _are_numbered(across)):
        return values
    if sorted(down) != sorted(rows) and (sorted(across), sorted(down)) == (sorted(rows), sorted(columns)):
        down, across, values = across, down, values.T
    return values[np.ix_(_places(rows, down), _places(columns, across))]


def _places(wanted: list[str], labels: list[str]) -> list[int]:
    places = {label: place for place, label in enumerate(labels)}
    if places.keys() != set(wanted):
        raise InputError(
            f"the tables must have the same labels, but only some have {_unshared(wanted, labels)}"
        )
    if wanted == labels:
        return list(range(len(labels)))
    if not len(places) == len(labels) == len(wanted):
        raise InputError("a label is repeated, so the tables cannot be aligned by their labels")
    return [places[label] for label in wanted]


def _unshared(first: list[str], second: list[str]) -> str:
    return ", ".join(map(repr, sorted(set(first) ^ set(second))[:5]))

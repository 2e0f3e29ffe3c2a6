"""Saved results. docs/checkpoints.md describes the format."""

import importlib
import math
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from eqlearn.core.archive import File, checked_path, read_archive, write_archive
from eqlearn.core.arrays import Array, frozen
from eqlearn.core.errors import InputError
from eqlearn.games.base import Game
from eqlearn.io.outlines import outline_of, stand_in
from eqlearn.migrations.results import upgraded_result
from eqlearn.queries.sample_file import holds_samples

CLASSES = {
    "ApproximateCce": "eqlearn.search.results",
    "ApproximateCe": "eqlearn.search.results",
    "ApproximateNash": "eqlearn.search.results",
    "ByReplica": "eqlearn.engine.run",
    "Certificate": "eqlearn.certificates.certify",
    "Curve": "eqlearn.engine.run",
    "Feedback": "eqlearn.engine.run",
    "GainIntervals": "eqlearn.certificates.findings",
    "History": "eqlearn.engine.run",
    "JointDistribution": "eqlearn.distributions",
    "Names": "eqlearn.certificates.findings",
    "NashHistory": "eqlearn.search.history",
    "PointCloud": "eqlearn.point_clouds",
    "Run": "eqlearn.engine.run",
}
"""The dataclasses that a file may hold, and their modules. Give a new field a default, so old files open."""


def save_result(result: Any, path: File) -> None:
    if holds_samples(checked_path(path)):
        raise InputError(
            f"{path} holds a simulator's samples, which a result would replace; name another file"
        )
    arrays: list[Array] = []
    header = {"result": _encoded(result, arrays)}
    write_archive(path, "result", header, {str(number): array for number, array in enumerate(arrays)})


def load_run(path: File) -> Any:
    """Read what the `save` of a `Run` or of another result wrote. Loading never runs code.

    Parameters
    ----------
    path
        The file to read.

    Returns
    -------
    object
        A result of the class that was saved.
    """
    header, arrays = read_archive(path, "result")
    try:
        result = upgraded_result(header["result"]) if header["version"] == 1 else header["result"]
        return _decoded(result, [arrays[str(number)] for number in range(len(arrays))])
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} holds no result that this release knows: {error!r}") from None


def _encoded(value: Any, arrays: list[Array]) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, list | tuple):
        return {
            "list" if isinstance(value, list) else "tuple": [_encoded(member, arrays) for member in value]
        }
    if isinstance(value, Mapping):
        return {"dict": [[_encoded(part, arrays) for part in pair] for pair in value.items()]}
    if isinstance(value, Game):
        return {"game": outline_of(value)}
    if (name := type(value).__name__) not in CLASSES:
        raise InputError(f"a {name} cannot be saved")
    saved = [field.name for field in fields(value) if field.metadata.get("saved", True)]
    return {name: {key: _encoded(getattr(value, key), arrays) for key in saved}}


def _decoded(node: Any, arrays: list[Array]) -> Any:
    if not isinstance(node, dict):
        return node
    ((kind, content),) = node.items()
    match kind:
        case "float":
            return float(content)
        case "game":
            return stand_in(**content)
        case "array":
            return frozen(arrays[content])
        case "list" | "tuple":
            items = [_decoded(member, arrays) for member in content]
            return items if kind == "list" else tuple(items)
        case "dict":
            return {_decoded(key, arrays): _decoded(member, arrays) for key, member in content}
    cls = getattr(importlib.import_module(CLASSES[kind]), kind)
    return cls(**{name: _decoded(member, arrays) for name, member in content.items()})

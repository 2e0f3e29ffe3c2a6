"""The state of a run as plain data, by one walk over everything that its objects reach.

Compiled steps hold raw addresses, so a snapshot is restored into a run that was built the same way: an
array of the same shape is filled in place, and a step is only searched for the state that it was bound to.
A class may name attributes to leave out in `transient`. Records are stored with the names of their fields,
so that a snapshot of another layout is refused.
"""

import sys
from collections.abc import Iterable
from dataclasses import is_dataclass
from functools import partial
from types import FunctionType, MethodType
from typing import Any, NamedTuple

import numpy as np

from eqlearn.core.arrays import Array
from eqlearn.core.errors import InputError
from eqlearn.jit.steps import NativeStep

_ABSENT: Any = object()


class Snapshot(NamedTuple):
    nodes: list[Any]
    """For JSON. Each is [kind, content], and names others by their place in this list. The root is first."""
    arrays: list[Array]


class OpaqueStateError(InputError):
    """Some state lives in a user's own object."""


def capture(root: Any, fixed_types: tuple[type, ...], fixed: Iterable[Any]) -> Snapshot:
    """Copy what `root` reaches, except the `fixed` objects and those of `fixed_types`, which never change."""
    nodes: list[Any] = []
    arrays: list[Array] = []
    left_out, seen = set(map(id, fixed)), {}

    def visit(value: Any) -> int:
        if id(value) not in seen:
            seen[id(value)] = place, _ = len(nodes), value  # Held, so that no id is used twice.
            nodes.append(None)
            nodes[place] = describe(value)
        return seen[id(value)][0]

    def describe(value: Any) -> list[Any]:
        if value is None or isinstance(value, int | float | str | np.generic):
            return ["value", value.item() if isinstance(value, np.generic) else value]
        if id(value) in left_out or isinstance(value, (range, slice, type, np.dtype, *fixed_types)):
            return ["fixed", None]
        if isinstance(value, np.ndarray):
            arrays.append(value.copy())
            return ["array", len(arrays) - 1]
        if isinstance(value, np.random.Generator):
            return ["generator", visit(value.bit_generator.state)]
        if isinstance(value, dict):
            return ["dict", [[visit(key), visit(own)] for key, own in value.items()]]
        if isinstance(value, list):
            return ["list", list(map(visit, value))]
        if isinstance(value, tuple):
            return ["tuple", [_name(type(value)), list(map(visit, value)), _fields(type(value))]]
        if (held := _held(value)) is not None:
            return ["step", list(map(visit, held))]
        if not _is_ours(type(value)):
            if callable(value):
                return ["fixed", None]
            raise OpaqueStateError(f"the state of a {type(value).__name__} cannot be stored without pickle")
        return [
            "object",
            [_name(type(value)), {name: visit(vars(value)[name]) for name in _attributes(value)}],
        ]

    visit(root)
    return Snapshot(nodes, arrays)


def restore(root: Any, snapshot: Snapshot) -> None:
    """Give `root`, and all that it reaches, the state in `snapshot`."""
    built: dict[int, Any] = {}
    filled: dict[tuple[int, int], tuple[Any, Any]] = {}

    def visit(place: int, current: Any = _ABSENT) -> Any:
        """The value of a node: `current`, its counterpart in this run, if that can take it."""
        kind, content = snapshot.nodes[place]
        if kind == "value":
            return content
        if current is _ABSENT and place in built:
            return built[place]
        if (key := (place, id(current))) not in filled:
            filled[key] = current, current
            filled[key] = current, fill(place, kind, content, current)
            built.setdefault(place, filled[key][1])
        return filled[key][1]

    def each(places: list[int], currents: Any) -> list[Any]:
        known = list(currents) if isinstance(currents, list | tuple) else []
        return [visit(place, *known[index : index + 1]) for index, place in enumerate(places)]

    def fill(place: int, kind: str, content: Any, current: Any) -> Any:
        match kind:
            case "array":
                saved = snapshot.arrays[content]
                if isinstance(current, np.ndarray) and current.size:
                    _require((current.dtype, current.ndim) == (saved.dtype, saved.ndim), "an array")
                if not isinstance(current, np.ndarray) or current.shape != saved.shape:
                    return built[place] if place in built else saved.copy()
                if current.flags.writeable:
                    current[...] = saved
                elif not np.array_equal(current, saved):
                    return saved.copy()
            case "generator" if isinstance(current, np.random.Generator):
                current.bit_generator.state = visit(content)
            case "dict":
                current = current if isinstance(current, dict) else {}
                pairs = [(key := visit(k), visit(own, current.get(key, _ABSENT))) for k, own in content]
                current.clear()
                current.update(pairs)
            case "list":
                current = current if isinstance(current, list) else []
                current[:] = each(content, current)
            case "tuple":
                cls = type(current) if _name(type(current)) == content[0] else _class(content[0])
                _require(_fields(cls) == content[2], cls.__name__)
                return tuple.__new__(cls, each(content[1], current))
            case "step" if (held := _held(current)) is not None:
                _require(len(held) == len(content), "a step")
                each(content, held)
            case "object":
                if _name(type(current)) != content[0]:
                    current = built[place] = object.__new__(_class(content[0]))
                _require(set(_attributes(current)) <= set(content[1]), type(current).__name__)
                for name, own in content[1].items():
                    if (value := visit(own, vars(current).get(name, _ABSENT))) is not _ABSENT:
                        vars(current)[name] = value
        return current

    visit(0, root)


def _require(fits: bool, what: str) -> None:
    if not fits:
        raise InputError(f"the layout of {what} is not what it was in the release that wrote it")


def _fields(cls: type) -> list[str]:
    return list(getattr(cls, "_fields", ()))


def _attributes(value: Any) -> list[str]:
    return [name for name in vars(value) if name not in getattr(value, "transient", ())]


def _held(step: Any) -> list[Any] | None:
    """What a step was bound to, or None if this is no step."""
    if isinstance(step, NativeStep):
        return step.keep_alive
    if isinstance(step, partial) and _is_ours(step.func):
        return [step.func, *step.args]
    if isinstance(step, MethodType) and _is_ours(step):
        return [step.__self__]
    if isinstance(step, FunctionType) and _is_ours(step):
        return [cell.cell_contents for cell in step.__closure__ or ()]
    return None


def _is_ours(definition: Any) -> bool:
    return str(getattr(definition, "__module__", "")).startswith("eqlearn.")


def _name(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"


def _class(name: str) -> Any:
    """A plain record type of this package. Nothing is imported, and no constructor runs."""
    module, _, own = name.partition(":")
    cls = getattr(sys.modules.get(module), "__dict__", {}).get(own)
    if cls is tuple or (_is_ours(cls) and (hasattr(cls, "_fields") or is_dataclass(cls))):
        return cls
    raise InputError(f"the saved state holds a {own}, for which this run has no place")

"""The state of a run as plain data: dicts and lists of arrays, numbers and generators, under stable names.

A class says what it stores by two tuples of attribute names, which docs/checkpoints.md lists:

- `stored`: parts of a fixed shape. Compiled steps hold their addresses, so they are restored in place, into a
  run that was built the same way.
- `grown`: plain data whose size changes during play. It replaces the attribute.

A NamedTuple stores its fields, unless it has `stored` too.
"""

from copy import deepcopy
from typing import Any

import numpy as np

from eqlearn.core.errors import InputError
from eqlearn.games.base import Game
from eqlearn.jit.marks import Workspace
from eqlearn.learners.base import Learner, Role
from eqlearn.sets import ConvexSet

State = dict[str, Any]

_SCALARS = int, float, str, type(None), np.generic
_UNCHANGING = *_SCALARS, range, slice, np.dtype, Workspace, Game, ConvexSet, Learner, Role


class OpaqueStateError(InputError):
    """Some state lives in a user's own object."""


def capture(value: Any) -> Any:
    """Copy the state of `value`."""
    if isinstance(value, _SCALARS):
        return value.item() if isinstance(value, np.generic) else value
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return value.copy()
    if isinstance(value, np.random.Generator):
        return deepcopy(value)
    if (names := _names(value)) is not None:
        return {name: capture(getattr(value, name)) for name in names}
    if isinstance(value, dict):
        return {capture(key): capture(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(capture, value))
    if isinstance(value, tuple):
        return tuple(map(capture, value))
    raise OpaqueStateError(f"the state of a {type(value).__name__} cannot be stored without pickle")


def restore(target: Any, saved: Any, name: str = "state") -> Any:
    """Give `target` the state that was captured. Return it or, if it is a number, what takes its place."""
    if isinstance(target, _SCALARS):
        return saved
    if isinstance(target, np.ndarray):
        _require(
            isinstance(saved, np.ndarray) and (saved.shape, saved.dtype) == (target.shape, target.dtype), name
        )
        if target.flags.writeable:
            target[...] = saved
    elif isinstance(target, np.random.Generator):
        _require(isinstance(saved, np.random.Generator), name)
        target.bit_generator.state = saved.bit_generator.state
    elif (names := _names(target)) is not None:
        _restore_record(target, names, saved, name)
    else:
        _restore_members(target, saved, name)
    return target


def _restore_record(target: Any, names: list[str], saved: State, name: str) -> None:
    for field in names:
        _require(field in saved, f"{name}/{field}")
        current = getattr(target, field)
        if field in getattr(target, "grown", ()):
            copy = capture(saved[field])
            setattr(target, field, type(current)(**copy) if hasattr(current, "_fields") else copy)
        elif (value := restore(current, saved[field], f"{name}/{field}")) is not current:
            setattr(target, field, value)


def _restore_members(target: Any, saved: Any, name: str) -> None:
    members = dict(target if isinstance(target, dict) else enumerate(target))
    if all(isinstance(member, _SCALARS) for member in members.values()):  # No step can hold any of them.
        if isinstance(target, dict):
            target.clear()
            target.update(capture(saved))
        elif isinstance(target, list):
            target[:] = capture(saved)
        return
    _require(members.keys() <= saved.keys() if isinstance(saved, dict) else len(saved) == len(members), name)
    for key, member in members.items():
        if (value := restore(member, saved[key], f"{name}/{key}")) is not member and not isinstance(
            target, tuple
        ):
            target[key] = value


def _names(value: Any) -> list[str] | None:
    """The attributes that hold the state of a record, or None if this is no record."""
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        fields = (
            type(value).stored
            if "stored" not in value._fields and hasattr(value, "stored")
            else value._fields
        )
        parts = ((name, getattr(value, name)) for name in fields)
        return [name for name, part in parts if not isinstance(part, _UNCHANGING) and not callable(part)]
    cls = type(value)
    return (
        [*cls.stored, *getattr(cls, "grown", ())] if isinstance(getattr(cls, "stored", None), tuple) else None
    )


def _require(fits: bool, name: str) -> None:
    if not fits:
        raise InputError(f"its {name} is missing, or has another shape or type")

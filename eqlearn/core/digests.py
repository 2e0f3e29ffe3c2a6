"""Digests of plain data, which are the same in any process."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from numbers import Real
from types import CodeType, FunctionType
from typing import Any

import numpy as np


def is_leaf(value: Any) -> bool:
    """Whether `digest` takes this value as it is."""
    if isinstance(value, np.ndarray):
        return not value.dtype.hasobject
    return value is None or isinstance(value, Real | np.bool_ | str | bytes | range)


def digest(value: Any) -> str:
    """Digest a leaf, or nested lists of leaves. Equal numbers count as the same, whatever their type."""
    total = hashlib.sha256()
    for part in _parts(value):
        total.update(part)
    return total.hexdigest()[:32]


def members_of(value: Any, identity: Callable[[Any], str]) -> list[Any] | None:
    """What a container, a seed or a piece of code consists of, or None for any other object."""
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, np.ndarray):
        return list(value.flat)
    if isinstance(value, set | frozenset):
        return sorted(map(identity, value))
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, np.random.Generator):
        return [value.bit_generator.state]
    if isinstance(value, np.random.SeedSequence):
        return [value.entropy, value.spawn_key]
    return None


def public_attributes(value: Any) -> dict[str, Any]:
    """Leave out what is private or cached, as it follows from the rest."""
    return {
        name: part
        for name, part in getattr(value, "__dict__", {}).items()
        if name[0] != "_" and not isinstance(getattr(type(value), name, None), cached_property)
    }


def values_bound_to(function: Any, with_globals: bool) -> list[Any]:
    """Its defaults, the attributes of its object, and the variables that it closes over."""
    bound = list(getattr(function, "__defaults__", None) or ())
    if not isinstance(function, type):
        bound += getattr(getattr(function, "__self__", function), "__dict__", {}).values()
    for cell in getattr(function, "__closure__", None) or ():
        with suppress(ValueError):  # The variable has no value yet.
            bound.append(cell.cell_contents)
    if with_globals and isinstance(function, FunctionType):
        bound += [function.__globals__.get(name) for name in function.__code__.co_names]
        bound += (function.__kwdefaults__ or {}).values()
    return bound


def _parts(value: Any) -> Iterator[Any]:
    if isinstance(value, list):
        yield b"("
        for member in value:
            yield from _parts(member)
        yield b")"
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype.str}{value.shape}".encode()
        yield np.ascontiguousarray(value).reshape(-1).view(np.uint8).data
    elif isinstance(value, Real | np.bool_):
        yield f"{int(value) if value % 1 == 0 else float(value)};".encode()  # type: ignore[arg-type]
    else:
        yield ascii(value).encode()

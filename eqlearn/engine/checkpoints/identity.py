"""Digests that tell whether a checkpoint belongs to a call."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from numbers import Real
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from eqlearn.games.base import Game
from eqlearn.games.program import Program

_DEPTH = 12


def digest(value: Any) -> str:
    """The same for equal settings, in any process."""
    total = hashlib.sha256()
    for part in _parts(value, False, _DEPTH):
        total.update(part)
    return total.hexdigest()[:32]


def _parts(value: Any, in_game: bool, depth: int) -> Iterator[Any]:
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield f"{value.dtype.str}{value.shape}".encode()
        yield np.ascontiguousarray(value).reshape(-1).view(np.uint8).data
    elif isinstance(value, Real | np.bool_):
        yield f"{int(value) if value % 1 == 0 else float(value)};".encode()  # type: ignore[arg-type]
    elif value is None or isinstance(value, str | bytes | range):
        yield ascii(value).encode()
    elif depth:
        yield b"("
        in_game = in_game or isinstance(value, Game)
        for member in _members(value, in_game):
            yield from _parts(member, in_game, depth - 1)
        yield b")"


def _members(value: Any, in_game: bool) -> list[Any]:
    cls = type(value)
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, np.ndarray):
        return list(value.flat)
    if isinstance(value, set | frozenset):
        return sorted(map(digest, value))
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, np.random.Generator):
        return [value.bit_generator.state]
    if isinstance(value, np.random.SeedSequence):
        return [value.entropy, value.spawn_key]
    if callable(value) and not cls.__module__.startswith("eqlearn."):
        return _function_members(getattr(value, "py_func", value), in_game)
    if isinstance(value, Program):
        return list(value.command)
    # What is private or cached follows from the rest.
    public = [
        (name, own)
        for name, own in sorted(getattr(value, "__dict__", {}).items())
        if name[0] != "_" and not isinstance(getattr(cls, name, None), cached_property)
    ]
    return [cls.__qualname__, *public]


def _function_members(function: Any, in_game: bool) -> list[Any]:
    """A game's function is known here by its name, so that it can be mended. `traits` knows the rest."""
    if isinstance(function, partial):
        own, bound = _function_members(function.func, in_game), [*function.args, *function.keywords.values()]
    else:
        own = [getattr(function, "__qualname__", type(function).__qualname__)]
        bound = list(getattr(function, "__defaults__", None) or ())
        if not isinstance(function, type):
            bound += getattr(getattr(function, "__self__", function), "__dict__", {}).values()
        for cell in getattr(function, "__closure__", None) or ():
            with suppress(ValueError):  # The variable has no value yet.
                bound.append(cell.cell_contents)
        if not in_game or own[0].endswith("<lambda>"):
            own.append(getattr(function, "__code__", None))
        if not in_game and isinstance(function, FunctionType):
            bound += [function.__globals__.get(name) for name in function.__code__.co_names]
            bound += (function.__kwdefaults__ or {}).values()
    return own + [part for part in bound if isinstance(part, Game if in_game else Game | Real | np.ndarray)]

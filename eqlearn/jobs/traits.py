"""What a game's functions are made of, piece by piece, so that a change in them does not go unnoticed."""

import ast
import inspect
import math
import os
import pickle
import sys
import textwrap
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from numbers import Real
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from eqlearn.arrays import Array
from eqlearn.games.base import Game
from eqlearn.games.oracles import Oracle
from eqlearn.games.program import Program
from eqlearn.jobs.identity import digest

_DEPTH = 16
_MOST_FILE_BYTES = 2**26
_MOST_NAMED = 200
"""A larger collection is one trait, and not one for each member."""
_PLAIN = np.ndarray, np.generic, Real, str, bytes, range, CodeType, type(None)


class Traits(NamedTuple):
    digests: dict[str, str]
    """By name, of the code of the game's functions and of each value that they reach."""
    parameters: set[str]
    """The arrays, and the floats that are not global. A change in one of these makes it another game."""
    tripwires: set[str]
    """The values that the code reads only to decide whether to raise."""


def traits_of(game: Game, skipped: Collection[str] = ()) -> Traits:
    found, parameters = {}, set()
    seen: dict[int, Any] = {}
    in_guards: set[str] = set()
    elsewhere: set[str] = set()

    def visit(name: str, value: Any, depth: int) -> None:
        if isinstance(value, CodeType):
            guards, rest = _names_read(value)
            in_guards.update(guards)
            elsewhere.update(rest)
        if isinstance(value, _PLAIN):
            if name not in skipped:
                found[name] = digest(value)
            bound = isinstance(value, float) and math.isfinite(value) and ".<global>." not in name
            if bound or (isinstance(value, np.ndarray) and value.size > 1):
                parameters.add(name)
        elif depth and id(value) not in seen:
            seen[id(value)] = value
            if parts := {} if _is_bulk(value) else dict(_parts(value)):
                found[name] = digest([type(value).__name__, sorted(parts)])
            elif name not in skipped:
                found[name] = digest([type(value).__name__, _pickled(value)])
            for key, part in parts.items():
                visit(f"{name}.{key}", part, depth - 1)

    for name, value in vars(game).items():
        if isinstance(value, Oracle):
            visit(name, vars(value)["_function"], _DEPTH)
        elif callable(value):
            visit(name, value, _DEPTH)
    idle = in_guards - elsewhere
    return Traits(found, parameters, {name for name in found if not idle.isdisjoint(name.split(".")[1:])})


def _pickled(value: Any) -> Array | None:
    """What a library's object or a large collection holds, if it will say. This is only ever digested."""
    with suppress(Exception):
        return np.frombuffer(pickle.dumps(value, protocol=5), np.uint8)
    return None


def _is_bulk(value: Any) -> bool:
    return isinstance(value, list | tuple | dict | set) and len(value) > _MOST_NAMED


def _parts(value: Any) -> Iterator[tuple[str, Any]]:
    """Collections are copied first, since a worker's thread may be adding to them."""
    if isinstance(value, dict):
        yield from ((str(key), own) for key, own in value.copy().items())
    elif isinstance(value, list | tuple):
        yield from ((str(place), own) for place, own in enumerate(tuple(value)))
    elif isinstance(value, set | frozenset):
        yield "<members>", digest(sorted(map(digest, value.copy())))
    elif isinstance(value, PurePath):
        yield "<path>", str(value)
    elif isinstance(value, Program):
        files = [Path(value.cwd or "", word) for word in value.command]
        yield from ((file.name, file.read_bytes()) for file in files if _is_readable(file))
    elif isinstance(value, partial):
        yield from {"<function>": value.func, "<arguments>": value.args, **value.keywords}.items()
    elif isinstance(value, MethodType):
        yield from {"self": value.__self__, "<method>": value.__func__}.items()
    elif isinstance(value, FunctionType):
        yield from _function_parts(value)
    elif isinstance(value, staticmethod | classmethod | property):
        yield "<function>", value.fget if isinstance(value, property) else value.__func__
    elif isinstance(value, type):
        for cls in filter(_is_users, reversed(value.__mro__)):
            yield from (pair for pair in vars(cls).items() if pair[0][:2] != "__" or pair[0] == "__call__")
    elif not isinstance(value, ModuleType):
        own = dict(getattr(value, "__dict__", {}))
        if "__wrapped__" in own:  # As by Numba, or by a cache.
            yield "<function>", own["__wrapped__"]
        elif _is_users(type(value)):
            slots = getattr(type(value), "__slots__", ())
            yield from {"<class>": type(value), **own, **{n: getattr(value, n, None) for n in slots}}.items()
        elif isinstance(value, Game) or type(value).__name__ in ("SimpleNamespace", "Namespace"):
            yield from (pair for pair in own.items() if pair[0][0] != "_")


def _function_parts(function: FunctionType) -> Iterator[tuple[str, Any]]:
    code = function.__code__
    if _is_users(function):
        yield "<code>", code
        names = sorted(_global_names(code))
        for name in filter(function.__globals__.__contains__, names):
            yield f"<global>.{name}", (value := function.__globals__[name])
            if isinstance(value, ModuleType) and _is_users(value):
                yield from (
                    (f"<global>.{name}.{own}", vars(value)[own]) for own in names if own in vars(value)
                )
    else:
        yield "<name>", function.__qualname__
    yield from zip(
        code.co_varnames[: code.co_argcount][::-1], (function.__defaults__ or ())[::-1], strict=False
    )
    yield from (function.__kwdefaults__ or {}).items()
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The variable has no value yet.
            yield name, cell.cell_contents


def _global_names(code: CodeType) -> set[str]:
    inner = (_global_names(own) for own in code.co_consts if isinstance(own, CodeType))
    return set(code.co_names).union(*inner)


def _is_readable(file: Path) -> bool:
    return os.access(file, os.R_OK) and file.is_file() and file.stat().st_size < _MOST_FILE_BYTES


def _is_users(definition: Any) -> bool:
    """Whether a module, class or function is neither Python's, nor an installed library's, nor ours."""
    name = definition.__name__ if isinstance(definition, ModuleType) else str(definition.__module__)
    if name.partition(".")[0] in {"eqlearn", *sys.stdlib_module_names} - {"__main__"}:
        return False
    return "-packages" not in str(getattr(sys.modules.get(name), "__file__", ""))


@lru_cache(maxsize=1024)
def _names_read(code: CodeType) -> tuple[set[str], set[str]]:
    """The names that are read in `assert` and `if ...: raise`, and those that are read elsewhere."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(code)))
    except (OSError, SyntaxError, TypeError):
        return set(), _global_names(code).union(code.co_freevars, code.co_varnames, map(str, code.co_consts))
    guards: set[str] = set()
    rest: set[str] = set()

    def visit(node: ast.AST, names: set[str]) -> None:
        match node:
            case ast.Assert() | ast.If() if _only_raises(node):
                names = guards
            case ast.Name(id=name) | ast.Attribute(attr=name) | ast.Constant(value=str(name)):
                names.add(name)
        for child in ast.iter_child_nodes(node):
            visit(child, names)

    visit(tree, rest)
    catches = any(isinstance(node, ast.ExceptHandler) for node in ast.walk(tree))
    return guards, rest | guards if catches else rest


def _only_raises(statement: ast.AST) -> bool:
    match statement:
        case ast.Assert() | ast.Raise():
            return True
        case ast.If(body=[*before, last], orelse=[]):  # Calls before a `raise` are taken to log it.
            logs = isinstance(last, ast.Raise) and all(isinstance(own, ast.Expr) for own in before)
            return logs or all(map(_only_raises, [*before, last]))
    return False

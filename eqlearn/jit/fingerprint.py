"""Names for the disk cache. Numba's own check sees one file, so an edited helper would go unnoticed."""

import hashlib
import inspect
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from eqlearn.jit.marks import KERNELS, methods

_PACKAGE = Path(__file__).parents[1]


def fingerprint(function: Callable[..., Any], classes: Iterable[type], detail: object) -> str | None:
    """A digest of all the code that `function` can reach, or None if some of it is a user's.

    A user's code is never cached on disk, as it may read globals that differ in the next process.
    """
    waiting = [function, *(method for cls in classes for method in methods(cls).values())]
    files = {*Path(__file__).parent.glob("*.py"), *(Path(inspect.getfile(cls)) for cls in _own(classes))}
    reached, constants = set(), set()
    while waiting:
        current = waiting.pop()
        if current in reached:
            continue
        reached.add(current)
        files.add(Path(current.__code__.co_filename))
        for name in current.__code__.co_names:
            value = current.__globals__.get(name)
            if inspect.isfunction(value) and value in KERNELS:
                waiting.append(value)
            elif isinstance(value, int | float):
                constants.add(f"{name}={value!r}")
    if len(_own(classes)) < len(list(classes)) or not all(file.is_relative_to(_PACKAGE) for file in files):
        return None
    parts = [function.__module__, function.__qualname__, repr(detail), *sorted(constants)]
    return hashlib.sha256("\n".join(parts + sorted(map(_digest, files))).encode()).hexdigest()[:20]


def _own(classes: Iterable[type]) -> list[type]:
    return [cls for cls in classes if cls.__module__.startswith(f"{_PACKAGE.name}.")]


@cache
def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()

"""Lanes that are threads of a GPU. A kernel that is bound to them runs there."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from eqlearn.core.errors import InputError
from eqlearn.jit.marks import CLASSES, Span


class Threads:
    """Stands in for `range(count)` as a kernel's lanes, and holds the GPU's copies of its arrays."""

    def __init__(self, count: int) -> None:
        from eqlearn.jit.cuda.mirror import Mirror

        self.count, self.mirror = count, Mirror(count)

    def __len__(self) -> int:
        return self.count


@dataclass(frozen=True, eq=False)
class ThreadStep:
    """A kernel with its lanes and its other arguments. A `Launch` runs many of these in one call."""

    function: Callable[..., None]
    threads: Threads
    arguments: tuple[Any, ...]

    def __call__(self, span: Span) -> None:
        """Run alone, and bring back the arrays that were not on the GPU before."""
        from eqlearn.jit.cuda.launch import Launch
        from eqlearn.jit.steps import each

        with self.threads.mirror.visit():
            Launch(self.threads, each, [[self]])(span)


def leaves(value: Any) -> Iterator[Any]:
    """What a kernel's arguments hold, at any depth."""
    if type(value) is tuple or type(value) in CLASSES:
        for item in value:
            yield from leaves(item)
    else:
        yield value


def require_data(value: Any) -> None:
    for leaf in leaves(value):
        if not isinstance(leaf, np.ndarray | np.generic | int | float | None):
            raise InputError(f'device="cuda" cannot run {type(leaf).__name__}, as it needs Python')

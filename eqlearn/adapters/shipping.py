"""Copies of policies for worker processes, which must not repeat each other's random numbers."""

import io
import os
import pickle
import random
from collections.abc import Callable
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import numpy as np

from eqlearn.queries.generators import renew_globals

Recipe = tuple[Callable[..., Any], tuple[Any, ...]]
"""A function that makes an object, and its arguments: what `__reduce__` returns."""

_UNSEEDED: dict[type, Callable[[], object]] = {
    np.random.Generator: np.random.default_rng,
    np.random.RandomState: np.random.RandomState,
    random.Random: random.Random,
}


class ReseedingPickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Gives each copy a newly seeded generator, wherever a policy or an environment keeps one of its own."""

    def __init__(self) -> None:
        self._file = io.BytesIO()
        super().__init__(self._file)

    def ship(self, kind: type, *arguments: object) -> Recipe:
        """Pack the call `kind(*arguments)`."""
        self.dump(arguments)
        return _unship, (kind, self._file.getvalue(), os.getpid())

    def reducer_override(self, part: object) -> Any:
        if type(part) in _UNSEEDED:
            return _UNSEEDED[type(part)], ()
        return super().reducer_override(part)


def _unship(kind: type, arguments: bytes, home: int) -> object:
    if os.getpid() != home:
        renew_globals()
    return kind(*pickle.loads(arguments))

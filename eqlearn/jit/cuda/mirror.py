"""The GPU's copies of host arrays. Nothing moves between the two unless it is asked for."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from eqlearn.core.arrays import Array
from eqlearn.core.errors import InputError
from eqlearn.jit.cuda.backend import cuda, target
from eqlearn.jit.cuda.threads import leaves
from eqlearn.jit.marks import Workspace


class Mirror:
    def __init__(self, lanes: int) -> None:
        self._lanes = lanes
        self._copies: dict[int, tuple[Array, Any]] = {}

    def address(self, array: Array) -> int:
        """Where `array` lies on the GPU. It is copied there on first sight, and views share one copy."""
        if not array.size:
            return 0
        owner = _owner(array)
        if id(owner) not in self._copies:
            data = np.tile(_bytes(owner), self._lanes) if isinstance(owner, Workspace) else _bytes(owner)
            self._copies[id(owner)] = owner, cuda.to_device(data)
        return target.address(self._copies[id(owner)][1]) + array.ctypes.data - owner.ctypes.data

    def keep_only(self, *values: Any) -> None:
        """Free the copies of all other arrays, and refuse these if they cannot fit."""
        owners = _owners(values)
        self._copies = {key: pair for key, pair in self._copies.items() if key in owners}
        size = sum(
            array.nbytes * (self._lanes if isinstance(array, Workspace) else 1) for array in owners.values()
        )
        if size > (total := cuda.current_context().get_memory_info().total):
            raise InputError(
                f"this run needs {size / 1e9:.3g} GB on the GPU, which has {total / 1e9:.3g} GB; "
                "use fewer replicas or shorter delays"
            )

    def send(self, *values: Any) -> None:
        """Tell the GPU what the host has written to the arrays among `values`."""
        for owner, copy in self._pairs(_owners(values)):
            copy.copy_to_device(_bytes(owner))

    def fetch(self, *values: Any) -> None:
        """Tell the host what the GPU has written to the arrays among `values`."""
        for owner, copy in self._pairs(_owners(values)):
            if owner.flags.writeable:
                copy.copy_to_host(_bytes(owner))

    @contextmanager
    def visit(self) -> Iterator[None]:
        """Arrays that first go to the GPU inside are fetched and freed at the end."""
        residents = self._copies.copy()
        yield
        self.fetch(*(owner for key, (owner, _) in self._copies.items() if key not in residents))
        self._copies = residents

    def _pairs(self, owners: dict[int, Array]) -> list[tuple[Array, Any]]:
        known = (self._copies[key] for key in owners if key in self._copies)
        return [pair for pair in known if not isinstance(pair[0], Workspace)]


def _owners(values: tuple[Any, ...]) -> dict[int, Array]:
    owners = (_owner(leaf) for leaf in leaves(values) if isinstance(leaf, np.ndarray))
    return {id(owner): owner for owner in owners}


def _owner(array: Array) -> Array:
    while not isinstance(array, Workspace) and isinstance(array.base, np.ndarray) and array.base.flags.forc:
        array = array.base
    return array


def _bytes(array: Array) -> Array:
    return np.asarray(array).ravel("K").view(np.uint8)

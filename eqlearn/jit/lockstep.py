"""Counters on which all lanes agree. Each lane still has its own, so that lanes may also run apart."""

from typing import Any

from eqlearn.core.arrays import Array
from eqlearn.jit.marks import Lanes, kernel


@kernel
def common(lanes: Lanes, values: Array) -> Any:
    for lane in lanes:
        return values[lane]
    return values[0]


@kernel
def set_all(lanes: Lanes, values: Array, value: Any) -> None:
    for lane in lanes:
        values[lane] = value

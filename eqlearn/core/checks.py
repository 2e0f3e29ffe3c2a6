"""Checks of users' arguments. Each returns the value in its standard form or names what is wrong."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from eqlearn.core.arrays import Floats, Integers, Seed
from eqlearn.core.errors import InputError


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def whole_number(value: Any, name: str, least: int = 1, most: int = 10**15) -> int:
    """Accept an integer, or a float such as 1e6 that is one."""
    if not _is_number(value) or value % 1 != 0 or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    if most < value:
        raise InputError(f"{name} is {value:,}, past the limit of {most:,}")
    return int(value)


def positive_number(value: Any, name: str) -> float:
    if not _is_number(value) or not 0 < value < math.inf:
        raise InputError(f"{name} must be a positive, finite number, not {value!r}")
    return float(value)


def real_array(values: Any, name: str) -> Floats:
    """A fresh, C-ordered float64 copy of `values`."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must be rectangular, but the rows differ in length") from None
    if array.dtype.kind not in "biufO":
        raise InputError(f"{name} must hold real numbers, not values of type {array.dtype.name}")
    try:
        return array.astype(np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must hold real numbers: {error}") from None


def finite_array(values: Any, name: str) -> Floats:
    array = real_array(values, name)
    if not np.isfinite(array).all():
        index = np.unravel_index(np.argmin(np.isfinite(array)), array.shape)
        raise InputError(f"{name} must be finite, but entry {list(map(int, index))} is {array[index]}")
    return array


def one_per_player(value: Any, players: int, name: str) -> list[Any]:
    """A list or tuple holds one entry per player; anything else is for everyone."""
    if not isinstance(value, list | tuple):
        return [value] * players
    if len(value) != players:
        raise InputError(
            f"{name} lists {len(value)} entries, but the game has {players} players: "
            "give one for each player, or a single value for all"
        )
    return list(value)


def generator(rng: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(f"rng must be a non-negative integer or a NumPy Generator, not {rng!r}") from None


def values_by_round(function: Callable[[Any], Any], rounds: Integers, name: str) -> Floats:
    """Evaluate a user's function of the round number t at each of `rounds`.

    A formula that NumPy can apply to all rounds at once is a hundred times faster that way.
    """

    def one_by_one(some: Integers) -> Floats:
        values = []
        for t in some.tolist():
            try:
                values.append(float(function(t)))
            except Exception as error:
                raise InputError(f"{name} failed at round {t}: {error!r}") from error
        return np.array(values)

    try:
        with np.errstate(all="ignore"):
            at_once = np.array(function(rounds.astype(np.float64)), np.float64)
    except Exception:
        return one_by_one(rounds)
    # The probes catch a function that draws one random number for the whole array.
    probes = slice(None, None, len(rounds) // 16 + 1)
    if at_once.shape == rounds.shape and np.allclose(at_once[probes], one_by_one(rounds[probes]), 1e-12, 0):
        return at_once
    return one_by_one(rounds)


def risk_of(confidence: Any) -> float:
    """The probability with which a bound may fail."""
    if positive_number(confidence, "confidence") >= 1:
        raise InputError(f"confidence must lie strictly between 0 and 1, not {confidence!r}")
    return 1 - float(confidence)

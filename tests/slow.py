"""Simulators that are slow or that fail, and a comparison of results."""

import threading
import time
from dataclasses import fields, is_dataclass

import numpy as np

import eqlearn as eq

TABLE = np.random.default_rng(0).random((3, 4, 2))


def noisy(profile, rng):
    return 0.8 * TABLE[tuple(profile.T)] + 0.2 * rng.random(profile.shape)


class Flaky:
    """Notes each call that it completes, and raises in those whose numbers are `failing`."""

    def __init__(self, failing=(), error=ZeroDivisionError, seconds=0.0, function=noisy):
        self.failing, self.error, self.seconds, self.function = failing, error, seconds, function
        self.calls, self.completed, self.lock = 0, 0, threading.Lock()

    def __call__(self, profile, rng):
        with self.lock:
            self.calls += 1
            if self.calls in self.failing:
                raise self.error("out of luck")
        if self.seconds:
            time.sleep(self.seconds * np.random.default_rng().exponential())
        with self.lock:
            self.completed += 1
        return self.function(profile, rng)


def game_of(function=noisy, **settings):
    return eq.SimulatorGame(function, TABLE.shape[:2], **settings)


def assert_same(found, expected):
    """Two results agree to the last bit."""
    if is_dataclass(expected):
        assert type(found) is type(expected)
        for field in fields(expected):
            if field.name not in ("samples", "failures"):
                assert_same(getattr(found, field.name), getattr(expected, field.name))
    elif isinstance(expected, list | tuple):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_equal(found, expected)

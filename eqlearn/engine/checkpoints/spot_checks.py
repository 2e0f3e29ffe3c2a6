"""Stored calls, by which a resumed run notices that a user's function now answers otherwise."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby

import numpy as np

from eqlearn.core.arrays import Floats
from eqlearn.core.errors import SimulatorError
from eqlearn.engine.game_kernels.base import GameKernels
from eqlearn.queries.journal import RecordedCall
from eqlearn.queries.source import PayoffSource

_MOST_REPLAYED = 16
_TEST_CALLS = 4
_LEAST_REPEATS, _MOST_REPEATS, _REPEAT_SECONDS = 24, 2000, 1.0
_ROUNDING = 1e-9


def answered_test_calls(kernels: GameKernels, played: int) -> Iterator[RecordedCall]:
    """Make a few calls of the functions whose calls in play go unrecorded. One that fails is left out."""
    rng = np.random.default_rng(played)
    for _ in range(_TEST_CALLS):
        for call in kernels.test_calls(played, rng):
            with suppress(SimulatorError):
                yield call._replace(payoffs=_answers(kernels, [call])[0].tolist())


def changed_call(kernels: GameKernels, calls: Sequence[RecordedCall]) -> RecordedCall | None:
    """Make some of `calls` again, and return one that a repeatable function now answers otherwise."""
    count = min(len(calls), _MOST_REPLAYED) if kernels.calls_python else len(calls)
    chosen = [calls[index] for index in np.linspace(0, len(calls) - 1, count).round().astype(int)]
    for _, group in groupby(sorted(chosen, key=_kind), _kind):
        alike = list(group)
        for call, found in zip(alike, _answers(kernels, alike), strict=True):
            if _differ(kernels, found, np.array(call.payoffs)):
                if _is_repeatable(kernels, call, found):
                    return call
                break  # A function with randomness of its own says nothing of a change.
    return None


def _is_repeatable(kernels: GameKernels, call: RecordedCall, answer: Floats) -> bool:
    """Whether the call keeps giving this answer. A quick function is asked often, to show rare noise."""
    deadline = time.monotonic() + _REPEAT_SECONDS
    for repeats in range(0 if kernels.game.deterministic else _MOST_REPEATS):
        if repeats >= _LEAST_REPEATS and time.monotonic() > deadline:
            break
        if _differ(kernels, _answers(kernels, [call])[0], answer):
            return False
    return True


def _kind(call: RecordedCall) -> tuple[str, int]:
    return call.function, len(call.profiles) if isinstance(call.state, list) else 0


def _answers(kernels: GameKernels, calls: Sequence[RecordedCall]) -> Sequence[Floats] | Floats:
    """Make calls of one kind, on the run's executor if they can go there."""
    if not isinstance(calls[0].state, list):
        return [kernels.answer(call) for call in calls]
    assert kernels.simulator
    source = kernels.source or PayoffSource(kernels.simulator, np.random.default_rng(0))
    states = np.array([call.state for call in calls], np.uint64)
    return source.ask_again(np.array([call.profiles for call in calls]), states)


def _differ(kernels: GameKernels, found: Floats, stored: Floats) -> bool:
    scale = min(kernels.game.ranges.max(), np.abs(stored).max())
    return not np.allclose(found, stored, rtol=4 * np.finfo(float).eps, atol=_ROUNDING * scale)

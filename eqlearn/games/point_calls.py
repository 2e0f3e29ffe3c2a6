"""Many calls of a function of points, each from a random state of its own."""

import time
from collections.abc import Callable

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.core.errors import UnexpectedDrawError
from eqlearn.games.generator_watch import GeneratorWatch
from eqlearn.games.point_functions import PointFunction
from eqlearn.games.replayable_rng import COUNTER, borrowed_rng

_TICK_SECONDS = 0.1


def make_point_calls(
    oracle: PointFunction,
    signs: Floats,
    calls: Array,
    states: Array,
    payoffs: Floats,
    progress: Callable[[int], None],
    watch: GeneratorWatch | None = None,
) -> None:
    """Do `QueriedGame.answer_calls` with the values times `signs`. Under a `watch`, a draw is an error."""
    drew, counters = watch.start() if watch else None, states[:, COUNTER].tolist()
    values, done, shown = np.empty((*calls.shape[:2], oracle.width)), 0, 0
    due = time.monotonic() + _TICK_SECONDS
    try:
        with borrowed_rng() as (rng, state):
            answers = oracle.answers(calls, rng)
            for start, counter in zip(states, counters, strict=True):
                state[...] = start
                values[done] = next(answers)
                late = time.monotonic() > due
                if drew and (state.item(COUNTER) != counter or ((late or done + 1 == len(calls)) and drew())):
                    raise UnexpectedDrawError("the function draws random numbers")
                done += 1
                if late:
                    payoffs[shown:done], shown = values[shown:done] * signs, done
                    progress(done)
                    due = time.monotonic() + _TICK_SECONDS
    finally:
        payoffs[shown:done] = values[shown:done] * signs

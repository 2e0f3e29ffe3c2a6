"""C_t: how long a learner has waited for feedback, as a sum over rounds of the samples outstanding.

Unlike the delays themselves, this is known in round t, so a step that follows it needs no foresight.
"""

import numpy as np

from eqlearn.core.arrays import Floats, Integers
from eqlearn.feedback.timing import Timing
from eqlearn.jit import Span, bind, kernel
from eqlearn.learners.base import Memory, Role
from eqlearn.learners.schedules import log_actions

OLDEST, COUNTED = range(2)  # counters: the first round that is not skipped, and the samples being waited for


def waited(role: Role, timing: Timing, memory: Memory, skipping: bool) -> Floats:
    """C_t for each round of `timing`.

    With `skipping`, a sample counts no longer once its age has passed sqrt(C_t / ln K).
    """
    before = float(memory.get("waited", 0))
    if skipping:
        _make_room(timing, memory)
        sums = np.empty(len(timing.rounds))
        rings = memory["delays"], memory["due"], memory["counters"]
        chunk = int(timing.rounds[0]), timing.delays, before, log_actions(role), sums
        bind(_wait_and_skip, *rings, *chunk)(Span(0, len(sums)))
    else:
        sums = before + np.cumsum(timing.outstanding, dtype=np.float64)
    memory["waited"] = sums[-1]
    return sums


@kernel
def _wait_and_skip(
    span: Span,
    ring: Integers,
    due: Integers,
    counters: Integers,
    first: int,
    delays: Integers,
    total: float,
    log: float,
    sums: Floats,
) -> None:
    """`ring` holds the delay of each round, and `due` how many counted samples arrive in it."""
    oldest, counted, mask = counters[OLDEST], counters[COUNTED], len(ring) - 1
    for index in range(span.stop):
        t = first + index
        counted -= due[t & mask]
        due[t & mask] = 0
        total += counted
        sums[index] = total
        while float(t - oldest) ** 2 * log > total:
            delay = ring[oldest & mask]
            if oldest + delay > t:
                counted -= 1
                due[(oldest + delay) & mask] -= delay <= mask
            oldest += 1
        delay = ring[t & mask] = delays[index]
        counted += 1
        due[(t + delay) & mask] += delay <= mask
    counters[OLDEST], counters[COUNTED] = oldest, counted


def _make_room(timing: Timing, memory: Memory) -> None:
    """Let the rings reach from the oldest counted round to the end of the chunk.

    A delay too long for them needs no place in `due` yet: it cannot end while they are large enough.
    """
    old = memory.get("delays", np.zeros(1, np.int64))
    oldest = int(memory.setdefault("counters", np.array([1, 0], np.int64))[OLDEST])
    if (reach := int(timing.rounds[-1]) - oldest + 1) < len(old):
        return
    size, played = 2 << reach.bit_length(), np.arange(oldest, timing.rounds[0])
    delays = old[played % len(old)]
    arrivals = (played + delays)[(played + delays >= timing.rounds[0]) & (delays < size)]
    memory["delays"], memory["due"] = np.zeros(size, np.int64), np.bincount(arrivals % size, minlength=size)
    memory["delays"][played % size] = delays

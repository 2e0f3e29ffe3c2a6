"""When the two-dimensional doubling trick restarts. That depends on the delays alone.

The trick guesses that the horizon is below 2^h and the total delay below 2^w. Where one term of the regret
bound dominates, the other guess is raised at once as far as that stays true, which saves restarts.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eqlearn.core.arrays import Integers
from eqlearn.learners.base import Memory
from eqlearn.learners.tunable import RegretOrder

_ROUNDING = 1 + 1e-12
"""The regions include their borders, on which powers of two often lie exactly."""
_PAST_ANY_HORIZON = 128


@dataclass(frozen=True)
class Epoch:
    """The rounds from one restart to the next.

    Attributes
    ----------
    start
        Its first round.
    horizon, total_delay
        The guesses of T and D, powers of two, that the learner is tuned to. It ends when one is reached.
    delay_so_far
        The running count of delay in its first round: 1 for each round, and 1 for each round that a
        sample spent outstanding within its own epoch. It is at most D.
    """

    start: int
    horizon: int
    total_delay: int
    delay_so_far: int


class Dropped(NamedTuple):
    """The samples that a restart leaves behind, of those that arrive within the horizon."""

    rounds: Integers
    arrivals: Integers


def walk(
    order: RegretOrder, rounds: Integers, delays: Integers, horizon: int, memory: Memory
) -> Iterator[tuple[slice, Epoch, Dropped | None]]:
    """Cut a chunk at the restarts. Yield each part, its epoch, and what the restart after it drops."""
    if not memory:
        _begin(order, 1, 1, memory)
    first = 0
    while first < len(rounds):
        epoch = Epoch(*map(int, memory["epoch"]))
        now = int(rounds[first])
        ahead = slice(first, min(first + epoch.horizon - now + 1, len(rounds)))
        t, due = rounds[ahead], rounds[ahead] + delays[ahead]
        played, arrivals = (np.concatenate(both) for both in zip(memory["waiting"], (t, due), strict=True))
        arrived = np.bincount(arrivals[arrivals <= t[-1]] - now, minlength=len(t)).cumsum()
        outstanding = memory["outstanding"] + np.arange(len(t)) - arrived
        counts = memory["count"] + np.cumsum(1 + outstanding, dtype=np.float64)
        passed = (counts >= float(epoch.total_delay)) | (t >= epoch.horizon)
        if passed.any():
            length = int(passed.argmax())
            left = (played < now + length) & (now + length < arrivals) & (arrivals <= horizon)
            dropped = Dropped(played[left], arrivals[left])
            _begin(order, now + length, int(counts[length]), memory)
        else:
            length, dropped, left = len(t), None, (t[-1] < arrivals) & (arrivals <= horizon)
            memory.update(count=counts[-1], outstanding=outstanding[-1] + 1)
            memory["waiting"] = np.array([played[left], arrivals[left]])
        yield slice(first, first + length), epoch, dropped
        first += length


def _begin(order: RegretOrder, start: int, count: int, memory: Memory) -> None:
    w, h = _guesses(order, count.bit_length(), start.bit_length())
    memory["epoch"] = np.array([start, 2**h, 2**w, count], np.float64)
    # The walk takes up this round again, and will add 1 for it.
    memory.update(count=count - 1, outstanding=0, waiting=np.zeros((2, 0), np.int64))


def _guesses(order: RegretOrder, w: int, h: int) -> tuple[int, int]:
    def dominates(term: int, w: int, h: int) -> bool:
        terms = order.terms(2.0**h, 2.0**w)
        return 3 * terms[term] * _ROUNDING >= sum(terms)  # That is, twice the term is at least the others.

    delay_term, time_term = 0, 1
    # The regions overlap, and time goes first. No run of under 2^h rounds has a total delay of 2^(2h - 1).
    if dominates(time_term, w, h):
        return max(wider for wider in range(w, 2 * h) if dominates(time_term, wider, h)), h
    if dominates(delay_term, w, _PAST_ANY_HORIZON):  # T plays no part, and it cannot pass D.
        return w, w
    longer = (longer for longer in range(h, _PAST_ANY_HORIZON) if dominates(delay_term, w, longer))
    return w, max(longer, default=h)

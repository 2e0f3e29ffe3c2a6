"""Where each round's feedback waits, and when it is due. All replicas share this, as delays are fixed."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqlearn.core.arrays import Floats, Integers, lengthened
from eqlearn.feedback.delays import NEVER, Constant
from eqlearn.feedback.timing import DelaySequence, Timing
from eqlearn.jit import Span, bind, compiled, kernel

Slots = NDArray[np.uint32]

NOWHERE = 0
"""The slot of feedback that will not arrive within the horizon. It also ends every list of slots."""

ROUND, FREE, SLOTS, STORED, DELIVERED = range(5)  # counters


@compiled
class Timetable(NamedTuple):
    """The traffic of one chunk of rounds."""

    slots: Slots  # [round]: where its feedback waits
    first_due: Slots  # [round + 1]: the round's arrivals are due[first_due[round] : first_due[round + 1]]
    due: Slots  # oldest first within a round


@compiled
class TimingWheel(NamedTuple):
    """Waiting feedback, hashed by its round of arrival, so that a round costs O(1) under any delays."""

    buckets: Slots  # the newest slot of each; their number is a power of two
    older: Slots  # [slot]: the next in its bucket, or in the list of free slots
    arrival: Integers  # [slot]; 0 when free
    played: Integers  # [slot]
    counters: Integers
    delay_sum: Floats  # [1]


@kernel
def _counted(delay: int, delay_sum: float) -> float:
    """What a delay adds to `Timing.delay_sum`."""
    return delay if float(delay) ** 2 <= delay_sum else min(delay, 1 + math.sqrt(delay_sum))


@kernel
def _schedule_constant(
    span: Span,
    wheel: TimingWheel,
    timetable: Timetable,
    horizon: int,
    delays: Integers,
    outstanding: Integers,
    delay_sums: Floats,
) -> None:
    """Under one delay the slots form a ring: each round takes over the slot that is delivered in it."""
    counters, delay, delay_sum = wheel.counters, delays[0], wheel.delay_sum[0]
    played = counters[ROUND]
    slot, early = played % delay, min(max(delay - played, 0), span.stop)
    for index in range(span.stop):
        slot = slot + 1 if slot < delay else 1
        timetable.first_due[index] = position = np.uint32(max(index - early, 0))
        timetable.due[position] = slot
        timetable.slots[index] = slot if played + index + delay < horizon else NOWHERE
        outstanding[index] = min(played + index, delay - 1)
        delay_sums[index] = delay_sum = delay_sum + _counted(delay, delay_sum)
    timetable.first_due[span.stop] = span.stop - early
    counters[ROUND] += span.stop
    counters[DELIVERED] += span.stop - early
    counters[SLOTS] = 1 + max(min(counters[ROUND], delay, horizon - delay), 0)
    wheel.delay_sum[0] = delay_sum


@kernel
def _schedule(
    span: Span,
    wheel: TimingWheel,
    timetable: Timetable,
    horizon: int,
    delays: Integers,
    outstanding: Integers,
    delay_sums: Floats,
) -> None:
    buckets, older, arrival, counters = wheel.buckets, wheel.older, wheel.arrival, wheel.counters
    due, mask = timetable.due, len(buckets) - 1
    t, free, slots = counters[ROUND], np.uint32(counters[FREE]), np.uint32(counters[SLOTS])
    count, stored, delivered, delay_sum = 0, 0, counters[DELIVERED], wheel.delay_sum[0]
    for index in range(span.stop):
        t += 1
        first = timetable.first_due[index] = count
        bucket = np.uint32(t & mask)
        newer, slot = np.uint32(NOWHERE), buckets[bucket]
        while slot != NOWHERE:
            following = older[slot]
            if arrival[slot] != t:
                newer = slot
            else:
                if newer == NOWHERE:
                    buckets[bucket] = following
                else:
                    older[newer] = following
                arrival[slot], older[slot], free = 0, free, slot
                due[np.uint32(count)] = slot
                count += 1
            slot = following
        last = count - 1
        while first < last:
            due[first], due[last] = due[last], due[first]
            first, last = first + 1, last - 1

        delay = delays[index]
        if t + delay <= horizon:
            if free == NOWHERE:
                slot, slots = slots, np.uint32(slots + 1)
            else:
                slot, free = free, older[free]
            bucket = np.uint32((t + delay) & mask)
            older[slot], buckets[bucket] = buckets[bucket], slot
            arrival[slot], wheel.played[slot] = t + delay, t
            stored += 1
        if delay < NEVER:
            delay_sum += _counted(delay, delay_sum)
        timetable.slots[index] = slot
        outstanding[index] = t - 1 - delivered - count
        delay_sums[index] = delay_sum
    timetable.first_due[span.stop] = count
    counters[ROUND], counters[FREE], counters[SLOTS] = t, free, slots
    counters[STORED] += stored - count
    counters[DELIVERED] += count
    wheel.delay_sum[0] = delay_sum


class Scheduler:
    """Turns one delay sequence into timetables, a chunk at a time."""

    stored = ("longest", "waited")
    grown = ("timetable", "wheel")

    def __init__(self, sequence: DelaySequence, chunk: int) -> None:
        self.sequence = sequence
        self.timetable = Timetable(*(np.zeros(size, np.uint32) for size in (chunk, chunk + 1, chunk)))
        links = np.zeros(1, np.uint32), np.zeros(1, np.uint32)
        counters = np.zeros(DELIVERED + 1, np.int64)
        counters[SLOTS] = NOWHERE + 1
        self.wheel = TimingWheel(*links, np.zeros(1, np.int64), np.zeros(1, np.int64), counters, np.zeros(1))
        self.longest = 0
        self.waited = 0
        """The sum over rounds of the number of outstanding samples."""

    @property
    def slots(self) -> int:
        """How many slots have been in use at once."""
        return int(self.wheel.counters[SLOTS])

    @property
    def delivered(self) -> int:
        return int(self.wheel.counters[DELIVERED])

    def extend(self, rounds: Integers) -> Timing:
        """Fill the timetable for the next `rounds`."""
        delays = self.sequence.at(rounds)
        constant = isinstance(self.sequence.delay, Constant)
        if not constant:
            self._make_room(delays)
        timing = Timing(rounds, delays, np.empty_like(rounds), np.empty(len(rounds)))
        results = delays, timing.outstanding, timing.delay_sum
        schedule = _schedule_constant if constant else _schedule
        bind(schedule, self.wheel, self.timetable, self.sequence.horizon, *results)(Span(0, len(rounds)))
        self.waited += int(timing.outstanding.sum())
        return timing

    def _make_room(self, delays: Integers) -> None:
        self.longest = max(self.longest, int(delays.max()))
        needed = min(int(self.wheel.counters[STORED]) + len(delays), self.longest) + 1
        if needed <= len(self.wheel.older):
            return
        size = 1 << (needed - 1).bit_length()
        older, arrival, played = (lengthened(array, size) for array in self.wheel[1:4])
        waiting = np.flatnonzero(arrival)
        waiting = waiting[np.lexsort((played[waiting], arrival[waiting] % size))]
        bucket = arrival[waiting] % size
        is_newest = np.diff(bucket, append=size) != 0
        older[waiting] = np.roll(np.where(is_newest, NOWHERE, waiting), 1)
        buckets = np.zeros(size, np.uint32)
        buckets[bucket[is_newest]] = waiting[is_newest]
        self.wheel = self.wheel._replace(buckets=buckets, older=older, arrival=arrival, played=played)
        self.timetable = self.timetable._replace(due=np.zeros(size + len(self.timetable.slots), np.uint32))

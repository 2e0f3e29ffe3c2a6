"""A timetable that is filled a round at a time, as results land."""

from array import array

import numpy as np

from eqlearn.core.arrays import Integers
from eqlearn.core.errors import InputError
from eqlearn.engine.timetable import NOWHERE, Timetable
from eqlearn.feedback.timing import DelaySequence, Timing
from eqlearn.learners.base import Learner


class ArrivalScheduler:
    """Stands in for a `Scheduler` whose chunks are one round long.

    Learners are told the true number of outstanding samples, and the true time waited. Where they look
    ahead, they see `sequence`, which holds the mean delay to expect.
    """

    def __init__(self, sequence: DelaySequence, chunk: int) -> None:
        self.timetable = Timetable(*(np.zeros(size, np.uint32) for size in (1, 2, 1)))
        self.slots, self.delivered, self.waited = NOWHERE + 1, 0, 0
        self._expected = sequence.at(np.ones(1, np.int64))
        self._slot_of: dict[int, int] = {}
        self._landed: list[int] = []
        self._free: list[int] = []
        self._heard_in = array("q")

    def land(self, played: int) -> None:
        """Let the next round hear of round `played`, and point the timetable at its slot for posting."""
        self.timetable.slots[0] = self._slot_of[played]
        self._landed.append(played)

    def extend(self, rounds: Integers) -> Timing:
        now, landed, self._landed = int(rounds[0]), sorted(self._landed), []
        due = [self._slot_of.pop(played) for played in landed]
        for played in landed:
            self._heard_in[played - 1] = now
        if len(due) > len(self.timetable.due):
            self.timetable = self.timetable._replace(due=np.zeros(2 * len(due), np.uint32))
        self.timetable.due[: len(due)], self.timetable.first_due[1] = due, len(due)
        self._free += due
        if not self._free:
            self._free.append(self.slots)
            self.slots += 1
        outstanding = len(self._slot_of)
        self.timetable.slots[0] = self._slot_of[now] = self._free.pop()
        self._heard_in.append(0)
        self.delivered, self.waited = self.delivered + len(due), self.waited + outstanding
        return Timing(rounds, self._expected, np.array([outstanding]), np.array([now + self.waited], float))

    def delays(self) -> Integers:
        """Of every round so far. One that is unheard counts up to the next round."""
        heard_in = np.array(self._heard_in, np.int64)
        return np.where(heard_in > 0, heard_in, len(heard_in) + 1) - np.arange(1, len(heard_in) + 1)


def require_no_foresight(learner: Learner) -> None:
    """Refuse a learner that settles, from the delays to come, which samples it will use."""
    from eqlearn.learners.doubling import Doubling
    from eqlearn.learners.gold import Gold
    from eqlearn.learners.holding import Holding

    if isinstance(learner, Doubling | Gold | Holding) or getattr(learner, "discard_late", False):
        raise InputError(
            "it needs each delay in advance, to know which samples to drop; set `delays`, or choose a "
            "learner that uses every sample"
        )

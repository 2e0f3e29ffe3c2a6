"""How much memory a run will need."""

import numpy as np

from eqlearn.engine.agenda import Agenda, Cohort
from eqlearn.feedback.composite import Composite
from eqlearn.feedback.timing import DelaySequence
from eqlearn.memory import ALWAYS_FITS, require_memory

_BYTES_PER_ACTION = 128
"""In each replica: a learner's state, the tally, and the copies that a look at them makes."""
_BYTES_PER_PLAYER = 400
"""In each replica: its part of the tape."""
_BYTES_PER_SLOT = 48
"""In a scheduler, for all replicas."""
_SPARE = 1.5
"""Inboxes grow by this factor."""
_STRETCHES = _STRETCH = 32


def check_fits(agenda: Agenda, actions: list[int], replicas: int) -> None:
    """Refuse a run whose state and waiting feedback cannot fit. `actions` has each player's count."""
    spans = sum(own.span for c in agenda.cohorts if isinstance(own := c.role.delays.delay, Composite))
    state = replicas * (_BYTES_PER_ACTION * sum(actions) + _BYTES_PER_PLAYER * len(actions) + 8 * spans)
    require_memory(state, f"{replicas:,} replicas of this game", "use fewer replicas")

    sizes = [_sample_bytes(cohort, count) * replicas + _BYTES_PER_SLOT for cohort, count in zip(agenda.cohorts, actions, strict=True)]
    if sum(sizes) * agenda.horizon < ALWAYS_FITS:
        return
    waiting: dict[int, float] = {}
    for cohort in agenda.distinct_cohorts:
        if (key := id(cohort.role.delays.delay)) not in waiting:
            waiting[key] = most_waiting(cohort.role.delays)
    inboxes = sum(size * waiting[id(c.role.delays.delay)] for size, c in zip(sizes, agenda.cohorts, strict=True))
    advice = "use fewer rounds or replicas, or shorter delays"
    require_memory(state + inboxes, "the feedback that waits under these delays", advice)


def _sample_bytes(cohort: Cohort, actions: int) -> float:
    with cohort.blamed():
        numbers = cohort.learner.note_size(cohort.role) + (actions if cohort.learner.full_information else 1)
    return 8 * numbers * _SPARE


def most_waiting(sequence: DelaySequence) -> float:
    """About how many samples are stored at the busiest time, from a few stretches of the delays.

    The mean number is the mean wait, by Little's law. Under growing delays the peak is twice that.
    """
    length = min(_STRETCH, sequence.horizon)
    firsts = np.linspace(1, sequence.horizon - length + 1, _STRETCHES).astype(np.int64)
    rounds = firsts[:, None] + np.arange(length)
    delays = np.array([sequence.at(stretch) for stretch in rounds])
    waits = np.where(rounds + delays <= sequence.horizon, delays, 0)
    return float(min(2 * waits.mean(), waits.max()))

"""How much memory a run will need."""

from collections import defaultdict

import numpy as np

from eqlearn.core.memory import ALWAYS_FITS, require_memory
from eqlearn.engine.agenda import Agenda, Cohort
from eqlearn.engine.game_kernels.base import GameKernels
from eqlearn.engine.tallies.atoms import support_limit
from eqlearn.feedback.delays import Constant
from eqlearn.feedback.timing import DelaySequence

_BYTES_PER_ACTION = 180
"""In each replica: a learner's state, the tally, and the copies that a look at them makes."""
_BYTES_PER_TAPED_ACTION = 128
"""In each replica, if the tape holds every action's loss or probability."""
_BYTES_PER_PLAYER = 500
"""In each replica: its part of the tape."""
_BYTES_PER_SLOT = 48
"""In a scheduler, for all replicas."""
_BYTES_PER_SCHEDULED_ROUND, _BYTES_PER_PLANNED_ROUND = 64, 32
"""For each round of a chunk, in each scheduler and in each plan."""
_BYTES_PER_BLOCK = 2**18
"""Its tape and its compiled steps."""
_SPARE = 2.25
"""An inbox grows by half, and the old one is held while it is copied."""
_STRETCHES = _STRETCH = 32


def check_fits(kernels: GameKernels, agenda: Agenda, replicas: int, blocks: int, mixed: bool) -> None:
    """Refuse a run whose state, record and waiting feedback cannot fit."""
    actions = np.diff(kernels.mean_offsets).tolist()
    taped = mixed + any(cohort.learner.full_information for cohort in agenda.plans)
    per_action = _BYTES_PER_ACTION + taped * _BYTES_PER_TAPED_ACTION
    state: float = replicas * (per_action * sum(actions) + _BYTES_PER_PLAYER * len(actions))
    state += agenda.chunk * _BYTES_PER_SCHEDULED_ROUND * len(agenda.schedulers)
    state += agenda.chunk * _BYTES_PER_PLANNED_ROUND * len(agenda.plans)
    state += kernels.record_bytes(agenda.horizon, replicas, blocks, mixed)
    if replicas > 1:
        require_memory(state, f"{replicas:,} replicas of this game", "use fewer replicas")
    else:
        require_memory(state, "a run of this game", "use fewer players or actions")

    # Players who draw their delays from one law wait about equally, so it is looked at once.
    sequences: dict[int, DelaySequence] = {}
    slot_bytes: dict[int, float] = defaultdict(float)
    for cohort, count in zip(agenda.cohorts, actions, strict=True):
        law = id(cohort.role.delays.delay)
        sequences[law] = cohort.role.delays
        slot_bytes[law] += _sample_bytes(cohort, count) * replicas + _BYTES_PER_SLOT
    if sum(slot_bytes.values()) * agenda.horizon > ALWAYS_FITS:
        waiting = sum(size * most_waiting(sequences[law]) for law, size in slot_bytes.items())
        advice = "use fewer rounds, queries or replicas, or shorter delays"
        require_memory(state + waiting, "the feedback that waits under these delays", advice)


def check_fits_apart(kernels: GameKernels, horizon: int, replicas: int) -> None:
    """Refuse a block and a record of play for each replica, if they cannot fit."""
    columns = int(kernels.column_offsets[-1])
    thinned = 8 * (columns + 1) * min(horizon, support_limit(columns) // 4)
    needed = replicas * (_BYTES_PER_BLOCK + min(kernels.record_bytes(horizon, 1, 1, False), thinned))
    advice = "use fewer replicas, or leave out either track or by_replica"
    require_memory(needed, f"a record of play for each of {replicas:,} replicas", advice)


def _sample_bytes(cohort: Cohort, actions: int) -> float:
    with cohort.blamed():
        notes = cohort.learner.note_size(cohort.role)
    return 8 * (notes + (actions if cohort.learner.full_information else 1)) * _SPARE


def most_waiting(sequence: DelaySequence) -> float:
    """About how many samples are stored at the busiest time, from a few stretches of the delays.

    The mean number is the mean wait, by Little's law. Under growing delays the peak is twice that.
    """
    if isinstance(constant := sequence.delay, Constant):
        return max(min(constant.delay, sequence.horizon - constant.delay), 0)
    length = min(_STRETCH, sequence.horizon)
    firsts = np.linspace(1, sequence.horizon - length + 1, _STRETCHES).astype(np.int64)
    rounds = firsts[:, None] + np.arange(length)
    delays = np.array([sequence.at(stretch) for stretch in rounds])
    waits = np.where(rounds + delays <= sequence.horizon, delays, 0)
    return float(min(2 * waits.mean(), waits.max()))

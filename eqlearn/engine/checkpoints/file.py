"""A job's checkpoint: the latest snapshot of its state, and the journal of the answers that came since."""

import secrets
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from eqlearn.core.archive import File, checked_path, read_archive, write_archive
from eqlearn.core.arrays import Seed
from eqlearn.core.checks import positive_number
from eqlearn.core.errors import InputError
from eqlearn.engine.checkpoints.identity import digest
from eqlearn.engine.checkpoints.snapshot import Snapshot
from eqlearn.queries.journal import RecordedCalls

ENGINE_VERSION = 1
"""Of the journal, of what a snapshot means, and of the queries that a seed leads to.

The samples in tests/engine/test_stored_checkpoints.py say when it must rise.
"""

ADVICE = "it is left as it was: delete it, or name another file, to start afresh"

_OVERHEAD = 0.05
"""The share of the time that snapshots may take, and that writing may."""
_SNAPSHOT_SECONDS = 0.25


class Checkpoint:
    """Reads the file, if there is one, and refuses it unless it was made with these `settings`.

    Attributes
    ----------
    rng
        The user's seed, or the one that was drawn for a job that has none.
    in_flight
        As given, or else as it was when the job began. The order of the journal depends on it.
    saved
        The snapshot, or None for the start of the job, and the journal. They are replaced as one.
    calls
        A few answered calls, by which a changed simulator is noticed.
    """

    def __init__(
        self, path: File, seconds: float, settings: Mapping[str, Any], rng: Seed, in_flight: int
    ) -> None:
        self.path, self._seconds = checked_path(path), positive_number(seconds, "checkpoint_every")
        digests = {name: digest(value) for name, value in {**settings, "rng": rng}.items()}
        self._digests, self._seed, self.in_flight = digests, secrets.randbits(128), in_flight
        self.saved: tuple[Snapshot | None, bytearray] = None, bytearray()
        self._on_disk: tuple[Snapshot | None, int] | None = None
        self.calls = RecordedCalls([])
        if Path(path).exists():
            self._read(digests)
        self.rng = self._seed if rng is None else rng
        self._write_at = time.monotonic() + self._seconds
        self._snapshot_at = time.monotonic() + min(_SNAPSHOT_SECONDS, self._seconds)

    def offer(self, capture: Callable[[], Snapshot], needed: bool = False) -> bool:
        """Take a snapshot in place of the journal, if one is due, and say whether it was."""
        if (began := time.monotonic()) < self._snapshot_at and not needed:
            return False
        self.saved = capture(), bytearray()
        self._snapshot_at = _next_time(began, min(_SNAPSHOT_SECONDS, self._seconds))
        return True

    def tick(self) -> None:
        """Write the file if that is due."""
        if (began := time.monotonic()) >= self._write_at:
            self.write()
            self._write_at = _next_time(began, self._seconds)

    def write(self) -> None:
        snapshot, journal = self.saved
        if self._on_disk and self._on_disk[0] is snapshot and self._on_disk[1] == len(journal):
            return
        nodes, arrays = snapshot or (None, [])
        answers = np.frombuffer(bytes(journal), np.uint8)
        call = {"settings": self._digests, "seed": str(self._seed), "in_flight": self.in_flight}
        header = {"engine": ENGINE_VERSION, **call, "witnesses": self.calls.as_json(), "state": nodes}
        write_archive(self.path, "checkpoint", header, [answers, *arrays])
        self._on_disk = snapshot, len(answers)

    def _read(self, digests: dict[str, str]) -> None:
        header, arrays = read_archive(self.path, "checkpoint")
        if header.get("engine") != ENGINE_VERSION:
            raise InputError(f"the checkpoint {self.path} needs the release that wrote it; {ADVICE}")
        try:
            differing = [name for name, own in digests.items() if header["settings"].get(name) != own]
            self._seed, self.in_flight = int(header["seed"]), int(header["in_flight"])
            snapshot = Snapshot(header["state"], arrays[1:]) if header["state"] else None
            self.saved = snapshot, bytearray(arrays[0])
            self._on_disk = snapshot, len(arrays[0])
            self.calls = RecordedCalls(*header["witnesses"])
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"the checkpoint {self.path} is damaged ({error!r}); {ADVICE}") from None
        if differing:
            names = "call" if "call" in differing else ", ".join(differing)
            raise InputError(f"the checkpoint {self.path} is of a run with different {names}; {ADVICE}")


def _next_time(began: float, least: float) -> float:
    now = time.monotonic()
    return now + max(least, (now - began) / _OVERHEAD)

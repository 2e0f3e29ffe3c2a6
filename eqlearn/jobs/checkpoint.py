"""A job's checkpoint: the latest snapshot of its state, and the journal of the answers that came since."""

import secrets
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from eqlearn.arrays import Seed
from eqlearn.checks import positive_number
from eqlearn.errors import InputError
from eqlearn.io.archive import File, checked_path, read_archive, write_archive
from eqlearn.jobs.identity import digest
from eqlearn.jobs.snapshot import Snapshot
from eqlearn.jobs.traits import traits_of
from eqlearn.jobs.witnesses import Witnesses

ENGINE_VERSION = 1
"""Of the journal, of what a snapshot means, and of the queries that a seed leads to.

The samples in tests/test_stored_checkpoints.py say when it must rise.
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
    changed
        The traits of the simulator that are not as they were when the file was written.
    raised
        Whether the job has ended in an error of the simulator.
    """

    def __init__(
        self, path: File, seconds: float, settings: Mapping[str, Any], rng: Seed, in_flight: int
    ) -> None:
        self.path, self._seconds = checked_path(path), positive_number(seconds, "checkpoint_every")
        digests = {name: digest(value) for name, value in {**settings, "rng": rng}.items()}
        self._digests, self._seed, self.in_flight = digests, secrets.randbits(128), in_flight
        self.saved: tuple[Snapshot | None, bytearray] = None, bytearray()
        self._on_disk: tuple[Snapshot | None, int, bool] | None = None
        self._game, self.witnesses = settings["game"], Witnesses([])
        self.traits, self.raised = traits_of(self._game), False
        self._steady: dict[str, str | None] = {**self.traits.digests}
        self.changed: list[str] = []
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
        if (
            self._on_disk
            and self._on_disk[0] is snapshot
            and self._on_disk[1:] == (len(journal), self.raised)
        ):
            return
        nodes, arrays = snapshot or (None, [])
        answers = np.frombuffer(bytes(journal), np.uint8)
        call = {"settings": self._digests, "seed": str(self._seed), "in_flight": self.in_flight}
        simulator = {"traits": self._steady_traits(), "witnesses": self.witnesses.as_json()}
        header = {
            "engine": ENGINE_VERSION,
            **call,
            **simulator,
            "tripwires": sorted(self.traits.tripwires) if self.raised else [],
            "state": nodes,
        }
        write_archive(self.path, "checkpoint", header, [answers, *arrays])
        self._on_disk = snapshot, len(answers), self.raised

    def _steady_traits(self) -> dict[str, str | None]:
        """What changes while the simulator runs is a counter, a log or a cache, and becomes None for good."""
        now = traits_of(self._game, {name for name, own in self._steady.items() if own is None}).digests
        self._steady = {name: own if now.get(name) == own else None for name, own in self._steady.items()}
        return self._steady

    def _read(self, digests: dict[str, str]) -> None:
        header, arrays = read_archive(self.path, "checkpoint")
        if header.get("engine") != ENGINE_VERSION:
            raise InputError(f"the checkpoint {self.path} needs the release that wrote it; {ADVICE}")
        try:
            differing = [name for name, own in digests.items() if header["settings"].get(name) != own]
            self._seed, self.in_flight = int(header["seed"]), int(header["in_flight"])
            snapshot = Snapshot(header["state"], arrays[1:]) if header["state"] else None
            self.saved = snapshot, bytearray(arrays[0])
            self._on_disk = snapshot, len(arrays[0]), bool(header["tripwires"])
            self.witnesses, traits = Witnesses(*header["witnesses"]), header["traits"]
            if snapshot or len(arrays[0]):
                self.changed = [
                    name
                    for name, own in traits.items()
                    if own not in (None, self._steady.get(name)) and name not in header["tripwires"]
                ]
            self._steady.update({name: None for name, own in traits.items() if own is None})
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"the checkpoint {self.path} is damaged ({error!r}); {ADVICE}") from None
        if differing:
            names = "call" if "call" in differing else ", ".join(differing)
            raise InputError(f"the checkpoint {self.path} is of a run with different {names}; {ADVICE}")


def _next_time(began: float, least: float) -> float:
    now = time.monotonic()
    return now + max(least, (now - began) / _OVERHEAD)


@contextmanager
def exiting_on_sigterm() -> Iterator[None]:
    """Turn SIGTERM into SystemExit, so that there is time to save, unless the program handles it itself."""

    def leave(number: int, frame: Any) -> None:
        raise SystemExit(128 + number)

    ours = threading.current_thread() is threading.main_thread()
    if ours := ours and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, leave)
    try:
        yield
    finally:
        if ours:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)

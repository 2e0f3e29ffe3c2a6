"""A run's checkpoint: the latest snapshot of its state, and the journal of the answers that came since."""

import logging
import secrets
import time
from collections.abc import Callable, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np

from eqlearn.core.archive import File, read_archive, write_archive
from eqlearn.core.arrays import Seed
from eqlearn.core.checks import generator, positive_number
from eqlearn.core.errors import InputError
from eqlearn.engine.checkpoints.encoding import decoded, encoded
from eqlearn.engine.checkpoints.identity import identity
from eqlearn.engine.checkpoints.state import State
from eqlearn.migrations.checkpoints import upgraded_checkpoint
from eqlearn.queries.journal import RecordedCalls

ADVICE = "it is left as it was: delete it, or name another file, to start afresh"

_OVERHEAD = 0.05
"""The share of the time that snapshots may take, and that writing may."""
_SNAPSHOT_SECONDS = 0.25


class Checkpoint:
    """Reads the file, if there is one, and refuses it unless it was made with these `settings`.

    Attributes
    ----------
    rng
        The user's seed or, if the call has none, the one that the run began with.
    in_flight
        As given, or else as it was when the run began. The order of the journal depends on it.
    saved
        The snapshot, or None for the start of the run, and the journal. They are replaced as one.
    calls
        A few answered calls, by which a changed simulator is noticed.
    """

    def __init__(
        self, path: File, seconds: float, settings: Mapping[str, Any], rng: Seed, in_flight: int
    ) -> None:
        self.path, self._seconds = path, positive_number(seconds, "checkpoint_every")
        settings = {**settings, "rng": rng}
        self._digests = {name: identity(value) for name, value in settings.items()}
        self._seed, self.in_flight = secrets.randbits(128), in_flight
        self._given_rng = None if rng is None else deepcopy(generator(rng))
        self.saved: tuple[State | None, bytearray] = None, bytearray()
        self._on_disk: tuple[State | None, int] | None = None
        self._failing = False
        self.calls = RecordedCalls([])
        if Path(path).exists():
            self._read(settings)
        self.rng = (deepcopy(self._given_rng) or self._seed) if rng is None else rng
        self._write_at = time.monotonic() + self._seconds
        self._snapshot_at = time.monotonic() + min(_SNAPSHOT_SECONDS, self._seconds)

    def offer(self, capture: Callable[[], State], needed: bool = False) -> bool:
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

    def write(self, last: bool = False) -> None:
        """Bring the file up to date. A failure is only a warning: the run goes on, and tries again."""
        state, journal = self.saved
        if self._on_disk and self._on_disk[0] is state and self._on_disk[1] == len(journal):
            return
        arrays = {"journal": np.frombuffer(bytes(journal), np.uint8)}
        header = {"settings": self._digests, "seed": str(self._seed), "in_flight": self.in_flight}
        header |= {"rng": encoded(self._given_rng, "rng", arrays)}
        header |= {"calls": self.calls.as_json(), "state": encoded(state, "state", arrays)}
        try:
            write_archive(self.path, "checkpoint", header, arrays)
        except InputError as error:
            if last or not self._failing:
                outlook = (
                    "the checkpoint lacks the latest work" if last else "going on, and trying again later"
                )
                logging.getLogger("eqlearn").warning("%s; %s", error, outlook)
            self._failing = True
        else:
            self._on_disk, self._failing = (state, len(arrays["journal"])), False

    def _read(self, settings: Mapping[str, Any]) -> None:
        header, arrays = read_archive(self.path, "checkpoint")
        try:
            if header["version"] == 1:
                header, state, journal, differing = upgraded_checkpoint(header, arrays, settings)
            else:
                state, journal = decoded(header["state"], arrays), arrays["journal"]
                if settings["rng"] is None and header.get("rng"):
                    self._given_rng = decoded(header["rng"], arrays)
                    self._digests["rng"] = header["settings"]["rng"]
                differing = [
                    name
                    for name in self._digests | header["settings"]
                    if header["settings"].get(name) != self._digests.get(name)
                ]
            self._seed, self.in_flight = int(header["seed"]), int(header["in_flight"])
            self.saved, self._on_disk = (state, bytearray(journal)), (state, len(journal))
            self.calls = RecordedCalls(*header["calls"])
        except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
            raise InputError(f"the checkpoint {self.path} is damaged ({error!r}); {ADVICE}") from None
        if differing == ["rng"] and settings["rng"] is None:
            raise InputError(
                f"the checkpoint {self.path} is of a run with a seed, which its release did not keep; "
                "give the same seed to resume it"
            )
        if differing:
            raise InputError(
                f"the checkpoint {self.path} is of a run with different {', '.join(differing)}; {ADVICE}"
            )


def _next_time(began: float, least: float) -> float:
    now = time.monotonic()
    return now + max(least, (now - began) / _OVERHEAD)

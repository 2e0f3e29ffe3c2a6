"""All that simulators have answered, by the labels of their actions."""

import logging
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from eqlearn.core.archive import File, checked_path
from eqlearn.core.atomic import replacing
from eqlearn.core.errors import InputError
from eqlearn.core.hooks import Displayed
from eqlearn.core.locks import sole_writer
from eqlearn.games.base import Game
from eqlearn.queries.records import Batch, Calls, Dispute, Origin, ProfileSummary, size_in_bytes, summed_up
from eqlearn.queries.recovery import samples_file
from eqlearn.queries.sample_file import SampleFile, holds_samples, set_aside, write_batches

if TYPE_CHECKING:
    import pandas as pd

MAX_BYTES = 2**27
"""For answers that are kept call by call, and as much again for those that are summed up by profile."""
WRITE_SECONDS = 0.25

_MOST_LOOSE = 1024


class Samples(Displayed):
    """What simulators have answered. Games that share the labels of their actions share samples.

    Pass one as `samples=` to a search or to `certify`, which reads it and adds to it. Stored answers always
    guide a search. They count towards a bound, and are not asked again, only if the game has the same
    explicit `version`.

    Parameters
    ----------
    path
        A file that keeps the samples as they land, and is read if it exists. One job at a time may write.

    Examples
    --------
    >>> import eqlearn as eq
    >>> game = eq.SimulatorGame(lambda a, rng: (a + rng.random(2)) / 2, [2, 2], version="v1")
    >>> first = eq.approximate_cce(game, 0.05, rng=0)
    >>> len(first.samples) == first.queries
    True
    >>> eq.approximate_cce(game, 0.05, samples=first.samples).queries < first.queries / 20
    True
    """

    def __init__(self, path: File | None = None) -> None:
        self.path = path
        self._file = None if path is None else SampleFile(path)
        self._packed: list[Batch] = []
        self._loose: list[Batch] = []
        self._unwritten: list[Batch] = []
        self._disputes: dict[object, Dispute] = {}
        self._unwritten_disputes: list[Dispute] = []
        self._call_bytes = 0
        self._write_seconds, self._write_at = WRITE_SECONDS, 0.0
        self._warned = False
        self._saved: dict[Path, tuple[int, int]] = {}
        self._read_on()

    def __len__(self) -> int:
        """The queries held."""
        return sum(batch.answers.queries for batch in self.batches())

    def __repr__(self) -> str:
        where = "" if self.path is None else f", path={os.fspath(self.path)!r}"
        return f"Samples(queries={len(self):,}{where})"

    def to_frame(self) -> "pd.DataFrame":
        """A row for each profile: the players' actions, `count`, and each player's mean and deviation.

        Answers under different versions have rows of their own, and a column `version` tells them apart.

        Returns
        -------
        pandas.DataFrame
        """
        from eqlearn.queries.sample_table import sample_table

        return sample_table(self.batches())

    def save(self, path: File) -> None:
        """Write what is held to a file that `Samples(path)` reads.

        Parameters
        ----------
        path
            The file to write. If it holds other samples, they are moved to a name of their own.
        """
        target = Path(os.path.realpath(checked_path(path)))
        if self._file and target == self._file.path:
            with self.writing():
                return
        with sole_writer(path, "samples"), replacing(path) as file:
            write_batches(file, [*self.batches(), *self._disputes.values()], [])
            if holds_samples(target) and self._saved.get(target) != _stamp(target):
                kept = set_aside(target)
                logging.getLogger("eqlearn").warning("%s held other samples, now in %s", path, kept.name)
        self._saved[target] = _stamp(target)

    @property
    def on_disk(self) -> bool:
        """Whether a file has everything."""
        return self._file is not None and not self._unwritten

    def batches(self, like: Origin | None = None) -> list[Batch]:
        """Everything, or what came from games that may have profiles in common with `like`."""
        self._pack()
        return [batch for batch in self._packed if like is None or batch.origin.shares_actions_with(like)]

    def compact(self) -> None:
        """Join the batches into as few as can be."""
        self._packed = _joined(self.batches())

    def summary(self, like: Origin, trusted: bool = False) -> ProfileSummary | None:
        """The answers at profiles of `like`, in its numbers. `trusted` keeps those that may enter a bound."""
        batches = self.batches(like)
        if trusted:
            batches = [batch for batch in batches if batch.independent and _same_version(batch.origin, like)]
        return _pooled(batches, like)

    def guidance(self, like: Origin) -> Callable[[], ProfileSummary | None]:
        """A function that sums up what is held now, less what a job under this version would meet again.

        That holds for calls that have been summed up too: made again, they bring back the same noise.
        """
        batches = [
            batch
            for batch in self.batches(like)
            if not _same_version(batch.origin, like)
            or not (batch.origin.seed or isinstance(batch.answers, Calls))
        ]
        return cache(partial(_pooled, batches, like))

    def add(self, batch: Batch) -> None:
        """The arrays of `batch` must never change."""
        self._loose.append(batch)
        if self._file:
            self._unwritten.append(batch)
            self.write_if_due()
        if len(self._loose) > _MOST_LOOSE or batch.answers[1].size > _MOST_LOOSE:
            self._pack()

    def disputes(self, like: Origin) -> list[Dispute]:
        """The calls that have ever disagreed under the version of `like`, in games that overlap with it."""
        return [
            dispute
            for dispute in self._disputes.values()
            if _same_version(dispute.origin, like) and dispute.origin.shares_profiles_with(like)
        ]

    def note(self, dispute: Dispute) -> None:
        """It takes the place of an earlier word on the same call."""
        self._disputes[dispute.identity] = dispute
        if self._file:
            self._unwritten_disputes.append(dispute)
            self._write()

    @contextmanager
    def writing(self, seconds: float = WRITE_SECONDS) -> Iterator[None]:
        """Be the only job that adds. The file, if there is one, is at most `seconds` behind."""
        if not self._file:
            yield
            return
        with self._file.locked():
            self._read_on()
            self._write_seconds, self._warned = min(seconds, WRITE_SECONDS), False
            try:
                yield
            finally:
                self._write()

    def write_if_due(self) -> None:
        if self._unwritten and time.monotonic() >= self._write_at:
            self._write()

    def _write(self) -> None:
        """A job outlives a full disk: its answers stay in memory, and later writes try again."""
        assert self._file
        try:
            self._unwritten = _joined(self._unwritten)
            self._file.append([*self._unwritten, *self._unwritten_disputes])
            self._unwritten, self._unwritten_disputes = [], []
            self._write_at = time.monotonic() + self._write_seconds
        except OSError as error:
            self._write_at = time.monotonic() + 20 * self._write_seconds
            if not self._warned:
                logging.getLogger("eqlearn").warning(
                    "cannot write %s: %s; going on with the samples in memory", self.path, error.strerror
                )
            self._warned = True

    def _read_on(self) -> None:
        for batch in self._file.read_on() if self._file else ():
            if isinstance(batch, Dispute):
                self._disputes[batch.identity] = batch
                continue
            self._loose.append(batch)
            if len(self._loose) > _MOST_LOOSE or batch.answers[1].size > _MOST_LOOSE:
                self._pack()

    def _pack(self) -> None:
        """Join small batches, and sum the calls up by profile if they take too much memory."""
        fresh, self._loose = _joined(self._loose), []
        self._packed += fresh
        self._call_bytes += sum(
            size_in_bytes(batch.answers) for batch in fresh if isinstance(batch.answers, Calls)
        )
        if self._call_bytes > MAX_BYTES:
            self._packed, self._call_bytes = _folded(self._packed)

    def __getstate__(self) -> dict[str, Any]:
        """A copy holds the answers, and leaves the file to the original."""
        self._pack()
        return {**vars(self), "path": None, "_file": None, "_unwritten": [], "_unwritten_disputes": []}


def as_samples(samples: Samples | None, checkpoint: File | None, game: Game) -> Samples:
    """The store that a call's arguments ask for."""
    if samples is None:
        return Samples(samples_file(checkpoint, game))
    if not isinstance(samples, Samples):
        raise InputError(f"samples must be an eq.Samples, such as eq.Samples(path), not {samples!r:.60}")
    if checkpoint is not None:
        raise InputError("give samples or checkpoint, not both: checkpoint=path means eq.Samples(path)")
    return samples


def _stamp(path: Path) -> tuple[int, int]:
    return (status := path.stat()).st_size, status.st_mtime_ns


def _same_version(first: Origin, second: Origin) -> bool:
    return first.version is not None and first.version == second.version


def _pooled(batches: Iterable[Batch], like: Origin) -> ProfileSummary | None:
    parts = filter(lambda part: len(part.counts), (batch.summary_in(like) for batch in batches))
    first = next(parts, None)
    return None if first is None else summed_up(chain([first], parts))


def _joined(batches: Iterable[Batch]) -> list[Batch]:
    alike = defaultdict(list)
    for origin, independent, answers in batches:
        alike[origin, independent, type(answers), answers.profiles.shape[1:]].append(answers)
    return [
        Batch(
            origin,
            independent,
            kind(*map(np.concatenate, zip(*parts, strict=True))) if parts[1:] else parts[0],
        )
        for (origin, independent, kind, _), parts in alike.items()
    ]


def _folded(batches: list[Batch]) -> tuple[list[Batch], int]:
    """Keep the earliest calls, which a later search asks first, and the profiles that were played most."""
    kept, call_bytes, alike = [], 0, defaultdict(list)
    for batch in batches:
        origin, independent, answers = batch
        if (
            isinstance(answers, Calls)
            and len(answers.keys)
            and call_bytes + size_in_bytes(answers) < MAX_BYTES / 2
        ):
            kept.append(batch)
            call_bytes += size_in_bytes(answers)
        else:
            # A call that is forgotten may be made again with the same noise, so its sum cannot be trusted.
            trusted = independent and not (isinstance(answers, Calls) and len(answers.keys))
            alike[origin, trusted].append(answers)
    room = MAX_BYTES  # Each gets an even share of what the smaller ones leave.
    for done, key in enumerate(sorted(alike, key=lambda key: sum(map(size_in_bytes, alike[key])))):
        parts, share = alike[key], room / (len(alike) - done)
        settled = (
            len(parts) == 1 and isinstance(parts[0], ProfileSummary) and size_in_bytes(parts[0]) <= share
        )
        kept.append(Batch(*key, parts[0] if settled else summed_up(parts, share)))
        room -= size_in_bytes(kept[-1].answers)
    return kept, call_bytes

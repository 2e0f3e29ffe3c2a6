"""The checkpoint of a search in format 1: its answers, with only the CRC-32 of each call's profiles."""

import struct
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from eqlearn.core.archive import File, read_archive
from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.core.errors import InputError
from eqlearn.migrations.checkpoints import snapshot_objects
from eqlearn.migrations.settings import old_digest

_RECORD = struct.Struct("<QII")


class OldSearch:
    """The checkpoint that `approximate_cce` or `certify` wrote in 0.1.0. It is only ever read.

    Attributes
    ----------
    samples_path
        Where its answers are kept from now on.
    has_snapshot
        Whether the state of play has taken the place of earlier answers, as in a continuous game.
    """

    def __init__(self, path: File) -> None:
        header, arrays = read_archive(path, "checkpoint")
        try:
            if header["version"] != 1 or header["settings"]["call"] == old_digest("simulate"):
                raise InputError(f"{path} is a checkpoint of simulate, not of a search; it is left as it was")
            self._records = list(_records(arrays["0"].tobytes()))
            self._stored_calls = [(np.array(call[0]), np.array(call[2])) for call in header["witnesses"][0]]
            self.has_snapshot = bool(header["state"])
            self._rounds = []
            if self.has_snapshot:
                _, _, _, _, (block,), *_ = snapshot_objects(header["state"], arrays)
                self._rounds = _taped(block)
        except InputError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError, RecursionError, struct.error) as error:
            raise InputError(f"the checkpoint {path} is damaged ({error!r}); it is left as it was") from None
        stem = f"{Path(path).resolve()}.{zlib.crc32(arrays['0'].tobytes()):08x}"
        self._name, self.samples_path = path, Path(f"{stem}.samples")
        self._converted_path = Path(f"{stem}.answers.npz")

    def answers(self, sizes: Sequence[int], discrete: bool) -> tuple[Array, Floats]:
        """Its answers, as profiles [row, column] and payoffs [row, player], in a game of these sizes."""
        calls = self._converted() if self._converted_path.exists() else self._recovered(sizes, discrete)
        if self.has_snapshot:
            calls = self._rounds + calls
            recent = {row.tobytes() for profiles, _ in calls for row in profiles}
            for profiles, payoffs in self._stored_calls:
                earlier = np.array([row.tobytes() not in recent for row in profiles])
                calls.append((profiles[earlier], payoffs[earlier]))
        columns = len(sizes) if discrete else sum(sizes)
        for profiles, payoffs in calls + self._stored_calls:
            fits = (profiles.shape[1], payoffs.shape[1], profiles.dtype.kind != "f") == (
                columns,
                len(sizes),
                discrete,
            )
            if not fits or (discrete and (profiles >= sizes).any()):
                raise InputError(f"the checkpoint {self._name} is of a different game; it is left as it was")
        if not calls:
            return np.zeros((0, columns)), np.zeros((0, len(sizes)))
        return np.concatenate([call[0] for call in calls]), np.concatenate([call[1] for call in calls])

    def _recovered(self, sizes: Sequence[int], discrete: bool) -> list[tuple[Array, Floats]]:
        """Find each call's profiles among the stored calls, or else from their checksum."""
        stored: dict[int, list[tuple[Array, Floats]]] = {}
        for call in self._stored_calls:
            stored.setdefault(zlib.crc32(call[0].tobytes()), []).append(call)
        invert, calls = _inverter(sizes) if discrete else None, []
        for checksum, values in self._records:
            alike = (call for call in stored.get(checksum, ()) if _same_answer(call[1], values, discrete))
            if found := next(alike, None):
                calls.append(found)
            elif invert and len(values) == len(sizes) and (profile := invert(checksum)) is not None:
                calls.append((profile[None], values[None]))
            else:
                raise InputError(
                    f"the checkpoint {self._name} is from eqlearn 0.1.0, and holds only checksums of its "
                    "profiles, which this game's shape does not settle; it is left as it was. To recover its "
                    "answers, run `python -m eqlearn.migrations PROGRAM.py ARGUMENTS` with the program that "
                    "wrote it, or with `eqlearn` in its place for the command, and then repeat this call"
                )
        return calls

    def _converted(self) -> list[tuple[Array, Floats]]:
        _, arrays = read_archive(self._converted_path, "answers")
        return [(arrays["0"], arrays["1"])]


def _records(journal: bytes) -> Iterator[tuple[int, Floats]]:
    start = 0
    while start < len(journal):
        _, checksum, size = _RECORD.unpack_from(journal, start)
        yield checksum, np.frombuffer(journal, "<f8", size, start + _RECORD.size)
        start += _RECORD.size + 8 * size


def _taped(block: Any) -> list[tuple[Array, Floats]]:
    """The answers on a snapshot's tape, a window of the latest rounds. Rows that were never used are zero."""
    points, losses = (block["board"]["tape"][name][:, :, 0] for name in ("actions", "losses"))
    # The step that calls a function is bound to one matrix: [player, offset or factor] of the losses.
    affine = [part for part in _bound_to(block["referees"][0]) if getattr(part, "ndim", 0) == 2]
    if points.dtype.kind != "f" or [part.shape for part in affine] != [(losses.shape[1], 2)]:
        return []
    used, (offsets, factors) = points.any(axis=1) | losses.any(axis=1), affine[0].T
    return [(points[used], (offsets - losses[used]) / np.abs(factors))]


def _bound_to(step: Any) -> list[Any]:
    return [leaf for part in step for leaf in _bound_to(part)] if isinstance(step, list | tuple) else [step]


def _same_answer(payoffs: Floats, values: Floats, discrete: bool) -> bool:
    """A continuous game's record has its function's own values, and may end with a generator's state."""
    return (
        np.array_equal(payoffs.ravel(), values) if discrete else bool(abs(payoffs.flat[0]) == abs(values[0]))
    )


def _inverter(sizes: Sequence[int]) -> Callable[[int], Integers | None] | None:
    """The function that finds the one profile with a checksum, or None if two profiles may share one.

    CRC-32 is affine over GF(2), so the bits of a profile solve a linear system. It is kept in echelon form.
    """
    zero = np.zeros(len(sizes), np.int64)
    offset = zlib.crc32(zero.tobytes())
    pivots: dict[int, tuple[int, Integers]] = {}

    def reduce(change: int, profile: Integers) -> tuple[int, Integers]:
        while (pivot := pivots.get(change.bit_length())) is not None:
            change, profile = change ^ pivot[0], profile ^ pivot[1]
        return change, profile

    for player, size in enumerate(sizes):
        for bit in range((size - 1).bit_length()):
            profile = zero.copy()
            profile[player] = 1 << bit
            change, profile = reduce(zlib.crc32(profile.tobytes()) ^ offset, profile)
            if not change:
                return None
            pivots[change.bit_length()] = change, profile

    @cache
    def invert(checksum: int) -> Integers | None:
        unexplained, profile = reduce(checksum ^ offset, zero)
        return None if unexplained else profile

    return invert

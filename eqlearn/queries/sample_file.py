"""The file behind `Samples(path)`, to which answers are appended. docs/samples.md has its format."""

import io
import json
import os
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from eqlearn.core.archive import File, checked_path
from eqlearn.core.arrays import Array
from eqlearn.core.errors import InputError
from eqlearn.core.locks import sole_writer
from eqlearn.queries.records import Batch, Calls, Dispute, Origin, ProfileSummary

_FORMAT = b"eqlearn samples "
_FIRST_LINE = _FORMAT + b"1\n"
_FRAME = struct.Struct("<QII")
"""The length of a frame's content, the CRC-32 of those eight bytes, and that of the content."""
_KINDS: dict[str, Any] = {"calls": Calls, "summary": ProfileSummary, "dispute": Calls}


class SampleFile:
    """Remembers how far it has read, so that it can catch up with another writer and append after it."""

    def __init__(self, path: File) -> None:
        self.path = Path(os.path.realpath(checked_path(path)))
        self._name, self._end = path, 0
        self._origins: list[Origin] = []

    def read_on(self) -> Iterator[Batch | Dispute]:
        """The batches that are new since the last read. A last frame that is cut short is left out."""
        try:
            with self.path.open("rb") as file:
                if not self._end and not self._read_first_line(file):
                    return
                file.seek(self._end)
                while (content := self._read_frame(file)) is not None:
                    batch = self._decoded(content)
                    self._end = file.tell()
                    if batch:
                        yield batch
        except FileNotFoundError:
            return
        except OSError as error:
            raise InputError(f"cannot read {self._name}: {error.strerror}") from None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only writer."""
        try:
            self.path.open("ab").close()
        except OSError as error:
            raise InputError(f"cannot write {self._name}: {error.strerror}") from None
        with sole_writer(self._name, "samples"):
            yield

    def append(self, batches: Iterable[Batch | Dispute]) -> None:
        """Add all of `batches` or, after an OSError, as good as none: the next call writes over them."""
        origins = list(self._origins)
        with self.path.open("r+b") as file:
            if file.seek(0, os.SEEK_END) < self._end:
                raise OSError(0, "the file has been cut short or replaced")
            file.truncate(file.seek(self._end))
            write_batches(file, batches, origins)
            file.flush()
            self._end, self._origins = file.tell(), origins

    def _read_first_line(self, file: BinaryIO) -> bool:
        line = file.readline(64)
        if line == _FIRST_LINE:
            self._end = len(line)
        elif line.startswith(_FORMAT) and line.endswith(b"\n"):
            raise InputError(f"{self._name} holds samples in a later format than this release reads")
        elif line.startswith(b"PK"):
            raise InputError(
                f"{self._name} does not hold eqlearn samples; it is left as it was. If a search wrote it in "
                "eqlearn 0.1.0, pass it as checkpoint= with its game, which recovers its answers"
            )
        elif not _FIRST_LINE.startswith(line):
            raise InputError(f"{self._name} does not hold eqlearn samples; it is left as it was")
        return bool(self._end)

    def _read_frame(self, file: BinaryIO) -> bytes | None:
        if len(head := file.read(_FRAME.size)) < _FRAME.size:
            return None
        length, length_check, check = _FRAME.unpack(head)
        if zlib.crc32(head[:8]) != length_check:
            raise self._damaged()
        if length > os.fstat(file.fileno()).st_size - file.tell():
            return None
        if zlib.crc32(content := file.read(length)) != check:
            raise self._damaged()
        return content

    def _decoded(self, content: bytes) -> Batch | Dispute | None:
        stream = io.BytesIO(content)
        try:
            header = json.loads(stream.readline())
            if header["kind"] == "origin":
                self._origins.append(Origin(**{name: _tuples(part) for name, part in header["game"].items()}))
                return None
            answers = _KINDS[header["kind"]](*(np.lib.format.read_array(stream) for _ in range(4)))
            if header["kind"] == "dispute":
                return Dispute(self._origins[header["origin"]], header["settled"], answers)
            return Batch(self._origins[header["origin"]], header["independent"], answers)
        except (LookupError, TypeError, ValueError, AttributeError, MemoryError):
            raise self._damaged() from None

    def _damaged(self) -> InputError:
        return InputError(
            f"{self._name} is damaged after byte {self._end:,}; it is left as it was. "
            "A copy that is cut to that length keeps the samples before the damage"
        )


def holds_samples(path: File) -> bool:
    """Whether `path` is a file of samples, in any release's format."""
    try:
        with Path(path).open("rb") as file:
            return file.read(len(_FORMAT)) == _FORMAT
    except OSError:
        return False


def set_aside(path: Path) -> Path:
    """Move a file to the first free name of the form `NAME.old1.SUFFIX`."""
    names = (path.with_suffix(f".old{number}{path.suffix}") for number in count(1))
    return path.rename(next(name for name in names if not name.exists()))


def write_batches(file: BinaryIO, batches: Iterable[Batch | Dispute], origins: list[Origin]) -> None:
    """`origins` are those that the file has declared. It is added to."""
    if not file.tell():
        file.write(_FIRST_LINE)
    for batch in batches:
        origin, answers = batch.origin, batch[2]
        if origin.identity not in (declared := [known.identity for known in origins]):
            _write_frame(file, {"kind": "origin", "game": asdict(origin)}, ())
            origins.append(origin)
            declared.append(origin.identity)
        if isinstance(batch, Dispute):
            header = {"kind": "dispute", "settled": batch.settled}
        else:
            kind = "calls" if isinstance(answers, Calls) else "summary"
            header = {"kind": kind, "independent": batch.independent}
        _write_frame(file, header | {"origin": declared.index(origin.identity)}, answers)


def _write_frame(file: BinaryIO, header: dict[str, Any], arrays: Iterable[Array]) -> None:
    stream = io.BytesIO()
    stream.write(json.dumps(header).encode() + b"\n")
    for array in arrays:
        np.lib.format.write_array(stream, array, allow_pickle=False)
    content = stream.getbuffer()
    length_check = zlib.crc32(len(content).to_bytes(8, "little"))
    file.write(_FRAME.pack(len(content), length_check, zlib.crc32(content)))
    file.write(content)


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value

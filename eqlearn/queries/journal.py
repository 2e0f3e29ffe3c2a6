"""A run's answers in their order of arrival. With its seed, that order settles a run."""

import struct
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.core.errors import InputError

_RECORD = struct.Struct("<QII")
"""The number of a call, the CRC-32 of its profiles, and how many float64 values follow."""
_MOST_CALLS = 32
_MOST_NUMBERS = 10**5


class Journal:
    """Appends to `records`, after replaying what they hold."""

    def __init__(self, records: bytearray, examples: "RecordedCalls") -> None:
        self.records, self.examples = records, examples
        self._read, self._recorded = 0, len(records)

    @property
    def replaying(self) -> bool:
        return self._read < self._recorded

    def record(self, number: int, profiles: Array, values: Floats) -> None:
        head = _RECORD.pack(number, zlib.crc32(profiles.tobytes()), values.size)
        self.records += head + values.astype("<f8").tobytes()  # One append: an interrupt leaves no half.

    def replay(self, asked: Callable[[int], Array | None]) -> tuple[int, Floats]:
        """The next record, which must be about the profiles that were `asked` under its number."""
        start = self._read + _RECORD.size
        number, checksum, size = _RECORD.unpack_from(self.records, self._read)
        if (profiles := asked(number)) is None or checksum != zlib.crc32(profiles.tobytes()):
            raise InputError(
                "the checkpoint holds answers to other queries than this run asks; it comes from other "
                "learners, or from a machine or a release that rounds differently"
            )
        self._read = start + 8 * size
        return number, np.frombuffer(self.records[start : self._read], "<f8")


class RecordedCall(NamedTuple):
    """A call of a user's function, as lists. For an adversary, `profiles` are the earlier actions."""

    profiles: Any
    state: Any
    """The words of a `ReplayableRng`, or the dict of a PCG64."""
    payoffs: Any = None
    round: int = 0
    function: str = "payoffs"

    @property
    def where(self) -> str:
        if np.ndim(self.profiles) == 1:
            return f"in round {self.round}"
        return f"at profile {tuple(self.profiles[0])}" + " for its gradient" * (self.function == "gradient")


class RecordedCalls:
    """Keeps calls from all parts of a run: whenever there are too many, every other one goes."""

    def __init__(self, kept: list[Any], calls: int = 0, stride: int = 1) -> None:
        self.kept, self._calls, self._stride = [RecordedCall(*call) for call in kept], int(calls), int(stride)

    def is_due(self) -> bool:
        """Count a call, and say whether to `keep` it."""
        self._calls += 1
        return (self._calls - 1) % self._stride == 0

    def keep(self, call: RecordedCall) -> None:
        self.kept.append(call)
        if len(self.kept) > min(_MOST_CALLS, max(2, _MOST_NUMBERS // (np.size(call.profiles) or 1))):
            self.kept, self._stride = self.kept[::2], 2 * self._stride

    def offer(self, profiles: Array, state: Any, payoffs: Floats) -> None:
        if self.is_due():
            words = state if isinstance(state, dict) else state.tolist()
            self.keep(RecordedCall(profiles.tolist(), words, payoffs.tolist()))

    def as_json(self) -> list[Any]:
        return [self.kept, self._calls, self._stride]

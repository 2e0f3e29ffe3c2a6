"""What all tasks of a job need, sent once to each worker process."""

import os
import secrets
from functools import cached_property, lru_cache
from typing import Any
from weakref import WeakValueDictionary

from eqlearn.core.errors import InputError

_INTERPRETER = secrets.randbits(64)
_originals: "WeakValueDictionary[tuple[tuple[int, int], int], Parcel]" = WeakValueDictionary()


def this_process() -> tuple[int, int]:
    """A name that no other process has. A fork has another pid, but a container may have the same."""
    return _INTERPRETER, os.getpid()


class Parcel:
    """It is serialised once, lambdas too, and each other process unpacks it once.

    Dask also serialises it for threads of the user's own process. They get the original, as other threads do.
    """

    def __init__(self, content: Any, name: int | None = None) -> None:
        self.content, self.name = content, name or secrets.randbits(64)
        _originals.setdefault((this_process(), self.name), self)

    @cached_property
    def packed(self) -> bytes:
        import cloudpickle  # type: ignore[import-untyped]

        try:
            return bytes(cloudpickle.dumps(self.content))
        except Exception as error:
            raise InputError(f"the game cannot be sent to other processes ({error}); use threads") from error

    def __reduce__(self) -> tuple[Any, ...]:
        return unpack, (self.packed, self.name)


def unpack(packed: bytes, name: int) -> Parcel:
    if (parcel := _originals.get((this_process(), name))) is None:
        parcel = Parcel(_content(packed), name)
        parcel.packed = packed
    return parcel


@lru_cache(maxsize=4)
def _content(packed: bytes) -> Any:
    import cloudpickle

    return cloudpickle.loads(packed)

"""One writer at a time for a file that a long job keeps up to date."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from eqlearn.core.errors import InputError


@contextmanager
def sole_writer(path: str | os.PathLike[str], content: str) -> Iterator[None]:
    """Refuse at once if another job holds the lock, which goes with the process however that ends."""
    from filelock import FileLock, Timeout

    target = Path(os.path.realpath(path))
    lock = FileLock(target.parent / f".{target.name}.lock", blocking=False)
    try:
        target.parent.stat()  # The lock would make a folder that was only mistyped.
        lock.acquire()
    except Timeout:
        raise InputError(
            f"another job is writing {content} to {path}; wait for it, or name another file"
        ) from None
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()

"""Writes that either finish or leave the old file as it was."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from eqlearn.core.errors import InputError


def require_writable(path: str | os.PathLike[str]) -> None:
    """Refuse a path that `replacing` could not write, before the work that would be lost with it."""
    target = Path(os.path.realpath(path))
    try:
        # Since Python 3.14, `exists` and `is_file` hide errors such as a name that is too long.
        if not stat.S_ISREG(target.stat().st_mode):
            raise InputError(f"cannot write {path}: it is not a regular file")
    except (FileNotFoundError, NotADirectoryError):
        if not target.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {Path(path).parent}") from None
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"cannot write {path}: its folder is read-only")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A new binary file that takes the place of `path` when the block ends without an error."""
    target = Path(os.path.realpath(path))  # Write through a link instead of replacing it.
    draft = target.parent / f".eqlearn-{os.urandom(8).hex()}.tmp"
    try:
        if target.exists():
            require_writable(path)
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def write_text(path: str | os.PathLike[str], text: str, encoding: str = "utf-8") -> None:
    with replacing(path) as file:
        try:
            file.write(text.encode(encoding))
        except UnicodeEncodeError as error:
            raise InputError(f"cannot write {path}: {text[error.start]!r} is not a character") from None

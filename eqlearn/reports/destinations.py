"""Paths are checked before the work that would be lost with them."""

import os
from collections.abc import Sequence
from pathlib import Path

from eqlearn.core.errors import InputError

FIGURES = ".png", ".pdf", ".svg"
PAGES = ".html", ".htm"
SHEETS = ".csv", ".tsv"


def checked_path(name: str | os.PathLike[str], suffixes: Sequence[str]) -> Path:
    path = Path(name)
    if path.suffix.lower() not in suffixes:
        raise InputError(f"cannot write {path}: its name must end in {' or '.join(suffixes)}")
    try:
        target = Path(os.path.realpath(path))
        if not target.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {path.parent}")
        if target.exists() and not target.is_file():
            raise InputError(f"cannot write {path}: it is not a regular file")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"cannot write {path}: its folder is read-only")
    return path

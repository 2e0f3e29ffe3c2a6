"""Paths are checked before the work that would be lost with them."""

import os
from collections.abc import Sequence
from pathlib import Path

from eqlearn.core.atomic import require_writable
from eqlearn.core.errors import InputError

FIGURES = ".png", ".pdf", ".svg"
PAGES = ".html", ".htm"
SHEETS = ".csv", ".tsv"


def checked_path(name: str | os.PathLike[str], suffixes: Sequence[str]) -> Path:
    """Refuse a path that cannot be written, or that ends in none of `suffixes`, if any are given."""
    path = Path(name)
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"cannot write {path}: its name must end in {' or '.join(suffixes)}")
    require_writable(path)
    return path

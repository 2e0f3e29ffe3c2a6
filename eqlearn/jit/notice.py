"""Tell someone at a terminal or a notebook why nothing happens for a few seconds."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from eqlearn.core.progress import is_watched

_NOTICE = "Compiling for first use..."


@contextmanager
def compiling() -> Iterator[None]:
    """Show one line on standard error, if someone watches it, and rub it out at the end."""
    _show(_NOTICE)
    try:
        yield
    finally:
        _show(" " * len(_NOTICE))


def _show(text: str) -> None:
    if is_watched():
        print(f"\r{text}\r", end="", file=sys.stderr, flush=True)

"""Tell someone at a terminal why nothing happens for a few seconds."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

_NOTICE = "Compiling for first use..."


@contextmanager
def compiling() -> Iterator[None]:
    """Show one line on standard error, if that is a terminal, and rub it out at the end."""
    _show(_NOTICE)
    try:
        yield
    finally:
        _show(" " * len(_NOTICE))


def _show(text: str) -> None:
    if sys.stderr is not None and sys.stderr.isatty():
        print(f"\r{text}\r", end="", file=sys.stderr, flush=True)

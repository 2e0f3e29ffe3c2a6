"""Signals that end a process, turned into an exit that leaves time to save."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

_HANGUPS = (signal.SIGHUP,) if hasattr(signal, "SIGHUP") else ()
ENDING_SIGNALS = signal.SIGTERM, *_HANGUPS
ENDING_STATUSES = tuple(128 + number for number in ENDING_SIGNALS)


@contextmanager
def exiting_on_signals() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into SystemExit, unless the program handles or ignores them, as under nohup."""
    in_main = threading.current_thread() is threading.main_thread()
    ours = [number for number in ENDING_SIGNALS if in_main and signal.getsignal(number) == signal.SIG_DFL]

    def leave(number: int, frame: FrameType | None) -> None:
        # A terminal that closes may send one hangup and its shell another, which would cut the saving short.
        for hangup in set(_HANGUPS).intersection(ours):
            signal.signal(hangup, signal.SIG_IGN)
        raise SystemExit(128 + number)

    with ExitStack() as stack:
        for number in ours:
            stack.callback(signal.signal, number, signal.signal(number, leave))
        yield

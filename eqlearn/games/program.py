"""A simulator in any language: a subprocess that reads profiles and writes payoffs, as JSON lines."""

import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.checks import positive_number
from eqlearn.core.errors import BadAnswerError, InputError, SimulatorError

MAX_LINE_BYTES = 2**28

_QUOTED_BYTES = 2000
_GRACE_SECONDS = 1.0


class Program:
    """The function of a `SimulatorGame` or a `ConvexGame`, computed by another program.

    For each query, the program reads a line `{"profile": [0, 2], "seed": 123}` and writes a line such as
    `[0.5, 0.25]`. It should draw all its randomness from the seed, which is below 2^53, and exit when its
    input ends. One copy runs for each query that is in flight, and one that fails is replaced.

    Parameters
    ----------
    command
        The program and its arguments. A string is split as a shell would, but no shell runs it. On Windows,
        a backslash is part of a path.
    timeout
        Kill a copy that takes longer than this many seconds to answer, and the processes that it started.
    cwd
        The folder to run it in.
    """

    always_draws = True
    """It takes a seed from `rng` for every query, so that says nothing of whether it is deterministic."""

    def __init__(
        self,
        command: str | Sequence[Any],
        timeout: float | None = None,
        cwd: str | os.PathLike[str] | None = None,
    ) -> None:
        try:
            words = _split(command) if isinstance(command, str) else command
            self.command = [os.fspath(words)] if isinstance(words, os.PathLike) else list(map(str, words))
        except (TypeError, ValueError):
            self.command = []
        if not self.command:
            raise InputError(f"a command must list a program and its arguments, not be {command!r}")
        self._timeout, self.cwd = None if timeout is None else positive_number(timeout, "timeout"), cwd
        self._idle: dict[int, list[_Copy]] = {}  # By process, as a fork must not share its parent's pipes.

    def __call__(self, profile: ArrayLike, rng: np.random.Generator) -> Any:
        request = {"profile": profile, "seed": int(rng.integers(2**53))}
        line = json.dumps(request, default=np.ndarray.tolist).encode() + b"\n"
        try:
            copy = self._idle[os.getpid()].pop()
        except LookupError:
            copy = _Copy(self.command, self.cwd, self._timeout)
        try:
            payoffs = copy.exchange(line)
        except BaseException:
            copy.stop()
            raise
        self._idle.setdefault(os.getpid(), []).append(copy)
        return payoffs

    def close(self) -> None:
        """End the idle copies now. Otherwise they end with this object, or with Python."""
        self._idle = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self.command, self._timeout, self.cwd)

    def __repr__(self) -> str:
        return f"Program({shlex.join(self.command)!r})"


def _split(command: str) -> list[str]:
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape, words.quotes = "", '"'
    return list(words)


class _Copy:
    def __init__(self, command: list[str], cwd: Any, timeout: float | None) -> None:
        self._name, self._timeout, self._overdue = shlex.join(command), timeout, False
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  An unread pipe would fill up and block.
        try:
            self._process: Any = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                cwd=cwd,
                start_new_session=timeout
                is not None,  # Even orphans can then be found, but Ctrl-C misses it.
            )
        except OSError as error:
            self._log.close()
            raise SimulatorError(f"cannot start {self._name}: {error.strerror}") from None
        self.stop = weakref.finalize(self, _end, self._process, self._log, os.getpid())

    def exchange(self, request: bytes) -> Any:
        process, line = self._process, b""
        alarm = threading.Timer(self._timeout, self._time_out) if self._timeout else None
        try:
            if alarm:
                alarm.start()
            with suppress(OSError):  # The program has gone: EPIPE, or EINVAL on Windows.
                process.stdin.write(request)
                process.stdin.flush()
                line = process.stdout.readline(MAX_LINE_BYTES)
        finally:
            if alarm:
                alarm.cancel()
        if self._overdue:
            raise SimulatorError(self._account(f"gave no answer, and was killed after {self._timeout:g} s"))
        if not line:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE_SECONDS)
            _kill_family(process)
            raise SimulatorError(self._account(f"ended with status {process.returncode} and gave no answer"))
        try:
            return json.loads(line)
        except ValueError:
            kind = BadAnswerError if line.endswith(b"\n") else SimulatorError  # Or it died as it wrote.
            raise kind(self._account(f"wrote {line[:80]!r}, which is not a JSON list of payoffs")) from None

    def _time_out(self) -> None:
        self._overdue = True
        _kill_family(self._process)

    def _account(self, what: str) -> str:
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - _QUOTED_BYTES, 0))
        said = self._log.read().decode(errors="replace").strip()
        return f"{self._name} {what}" + f"; its standard error ends: {said}" * bool(said)


def _end(process: Any, log: Any, owner: int) -> None:
    if os.getpid() != owner:
        return
    with suppress(OSError):
        process.stdin.close()
    try:
        process.wait(_GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        _kill_family(process)
        process.wait()
    process.stdout.close()
    log.close()


def _kill_family(process: Any) -> None:
    """Kill a child of this process and its descendants. If it leads a process group, kill that too."""
    import psutil

    family = []
    with suppress(psutil.Error):
        if process.returncode is None:  # Otherwise its number may be another's by now.
            head = psutil.Process(process.pid)
            family = [head, *head.children(recursive=True)]
    for member in family:
        with suppress(psutil.Error):
            member.kill()
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)

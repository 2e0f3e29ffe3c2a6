"""A simulator in any language: a subprocess that reads profiles and writes payoffs, as JSON lines."""

import json
import os
import shlex
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.checks import positive_number
from eqlearn.core.errors import InputError, SimulatorError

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
        The program and its arguments. A string is split as a shell would, but no shell runs it.
    timeout
        Kill a copy that takes longer than this many seconds to answer.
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
            words = shlex.split(command) if isinstance(command, str) else command
            self.command = [os.fspath(words)] if isinstance(words, os.PathLike) else list(map(str, words))
        except (TypeError, ValueError):
            self.command = []
        if not self.command:
            raise InputError(f"a command must list a program and its arguments, not be {command!r}")
        self._timeout, self.cwd = None if timeout is None else positive_number(timeout, "timeout"), cwd
        self._idle: list[_Copy] = []

    def __call__(self, profile: ArrayLike, rng: np.random.Generator) -> Any:
        request = {"profile": profile, "seed": int(rng.integers(2**53))}
        line = json.dumps(request, default=np.ndarray.tolist).encode() + b"\n"
        try:
            copy = self._idle.pop()
        except IndexError:
            copy = _Copy(self.command, self.cwd)
        try:
            payoffs = copy.exchange(line, self._timeout)
        except BaseException:
            copy.stop()
            raise
        self._idle.append(copy)
        return payoffs

    def close(self) -> None:
        """End the idle copies now. Otherwise they end with this object, or with Python."""
        self._idle = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self.command, self._timeout, self.cwd)

    def __repr__(self) -> str:
        return f"Program({shlex.join(self.command)!r})"


class _Copy:
    def __init__(self, command: list[str], cwd: Any) -> None:
        self._name = shlex.join(command)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  An unread pipe would fill up and block.
        try:
            self._process: Any = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log, cwd=cwd
            )
        except OSError as error:
            self._log.close()
            raise SimulatorError(f"cannot start {self._name}: {error.strerror}") from None
        self.stop = weakref.finalize(self, _end, self._process, self._log)

    def exchange(self, request: bytes, timeout: float | None) -> Any:
        process, line = self._process, b""
        alarm = threading.Timer(timeout, process.kill) if timeout else None
        try:
            if alarm:
                alarm.start()
            with suppress(BrokenPipeError):
                process.stdin.write(request)
                process.stdin.flush()
                line = process.stdout.readline(MAX_LINE_BYTES)
        finally:
            if alarm:
                alarm.cancel()
        if not line:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE_SECONDS)
            limit = f", or was killed after {timeout:g} s," if timeout else ""
            raise self._failure(f"ended with status {process.returncode}{limit} and gave no answer")
        try:
            return json.loads(line)
        except ValueError:
            raise self._failure(f"wrote {line[:80]!r}, which is not a JSON list of payoffs") from None

    def _failure(self, what: str) -> SimulatorError:
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - _QUOTED_BYTES, 0))
        said = self._log.read().decode(errors="replace").strip()
        return SimulatorError(f"{self._name} {what}" + f"; its standard error ends: {said}" * bool(said))


def _end(process: Any, log: Any) -> None:
    with suppress(OSError):
        process.stdin.close()
    with suppress(subprocess.TimeoutExpired):
        process.wait(_GRACE_SECONDS)
    process.kill()
    process.wait()
    process.stdout.close()
    log.close()

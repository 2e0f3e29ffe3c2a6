"""Keep a simulator's answers when a command that has paid for them ends short of its goal."""

import itertools
import os
import re
import shlex
import signal
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import click

from eqlearn.cli.output import tell
from eqlearn.core.errors import InputError
from eqlearn.core.labels import printable
from eqlearn.core.signals import ENDING_SIGNALS, exiting_on_signals
from eqlearn.games.base import Game
from eqlearn.queries.samples import Samples

FAILED_SECONDS = 3.0
"""Work that failed sooner is cheaper to repeat than to keep."""
UNFINISHED_SECONDS = 10.0
"""The same for work that ran out of queries."""

SEARCH_ADVICE = "To go on, run the command again with --samples {file}"


class Rescue:
    """Watches a command, and writes its samples to a new file if they would be lost after long work.

    Attributes
    ----------
    samples
        Set it as soon as they are at hand. Until then, they are looked for on the error.
    unfinished
        Set it if more queries are needed for an answer.
    """

    def __init__(
        self, game: Game, source: str, samples: Samples | None = None, advice: str = SEARCH_ADVICE
    ) -> None:
        self.samples, self.unfinished = samples, False
        self._game, self._source, self._advice = game, source, advice
        self._held_before = len(samples or ())

    @contextmanager
    def watching(self) -> Iterator[None]:
        started = time.monotonic()
        with ExitStack() as stack:
            if self._game.simulated:
                stack.enter_context(exiting_on_signals())
            try:
                yield
            except BaseException as error:
                if time.monotonic() - started > FAILED_SECONDS:
                    self._keep(self.samples or _carried_by(error))
                raise
            if self.unfinished and time.monotonic() - started > UNFINISHED_SECONDS:
                self._keep(self.samples)

    def _keep(self, samples: Samples | None) -> None:
        with _undisturbed():
            if samples is None or len(samples) == self._held_before:
                return
            try:
                file = samples.path if samples.on_disk else None
                lines = self._way_on(len(samples), file or _save_anew(samples, self._source))
            except (InputError, OSError) as error:
                lines = [f"The simulator's answers could not be kept: {error}"]
        # Last of all, after the line that says what went wrong.
        message = "\n".join(map(printable, lines))
        click.get_current_context().find_root().call_on_close(lambda: tell(message))

    def _way_on(self, queries: int, path: str | os.PathLike[str]) -> list[str]:
        file, version = shlex.quote(os.fspath(path)), self._game.version
        if version is None:
            worth = "only under the version= that they were made with, and this game has none"
        else:
            worth = f"only under version={version!r}; change that if you change the simulator"
        return [
            f"The simulator's answers to {queries:,} queries are in {file}",
            self._advice.format(file=file),
            f"They guide any search, but count towards a bound {worth}.",
        ]


def _carried_by(error: BaseException | None) -> Samples | None:
    """Find the samples, which a second interrupt leaves on the first."""
    while error is not None and getattr(error, "samples", None) is None:
        error = error.__context__
    return getattr(error, "samples", None)


def _save_anew(samples: Samples, source: str) -> Path:
    """Write to the working folder or, failing that, the temporary one, under the name of the game."""
    name = re.sub(r"\W+", "_", Path(source.rpartition(".py:")[0] or source).stem)[:60]
    with suppress(InputError, OSError):
        return _save_in(Path(), name, samples)
    return _save_in(Path(tempfile.gettempdir()), name, samples)


def _save_in(folder: Path, name: str, samples: Samples) -> Path:
    for number in itertools.count(1):
        file = folder / (f"{name}.samples" if number == 1 else f"{name}-{number}.samples")
        with suppress(FileExistsError):
            file.touch(exist_ok=False)  # Claims the name, even against another process.
            break
    try:
        samples.save(file)
    except InputError:
        file.unlink()
        raise
    return file


@contextmanager
def _undisturbed() -> Iterator[None]:
    """Ignore a second Ctrl-C, SIGTERM or SIGHUP, which would cut the write short."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in signal.SIGINT, *ENDING_SIGNALS:
                stack.callback(signal.signal, number, signal.signal(number, signal.SIG_IGN))
        yield

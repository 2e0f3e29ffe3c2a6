"""From --workers and --scheduler to an executor."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from eqlearn.cli.output import tell
from eqlearn.core.errors import InputError, SimulatorError
from eqlearn.core.labels import printable
from eqlearn.games.base import Game

_CONNECT_SECONDS = 10
_MOST_ON_WINDOWS = 61
"""`ProcessPoolExecutor` refuses more workers there."""


@contextmanager
def provided(
    game: Game, source: str, workers: int | None, scheduler: str | None, **settings: Any
) -> Iterator[dict[str, Any]]:
    """Yield `settings`, with an executor if the options call for one, or else the number of threads."""
    if workers and scheduler:
        raise InputError("give --workers or --scheduler, not both; --in-flight limits the use of a cluster")
    with ExitStack() as stack:
        if scheduler or (workers and game.simulated and _calls_python(game)):
            _send_by_value(source)
            settings["executor"] = stack.enter_context(
                _cluster(scheduler) if scheduler else _Processes(workers or 1)
            )
        elif workers:
            settings["workers"] = workers
        if settings.get("executor") or settings["retries"]:
            logger, handler = logging.getLogger("eqlearn"), _Warnings()
            logger.addHandler(handler)
            stack.callback(logger.removeHandler, handler)
        try:
            yield settings
        except SimulatorError as error:
            if error.__cause__ and (settings.get("executor") or settings["checkpoint"]):
                for line in "".join(traceback.format_exception(error.__cause__)).splitlines():
                    tell(printable(line))
            raise


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(f"Warning: {printable(record.getMessage())}")


def _send_by_value(source: str) -> None:
    """Workers need no copy of the game's module: its code travels with the game."""
    import cloudpickle  # type: ignore[import-untyped]

    file = Path(source.rpartition(":")[0])
    for name in file.stem, f"game_in_{file.stem}":
        if file.suffix == ".py" and getattr(sys.modules.get(name), "__file__", None) == str(file.absolute()):
            cloudpickle.register_pickle_by_value(sys.modules[name])


class _Processes(Executor):
    """A process pool that is built anew when a worker dies, which would leave a plain one broken for good."""

    def __init__(self, workers: int) -> None:
        self._max_workers = min(workers, _MOST_ON_WINDOWS) if sys.platform == "win32" else workers
        self._others = set(multiprocessing.active_children())
        self._pool = self._new_pool()

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **settings: Any) -> Future[Any]:
        try:
            return self._pool.submit(function, *arguments, **settings)
        except BrokenExecutor:
            self.shutdown()
            self._pool = self._new_pool()
            return self._pool.submit(function, *arguments, **settings)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Nobody wants what is still running, which may never end."""
        for process in set(multiprocessing.active_children()) - self._others:
            process.terminate()
        self._pool.shutdown(wait, cancel_futures=cancel_futures)

    def _new_pool(self) -> Executor:
        from concurrent.futures import ProcessPoolExecutor

        return ProcessPoolExecutor(self._max_workers, multiprocessing.get_context("spawn"), _become_worker)


def _become_worker() -> None:
    """Leave Ctrl-C and standard output to the command, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(OSError):  # There may be no standard error.
        os.dup2(2, 1)

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def _cluster(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: in eqlearn's folder, pip install '.[dask]'") from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None


def _calls_python(game: Game) -> bool:
    from eqlearn.engine.game_kernels import kernels_for

    return kernels_for(game).calls_python

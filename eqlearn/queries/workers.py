"""Tasks on a `concurrent.futures` executor or a Dask client, with retries and time-outs."""

import logging
import os
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from queue import Empty, SimpleQueue
from typing import Any, Protocol

from eqlearn.core.checks import positive_number, whole_number
from eqlearn.core.errors import BadAnswerError, InputError, SimulatorError

MAX_IN_FLIGHT = 10**5
POOL_RETRIES = 2

_POLL_SECONDS = 0.1
_log = logging.getLogger("eqlearn")


class ExecutorLike(Protocol):
    """A `concurrent.futures.Executor`, or a Dask client."""

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **settings: Any) -> Any: ...


class Workers:
    """Where a job's calls run, and how often they are tried. The arguments are those of `simulate`."""

    def __init__(
        self,
        executor: ExecutorLike | None = None,
        in_flight: int | None = None,
        retries: int | None = None,
        timeout: float | None = None,
    ) -> None:
        pooled = executor is not None
        if not pooled and (in_flight is not None or timeout is not None):
            raise InputError("in_flight and timeout need an executor, such as ThreadPoolExecutor(8)")
        self.retries = POOL_RETRIES * pooled if retries is None else whole_number(retries, "retries", 0)
        self.pool = WorkerPool(executor, in_flight, self.retries, timeout) if pooled else None
        self.chosen_in_flight = in_flight


class Parcel:
    """What all tasks need. It is serialised once, lambdas too, and each process unpacks it once."""

    def __init__(self, content: Any) -> None:
        self.content = content

    @cached_property
    def packed(self) -> bytes:
        import cloudpickle  # type: ignore[import-untyped]

        try:
            return bytes(cloudpickle.dumps(self.content))
        except Exception as error:
            raise InputError(f"the game cannot be sent to other processes ({error}); use threads") from error

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, (self.packed,)


@lru_cache(maxsize=4)
def _unpack(packed: bytes) -> Parcel:
    import cloudpickle

    parcel = Parcel(cloudpickle.loads(packed))
    parcel.packed = packed
    return parcel


def _work(function: Callable[..., Any], parcel: Parcel, home: int, *arguments: Any) -> Any:
    try:
        return function(parcel.content, *arguments)
    except Exception as error:
        if os.getpid() != home:  # A traceback does not survive the journey, but a note does.
            error.add_note("On the worker:\n" + "".join(traceback.format_exception(error)))
        raise


@dataclass
class _Task:
    arguments: tuple[Any, ...]
    attempts: int = 0
    latest: Future[Any] | None = None
    began: float = 0.0


class WorkerPool:
    """Runs `function(shared, *arguments)` for numbered tasks, and hands over the results as they land.

    An attempt that times out is not abandoned: it races its retry, which has the same arguments.
    """

    def __init__(self, executor: Any, in_flight: int | None, retries: int, timeout: float | None) -> None:
        if not callable(getattr(executor, "submit", None)) or isinstance(executor, type):
            raise InputError(
                f"executor must be a concurrent.futures.Executor or a Dask client, not {executor!r}"
            )
        self._executor = executor.get_executor(pure=False) if hasattr(executor, "get_executor") else executor
        client = getattr(self._executor, "_client", None)  # The user may have called `get_executor` for us.
        self._client: Any = client if hasattr(client, "nthreads") else None
        width = (
            sum(self._client.nthreads().values()) if self._client else getattr(executor, "_max_workers", 0)
        )
        self.workers = width or os.cpu_count() or 1
        if in_flight is None:  # Spare calls hide the journey to a worker, but their wait would count as time.
            spare = 0 if timeout is not None else self.workers if self._client else -(-self.workers // 4)
            in_flight = min(self.workers + spare, MAX_IN_FLIGHT)
        self.in_flight = whole_number(in_flight, "in_flight", 1, MAX_IN_FLIGHT)
        self._retries = retries
        self._timeout = None if timeout is None else positive_number(timeout, "timeout")
        self._tasks: dict[int, _Task] = {}
        self._landed: SimpleQueue[tuple[int, _Task, Future[Any]]] = SimpleQueue()
        self._swept = time.monotonic()
        self.failures = 0

    def assign(self, function: Callable[..., Any], shared: Any, describe: Callable[..., str]) -> None:
        """Say what tasks do. `describe(*arguments)` names a task in an error."""
        parcel: Any = Parcel(shared)
        if self._client:  # As a task's result, it travels once and outlives any worker.
            parcel = self._client.submit(_unpack, parcel.packed, pure=False)
        self._common, self._describe = (_work, function, parcel, os.getpid()), describe

    def start(self, number: int, *arguments: Any) -> None:
        self._tasks[number] = _Task(arguments)
        self._attempt(number)

    def take(self, tick: Callable[[], None]) -> tuple[int, Any]:
        """The next task to finish, and its result. `tick` is called while it waits."""
        while (found := self._next(self._retry)) is None:
            tick()
        return found

    def drain(self, wait: bool) -> Iterator[tuple[int, Any]]:
        """The results of tasks that have finished or, with `wait`, that are running. Nothing is retried."""
        for task in list(self._tasks.values()):
            if task.latest and not self._client:  # Dask would cancel one that is running, too.
                task.latest.cancel()
        try:
            while self._tasks and (wait or not self._landed.empty()):
                if found := self._next(lambda number, error: self._tasks.pop(number)):
                    yield found
        finally:
            for task in self._tasks.values():
                if task.latest:
                    task.latest.cancel()
            self._tasks.clear()

    def _attempt(self, number: int) -> None:
        task = self._tasks[number]
        task.attempts, task.began = task.attempts + 1, time.monotonic()
        try:
            future = self._executor.submit(*self._common, *task.arguments)
        except RuntimeError as error:  # The executor is broken or shut down.
            future = Future()
            future.set_exception(error)
        task.latest = future
        future.add_done_callback(lambda done: self._landed.put((number, task, done)))

    def _next(self, failed: Callable[[int, BaseException], Any]) -> tuple[int, Any] | None:
        with suppress(Empty):
            number, task, future = self._landed.get(timeout=min(_POLL_SECONDS, self._timeout or 1))
            if self._tasks.get(number) is task:  # A late rival must not answer a new task of its number.
                error = CancelledError() if future.cancelled() else future.exception()
                if error is None:
                    if (rival := self._tasks.pop(number).latest) and rival is not future:
                        rival.cancel()
                    return number, future.result()
                if future is task.latest:
                    failed(number, error)
        self._sweep(failed)
        return None

    def _sweep(self, failed: Callable[[int, BaseException], Any]) -> None:
        if self._timeout is None or (now := time.monotonic()) < self._swept + self._timeout / 8:
            return
        self._swept = now
        for number, task in list(self._tasks.items()):
            if now > task.began + self._timeout and not (task.latest and task.latest.done()):
                failed(number, TimeoutError(f"no answer within {self._timeout:g} s"))

    def _retry(self, number: int, error: BaseException) -> None:
        task = self._tasks.pop(number)
        give_up_or_warn(error, self._describe(*task.arguments), task.attempts, self._retries)
        self.failures += 1
        self._tasks[number] = task
        self._attempt(number)


def give_up_or_warn(error: BaseException, what: str, attempts: int, retries: int) -> None:
    """Raise if a failed task has had all its attempts. Otherwise say that it gets another."""
    if not isinstance(error, Exception) or type(error) is InputError or isinstance(error, BadAnswerError):
        raise error
    problem = str(error) if isinstance(error, SimulatorError) else f"{what} failed: {error!r}"
    if attempts <= retries:
        _log.warning("%s; trying again", problem)
    elif attempts == 1 and isinstance(error, SimulatorError):
        raise error
    else:
        raise SimulatorError(f"{problem} (attempt {attempts} of {attempts})") from error

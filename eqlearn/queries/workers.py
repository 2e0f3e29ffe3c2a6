"""Tasks on a `concurrent.futures` executor or a Dask client, with retries and time-outs."""

import logging
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any, Self

from eqlearn.core.checks import positive_number, whole_number
from eqlearn.core.errors import BadAnswerError, InputError, SimulatorError
from eqlearn.queries.executors import ExecutorLike as ExecutorLike
from eqlearn.queries.executors import backend_of
from eqlearn.queries.parcel import Parcel, this_process

MAX_IN_FLIGHT = 10**5
POOL_RETRIES = 2

_POLL_SECONDS = 0.1
_PATIENCE_SECONDS = 10.0
_STRAGGLER_RATIO = 10
"""A call is named as hanging once it has taken this many times the slowest that was answered."""
_log = logging.getLogger("eqlearn")


@dataclass
class Retries:
    """How often a failed call may be repeated, and how many repeats a job has `made`."""

    limit: int
    made: int = 0

    def allow(self, error: BaseException, what: str, attempts: int) -> None:
        """Raise if a failed call has had all its attempts. Otherwise say that it gets another."""
        if not isinstance(error, Exception) or type(error) is InputError or isinstance(error, BadAnswerError):
            raise error
        problem = str(error) if isinstance(error, SimulatorError) else f"{what} failed: {error!r}"
        if attempts <= self.limit:
            _log.warning("%s; trying again", problem)
            self.made += 1
        elif attempts == 1 and isinstance(error, SimulatorError):
            raise error
        else:
            raise SimulatorError(f"{problem} (attempt {attempts} of {attempts})") from error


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
        self.retries = Retries(
            POOL_RETRIES * pooled if retries is None else whole_number(retries, "retries", 0)
        )
        self.pool = WorkerPool(executor, in_flight, self.retries, timeout) if pooled else None
        self.chosen_in_flight = in_flight

    def for_another_function(self) -> Self:
        """The same executor and count of retries. A pool is assigned only one function."""
        twin = copy(self)
        twin.pool = copy(self.pool)
        return twin


def _work(function: Callable[..., Any], parcel: Parcel, home: tuple[int, int], *arguments: Any) -> Any:
    try:
        return function(parcel.content, *arguments)
    except Exception as error:
        if this_process() != home:  # A traceback does not survive the journey, but a note does.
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

    def __init__(self, executor: Any, in_flight: int | None, retries: Retries, timeout: float | None) -> None:
        self._backend = backend_of(executor)
        self._chosen = None if in_flight is None else whole_number(in_flight, "in_flight", 1, MAX_IN_FLIGHT)
        self._retries = retries
        self._timeout = None if timeout is None else positive_number(timeout, "timeout")
        self._tasks: dict[int, _Task] = {}
        self._landed: SimpleQueue[tuple[int, _Task, Future[Any]]] = SimpleQueue()
        self._swept = self._warned = self._idle_since = time.monotonic()
        self._slowest = 0.0

    @property
    def workers(self) -> int:
        """How many calls can run at once. On a cluster this changes."""
        return self._backend.workers() or 1

    @property
    def in_flight(self) -> int:
        """How many calls to hand out now. Under a time-out none is spare, as its wait would count as time."""
        if self._chosen:
            return self._chosen
        return min(self.workers if self._timeout else self._backend.calls_to_keep_busy(), MAX_IN_FLIGHT)

    def assign(
        self,
        function: Callable[..., Any],
        shared: Any,
        describe: Callable[..., str],
        on_retry: Callable[..., None] = lambda *arguments: None,
    ) -> None:
        """Say what tasks do. `describe(*arguments)` names a task, and `on_retry` gets its arguments too."""
        self._parcel = Parcel(shared)  # Threads of this process find it for as long as it is held.
        self._common = _work, function, self._backend.share(self._parcel), this_process()
        self._describe, self._on_retry = describe, on_retry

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
            if task.latest and not self._backend.cancels_running:
                task.latest.cancel()
        try:
            while self._tasks and ((wait and self._backend.workers()) or not self._landed.empty()):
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
        task.latest = future = self._backend.submit(*self._common, *task.arguments)
        future.add_done_callback(lambda done: self._landed.put((number, task, done)))

    def _next(self, failed: Callable[[int, BaseException], Any]) -> tuple[int, Any] | None:
        with suppress(Empty):
            number, task, future = self._landed.get(timeout=min(_POLL_SECONDS, self._timeout or 1))
            if self._tasks.get(number) is task:  # A late rival must not answer a new task of its number.
                error = CancelledError() if future.cancelled() else future.exception()
                if error is None:
                    if (rival := self._tasks.pop(number).latest) and rival is not future:
                        rival.cancel()
                    self._slowest = max(self._slowest, time.monotonic() - task.began)
                    return number, future.result()
                if future is task.latest:
                    failed(number, error)
        self._sweep(failed)
        return None

    def _sweep(self, failed: Callable[[int, BaseException], Any]) -> None:
        if (now := time.monotonic()) < self._swept + min(self._timeout or 1, 1) / 8:
            return
        self._swept = now
        running = {
            number: task for number, task in self._tasks.items() if task.latest and not task.latest.done()
        }
        if not self._backend.workers():  # Waiting for a cluster to start is no fault of a call.
            for task in running.values():
                task.began = now
            self._warn(self._idle_since, "the cluster has had no workers")
            return
        self._idle_since = now
        if self._timeout is not None:
            for number, task in running.items():
                if now > task.began + self._timeout:
                    failed(number, TimeoutError(f"no answer within {self._timeout:g} s"))
        elif running:
            task = min(running.values(), key=lambda task: task.began)
            if now - task.began > _STRAGGLER_RATIO * (self._slowest or _PATIENCE_SECONDS):
                what = f"{self._describe(*task.arguments)} has had no answer"
                self._warn(task.began, what, "; if it hangs, set a timeout")

    def _warn(self, since: float, what: str, advice: str = "") -> None:
        """Say what is being waited for, and again each time that the wait has doubled."""
        if (waited := time.monotonic() - since) > max(_PATIENCE_SECONDS, 2 * (self._warned - since)):
            self._warned = time.monotonic()
            _log.warning("%s for %.0f s%s", what, waited, advice)

    def _retry(self, number: int, error: BaseException) -> None:
        task = self._tasks.pop(number)
        self._retries.allow(error, self._describe(*task.arguments), task.attempts)
        self._on_retry(*task.arguments)
        self._tasks[number] = task
        self._attempt(number)

"""What a pool needs of an executor, and how Dask differs from the others."""

import time
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any, Protocol

from eqlearn.core.errors import InputError
from eqlearn.core.resources import usable_cores
from eqlearn.queries.parcel import Parcel, unpack

_FUTURE_METHODS = "add_done_callback", "cancel", "cancelled", "done", "exception", "result"
_RECOUNT_SECONDS = 0.5
_MOST_INVITED = 1000


class ExecutorLike(Protocol):
    """A `concurrent.futures.Executor`, or a Dask client."""

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **settings: Any) -> Any: ...


class Backend:
    """An executor with a fixed number of workers.

    Attributes
    ----------
    cancels_running
        Whether cancelling a future also gives up a call that has begun.
    """

    cancels_running = False

    def __init__(self, executor: Any) -> None:
        self._executor = executor
        if not isinstance(executor, Executor):  # It has made no promise about its futures, so look at one.
            self.submit(int).cancel()

    def workers(self) -> int:
        """How many calls can run at once, as of now."""
        return getattr(self._executor, "_max_workers", 0) or usable_cores()

    def calls_to_keep_busy(self) -> int:
        """Spare calls hide the journey to a worker."""
        return (workers := self.workers()) + -(-workers // 4)

    def share(self, parcel: Parcel) -> Any:
        """What stands for `parcel` among the arguments of a task."""
        return parcel

    def submit(self, function: Callable[..., Any], *arguments: Any, **settings: Any) -> Future[Any]:
        try:
            future: Future[Any] = self._executor.submit(function, *arguments, **settings)
        except RuntimeError as error:  # The executor is broken or shut down.
            future = Future()
            future.set_exception(error)
        if type(future) is not Future and (lacks := [m for m in _FUTURE_METHODS if not hasattr(future, m)]):
            raise InputError(
                f"executor must be a concurrent.futures.Executor or a Dask client, but the futures of this "
                f"{type(self._executor).__name__} lack {', '.join(lacks)}"
            )
        return future


class DaskBackend(Backend):
    """The executor of a Dask client, whose workers may come and go."""

    cancels_running = True

    def __init__(self, executor: Any) -> None:
        self._executor, self._client = executor, executor._client
        self._threads: list[int] = []
        self._recount_at = 0.0

    def workers(self) -> int:
        if time.monotonic() >= self._recount_at:
            if self._client.status == "running":
                self._threads = list(self._client.nthreads().values())
            self._recount_at = time.monotonic() + _RECOUNT_SECONDS
        return sum(self._threads)

    def calls_to_keep_busy(self) -> int:
        """A cluster that adapts grows only with its queue, so it gets work for the workers it may start."""
        workers = self.workers()
        most = getattr(getattr(self._client.cluster, "_adaptive", None), "maximum", 0)
        invited = min(most * max(self._threads, default=1), _MOST_INVITED)
        return 2 * (int(max(workers, invited)) or usable_cores())

    def share(self, parcel: Parcel) -> Any:
        """As a task's result, it travels once and outlives any worker."""
        settings = {**self._executor._kwargs, "pure": False}
        return self._client.submit(unpack, parcel.packed, parcel.name, **settings)

    def submit(self, function: Callable[..., Any], *arguments: Any, **settings: Any) -> Future[Any]:
        """A pure task would answer its retry with the old failure, and Dask would retry a bad answer."""
        return super().submit(function, *arguments, **settings, pure=False, retries=0)


def backend_of(executor: Any) -> Backend:
    """Check a user's `executor`, and wrap it."""
    if not callable(getattr(executor, "submit", None)) or isinstance(executor, type):
        raise InputError(f"executor must be a concurrent.futures.Executor or a Dask client, not {executor!r}")
    if hasattr(executor, "get_executor"):
        executor = executor.get_executor()
    return (DaskBackend if hasattr(getattr(executor, "_client", None), "nthreads") else Backend)(executor)

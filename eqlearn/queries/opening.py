"""Where a job's budget, samples and workers are put together around its game."""

import logging
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from copy import copy
from typing import Any, TypeVar, cast

import numpy as np

from eqlearn.core.arrays import Array, Floats, Seed
from eqlearn.core.checks import generator, positive_number
from eqlearn.core.errors import BadAnswerError, UnexpectedDrawError
from eqlearn.core.progress import Progress, reporting
from eqlearn.games.base import Game, QueriedGame
from eqlearn.games.bayesian import is_bayesian
from eqlearn.queries.memo import MemoSource
from eqlearn.queries.recall import Recall
from eqlearn.queries.records import Calls, Origin
from eqlearn.queries.samples import Samples
from eqlearn.queries.shuffled import ShuffledSource, treats_seats_alike
from eqlearn.queries.source import Budget, PayoffSource
from eqlearn.queries.workers import Workers

_SPOT_CHECKS = 16
_SPOT_CHECK_SHARE = 0.02
_REPEATS = 24
_SPOT_CHECKS_EACH = 4
_Result = TypeVar("_Result")
_NO_KEYS = np.zeros((0, 0), np.uint64)


def plain_source(game: QueriedGame, rng: Seed = 0, budget: Budget | None = None) -> PayoffSource:
    """A source that calls the function here, and keeps nothing once the job is done."""
    return (MemoSource if game.deterministic else PayoffSource)(game, generator(rng), budget)


class QueryJob:
    """One call of a search or of `certify`, with its budget, samples and workers. Errors carry the samples.

    Parameters
    ----------
    question
        A digest of play that the user brings, which may have been fitted to the samples.
    """

    def __init__(
        self,
        game: Game,
        limit: int,
        rng: Seed,
        progress: Progress,
        workers: Workers,
        samples: Samples,
        write_seconds: float,
        question: int = 0,
    ) -> None:
        self.game, self.rng, self.workers, self.samples = game, generator(rng), workers, samples
        self._limit, self._progress, self._question = limit, progress, question
        self._write_seconds = positive_number(write_seconds, "checkpoint_every")
        self._source: PayoffSource | None = None

    @property
    def source(self) -> PayoffSource:
        """Only a game that is `simulated` has one."""
        assert self._source
        return self._source

    @property
    def failures(self) -> int:
        return self.workers.retries.made

    def run(self, work: Callable[["QueryJob"], _Result]) -> _Result:
        """Do `work`, and again as for a noisy simulator if a deterministic one turns out to draw."""
        with ExitStack() as stack:
            report = stack.enter_context(reporting(self._progress, self._limit, "queries", budget=True))
            self.budget = Budget(self._limit, report)
            if not self.game.simulated:
                return work(self)
            stack.enter_context(self.samples.writing(self._write_seconds))
            if self.samples.path is not None:
                stack.enter_context(exiting_on_sigterm())
            given, self.game = self.game, self.game.presuming_no_noise()
            try:
                with carrying(self._open()):
                    _check_version(self.source)
                    if not (given.deterministic and given.roles) or treats_seats_alike(self.source):
                        return work(self)
                drew = None  # Seats matter, so dealing them at random is noise.
            except UnexpectedDrawError as error:
                drew = error
            self.game = copy(given)
            self.game.deterministic = False
            with carrying(self._open()):
                if not given.deterministic:
                    _check_version(self.source)
                elif drew:
                    _confirm_no_noise(self.source, drew)
                return work(self)

    def _open(self) -> PayoffSource:
        game, samples, recall = cast(QueriedGame, self.game), self.samples, None
        game = self.game.moves if is_bayesian(self.game) else game
        origin = Origin.of(game)
        if held := len(samples):  # The same seed would bring back the very noise that guides this job.
            self.rng = np.random.default_rng([*self.rng.integers(2**63, size=2), held])
        if game.version is not None:
            origin = Origin.of(game, _seed_of_version(samples, origin, self.rng))
            self.rng = np.random.default_rng([origin.seed, self._question])
            recall = Recall(samples, origin, self._question)
        kind = MemoSource if game.deterministic else ShuffledSource if game.roles else PayoffSource
        self._source = kind(game, self.rng, self.budget, self.workers, samples, origin, recall)
        return self._source


def _confirm_no_noise(source: PayoffSource, error: UnexpectedDrawError) -> None:
    """Raise `error` if the draw shows. Noise of size 0 is harmless, but rare noise looks the same."""
    if (repeats := min(_SPOT_CHECKS, source.remaining // 4)) < 2:
        raise error
    answers = source.ask(error.profiles[np.arange(repeats) // _SPOT_CHECKS_EACH % len(error.profiles)])
    if source.game.differs(
        answers, answers[np.arange(repeats) // _SPOT_CHECKS_EACH * _SPOT_CHECKS_EACH]
    ).any():
        raise error
    logging.getLogger("eqlearn").warning(
        "the simulator is marked deterministic but draws from rng, so it is treated as noisy"
    )


@contextmanager
def carrying(source: PayoffSource) -> Iterator[None]:
    """Close `source` when the block ends, and give its samples to any error or interrupt."""
    try:
        yield
    except BaseException as error:
        vars(error)["samples"] = source.samples
        source.close(error)
        raise
    source.close(None)


@contextmanager
def exiting_on_sigterm() -> Iterator[None]:
    """Turn SIGTERM into SystemExit, so that there is time to save, unless the program handles it itself."""

    def leave(number: int, frame: Any) -> None:
        raise SystemExit(128 + number)

    ours = threading.current_thread() is threading.main_thread()
    if ours := ours and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, leave)
    try:
        yield
    finally:
        if ours:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _seed_of_version(samples: Samples, origin: Origin, rng: np.random.Generator) -> int:
    seeds = (batch.origin.seed for batch in samples.batches(origin) if batch.origin.version == origin.version)
    return next(filter(None, seeds), int(rng.integers(1, 2**63)))


def _check_version(source: PayoffSource) -> None:
    """Make a few stored calls again, and refuse a repeatable simulator that now answers otherwise."""
    if (recall := source.recall) is None:
        return
    allowed = min(max(_SPOT_CHECK_SHARE * len(recall.payoffs), 1), source.remaining // 4)
    stored = [(calls, index) for calls in recall.calls for index in _spread(len(calls.payoffs))]
    rng = np.random.default_rng(len(recall.payoffs))
    game = source.game
    most_rows = 1 if game.discrete and not game.vectorized else game.batch_size or allowed
    chosen: dict[int, list[Calls]] = {}
    for place in rng.permutation(len(stored)):
        calls, index = stored[place]
        rows = calls.profiles.shape[1]
        if rows <= min(allowed, most_rows) and sum(map(len, chosen.values())) < _SPOT_CHECKS:
            chosen.setdefault(rows, []).append(calls.select(slice(index, index + 1)))
            allowed -= rows
    for parts in chosen.values():
        profiles, payoffs, states, _ = map(np.concatenate, zip(*parts, strict=True))
        again = source.send(profiles, states, _NO_KEYS, False, keep=False)
        for call in np.flatnonzero(source.game.differs(again, payoffs).any(axis=(1, 2))):
            if not is_repeatable(source, profiles[call], states[call], again[call]):
                return
            row = game.differs(again[call], payoffs[call]).any(axis=1).argmax()
            raise BadAnswerError(
                f"the simulator has changed under version {source.game.version!r}: "
                f"{source.game.where(profiles[call, row])}, it paid {payoffs[call, row].tolist()} "
                f"and now pays {again[call, row].tolist()} with the same random numbers; "
                "give the game a new version"
            )


def _spread(count: int) -> Array:
    return np.unique(np.linspace(0, count - 1, min(count, 4 * _SPOT_CHECKS)).astype(np.int64))


def is_repeatable(source: PayoffSource, profiles: Array, state: Array, payoffs: Floats) -> bool:
    """Whether a call keeps giving `payoffs`. One with randomness of its own says nothing of a change."""
    for _ in range(0 if source.game.deterministic else min(_REPEATS, source.remaining // len(profiles))):
        if source.game.differs(
            source.send(profiles[None], state[None], _NO_KEYS, False, False), payoffs
        ).any():
            return False
    return True

"""Where a job's budget, samples and workers are put together around its game."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from copy import copy, deepcopy
from typing import Self, TypeVar, cast

import numpy as np

from eqlearn.core.arrays import Floats, Integers, Seed
from eqlearn.core.checks import generator, positive_number
from eqlearn.core.errors import UnexpectedDrawError
from eqlearn.core.progress import Progress, reporting
from eqlearn.core.signals import exiting_on_signals
from eqlearn.games.base import Game, QueriedGame
from eqlearn.games.bayesian import is_bayesian
from eqlearn.queries.generators import diverted
from eqlearn.queries.memo import MemoSource
from eqlearn.queries.prizes import PrizeSeenError, PrizeWatch
from eqlearn.queries.recall import Recall
from eqlearn.queries.records import Origin
from eqlearn.queries.restricted import RestrictedSource
from eqlearn.queries.samples import Samples
from eqlearn.queries.shuffled import ShuffledSource, treats_seats_alike
from eqlearn.queries.source import Budget, PayoffSource
from eqlearn.queries.spot_choice import MOST_CHECKS
from eqlearn.queries.version_check import check_version
from eqlearn.queries.workers import Workers

_SPOT_CHECKS_EACH = 4
_Result = TypeVar("_Result")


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
                stack.enter_context(exiting_on_signals())
            if (held := len(self.samples)) and not self.game.deterministic:
                stack.enter_context(diverted(self.game, held))
            picks = np.random.default_rng([int(deepcopy(self.rng).integers(2**63)), held])
            given, self.game = self.game, self.game.presuming_no_noise()
            try:
                with carrying(self._open()):
                    check_version(self.source, picks)
                    if not (given.deterministic and given.roles) or treats_seats_alike(self.source):
                        return self._heeding_prizes(work)
                drew = None  # Seats matter, so dealing them at random is noise.
            except UnexpectedDrawError as error:
                drew = error
            self.game = copy(given)
            self.game.deterministic = False
            with carrying(self._open()):
                if drew and given.deterministic:
                    _confirm_no_noise(self.source, drew)
                if drew:
                    check_version(self.source, picks)
                return self._heeding_prizes(work)

    def restricted(self, kept: list[Integers]) -> Self:
        """This job, with its budget, samples and workers, as a search among the `kept` actions sees it."""
        part = copy(self)
        part._source = RestrictedSource(self.source, kept)
        part.game = part._source.game
        return part

    def _heeding_prizes(self, work: Callable[["QueryJob"], _Result], known: Floats | float = 0) -> _Result:
        """Do `work`, and again on a wider scale whenever a game without bounds shows a rare prize."""
        source, game = self.source, self.source.game
        if game.deterministic or np.isfinite(game.ranges).all():
            return work(self)
        source.observers.append(PrizeWatch(np.maximum(source.prizes, known)))
        try:
            return work(self)
        except PrizeSeenError as error:
            source.close(seen := error)
        with carrying(fresh := self._open()):
            fresh.prizes = np.maximum(source.prizes, seen.sizes * seen.is_luck(fresh))
            return self._heeding_prizes(work, np.maximum(known, seen.sizes))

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
    if (repeats := min(MOST_CHECKS, source.remaining // 4)) < 2:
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


def _seed_of_version(samples: Samples, origin: Origin, rng: np.random.Generator) -> int:
    seeds = (batch.origin.seed for batch in samples.batches(origin) if batch.origin.version == origin.version)
    return next(filter(None, seeds), int(rng.integers(1, 2**63)))

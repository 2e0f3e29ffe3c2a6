"""The one way to a user's function. It keeps the budget, and stores every answer."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count, groupby

import numpy as np

from eqlearn.core.arrays import Array, Floats, Integers, even_groups
from eqlearn.core.errors import UnexpectedDrawError
from eqlearn.core.progress import Report
from eqlearn.games.base import QueriedGame
from eqlearn.games.replayable_rng import draw_states
from eqlearn.queries.dispatcher import QueryDispatcher
from eqlearn.queries.draws import keyed_states, splitmix
from eqlearn.queries.recall import Recall
from eqlearn.queries.records import NO_KEYS, NO_STATES, Batch, Calls, Dispute, Origin, ProfileSummary
from eqlearn.queries.samples import Samples
from eqlearn.queries.workers import Workers

_STORE_SECONDS = 0.1
_WORK_PER_STORING = 20
"""Storing looks through a whole batch, so in a huge one it is done more seldom."""
_MOST_UNFILED = 512
_FIRST_ANSWERS = 2**13


class BudgetSpentError(Exception):
    """More queries were asked for than remain. None of them was made."""


class Budget:
    """Counts plays of a game, and shows the count.

    Attributes
    ----------
    note
        What the progress bar shows beside the count.
    """

    def __init__(self, limit: int = 2**62, report: Report = lambda done, note="": None) -> None:
        self.limit, self.spent, self.note, self._report = limit, 0, "", report
        self._retried = self._largest_retry = 0

    @property
    def remaining(self) -> int:
        """What may still be planned. Once a call has failed, room is kept for twice the retries to expect."""
        left = self.limit - self.spent
        if self._retried:
            left -= min(2 * left * self._retried // self.spent, 3 * left // 4) + 3 * self._largest_retry
        return max(left, 0)

    @contextmanager
    def at_most(self, queries: int) -> Iterator[None]:
        """Allow only so many more queries within the block."""
        limit, self.limit = self.limit, min(self.limit, self.spent + queries)
        try:
            yield
        finally:
            self.limit = limit

    def count_retry(self, queries: int) -> None:
        """A retry is never refused: a batch that lacked its failed calls would be biased."""
        self.spent, self._retried = self.spent + queries, self._retried + queries
        self._largest_retry = max(self._largest_retry, queries)

    def charge(self, queries: int) -> None:
        """Count queries before they are made."""
        if self.spent - self._retried + queries > self.limit:  # Retries do not undo a plan that is under way.
            raise BudgetSpentError(f"{queries:,} queries were asked for, but only {self.remaining:,} remain")
        self.spent += queries

    def report(self, pending: int = 0) -> None:
        """Show the count, less the queries that are charged and not yet answered."""
        self._report(self.spent - pending, self.note)


class PayoffSource:
    """Answers queries from the store if the game's version allows, and otherwise from its function.

    Every call gets its random state from `rng` or from its key, so a seed settles the whole job.

    Attributes
    ----------
    used
        The answers given so far, new or stored. Plans follow this and not the budget, so that the same
        question takes the same way again.
    observers
        Each is called with the profiles [row, column] and payoffs [row, player] of all answers given.
    prizes
        For each player of a game without bounds, the size of the rare jumps that bounds must allow for.
    """

    def __init__(
        self,
        game: QueriedGame,
        rng: np.random.Generator,
        budget: Budget | None = None,
        workers: Workers | None = None,
        samples: Samples | None = None,
        origin: Origin | None = None,
        recall: Recall | None = None,
    ) -> None:
        self.game, self.rng, self.budget = game, rng, budget or Budget()
        self.samples, self.origin, self.recall = samples, origin or Origin.of(game), recall
        self.dispatcher = QueryDispatcher(game, workers or Workers(), self.budget.count_retry)
        if samples is not None:
            self.dispatcher.tick = samples.write_if_due
        self.used, self.prizes = 0, np.zeros(game.players)
        self._first_answers: list[tuple[Array, Floats]] = []
        self._guidance = samples.guidance(self.origin) if samples is not None else lambda: None
        self.observers: list[Callable[[Array, Floats], None]] = []
        self._compact = np.min_scalar_type(max(game.sizes)) if game.discrete else np.dtype(np.float64)
        self._open: dict[int, tuple[Calls, bool]] = {}
        self._recalled: deque[tuple[int, Array, Floats]] = deque()
        self._is_plain = recall is None and type(self) is PayoffSource
        self._unfiled: list[tuple[Array, Floats]] = []
        self._file_at = 0.0
        self._recalled_numbers = count(-1, -1)

    @property
    def remaining(self) -> int:
        return self.budget.remaining

    def guidance(self) -> ProfileSummary | None:
        """What was stored before this job, less the answers that it will be given when it asks for them."""
        summary = self._guidance()
        return summary if summary and self.game.allows(summary.means) else None  # Else the scale has changed.

    def first_payoffs(self) -> Floats:
        """[row, player]: the first few thousand answers."""
        return np.vstack([np.zeros((0, self.game.players)), *(payoffs for _, payoffs in self._first_answers)])

    def observe(self, observer: Callable[[Array, Floats], None]) -> None:
        """Add an observer, and first show it the answers given so far, if there are few."""
        for profiles, payoffs in self._first_answers:
            observer(profiles, payoffs)
        self.observers.append(observer)

    def ask(self, profiles: Array) -> Floats:
        """Independent answers [row, player] at `profiles[row]`."""
        if self.recall is None:
            return self._given(profiles, self._send_apart(profiles, None))
        keys = self.recall.next_keys(profiles)
        payoffs = self.recall.look_up(keys)
        if (new := np.isnan(payoffs[:, 0])).any():
            payoffs[new] = self._send_apart(profiles[new], keys[new])
        return self._given(profiles, payoffs)

    def ask_in_common(self, calls: Array, draws: Integers) -> Floats:
        """The payoffs at `calls[call, row]`. Calls with the same number in `draws` share random numbers."""
        return self.ask_from_states(calls, draw_states(self.rng, draws.max() + 1)[draws], whole=True)

    def ask_from_states(
        self, calls: Array, states: Array, apart: bool = False, whole: bool = False
    ) -> Floats:
        """The same, given each call's random state.

        `apart` says that no two calls ever share one, and `whole` that no other request uses any of them.
        """
        independent = apart and (calls.shape[1] == 1 or self.game.batch_size is not None)
        if self.recall is None:
            return self._given(calls, self.send(calls, states, NO_KEYS, independent))
        if independent:
            return self.ask(calls.reshape(-1, calls.shape[2])).reshape(*calls.shape[:2], -1)
        if (whole or apart) and calls.shape[1] > 1:
            draws = np.unique(states[:, 0], return_inverse=True)[1]
            return self._given(calls, self._compare(self.recall, calls, draws))
        keys = self.recall.shared_keys(calls, states)
        payoffs = self.recall.look_up(keys)
        if (new := np.isnan(payoffs[..., 0]).any(axis=1)).any():
            payoffs[new] = self.send(calls[new], states[new], keys[new], False)
        return self._given(calls, payoffs)

    def ask_one(self, profiles: Array, state: Array) -> Floats:
        """`ask_from_states` for one call with a state of its own. Play without delay comes here every round.

        Such answers are stored, and shown to observers, a few hundred at a time.
        """
        if not self._is_plain or not self.dispatcher.direct:
            return self.ask_from_states(profiles[None], state[None], apart=True)[0]  # type: ignore[no-any-return]
        self.budget.charge(len(profiles))
        payoffs = self.game.answer_call(profiles, state)
        self.used += len(profiles)
        self._unfiled.append((profiles, payoffs))
        if not self.game.allows(payoffs):
            self.game.check_bounds(profiles, payoffs)
        if len(self._unfiled) >= _MOST_UNFILED or time.monotonic() > self._file_at:
            self.file_answers()
        return payoffs

    def file_answers(self) -> None:
        """Catch up on what `ask_one` has put off."""
        unfiled, self._unfiled, self._file_at = self._unfiled, [], time.monotonic() + _STORE_SECONDS
        for rows, answers in groupby(unfiled, lambda answer: len(answer[0])):
            calls = Calls(*map(np.array, zip(*answers, strict=True)), NO_STATES, NO_KEYS)  # type: ignore[call-arg]
            if (calls := calls.select(np.flatnonzero(np.isfinite(calls.payoffs).all(axis=(1, 2))))).queries:
                self._store(calls, rows == 1)
                self._shown(calls.profiles, calls.payoffs)

    def submit(self, profiles: Array, state: Array) -> int:
        """Start one call with a state of its own, and return the number under which `take` gives it."""
        keys, states, independent = NO_KEYS, state[None], len(profiles) == 1
        if self.recall:
            keys = self.recall.shared_keys(profiles[None], states)
            if independent:
                keys = self.recall.next_keys(profiles)[None]
                states = keyed_states(keys[0])
            if not np.isnan(stored := self.recall.look_up(keys[0])).any():
                self._recalled.append((number := next(self._recalled_numbers), profiles, stored))
                return number
        self.budget.charge(len(profiles))
        number = self.dispatcher.submit(profiles, states[0])
        self._open[number] = Calls(profiles[None], np.zeros(0), states, keys), independent
        return number

    def take(self) -> tuple[int, Floats]:
        """The next submitted call to be answered: its number and its payoffs."""
        if self._recalled:
            number, profiles, payoffs = self._recalled.popleft()
        else:
            number, payoffs = self.dispatcher.take()
            profiles = self._land(number, payoffs)
            self.dispatcher.tick()
        return number, self._given(profiles, payoffs)

    def ask_in_turn(
        self, call: Callable[[slice], Floats], profiles: Array, rng: np.random.Generator
    ) -> Floats:
        """The values [row, value] of `call(rows)`, which draws from the round loop's running generator."""
        keeps = self.samples is not None or bool(self.observers)
        if self.dispatcher.direct and not keeps:
            self.budget.charge(len(profiles))
            return call(slice(None))  # No row would be kept or repeated on its own.
        size, values = len(profiles) if self.game.vectorized else 1, []
        for first in range(0, len(profiles), size):
            asked = profiles[rows := slice(first, first + size)]
            self.budget.charge(size)
            values.append(self.dispatcher.ask_in_turn(partial(call, rows), asked, rng).reshape(size, -1))
            if keeps:
                payoffs = self._given(asked, values[-1] * self.game.signs)
                self._store(Calls(asked[None], payoffs[None], NO_STATES, NO_KEYS), False)
        return np.concatenate(values)

    def send(self, calls: Array, states: Array, keys: Array, independent: bool, keep: bool = True) -> Floats:
        """Make these calls, in any order or all at once. Whatever happens, those that land are stored."""
        total, rows = calls.shape[:2]
        self.budget.charge(total * rows)
        payoffs = np.empty((total, rows, self.game.players))
        payoffs.fill(np.nan)
        asked, unstored, due = Calls(calls, payoffs, states, keys), None, time.monotonic() + _STORE_SECONDS

        def store_landed() -> None:
            nonlocal unstored
            unstored = np.ones(total, bool) if unstored is None else unstored
            if (landed := unstored & np.isfinite(payoffs).all(axis=(1, 2))).any():
                unstored &= ~landed
                if keep:
                    self._store(asked.select(landed), independent)

        def progress(done: int) -> None:
            nonlocal due
            if (now := time.monotonic()) > due:
                store_landed()
                self.game.check_bounds(calls[~unstored], payoffs[~unstored])  # type: ignore[operator]
                due = now + max(_STORE_SECONDS, _WORK_PER_STORING * (time.monotonic() - now))
            self.budget.report((total - done) * rows)

        try:
            self.dispatcher.gather(np.ascontiguousarray(calls), states, payoffs, progress)
            self.game.check_bounds(calls, payoffs)
        except BaseException as error:
            try:
                self.close(error)
            finally:
                store_landed()
                if isinstance(error, UnexpectedDrawError) and not self.dispatcher.pool:
                    self.budget.spent -= (int(np.isnan(payoffs[:, 0, 0]).sum()) - 1) * rows  # Never made.
            raise
        if unstored is not None:
            store_landed()
        elif keep:
            self._store(asked, independent)
        self.budget.report()
        return payoffs

    def ask_again(self, calls: Array, states: Array) -> Floats:
        """Repeat calls that were made before. Their answers are no new evidence, so they are not stored."""
        return self.send(calls, states, NO_KEYS, independent=False, keep=False)

    def dispute(self, calls: Iterable[Calls]) -> None:
        """Have later jobs under this version repeat these calls first, as their answers did not hold."""
        if self.recall and self.samples is not None:
            for call in calls:
                self.samples.note(Dispute(self.origin, False, call._replace(keys=NO_KEYS)))

    def spot_check(self) -> None:
        """Test what the game claims of its function, if it claims anything."""

    def close(self, error: BaseException | None) -> None:
        """Give up what is in flight. After an error, calls that are being worked on are waited for."""
        self.file_answers()
        for number, payoffs in self.dispatcher.drain(wait=isinstance(error, Exception)):
            self._land(number, payoffs, checked=False)

    def _land(self, number: int, payoffs: Floats, checked: bool = True) -> Array:
        asked, independent = self._open.pop(number)
        if math.isfinite(payoffs.sum()):
            self._store(asked._replace(payoffs=payoffs[None]), independent)
        if checked:
            self.game.check_bounds(asked.profiles[0], payoffs)
        return asked.profiles[0]  # type: ignore[no-any-return]

    def _compare(self, recall: Recall, calls: Array, draws: Integers) -> Floats:
        """Large calls in common. A state serves one set of calls only, or another would replay its noise.

        Rows that draw noise of their own are recalled one by one, and only the others are asked for.
        """
        by_row = self.game.batch_size is not None
        comparisons, keys = recall.next_comparison_keys(calls, draws, by_row)
        payoffs = recall.look_up(keys)
        missing, lacking = np.isnan(payoffs[..., 0]), np.zeros((len(comparisons), calls.shape[1]), bool)
        np.logical_or.at(lacking, draws, missing)
        lineups = splitmix(comparisons, lacking.cumsum(axis=1, dtype=np.uint64)) * lacking
        states = keyed_states(lineups.sum(axis=1))
        sizes = lacking.sum(axis=1)[draws] * missing.any(axis=1)
        for size in np.unique(sizes[sizes > 0]):
            chosen = np.flatnonzero(sizes == size)
            at = chosen[:, None], lacking[draws[chosen]].nonzero()[1].reshape(-1, size)
            answers = self.send(calls[at], states[draws[chosen]], keys[at], False)
            payoffs[at] = np.where(missing[at][..., None], answers, payoffs[at])
        return payoffs

    def _send_apart(self, profiles: Array, keys: Array | None) -> Floats:
        """In calls as large as the game allows, and of nearly equal size."""
        most, answers = self.game.rows_per_call, [np.zeros((0, self.game.players))]
        groups = even_groups(profiles, most)
        named = [NO_KEYS] * len(groups) if keys is None else even_groups(keys, most)
        for calls, call_keys in zip(groups, named, strict=True):
            states = draw_states(self.rng, len(calls)) if keys is None else keyed_states(call_keys[:, 0])
            answers.append(self.send(calls, states, call_keys, True).reshape(-1, self.game.players))
        return np.concatenate(answers)

    def _store(self, calls: Calls, independent: bool) -> None:
        if self.samples is not None:
            profiles, payoffs, states, keys = calls
            kept = Calls(
                profiles.astype(self._compact), payoffs.copy(), states if len(keys) else NO_STATES, keys
            )
            self.samples.add(Batch(self.origin, independent, kept))

    def _given(self, profiles: Array, payoffs: Floats) -> Floats:
        self.used += payoffs.size // self.game.players
        if self.recall:  # Stored answers may be from a game with wider bounds.
            self.game.check_bounds(profiles, payoffs)
        return self._shown(profiles, payoffs)

    def _shown(self, profiles: Array, payoffs: Floats) -> Floats:
        if self.observers or self.used <= _FIRST_ANSWERS:
            answers = profiles.reshape(-1, profiles.shape[-1]), payoffs.reshape(-1, self.game.players)
            if self.used <= _FIRST_ANSWERS:
                self._first_answers.append(answers)
            for observer in self.observers:
                observer(*answers)
        return payoffs

"""A run in progress, which can be played on and looked at."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from eqlearn.core.arrays import Floats, Integers, Seed
from eqlearn.core.checks import generator, whole_number
from eqlearn.core.errors import InputError
from eqlearn.core.limits import MAX_ROUNDS
from eqlearn.core.resources import usable_cores
from eqlearn.engine.agenda import Agenda
from eqlearn.engine.block import Block
from eqlearn.engine.checkpoints.state import State, capture, restore
from eqlearn.engine.footprint import check_fits, check_fits_apart
from eqlearn.engine.game_kernels import kernels_for
from eqlearn.engine.gpu import GpuBlock, has_joint_table, on_gpu
from eqlearn.engine.run import Feedback
from eqlearn.engine.tallies.base import Totals
from eqlearn.feedback.composite import check_memory
from eqlearn.games.base import Game, require_game
from eqlearn.jit.marks import MAX_LANES
from eqlearn.jit.streams import draw_seeds
from eqlearn.queries.source import PayoffSource
from eqlearn.queries.workers import Workers

MAX_REPLICAS = 2**20

_LANES = 128
_CHUNK_ROUNDS = 2**15
_CHUNK_ACTIONS = 2**24
_POLL_SECONDS = 0.05


class Match:
    """All replicas of a game, played up to some round. The arguments are those of `simulate`.

    How replicas fall into blocks depends on their number alone, so threads never change a result.

    Attributes
    ----------
    at_rest
        Called whenever all blocks have stopped at the same round, so that a snapshot can be taken.
    """

    rests = True
    """Whether it ever has no query open, which a snapshot needs."""
    stored = ("played", "total_weight", "agenda", "kernels")

    def __init__(
        self,
        game: Game,
        horizon: int,
        learners: Any = None,
        delays: Any = 1,
        replicas: int = 1,
        rng: Seed = None,
        workers: int | None = None,
        mixed: bool = False,
        weights: Callable[[Any], Any] | None = None,
        share: slice = slice(None),
        device: str = "cpu",
        source: PayoffSource | None = None,
        apart: bool = False,
        callers: Workers | None = None,
    ) -> None:
        """`share` picks the blocks that are played here, if others are played elsewhere.

        With a `source`, every call of a simulator passes through it, compiled or not. `callers` say
        how often other functions of the game are tried.
        With `apart`, each replica is a block, and so has a record of play of its own.
        """
        require_game(game)
        self.horizon = whole_number(horizon, "rounds", most=MAX_ROUNDS)
        self.replicas = whole_number(replicas, "replicas", most=MAX_REPLICAS)
        self.workers = usable_cores() if workers is None else whole_number(workers, "workers")
        if not np.isfinite(game.ranges).all():
            raise InputError("learners need the range of their payoffs: to play this game, give it bounds")
        self.kernels = kernels_for(game)
        gpu = on_gpu(device, self.kernels)
        self.kernels.workers = callers or Workers()
        if source:
            self.kernels.source, self.kernels.calls_python = source, True
        self.kernels.check_horizon(self.horizon)
        held_replicas = 1 if gpu and has_joint_table(self.kernels) else self.replicas
        actions_per_round = held_replicas * int(self.kernels.column_offsets[-1])
        self.chunk = min(max(_CHUNK_ACTIONS // actions_per_round, 16), _CHUNK_ROUNDS, self.horizon)
        random = generator(rng)
        self.agenda = self._agenda(learners, delays, weights, random)
        check_memory([cohort.role.delays.delay for cohort in self.agenda.cohorts], self.replicas)
        count = 1 if gpu else -(-self.replicas // (MAX_LANES if self.kernels.calls_python else _LANES))
        if apart:
            check_fits_apart(self.kernels, self.horizon, count := self.replicas)
        if share == slice(None):
            check_fits(self.kernels, self.agenda, self.replicas, count, mixed)
        seeds = draw_seeds(random, self.replicas, game.players + 1)
        self.blocks = [
            (GpuBlock if gpu else Block)(self.kernels, self.agenda, block_seeds, mixed, count)
            for block_seeds in np.array_split(seeds, count)[share]
        ]
        self.played = 0
        self.total_weight = 0.0
        self.at_rest: Callable[[], None] = lambda: None
        self._pool = ThreadPoolExecutor(self.workers)

    def _agenda(self, learners: Any, delays: Any, weights: Any, rng: np.random.Generator) -> Agenda:
        return Agenda(self.kernels.game, self.horizon, learners, delays, weights, self.chunk, rng)

    def play_until(self, last_round: int, report: Callable[[int], None] = lambda played: None) -> None:
        """Play on, calling `report` with the number of rounds played several times a second."""
        agenda = self.agenda
        while self.played < last_round:
            if self.played == agenda.prepared:
                agenda.prepare_chunk()
            for block in self.blocks:
                block.refit()
            start = self.played % agenda.chunk
            stop = start + min(last_round, agenda.prepared) - self.played
            threaded = min(self.workers, len(self.blocks)) > 1 and self.blocks[0].compiled
            play = self._play_on_threads if threaded else self._play_in_turn
            play(start, stop, int(agenda.shortest_delays[start:stop].min()), report)
            self.total_weight += float(agenda.weights[start:stop].sum())
            self.played += stop - start
            self.at_rest()
            report(self.played)
        for block in self.blocks:
            block.fetch_tally()

    def _play_in_turn(
        self, start: int, stop: int, shortest_delay: int, report: Callable[[int], None]
    ) -> None:
        for finished, block in enumerate(self.blocks):
            for done in block.play(start, stop, shortest_delay):
                report(self.played + (finished * (stop - start) + done) // len(self.blocks))

    def _play_on_threads(
        self, start: int, stop: int, shortest_delay: int, report: Callable[[int], None]
    ) -> None:
        done, abandoned = [0] * len(self.blocks), threading.Event()

        def play(index: int) -> None:
            for done[index] in self.blocks[index].play(start, stop, shortest_delay):  # noqa: B020
                if abandoned.is_set():
                    return

        futures = [self._pool.submit(play, index) for index in range(len(self.blocks))]
        try:
            while wait(futures, _POLL_SECONDS).not_done:
                report(self.played + sum(done) // len(done))
        finally:
            abandoned.set()
            for future in futures:
                future.cancel()
        for future in futures:
            future.result()

    def state(self, share: slice = slice(None)) -> State:
        """Copy the state of a match at rest, with this share of its blocks."""
        for block in self.blocks[share]:
            block.fetch_all()
        return {"chunk": self.chunk, **capture(self), "blocks": capture(self.blocks[share])}

    def set_state(self, state: State, share: slice = slice(None)) -> None:
        """Take over a `state`. The match must not have played in this process."""
        if state["chunk"] != self.chunk:
            raise InputError(f"it was played in chunks of {state['chunk']:,} rounds, not {self.chunk:,}")
        restore(self, state)
        restore(self.blocks[share], state["blocks"], "state/blocks")

    def totals(self) -> Totals:
        """The sums of every replica so far."""
        return Totals.combine([block.tally.totals() for block in self.blocks], _side_by_side)

    def distribution(self, blocks: Sequence[Block] = ()) -> Any:
        """The weighted record of play so far, averaged over all replicas, or over those of these blocks."""
        first, *others = (block.tally.joint for block in blocks or self.blocks)
        points, weights = first.pooled(others)
        return self.kernels.distribution(points, weights / weights.sum())

    def outstanding(self) -> list[int]:
        """How many of each player's samples were on their way when the latest round was played."""
        agenda = self.agenda
        index = (self.played - 1) % agenda.chunk
        return [int(cohort.outstanding[index]) for cohort in agenda.cohorts]

    def iterates(self) -> list[Floats]:
        """Each player's mixed strategy or central point in the latest round, in the first replica."""
        return [player.strategy()[:, 0].copy() for player in self.blocks[0].players]

    def observed_delays(self) -> Integers | None:
        """The delay of each round so far, if delays are whatever occurs."""
        return None

    def feedback(self) -> Feedback:
        """What became of each player's samples. Call it at the horizon."""
        cohorts = self.agenda.cohorts
        delivered = np.array([cohort.scheduler.delivered for cohort in cohorts])
        discarded = np.array([cohort.discarded for cohort in cohorts])
        total_delay = np.array([self.played + cohort.scheduler.waited for cohort in cohorts])
        return Feedback(delivered - discarded, self.played - delivered, discarded, total_delay)


def _side_by_side(parts: Sequence[Floats]) -> Floats:
    """In C order, as a saved array is: the layout sets the order of later sums, and so their rounding."""
    return np.ascontiguousarray(np.concatenate(parts, axis=-1))

"""A match whose blocks of replicas are played by the workers of a pool."""

import time
from collections.abc import Callable
from copy import deepcopy
from itertools import pairwise
from typing import Any

import numpy as np

from eqlearn.engine.match import Match
from eqlearn.engine.state import set_state, state_of
from eqlearn.jobs.pool import Pool
from eqlearn.jobs.snapshot import Snapshot

_STAGE_SECONDS = 5.0


def _play_stage(arguments: dict[str, Any], share: slice, before: Snapshot, last_round: int) -> Snapshot:
    match = Match(**{**arguments, "rng": deepcopy(arguments["rng"]), "workers": 1}, share=share)
    set_state(match, before)
    match.play_until(last_round)
    return state_of(match)


class Spread(Match):
    """Ships the state out and back for each stage of a few seconds, so a lost worker costs one stage.

    Stages end only where one machine would stop too, which keeps every sum the same to the last bit.
    """

    def __init__(self, pool: Pool, **arguments: Any) -> None:
        untouched = {**arguments, "rng": deepcopy(arguments["rng"])}
        super().__init__(**arguments)
        ends = np.linspace(0, len(self.blocks), min(pool.in_flight, len(self.blocks)) + 1).astype(int)
        self._shares = [slice(*own) for own in pairwise(ends.tolist())]
        self._workers, self._chunks, self._stages = pool, 1, 0
        pool.assign(_play_stage, untouched, lambda share, before, last: f"play up to round {last:,}")

    def play_until(self, last_round: int, report: Callable[[int], None] = lambda played: None) -> None:
        while self.played < last_round:
            began, before = time.monotonic(), self.played
            stop = min(last_round, (before // self.chunk + self._chunks) * self.chunk)
            tasks = {self._stages + index: share for index, share in enumerate(self._shares)}
            self._stages += len(tasks)
            for number, share in tasks.items():
                self._workers.start(number, share, state_of(self, share=share), stop)
            after = dict(self._workers.take(lambda: report(self.played)) for _ in tasks)
            for number, share in reversed(tasks.items()):  # The first block keeps what all have in common.
                set_state(self, after[number], share=share)
            pace = (stop - before) / self.chunk / (time.monotonic() - began)
            self._chunks = max(int(pace * _STAGE_SECONDS), 1)
            self.at_rest()
            report(self.played)

"""A match whose blocks of replicas are played by the workers of a pool."""

import time
from collections.abc import Callable
from copy import deepcopy
from itertools import count, pairwise
from typing import Any

import numpy as np

from eqlearn.engine.checkpoints.state import State
from eqlearn.engine.match import Match
from eqlearn.queries.workers import WorkerPool

_STAGE_SECONDS = 5.0
_LOCAL_SECONDS = 1.0


class _Stage:
    """Some blocks and their state. Not a tuple, which Dask would search item by item."""

    def __init__(self, share: slice, state: State, last_round: int) -> None:
        self.share, self.state, self.last_round = share, state, last_round


def _play_stage(arguments: dict[str, Any], stage: _Stage) -> _Stage:
    match = Match(**{**arguments, "rng": deepcopy(arguments["rng"]), "workers": 1}, share=stage.share)
    match.set_state(stage.state)
    match.play_until(stage.last_round)
    return _Stage(stage.share, match.state(), stage.last_round)


class ClusterMatch(Match):
    """Ships the state out and back for each stage of a few seconds, so a lost worker costs one stage.

    Stages end only where one machine would stop too, which keeps every sum the same to the last bit.
    The first are too short to be worth the journey, and are played here.
    """

    def __init__(self, pool: WorkerPool, **arguments: Any) -> None:
        self._arguments = {**arguments, "rng": deepcopy(arguments["rng"])}
        super().__init__(**arguments)
        self._workers, self._chunks, self._numbers = pool, 1, count()
        self._local_until = time.monotonic() + _LOCAL_SECONDS
        pool.assign(_play_stage, self._arguments, lambda stage: f"play up to round {stage.last_round:,}")

    def play_until(self, last_round: int, report: Callable[[int], None] = lambda played: None) -> None:
        while self.played < last_round:
            began, before = time.monotonic(), self.played
            stop = min(last_round, (before // self.chunk + self._chunks) * self.chunk)
            if began < self._local_until and 4 * stop < self.horizon:
                stages = [_play_stage(self._arguments, _Stage(slice(0, None), self.state(), stop))]
            else:
                for share in (shares := self._shares()):
                    self._workers.start(next(self._numbers), _Stage(share, self.state(share), stop))
                stages = [self._workers.take(lambda: report(self.played))[1] for _ in shares]
            # The first block goes last, as it keeps what all have in common.
            for stage in sorted(stages, key=lambda stage: -stage.share.start):
                self.set_state(stage.state, stage.share)
            pace = (stop - before) / self.chunk / max(time.monotonic() - began, 1e-3)
            self._chunks = max(int(pace * _STAGE_SECONDS), 1)
            self.at_rest()
            report(self.played)

    def _shares(self) -> list[slice]:
        """The blocks of each worker that there is now."""
        parts = min(self._workers.in_flight, self._workers.workers, len(self.blocks))
        ends = np.linspace(0, len(self.blocks), parts + 1).astype(int)
        return [slice(*pair) for pair in pairwise(ends.tolist())]

"""From the sums that tallies keep to the curves that users read."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, SupportsFloat

import numpy as np

from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.blas import one_blas_thread
from eqlearn.core.errors import InputError
from eqlearn.core.memory import require_memory
from eqlearn.engine.game_kernels.base import GameKernels
from eqlearn.engine.match import Match
from eqlearn.engine.run import ByReplica, Curve, History
from eqlearn.engine.tallies.base import PLAIN, WEIGHTED, Totals

Tracked = Mapping[str, Callable[[Any, Any], SupportsFloat]]

_MARKS_PER_DECADE = 5
_HELD_ENTRIES = 2**15
_COPIES = 3
"""Of the replicas' histories: the recorder's, a snapshot's and the result's."""


def log_spaced(horizon: int) -> Integers:
    """The rounds at which a history is taken: from round 1, and always the last."""
    marks = np.round(10 ** np.arange(0, np.log10(horizon), 1 / _MARKS_PER_DECADE)).astype(np.int64)
    return np.array(sorted({*marks.tolist(), horizon}))


class HistoryRecorder:
    """Looks at a match from time to time. Looks are summarised together, which is quicker."""

    stored = ()
    grown: tuple[str, ...] = ("rounds", "outstanding", "iterates", "held", "summaries", "tracked")

    def __init__(self, match: Match, track: Tracked, iterates: bool = False) -> None:
        if not isinstance(track, Mapping) or not all(map(callable, track.values())):
            raise InputError("track must map names to functions of (game, distribution)")
        self._match, self._track = match, track
        self.rounds: list[int] = []
        self.outstanding: list[list[int]] = []
        self.iterates: list[list[Floats]] | None = [] if iterates else None
        self.held: list[dict[str, Any]] = []
        self.summaries: dict[str, list[Floats]] = {}
        self.tracked: dict[str, list[float]] = {name: [] for name in track}

    def look(self) -> None:
        match = self._match
        with one_blas_thread():
            totals = match.totals()
        self.rounds.append(match.played)
        self.outstanding.append(match.outstanding())
        if self.iterates is not None:
            self.iterates.append(match.iterates())
        self.held.append({"totals": totals._asdict(), "mass": np.array([match.played, match.total_weight])})
        if len(self.held) * totals.means.size > _HELD_ENTRIES:
            self._summarise()
        if self._track:
            distribution = match.distribution()
            for name, function in self._track.items():
                self.tracked[name].append(float(function(match.kernels.game, distribution)))

    def history(self) -> History:
        if self.held:
            self._summarise()
        found = {name: np.concatenate(parts, axis=1) for name, parts in self.summaries.items()}
        curves = {name: Curve(*columns) for name, columns in found.items() if len(columns) > 1}
        return History(
            rounds=np.array(self.rounds),
            cce_gap=curves.get("cce_gap"),
            pooled_gap=found["pooled_gap"][0] if "pooled_gap" in found else None,
            nash_gap=curves.get("nash_gap"),
            regret=curves.get("regret"),
            discounted_regret=curves.get("discounted_regret"),
            payoffs=curves["payoffs"],
            strategies=np.split(found["strategies"][0], self._match.kernels.mean_offsets[1:-1], axis=1),
            tracked={name: np.array(values) for name, values in self.tracked.items()},
            outstanding=np.array(self.outstanding),
            iterates=[np.array(path) for path in zip(*self.iterates, strict=True)] if self.iterates else None,
        )

    def by_replica(self) -> ByReplica:
        """Each replica's own numbers, in the round that the match has reached."""
        return self._replica_record(self._replica_numbers(), {})

    @one_blas_thread()
    def _replica_numbers(self) -> dict[str, Floats]:
        match = self._match
        totals = Totals.combine([match.totals()], np.stack)
        mass = np.array([[match.played, match.total_weight]])[:, :, None, None]
        numbers = _numbers(match.kernels, totals, mass)
        return {name: np.ascontiguousarray(values[0].T) for name, values in numbers.items()}

    def _replica_record(self, numbers: dict[str, Floats], tracked: dict[str, Floats]) -> ByReplica:
        strategies = np.split(numbers.pop("strategies"), self._match.kernels.mean_offsets[1:-1], axis=-1)
        return ByReplica(strategies, tracked=tracked, **numbers)

    @one_blas_thread()
    def _summarise(self) -> None:
        """Arrays here have the look as their first axis."""
        kernels = self._match.kernels
        looks, masses = [Totals(**look["totals"]) for look in self.held], [look["mass"] for look in self.held]
        self.held = []
        totals = Totals.combine(looks, np.stack)
        pooled = Totals.combine([totals], lambda only: only[0].mean(axis=-1, keepdims=True))
        mass = np.array(masses)[:, :, None, None]
        weight = mass[:, WEIGHTED]

        self._add("strategies", (pooled.means[:, WEIGHTED] / weight)[None, :, :, 0])
        for name, by_replica in _numbers(kernels, totals, mass).items():
            if name != "strategies":
                self._add_spread(name, by_replica)
        if (regrets := kernels.regrets(pooled, mass)) is not None:
            self._add("pooled_gap", _largest(regrets[:, WEIGHTED] / weight * kernels.game.ranges[:, None]).T)

    def _add(self, name: str, summary: Floats) -> None:
        self.summaries.setdefault(name, []).append(summary)

    def _add_spread(self, name: str, by_replica: Floats) -> None:
        scale = np.abs(by_replica).max() or 1.0  # Squares of huge payoffs would overflow.
        std = (by_replica / scale).std(axis=-1) * scale
        self._add(name, np.array([by_replica.mean(-1), std, by_replica.min(-1), by_replica.max(-1)]))


class ReplicaRecorder(HistoryRecorder):
    """Also keeps each replica's numbers at every look. To track them, a match must play replicas apart."""

    grown = (*HistoryRecorder.grown, "replica_numbers", "replica_tracked")

    def __init__(self, match: Match, track: Tracked, iterates: bool = False) -> None:
        super().__init__(match, track, iterates)
        numbers = int(match.kernels.mean_offsets[-1]) + 3 * match.kernels.game.players + 2 + len(track)
        check_replica_history_fits(match.horizon, match.replicas, numbers)
        self.replica_numbers: dict[str, list[Floats]] = {}
        self.replica_tracked: dict[str, list[Floats]] = {name: [] for name in track}

    def look(self) -> None:
        super().look()
        for name, values in self._replica_numbers().items():
            self.replica_numbers.setdefault(name, []).append(values)
        if self._track:
            game, functions = self._match.kernels.game, self._track.values()
            records = (self._match.distribution([block]) for block in self._match.blocks)
            rows = np.array([[float(function(game, record)) for function in functions] for record in records])
            for name, values in zip(self._track, rows.T, strict=True):
                self.replica_tracked[name].append(values)

    def history(self) -> History:
        numbers, tracked = (
            {name: np.array(path) for name, path in paths.items()}
            for paths in (self.replica_numbers, self.replica_tracked)
        )
        return replace(super().history(), by_replica=self._replica_record(numbers, tracked))

    def by_replica(self) -> ByReplica:
        numbers, tracked = (
            {name: path[-1] for name, path in paths.items()}
            for paths in (self.replica_numbers, self.replica_tracked)
        )
        return self._replica_record(numbers, tracked)


def check_replica_history_fits(horizon: int, replicas: int, numbers: int) -> None:
    """Refuse to keep this many `numbers` for each replica at every look, if they cannot fit."""
    needed = _COPIES * 8 * len(log_spaced(horizon)) * replicas * numbers
    advice = "use fewer replicas, or leave out by_replica=True: run.by_replica still has their final numbers"
    require_memory(needed, f"the histories of {replicas:,} replicas", advice)


def _numbers(kernels: GameKernels, totals: Totals, mass: Floats) -> dict[str, Floats]:
    """The fields of `ByReplica` that the game reveals, in its units, as [look, ..., replica]."""
    game, totals = kernels.game, totals._replace(deviations=kernels.deviations(totals))
    weight, ranges = mass[:, WEIGHTED], game.ranges[:, None]
    numbers = {
        "strategies": totals.means[:, WEIGHTED] / weight,
        "payoffs": game.bounds[:, 1:] - totals.losses[:, WEIGHTED] / weight * ranges,
    }
    if (gains := kernels.nash_gains(totals, mass)) is not None:
        numbers["nash_gap"] = _largest(gains * ranges)
    if (regrets := kernels.regrets(totals, mass)) is not None:
        discounted = regrets[:, WEIGHTED] / weight * ranges
        numbers.update(
            regret=regrets[:, PLAIN] * ranges, discounted_regret=discounted, cce_gap=_largest(discounted)
        )
    return numbers


def _largest(gains: Floats) -> Floats:
    return gains.max(axis=-2, initial=0)  # type: ignore[no-any-return]

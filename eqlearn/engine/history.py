"""From the sums that tallies keep to the curves that users read."""

from collections.abc import Callable, Mapping
from typing import Any, SupportsFloat

import numpy as np

from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.blas import one_blas_thread
from eqlearn.core.errors import InputError
from eqlearn.engine.match import Match
from eqlearn.engine.run import Curve, History
from eqlearn.engine.tallies.base import PLAIN, WEIGHTED, Totals

Tracked = Mapping[str, Callable[[Any, Any], SupportsFloat]]

_MARKS_PER_DECADE = 5
_HELD_ENTRIES = 2**15


def log_spaced(horizon: int) -> Integers:
    """The rounds at which a history is taken: from round 1, and always the last."""
    marks = np.round(10 ** np.arange(0, np.log10(horizon), 1 / _MARKS_PER_DECADE)).astype(np.int64)
    return np.array(sorted({*marks.tolist(), horizon}))


class HistoryRecorder:
    """Looks at a match from time to time. Looks are summarised together, which is quicker."""

    stored = ()
    grown = ("rounds", "outstanding", "iterates", "held", "summaries", "tracked")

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

    @one_blas_thread()
    def _summarise(self) -> None:
        """Arrays here have the look as their first axis."""
        kernels, game = self._match.kernels, self._match.kernels.game
        looks, masses = [Totals(**look["totals"]) for look in self.held], [look["mass"] for look in self.held]
        self.held = []
        totals = Totals.combine(looks, np.stack)
        pooled = Totals.combine([totals], lambda only: only[0].mean(axis=-1, keepdims=True))
        mass = np.array(masses)[:, :, None, None]
        weight, ranges = mass[:, WEIGHTED], game.ranges[:, None]

        self._add("strategies", (pooled.means[:, WEIGHTED] / weight)[None, :, :, 0])
        self._add_spread("payoffs", game.bounds[:, 1:] - totals.losses[:, WEIGHTED] / weight * ranges)
        if (gains := kernels.nash_gains(totals, mass)) is not None:
            self._add_spread("nash_gap", _largest(gains * ranges))
        regrets, pooled_regrets = kernels.regrets(totals, mass), kernels.regrets(pooled, mass)
        if regrets is not None and pooled_regrets is not None:
            discounted = regrets[:, WEIGHTED] / weight * ranges
            self._add_spread("regret", regrets[:, PLAIN] * ranges)
            self._add_spread("discounted_regret", discounted)
            self._add_spread("cce_gap", _largest(discounted))
            self._add("pooled_gap", _largest(pooled_regrets[:, WEIGHTED] / weight * ranges).T)

    def _add(self, name: str, summary: Floats) -> None:
        self.summaries.setdefault(name, []).append(summary)

    def _add_spread(self, name: str, by_replica: Floats) -> None:
        scale = np.abs(by_replica).max() or 1.0  # Squares of huge payoffs would overflow.
        std = (by_replica / scale).std(axis=-1) * scale
        self._add(name, np.array([by_replica.mean(-1), std, by_replica.min(-1), by_replica.max(-1)]))


def _largest(gains: Floats) -> Floats:
    return gains.max(axis=-2, initial=0)  # type: ignore[no-any-return]

"""Bounds on what best replies gain, from samples of a concave payoff."""

import numpy as np

from eqlearn.analysis.continuous.movers import Movers
from eqlearn.analysis.continuous.sampler import PairedSampler
from eqlearn.certificates.continuous.sampled_reply import SampledReply
from eqlearn.certificates.evidence import Evidence
from eqlearn.certificates.means import MeanPayoffs
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats
from eqlearn.games.convex import ConvexGame
from eqlearn.point_clouds import PointCloud
from eqlearn.queries.source import PayoffSource


class SampledSecants(Evidence):
    """A row for each player. `cloud` is `play` as a distribution. Large clouds are sampled too."""

    def __init__(
        self,
        game: ConvexGame,
        source: PayoffSource,
        deviations: Deviations,
        play: PointCloud | list[Floats],
        cloud: PointCloud,
    ) -> None:
        self.deviations, self._play, self._source = deviations, play, source
        free = np.array([region.dimension > 0 for region in game.sets]) & (game.ranges > 0)
        self._most: Floats = np.where(free, game.ranges, 0)
        self.asymptotic = not np.isfinite(self._most).all()
        sampler = PairedSampler(source, cloud)
        self._replies = [
            SampledReply(Movers(game, [player], cloud), sampler) for player in np.flatnonzero(free).tolist()
        ]
        self._payoffs = MeanPayoffs(game.players)

    @property
    def play(self) -> PointCloud | list[Floats]:
        return self._play

    def upper(self, risk: float) -> Floats:
        return np.minimum(self._by_player([reply.upper(risk) for reply in self._replies]), self._most)

    def lower(self, risk: float) -> Floats:
        return np.maximum(self._by_player([reply.lower(risk) for reply in self._replies]), 0 - self._most)

    @property
    def estimates(self) -> Floats:
        for reply in self._replies:
            reply.refresh()
        return self._by_player([reply.fit.gain if reply.fit else np.nan for reply in self._replies])

    @property
    def errors(self) -> Floats:
        return self._by_player([reply.fit.error if reply.fit else np.inf for reply in self._replies])

    def payoffs(self) -> tuple[Floats, Floats]:
        return self._payoffs.estimate()

    def survey(self, goals: Floats, risk: float, queries: int) -> float:
        """Spend about `queries` on pilots, which cost no risk. Return what reaching `goals` should take."""
        for reply in self._replies:
            for share in 0.25, 0.75:
                count = int(share * queries / len(self._replies))
                self._record(
                    reply.pilot(
                        goals[reply.player], risk, self._source.remaining // len(self._replies), count
                    )
                )
        return sum(reply.quote(goals[reply.player], risk) for reply in self._replies)

    def is_unpromising(self, goals: Floats, risk: float, next_cost: float) -> bool:
        """Better play is taken to halve the gains, and a bound to cost as the inverse square of its room."""
        if not all(reply.committed for reply in self._replies):
            return False
        gaps, targets = (
            self.deviations.gaps(np.fmax(self.estimates - self.errors, 0)),
            self.deviations.gaps(goals),
        )
        if (taken := (gaps / np.maximum(targets, 1e-300)).max()) >= 1:
            return True
        left, spent = (
            sum(values)
            for values in zip(*((reply.price, reply.spent) for reply in self._replies), strict=True)
        )
        return bool(
            taken > 0.3 and left > next_cost + 1.5 * (left + spent) * ((1 - taken) / (1 - taken / 2)) ** 2
        )

    def narrow(self, goals: Floats, risk: float) -> bool:
        uppers, sampled = self.upper(risk), False
        chosen = [reply for reply in self._replies if uppers[reply.player] > goals[reply.player]]
        pool = self._source.remaining + sum(reply.spent for reply in chosen)
        for reply in chosen:
            share = max(pool // len(chosen) - reply.spent, self._source.remaining // (4 * len(chosen)))
            sampled |= self._record(
                reply.advance(goals[reply.player], risk, min(share, self._source.remaining))
            )
        return sampled

    def _record(self, answers: Floats | None) -> bool:
        if answers is not None:
            self._payoffs.add(answers.mean(axis=1), answers.shape[1])
        return answers is not None

    def _by_player(self, values: list[float]) -> Floats:
        """Players who cannot move, or cannot gain, get 0."""
        found = np.zeros(len(self._most))
        found[[reply.player for reply in self._replies]] = values
        return found

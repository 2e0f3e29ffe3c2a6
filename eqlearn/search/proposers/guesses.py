"""Where stored answers say that an equilibrium is. Nothing is asked here, and nothing here enters a bound."""

import numpy as np

from eqlearn.analysis.programs.master import NEGLIGIBLE, Optimum, generate
from eqlearn.certificates.surveys import Surveyor
from eqlearn.concepts.deviations import ALWAYS, Deviations
from eqlearn.core.arrays import Floats, Integers
from eqlearn.queries.records import ProfileSummary
from eqlearn.search.proposers.exact_pool import ExactPool
from eqlearn.search.proposers.subgames import Subgame

_ENTERING = 64


class StoredLines:
    """The stored profiles whose neighbours are all stored. A *line* is one player's choices at a profile.

    Actions that no stored profile has are new to the game. They are left out, and count as gaining nothing.
    """

    def __init__(self, summary: ProfileSummary, shape: tuple[int, ...], scales: Floats) -> None:
        rng, stored = np.random.default_rng(0), summary.profiles.T
        codes = [rng.integers(2**64, size=actions, dtype=np.uint64) for actions in shape]
        keys = sum(code[actions] for code, actions in zip(codes, stored, strict=True))
        complete = np.arange(len(summary.counts))
        for code, actions in zip(codes, stored, strict=True):
            _, lines, counts = np.unique(keys - code[actions], return_inverse=True, return_counts=True)
            complete = complete[counts[lines[complete]] == np.count_nonzero(np.bincount(actions))]
        self.profiles, self.payoffs = summary.profiles[complete], summary.means[complete]
        self._scaled = self.payoffs / scales
        self._places: list[Integers] = []
        self._lines: list[Floats] = []
        for player, (code, actions) in enumerate(zip(codes, stored, strict=True)):
            line_keys = keys - code[actions]
            kept, places = np.unique(line_keys[complete], return_inverse=True)
            members, payoffs = np.isin(line_keys, kept), np.full((len(kept), len(code)), np.nan)
            payoffs[kept.searchsorted(line_keys[members]), actions[members]] = summary.means[members, player]
            self._places.append(places)
            self._lines.append(payoffs / scales[player])

    def differences(self, chosen: Integers) -> Floats:
        """[profile, action of any player]: what it gains there."""
        parts = zip(self._lines, self._places, self._scaled.T, strict=True)
        gains = [lines[places[chosen]] - payoffs[chosen, None] for lines, places, payoffs in parts]
        return np.asarray(np.nan_to_num(np.hstack(gains)))

    def charges(self, deviations: Deviations, multipliers: Floats) -> Floats:
        """The gains at each profile, weighted by `multipliers`."""
        charges, weighed = np.zeros(len(self.profiles)), np.flatnonzero(multipliers[: deviations.count])
        for block in np.unique(deviations.blocks[weighed]):
            rows = weighed[deviations.blocks[weighed] == block]
            player, told = deviations.players[rows[0]], deviations.told[rows[0]]
            offered = self._lines[player][:, deviations.actions[rows]]
            rates = multipliers[rows] * ~np.isnan(offered[0])
            gains = (np.nan_to_num(offered) @ rates)[self._places[player]] - rates.sum() * self._scaled[
                :, player
            ]
            charges += gains * ((told == ALWAYS) | (told == self.profiles[:, player]))
        return charges


def stored_support(surveyor: Surveyor, allowed: Floats) -> Integers:
    """The support of the best equilibrium that stored answers can show. It may be empty.

    Answers under the game's own version come first, as they are the ones that still hold.
    """
    source, whole = surveyor.source, surveyor.deviations
    assert source.samples is not None
    for trusted in True, False:
        summary = source.samples.summary(source.origin, trusted)
        if summary and len((lines := StoredLines(summary, whole.shape, surveyor.scales)).profiles):
            subgame = Subgame(whole, lines.profiles)
            places, chosen = (
                {profile.tobytes(): k for k, profile in enumerate(lines.profiles)},
                np.zeros(1, np.int64),
            )
            while True:
                pool = ExactPool(Surveyor(source, subgame.deviations, surveyor.scales), allowed)
                _reweight(pool, lines, chosen)
                play = pool.distribution()
                chosen = np.array([places[profile.tobytes()] for profile in play.profiles])
                gains = whole.mean_gains(play, lines.differences(chosen))
                if pool.allows(whole.gaps(gains)) or not subgame.widen(gains):
                    return play.profiles[np.argsort(-play.weights, kind="stable")]
    return np.zeros((0, len(whole.shape)), np.int64)


def _reweight(pool: ExactPool, lines: StoredLines, first: Integers) -> None:
    deviations, waiting = pool.deviations, np.ones(len(lines.profiles), bool)

    def enter(chosen: Integers) -> bool:
        if len(chosen := chosen[: pool.room]):
            profiles, waiting[chosen] = lines.profiles[chosen], False
            gains = deviations.row_gains(profiles, lines.differences(chosen), deviations.rows)
            pool.record(profiles, lines.payoffs[chosen], gains)
        return len(chosen) > 0

    def price_stored(optimum: Optimum, failures: int) -> bool:
        reduced = np.where(waiting, lines.charges(deviations, optimum.multipliers) + optimum.level, 0)
        cheapest = np.argsort(reduced, kind="stable")[: _ENTERING + pool.size // 8]
        return enter(cheapest[reduced[cheapest] < -NEGLIGIBLE])

    enter(first)
    for _ in generate(pool.solve, price_stored):
        if pool.settled:
            break

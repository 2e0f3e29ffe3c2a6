"""Play that certifies itself, in a game of any size: the queries that teach the players also bound their record.

Every player draws its own action, so each query is a sample for all of them. The record is the profiles that
were played. Let a player take action a, b with probability q, and get X; let m be guesses, and x = bet (X - m_a).
With the others' actions fixed, exp(bet * the gain of b at this profile - cost) has a mean of at most 1, where

    cost = bet (m_b - m_a) - ln(1 + x)             if a is not b,
    cost = -ln(1 - (e^x - 1) (1 - q) / q)          if a is b.

docs/guarantee.md has the proof. It holds however the players choose their probabilities.
"""

import math

import numpy as np

from eqlearn.certificates.betting import BOLDEST, UpperBounds, samples_needed
from eqlearn.certificates.ladder import Ladder
from eqlearn.certificates.scale import PayoffScale
from eqlearn.certificates.shared import SampledGains, batch_size
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.distributions import JointDistribution, draw_independently
from eqlearn.queries.draws import row_keys
from eqlearn.queries.records import ProfileSummary
from eqlearn.queries.source import PayoffSource

MAX_ENTRIES = 2**25
"""Profiles in the record, times players."""
_HEAD_START = 20
_MEMORY = 100
"""A guess at an action's payoff follows the latest half of its samples, or this many."""

G = dict(
    power=0,
    floor=1.0,
    temp=2.0,
    batch=0.15,
    warm=30,
    span=1.0,
    shift=0.7,
    rungs=12,
    p=2,
    opt=3,
    mix=0.3,
    mem=2,
    pdoubt=1.0,
    pcost=1.3,
    pfind=2.0,
)


class PlayRecord(SampledGains):
    """Tsallis weights on the upper bounds choose the actions: a player plays most what it might regret most."""

    def __init__(
        self,
        source: PayoffSource,
        deviations: Deviations,
        scale: PayoffScale,
        earlier: ProfileSummary | None = None,
    ) -> None:
        """`earlier` answers give the first guesses, and a head start to the actions that did well."""
        super().__init__(source, deviations, scale)
        count, self._actions = deviations.count, np.array(deviations.shape)
        self._guesses, self._counts = np.full(count, 0.5), np.ones(count)
        self._weight = self._weight_squares = 0.0
        self._played, self._limits = 0, np.zeros(count)
        self._batches: list[tuple[Array, float]] = []
        self._ladder: Ladder | None = None
        self._taken, self._surprises = np.zeros((2, count))
        self._head_start, self._pure_after = np.zeros(count), 0
        self.strategies = [np.full(actions, 1 / actions) for actions in deviations.shape]
        """What the players drew the latest batch from."""
        if earlier is not None:
            rows, counts = (earlier.profiles + deviations.block_starts).ravel(), earlier.counts[:, None]
            totals = np.bincount(rows, (counts + 0 * earlier.means).ravel(), count)
            sums = np.bincount(rows, (counts * scale.shares(earlier.means)).ravel(), count)
            self._guesses = scale.clip((sums + 0.5) / (totals + 1))
            self._head_start = self._guesses * min(earlier.queries, _HEAD_START * count)

    @property
    def is_full(self) -> bool:
        return self._played * len(self._actions) > MAX_ENTRIES

    def spreads(self) -> Floats:
        """The standard deviation of each player's shares, given its own action."""
        return np.sqrt(
            np.bincount(self.deviations.players, self._surprises) / max(self._played, 1)
            + 0.25 / (1 + self._played) ** 2
        )  # type: ignore[no-any-return]

    def favourites(self) -> Integers:
        """The action that each player now draws most often."""
        return np.array([strategy.argmax() for strategy in self.strategies])

    def is_unpromising(self, goals: Floats, risk: float, next_cost: float) -> bool:
        """Whether an audit of the favourites, as a pure profile, looks cheaper than more play."""
        if self._played < max(self._pure_after, 20 * len(goals)):
            return False
        deviations, goals = self.deviations, (goals / self.units).clip(1e-12, 2)
        leaders = (self.favourites() + deviations.block_starts)[deviations.players]
        variances = (self.spreads() ** 2)[deviations.players]
        errors = np.sqrt(variances * (1 / self._counts + 1 / self._counts[leaders]))
        rooms = (goals + self._guesses[leaders] - self._guesses - G["pdoubt"] * errors)[
            leaders != deviations.rows
        ]
        if rooms.min(initial=1) <= 0:
            return False
        audit = G["pcost"] * samples_needed(variances[leaders != deviations.rows], rooms, risk / 4).sum()
        more = self._played * (float((self.upper(risk) / self.units / goals).max()) ** 1.5 - 1)
        if audit > min(more, G["pfind"] * self._played, self.source.remaining / 2):
            return False
        self._pure_after = 2 * self._played
        return True

    @property
    def play(self) -> JointDistribution:
        profiles = np.concatenate([profiles for profiles, _ in self._batches])
        weights = np.concatenate([np.full(len(profiles), weight) for profiles, weight in self._batches])
        _, firsts, places = np.unique(row_keys(profiles), True, True)
        return JointDistribution(
            profiles[firsts], np.bincount(places, weights) / self._weight, self.deviations.shape
        )

    def upper(self, risk: float) -> Floats:
        return (
            np.minimum(self._ladder.upper(risk) if self._ladder else np.inf, self._largest_gains())
            * self.units
        )

    def lower(self, risk: float) -> Floats:
        return (
            np.maximum(self._ladder.lower(risk) if self._ladder else -np.inf, -self._largest_gains())
            * self.units
        )

    def narrow(self, goals: Floats, risk: float, evenly: bool = False) -> bool:
        """To learn `evenly` is to play by the estimated gains alone, as one would whatever the bounds are."""
        source, deviations = self.source, self.deviations
        if not source.remaining or self.is_full:
            return False
        if self._ladder is None:
            highest = np.full(deviations.count, 0.5)
            lowest = (
                float(np.where(self._varies, goals / self.units, 1).clip(1e-12, 1).min()) ** 2
                / self._actions.max()
            )
            rungs = int(np.clip(math.log2(0.5 / lowest) + 1, 8, 18))
            self._ladder = Ladder(highest, rungs, None, np.ones(len(highest)), 1e-9, self.asymptotic)
        size = batch_size(source, G["batch"] * math.sqrt(self._played * self._actions.max()))
        weight = (1 + self._played / 1000) ** G["power"]
        chances = self._chances(self._ladder, risk, weight**2 * size, evenly)
        self.strategies = np.split(chances, deviations.block_starts[1:])
        profiles = draw_independently(self.strategies, size, source.rng)
        self._take(profiles, self.scale.shares(source.ask(profiles)), chances, weight, self._ladder)
        return True

    def _chances(self, ladder: Ladder, risk: float, coming: float, evenly: bool) -> Floats:
        deviations, players = self.deviations, self.deviations.players
        debts = (ladder.above.numerators(risk * ladder.shares) / ladder.stakes).min(axis=0)
        debts = (
            (self._sums if evenly else debts)
            + self._head_start
            + G["opt"] * math.sqrt(self._played) * self._guesses
        )
        lags = (
            (deviations.by_block(debts)[players] - debts)
            / math.sqrt(self._weight_squares + coming)
            / self.spreads()[players]
            * G["temp"]
            * 0.45
        )
        levels = np.ones(len(self._actions))
        for _ in range(6):  # Newton's method, for the level at which the chances add up to 1.
            inverse = 1 / (lags + levels[players])
            totals = np.bincount(players, inverse ** G["p"])
            levels += (totals ** (1 / G["p"]) - 1) * totals / np.bincount(players, inverse ** (G["p"] + 1))
        floors = G["floor"] / np.sqrt(self._actions * (self._played + 32))
        chances = 1 / (lags + levels[players]) ** G["p"] + floors[players]
        return chances / np.bincount(players, chances)[players]  # type: ignore[no-any-return]

    def _take(
        self, profiles: Integers, shares: Floats, chances: Floats, weight: float, ladder: Ladder
    ) -> None:
        deviations, guesses, size = self.deviations, self._guesses, len(profiles)
        rows, players = profiles + deviations.block_starts, deviations.players
        taken = np.bincount(rows.ravel(), minlength=deviations.count)
        bets = ladder.stakes * weight
        self._bet(ladder.above, bets, rows, taken, shares, guesses, chances)
        self._bet(ladder.below, bets, rows, taken, 1 - shares, 1 - guesses, chances)
        surprises = np.bincount(rows.ravel(), (shares - guesses[rows]).ravel(), deviations.count)
        squares = np.bincount(rows.ravel(), (shares - guesses[rows]).ravel() ** 2, deviations.count)
        self._sums += weight * (size * guesses + surprises / chances - shares.sum(axis=0)[players])
        self._squares += weight**2 * (
            squares * (1 / chances - 1) ** 2 + np.bincount(players, squares)[players] - squares
        )
        self._weights += weight * size
        self._limits += weight * (size - taken)
        self._taken, self._surprises = self._taken + taken, self._surprises + squares
        self._counts = np.minimum(self._counts, _MEMORY + self._taken / 2) + taken
        self._guesses = self.scale.clip(guesses + surprises / self._counts)
        self._payoffs.add(shares, weight)
        self._batches.append((profiles.astype(np.min_scalar_type(self._actions.max())), weight))
        self._played, self._weight = self._played + size, self._weight + weight * size
        self._weight_squares += weight**2 * size

    def _bet(
        self,
        bounds: UpperBounds,
        bets: Floats,
        rows: Integers,
        taken: Integers,
        shares: Floats,
        guesses: Floats,
        chances: Floats,
    ) -> None:
        """`bets[rung, row]` is the same for all rows of a player."""
        deviations, odds = self.deviations, np.maximum(1 / chances - 1, 1e-300)
        raised = np.broadcast_to(guesses, bets.shape)
        if not self.asymptotic:  # A higher guess keeps a bet on a rare action from losing all.
            raised = np.maximum(guesses, 1 - np.log1p(G["shift"] / odds) / bets)
            bets_ok = bets < BOLDEST
            bets = np.where(bets_ok, bets, BOLDEST)
        placed, flat = bets[:, rows], (rows + deviations.count * np.arange(len(bets))[:, None, None]).ravel()
        staying, moving = placed * (shares - guesses[rows]), placed * (shares - raised[:, rows])
        if self.asymptotic:
            lost = odds[rows] * moving
            kept, won = staying - staying**2 / 2, -lost - lost * (lost + moving) / 2
        else:
            kept, won = np.log1p(staying), np.log1p(-odds[rows] * np.expm1(moving))
        away = placed * guesses[rows] + kept
        here = np.bincount(flat, (away - won).ravel(), bets.size).reshape(bets.shape)
        costs = (len(rows) - taken) * bets * raised - away.sum(axis=1)[:, deviations.players] + here
        if not self.asymptotic:
            costs = np.where(bets_ok, costs, np.inf)
        bounds.add_costs(costs, len(rows) * bets, taken.astype(np.float64))

    def _largest_gains(self) -> Floats:
        return self._most(self._limits / self._weight if self._weight else np.ones(len(self._limits)))

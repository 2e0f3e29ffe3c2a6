"""Play that certifies itself in a game of any size: the queries that teach the players bound their record.

Every player draws its own action, so each query is a sample for all of them. The record is the profiles that
were played. Let a player take action a and get X, let it draw b with probability q, let m be guesses, and let
x = bet (X - m_a). With the others' actions fixed, exp(bet * what b gains here - cost) has mean at most 1, if

    cost = bet (m_b - m_a) - ln(1 + x)             where a is not b,
    cost = -ln(1 - (e^x - 1) (1 - q) / q)          where a is b.

docs/guarantee.md has the proof. It holds however the players choose their probabilities.
"""

import math

import numpy as np

from eqlearn.certificates.betting import UpperBounds
from eqlearn.certificates.ladder import Ladder, RecordGains
from eqlearn.certificates.scale import PayoffScale
from eqlearn.certificates.shared import batch_size
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Array, Floats, Integers, row_slices
from eqlearn.distributions import JointDistribution, draw_independently
from eqlearn.queries.draws import row_keys
from eqlearn.queries.records import ProfileSummary
from eqlearn.queries.source import PayoffSource

MAX_ENTRIES = 2**26
"""Profiles in the record, times players."""

_HIGHEST_BET = 0.5
_RISKED = 0.7
"""The most of its wealth that a bet may lose on a rare action."""
_EVIDENCE = 9
"""About what a bound pays for its risk, its row and its rung."""
_FLOORED = 0.9
"""The most of a player's play that goes to ruling out rare prizes."""
_BATCH = 0.15
"""Times the root of rounds times actions. With larger batches, play in a zero-sum game swings ever wider."""
_OPTIMISM = 3
"""Times the root of the rounds: how far ahead the players look, which damps such swings."""
_MEMORY = 300
"""A guess at an action's payoff follows about this many of its latest samples."""
_HEAD_START = 20
_POOLED_WEIGHT = 30
_LEAST_STEP, _MOST_STEPS = 32, 12
_DAMPING = 0.35
"""The power of a batch's excess size by which the players slow down."""
_CACHE_SHARE = 16
"""Bets are settled on slices this many times smaller than usual, which stay in the processor's cache."""


class PlayRecord(RecordGains):
    """Tsallis weights on the upper bounds choose the actions: a player plays most what it might regret most.

    Parameters
    ----------
    earlier
        Stored answers. They give the first guesses, and a head start to the actions that did well.
    variance
        A guess at that of a payoff, in shares. It sets how low the ladder reaches.

    Attributes
    ----------
    strategies
        What the players drew the latest batch from.
    """

    def __init__(
        self,
        source: PayoffSource,
        deviations: Deviations,
        scale: PayoffScale,
        earlier: ProfileSummary | None = None,
        variance: float = 0.25,
    ) -> None:
        super().__init__(source, deviations, scale)
        count, self._actions = deviations.count, np.array(deviations.shape)
        self._guesses, self._counts = np.full(count, 0.5), np.full(count, 0.01)
        self._taken, self._surprises, self._head_start = np.zeros((3, count))
        self._variance = variance if variance > 0 else 0.25
        self._batches: list[Array] = []
        self.strategies = [np.full(actions, 1 / actions) for actions in deviations.shape]
        if earlier is not None:
            rows, counts = (earlier.profiles + deviations.block_starts).ravel(), earlier.counts[:, None]
            totals = np.bincount(rows, counts.repeat(len(self._actions)), count)
            sums = np.bincount(rows, (counts * scale.shares(earlier.means)).ravel(), count)
            usual = (np.bincount(deviations.players, sums) / earlier.queries)[deviations.players]
            self._guesses, self._counts = (
                scale.clip((sums + usual) / (totals + 1)),
                np.minimum(totals + 1, 10),
            )
            self._head_start = self._guesses * min(earlier.queries, _HEAD_START * count)

    @property
    def play(self) -> JointDistribution:
        profiles = np.concatenate(self._batches or [np.zeros((1, len(self._actions)), np.int64)])
        _, firsts, counts = np.unique(row_keys(profiles), return_index=True, return_counts=True)
        return JointDistribution(profiles[firsts], counts / len(profiles), self.deviations.shape)

    @property
    def rounds(self) -> int:
        return int(self._weight)

    @property
    def is_full(self) -> bool:
        return self._weight * len(self._actions) > MAX_ENTRIES

    def spreads(self) -> Floats:
        """The standard deviation of each player's shares, given its own action."""
        scatter = np.bincount(self.deviations.players, self._surprises)
        return np.asarray(np.sqrt(scatter / self._weight + 1e-18) if self._weight else scatter + 0.5)

    def narrow(self, goals: Floats, risk: float) -> bool:
        if not self.source.remaining or self.is_full:
            return False
        if self._ladder is None:
            goal = float(self._shares(goals).min())
            lowest = 0.5 / self._actions.max() / (2 * self._variance / goal**2 + 1 / goal)
            rungs = int(np.clip(math.log2(_HIGHEST_BET / lowest) + 1, 8, 24))
            self._ladder = Ladder(np.full(len(goals), _HIGHEST_BET), rungs, self.asymptotic)
        self._play_batch(self._ladder.above.numerators(risk * self._ladder.shares) / self._ladder.stakes)
        return True

    def learn(self) -> None:
        """Play a batch by the estimated gains alone, whatever the bounds, and leave it out of the record."""
        self._play_batch(self._sums[None])

    def _play_batch(self, debts: Floats) -> None:
        """`debts[rung, row]` are the upper bounds, times the rounds so far."""
        usual = _BATCH * math.sqrt(self._weight * self._actions.max())
        size = batch_size(self.source, usual, eager=False)
        excess = max(size / max(usual, _LEAST_STEP), 1)
        debts = debts + self._head_start + _OPTIMISM * math.sqrt(self._weight) * self._guesses
        # A batch that has to be larger is rehearsed in steps, lest an action be starved for all of it.
        steps, chances = min(math.ceil(excess), _MOST_STEPS), np.zeros(len(self._guesses))
        for _ in range(steps):
            chances += (step := self._chances(debts.min(axis=0) / excess**_DAMPING, size)) / steps
            debts = debts + size / steps * self._expected_costs(step)
        self.strategies = np.split(chances, self.deviations.block_starts[1:])
        profiles = np.ascontiguousarray(draw_independently(self.strategies, size, self.source.rng))
        shares, rows = self.scale.shares(self.source.ask(profiles)), profiles + self.deviations.block_starts
        taken = np.bincount(rows.ravel(), minlength=self.deviations.count).astype(np.float64)
        if ladder := self._ladder:
            self._bet(ladder.above, ladder.stakes, rows, taken, shares, self._guesses, chances)
            self._bet(ladder.below, ladder.stakes, rows, taken, 1 - shares, 1 - self._guesses, chances)
            self._batches.append(profiles.astype(np.min_scalar_type(self._actions.max())))
        self._update_guesses(rows, taken, shares, chances)

    def _expected_costs(self, chances: Floats) -> Floats:
        """About how much a round with these chances adds to each debt, beside what it adds to all."""
        if self._ladder is None:
            return self._guesses
        bets, odds = self._ladder.stakes, np.maximum(1 / chances - 1, 1e-300)
        raised = self._raised(bets, self._guesses, odds)
        shortfalls = odds * bets * (raised - self._guesses)
        noise = (odds * bets * self.spreads()[self.deviations.players] / (1 + shortfalls)) ** 2 / 2
        return np.asarray(raised - (np.log1p(shortfalls) - noise) * chances / bets)

    def _raised(self, bets: Floats, guesses: Floats, odds: Floats) -> Floats:
        """m_b for each rung. A higher one keeps a bet on a rare action from losing all."""
        return np.asarray(
            np.maximum(guesses, guesses + self.scale.reach(guesses)[0] - np.log1p(_RISKED / odds) / bets)
        )

    def _chances(self, debts: Floats, size: int) -> Floats:
        players, spreads, rounds = self.deviations.players, self.spreads(), self._weight + size
        lags = (self.deviations.by_block(debts)[players] - debts) / (spreads * math.sqrt(rounds))[players]
        levels = np.ones(len(self._actions))
        for _ in range(6):  # Newton's method, for the level at which the chances add up to 1.
            inverse = 1 / (lags + levels[players])
            totals = np.bincount(players, inverse**2)
            levels += (np.sqrt(totals) - 1) * totals / np.bincount(players, inverse**3)
        exploring = 2 * np.minimum(spreads, 0.5) / np.sqrt(self._actions * rounds)
        chances = 1 / (lags + levels[players]) ** 2 + exploring[players]
        floors = self._floors(spreads * np.sqrt(2 * _EVIDENCE * rounds * self._actions))
        rest = (1 - np.bincount(players, floors)) / np.bincount(players, chances)
        return np.asarray(floors + chances * rest[players])

    def _floors(self, noise_debts: Floats) -> Floats:
        """However little noise there is, an action needs some play to rule out a rare prize.

        These chances would leave all actions with one debt, which is no lower than the noise makes it.
        """
        players, behind = (
            self.deviations.players,
            self.deviations.by_block(self._sums)[self.deviations.players] - self._sums,
        )
        needed = _EVIDENCE * self.scale.reach(self._guesses)[0] / _RISKED + 1e-3
        debts = np.maximum(self.deviations.by_block(needed / _FLOORED - behind), noise_debts) + 1e-9
        for _ in range(5):  # Newton's method, from below.
            floors = needed / (behind + debts[players])
            totals = np.bincount(players, floors)
            debts += np.maximum(totals / _FLOORED - 1, 0) * totals / np.bincount(players, floors**2 / needed)
        return np.asarray(floors * np.minimum(_FLOORED / totals, 1)[players])

    def _bet(
        self,
        bounds: UpperBounds,
        bets: Floats,
        rows: Integers,
        taken: Floats,
        shares: Floats,
        guesses: Floats,
        chances: Floats,
    ) -> None:
        """`bets[rung, row]` is the same for all rows."""
        odds = np.maximum(1 / chances - 1, 1e-300)
        raised = self._raised(bets, guesses, odds)
        costs = (len(rows) - taken) * bets * raised
        guessed, against = guesses[rows], -odds[rows]
        for rungs in row_slices(len(bets), _CACHE_SHARE * rows.size):
            placed = bets[rungs, :1, None]
            elsewhere, here = (
                placed * (shares - guessed),
                placed * (shares - raised[rungs].take(rows, axis=1)),
            )
            if self.asymptotic:
                kept, won = elsewhere, against * here
                won = np.minimum(won, 1 + np.log(np.maximum(won, 1)))  # One outlier must not settle a bound.
            else:
                kept, won = np.log1p(elsewhere), np.log1p(against * np.expm1(here))
            credits = placed * guessed + kept  # Of all rows but the one that was played.
            places = (rows + len(taken) * np.arange(len(placed))[:, None, None]).ravel()
            costs[rungs] -= credits.sum(axis=1)[:, self.deviations.players]
            costs[rungs] += np.bincount(places, (credits - won).ravel(), costs[rungs].size).reshape(
                len(placed), -1
            )
        if self.asymptotic:  # As if the terms were normal, with the variance seen so far.
            pooled = (self.spreads() ** 2)[self.deviations.players]
            variances = (self._surprises + _POOLED_WEIGHT * pooled) / (self._taken + _POOLED_WEIGHT)
            costs += len(rows) * bets**2 * (1 - chances) * (variances / chances + pooled) / 2
        bounds.add_costs(costs, len(rows) * bets, taken)

    def _update_guesses(self, rows: Integers, taken: Floats, shares: Floats, chances: Floats) -> None:
        players, guesses, size = self.deviations.players, self._guesses, len(rows)
        errors = (shares - guesses[rows]).ravel()
        sums, squares = (np.bincount(rows.ravel(), values, len(taken)) for values in (errors, errors**2))
        self._weight += size
        self._weights += size
        self._limits += self._most(size - taken)
        self._sums += size * guesses + sums / chances - shares.sum(axis=0)[players]
        self._squares += squares * ((1 / chances - 1) ** 2 - 1) + np.bincount(players, squares)[players]
        # The first guesses know nothing of where payoffs lie, so their errors say nothing of the spread.
        self._surprises += np.where(
            self._taken > 0, squares, np.maximum(squares - sums**2 / np.maximum(taken, 1), 0)
        )
        self._taken += taken
        self._counts = np.minimum(self._counts, _MEMORY) + taken
        self._guesses = self.scale.clip(guesses + sums / self._counts)
        self._payoffs.add(shares)

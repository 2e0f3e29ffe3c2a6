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
from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.distributions import JointDistribution, draw_independently
from eqlearn.queries.draws import row_keys
from eqlearn.queries.records import ProfileSummary
from eqlearn.queries.source import PayoffSource

MAX_ENTRIES = 2**26
"""Profiles in the record, times players."""

_HIGHEST_BET = 0.5
_RISKED = 0.7
"""The most of its wealth that a bet may lose on a rare action."""
_BATCH = 0.15
"""Times the root of rounds times actions. With larger batches, play in a zero-sum game swings ever wider."""
_OPTIMISM = 3
"""Times the root of the rounds: how far ahead the players look, which damps such swings."""
_MEMORY = 100
"""A guess at an action's payoff follows the latest half of its samples, and this many more."""
_HEAD_START = 20


class PlayRecord(RecordGains):
    """Tsallis weights on the upper bounds choose the actions: a player plays most what it might regret most.

    Parameters
    ----------
    earlier
        Stored answers. They give the first guesses, and a head start to the actions that did well.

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
    ) -> None:
        super().__init__(source, deviations, scale)
        count, self._actions = deviations.count, np.array(deviations.shape)
        self._guesses, self._counts = np.full(count, 0.5), np.full(count, 0.01)
        self._taken, self._surprises, self._head_start = np.zeros((3, count))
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

    def spreads(self) -> Floats:
        """The standard deviation of each player's shares, given its own action."""
        scatter = np.bincount(self.deviations.players, self._surprises)
        return np.asarray(np.sqrt(scatter / self._weight + 1e-18) if self._weight else scatter + 0.5)

    def narrow(self, goals: Floats, risk: float) -> bool:
        if not self.source.remaining or self._weight * len(self._actions) > MAX_ENTRIES:
            return False
        if self._ladder is None:
            lowest = float(self._shares(goals).min()) ** 2 / self._actions.max()
            rungs = int(np.clip(math.log2(_HIGHEST_BET / lowest) + 1, 8, 18))
            self._ladder = Ladder(np.full(len(goals), _HIGHEST_BET), rungs, self.asymptotic)
        ladder = self._ladder
        debts = (ladder.above.numerators(risk * ladder.shares) / ladder.stakes).min(axis=0)
        if self.asymptotic:  # A row that has too few samples for a bound is played until it has them.
            debts += (
                np.isinf(ladder.upper(risk))
                * np.maximum(self.deviations.by_block(debts)[self.deviations.players] - debts, 0)
                * (self._weight > 100 * self._actions.max())
            )
        self._play_batch(debts)
        return True

    def learn(self) -> None:
        """Play a batch by the estimated gains alone, which is the same whatever the bounds."""
        self._play_batch(self._sums)

    def _play_batch(self, debts: Floats) -> None:
        size = batch_size(self.source, _BATCH * math.sqrt(self._weight * self._actions.max()))
        chances = self._chances(
            debts + self._head_start + _OPTIMISM * math.sqrt(self._weight) * self._guesses, size
        )
        self.strategies = np.split(chances, self.deviations.block_starts[1:])
        profiles = draw_independently(self.strategies, size, self.source.rng)
        shares, rows = self.scale.shares(self.source.ask(profiles)), profiles + self.deviations.block_starts
        taken = np.bincount(rows.ravel(), minlength=self.deviations.count).astype(np.float64)
        if ladder := self._ladder:
            self._bet(ladder.above, ladder.stakes, rows, taken, shares, self._guesses, chances)
            self._bet(ladder.below, ladder.stakes, rows, taken, 1 - shares, 1 - self._guesses, chances)
        self._batches.append(profiles.astype(np.min_scalar_type(self._actions.max())))
        self._update_guesses(rows, taken, shares, chances)

    def _chances(self, debts: Floats, size: int) -> Floats:
        players, spreads, rounds = self.deviations.players, self.spreads(), self._weight + size
        lags = (self.deviations.by_block(debts)[players] - debts) / (spreads * math.sqrt(rounds))[players]
        levels = np.ones(len(self._actions))
        for _ in range(6):  # Newton's method, for the level at which the chances add up to 1.
            inverse = 1 / (lags + levels[players])
            totals = np.bincount(players, inverse**2)
            levels += (np.sqrt(totals) - 1) * totals / np.bincount(players, inverse**3)
        floors = 2 * spreads / np.sqrt(self._actions * rounds) + 1 / rounds
        chances = 1 / (lags + levels[players]) ** 2 + floors[players]
        return np.asarray(chances / np.bincount(players, chances)[players])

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
        """`bets[rung, row]` is the same for all rows of a player."""
        odds, raised = np.maximum(1 / chances - 1, 1e-300), np.broadcast_to(guesses, bets.shape)
        if not self.asymptotic:  # A higher m_b keeps a bet on a rare action from losing all.
            raised = np.maximum(guesses, 1 - np.log1p(_RISKED / odds) / bets)
        placed = bets[:, rows]
        elsewhere, here = placed * (shares - guesses[rows]), placed * (shares - raised[:, rows])
        if self.asymptotic:
            kept, won = elsewhere - elsewhere**2 / 2, -odds[rows] * here * (1 + (odds[rows] + 1) * here / 2)
        else:
            kept, won = np.log1p(elsewhere), np.log1p(-odds[rows] * np.expm1(here))
        credits = placed * guesses[rows] + kept  # Of all rows but the one that was played.
        places = (rows + len(taken) * np.arange(len(bets))[:, None, None]).ravel()
        costs = (len(rows) - taken) * bets * raised - credits.sum(axis=1)[:, self.deviations.players]
        costs += np.bincount(places, (credits - won).ravel(), bets.size).reshape(bets.shape)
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
        self._counts = np.minimum(self._counts, _MEMORY + self._taken / 2) + taken
        self._guesses = self.scale.clip(guesses + sums / self._counts)
        self._payoffs.add(shares)

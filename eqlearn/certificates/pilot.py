"""A few queries that tell what a simulator's noise is like, and so which way of sampling suits it."""

import math
from typing import NamedTuple

import numpy as np

from eqlearn.certificates.scale import PayoffScale
from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.spreads import unequal_totals
from eqlearn.distributions import JointDistribution, draw_from
from eqlearn.queries.draws import row_keys
from eqlearn.queries.source import PayoffSource

_PAIRS = 32
_CANCELS = 1.25
"""Without common random numbers, a gain has twice the variance of a payoff."""
_DOUBTFUL = 0.7, 1.6
_LEAST_PAIRS = 6
_MOST_UNVARIED, _WAIT_FOR_PRIZES = 2**14, 2**12
_SHARE_OF_BUDGET = 0.125


class Noise(NamedTuple):
    """Variances, in shares of `scale`, as means over players. They are NaN if the budget allowed no pilot."""

    scale: PayoffScale
    answers: Floats
    """One answer [profile, player] for each profile that was asked about, in the game's units."""
    alone: float
    """Of a payoff at one profile."""
    paired: float
    """Of a deviation's gain at one profile, under common random numbers."""
    payoffs: float
    """Of a payoff, with the profile drawn at random too."""
    gains: float
    """Likewise of a gain."""
    constant_sum: bool = False
    """Whether the players' payoffs always had the same total."""

    @property
    def cancels(self) -> bool:
        """Whether common random numbers save more than queries that serve all players would."""
        return self.paired < _CANCELS * self.alone


def measure_noise(source: PayoffSource, play: JointDistribution | list[Floats] | None = None) -> Noise:
    """Ask twice for each of some profiles of `play`, by default uniform, and for one deviation from it."""
    game, rng = source.game, source.rng
    pairs, sizes = min(_PAIRS, int(_SHARE_OF_BUDGET * source.remaining) // 4), np.array(game.sizes)
    if pairs < _LEAST_PAIRS or sizes.max() == 1:
        few = 0 if np.isfinite(game.ranges).all() else min(_PAIRS, source.remaining // 4)
        payoffs = source.ask(_draw(play, sizes, few, rng)) if few else np.zeros((0, game.players))
        return Noise(_scale(source, payoffs), payoffs, math.nan, math.nan, math.nan, math.nan)
    payoffs, movers, answers = _ask_pairs(source, play, pairs)
    noise = _noise(source, payoffs, movers, answers)
    if not (noise.scale.bounded or source.prizes.any()):
        if not np.ptp(payoffs, axis=(0, 1, 2)).any():  # No scale can be told from these.
            noise = noise._replace(scale=_scale(source, ask_until_varied(source)))
        elif not (noise.alone or game.deterministic):  # Any noise is rare, so give it time to show.
            source.ask(_draw(None, sizes, min(_WAIT_FOR_PRIZES, source.remaining // 4), rng))
    if (
        _DOUBTFUL[0] * noise.alone < noise.paired < _DOUBTFUL[1] * noise.alone
        and source.remaining > 200 * pairs
    ):
        more, more_movers, _ = _ask_pairs(source, play, 3 * pairs)
        noise = _noise(
            source, np.concatenate([payoffs, more], axis=2), np.append(movers, more_movers), answers
        )
    return noise


def paired_variance(source: PayoffSource, scale: PayoffScale, play: list[Floats], pairs: int) -> float:
    """`Noise.paired` at `play`, from four queries for each of `pairs`."""
    payoffs, movers, _ = _ask_pairs(source, play, pairs)
    return _half_square(_gains(scale.shares(payoffs), movers))


def ask_until_varied(source: PayoffSource) -> Floats:
    """Payoffs at ever more profiles, until several differ from the usual: the stakes may be rare prizes."""
    sizes, allowed = np.array(source.game.sizes), min(_MOST_UNVARIED, source.remaining // 3)
    payoffs = source.ask(_draw(None, sizes, min(_LEAST_PAIRS, allowed), source.rng))
    while len(payoffs) < allowed and (payoffs != np.median(payoffs, axis=0)).any(axis=1).sum() < _LEAST_PAIRS:
        count = min(max(len(payoffs), 256), allowed - len(payoffs))
        payoffs = np.vstack([payoffs, source.ask(_draw(None, sizes, count, source.rng))])
    return payoffs


def _ask_pairs(
    source: PayoffSource, play: JointDistribution | list[Floats] | None, pairs: int
) -> tuple[Floats, Integers, Floats]:
    """The payoffs [draw, moved or not, pair, player], who moved in each pair, and `Noise.answers`."""
    game, rng, sizes, places = source.game, source.rng, np.array(source.game.sizes), np.arange(pairs)
    profiles, movers = (
        _draw(play, sizes, pairs, rng),
        np.resize(rng.permutation(np.flatnonzero(sizes > 1)), pairs),
    )
    moved = profiles.copy()
    moved[places, movers] = (profiles[places, movers] + rng.integers(1, sizes[movers])) % sizes[movers]
    rows = pairs if pairs <= (game.batch_size or 1) else math.gcd(pairs, game.batch_size or 1)
    calls = np.array([[profiles, moved]] * 2).reshape(-1, rows, game.players)
    draws = np.tile(np.arange(2 * pairs // rows).reshape(2, 1, -1), (1, 2, 1)).ravel()
    payoffs = source.ask_in_common(calls, draws).reshape(2, 2, pairs, -1)
    firsts = np.unique(row_keys(np.vstack([profiles, moved])), return_index=True)[1]
    return payoffs, movers, payoffs[0].reshape(2 * pairs, -1)[firsts]


def _scale(source: PayoffSource, payoffs: Floats) -> PayoffScale:
    return PayoffScale.of(source.game, payoffs).allowing_for(source.prizes)


def _noise(source: PayoffSource, payoffs: Floats, movers: Integers, answers: Floats) -> Noise:
    scale = _scale(source, rows := payoffs.reshape(-1, source.game.players))
    shares = scale.shares(payoffs)
    gains = _gains(shares, movers)
    return Noise(
        scale,
        answers,
        _half_square(shares),
        _half_square(gains),
        float(shares.var(axis=(0, 1, 2)).mean()),
        float((gains**2).mean()),
        not unequal_totals(rows.T),
    )


def _gains(shares: Floats, movers: Integers) -> Floats:
    return (shares[:, 1] - shares[:, 0])[:, np.arange(len(movers)), movers]


def _half_square(twice: Floats) -> float:
    """The variance of values that were drawn twice."""
    return float(((twice[0] - twice[1]) ** 2).mean() / 2)


def _draw(
    play: JointDistribution | list[Floats] | None, sizes: Integers, count: int, rng: np.random.Generator
) -> Integers:
    if play is None:
        return rng.integers(sizes, size=(count, len(sizes)))
    return draw_from(play, count, rng)

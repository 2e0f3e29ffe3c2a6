"""Zero-sum games of attack and defence."""

import itertools
import math
from functools import partial

import numpy as np

from eqlearn.catalog.building import MAX_ACTIONS, numbered
from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.checks import whole_number
from eqlearn.core.limits import check_shape
from eqlearn.games.finite import FiniteGame
from eqlearn.games.simulator import SimulatorGame

_MOST = 1000


def blotto(coins: int = 5, fields: int = 3, rival_coins: int | None = None) -> FiniteGame:
    """Zero-sum: each colonel splits coins among fields, and whoever takes more fields wins 1.

    Parameters
    ----------
    coins
        Those of the first colonel.
    fields
        The number of fields.
    rival_coins
        Those of the second. By default, as many.

    Returns
    -------
    FiniteGame
    """
    fields = whole_number(fields, "fields", most=_MOST)
    purses = [whole_number(coins, "coins", most=10 * _MOST)] * 2
    if rival_coins is not None:
        purses[1] = whole_number(rival_coins, "rival_coins", most=10 * _MOST)
    check_shape([math.comb(purse + fields - 1, purse) for purse in purses])
    first, second = (_splits(purse, fields) for purse in purses)
    lead = sum(
        np.sign(coins_here[:, None] - rival) for coins_here, rival in zip(first.T, second.T, strict=True)
    )
    labels = [["-".join(map(str, split)) for split in splits.tolist()] for splits in (first, second)]
    return FiniteGame.zero_sum(np.sign(lead), ["Blotto", "Rival"], labels, "Colonel Blotto")


def _splits(coins: int, fields: int) -> Integers:
    """Every way to put dividers among the coins."""
    places = coins + fields - 1
    dividers = [(-1, *cuts, places) for cuts in itertools.combinations(range(places), fields - 1)]
    return np.diff(dividers) - 1


def security(targets: int = 5, guards: int = 2) -> FiniteGame:
    """Zero-sum: the defender loses k if target k is attacked while no guard is at it.

    Parameters
    ----------
    targets
        The number of targets.
    guards
        How many of them can be guarded at once.

    Returns
    -------
    FiniteGame
    """
    targets = whole_number(targets, "targets", most=10 * _MOST)
    guards = whole_number(guards, "guards", most=targets)
    check_shape([math.comb(targets, guards), targets])
    posts = np.array(list(itertools.combinations(range(targets), guards)))
    losses = np.tile(np.arange(1, targets + 1), (len(posts), 1))
    np.put_along_axis(losses, posts, 0, axis=1)
    labels = (
        ["Guard " + "+".join(map(str, guarded)) for guarded in (posts + 1).tolist()],
        numbered("Target", targets),
    )
    return FiniteGame.zero_sum(-losses, ["Defender", "Attacker"], labels, "Security game")


def duel(paces: int = 10) -> SimulatorGame:
    """Zero-sum simulator: each duellist has one silent shot, which at pace k hits with chance k / paces.

    Parameters
    ----------
    paces
        The number of moments at which to shoot.

    Returns
    -------
    SimulatorGame
    """
    paces = whole_number(paces, "paces", most=MAX_ACTIONS)
    return SimulatorGame(
        partial(_duel, paces),
        [paces] * 2,
        (-1, 1),
        vectorized=True,
        batch_size=1024,  # A call costs far more than a row.
        player_labels=numbered("Duellist", 2),
        action_labels=[numbered("Pace", paces)] * 2,
        title="Duel",
    )


def _duel(paces: int, shots: Integers, rng: np.random.Generator) -> Floats:
    hits = rng.random(shots.shape) < (shots + 1) / paces
    kills = hits & ~(hits[:, ::-1] & (shots[:, ::-1] < shots))
    return np.subtract(kills, kills[:, ::-1], dtype=np.float64)

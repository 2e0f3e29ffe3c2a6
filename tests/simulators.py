"""Simulators whose mean payoffs are known, and a wrapper that notes what one is asked."""

import numpy as np
from scipy import special

import eqlearn as eq
from eqlearn.queries.draws import row_keys, splitmix
from eqlearn.queries.source import PayoffSource


def _spiked(means, uniforms):
    return 0.2 * means + 0.8 * (uniforms < means / 50)


def _blurred(means, uniforms):
    return 0.8 * means + 0.2 * uniforms


def _coin(means, uniforms):
    return 1.0 * (uniforms < means)


# How a mean in [0, 1] and a uniform number make a payoff, and the slope and offset of its expectation.
NOISES = {"rare prize": (_spiked, 0.216, 0), "additive": (_blurred, 0.8, 0.1), "coin": (_coin, 1, 0)}
SOURCES = "each row", "whole batch", "ignores rng", "plain"


def noisy_table(table, noise="coin", source="each row"):
    """A simulator of `table`, whose payoffs lie in [0, 1], and the FiniteGame of its means."""
    pay, slope, offset = NOISES[noise]
    by_profile, own = np.moveaxis(table, 0, -1), np.random.default_rng(5)

    def payoffs(profiles, rng):
        means = by_profile[tuple(profiles.T)]
        if source == "whole batch":
            # A different number for each profile, but the same for every row that holds that profile.
            return pay(means, rng.random(by_profile.shape)[tuple(profiles.T)])
        return pay(means, (own if source == "ignores rng" else rng).random(means.shape))

    game = eq.SimulatorGame(payoffs, table.shape[1:], vectorized=source != "plain")
    return game, eq.FiniteGame(slope * table + offset)


def deterministic_table(game, vectorized=True):
    by_profile = np.moveaxis(game.payoffs, 0, -1)
    return eq.SimulatorGame(lambda a, rng: by_profile[tuple(a.T)], game.shape, game.bounds, vectorized, True)


def watched(game):
    """The same game, and the list of all profiles that it gets."""
    asked = []

    def payoffs(profiles, rng):
        asked.extend(map(tuple, np.atleast_2d(profiles).tolist()))
        return game.function(profiles, rng)

    return eq.SimulatorGame(payoffs, game.shape, game.bounds, game.vectorized, game.deterministic), asked


def naive_gap(game, distribution):
    """The gap in a deterministic, vectorized simulator, one deviation at a time."""
    profiles, weights = distribution.profiles, distribution.weights
    gap, obeying = 0.0, weights @ game.function(profiles, None)
    for player, actions in enumerate(game.shape):
        for action in range(actions):
            moved = profiles.copy()
            moved[:, player] = action
            gap = max(gap, weights @ game.function(moved, None)[:, player] - obeying[player])
    return gap


def answers(game, profiles, rng):
    """The checked payoffs of a simulator at these profiles."""
    source, profiles = PayoffSource(game, rng), np.asarray(profiles)
    return (
        source.ask_in_common(profiles[None], np.zeros(1, int))[0] if game.vectorized else source.ask(profiles)
    )


def _reshuffled(profiles, rng):
    """Uniform numbers that follow from `rng`, but that any change of action reshuffles, as in an episode."""
    words = splitmix(rng.integers(2**63, size=profiles.shape, dtype=np.uint64), row_keys(profiles)[:, None])
    return ((words >> np.uint64(11)) + 0.5) / 2.0**53


def episodes(means, noise, spread=0.3, **settings):
    """A vectorized simulator of `means[player, *profile]`. Noise that is added has the deviation `spread`."""
    margin = spread * 3**0.5

    def play(profiles, rng):
        centres, luck = means[:, *profiles.T].T, _reshuffled(profiles, rng)
        match noise:
            case "coin":
                return 1.0 * (luck < centres)
            case "duel":
                return np.array([0, 1]) + np.array([1, -1]) * (luck[:, :1] < centres[:, :1])
            case "rare prize":
                return 0.9 * centres + (luck < 0.01) * 10 * centres
            case "shared luck":
                return 1.0 * (rng.random(profiles.shape) < centres)
            case "shared by a batch":
                return 1.0 * (centres > rng.random(means.shape)[:, *profiles.T].T)
            case "added":
                return centres + margin * rng.uniform(-1, 1, profiles.shape)
            case "uniform":
                return centres + margin * (2 * luck - 1)
            case "student":
                return centres + spread * special.stdtrit(3, luck) / 3**0.5
            case "log-normal":
                return (
                    centres + spread * (np.exp(special.ndtri(luck)) - np.e**0.5) / (np.e * (np.e - 1)) ** 0.5
                )

    added = means.min() - margin, means.max() + margin
    bounds = {
        "student": None,
        "log-normal": None,
        "uniform": added,
        "added": added,
        "rare prize": (0, 11 * means.max()),
    }
    return eq.SimulatorGame(play, means.shape[1:], bounds.get(noise, (0, 1)), vectorized=True, **settings)

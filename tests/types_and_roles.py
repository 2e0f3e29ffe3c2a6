"""Small games with types or roles, and their gaps by plain enumeration."""

import itertools
import math

import numpy as np

import eqlearn as eq


def typed_gains(game, means, strategies):
    """Each player's ex-ante gain. `means(actions, types)` gives the mean payoffs of a batch."""
    players, gains = game.players, []
    grid = np.indices(game.types + game.shape).reshape(2 * players, -1).T
    types, actions = grid[:, :players], grid[:, players:]
    if game.prior.joint is None:
        chances = np.prod([game.prior.marginals[i][types[:, i]] for i in range(players)], axis=0)
    else:
        chances = game.prior.joint[tuple(types.T)]
    played = np.array([strategies[i][types[:, i], actions[:, i]] for i in range(players)])
    for player, payoffs in enumerate(means(actions, types).T):
        replies = np.zeros(strategies[player].shape)
        weights = chances * np.delete(played, player, axis=0).prod(axis=0)
        np.add.at(replies, (types[:, player], actions[:, player]), weights * payoffs)
        gains.append(replies.max(axis=1).sum() - (replies * strategies[player]).sum())
    return np.array(gains)


class TypedCoins:
    """Random mean payoffs, paid as coins. With `shared`, one number settles all coins of a call."""

    def __init__(self, types, actions, seed, shared=False):
        self.table, self.shared = np.random.default_rng(seed).random((*types, *actions, len(types))), shared

    def means(self, actions, types):
        return self.table[(*types.T, *actions.T)]

    def __call__(self, actions, types, rng):
        return 1.0 * (rng.random(() if self.shared else actions.shape) < self.means(actions, types))


def random_strategies(game, rng, concentration=1.0):
    pairs = zip(game.types, game.shape, strict=True)
    return [rng.dirichlet(np.full(actions, concentration), types) for types, actions in pairs]


def sharing(choices):
    """Those who choose an action share what it is worth."""
    return (1 - choices / 5) / (choices[:, :, None] == choices[:, None]).sum(axis=2)


def sharing_gain(mix, players):
    """What one player gains in `sharing` if all play `mix`, in closed form."""
    mix = np.maximum(mix, 1e-9)
    payoffs = (1 - np.arange(len(mix)) / 5) * (1 - (1 - mix) ** players) / (players * mix)
    return payoffs.max() - payoffs @ mix


def coins(means, shape, **options):
    """A simulator that pays coins with the chances `means(profiles)`."""

    def play(profiles, rng):
        return 1.0 * (rng.random(profiles.shape) < means(profiles))

    return eq.SimulatorGame(play, shape, vectorized=True, **{"batch_size": 1024} | options)


def randomly_seated(means, shape, roles):
    """The table of the game in which each role's seats are dealt at random."""
    players = len(shape)
    profiles, total = np.indices(shape).reshape(players, -1).T, np.zeros((math.prod(shape), players))
    orders = [
        list(order)
        for order in itertools.permutations(range(players))
        if all(roles[seat] == roles[player] for seat, player in enumerate(order))
    ]
    for order in orders:
        total[:, order] += means(profiles[:, order])
    return eq.FiniteGame((total / len(orders)).T.reshape(players, *shape))


def looked_up(table):
    """`means` for a table of shape (N, A1, ..., AN)."""
    return lambda profiles: table[:, *profiles.T].T

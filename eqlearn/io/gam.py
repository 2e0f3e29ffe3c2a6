"""GameTracer's files: the sizes, then each player's payoffs, with the first player's action fastest."""

import math

import numpy as np

from eqlearn.core.limits import check_players, check_shape
from eqlearn.games.finite import FiniteGame
from eqlearn.io.tokens import Tokens, number_lines


def parse_gam(text: str) -> FiniteGame:
    tokens = Tokens(text)
    players = tokens.count("the number of players")
    check_players(players)
    shape = tokens.action_counts(players)
    check_shape(shape)
    blocks = tokens.last_numbers(players * math.prod(shape), "payoff")
    return FiniteGame(np.moveaxis(blocks.reshape((*shape, players), order="F"), -1, 0))


def format_gam(game: FiniteGame) -> str:
    blocks = game.payoffs.reshape(game.players, -1, order="F")
    return f"{game.players}\n{' '.join(map(str, game.shape))}\n\n{number_lines(blocks)}"

"""Ready-made games. Each is a function whose arguments all have defaults; `names()` lists them."""

from eqlearn.catalog.auctions import all_pay_auction, first_price_auction, noisy_auction, second_price_auction
from eqlearn.catalog.bandits import bandit
from eqlearn.catalog.classics import (
    battle_of_the_sexes,
    chicken,
    coordination,
    matching_pennies,
    prisoners_dilemma,
    rock_paper_scissors,
    shapley,
    stag_hunt,
    travellers_dilemma,
)
from eqlearn.catalog.contests import blotto, duel, security
from eqlearn.catalog.generators import (
    random_game,
    random_polymatrix,
    random_zero_sum,
    zero_sum_polymatrix,
    zero_sum_ring,
)
from eqlearn.catalog.lookup import by_name, names, summary
from eqlearn.catalog.markets import commute, congestion, cournot, public_goods
from eqlearn.catalog.private_values import private_all_pay, private_first_price, private_second_price
from eqlearn.catalog.saddles import bilinear_saddle, random_saddle

__all__ = [
    "all_pay_auction",
    "bandit",
    "battle_of_the_sexes",
    "bilinear_saddle",
    "blotto",
    "by_name",
    "chicken",
    "commute",
    "congestion",
    "coordination",
    "cournot",
    "duel",
    "first_price_auction",
    "matching_pennies",
    "names",
    "noisy_auction",
    "prisoners_dilemma",
    "private_all_pay",
    "private_first_price",
    "private_second_price",
    "public_goods",
    "random_game",
    "random_polymatrix",
    "random_saddle",
    "random_zero_sum",
    "rock_paper_scissors",
    "second_price_auction",
    "security",
    "shapley",
    "stag_hunt",
    "summary",
    "travellers_dilemma",
    "zero_sum_polymatrix",
    "zero_sum_ring",
]

"""A payoff table from a list of profiles and their payoffs."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.errors import InputError
from eqlearn.core.limits import check_players


def mean_payoffs(
    profiles: Integers, payoffs: Floats, shape: Sequence[int], describe: Callable[[Sequence[int]], str]
) -> Floats:
    """Average the rows of `payoffs` for each profile. `describe` names a profile that has none."""
    check_players(len(shape))
    total = math.prod(shape)
    if total <= len(profiles):
        cells = np.ravel_multi_index(tuple(profiles.T), shape)
        if np.array_equal(cells, np.arange(total)):
            return payoffs.T.reshape(-1, *shape)
        repeats = np.bincount(cells, minlength=total)
        if repeats.all():
            means = [np.bincount(cells, own) / repeats for own in payoffs.T]
            return np.reshape(means, (-1, *shape))
    seen = set(map(tuple, profiles.tolist()))
    missing = next(itertools.filterfalse(seen.__contains__, _in_order(shape)))
    raise InputError(
        f"there are no payoffs for the profile {describe(missing)}; "
        f"{len(seen):,} of the {total:,} profiles have some"
    )


def _in_order(shape: Sequence[int]) -> Iterator[tuple[int, ...]]:
    """Unlike `itertools.product`, this does not first list each player's actions, which may be too many."""
    strides = [math.prod(shape[player + 1 :]) for player in range(len(shape))]
    for cell in itertools.count():
        yield tuple(cell // stride % count for stride, count in zip(strides, shape, strict=True))

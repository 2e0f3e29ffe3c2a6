"""Which stored calls a job makes again. Actions change one at a time, so they cover as many as they can."""

import math

import numpy as np

from eqlearn.core.arrays import Array, Integers, even_groups, offsets
from eqlearn.games.base import QueriedGame
from eqlearn.games.replayable_rng import draw_states
from eqlearn.queries.recall import Recall
from eqlearn.queries.records import NO_KEYS, Calls

MOST_CHECKS = 16
_LEAST_QUERIES, _MOST_QUERIES, _SHARE_OF_STORE = 8, 256, 0.02
_CANDIDATES = 256
_WORTH_AGAIN = 0.01
"""Of one more check of an action, as a share of the one before."""


def most_rows(game: QueriedGame) -> float:
    """Of a call that the game can take."""
    return 1 if game.discrete and not game.vectorized else game.batch_size or math.inf


def chosen_calls(game: QueriedGame, recall: Recall, remaining: int, rng: np.random.Generator) -> list[Calls]:
    """Pick a few, in order of size. If all are large, one of the smallest is made all the same."""
    affordable = remaining // 4 or min(remaining, 1)
    allowed = int(min(max(_SHARE_OF_STORE * len(recall.payoffs), _LEAST_QUERIES), _MOST_QUERIES, affordable))
    stored = [calls for calls in recall.calls if calls.queries]
    if game.discrete and game.deterministic:  # Any rows can be asked for, whatever calls they came in.
        smallest = min((calls.profiles.shape[1] for calls in stored), default=0)
        count = min(max(allowed, smallest), _MOST_QUERIES if game.vectorized else MOST_CHECKS, affordable)
        picks = _covering(game, [recall.profiles[:, None]], count, count, rng)
        return [
            Calls(
                recall.profiles[rows][None].astype(np.int64),
                recall.payoffs[rows][None],
                draw_states(rng, 1),
                NO_KEYS,
            )
            for group in even_groups(np.array([row for _, row in picks], np.int64), game.rows_per_call)[::-1]
            for rows in group
        ]
    stored = [calls for calls in stored if calls.profiles.shape[1] <= min(most_rows(game), affordable)]
    allowed = max(allowed, min((calls.profiles.shape[1] for calls in stored), default=0))
    stored = [calls for calls in stored if calls.profiles.shape[1] <= allowed]
    picks = _covering(game, [calls.profiles for calls in stored], allowed, MOST_CHECKS, rng)
    chosen = (stored[part].select(slice(index, index + 1)) for part, index in picks)
    return sorted(chosen, key=lambda call: call.queries)


def _covering(
    game: QueriedGame, parts: list[Array], queries: int, most: int, rng: np.random.Generator
) -> list[tuple[int, int]]:
    """Places (part, call) in `parts[part][call, row]`: one by one, the most new actions for each query."""
    if not sum(map(len, parts)):
        return []
    places, firsts = _candidates(game, parts, rng), offsets(game.sizes)
    calls = [parts[part][index] for part, index in places]
    actions = [np.unique(call + firsts[:-1]) if game.discrete else firsts[:1] for call in calls]
    starts, every = offsets(list(map(len, actions)))[:-1], np.concatenate(actions)
    costs, worths = np.array(list(map(len, calls)), float), np.ones(firsts[-1])
    picks: list[tuple[int, int]] = []
    while len(picks) < most and (open_to := costs <= queries).any():
        best = np.where(open_to, np.add.reduceat(worths[every], starts) / costs, -1).argmax()
        picks.append(places[best])
        worths[actions[best]] *= _WORTH_AGAIN
        queries, costs[best] = queries - len(calls[best]), np.inf
    return picks


def _candidates(game: QueriedGame, parts: list[Array], rng: np.random.Generator) -> list[tuple[int, int]]:
    """In random order: some calls at random and, since most go to a few actions, one for each action."""
    starts, firsts = offsets(list(map(len, parts))), offsets(game.sizes)
    holders: Integers = np.full(firsts[-1], -1)
    for part in rng.permutation(len(parts)) if game.discrete else ():
        order = rng.permutation(len(parts[part]))
        holders[parts[part][order] + firsts[:-1]] = starts[part] + order[:, None, None]
    numbers = np.union1d(
        rng.permutation(holders[holders >= 0])[:_CANDIDATES],
        rng.choice(starts[-1], min(starts[-1], _CANDIDATES), replace=False),
    )
    numbers = rng.permutation(numbers)
    within = starts.searchsorted(numbers, "right") - 1
    return list(zip(within.tolist(), (numbers - starts[within]).tolist(), strict=True))

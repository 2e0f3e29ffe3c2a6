"""Stored calls, made again, by which a job notices that a simulator has changed under its version."""

from itertools import cycle, groupby, islice

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.core.errors import BadAnswerError
from eqlearn.queries.recall import Recall
from eqlearn.queries.records import Calls
from eqlearn.queries.source import PayoffSource

MOST_CHECKS = 16
_LEAST_QUERIES, _MOST_QUERIES, _SHARE_OF_STORE = 8, 256, 0.02
_LEAST_REPEATS, _MOST_REPEATS = 24, 2000
_EXPECTED_SURPRISES = 12
"""A call is repeated until randomness of the simulator's own would have shown this often."""


def check_version(source: PayoffSource, rng: np.random.Generator) -> None:
    """Refuse a repeatable simulator that now answers otherwise. `rng` picks the calls."""
    if source.recall is None:
        return
    game, latest = source.game, []
    for _, alike in groupby(_chosen_calls(source, source.recall, rng), lambda call: call.queries):
        stored = Calls(*map(np.concatenate, zip(*alike, strict=True)))
        answers = source.ask_again(stored.profiles, stored.states)
        latest += [(stored.select(slice(k, k + 1)), now) for k, now in enumerate(answers)]
    for call, now in latest:
        if (changed := game.differs(now, call.payoffs[0]).any(axis=1)).any():
            row = changed.argmax()
            if _is_repeatable(source, (call, now), latest, _repeats(source.recall, now[row])):
                raise BadAnswerError(
                    f"the simulator has changed under version {game.version!r}: "
                    f"{game.where(call.profiles[0, row])}, it paid {call.payoffs[0, row].tolist()} "
                    f"and now pays {now[row].tolist()} with the same random numbers; "
                    "give the game a new version"
                )
            return


def _chosen_calls(source: PayoffSource, recall: Recall, rng: np.random.Generator) -> list[Calls]:
    """Pick a few, in order of size. If all are large, the smallest is made all the same."""
    game, affordable = source.game, source.remaining // 4
    allowed = min(max(_SHARE_OF_STORE * len(recall.payoffs), _LEAST_QUERIES), _MOST_QUERIES, affordable)
    most_rows = 1 if game.discrete and not game.vectorized else game.batch_size or affordable
    offered = [
        calls.select(slice(index, index + 1))
        for calls in recall.calls
        if calls.profiles.shape[1] <= min(most_rows, affordable)
        for index in rng.choice(len(calls.payoffs), min(len(calls.payoffs), 4 * MOST_CHECKS), replace=False)
    ]
    chosen: list[Calls] = []
    for call in map(offered.__getitem__, rng.permutation(len(offered))):
        if call.queries <= allowed and len(chosen) < MOST_CHECKS:
            chosen.append(call)
            allowed -= call.queries
    return sorted(chosen or offered, key=lambda call: call.queries)[: len(chosen) or 1]


def _repeats(recall: Recall, payoffs: Floats) -> int:
    """If nearly all stored answers are these payoffs, it takes many repeats to see any other."""
    others: Array = (recall.payoffs != payoffs).any(axis=1)
    return int(np.clip(_EXPECTED_SURPRISES / others.mean(), _LEAST_REPEATS, _MOST_REPEATS))


def _is_repeatable(
    source: PayoffSource, suspect: tuple[Calls, Floats], checked: list[tuple[Calls, Floats]], repeats: int
) -> bool:
    """Whether calls keep giving their latest answers. Randomness of its own may show only in some of them."""
    if source.game.deterministic:
        return True
    turns = (turn for other in cycle(checked) for turn in (suspect, other))
    for call, payoffs in islice(turns, 2 * repeats):
        if call.queries > source.remaining:
            break
        if source.game.differs(source.ask_again(call.profiles, call.states)[0], payoffs).any():
            return False
    return True

"""Snapshots of a match."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from eqlearn.core.errors import InputError
from eqlearn.engine.checkpoints.snapshot import Snapshot, capture, restore
from eqlearn.engine.game_kernels.base import GameKernels
from eqlearn.engine.match import Match
from eqlearn.feedback.timing import DelaySequence
from eqlearn.games.base import Game
from eqlearn.learners.base import Learner, Role
from eqlearn.sets import ConvexSet

_SETTINGS = GameKernels, Game, ConvexSet, Learner, Role, DelaySequence


def state_of(match: Match, *others: Any, share: slice = slice(None)) -> Snapshot:
    """Of a match at rest, with this share of its blocks, and of `others` that follow it."""
    for block in match.blocks[share]:
        block.fetch_all()
    # A sparse record stages a chunk of profiles in a large buffer, which is spent once the match is at rest.
    joints = [block.tally.joint for block in match.blocks]
    buffers = [own for joint in joints for own in joint.collected if id(own) not in map(id, joint.adjusted)]
    fixed = _tables((*vars(match.kernels).values(), *buffers))
    return capture(_roots(match, others, share), _SETTINGS, fixed)


def set_state(match: Match, snapshot: Snapshot, *others: Any, share: slice = slice(None)) -> None:
    """The match must not have played in this process."""
    roots = _roots(match, others, share)
    restore(roots, snapshot)
    if match.agenda.chunk != match.chunk:
        raise InputError(f"it was played in chunks of {match.agenda.chunk:,} rounds, not {match.chunk:,}")
    match.played, match.total_weight = roots[1:3]


def horizon_of(snapshot: Snapshot) -> int:
    return int(snapshot.nodes[1][1])


def _roots(match: Match, others: tuple[Any, ...], share: slice) -> list[Any]:
    return [match.horizon, match.played, match.total_weight, match.agenda, match.blocks[share], *others]


def _tables(value: Any) -> Iterator[Any]:
    """The kernels' own arrays hold the game, which is large and never changes."""
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, tuple):
        for member in value:
            yield from _tables(member)

"""Stored calls, made again, by which a job notices that a simulator has changed under its version."""

from itertools import cycle, groupby, islice

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.core.errors import BadAnswerError, UnexpectedDrawError
from eqlearn.queries.recall import Recall
from eqlearn.queries.records import Calls, Dispute
from eqlearn.queries.source import PayoffSource
from eqlearn.queries.spot_choice import chosen_calls, most_rows

_LEAST_REPEATS, _MOST_REPEATS = 24, 2000
_EXPECTED_SURPRISES = 12
"""A call is repeated until randomness of the simulator's own would have shown this often."""


def check_version(source: PayoffSource, rng: np.random.Generator) -> None:
    """Refuse a repeatable simulator that now answers otherwise. `rng` picks the calls."""
    if source.recall is None or source.samples is None:
        return
    disputes = source.samples.disputes(source.origin)
    for dispute in disputes:
        if not dispute.settled:
            _repeat(source, source.recall, [_owed_call(source, dispute)])
            source.samples.note(dispute._replace(settled=True))
    if disputes and all(dispute.settled for dispute in disputes):  # Where it changed once, it may again.
        call = disputes[-1].call_in(source.origin)
        if call and call.queries <= min(most_rows(source.game), source.remaining // 4):
            _repeat(source, source.recall, [call])
    _repeat(source, source.recall, chosen_calls(source.game, source.recall, source.remaining, rng))


def _owed_call(source: PayoffSource, dispute: Dispute) -> Calls:
    """The call that disagreed. Nothing else can show that the simulator is back as it was."""
    if (call := dispute.call_in(source.origin)) is None:
        obstacle = "this game lacks one of its actions"
    elif call.queries > most_rows(source.game):
        obstacle = f"this game takes no call of {call.queries:,} rows"
    elif call.queries > source.remaining:
        obstacle = "max_queries leaves too few queries for it"
    else:
        return call
    raise BadAnswerError(
        f"an earlier job found that the simulator has changed under version {source.game.version!r}, and the "
        f"call that showed it cannot be repeated: {obstacle}; give the game a new version"
    )


def _repeat(source: PayoffSource, recall: Recall, calls: list[Calls]) -> None:
    """Make `calls` again. Unless they are cleared, the store remembers those that disagree."""
    game = source.game
    latest: list[tuple[Calls, Floats]] = []
    for _, alike in groupby(calls, lambda call: call.queries):
        asked = list(alike)
        stored = Calls(*map(np.concatenate, zip(*asked, strict=True)))
        try:
            latest += zip(asked, source.ask_again(stored.profiles, stored.states), strict=True)
        except BadAnswerError as error:  # Such as a payoff past the bounds, which may be a change too.
            if not isinstance(error, UnexpectedDrawError):
                source.dispute(asked)
            raise
    changes = [(call, now, game.differs(now, call.payoffs[0]).nonzero()[0]) for call, now in latest]
    if not (changes := [(call, now, rows) for call, now, rows in changes if len(rows)]):
        return
    call, now, rows = changes[0]
    row = rows[0]
    try:
        if _is_repeatable(source, (call, now), latest, _repeats(recall, now[row])):
            raise BadAnswerError(
                f"the simulator has changed under version {game.version!r}: "
                f"{game.where(call.profiles[0, row])}, it paid {call.payoffs[0, row].tolist()} "
                f"and now pays {now[row].tolist()} with the same random numbers; "
                "give the game a new version"
            )
    except BaseException:
        source.dispute(
            _only(call, np.unique(rows)) if game.discrete and game.deterministic else call
            for call, _, rows in changes
        )
        raise


def _only(call: Calls, rows: Array) -> Calls:
    return call._replace(profiles=call.profiles[:, rows], payoffs=call.payoffs[:, rows])


def _repeats(recall: Recall, payoffs: Floats) -> int:
    """If nearly all stored answers are these payoffs, it takes many repeats to see any other."""
    others: Array = (recall.payoffs != payoffs).any(axis=1)
    share = max(others.sum(), 1) / max(len(others), 1)
    return int(np.clip(_EXPECTED_SURPRISES / share, _LEAST_REPEATS, _MOST_REPEATS))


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

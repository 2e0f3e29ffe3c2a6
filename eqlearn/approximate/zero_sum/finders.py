"""Ever better strategies in a zero-sum simulator. Nothing here affects whether a certificate is valid."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from eqlearn.analysis.matrices.minimax import minimax
from eqlearn.analysis.sampling.oracle import Memo, Oracle
from eqlearn.approximate.play import Players, mean_payoffs
from eqlearn.approximate.zero_sum.dynamics import match_positions
from eqlearn.approximate.zero_sum.result import Look
from eqlearn.arrays import Floats, Integers

_LOOK_GROWTH = 0.25
_BATCH = 2**16
_LEAST_DRAWS = 16
_SAMPLES_PER_NOISE = 25
"""For a target g, a table is worth this many times actions * variance / g^2 queries before an audit."""


class Candidate(NamedTuple):
    strategies: list[Floats]
    value: float
    cost: int
    """The queries spent on finding it and those before it."""
    last: bool
    """Whether the budget is too short for another."""


def played(players: Players, share: float, looks: list[Look]) -> Iterator[Candidate]:
    """The learners' averages, each time that play has tripled. Half the budget stays for the audit."""
    oracle, match = players.oracle, players.match
    wanted = min(0.05 / share**2, 1000) * sum(oracle.game.shape)
    while True:
        stop = match.played + max(min(int(wanted) - match.played, oracle.remaining // 2), 1)
        while match.played < min(stop, match.horizon) and oracle.remaining:
            players.play(min(_LOOK_GROWTH * match.played, stop - match.played))
            looks.append(Look(oracle.queries, *match_positions(match)))
        last = oracle.remaining < 4 * match.played or 3 * match.played > match.horizon
        yield Candidate(looks[-1].strategies, float(mean_payoffs(match)[0]), match.played, last)
        wanted = 3 * match.played


def tabulated(oracle: Oracle, share: float, looks: list[Look]) -> Iterator[Candidate]:
    """Equilibria of a table of sample means, which is sampled most where the last equilibrium plays."""
    game = oracle.game
    counts, sums, squares = np.zeros((3, game.profile_count))

    def sample(cells: Integers) -> None:
        payoffs = _ask_in_batches(oracle, np.column_stack(np.unravel_index(cells, game.shape)))
        shares = (payoffs[:, 0] - game.bounds[0, 0]) / game.loss_units[0]
        for total, values in (counts, 1), (sums, shares), (squares, shares**2):
            np.add.at(total, cells, values)

    sample(np.tile(np.arange(game.profile_count), 2))
    wanted = 0.0
    while True:
        table, spent = (sums / counts).reshape(game.shape), int(counts.sum())
        x, y = minimax(table)
        looks.append(Look(oracle.queries, [x, y]))
        variance = (squares - sums**2 / counts).sum() / (counts - 1).sum()
        enough = max(wanted, _SAMPLES_PER_NOISE * sum(game.shape) * variance / share**2)
        if spent >= enough or oracle.remaining < 2 * spent:
            value = game.bounds[0, 0] + x @ table @ y * game.loss_units[0]
            yield Candidate([x, y], float(value), spent, oracle.remaining < 4 * spent)
            wanted = enough = 3 * spent
        # A gain is a row's mean against y, or a column's against x.
        needs = (np.add.outer(x / len(y), y / len(x)) + 0.5 / table.size).ravel()
        more = max(min(spent, int(enough) + 1 - spent, oracle.remaining // 3), 1)
        for size in np.diff([*range(0, more, _BATCH), more]):
            sample(oracle.rng.choice(table.size, int(size), p=needs / needs.sum()))


def _ask_in_batches(oracle: Oracle, profiles: Integers) -> Floats:
    """The rows of a call may share their noise, so a vectorized simulator gets many small calls."""
    rows = min(oracle.game.profile_count, len(profiles) // _LEAST_DRAWS + 1) if oracle.game.vectorized else 1
    whole = len(profiles) // rows * rows
    parts = profiles[:whole].reshape(-1, rows, 2), profiles[None, whole:]
    return np.vstack(
        [oracle.ask_in_common(own, np.arange(len(own))).reshape(-1, 2) for own in parts if own.size]
    )


def double_oracle(memo: Memo, looks: list[Look]) -> Iterator[tuple[list[Floats], Floats, float]]:
    """Strategies with their exact gains and value, from the rows and columns of best replies alone.

    It ends at an equilibrium, or with the budget, which must cover one row and one column.
    """
    shape = memo.game.shape
    chosen = [np.zeros(0, np.int64), np.zeros(0, np.int64)]
    faced = [np.zeros((0, actions, 2)) for actions in shape[::-1]]  # [own action, other's action, player]
    fresh = [np.zeros(1, np.int64), np.zeros(1, np.int64)]
    while True:
        for player, new in enumerate(fresh):
            lines = np.stack(np.meshgrid(new, range(shape[1 - player]), indexing="ij"), axis=-1)
            payoffs = memo.ask((lines[..., ::-1] if player else lines).reshape(-1, 2)).reshape(lines.shape)
            chosen[player], faced[player] = (
                np.append(chosen[player], new),
                np.vstack([faced[player], payoffs]),
            )
        mixtures = minimax(faced[0][:, chosen[1], 0])
        strategies = [
            np.bincount(*own).astype(np.float64) for own in zip(chosen, mixtures, shape, strict=True)
        ]
        replies = [mixtures[1 - player] @ faced[1 - player][..., player] for player in (0, 1)]
        gains = np.array([(own.max() - own) @ mixed for own, mixed in zip(replies, strategies, strict=True)])
        looks.append(Look(memo.queries, strategies, None, float(gains.sum())))
        yield strategies, gains, float(replies[0] @ strategies[0])
        # Several replies at once keep the number of solves small.
        most = 1 + max(map(len, chosen)) // 8
        if memo.game.profile_count - len(memo.known()[0]) > memo.remaining:
            most = min(most, memo.spare // sum(shape))
        for player, own in enumerate(replies):
            better = np.flatnonzero(own > own[chosen[player]].max())
            fresh[player] = better[np.argsort(-own[better], kind="stable")[:most]]
        if not any(map(len, fresh)):
            return

"""The exact equilibrium of a deterministic zero-sum simulator, from few of its rows and columns."""

from collections.abc import Iterator

import numpy as np

from eqlearn.analysis.matrices.minimax import minimax
from eqlearn.certificates.evidence import KnownGains
from eqlearn.concepts.deviations import Deviations
from eqlearn.queries.memo import MemoSource
from eqlearn.search.history import Logbook, Look


def double_oracle(memo: MemoSource, log: Logbook) -> Iterator[KnownGains]:
    """Strategies with their exact gains, from the rows and columns of best replies alone.

    It ends at an equilibrium, or with the budget, which must cover one row and one column.
    """
    shape, log.method = memo.game.sizes, "double oracle"
    deviations = Deviations.fixed_actions(shape).summed()
    chosen = [np.zeros(0, np.int64), np.zeros(0, np.int64)]
    faced = [np.zeros((0, actions, 2)) for actions in shape[::-1]]  # [reply action, other's action, player]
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
            np.bincount(*parts).astype(np.float64) for parts in zip(chosen, mixtures, shape, strict=True)
        ]
        # The likeliest payoffs are taken off before any sum, so that an offset costs no digits.
        base = faced[0][mixtures[0].argmax(), strategies[1].argmax()]
        replies = [
            mixtures[1 - player] @ (faced[1 - player][..., player] - base[player]) for player in (0, 1)
        ]
        pairs = list(zip(replies, strategies, strict=True))
        best = [(reply.max() - reply) @ mixed for reply, mixed in pairs]
        gains = np.concatenate(
            [gain - (reply.max() - reply) for gain, reply in zip(best, replies, strict=True)]
        )
        log.looks.append(Look(memo.budget.spent, strategies, None, float(sum(best))))
        yield KnownGains(deviations, strategies, gains, base + [reply @ mixed for reply, mixed in pairs])
        # Several replies at once keep the number of solves small.
        most = 1 + max(map(len, chosen)) // 8
        if shape[0] * shape[1] - len(memo.known()[0]) > memo.remaining:
            most = min(most, memo.spare // sum(shape))
        for player, reply in enumerate(replies):
            better = np.flatnonzero(reply > reply[chosen[player]].max())
            fresh[player] = better[np.argsort(-reply[better], kind="stable")[:most]]
        if not any(map(len, fresh)):
            return

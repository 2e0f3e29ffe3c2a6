"""The search for a Nash equilibrium of a deterministic simulator, and when it has gone far enough."""

from collections.abc import Generator, Iterator

import numpy as np

from eqlearn.certificates.evidence import KnownGains
from eqlearn.certificates.scale import seen_spreads
from eqlearn.concepts.deviations import Deviations
from eqlearn.games.roles import Seating
from eqlearn.queries.memo import MemoSource
from eqlearn.search.constant_sum import SumWatcher
from eqlearn.search.history import SUMMED_GAINS, Logbook
from eqlearn.search.loop import Proposal
from eqlearn.search.proposers.double_oracle import double_oracle
from eqlearn.search.proposers.subgame_nash import subgame_equilibria
from eqlearn.search.targets import exact_target, is_rounding


def exact_equilibria(
    memo: MemoSource, deviations: Deviations, watcher: SumWatcher | None, given: float | None, log: Logbook
) -> Generator[Proposal, None, bool]:
    """Offer strategies with their exact gains. Return whether no other method could do better."""
    solved = False
    for evidence in _candidates(memo, deviations, watcher, log):
        spreads = seen_spreads(memo.game, memo.known()[1])
        solved = solved or is_rounding(evidence, spreads)
        yield Proposal(evidence, np.array([given or exact_target(evidence, spreads)]))
    return solved or (bool(log.looks) and not memo.spare)


def _candidates(
    memo: MemoSource, deviations: Deviations, watcher: SumWatcher | None, log: Logbook
) -> Iterator[KnownGains]:
    sizes = memo.game.sizes
    if watcher and min(sum(sizes), sizes[0] * sizes[1]) <= memo.remaining:
        yield from watcher.while_constant(double_oracle(memo, log))
    log.gap_name = SUMMED_GAINS
    yield from subgame_equilibria(memo, Seating.of(memo.game), deviations, log)

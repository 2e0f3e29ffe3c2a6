"""The search for a Nash equilibrium of a deterministic simulator, and when it has gone far enough."""

from collections.abc import Generator, Iterator
from typing import cast

import numpy as np

from eqlearn.certificates.evidence import KnownGains
from eqlearn.certificates.scale import seen_spreads
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats
from eqlearn.games.roles import Seating
from eqlearn.queries.memo import MemoSource
from eqlearn.search.constant_sum import SumWatcher
from eqlearn.search.history import SUMMED_GAINS, Logbook
from eqlearn.search.loop import Proposal
from eqlearn.search.proposers.double_oracle import double_oracle
from eqlearn.search.proposers.subgame_nash import subgame_equilibria
from eqlearn.search.stakes.wide import widest_spread
from eqlearn.search.targets import capped_spreads, exact_target, is_rounding


def exact_equilibria(
    memo: MemoSource, deviations: Deviations, watcher: SumWatcher | None, given: float | None, log: Logbook
) -> Generator[Proposal, None, bool]:
    """Offer strategies with their exact gains. Return whether no other method could do better."""
    solved, widest = False, np.full(memo.game.players, np.inf)
    for evidence in _candidates(memo, deviations, watcher, log):
        if all(np.count_nonzero(mix) == 1 for mix in cast(list[Floats], evidence.play)):
            widest = _widest_spreads(Seating.of(memo.game), evidence)
        spreads = capped_spreads(evidence, seen_spreads(memo.game, memo.known()[1]), widest)
        solved = solved or is_rounding(evidence, spreads)
        yield Proposal(evidence, np.array([given or exact_target(evidence, spreads)]))
    return solved or (bool(log.looks) and not memo.spare)


def _widest_spreads(seating: Seating, evidence: KnownGains) -> Floats:
    """Only pure play tells these: against a mix, many actions pay the same."""
    paid = evidence.estimates + evidence.payoffs()[0][evidence.deviations.players]
    by_role = np.split(paid[None], evidence.deviations.block_starts[1:], axis=1)
    return np.array(list(map(widest_spread, by_role)))[seating.role_of]


def _candidates(
    memo: MemoSource, deviations: Deviations, watcher: SumWatcher | None, log: Logbook
) -> Iterator[KnownGains]:
    sizes = memo.game.sizes
    if watcher and min(sum(sizes), sizes[0] * sizes[1]) <= memo.remaining:
        yield from watcher.while_constant(double_oracle(memo, log))
    log.gap_name = SUMMED_GAINS
    yield from subgame_equilibria(memo, Seating.of(memo.game), deviations, log)

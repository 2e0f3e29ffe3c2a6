"""What the searches for a CE, and for the ends of a range, share: a proposer for any finite game."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from eqlearn.analysis.known_payoffs import as_table
from eqlearn.certificates.pilot import measure_noise
from eqlearn.certificates.summed import single_profile
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats
from eqlearn.core.errors import InputError, kind_of
from eqlearn.core.memory import require_memory
from eqlearn.games.base import DiscreteGame, Game
from eqlearn.games.polymatrix import PolymatrixGame
from eqlearn.games.simulator import SimulatorGame
from eqlearn.queries.memo import MemoSource
from eqlearn.queries.opening import QueryJob
from eqlearn.search.loop import Proposal
from eqlearn.search.proposers.exact_cce import exact_cce
from eqlearn.search.proposers.learners import LazyPlay
from eqlearn.search.proposers.noisy_columns import NoisyColumns
from eqlearn.search.proposers.penalties import Search, beside_penalties
from eqlearn.search.proposers.rewards import Pursuit
from eqlearn.search.request import query_limit, require_equilibria
from eqlearn.search.stakes.simulated import noisy_targets

NARROW_AIM, WIDE_AIM = 0.3, 0.6
"""The share of its target that noisy play may gain: to be near an exact equilibrium, or to use its leeway."""

_MOST_REMEMBERED_PAYOFFS = 2**26
_BYTES_PER_ROW, _POOL_BYTES_PER_ROW, _POOL_BYTES = 1800, 6000, 1e9
"""Of the solver and the audit, and of the surveyed profiles. HiGHS may crash if it runs out."""


def require_finite_actions(game: Game, what: str) -> DiscreteGame:
    require_equilibria(game)
    if not game.discrete:
        raise InputError(f"{what} needs finitely many actions, not {kind_of(game)}")
    return cast(DiscreteGame, game)


def by_queries(game: DiscreteGame, max_queries: int | None) -> tuple[Game, int]:
    """The game and its budget. Known payoffs are read a few at a time, as a simulator's would be."""
    if game.simulated or game.empirical:
        return game, query_limit(game, max_queries)

    known = as_table(game) if game.tabular else cast(PolymatrixGame, game)
    labels = game.player_labels, game.given_action_labels, game.title
    reader = SimulatorGame(
        lambda profiles, rng: known.payoffs_at(profiles), game.shape, game.bounds, True, True, *labels
    )
    return reader, min(
        query_limit(reader, max_queries), max_queries or _MOST_REMEMBERED_PAYOFFS // game.players
    )


def simulated_proposals(
    job: QueryJob,
    deviations: Deviations,
    learners: LazyPlay,
    given: Floats | None,
    pursuit: Pursuit | None = None,
    aim: float = NARROW_AIM,
    search: Search | None = None,
) -> Iterator[Proposal]:
    """Joint play in a simulator at which `deviations` gain at most `given`, or the default.

    `search` solves the part of the game that has no penalties.
    """
    source = job.source
    if not deviations.moves:
        yield Proposal(
            single_profile(source, deviations), np.zeros(job.game.players) if given is None else given
        )
    elif isinstance(source, MemoSource) and deviations.moves < source.remaining:
        yield from exact_cce(source, deviations, learners, given, pursuit)
    else:
        needed = _BYTES_PER_ROW * deviations.count + min(_POOL_BYTES_PER_ROW * deviations.count, _POOL_BYTES)
        require_memory(needed, f"a noisy search over {deviations.count:,} deviations", "use fewer actions")
        noise = measure_noise(source)
        learners.scale = noise.scale
        targets = noisy_targets(source, noise) if given is None else given
        if search and not job.game.deterministic:
            yield from beside_penalties(job, deviations, noise, targets, search)
        yield from NoisyColumns(source, deviations, noise, learners, targets, aim, pursuit)

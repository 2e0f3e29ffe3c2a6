"""Which way to a CCE suits a noisy simulator. A pilot decides, from how the noise behaves."""

from collections.abc import Callable, Iterator

import numpy as np

from eqlearn.certificates.betting import samples_needed
from eqlearn.certificates.choice import has_small_table, table_design
from eqlearn.certificates.pilot import Noise, measure_noise
from eqlearn.certificates.play_record import PlayRecord
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats
from eqlearn.queries.source import PayoffSource
from eqlearn.search.loop import Proposal
from eqlearn.search.proposers.learners import BanditPlay
from eqlearn.search.proposers.paired_cce import PairedProposer, is_worth_reweighting
from eqlearn.search.proposers.table import TableProposer

_RECORD_EVIDENCE = 9
"""What a record's bound pays for its rows and rungs, beside 3.5 for fixed play."""
_LIGHT = 0.35
"""Noise is light if it is less than this share of the variance of a gain."""
_EXPLORING = 4
"""Ruling out rare prizes in play costs regret too, which makes it this many times as dear."""
_SPARSE_WORTH = 2
"""A sparse answer from large calls is worth this many times the queries of a record."""


def noisy_cce(
    source: PayoffSource,
    deviations: Deviations,
    noise: Noise,
    targets: Floats,
    risk: float,
    learners: Callable[[], BanditPlay],
    own_learners: bool,
) -> Iterator[Proposal]:
    """`own_learners` says that the user chose them or their delays, so that they must do the playing."""
    shares = (targets / noise.scale.units)[targets > 0]
    goal, small = float(np.clip(shares.min(initial=1), 1e-12, 1)), has_small_table(deviations)
    light = noise.paired < _LIGHT * noise.gains
    # Both costs are for one deviation of every player.
    record = _RECORD_EVIDENCE * (2 * noise.payoffs / goal**2 + _EXPLORING / goal)
    audit = len(targets) * float(
        samples_needed(np.array(noise.paired if light else noise.gains), np.array(goal), risk)
    )
    # A record would call such a function for one row at a time, and an audit for several.
    has_thin_calls = source.game.vectorized and not source.game.batch_size
    if small:
        affordable = deviations.count < source.remaining / 200 and not source.game.batch_size
        if affordable and is_worth_reweighting(noise.paired, noise.gains, goal, risk):
            yield from PairedProposer(source, deviations, noise, learners(), targets, risk, True).reweighted(
                2
            )
            noise = measure_noise(source)._replace(
                scale=noise.scale
            )  # The first pilot may have missed rare noise.
        elif own_learners:
            learners().play(min(8 * deviations.count, source.remaining // 8))
        paired = noise.cancels and not source.game.batch_size
        yield from TableProposer(table_design(source, deviations, noise, paired), targets, risk)
    elif own_learners or audit < record * (1 if light and has_thin_calls else 1 / 2):
        yield from PairedProposer(source, deviations, noise, learners(), targets, risk, True)
    else:
        if light and audit < record * (1 if source.game.batch_size else _SPARSE_WORTH):
            yield from PairedProposer(source, deviations, noise, learners(), targets, risk, True).reweighted(
                3
            )
        yield Proposal(PlayRecord(source, deviations, noise.scale, source.guidance(), noise.payoffs), targets)

"""A noisy simulator of any size: play that certifies itself."""

import math
from collections.abc import Iterator

from eqlearn.certificates.designs.movers import MoverDesign
from eqlearn.certificates.play_record import PlayRecord
from eqlearn.certificates.scale import PayoffScale
from eqlearn.certificates.shared import SharedGains
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats
from eqlearn.distributions import JointDistribution
from eqlearn.queries.source import PayoffSource
from eqlearn.search.loop import Proposal

_PURE_TRIES = 2


def self_play(
    source: PayoffSource, deviations: Deviations, scale: PayoffScale, targets: Floats
) -> Iterator[Proposal]:
    """The record of play. When play seems to settle on one profile that is cheaper to audit, that is tried too."""
    record = PlayRecord(source, deviations, scale, source.guidance())
    for _ in range(_PURE_TRIES):
        yield Proposal(record, targets, 0)
        if not source.remaining or record.is_full:
            return
        pure = JointDistribution([record.favourites()], [1], deviations.shape)
        yield Proposal(
            SharedGains(MoverDesign(source, deviations, scale, pure), pure), targets, source.used / 4
        )
    yield Proposal(record, targets, math.inf)

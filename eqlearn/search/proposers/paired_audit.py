"""An audit under common random numbers, of strategies that were found from independent samples.

Independent samples teach a table best, as each tells of every player. Yet an audit must also sample the
actions that tie without being played, and those queries serve one player only.
"""

import math

import numpy as np

from eqlearn.certificates.designs.base import Forecast, TableDesign
from eqlearn.certificates.gain_table import GainTable
from eqlearn.certificates.paired import PairedGains
from eqlearn.certificates.pilot import paired_variance
from eqlearn.certificates.shared import queries_apart
from eqlearn.certificates.summed import listed
from eqlearn.certificates.surveys import Surveyor
from eqlearn.core.arrays import Floats

_PAIRS = 256
_LEAST_SEARCH = 2**12
"""A shorter search is not worth the second pilot."""


class PairedAudit:
    """Prices such an audit, by a pilot at the first strategies that it is asked about."""

    def __init__(self) -> None:
        self._variance: float | None = None

    def cost(
        self, design: TableDesign, play: list[Floats], forecast: Forecast, rooms: Floats, evidence: float
    ) -> float:
        source = design.source
        if self._variance is None:
            if min(source.used, source.remaining) < _LEAST_SEARCH:
                return math.inf
            self._variance = paired_variance(source, design.scale, play, _PAIRS)
        paired = forecast._replace(variances=self._variance * forecast.chances, jumps=np.ones(len(rooms)))
        return float(queries_apart(paired, rooms, evidence) @ forecast.chances)

    def evidence(self, design: TableDesign, play: list[Floats]) -> PairedGains:
        """The guessed table takes out the variance that comes from which profile is drawn."""
        deviations, table = design.deviations, None
        if joint := listed(play):
            gains = deviations.gains_in(design.means.reshape(-1, *deviations.shape), joint.profiles)
            weight = 2 + 4 * design.source.used / len(design.profiles)
            table = GainTable(np.full(gains.shape, weight), weight * gains)
        return PairedGains(Surveyor(design.source, deviations, design.scale.units), play, table)

"""Which evidence suits given play. The game's noise decides, not the user."""

import math

import numpy as np

from eqlearn.certificates.designs.base import TableDesign
from eqlearn.certificates.designs.cell_model import CellModel
from eqlearn.certificates.designs.cells import CellDesign
from eqlearn.certificates.designs.movers import MoverDesign
from eqlearn.certificates.designs.paired_cells import PairedCellDesign
from eqlearn.certificates.evidence import Evidence
from eqlearn.certificates.gain_table import GainTable
from eqlearn.certificates.paired import PairedGains
from eqlearn.certificates.pilot import Noise, measure_noise
from eqlearn.certificates.scale import PayoffScale
from eqlearn.certificates.shared import SharedGains
from eqlearn.certificates.summed import listed, summed_gains
from eqlearn.certificates.surveys import Surveyor
from eqlearn.concepts.deviations import ALWAYS, Deviations
from eqlearn.core.arrays import Floats
from eqlearn.distributions import JointDistribution
from eqlearn.queries.source import PayoffSource

MAX_TABLE_GAINS = 2**22
"""Cells times deviations, of a table that is small enough to be modelled."""
_MOST_CELLS = 2**14
_MOSTLY_CANCELS = 0.3
"""With less than this share of the noise left in a gain, common random numbers are never given up."""


def has_small_table(deviations: Deviations) -> bool:
    cells = math.prod(deviations.shape)
    return (
        len(deviations.shape) <= 16 and cells <= _MOST_CELLS and cells * deviations.count <= MAX_TABLE_GAINS
    )


def table_design(source: PayoffSource, deviations: Deviations, noise: Noise, paired: bool) -> TableDesign:
    """A design whose guesses start from the stored samples, and from all that this job has seen."""
    model = CellModel(deviations.shape, noise.scale, source.guidance())
    source.observe(model.observe)
    apart = CellDesign(source, deviations, noise.scale, model)
    if not paired:
        return apart
    design = PairedCellDesign(source, deviations, noise.scale, model, noise.paired + noise.gains / 16)
    if noise.paired > _MOSTLY_CANCELS * noise.alone:
        design.apart = apart
    else:
        source.observers.remove(model.observe)
    return design


def evidence_for(
    source: PayoffSource, deviations: Deviations, play: JointDistribution | list[Floats]
) -> Evidence:
    """For play that is fixed: its exact gains if those are within reach, or else the cheapest samples."""
    if source.game.deterministic and (exact := summed_gains(Surveyor(source, deviations), play)):
        return exact
    if source.game.deterministic and np.isfinite(source.game.ranges).all():
        return PairedGains(Surveyor(source, deviations), play)
    return sampled_evidence(source, deviations, play, measure_noise(source, play))


def sampled_evidence(
    source: PayoffSource,
    deviations: Deviations,
    play: JointDistribution | list[Floats],
    noise: Noise,
    table: GainTable | None = None,
) -> Evidence:
    scale: PayoffScale = noise.scale
    heavy = noise.paired >= 0.6 * noise.payoffs > 0 and not source.game.deterministic
    if not heavy or (deviations.told != ALWAYS).any():
        return PairedGains(Surveyor(source, deviations, scale.units), play, table)
    if has_small_table(deviations) and (joint := listed(play)) is not None:
        design = table_design(source, deviations, noise, paired=False)
        design.aim(joint.to_dense().ravel())
        return SharedGains(design, play)
    return SharedGains(MoverDesign(source, deviations, scale, play), play)

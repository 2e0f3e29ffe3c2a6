"""Mean payoffs at a few profiles, with or without noise."""

import numpy as np

from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs
from eqlearn.analysis.continuous.movers import Movers
from eqlearn.analysis.continuous.sampler import PairedSampler
from eqlearn.core.arrays import Floats


def mean_payoffs_after(
    payoffs: ExactPayoffs, movers: Movers, position: Floats, trials: list[Floats], queries: int
) -> tuple[Floats, Floats]:
    """Return the `mean_payoffs` at `position` and at each trial."""
    standing = movers.standing(position)
    profiles = (
        np.concatenate([standing[None], movers.trying(standing, trials)[0]]) if trials else standing[None]
    )
    return mean_payoffs(payoffs, movers, profiles, queries)


def mean_payoffs(
    payoffs: ExactPayoffs, movers: Movers, profiles: Floats, queries: int
) -> tuple[Floats, Floats]:
    """Return the mean payoffs [row, player] of `profiles`, and the errors of changes from the first."""
    if ExactPayoffs.of(payoffs.job):
        return (means := payoffs.ask(profiles[:, 0])), 0 * means
    count = max(queries // len(profiles), 1)
    sampler = PairedSampler(payoffs.job.source, movers.cloud)
    answers = sampler.sample(lambda rows: profiles[:, rows], len(profiles), count, 8).mean(axis=1)
    return answers.mean(axis=0), (answers - answers[:, :1]).std(axis=0) / np.sqrt(len(answers))

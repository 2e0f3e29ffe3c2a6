"""A guess at what deviations gain, from samples under common random numbers.

Such samples tell only of differences between a player's actions in one *context*, the actions of the others.
Each context is fitted by least squares, and shrunk towards what the actions gain in all contexts alike.
"""

import numpy as np

from eqlearn.core.arrays import Floats, Integers

_ACTION_VARIANCE = 0.25


class DifferenceModel:
    """One player's payoffs [context, action], in shares, up to a constant for each context.

    Parameters
    ----------
    prior
        A first guess.
    """

    def __init__(self, prior: Floats) -> None:
        self.means, self._prior = prior, prior
        self._laplacians, self._sums = np.zeros((*prior.shape, prior.shape[-1])), np.zeros(prior.shape)
        self._unexplained = 0.0

    def observe(self, contexts: Integers, played: Integers, instead: Integers, gains: Floats) -> None:
        surprises = gains - self._prior[contexts, instead] + self._prior[contexts, played]
        for first, second, sign in (instead, played, 1.0), (played, instead, -1.0):
            np.add.at(self._laplacians, (contexts, first, first), 1.0)
            np.add.at(self._laplacians, (contexts, first, second), -1.0)
            np.add.at(self._sums, (contexts, first), sign * surprises)

    def fit(self, noise: float) -> None:
        """`noise` is the variance of a sampled gain."""
        identity, precisions, sums = (
            np.eye(self._prior.shape[-1]),
            self._laplacians / noise,
            self._sums / noise,
        )
        unexplained = self._unexplained or noise / 16
        self._covariances = np.linalg.inv(precisions + identity / unexplained)
        self._leaning = self._covariances / unexplained  # How much of the shared term each context keeps.
        informing = (self._leaning @ precisions).sum(axis=0)
        informing += identity * (1 / _ACTION_VARIANCE + 1e-12 * np.trace(informing))
        self._shared_covariance = np.linalg.inv(informing)
        shared = self._shared_covariance @ np.einsum("cab,cb->a", self._leaning, sums)
        apart = np.einsum("cab,cb->ca", self._covariances, sums - precisions @ shared)
        self.means = self._prior + shared + apart
        # MacKay's update, held back by as much as a few contexts would tell.
        determined = (identity - self._leaning).trace(axis1=1, axis2=2).sum()
        self._unexplained = max(((apart**2).sum() + 2 * unexplained) / (determined + 2), 1e-4 * noise)

    def doubts(self, play: Floats) -> Floats:
        """The variance of each action's guessed gain over `play[context, action]`."""
        used = np.flatnonzero(play.any(axis=1))
        changes = play[used].sum(axis=1)[:, None, None] * np.eye(play.shape[1]) - play[used, :, None]
        shared = (self._leaning[used] @ changes).sum(axis=0)
        apart = (changes * (self._covariances[used] @ changes)).sum(axis=(0, 1))
        return np.maximum(apart + (shared * (self._shared_covariance @ shared)).sum(axis=0), 0)  # type: ignore[no-any-return]

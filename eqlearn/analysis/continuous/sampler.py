"""Noisy payoffs at several points, which meet the same luck."""

from collections.abc import Callable

import numpy as np

from eqlearn.core.arrays import Floats, Integers
from eqlearn.games.continuous import MAX_ROWS
from eqlearn.point_clouds import PointCloud
from eqlearn.queries.source import PayoffSource

_MOST_NUMBERS = 2**22
_LEAST_DRAWS = 16


class PairedSampler:
    """Draws rows of `cloud`. A vectorized function gets many in a call, unless they share noise."""

    def __init__(self, source: PayoffSource, cloud: PointCloud) -> None:
        self.source, self._chances = source, np.cumsum(cloud.weights)
        self._columns, self._most_members = cloud.profiles.shape[1], MAX_ROWS if source.game.vectorized else 1

    def sample(
        self, profiles_at: Callable[[Integers], Floats], trials: int, count: int, members: float = np.inf
    ) -> Floats:
        """Answers [draw, member, trial, player], for up to `count` rows of the cloud in all.

        `profiles_at(rows)` has the shape [trial, row, column]. Draws are independent of each other. The
        `members` of one are the rows of a call, and so may not be.
        """
        source, batch_size = self.source, self.source.game.batch_size
        count = min(count, max(_MOST_NUMBERS // (trials * self._columns), 1))
        if batch_size:
            members = count // -(-count // batch_size)
        else:
            members = max(int(min(members, self._most_members, count // _LEAST_DRAWS)), 1)
        draws = count // members
        rows = self._chances.searchsorted(source.rng.random(draws * members) * self._chances[-1])
        calls = profiles_at(rows).reshape(trials, draws, members, -1).swapaxes(0, 1)
        answers = source.ask_in_common(
            calls.reshape(-1, members, self._columns), np.arange(draws).repeat(trials)
        )
        answers = answers.reshape(draws, trials, members, -1).swapaxes(1, 2)
        if batch_size:
            return answers.reshape(draws * members, 1, trials, -1)
        self._watch_sharing(answers)
        return answers

    def _watch_sharing(self, answers: Floats) -> None:
        draws, members, trials = answers.shape[:3]
        if members > 1:
            contrasts = answers - answers[:, :, :1] if trials > 1 else answers
            of_draws, of_rows = contrasts.mean(axis=1).var(axis=0).sum(), contrasts.var(axis=(0, 1)).sum()
            if members * of_draws > (1.4 + 8 / np.sqrt(draws)) * of_rows + 1e-24 * np.abs(answers).max() ** 2:
                self._most_members = max(int(of_rows / of_draws / 2), 1)

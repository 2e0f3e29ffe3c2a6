"""Payoffs that are tiny beside the stakes may be only the error of the search, or show a smaller scale."""

import numpy as np

from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs
from eqlearn.core.arrays import Floats

_TINY, _LITTLE_NOISE, _NOTHING = 1e-2, 1e-3, 1e-9
"""As shares of the stakes."""
_NARROWING, _MOST_LOOKS = 8, 6
_STEADY = 0.25
_DRAWS, _STANDARD_ERRORS, _LEAST_BUDGET = 128, 3, 2000


class CloserLooks:
    """Asks for searches in ever narrower windows, until the payoffs vanish or stay as they are.

    Attributes
    ----------
    are_wanted
        Whether the latest play calls for another look.
    share
        Of the usual windows: the width of those to search in.
    earnings
        The sizes of the payoffs, once a look has left them as they were. They are then the most at stake.
    """

    def __init__(self, payoffs: ExactPayoffs) -> None:
        self._payoffs, self.are_wanted, self.share, self._looks = payoffs, False, 1.0, 0
        self._earned, self._before, self.earnings = np.full((3, payoffs.game.players), np.inf)

    def take(self) -> None:
        self.are_wanted, self._before = False, self._earned
        self.share, self._looks = self.share / _NARROWING, self._looks + 1

    def end(self) -> None:
        """Go back to the usual windows, unless a smaller scale was found."""
        self.are_wanted, self._looks = False, _MOST_LOOKS + 1
        if np.isinf(self.earnings).all():
            self.share = 1.0

    def see(self, profile: Floats, earned: Floats, stakes: Floats, in_wide_sets: bool) -> None:
        """Judge the payoffs that were `earned` at `profile`."""
        if self._looks > _MOST_LOOKS or (np.abs(earned) > _TINY * stakes).any():
            return
        if ExactPayoffs.of(self._payoffs.job):
            if abs(earned.sum()) <= _NOTHING * np.abs(earned).max() and not in_wide_sets:
                return  # Zero-sum games often have a value of 0, and looks at kinks are dear.
            errors = noise = np.maximum(self._payoffs.roughness, _NOTHING * stakes)
        elif self._payoffs.job.budget.remaining < _LEAST_BUDGET:
            return
        else:
            answers = self._payoffs.job.source.ask(np.tile(profile, (_DRAWS, 1)))
            earned, noise = answers.mean(axis=0), answers.std(axis=0)
            errors = np.maximum(_STANDARD_ERRORS * noise / np.sqrt(_DRAWS), _NOTHING * stakes)
        self._earned, sizes = earned, np.abs(earned)
        if not (shown := sizes > errors).any() or (noise > _LITTLE_NOISE * stakes).any():
            return
        if (np.abs(earned - self._before) > _STEADY * sizes + errors)[shown].any():
            self.are_wanted = self._looks < _MOST_LOOKS
            return
        self.earnings = np.where(shown, np.maximum(sizes, noise), sizes[shown].max())
        self.share = min(self.share, _NARROWING * float(np.sqrt(self.earnings / stakes).max()))
        self.end()

"""One player, whose arms pay independent random rewards."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Integers, brief, frozen
from eqlearn.core.checks import finite_array, positive_number
from eqlearn.core.errors import InputError
from eqlearn.games.base import DiscreteGame, Labels
from eqlearn.games.finite import FiniteGame
from eqlearn.games.simulator import SimulatorGame


class StochasticBandit(DiscreteGame):
    """A multi-armed bandit.

    The regret of a run is its pseudo-regret: the sum over arms of the gap times the number of pulls.

    Parameters
    ----------
    means
        The mean reward of each arm.
    rewards
        "bernoulli", "beta", or `function(arm, rng)`, which returns a reward whose mean is `means[arm]`.
    bounds
        The lowest and the highest reward. Bernoulli and Beta rewards are stretched to them.
    concentration
        alpha + beta of every arm's Beta law. The larger it is, the less rewards vary.
    vectorized
        Whether `function` takes an array of arms, and returns a reward for each.
    arm_labels
        A name for each arm.
    title
        A name for the game, which summaries and figures show.

    Attributes
    ----------
    gaps
        How far each arm's mean is below the best.
    simulator
        The user's function as a one-player game, if there is one.

    Examples
    --------
    >>> StochasticBandit([0.7, 0.5, 0.5])
    StochasticBandit(means=[0.7, 0.5, 0.5], rewards='bernoulli')
    """

    def __init__(
        self,
        means: ArrayLike,
        rewards: str | Callable[[Any, np.random.Generator], Any] = "bernoulli",
        *,
        bounds: ArrayLike = (0, 1),
        concentration: float = 4.0,
        vectorized: bool = False,
        arm_labels: Labels | None = None,
        title: str = "",
    ) -> None:
        self.means = frozen(finite_array(means, "means"))
        if self.means.ndim != 1 or not self.means.size:
            raise InputError(f"means must list one number for each arm, not have shape {self.means.shape}")
        super().__init__(self.means.shape, bounds, None, None if arm_labels is None else [arm_labels], title)
        low, high = self.bounds[0]
        if (outside := (self.means < low) | (self.means > high)).any():
            arm = np.argmax(outside)
            raise InputError(
                f"the mean of arm {arm} is {self.means[arm]:g}, outside the bounds ({low:g}, {high:g})"
            )
        if not callable(rewards) and not (isinstance(rewards, str) and rewards in ("bernoulli", "beta")):
            raise InputError(f"rewards must be 'bernoulli', 'beta' or a function(arm, rng), not {rewards!r}")
        self.rewards, self.vectorized = rewards, vectorized
        self.concentration = positive_number(concentration, "concentration")
        self.gaps = frozen(self.means.max() - self.means)
        self.simulator = (
            SimulatorGame(self._pull, self.shape, self.bounds, vectorized) if callable(rewards) else None
        )

    def to_finite(self) -> FiniteGame:
        """The table of mean rewards, which every analyser takes.

        Returns
        -------
        FiniteGame
        """
        return FiniteGame(self.means[None], self.player_labels, self.action_labels, self.title)

    def _pull(self, profiles: Integers, rng: np.random.Generator) -> Any:
        assert callable(self.rewards)
        return np.expand_dims(self.rewards(profiles[:, 0] if self.vectorized else int(profiles[0]), rng), -1)

    def __repr__(self) -> str:
        return self._repr(f"means={brief(self.means)}, rewards={self.rewards!r}")

"""Any bandit learner, in games with composite anonymous feedback."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eqlearn.core.arrays import Array
from eqlearn.core.checks import whole_number
from eqlearn.feedback.composite import Composite
from eqlearn.feedback.timing import Timing
from eqlearn.learners.base import Role
from eqlearn.learners.holding import Holding


@dataclass(frozen=True)
class SharedBlocks(Holding):
    """Holds each action of `inner` for a block of B rounds, and tells it the block's mean total.

    That mean is within (d - 1)/B of the mean reward. So if all players keep the same blocks, the CCE gap is
    at most that of `inner` after T/B rounds, plus 2 (d - 1)/B of the payoff range. A player whose feedback
    has timestamps takes the mean of those samples that arrive within their own block.

    Parameters
    ----------
    inner
        Any bandit learner. The default, `TsallisInf()`, is the quickest of those with a regret bound.
        That bound is on the mean record over replicas; `AdaptiveExp3(high_probability=True)` bounds each run.
    block
        B. By default, the players agree on ((d - 1)^2 T / K)^(1/3) / 2, for a gap of order (d K / T)^(1/3).
    """

    block: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.block is not None:
            object.__setattr__(self, "block", whole_number(self.block, "block"))

    def inner_horizon(self, role: Role) -> int:
        return -(-role.horizon // self._block(role))

    def samples_per_action(self, role: Role) -> int:
        return max(self._block(role) + 1 - typical_delay(role), 0)

    def marks(self, role: Role, timing: Timing) -> tuple[Array, Array]:
        block, elapsed = self._block(role), timing.rounds - 1
        elapsed -= elapsed // block * block  # NumPy vectorises a division by a constant, but not a remainder.
        return elapsed == 0, elapsed + timing.delays <= block

    def _block(self, role: Role) -> int:
        return self.block or block_length([role])


def block_length(roles: Sequence[Role]) -> int:
    """The block that suits the longest span and the most actions, and outlasts most delays."""
    delays = [role.delays.delay for role in roles]
    stray = max((delay.span - 1 for delay in delays if isinstance(delay, Composite)), default=0)
    actions = max(size if isinstance(size := role.action_set, int) else size.dimension for role in roles)
    # Half of what minimises the bound. It adds a seventh to the bound, but few splits stray that far.
    balanced = math.ceil((stray**2 * roles[0].horizon / actions) ** (1 / 3) / 2)
    return min(max(balanced, 2 * stray, *(2 * typical_delay(role) - 1 for role in roles)), roles[0].horizon)


def typical_delay(role: Role) -> int:
    """The median towards the end of the run."""
    delays = role.delays.at(np.arange(max(role.horizon - 100, 1), role.horizon + 1))
    return int(np.sort(delays)[len(delays) // 2])

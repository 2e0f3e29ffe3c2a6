"""What a tally must provide."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

from eqlearn.core.arrays import Array, Floats
from eqlearn.jit import Step

PLAIN, WEIGHTED = range(2)
"""Every sum over rounds is kept twice: for regret, and for discounted regret."""


class Totals(NamedTuple):
    """Sums over the rounds so far. The players' actions, or coordinates, lie end to end on one axis.

    `deviations` is the loss of fixed play, where the game tells: of each action, in the shape of `means`, or
    in a continuous game of one point for each player, in the shape of `losses`.
    """

    losses: Floats  # [plain or weighted, player, lane]
    means: Floats  # [plain or weighted, action, lane]: how often it was played, or the sum of a coordinate
    deviations: Floats | None

    @classmethod
    def combine(cls, parts: Sequence[Self], how: Callable[[Sequence[Floats]], Floats]) -> Self:
        """Apply `how` to the parts' losses, to their means and to their deviations."""
        losses, means, deviations = zip(*parts, strict=True)
        return cls(how(losses), how(means), None if deviations[0] is None else how(deviations))


class Joint(ABC):
    """The weight that play has put on each profile."""

    step: Step

    @property
    def collected(self) -> tuple[Array, ...]:
        """The arrays of `step` that `collect` reads."""
        return ()

    @property
    def adjusted(self) -> tuple[Array, ...]:
        """Those that it writes."""
        return ()

    def collect(self, start: int, stop: int) -> None:  # noqa: B027
        """Called once `step` has seen these rounds of the chunk."""

    @abstractmethod
    def pooled(self, others: Sequence[Self]) -> tuple[Array, Floats]:
        """Profiles (M, columns) and their weights, over this block and the others. It changes nothing."""


class Tally(ABC):
    """Reads the tape of one block, a window at a time."""

    stored: tuple[str, ...] = ("joint", "losses", "means")
    joint: Joint
    steps: list[Step]

    def collect(self, start: int, stop: int) -> None:
        self.joint.collect(start, stop)

    @abstractmethod
    def totals(self) -> Totals: ...

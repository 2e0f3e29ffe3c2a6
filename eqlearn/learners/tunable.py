"""What a learner must state so that the doubling trick can restart it."""

from abc import abstractmethod
from dataclasses import dataclass

from eqlearn.core.errors import InputError
from eqlearn.learners.base import Learner, Role


@dataclass(frozen=True)
class RegretOrder:
    """The bound k1 D^d + k2 T^c + k3 T^a D^b, for a horizon T and a total delay D."""

    k1: float = 0.0
    d: float = 0.0
    k2: float = 0.0
    c: float = 0.0
    k3: float = 0.0
    a: float = 0.0
    b: float = 0.0

    def terms(self, horizon: float, delay: float) -> tuple[float, float, float]:
        return self.k1 * delay**self.d, self.k2 * horizon**self.c, self.k3 * horizon**self.a * delay**self.b


class Tunable(Learner):
    """A learner whose state also has `restart(lanes)`, which takes it back to before round 1."""

    @abstractmethod
    def regret_order(self, role: Role) -> RegretOrder:
        """The order of its regret when it is tuned to T and D."""

    @abstractmethod
    def tuned(self, role: Role, horizon: int, total_delay: int) -> Learner:
        """This learner with the constant parameters that meet its bound.

        It must plan for the same state, and from nothing but each round's own number and delay.
        """


def refuse_own_step(step: object) -> None:
    """For `tuned`, which must not overwrite a user's step in silence."""
    if step is not None:
        raise InputError(f"doubling sets the step of each epoch itself, so leave out step={step!r}")

"""Convex functions of a distribution, each with the lower bound that checks an answer."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from eqlearn.core.arrays import Floats


class Objective(ABC):
    """A function f to minimise."""

    resolution = 1.0
    """Errors are relative to the value, but never to less than this."""

    @abstractmethod
    def value(self, p: Floats) -> float: ...

    @abstractmethod
    def bound(self, charges: Floats) -> float:
        """A lower bound on f(p) + charges @ p over all distributions, tight for the best multipliers."""

    @abstractmethod
    def expression(self, cp: Any, p: Any) -> Any:
        """f, stated with the module `cp`, which is CVXPY."""

    def measure(self, value: float) -> float:
        """The number that a value of f stands for."""
        return value


class LinearCost(Objective):
    def __init__(self, costs: Floats) -> None:
        self.costs = costs

    def value(self, p: Floats) -> float:
        return float(self.costs @ p)

    def bound(self, charges: Floats) -> float:
        return float((self.costs + charges).min())

    def expression(self, cp: Any, p: Any) -> Any:
        return self.costs @ p


class Metric(Objective):
    """How far p is from `target`."""

    def __init__(self, target: Floats) -> None:
        self.target = target

    def measure(self, value: float) -> float:
        return max(value, 0.0)


class Manhattan(Metric):
    def value(self, p: Floats) -> float:
        return float(np.abs(p - self.target).sum())

    def bound(self, charges: Floats) -> float:
        """Each piece of mass stays, or pays 2 to move to the cheapest cell."""
        return float(self.target @ np.minimum(charges, charges.min() + 2))

    def expression(self, cp: Any, p: Any) -> Any:
        return cp.norm1(p - self.target)


class Chebyshev(Metric):
    def __init__(self, target: Floats) -> None:
        super().__init__(target)
        self.resolution = float(target.max())
        self._order = np.argsort(-target)

    def value(self, p: Floats) -> float:
        return float(np.abs(p - self.target).max())

    def bound(self, charges: Floats) -> float:
        """Within a radius t, cheap cells rise by t and dear ones fall by t or to 0. Try t at each kink."""
        radii, dear = np.append(self.target[self._order], 0), np.maximum(charges[self._order], 0)
        cheap = np.minimum(charges, 0)
        # What dear cells still owe is summed from the top, so that an outlier's charge never cancels.
        owed = np.cumsum(np.cumsum(dear) * -np.diff(radii))
        at_kinks = radii * (1 + cheap.sum()) + np.append(0, owed)
        return float(cheap @ self.target + min(at_kinks.min(), 1 + cheap.sum()))

    def expression(self, cp: Any, p: Any) -> Any:
        return cp.norm_inf(p - self.target)


class Smooth(Metric):
    """Strictly convex, so that charges determine one best distribution and the dual is differentiable."""

    @abstractmethod
    def respond(self, charges: Floats) -> tuple[Floats, float]:
        """The distribution that minimises f(p) + charges @ p, and that minimum."""

    @abstractmethod
    def derivatives(self, p: Floats) -> tuple[Floats, Floats | float]:
        """The gradient and the Hessian's diagonal, at a positive p."""

    @abstractmethod
    def sensitivity(self, response: Floats) -> Floats:
        """How fast each probability of a response falls as its charge rises."""

    def bound(self, charges: Floats) -> float:
        return self.respond(charges)[1]


class Euclidean(Smooth):
    """Half the squared distance, in units of the target's length."""

    def __init__(self, target: Floats) -> None:
        super().__init__(target)
        self._unit = float(target @ target)
        self.resolution = math.sqrt(self._unit)

    def value(self, p: Floats) -> float:
        step = p - self.target
        return float(step @ step) / (2 * self._unit)

    def measure(self, value: float) -> float:
        return math.sqrt(2 * self._unit * max(value, 0))

    def respond(self, charges: Floats) -> tuple[Floats, float]:
        p = charges - charges.min()
        p *= -self._unit
        p += self.target
        # Michelot's projection: drop what lies under the level that would make the rest sum to 1.
        kept, level = p, (p.sum() - 1) / len(p)
        while not (above := kept > level).all():
            kept = kept.compress(above)
            level = (kept.sum() - 1) / len(kept)
        p -= level
        np.maximum(p, 0, out=p)
        return p, self.value(p) + float(charges @ p)

    def derivatives(self, p: Floats) -> tuple[Floats, float]:
        return (p - self.target) / self._unit, 1 / self._unit

    def sensitivity(self, response: Floats) -> Floats:
        return np.where(response > 0, self._unit, 0.0)

    def expression(self, cp: Any, p: Any) -> Any:
        return cp.sum_squares(p - self.target) / (2 * self._unit)


class RelativeEntropy(Smooth):
    """KL(p || target), for a positive target."""

    def __init__(self, target: Floats) -> None:
        super().__init__(target)
        self._logs = np.log(target)

    def value(self, p: Floats) -> float:
        return float(p @ (np.log(np.maximum(p, 1e-300)) - self._logs))

    def respond(self, charges: Floats) -> tuple[Floats, float]:
        p = self._logs - charges
        peak = p.max()
        p -= peak
        total = np.exp(np.maximum(p, -300, out=p), out=p).sum()  # Subnormal numbers are slow.
        p /= total
        return p, -float(peak + np.log(total))

    def derivatives(self, p: Floats) -> tuple[Floats, Floats]:
        return np.log(p) - self._logs + 1, 1 / p

    def sensitivity(self, response: Floats) -> Floats:
        return response

    def expression(self, cp: Any, p: Any) -> Any:
        return -cp.sum(cp.entr(p)) - self._logs @ p


NORMS: dict[str, type[Metric]] = {"l1": Manhattan, "l2": Euclidean, "linf": Chebyshev}

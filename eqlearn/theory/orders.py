"""Orders of growth. No finite run can tell whether a series converges, but their exponents can."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import zip_longest

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Floats
from eqlearn.core.checks import finite_array
from eqlearn.core.errors import InputError


@dataclass(frozen=True, init=False)
class Order:
    """A sequence that grows like t^a (ln t)^b (ln ln t)^c ..., up to a constant factor.

    Exponents are read as the nearest simple fractions, so that 1/3 is exact.

    Parameters
    ----------
    *exponents
        a, b, c and so on.

    Examples
    --------
    >>> Order(-5 / 8, -1) ** 2 * Order(1 / 4)
    t^(-1) (ln t)^(-2)
    >>> Order(-1, -1).partial_sums()
    ln ln t
    """

    exponents: tuple[Fraction, ...]

    def __init__(self, *exponents: float | Fraction) -> None:
        given = finite_array(exponents, "the exponents of an order")
        if given.ndim != 1:
            raise InputError("give the exponents of an order one by one, as in Order(-1, -1)")
        exact = [Fraction(exponent).limit_denominator(10**9) for exponent in given.tolist()]
        while exact and not exact[-1]:
            exact.pop()
        object.__setattr__(self, "exponents", tuple(exact))

    def __mul__(self, other: "Order") -> "Order":
        return Order(*map(sum, zip_longest(self.exponents, other.exponents, fillvalue=Fraction())))

    def __pow__(self, power: float) -> "Order":
        return Order(*(exponent * power for exponent in self.exponents))

    def __truediv__(self, other: "Order") -> "Order":
        return self * other**-1

    def __le__(self, other: "Order") -> bool:
        return not (self / other).grows

    @property
    def grows(self) -> bool:
        """Whether it tends to infinity."""
        return next(filter(None, self.exponents), 0) > 0

    @property
    def vanishes(self) -> bool:
        return (self**-1).grows

    def at(self, t: ArrayLike) -> Floats:
        """Evaluate the sequence with a constant factor of 1, to draw its slope beside measurements.

        Parameters
        ----------
        t
            Rounds that are late enough for each of its logarithms to be positive.

        Returns
        -------
        numpy.ndarray
        """
        base = finite_array(t, "t")
        product = np.ones_like(base)
        for level, exponent in enumerate(self.exponents):
            if (base <= 0).any():
                raise InputError(f"{self} needs {'ln ' * level}t to be positive: give later rounds")
            product, base = product * base ** float(exponent), np.log(base)
        return product

    def partial_sums(self) -> "Order":
        """The order of the sum up to t, by Bertrand's test. It is 1 if the series converges.

        Returns
        -------
        Order
        """
        exponents = [*self.exponents, Fraction()]
        level = next(level for level, exponent in enumerate(exponents) if exponent != -1)
        if exponents[level] < -1:
            return Order()
        return Order(*[0] * level, exponents[level] + 1, *exponents[level + 1 :])

    def __repr__(self) -> str:
        factors = []
        for level, exponent in enumerate(self.exponents):
            base = "ln " * level + "t"
            if exponent == 1:
                factors.append(base)
            elif exponent:
                factors.append(f"({base})^({exponent})" if level else f"t^({exponent})")
        return " ".join(factors) or "1"

"""Which steps leave no discounted regret under which delays: Lemmas 4 and 6, and Table 2."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real

import numpy as np

from eqlearn.core.arrays import Floats
from eqlearn.core.errors import InputError
from eqlearn.feedback import delays as families
from eqlearn.feedback.delays import DelayLike
from eqlearn.feedback.timing import Timing
from eqlearn.learners.base import Memory, Role
from eqlearn.learners.schedules import TABLE_2, Fixed, Schedule, Table2
from eqlearn.theory.orders import Order

_ROWS = dict(zip(TABLE_2, [Order(1 / 4), Order(3 / 4), Order(1), Order(1, 1)], strict=True))
_FASTEST = Order(1, 1, 1)
_NAMED = {**_ROWS, str(_FASTEST): _FASTEST}


@dataclass(frozen=True)
class Conditions:
    """The premises of a lemma. It is true if all of them hold.

    Attributes
    ----------
    gap
        The order of the proven discounted regret, and so of the CCE gap; None if a premise fails.
    """

    premises: Mapping[str, bool]
    gap: Order | None

    def __bool__(self) -> bool:
        return all(self.premises.values())

    def __repr__(self) -> str:
        failed = "; ".join(premise for premise, holds in self.premises.items() if not holds)
        return f"Conditions(met, gap of order {self.gap})" if self else f"Conditions(not met: {failed})"


@dataclass(frozen=True)
class _BetweenRows(Table2):
    """1 / (t^power ln(t + 1)), for delays that outgrow the row `growth`. It is capped like that row."""

    power: float = 1.0

    def steps(self, role: Role, timing: Timing, memory: Memory) -> Floats:
        t = timing.rounds
        return np.asarray(
            np.minimum(super().steps(role, timing, memory), 1 / (t**self.power * np.log(t + 1)))
        )


@dataclass(frozen=True)
class _PastRows(Table2):
    """The step of the last row over max(1, ln ln ln u), with u = t + 15. It is capped like that row."""

    def steps(self, role: Role, timing: Timing, memory: Memory) -> Floats:
        t = timing.rounds
        slower = TABLE_2[self.growth](t) / np.log(np.log(np.log(t + 15)))
        return np.asarray(np.minimum(super().steps(role, timing, memory), slower))


def step_schedule(delays: DelayLike | Order | str, capped: bool = True) -> Schedule:
    """The decreasing step that is proven for delays of this growth, to pass to a learner as `step`.

    For t^a with 1/4 <= a <= 1 it is 1 / (t^((1 + a) / 2) ln(t + 1)). Slower delays get the step for 1/4.
    For t ln t it is of order 1 / (t ln t ln ln t), and for t ln t ln ln t smaller by a factor ln ln ln t.

    Parameters
    ----------
    delays
        A number, `Power`, `Linear`, `LogLinear`, `LogLogLinear`, `Geometric`, an `Order`, or a name such
        as "t ln t".
    capped
        Whether to keep it below e^-2 / (d + 1) for the longest delay d so far, as EXP3's proof needs.

    Returns
    -------
    Schedule
    """
    growth = delay_order(delays)
    row = next((row for row, most in _ROWS.items() if growth <= most), None)
    if not growth <= _FASTEST:
        raise InputError(f"no step is tabulated for delays that grow like {growth}, faster than {_FASTEST}")
    if row is None:
        return _PastRows("t ln t", capped)
    if row in {"t^(3/4)", "t"}:
        # A logarithm in the delays is paid for with a little more of the power.
        power, *logs = growth.exponents
        least = min(float(power) + 0.02 * Order(0, *logs).grows, 1)
        if Order(least) != _ROWS[row]:
            return _BetweenRows("t^(1/4)", capped, (1 + least) / 2)
    return Table2(row, capped)


def delay_order(delays: DelayLike | Order | str) -> Order:
    if isinstance(delays, Order):
        return delays
    if isinstance(delays, str) and delays in _NAMED:
        return _NAMED[delays]
    match families.as_delay(delays) if isinstance(delays, Real) else delays:
        case families.Constant():
            return Order()
        case families.Geometric(mean):  # The longest of t draws, almost surely.
            return Order(0, int(mean > 1))
        case families.Power(exponent):
            return Order(exponent)
        case families.Linear():
            return Order(1)
        case families.LogLinear():
            return Order(1, 1)
        case families.LogLogLinear():
            return _FASTEST
    raise InputError(
        f"the growth of the delays {delays!r} is not known: state it, as in Order(0.5) for t^0.5"
    )


def step_order(step: float | Schedule | Order) -> Order:
    """The order of a constant step or of one from `step_schedule`, before any cap.

    Parameters
    ----------
    step
        A number, a schedule from `step_schedule`, or an `Order`.

    Returns
    -------
    Order
    """
    match step:
        case Order():
            return step
        case Real() | Fixed():
            return Order()
        case _BetweenRows(power=power):
            return Order(-power, -1)
        case _PastRows():
            return Order(-1, -1, -1, -1)
        case Table2(growth="t ln t"):
            return Order(-1, -1, -1)
        case Table2(growth):
            return (Order(1, 2) * _ROWS[growth]) ** -0.5
    raise InputError(f"the order of the step {step!r} is not known: state it, as in Order(-0.5) for t^-0.5")


def exp3_conditions(step: float | Schedule | Order, delays: DelayLike | Order | str) -> Conditions:
    """Check whether EXP3 has no discounted regret with these families of steps and delays (Lemma 6).

    Parameters
    ----------
    step
        As in `step_order`.
    delays
        As in `step_schedule`.

    Returns
    -------
    Conditions

    Examples
    --------
    >>> exp3_conditions(Order(-1, -1), "t")
    Conditions(met, gap of order (ln ln t)^(-1))
    """
    steps = step_order(step)
    return _verdict(_premises(steps, delay_order(delays)), steps.partial_sums() ** -1)


def fkm_conditions(
    step: float | Schedule | Order, delays: DelayLike | Order | str, delta: Order | None = None
) -> Conditions:
    """Check whether FKM has no discounted regret with these families of steps and delays (Lemma 4).

    Parameters
    ----------
    step, delays
        As in `exp3_conditions`.
    delta
        The order of the radius, which is set from the horizon t. The default is the best, W^(-1/3), where W
        is the sum of the steps.

    Returns
    -------
    Conditions
    """
    steps = step_order(step)
    total = steps.partial_sums()
    if delta is None:
        delta = total ** (-1 / 3)
    if not isinstance(delta, Order):
        raise InputError(f"delta must be an Order in the horizon, such as Order(-1 / 8), not {delta!r}")
    noise = (delta**2 * total) ** -1
    own = {
        "delta must vanish": delta.vanishes,
        "delta^2 times the sum of the steps must grow": noise.vanishes,
    }
    return _verdict(_premises(steps, delay_order(delays)) | own, delta if noise <= delta else noise)


def _premises(steps: Order, delays: Order) -> dict[str, bool]:
    if delays.vanishes:
        raise InputError(f"delays are at least 1, so they cannot be of order {delays}")
    return {
        "the sum of the steps must diverge": steps.partial_sums().grows,
        "step times delay must stay bounded": not (steps * delays).grows,
        "the sum of step^2 times delay must converge": not (steps**2 * delays).partial_sums().grows,
    }


def _verdict(premises: dict[str, bool], gap: Order) -> Conditions:
    return Conditions(premises, gap if all(premises.values()) else None)

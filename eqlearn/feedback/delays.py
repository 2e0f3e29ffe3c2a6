"""Delay sequences, and the forms in which users may give them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.core.checks import one_per_player, positive_number, real_array, values_by_round, whole_number
from eqlearn.core.errors import InputError

NEVER = 2**61
"""The delay of feedback that never arrives. It is past any horizon, and adding a round cannot overflow."""


class Delay(ABC):
    """A sequence of delays, fixed before play. Any stretch of it can be produced on its own."""

    @property
    def random(self) -> bool:
        """Whether the sequence depends on the seed, so that each player draws its own."""
        return False

    @property
    def anonymous(self) -> bool:
        """Whether what is heard mixes the payoffs of several rounds."""
        return False

    @abstractmethod
    def values(self, rounds: Integers, seed: int) -> Array:
        """The delays, before rounding, of the consecutive `rounds`."""

    def at(self, rounds: Integers, seed: int = 0) -> Integers:
        """The whole delays of the consecutive `rounds`, which count from 1.

        Parameters
        ----------
        rounds
            Consecutive, and counted from 1.
        seed
            It settles random delays.

        Returns
        -------
        numpy.ndarray
        """
        return np.minimum(np.ceil(self.values(rounds, seed)), NEVER).astype(np.int64)

    def check_horizon(self, horizon: int) -> None:  # noqa: B027
        """Refuse a run that this sequence cannot cover."""


@dataclass(frozen=True)
class Constant(Delay):
    """d_t = delay.

    Parameters
    ----------
    delay
        In rounds. With 1, feedback arrives before the next round.
    """

    delay: int

    def __post_init__(self) -> None:
        whole_number(self.delay, "a delay (1 is ordinary bandit play)", most=NEVER)

    def values(self, rounds: Integers, seed: int) -> Array:
        return np.full(len(rounds), self.delay, np.int64)

    def at(self, rounds: Integers, seed: int = 0) -> Integers:
        return self.values(rounds, seed)


@dataclass(frozen=True)
class Never(Delay):
    """No feedback at all."""

    def values(self, rounds: Integers, seed: int) -> Array:
        return np.full(len(rounds), NEVER)


@dataclass(frozen=True)
class Power(Delay):
    """d_t = ceil(scale * t^exponent).

    Parameters
    ----------
    exponent
        How fast delays grow.
    scale
        The delay of round 1.
    """

    exponent: float
    scale: float = 1.0

    def __post_init__(self) -> None:
        if self.exponent != 0:
            positive_number(self.exponent, "exponent")
        positive_number(self.scale, "scale")

    def values(self, rounds: Integers, seed: int) -> Array:
        # Without the last factor, a rounding error would lift 32^0.8 from 16 to 17.
        with np.errstate(over="ignore"):
            return self.scale * rounds ** float(self.exponent) * (1 - 1e-14)


@dataclass(frozen=True)
class Linear(Delay):
    """d_t = ceil(slope * t).

    Parameters
    ----------
    slope
        The delay as a multiple of the round.
    """

    slope: float = 1.0

    def __post_init__(self) -> None:
        positive_number(self.slope, "slope")

    def values(self, rounds: Integers, seed: int) -> Array:
        return Power(1, self.slope).values(rounds, seed)


@dataclass(frozen=True)
class LogLinear(Delay):
    """d_t = max(1, ceil(t ln t))."""

    def values(self, rounds: Integers, seed: int) -> Array:
        return np.asarray(np.maximum(rounds * np.log(rounds), 1))


@dataclass(frozen=True)
class LogLogLinear(Delay):
    """d_t = max(1, ceil(t ln t ln ln t))."""

    def values(self, rounds: Integers, seed: int) -> Array:
        logs = np.maximum(np.log(rounds), 1)
        return np.asarray(np.maximum(rounds * logs * np.log(logs), 1))


class RandomDelay(Delay):
    """Delays drawn independently for each round and player, from the run's `rng`. Replicas share them."""

    @property
    def random(self) -> bool:
        return True

    @staticmethod
    def uniforms(rounds: Integers, seed: int) -> Floats:
        """One number in (0, 1] for each round, whichever stretch it is asked for in."""
        return 1 - np.random.Generator(np.random.PCG64(seed).advance(int(rounds[0]))).random(len(rounds))


@dataclass(frozen=True)
class Geometric(RandomDelay):
    """Memoryless delays on 1, 2, ... with the given mean.

    Parameters
    ----------
    mean
        In rounds; at least 1.
    """

    mean: float

    def __post_init__(self) -> None:
        if positive_number(self.mean, "mean") < 1:
            raise InputError(f"the mean delay must be at least 1, not {self.mean!r}")

    def values(self, rounds: Integers, seed: int) -> Array:
        log_survival = math.log1p(-1 / self.mean) if self.mean > 1 else -math.inf
        return np.maximum(np.log(self.uniforms(rounds, seed)) / log_survival, 1)


@dataclass(frozen=True)
class Pareto(RandomDelay):
    """Heavy-tailed delays: P(d > x) = (scale / x)^tail for whole x >= scale. A tail <= 1 has no mean.

    Parameters
    ----------
    tail
        The smaller it is, the likelier long delays are.
    scale
        The shortest delay.
    """

    tail: float
    scale: float = 1.0

    def __post_init__(self) -> None:
        positive_number(self.tail, "tail")
        positive_number(self.scale, "scale")

    def values(self, rounds: Integers, seed: int) -> Array:
        with np.errstate(over="ignore"):
            return self.scale * self.uniforms(rounds, seed) ** (-1 / self.tail)


@dataclass(frozen=True)
class Lossy(RandomDelay):
    """Each round's feedback is lost with this probability, and otherwise arrives after `delay`.

    Parameters
    ----------
    probability
        Of losing a round's feedback.
    delay
        A number, or any other delay.
    """

    probability: float
    delay: "DelayLike" = 1

    def __post_init__(self) -> None:
        if self.probability != 0 and positive_number(self.probability, "probability") > 1:
            raise InputError(f"probability must lie between 0 and 1, not {self.probability!r}")
        object.__setattr__(self, "delay", as_delay(self.delay))
        if as_delay(self.delay).anonymous:
            raise InputError(
                "Lossy loses the feedback of single rounds, so it cannot take Composite feedback"
            )

    def values(self, rounds: Integers, seed: int) -> Array:
        lost = self.uniforms(rounds, seed) <= self.probability
        return np.where(lost, NEVER, as_delay(self.delay).values(rounds, seed + 1))

    def check_horizon(self, horizon: int) -> None:
        as_delay(self.delay).check_horizon(horizon)


@dataclass(frozen=True, eq=False)
class Listed(Delay):
    """d_t = delays[t - 1]."""

    delays: Floats

    def __post_init__(self) -> None:
        delays = real_array(self.delays, "delays")
        if delays.ndim != 1:
            raise InputError(f"an array of delays must have one for each round, not shape {delays.shape}")
        _require(delays, (delays >= 1) & (delays == np.ceil(delays)), first_round=1)
        object.__setattr__(self, "delays", delays)

    def values(self, rounds: Integers, seed: int) -> Array:
        return self.delays[rounds - 1]

    def check_horizon(self, horizon: int) -> None:
        if len(self.delays) < horizon:
            raise InputError(
                f"the array of delays covers {len(self.delays):,} rounds, but the run may last {horizon:,}; "
                "for one constant delay per player, pass a list instead"
            )


@dataclass(frozen=True)
class _FunctionDelay(Delay):
    """d_t = ceil(function(t))."""

    function: Callable[[Any], Any]

    def values(self, rounds: Integers, seed: int) -> Array:
        delays = values_by_round(self.function, rounds, "the delay function")
        _require(delays, delays > 0, rounds[0])
        return delays


def as_delay(value: Any) -> Delay:
    if isinstance(value, Delay):
        return value
    if isinstance(value, type):
        raise InputError(f"a delay must be an instance, such as {value.__name__}(), not the class")
    if callable(value):
        return _FunctionDelay(value)
    if isinstance(value, list | tuple | range | np.ndarray):
        return Listed(np.asarray(value))
    return Never() if value == math.inf else Constant(value)


def for_players(delays: Any, players: int) -> list[Delay]:
    """Each player's sequence, from the `delays` argument of a run."""
    if isinstance(delays, np.ndarray) and delays.ndim == 2:
        delays = list(delays)
    if isinstance(delays, list | tuple):
        return [as_delay(delay) for delay in one_per_player(delays, players, "delays")]
    return [as_delay(delays)] * players


def _require(delays: Floats, valid: Array, first_round: int) -> None:
    if not valid.all():
        index = int(np.argmin(valid))
        raise InputError(
            f"the delay of round {first_round + index} is {delays[index]:g}, "
            "but a delay must be a whole number of at least 1 (1 is ordinary bandit play)"
        )


DelayLike = int | Delay | Callable[[Any], Any] | NDArray[Any]
DelaysLike = DelayLike | Sequence[DelayLike]
"""One delay for everyone, or a list with one for each player."""


def leaves_delays_open(delays: Any) -> bool:
    """Whether `delays` is the default, which asks for feedback as soon as there is any."""
    return type(delays) is int and delays == 1

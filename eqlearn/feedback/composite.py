"""Composite anonymous feedback: rewards arrive in parts, and only each round's total is heard."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.core.checks import whole_number
from eqlearn.core.errors import InputError
from eqlearn.distributions import probabilities
from eqlearn.feedback import splits
from eqlearn.feedback.delays import Delay
from eqlearn.jit.streams import draw_seeds, streams
from eqlearn.sets import ConvexSet

MAX_SPAN = 10**6
MAX_PENDING = 2**29
"""The most rewards that may be in the course of payment, over all players and replicas."""

_RATIOS = {"even": 1.0, "geometric": 0.5}
_FIXED = ("first", "last", *_RATIOS)
_NAMES = (*_FIXED, "random", "by_arm")


@dataclass(frozen=True)
class Composite(Delay):
    """The reward of round t is paid in parts, over rounds t to t + span - 1. Only totals are heard.

    A reward is the payoff less the player's lower bound, so that no part is negative.

    Parameters
    ----------
    span
        1 is ordinary bandit play.
    split
        - "even", "first" or "last": equal parts, or everything in the first or the last round.
        - "geometric": each part is half of the one before.
        - "random": shares drawn afresh for each reward, uniformly among all that sum to 1.
        - "by_arm": all at once, at lags spread evenly from 0 for the first action to span - 1 for the last.
        - `span` shares that sum to 1.
        - A list with an entry for each action: its shares, "even", "first", "last" or "geometric".
        - `function(reward, action, t, rng)`, which returns `span` parts that sum to `reward`.
    """

    span: int
    split: str | Sequence[Any] | Array | Callable[..., ArrayLike] = "even"

    def __post_init__(self) -> None:
        object.__setattr__(self, "span", whole_number(self.span, "span", most=MAX_SPAN))
        object.__setattr__(self, "split", _checked(self.split, self.span))

    @property
    def anonymous(self) -> bool:
        return self.span > 1

    def values(self, rounds: Integers, seed: int) -> Array:
        """Each round's total is heard at once."""
        return np.ones(len(rounds), np.int64)

    def splitter(
        self, action_set: int | ConvexSet, unit: float, lanes: int, rng: np.random.Generator
    ) -> splits.Splitter:
        """The state that splits one player's rewards, of which 1 stands for `unit` in the game."""
        span, split = self.span, self.split
        ring = splits.Ring(np.zeros((span, lanes)), np.zeros(lanes, np.int64))
        if callable(split):
            return splits.FunctionSplitter(ring, split, unit, rng)
        if split in ("first", "last"):
            return splits.Late(ring, 0 if split == "first" else span - 1)
        if split in ("even", "geometric"):
            ratio = _RATIOS[str(split)]
            return splits.Fading(ring, np.zeros(lanes), ratio, ratio**span, float(_shares(split, span)[0]))
        if split == "random":
            return splits.Random(ring, np.zeros((span, lanes)), streams(draw_seeds(rng, lanes)))
        if split != "by_arm" and isinstance(split[0], float):
            return splits.Shared(ring, np.array(split))
        if not isinstance(action_set, int):
            raise InputError(f"a split by arm needs finitely many actions, not {action_set!r}")
        if split == "by_arm":
            return splits.LateByArm(ring, np.arange(action_set) * (span - 1) // max(action_set - 1, 1))
        if len(split) != action_set:
            raise InputError(f"the split lists {len(split)} actions, but the player has {action_set}")
        table = np.array([_shares(shares, span) for shares in split])
        if (np.count_nonzero(table, axis=1) == 1).all():
            return splits.LateByArm(ring, table.argmax(axis=1))
        return splits.SharedByArm(ring, table)


def check_memory(delays: Iterable[Delay], replicas: int) -> None:
    pending = replicas * sum(
        delay.span for delay in delays if isinstance(delay, Composite) and delay.anonymous
    )
    if pending > MAX_PENDING:
        raise InputError(
            f"the players' spans times the replicas come to {pending:,}, past the limit of {MAX_PENDING:,}"
        )


def _shares(split: Any, span: int) -> Floats:
    if split in ("first", "last"):
        return np.eye(1, span, 0 if split == "first" else span - 1).ravel()
    weights = _RATIOS[split] ** np.arange(span) if isinstance(split, str) else np.array(split)
    return np.asarray(weights / weights.sum())


def _checked(split: Any, span: int) -> Any:
    """A name, a function, a tuple of shares, or a tuple with a name or shares for each action."""
    if callable(split):
        return split
    if isinstance(split, str) and (name := split.lower().replace("-", "_").replace(" ", "_")) in _NAMES:
        return name
    if not isinstance(split, list | tuple | np.ndarray) or getattr(split, "ndim", 1) == 0:
        raise InputError(
            f"split must be one of {', '.join(map(repr, _NAMES))}, a list or a function, not {split!r}"
        )
    if not any(isinstance(entry, Iterable) for entry in split):
        return _checked_shares(split, span, "the shares of a reward")
    return tuple(_checked_shares(shares, span, f"the shares of action {a}") for a, shares in enumerate(split))


def _checked_shares(shares: Any, span: int, name: str) -> Any:
    if isinstance(shares, str):
        if shares not in _FIXED:
            raise InputError(
                f"{name} must be a list or one of {', '.join(map(repr, _FIXED))}, not {shares!r}"
            )
        return str(shares)
    checked = probabilities(shares, name)
    if checked.shape != (span,):
        raise InputError(f"{name} must be {span} numbers, one for each round of the span, not {shares!r}")
    return tuple(checked.tolist())

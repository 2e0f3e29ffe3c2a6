"""The errors that eqlearn raises on purpose."""

from typing import Any


class EqlearnError(Exception):
    """Base of every eqlearn error.

    Attributes
    ----------
    samples
        The `Samples` of the job that this ended, with all that its simulator had answered. Otherwise None.
    """

    samples: Any = None


class InputError(EqlearnError, ValueError):
    """An argument, a file or a game is at fault."""


class SimulatorError(InputError):
    """A user's function raised, or returned something that its game does not allow."""


class BadAnswerError(SimulatorError):
    """A user's function returned something that its game does not allow. Another try would only hide it."""


class UnexpectedDrawError(BadAnswerError):
    """A simulator that is marked deterministic drew from its generator. `profiles` is the call."""

    profiles: Any = None


class SolverError(EqlearnError):
    """A numerical method gave no answer that passed its check."""


def failure_kind(raised: Exception) -> type[SimulatorError]:
    """The error that reports what a user's function raised. A bad answer stays one."""
    return BadAnswerError if isinstance(raised, BadAnswerError) else SimulatorError


def kind_of(value: object) -> str:
    """The type of `value` for a message, with its article."""
    name = type(value).__name__
    return f"{'an' if name[0] in 'AEIOUaeiou' else 'a'} {name}"

"""The errors that eqlearn raises on purpose."""


class EqlearnError(Exception):
    """Base of every eqlearn error."""


class InputError(EqlearnError, ValueError):
    """An argument, a file or a game is at fault."""


class SimulatorError(InputError):
    """A user's function raised, or returned something that its game does not allow."""


class SolverError(EqlearnError):
    """A numerical method gave no answer that passed its check."""


def kind_of(value: object) -> str:
    """The type of `value` for a message, with its article."""
    name = type(value).__name__
    return f"{'an' if name[0] in 'AEIOUaeiou' else 'a'} {name}"

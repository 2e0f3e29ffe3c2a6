"""Delays and learners written as text: `name:value:keyword=value`, with commas between players.

A wrapper takes its inner learner in brackets, as in `sharedblocks(exp3:step=0.1):block=100`, or if it has no
settings of its own, after a colon: `doubling:exp3.proven`. The word `default` names no learner.
"""

import inspect
import re
from collections.abc import Callable
from types import ModuleType
from typing import Any

from eqlearn import delays, learners
from eqlearn.core.errors import InputError
from eqlearn.core.literals import parse_value
from eqlearn.feedback.delays import as_delay

_BETWEEN_PLAYERS = re.compile(r",(?![^:]*\])")
"""A comma that is not inside a list, such as the shares in `composite:2:[0.7,0.3]`."""


def parse_delays(text: str) -> Any:
    return _for_players(text, _delay)


def parse_learners(text: str) -> Any:
    return _for_players(text, _learner)


def _for_players(text: str, parse: Callable[[str], Any]) -> Any:
    parsed = [parse(spec.strip()) for spec in _BETWEEN_PLAYERS.split(text)]
    return parsed if len(parsed) > 1 else parsed[0]


def _learner(spec: str) -> Any:
    return None if spec.lower() == "default" else _build(spec, learners, learners.Learner)


def _delay(spec: str) -> delays.Delay:
    number = parse_value(spec)
    return _build(spec, delays, delays.Delay) if isinstance(number, str) else as_delay(number)


def _build(spec: str, module: ModuleType, base: type) -> Any:
    """`name` is a subclass of `base` in `module`, in any letter case, or `name.preset` for a classmethod."""
    spec = spec.removesuffix("()")  # As in Python, and so in the advice of error messages.
    outer, bracket, rest = spec.partition("(")
    inner, closed, after = rest.rpartition(")")
    if not bracket or ":" in outer:  # Brackets in a value, as in t^(1/4), are part of it.
        outer, bracket, after = spec, "", ""
    elif not closed or after[:1] not in ":":
        raise InputError(
            f"cannot read {spec!r}; write a wrapper as WRAPPER(INNER) or WRAPPER(INNER):NAME=VALUE"
        )
    head, *settings = (outer + after).split(":")
    name, _, preset = head.partition(".")
    wanted = name.lower().replace("_", "").replace("-", "")
    found = _subclasses(module, base, [own for own in dir(module) if own.lower() == wanted])
    if not found:
        known = ", ".join(cls.__name__.lower() for cls in _subclasses(module, base, dir(module)))
        raise InputError(f"unknown {base.__name__.lower()} {name!r}; choose from {known}")
    if preset and not isinstance(vars(found[0]).get(preset), classmethod):
        raise InputError(f"{name} has no preset {preset!r}")
    factory = getattr(found[0], preset) if preset else found[0]
    arguments = [parse_value(setting) for setting in settings if "=" not in setting]
    takes_inner = "inner" in inspect.signature(factory).parameters
    if bracket and not takes_inner:
        raise InputError(f"{name} is no wrapper; write its settings as {head}:VALUE or {head}:NAME=VALUE")
    if bracket:
        arguments.insert(0, _build(inner.strip(), module, base))
    elif takes_inner and settings and "=" not in settings[0]:  # The short form: all the rest is the inner's.
        return factory(_build(":".join(settings), module, base))
    keywords = {
        key: parse_value(value) for key, is_set, value in (s.partition("=") for s in settings) if is_set
    }
    if len(keywords) < sum("=" in setting for setting in settings):
        raise InputError(f"{spec!r} gives a setting twice")
    try:
        inspect.signature(factory).bind(*arguments, **keywords)
    except TypeError as error:
        raise InputError(f"{spec!r}: {error}; write it as {head}:VALUE or {head}:NAME=VALUE") from None
    return factory(*arguments, **keywords)


def _subclasses(module: ModuleType, base: type, names: list[str]) -> list[type]:
    members = (getattr(module, name) for name in names)
    return [
        cls
        for cls in members
        if inspect.isclass(cls) and issubclass(cls, base) and not inspect.isabstract(cls)
    ]

"""Catalog games by name, as the command line writes them."""

import difflib
import inspect
from collections.abc import Callable

from eqlearn.core.errors import InputError
from eqlearn.core.literals import parse_value
from eqlearn.games.base import Game


def _builders() -> dict[str, Callable[..., Game]]:
    from eqlearn import catalog

    public = {name: getattr(catalog, name) for name in catalog.__all__}
    return {name: function for name, function in public.items() if function.__module__ != __name__}


def names() -> list[str]:
    """List the name of every game in the catalog.

    Returns
    -------
    list[str]
    """
    return list(_builders())


def summary(name: str) -> tuple[str, str]:
    """Describe a game of the catalog.

    Parameters
    ----------
    name
        One of `names()`.

    Returns
    -------
    tuple[str, str]
        Its parameters with their defaults, and a line on what it is.
    """
    builder = _builder(name)
    parameters = inspect.signature(builder).parameters.values()
    defaults = ":".join(f"{parameter.name}={parameter.default}" for parameter in parameters)
    return defaults, str(builder.__doc__).splitlines()[0]


def by_name(spec: str) -> Game:
    """Build a game of the catalog.

    Parameters
    ----------
    spec
        `name`, `name:value` or `name:keyword=value`, with a colon before each further setting.

    Returns
    -------
    Game

    Examples
    --------
    >>> by_name("blotto:coins=3:fields=2").shape
    (4, 4)
    """
    name, *settings = spec.split(":")
    builder = _builder(name)
    pairs = [setting.split("=", 1) for setting in settings if "=" in setting]
    keywords = {key: None if text == "None" else parse_value(text) for key, text in pairs}
    if len(keywords) < len(pairs):
        raise InputError(f"{spec!r} gives a parameter twice")
    arguments = [parse_value(setting) for setting in settings if "=" not in setting]
    try:
        inspect.signature(builder).bind(*arguments, **keywords)
    except TypeError as error:
        defaults = summary(name)[0]
        usage = f"its defaults are {name}:{defaults}" if defaults else f"{name} has no parameters"
        raise InputError(f"{spec!r}: {error}; {usage}") from None
    return builder(*arguments, **keywords)


def _builder(name: str) -> Callable[..., Game]:
    builders, wanted = _builders(), name.lower().replace("-", "_")
    if wanted in builders:
        return builders[wanted]
    near = [known for known in builders if len(wanted) > 2 and wanted in known]
    near = near or difflib.get_close_matches(wanted, builders)
    hint = f"did you mean {' or '.join(near)}?" if near else "`eqlearn info` lists the catalog"
    raise InputError(f"there is no file or catalog game named {name!r}; {hint}")

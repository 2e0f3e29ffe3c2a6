"""The arguments of `load_game` as options. They wait in the context until `find_game` reads a file."""

import ast
import re
import shlex
from collections.abc import Callable
from typing import Any

import click

_KEY = "eqlearn.table"
_NAMES = "actions|payoffs|costs|winner|sides|counts|where|symmetric|pairs|labels|verbatim|bounds|sheet"
_AFTER_VALUE = r"(?:(?<=['\])}])|(?<=True)|(?<=False))"
_ARGUMENT = re.compile(
    rf"({_AFTER_VALUE}, (?=\w+=))?\b({_NAMES})=(True|False|'[^']*'|\[.*?\]|\(.*?\)|\{{.*?\}})?"
)


def _columns(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _columns_or_truth(text: str) -> list[str] | bool:
    return {"true": True, "false": False}.get(text.lower(), _columns(text))


def _bounds(text: str) -> list[float]:
    return list(map(float, text.split(",")))


def _conditions(texts: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in text for text in texts):
        raise ValueError("write COLUMN=VALUE")
    return dict(text.split("=", 1) for text in texts)


def _option(flag: str, parse: Callable[[Any], object], words: str, **more: Any) -> Callable[[Any], Any]:
    def keep(ctx: click.Context, param: click.Parameter, given: Any) -> None:
        if given is not None and given != ():
            try:
                ctx.meta.setdefault(_KEY, {})[param.name] = parse(given)
            except ValueError as error:
                raise click.BadParameter(str(error)) from None

    return click.option(flag, callback=keep, expose_value=False, help=f"Tables: {words}", **more)


_OPTIONS = [
    _option("--actions", _columns, "each player's column of actions.", metavar="A,B"),
    _option("--payoffs", _columns, "each player's column of payoffs, or only the first's.", metavar="A,B"),
    _option("--costs", _columns_or_truth, "columns of costs, or true for all the numbers.", metavar="A,B"),
    _option(
        "--winner",
        _columns_or_truth,
        "the column that says who won, or two of scores. true: a matrix holds scores such as 2-1.",
        metavar="COLUMN",
    ),
    _option("--sides", _columns, "the winner's values for the first and the second side.", metavar="X,Y"),
    _option(
        "--counts",
        _columns_or_truth,
        "the column of games, or those of wins,losses,ties. true: the table holds observations, or a matrix "
        "counts wins. false: the means are exact.",
        metavar="COLUMN",
    ),
    _option("--where", _conditions, "keep only these rows.", metavar="COLUMN=VALUE", multiple=True),
    _option("--symmetric/--no-symmetric", bool, "whether the players are interchangeable.", default=None),
    _option("--pairs/--no-pairs", bool, "whether each cell holds both players' payoffs.", default=None),
    _option("--labels", str, "which sides of a matrix have labels.", metavar="rows|columns|both|none"),
    _option("--verbatim/--no-verbatim", bool, "whether every label is an action as written.", default=None),
    _option("--bounds", _bounds, "the lowest and highest result of one game.", metavar="LOW,HIGH"),
    _option("--sheet", str, "the sheet of a workbook.", metavar="NAME"),
]


def add(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options. It gets no arguments for them."""
    for option in reversed(_OPTIONS):
        option(command)
    return command


def given() -> dict[str, Any]:
    """Return the arguments of `load_game` that the running command was given."""
    context = click.get_current_context(silent=True)
    return dict(context.meta.get(_KEY, {})) if context else {}


def as_options(message: str) -> str:
    """Reword the arguments of `load_game` that a message offers, so that they can be typed."""

    def option(found: re.Match[str]) -> str:
        space, name = " " * bool(found[1]), found[2]
        try:
            value = ast.literal_eval(found[3] or "")
        except (ValueError, SyntaxError):
            return f"{', ' * bool(found[1])}--{name}{f' {found[3]}' * bool(found[3])}"
        if isinstance(value, bool) and name in {"symmetric", "pairs", "verbatim"}:
            return f"{space}--{'no-' * (not value)}{name}"
        if isinstance(value, dict):
            value = [f"{heading}={wanted}" for heading, wanted in value.items()]
        text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        return f"{space}--{name} {shlex.quote(text.lower() if isinstance(value, bool) else text)}"

    return _ARGUMENT.sub(option, message)

"""What commands print."""

import json
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, redirect_stdout
from typing import Any

import click

from eqlearn.core.labels import printable

DONE, NOT_REACHED, BAD_INPUT, FAILED = range(4)
INTERRUPTED, PIPE_CLOSED, TERMINATED = 130, 141, 143

_LIKELIEST = 8
_MOST_PLAYERS = 20


def stdout_reserved() -> AbstractContextManager[Any]:
    """Send what a user's code prints to standard error, so that the result stands alone."""
    return redirect_stdout(sys.stderr)


def print_json(fields: Mapping[str, Any]) -> None:
    click.echo(json.dumps(fields, default=lambda value: value.tolist()))


def json_fields(result: Any, names: Iterable[str]) -> dict[str, Any]:
    """These attributes of a result, with None in place of NaN, which JSON lacks."""
    return {name: _without_nan(getattr(result, name)) for name in names}


def _without_nan(value: Any) -> Any:
    if isinstance(value := value.tolist() if hasattr(value, "tolist") else value, list):
        return list(map(_without_nan, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """After an empty line, print aligned columns: text to the left and numbers to the right."""
    body = [list(row) for row in rows]
    cells = [list(header), *([_cell(value) for value in row] for row in body)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    aligns = ["<" if isinstance(value, str) else ">" for value in body[0]]
    click.echo()
    for row in cells:
        aligned = (f"{text:{align}{width}}" for text, align, width in zip(row, aligns, widths, strict=True))
        click.echo("  ".join(aligned).rstrip())


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return printable(value)
    return f"{value:.6g}" if isinstance(value, float) else f"{value:,}"


def print_first_players(game: Any, columns: Mapping[str, Iterable[Any]]) -> None:
    """A row for each player, up to a screenful. The columns are read no further."""
    rows = zip(game.player_labels[:_MOST_PLAYERS], *columns.values(), strict=False)
    print_table(["player", *columns], rows)
    if game.players > _MOST_PLAYERS:
        click.echo(f"({game.players - _MOST_PLAYERS:,} more; --json lists all)")


def print_game(game: Any) -> None:
    size = ""
    if hasattr(game, "profile_count"):
        count = game.profile_count
        shown = f"{count:,}" if count < 10**12 else f"about 1e{math.log10(count):.0f}"
        size = f", {shown} profile{'s' * (count > 1)}"
    click.echo(f"{printable(game.title) or 'Game'}: {game.players} player{'s' * (game.players > 1)}{size}")


def print_likeliest(game: Any, distribution: Any) -> None:
    """The heaviest profiles of a JointDistribution, by label."""
    order = (-distribution.weights).argsort(kind="stable")
    rows = []
    for index in order[:_LIKELIEST]:
        actions = zip(game.action_labels, distribution.profiles[index], strict=True)
        rows.append([f"{distribution.weights[index]:.4f}", ", ".join(labels[a] for labels, a in actions)])
    if len(rest := order[_LIKELIEST:]):
        rows.append([f"{distribution.weights[rest].sum():.4f}", f"({len(rest):,} more)"])
    print_table(["probability", "profile"], rows)

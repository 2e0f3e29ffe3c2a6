"""What commands print."""

import io
import json
import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, redirect_stdout
from typing import Any

import click

from eqlearn.core.labels import number_text, printable

DONE, NOT_REACHED, BAD_INPUT, FAILED = range(4)
INTERRUPTED, PIPE_CLOSED = 130, 141

_LIKELIEST = 8
_MOST_PLAYERS, _MOST_ROWS = 20, 50


def stdout_reserved() -> AbstractContextManager[Any]:
    """Send what a user's code prints to standard error, so that the result stands alone."""
    return redirect_stdout(sys.stderr)


def print_json(fields: Mapping[str, Any]) -> None:
    """Print strict JSON, which has null in place of NaN and the infinities."""
    click.echo("{", nl=False)
    for place, (name, value) in enumerate(fields.items()):
        click.echo(f"{', ' * bool(place)}{json.dumps(name)}: ", nl=False)
        for piece in _pieces(value):
            click.echo(piece, nl=False)
    click.echo("}")


def _pieces(value: Any) -> Iterator[str]:
    """A long array comes some rows at a time, since as lists it would take ten times the memory."""
    if not getattr(value, "ndim", 0):
        yield json.dumps(_plain(value))
        return
    from eqlearn.core.arrays import row_slices

    yield "["
    for some in row_slices(len(value), value[:1].size):
        yield ", " * bool(some.start) + json.dumps(_plain(value[some]))[1:-1]
    yield "]"


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        finite = value.dtype.kind != "f" or (abs(value) < math.inf).all()
        return value.tolist() if finite else _plain(value.tolist())
    if isinstance(value, Mapping):
        return {name: _plain(entry) for name, entry in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]], title: str = "") -> None:
    """After an empty line, print aligned columns: text to the left and numbers to the right."""
    body = [list(row) for row in rows]
    cells = [list(header), *([_cell(value) for value in row] for row in body)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    aligns = ["<" if isinstance(value, str) else ">" for value in body[0]]
    click.echo(f"\n{title}" if title else "")
    for row in cells:
        aligned = (f"{text:{align}{width}}" for text, align, width in zip(row, aligns, widths, strict=True))
        click.echo("  ".join(aligned).rstrip())


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, float):
        return number_text(value)
    return f"{value:,}"


def print_first_players(game: Any, columns: Mapping[str, Iterable[Any]]) -> None:
    """A row for each player, up to a screenful. The columns are read no further."""
    rows = zip(game.player_labels[:_MOST_PLAYERS], *columns.values(), strict=False)
    print_table(["player", *columns], rows)
    if game.players > _MOST_PLAYERS:
        click.echo(f"({game.players - _MOST_PLAYERS:,} more; --json lists all)")


def print_first_rows(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """A table of any length, up to a screenful."""
    print_table(header, rows[:_MOST_ROWS])
    if len(rows) > _MOST_ROWS:
        click.echo(f"({len(rows) - _MOST_ROWS:,} more; --json and --csv list all)")


def print_game(game: Any) -> None:
    size = ""
    if hasattr(game, "profile_count"):
        count = game.profile_count
        shown = f"{count:,}" if count < 10**12 else f"about 1e{math.log10(count):.0f}"
        size = f", {shown} profile{'s' * (count > 1)}"
    click.echo(f"{printable(game.title) or 'Game'}: {game.players} player{'s' * (game.players > 1)}{size}")
    print_reading(game)


def print_reading(game: Any, err: bool = False) -> None:
    """Say how a table was read."""
    if game.reading:
        click.echo(f"Read as {printable(game.reading)}", err=err)


def print_likeliest(game: Any, distribution: Any) -> None:
    """The heaviest profiles of a JointDistribution, by the labels of the first players' actions."""
    order, cut = (-distribution.weights).argsort(kind="stable"), game.players > _MOST_PLAYERS
    rows = []
    for index in order[:_LIKELIEST]:
        actions = zip(game.action_labels[:_MOST_PLAYERS], distribution.profiles[index], strict=False)
        profile = ", ".join(labels[action] for labels, action in actions) + ", ..." * cut
        rows.append([f"{distribution.weights[index]:.4f}", profile])
    if len(rest := order[_LIKELIEST:]):
        rows.append([f"{distribution.weights[rest].sum():.4f}", f"({len(rest):,} more)"])
    print_table(["probability", "profile" + f" of the first {_MOST_PLAYERS} players" * cut], rows)


def print_delays(delays: Any) -> None:
    if delays is not None and len(delays):
        click.echo(f"Delays that occurred: {delays.mean():.3g} rounds on average, {delays.max():,} at most")


def tell(message: str) -> None:
    """Write a line to standard error. A terminal that has gone must not stop a command from saving."""
    try:
        click.echo(message, err=True)
    except OSError:
        sys.stderr = io.StringIO()  # Python would flush the old one at exit, and fail again.

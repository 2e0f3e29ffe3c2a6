"""The `eqlearn` command."""

import gc
import importlib
import pkgutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from eqlearn.cli import commands
from eqlearn.cli.output import BAD_INPUT, INTERRUPTED, NOT_REACHED
from eqlearn.core.errors import EqlearnError, InputError
from eqlearn.core.labels import printable


@contextmanager
def _plain_warnings() -> Iterator[None]:
    """A warning that is meant for the user needs no file name and no line of source."""
    in_full = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        if issubclass(category, UserWarning):
            click.echo(f"Warning: {printable(' '.join(str(message).split()))}", err=True)
        else:
            in_full(message, category, *place, **more)

    with warnings.catch_warnings():
        warnings.showwarning = show
        yield


class Commands(click.Group):
    """Loads only the subcommand that is called, and turns errors into a line and an exit status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return importlib.import_module(f"{commands.__name__}.{cmd_name}").command  # type: ignore[no-any-return]

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with _plain_warnings():
                return super().invoke(ctx)
        except EqlearnError as error:
            click.echo(f"Error: {printable(str(error))}", err=True)
            ctx.exit(BAD_INPUT if isinstance(error, InputError) else NOT_REACHED)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(INTERRUPTED)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="eqlearn")
def cli() -> None:
    """Find and check equilibria by letting learners play.

    Exit status: 0 done, 1 target not reached, 2 bad input.

    \b
    Example:
      eqlearn cce games/shapley.nfg --delay 20
    """


def main() -> None:
    # Collecting the many objects that imports create, as they load and at exit, is a third of a short run.
    gc.set_threshold(200_000)
    try:
        cli(prog_name="eqlearn")
    finally:
        gc.freeze()

"""The `eqlearn` command."""

import gc
import importlib
import io
import pkgutil
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import click

from eqlearn.cli import commands
from eqlearn.cli.output import BAD_INPUT, FAILED, INTERRUPTED, NOT_REACHED, PIPE_CLOSED, tell
from eqlearn.core.errors import EqlearnError, SolverError
from eqlearn.core.labels import printable
from eqlearn.core.signals import ENDING_STATUSES


@contextmanager
def _plain_warnings() -> Iterator[None]:
    """A warning that is meant for the user needs no file name and no line of source."""
    in_full = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        if issubclass(category, UserWarning):
            tell(f"Warning: {printable(' '.join(str(message).split()))}")
        else:
            in_full(message, category, *place, **more)

    with warnings.catch_warnings():
        warnings.showwarning = show
        yield


@contextmanager
def _exit_statuses() -> Iterator[None]:
    """Python and Click end with status 1 after any error, but here it means a target was not reached."""
    try:
        yield
    except (click.exceptions.Exit, click.UsageError):
        raise
    except EqlearnError as error:
        _leave(
            NOT_REACHED if isinstance(error, SolverError) else BAD_INPUT, f"Error: {printable(str(error))}"
        )
    except MemoryError as error:
        _leave(FAILED, f"Error: out of memory. {printable(str(error))}")
    except KeyboardInterrupt:
        _leave(INTERRUPTED, "Interrupted.")
    except BrokenPipeError:
        sys.stdout = io.StringIO()  # Python would flush the old one at exit, and fail again.
        raise click.exceptions.Exit(PIPE_CLOSED) from None
    except SystemExit as error:
        if error.code in ENDING_STATUSES:
            raise
        _leave(BAD_INPUT, f"Error: the game's code called sys.exit({error.code!r})")
    except Exception:
        import traceback

        _leave(FAILED, "\n".join(map(printable, traceback.format_exc().splitlines())))


def _leave(status: int, message: str) -> NoReturn:
    tell(message)
    raise click.exceptions.Exit(status)


class Commands(click.Group):
    """Loads only the subcommand that is called, and turns errors into a line and an exit status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return importlib.import_module(f"{commands.__name__}.{cmd_name}").command  # type: ignore[no-any-return]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _exit_statuses():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _exit_statuses(), _plain_warnings():
            return super().invoke(ctx)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="eqlearn")
def cli() -> None:
    """Find and check equilibria by letting learners play.

    Exit status: 0 done, 1 target not reached, 2 bad input, 3 any other failure.

    \b
    Example:
      eqlearn cce games/shapley.nfg --delay 20
    """


def main() -> None:
    # Collecting the many objects that imports create, as they load and at exit, is a third of a short run.
    gc.set_threshold(200_000)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A terminal may lack a letter of somebody's name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        cli(prog_name="eqlearn")
    finally:
        gc.freeze()

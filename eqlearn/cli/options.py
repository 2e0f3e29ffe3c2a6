"""Arguments that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from eqlearn.cli import table_options

Command = Callable[..., None]

_FILE = click.Path(dir_okay=False, path_type=Path)


class Count(click.ParamType):  # type: ignore[type-arg]
    """A whole number, which may be written as 1e6."""

    name = "count"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        number = click.FLOAT.convert(value, param, ctx)
        if not number.is_integer():
            self.fail(f"{value!r} is not a whole number", param, ctx)
        return int(number)


def _delays(ctx: click.Context, param: click.Parameter, text: str | None) -> Any:
    if text is None or ctx.get_parameter_source(str(param.name)) is ParameterSource.DEFAULT:
        return 1  # With workers, this asks for the delays that occur.
    from eqlearn.io.specs import parse_delays

    return parse_delays(text)


def _learners(ctx: click.Context, param: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    from eqlearn.io.specs import parse_learners

    return parse_learners(text)


def game(command: Command) -> Command:
    """Give a command its GAME, and the options that say how to read a table."""
    return click.argument("source", metavar="GAME")(table_options.add(command))


seed = click.option("--seed", type=click.IntRange(min=0), metavar="N", help="Fix the randomness.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")
confidence = click.option(
    "--confidence", default=0.95, show_default=True, help="The chance that a noisy simulator's bound holds."
)
progress = click.option(
    "--progress/--no-progress",
    default=None,
    help="Show queries and the bound live. By default, on a terminal.",
)
device = click.option(
    "--device",
    type=click.Choice(["cpu", "cuda"]),
    default="cpu",
    help="cuda plays replicas on an NVIDIA GPU.",
)
delays = click.option(
    "--delay",
    "--delays",
    "delays",
    default="1",
    metavar="SPEC",
    callback=_delays,
    help="For everyone, or for each player with commas between: 20, power:0.5, linear, loglinear, "
    "logloglinear, geometric:20, pareto:1.5, lossy:0.1, never. The default, 1, is no wait. "
    "composite:10:last spreads each payoff over 10 rounds, without timestamps; the other splits are even, "
    "first, geometric, random and by_arm.",
)
learners = click.option(
    "--learner",
    "--learners",
    "learners",
    metavar="SPEC",
    callback=_learners,
    help="For everyone, or for each player with commas between: exp3, exp3:step=0.01, exp3.proven, "
    "phaseducb. A wrapper is followed by its inner learner, as in doubling:exp3, or takes it in brackets and "
    "then its own settings, as in 'sharedblocks(exp3):block=100'.",
)


def target(gap_name: str) -> Callable[[Command], Command]:
    """Give a search --epsilon, --confidence and --max-queries."""
    epsilon = click.option(
        "--epsilon",
        type=float,
        help=f"The {gap_name} to reach. By default 1% of the payoffs at stake near the equilibrium. "
        "Known games are solved exactly.",
    )
    max_queries = click.option("--max-queries", type=Count(), help="The most plays of the game to spend.")
    return lambda command: epsilon(confidence(max_queries(command)))


def facilities(command: Command) -> Command:
    """Give a command that plays rounds the options that `cli.facilities.provided` acts on."""
    words = "Keep the work in this file. The same command resumes."
    return _executor(click.option("--checkpoint", type=_FILE, help=words)(command))


def search_facilities(command: Command) -> Command:
    """Give the same options to a search or a check, whose checkpoint is its store of samples."""
    store = click.option(
        "--samples",
        "--checkpoint",
        "checkpoint",
        type=_FILE,
        multiple=True,
        callback=_one_store,
        help="Read a simulator's earlier answers from this file, and add new ones as they land. They guide "
        "the search, and count towards the bound only under the game's version=.",
    )
    return _executor(store(command))


def _one_store(ctx: click.Context, param: click.Parameter, paths: tuple[Path, ...]) -> Path | None:
    if len(set(paths)) > 1:
        raise click.BadParameter("these are two names for one store, so give one file")
    return paths[0] if paths else None


def _executor(command: Command) -> Command:
    for option in (
        click.option("--timeout", type=float, metavar="SECONDS", help="Retry a query that takes longer."),
        click.option(
            "--retries", type=int, help="How often a failed query is repeated. With workers, twice."
        ),
        click.option(
            "--in-flight",
            type=int,
            help="Queries handed out at once. By default, enough to keep every worker busy.",
        ),
        click.option("--scheduler", metavar="ADDRESS", help="Use the workers of this Dask scheduler."),
        click.option(
            "--workers",
            type=click.IntRange(1, 4096),
            metavar="N",
            help="Run a simulator's queries in N processes. For a compiled game, the most threads to use.",
        ),
    ):
        option(command)
    return command

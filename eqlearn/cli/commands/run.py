from typing import Any

import click
from click.core import ParameterSource

from eqlearn.cli import output, table_options
from eqlearn.cli.commands import simulate

_OPTIONS: list[click.Parameter] = [
    parameter for parameter in simulate.command.params if isinstance(parameter, click.Option)
]


@click.command("run", params=_OPTIONS)
@click.argument("path", metavar="EXPERIMENT")
@click.option(
    "--game", "source", metavar="GAME", help="Play this instead: a file, module.py:name or a catalog name."
)
@click.pass_context
def command(context: click.Context, /, path: str, source: str | None, **options: Any) -> None:
    """Play the experiment in a TOML or JSON file.

    The file gives the game, each player's learner and delays, the rounds and the replicas. The options
    are those of `simulate`, and one that is given overrides the file.

    \b
    Example:
      eqlearn run games/experiment.toml --replicas 4
    """
    from eqlearn.cli.sources import find_game
    from eqlearn.io.experiments import load_experiment

    if table_options.given() and not source:
        raise click.UsageError("the options for tables go with --game; an experiment has keys for them")
    with output.stdout_reserved():
        settings = vars(load_experiment(path, find_game(source) if source else None))
    for name in options.keys() & settings.keys():
        if context.get_parameter_source(name) is ParameterSource.DEFAULT:
            options[name] = settings[name]
    context.obj = settings["game"]
    context.invoke(simulate.command, source=source or path, **options)

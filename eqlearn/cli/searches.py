"""What the commands that search for an equilibrium, or check one, do alike."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from eqlearn.cli import findings, output, sources
from eqlearn.cli.exports import Save
from eqlearn.cli.facilities import provided
from eqlearn.cli.rescue import Rescue
from eqlearn.games.base import Game
from eqlearn.queries.samples import Samples, as_samples

_Result = TypeVar("_Result")


def run_search(
    search: Callable[..., Any],
    gap_name: str,
    source: str,
    save: Save,
    as_json: bool,
    checkpoint: Path | None,
    **settings: Any,
) -> None:
    """Call `search` on the game, print its result, save it, and exit with the status that it earns."""
    with output.stdout_reserved():
        game = sources.find_game(source)
    rescue = Rescue(game, source, samples := as_samples(None, checkpoint, game))
    with rescue.watching():
        result = call_with_facilities(search, game, source, samples, **settings)
        rescue.unfinished = not result.certified
        try:
            if as_json:
                output.print_json(findings.search_fields(result))
            else:
                findings.print_search(game, result, gap_name)
        finally:  # Even if nobody reads the output any more.
            save(game, result)
    raise click.exceptions.Exit(output.DONE if result.certified else output.NOT_REACHED)


def call_with_facilities(
    call: Callable[..., _Result], game: Game, source: str, samples: Samples, seed: int | None, **settings: Any
) -> _Result:
    """Call a search or `certify` with these samples, on the workers that the options ask for."""
    with output.stdout_reserved(), provided(game, source, checkpoint=samples.path, **settings) as arguments:
        # The samples are the checkpoint. There is one replica, and so one thread.
        passed = {name: value for name, value in arguments.items() if name not in {"checkpoint", "workers"}}
        return call(game, rng=seed, samples=samples, **passed)

from typing import Any

import click

from eqlearn.cli import exports, options, output
from eqlearn.core.labels import printable

_MOST_PAIRINGS = 5


@click.command("rank")
@options.game
@click.option("--confidence", default=0.95, show_default=True, help="The chance that all the intervals hold.")
@exports.options()
@options.seed
@options.as_json
def command(source: str, save: exports.Save, confidence: float, seed: int | None, as_json: bool) -> None:
    """Rank the agents of GAME, a match log or a table of results, against its equilibrium mix.

    An agent's rating is its expected result against that mix, less the game's value: 0 for the agents of
    the mix, and less for the rest.

    \b
    Examples:
      eqlearn rank games/matches.csv --report ranking.html
      eqlearn rank games/league.csv
    """
    from eqlearn.cli.sources import find_game
    from eqlearn.search.ranking import rank

    with output.stdout_reserved():
        game = find_game(source)
        ranking: Any = rank(game, confidence, seed)
    try:
        if as_json:
            output.print_json({"agents": ranking.reset_index().to_dict("records"), **ranking.attrs})
        else:
            _summarise(game, ranking)
    finally:  # Even if nobody reads the output any more.
        save(game, ranking)


def _summarise(game: Any, ranking: Any) -> None:
    output.print_game(game)
    shown = ranking if game.empirical else ranking[["probability", "rating"]]
    output.print_first_rows(["agent", *shown.columns], list(shown.itertuples()))
    click.echo(f"\nThe value of the game is {ranking.attrs['value']:.6g}.")
    click.echo(f"Intervals: {ranking.attrs['intervals']}.")
    if pairings := ranking.attrs["next_pairings"][:_MOST_PAIRINGS]:
        click.echo(f"Play next: {printable('; '.join(map(' v '.join, pairings)))}")

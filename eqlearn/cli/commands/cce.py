from typing import Any

import click

from eqlearn.cli import options, output


@click.command("cce")
@options.game
@click.option("--epsilon", type=float, help="The gap to reach. By default, 1% of each player's payoff range.")
@click.option("--max-queries", type=options.Count(), help="The most plays of the game to spend.")
@options.delays
@options.learners
@options.seed
@options.as_json
def command(
    source: str,
    epsilon: float | None,
    max_queries: int | None,
    delays: Any,
    learners: Any,
    seed: int | None,
    as_json: bool,
) -> None:
    """Find a coarse correlated equilibrium of GAME by bandit play.

    GAME is a file, or module.py:name.

    \b
    Example:
      eqlearn cce games/shapley.nfg --delay 20 --seed 0
    """
    from eqlearn.approximate.cce import approximate_cce
    from eqlearn.cli.sources import find_game

    with output.stdout_reserved():
        game = find_game(source)
        result = approximate_cce(
            game, epsilon, max_queries=max_queries, delays=delays, rng=seed, learners=learners
        )
    if as_json:
        fields = {name: getattr(result, name) for name in ("gap_bound", "certified", "queries", "epsilon")}
        output.print_json({**fields, **vars(result.distribution)})
    else:
        output.print_game(game)
        verdict = "certified" if result.certified else "target not certified"
        click.echo(f"CCE gap at most {result.gap_bound:.4g} after {result.queries:,} queries: {verdict}")
        output.print_likeliest(game, result.distribution)
    raise click.exceptions.Exit(output.DONE if result.certified else output.NOT_REACHED)

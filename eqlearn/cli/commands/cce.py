import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from eqlearn.cli import exports, options, output

if TYPE_CHECKING:
    from eqlearn.games.base import Game
    from eqlearn.search.results import ApproximateCce

_FIELDS = "gap_bound", "certified", "queries", "epsilon", "confidence", "exact", "payoffs", "gap_estimate"


@click.command("cce")
@options.game
@click.option("--epsilon", type=float, help="The gap to reach. By default, 1% of each player's payoff range.")
@options.confidence
@click.option("--max-queries", type=options.Count(), help="The most plays of the game to spend.")
@options.delays
@options.learners
@click.option("--refine/--no-refine", default=True, help="With --no-refine, keep to pure bandit play.")
@click.option("--prefer-welfare", is_flag=True, help="For a deterministic simulator: seek high total payoff.")
@click.option(
    "--progress/--no-progress",
    default=None,
    help="Show queries and the bound live. By default, on a terminal.",
)
@options.device
@options.facilities
@exports.options(saveable=True)
@options.seed
@options.as_json
def command(
    source: str,
    save: exports.Save,
    result_file: Path | None,
    seed: int | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Find a coarse correlated equilibrium of GAME, with a bound on its gap.

    GAME is a file, module.py:name or a catalog name.

    \b
    Examples:
      eqlearn cce games/noisy_auction.py:game --seed 0
      eqlearn cce games/shapley.nfg --delay 20
    """
    from eqlearn.cli.facilities import provided
    from eqlearn.cli.sources import find_game
    from eqlearn.search.cce import approximate_cce

    with output.stdout_reserved():
        game = find_game(source)
        with provided(game, source, **settings) as arguments:
            arguments.pop("workers", None)  # There is one replica, and so one thread.
            result = approximate_cce(game, rng=seed, **arguments)
    if result_file:
        result.save(result_file)
    if as_json:
        output.print_json(output.json_fields(result, _FIELDS) | vars(result.distribution))
    else:
        _summarise(game, result)
    save(game, result)
    raise click.exceptions.Exit(output.DONE if result.certified else output.NOT_REACHED)


def _summarise(game: "Game", result: "ApproximateCce") -> None:
    from eqlearn.cli.facilities import print_delays
    from eqlearn.core.arrays import brief
    from eqlearn.distributions import JointDistribution

    output.print_game(game)
    low, high = result.epsilon.min(), result.epsilon.max()
    target = f"{high:.4g}" if low == high else f"{low:.4g} to {high:.4g}, by player"
    verdict = "Certified" if result.certified else "Not certified"
    click.echo(f"{verdict} after {result.queries:,} queries (target {target})")
    click.echo(_bound(result))
    print_delays(result.observed_delays)
    columns = {"player": game.player_labels, "mean payoff": result.payoffs.tolist()}
    finite = isinstance(result.distribution, JointDistribution)
    if not isinstance(result.distribution, JointDistribution):
        columns["mean point"] = list(map(brief, result.distribution.means()))
    output.print_table(list(columns), zip(*columns.values(), strict=True))
    if finite:
        output.print_likeliest(game, result.distribution)


def _bound(result: "ApproximateCce") -> str:
    if result.exact:
        return f"CCE gap {result.gap_bound:.4g}, computed exactly"
    chance = f" with {100 * result.confidence:.10g}% confidence" * (result.confidence < 1)
    estimate = "" if math.isnan(result.gap_estimate) else f"; the estimate is {result.gap_estimate:.4g}"
    return f"CCE gap at most {result.gap_bound:.4g}{chance}{estimate}"

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from eqlearn.cli import exports, options, output

if TYPE_CHECKING:
    from eqlearn.search.results import ApproximateNash

_FIELDS = (
    "gap_bound",
    "certified",
    "queries",
    "value",
    "strategies",
    "epsilon",
    "confidence",
    "exact",
    "method",
    "gap_estimate",
)
_MOST_ACTIONS = 8


@click.command("nash")
@options.game
@click.option("--epsilon", type=float, help="The duality gap to reach. By default, 1% of the payoff range.")
@options.confidence
@click.option("--max-queries", type=options.Count(), help="The most plays or rounds to spend.")
@click.option("--bandit", is_flag=True, help="Let bandit learners play. --delay and --learner imply it.")
@options.delays
@options.learners
@click.option("--progress/--no-progress", default=None, help="Show the gap live. By default, on a terminal.")
@options.facilities
@exports.options(history=True, saveable=True)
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
    """Find a Nash equilibrium of the zero-sum GAME, with a bound on its duality gap.

    GAME is a file, module.py:name or a catalog name: a matrix, polymatrix or saddle game, or a simulator.

    \b
    Examples:
      eqlearn nash blotto:coins=6 --epsilon 1e-6
      eqlearn nash games/league.csv --delay power:0.5 --plot league.png
    """
    from eqlearn.cli.facilities import provided
    from eqlearn.cli.sources import find_game
    from eqlearn.search.nash import approximate_nash

    if click.get_current_context().get_parameter_source("delays") is ParameterSource.DEFAULT:
        del settings["delays"]
    with output.stdout_reserved():
        game = find_game(source)
        with provided(game, source, **settings) as arguments:
            arguments.pop("workers", None)  # There is one replica, and so one thread.
            result = approximate_nash(game, rng=seed, **arguments)
    if result_file:
        result.save(result_file)
    if as_json:
        output.print_json(output.json_fields(result, _FIELDS))
    else:
        _summarise(result)
    save(result.game, result)
    raise click.exceptions.Exit(output.DONE if result.certified else output.NOT_REACHED)


def _summarise(result: "ApproximateNash") -> None:
    from eqlearn.core.arrays import brief
    from eqlearn.games.base import is_discrete

    game = result.game
    output.print_game(game)
    verdict = "Certified" if result.certified else "Not certified"
    click.echo(f"{verdict} after {result.queries:,} queries of {result.method} (target {result.epsilon:.4g})")
    click.echo(_gap(result))
    if is_discrete(game):
        about = "" if result.exact else "about "
        click.echo(f"The first player gets {about}{result.value:.6g}")
        shown = map(_mixture, result.strategies, game.action_labels)
    else:
        click.echo(f"The cost is {result.value:.6g}")
        shown = map(brief, result.strategies)
    output.print_first_players(game, {"strategy": shown})


def _gap(result: "ApproximateNash") -> str:
    if result.exact:
        return f"Duality gap {result.gap_bound:.4g}, computed exactly"
    estimate = "unknown" if math.isnan(result.gap_estimate) else f"{result.gap_estimate:.4g}"
    if result.confidence == 1:
        return f"The duality gap is estimated at {estimate}; to prove it, give the game a CVXPY expression"
    chance = f"{100 * result.confidence:.10g}% confidence"
    return f"Duality gap at most {result.gap_bound:.4g} with {chance}; the estimate is {estimate}"


def _mixture(chances: Any, labels: tuple[str, ...]) -> str:
    order = [k for k in (-chances).argsort(kind="stable") if chances[k] >= 5e-5]
    parts = [f"{labels[k]} ({chances[k]:.4f})" for k in order[:_MOST_ACTIONS]]
    if rest := order[_MOST_ACTIONS:]:
        parts.append(f"{len(rest):,} more ({chances[rest].sum():.4f})")
    return ", ".join(parts) or f"spread over {len(chances):,} actions"

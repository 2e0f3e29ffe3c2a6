import math
from typing import Any, NamedTuple

import click

from eqlearn.cli import options, output


class _Findings(NamedTuple):
    """Named numbers, the gap that `--epsilon` judges, and each player's gain."""

    numbers: dict[str, Any]
    gap: float
    per_player: Any


@click.command("check")
@options.game
@click.argument("file", metavar="FILE")
@click.option(
    "--concept",
    type=click.Choice(["cce", "ce"], case_sensitive=False),
    default="cce",
    show_default=True,
    help="What a distribution should be. Strategies are checked as a Nash equilibrium.",
)
@click.option("--metric", type=click.Choice(["l1", "l2", "linf", "kl"]), help="Also find the distance.")
@click.option("--epsilon", type=click.FloatRange(min=0), help="Exit with status 1 if the gap may be larger.")
@click.option("--max-queries", type=options.Count(), help="The most plays of a simulator to spend.")
@options.seed
@options.as_json
def command(
    source: str,
    file: str,
    concept: str,
    metric: str | None,
    epsilon: float | None,
    max_queries: int | None,
    seed: int | None,
    as_json: bool,
) -> None:
    """Measure how far the distribution or strategies in FILE are from an equilibrium of GAME.

    FILE is the --json output of another command, or your own JSON or CSV. A CSV file has a column of
    action labels for each player and one of probabilities, or the columns player, action, probability.

    \b
    Examples:
      eqlearn check games/shapley.nfg games/shapley-play.csv --concept ce --metric l1
      eqlearn check games/shapley.nfg games/shapley-play.csv --epsilon 0.01
    """
    from eqlearn.cli.sources import find_game
    from eqlearn.io.play import load_play

    if epsilon is not None and math.isnan(epsilon):
        raise click.BadParameter("nan is not a number", param_hint="--epsilon")
    with output.stdout_reserved():
        game = find_game(source)
        play = load_play(file, game)
        if game.simulated and game.discrete and (concept == "cce" or isinstance(play, list)):
            found = _sampled(game, play, max_queries, seed)
        else:
            found = _of_strategies(game, play) if isinstance(play, list) else _of_joint(game, play, concept)
        numbers = found.numbers | (_distance(game, play, concept, metric) if metric else {})
    passed = None if epsilon is None else bool(found.gap <= epsilon)
    if as_json:
        finite = {name: None if value == math.inf else value for name, value in numbers.items()}
        output.print_json({"gap": found.gap, **finite, "per_player": found.per_player, "passed": passed})
    else:
        output.print_game(game)
        if passed is not None:
            click.echo(f"The gap is {'' if passed else 'not shown to be '}at most {epsilon:g}")
        output.print_table(["measure", "value"], ((name.replace("_", " "), n) for name, n in numbers.items()))
        gains = zip(game.player_labels, found.per_player.tolist(), strict=True)
        output.print_table(["player", "best gain" + ", at most" * ("queries" in numbers)], gains)
    raise click.exceptions.Exit(output.NOT_REACHED if passed is False else output.DONE)


def _of_joint(game: Any, joint: Any, concept: str) -> _Findings:
    from eqlearn.analysis.gaps import cce_gap
    from eqlearn.analysis.swaps import ce_gap

    finders = {"cce": cce_gap, "ce": ce_gap}
    gaps = {name: find(game, joint) for name, find in finders.items() if name == concept or game.tabular}
    numbers = {f"{name}_gap{'' if gap.exact else '_estimate'}": gap.value for name, gap in gaps.items()}
    return _Findings(numbers, gaps[concept].value, gaps[concept].per_player)


def _of_strategies(game: Any, strategies: Any) -> _Findings:
    from eqlearn.analysis.gaps import nash_gap

    gap = nash_gap(game, strategies)
    kind = "" if gap.exact else "_estimate"
    numbers = {f"nash_gap{kind}": gap.value, f"sum_of_gains{kind}": float(gap.per_player.sum())}
    return _Findings(numbers, gap.value, gap.per_player)


def _sampled(game: Any, play: Any, max_queries: int | None, seed: int | None) -> _Findings:
    from eqlearn.certificates.certify import certify

    found = certify(game, play, max_queries=max_queries, rng=seed)
    bounds = {"gap_lower": found.lower, "gap_upper": found.upper}
    numbers = {**bounds, "confidence": found.confidence, "queries": found.queries}
    return _Findings(numbers, found.upper, found.upper_per_player)


def _distance(game: Any, play: Any, concept: str, metric: str) -> dict[str, float]:
    from eqlearn.analysis.distances import distance_to_cce, distance_to_ce
    from eqlearn.analysis.zero_sum import distance_to_nash

    if isinstance(play, list):
        to_nash = distance_to_nash(game, play, metric)
        return {f"distance{'' if to_nash.exact else '_estimate'}": to_nash.distance}
    found = (distance_to_ce if concept == "ce" else distance_to_cce)(game, play, metric)
    return (
        {"distance": found.distance}
        if found.exact
        else {"distance_lower": found.lower, "distance_upper": found.upper}
    )

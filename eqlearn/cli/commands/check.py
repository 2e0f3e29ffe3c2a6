import math
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from eqlearn.cli import options, output

if TYPE_CHECKING:
    from eqlearn.certificates.best_deviations import BestDeviations
    from eqlearn.certificates.certify import Certificate

_SAMPLING_OPTIONS = "workers", "scheduler", "retries", "timeout"


class _Findings(NamedTuple):
    """Named numbers, the gap that `--epsilon` judges, each player's gain, and what they were read from."""

    numbers: dict[str, Any]
    gap: float
    per_player: Any
    deviations: "BestDeviations | None" = None
    certificate: "Certificate | None" = None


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
@options.confidence
@options.progress
@options.search_facilities
@options.seed
@options.as_json
def command(
    source: str,
    file: str,
    concept: str,
    metric: str | None,
    epsilon: float | None,
    checkpoint: Path | None,
    as_json: bool,
    **settings: Any,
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
        # A game that has no distance says so before its samples are paid for.
        distance = _distance(game, play, concept, metric) if metric else {}
    if game.empirical or (game.simulated and not getattr(game, "known", False)):
        from eqlearn.certificates.certify import certify
        from eqlearn.cli.rescue import Rescue
        from eqlearn.cli.searches import call_with_facilities
        from eqlearn.queries.samples import as_samples

        rescue = Rescue(game, source, samples := as_samples(None, checkpoint, game))
        with rescue.watching():
            call = partial(certify, distribution=play, concept=concept)
            certificate = call_with_facilities(call, game, source, samples, **settings)
            rescue.unfinished = epsilon is not None and certificate.lower <= epsilon < certificate.upper
            status = _report(game, _of_certificate(certificate), distance, epsilon, as_json)
    else:
        if game.simulated and (checkpoint or any(settings[name] for name in _SAMPLING_OPTIONS)):
            click.echo("Warning: this gap is worked out without samples or workers", err=True)
        with output.stdout_reserved():
            found = _of_strategies(game, play) if isinstance(play, list) else _of_joint(game, play, concept)
        status = _report(game, found, distance, epsilon, as_json)
    raise click.exceptions.Exit(status)


def _report(
    game: Any, found: _Findings, distance: dict[str, float], epsilon: float | None, as_json: bool
) -> int:
    """Print the findings, and return the exit status that they earn."""
    found.numbers.update(distance)
    passed = None if epsilon is None else bool(found.gap <= epsilon)
    if as_json:
        _print_json(found, passed)
    else:
        _summarise(game, found, epsilon)
    return output.NOT_REACHED if passed is False else output.DONE


def _print_json(found: _Findings, passed: bool | None) -> None:
    from eqlearn.cli.findings import shared_fields

    fields = {"gap": found.gap, **found.numbers, "per_player": found.per_player, "passed": passed}
    fields |= {"asymptotic": False, "deviations": found.deviations and found.deviations.records()}
    output.print_json(fields | (shared_fields(found.certificate) if found.certificate else {}))


def _summarise(game: Any, found: _Findings, epsilon: float | None) -> None:
    from eqlearn.certificates.wording import confidence_words, qualified
    from eqlearn.cli import findings

    certificate, sure, columns = found.certificate, "", {"best gain": found.per_player}
    output.print_game(game)
    if certificate:
        findings.print_failures(certificate)
        sure = f" with {confidence_words(certificate)}" * (certificate.confidence < 1)
        heading = qualified("best gain, at most", certificate.asymptotic)
        columns = {heading: found.per_player, **findings.payoff_columns(certificate)}
    if epsilon is not None:
        click.echo(
            f"The gap is {'' if found.gap <= epsilon else 'not shown to be '}at most {epsilon:g}{sure}"
        )
    bounds = ("gap_lower", "gap_upper") if certificate and certificate.asymptotic else ()
    measures = ((qualified(name.replace("_", " "), name in bounds), n) for name, n in found.numbers.items())
    output.print_table(["measure", "value"], measures)
    output.print_first_players(game, columns)
    if best := found.deviations:
        findings.print_deviations(best._replace(rows=best.rows[: findings.PRINTED_DEVIATIONS]))


def _of_joint(game: Any, joint: Any, concept: str) -> _Findings:
    from eqlearn.analysis.gaps import cce_gap
    from eqlearn.analysis.swaps import ce_gap

    finders = {"cce": cce_gap, "ce": ce_gap}
    gaps = {name: find(game, joint) for name, find in finders.items() if name == concept or game.tabular}
    numbers = {f"{name}_gap{'' if gap.exact else '_estimate'}": gap.value for name, gap in gaps.items()}
    return _of_gap(game, gaps[concept], numbers)


def _of_strategies(game: Any, strategies: Any) -> _Findings:
    from eqlearn.analysis.gaps import nash_gap

    gap = nash_gap(game, strategies)
    kind = "" if gap.exact else "_estimate"
    numbers = {f"nash_gap{kind}": gap.value, f"sum_of_gains{kind}": float(gap.per_player.sum())}
    return _of_gap(game, gap, numbers)


def _of_gap(game: Any, gap: Any, numbers: dict[str, Any]) -> _Findings:
    from eqlearn.certificates.best_deviations import ranked
    from eqlearn.certificates.findings import GainIntervals, Names
    from eqlearn.cli.findings import JSON_DEVIATIONS
    from eqlearn.concepts.deviations import Deviations

    if (gains := gap.by_action) is None:
        return _Findings(numbers, gap.value, gap.per_player)
    rows = Deviations.fixed_actions(game.sizes)
    intervals = GainIntervals(rows.players, rows.actions, None, gains, gains, gains)
    return _Findings(numbers, gap.value, gap.per_player, ranked(intervals, Names.of(game), JSON_DEVIATIONS))


def _of_certificate(found: "Certificate") -> _Findings:
    from eqlearn.certificates.best_deviations import best_deviations
    from eqlearn.cli.findings import JSON_DEVIATIONS

    gaps = {"gap_lower": found.lower, "gap_estimate": found.estimate, "gap_upper": found.upper}
    numbers = {**gaps, "confidence": found.confidence, "queries": found.queries}
    return _Findings(
        numbers, found.upper, found.upper_per_player, best_deviations(found, JSON_DEVIATIONS), found
    )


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

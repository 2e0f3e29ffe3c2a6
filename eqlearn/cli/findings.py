"""Print what results with a bound on a gap have in common."""

from collections.abc import Iterable
from typing import Any

import click
import numpy as np

from eqlearn.certificates.best_deviations import BestDeviations, best_deviations
from eqlearn.certificates.wording import gap_sentence
from eqlearn.cli import output
from eqlearn.core.arrays import Floats, brief
from eqlearn.core.labels import printable
from eqlearn.games.base import Game, is_discrete
from eqlearn.games.bayesian import is_bayesian

PRINTED_DEVIATIONS = 5
JSON_DEVIATIONS = 100

_MOST_ACTIONS = 8
_SHARED_FIELDS = "asymptotic", "payoffs", "payoff_errors", "failures"
_SEARCH_FIELDS = "gap_bound", "gap_estimate", "certified", "queries", "epsilon", "confidence", "exact"
_OPTIONAL_FIELDS = "advice", "method", "value", "strategies"


def shared_fields(result: Any) -> dict[str, Any]:
    """Return what --json holds of any `Findings`."""
    best = best_deviations(result, JSON_DEVIATIONS)
    return {name: getattr(result, name) for name in _SHARED_FIELDS} | {"deviations": best and best.records()}


def search_fields(result: Any) -> dict[str, Any]:
    """Return what --json holds of the result of any search."""
    names = [name for name in (*_SEARCH_FIELDS, *_OPTIONAL_FIELDS) if hasattr(result, name)]
    distribution = vars(result.distribution) if hasattr(result, "distribution") else {}
    return {name: getattr(result, name) for name in names} | shared_fields(result) | distribution


def print_search(game: Game, result: Any, gap_name: str) -> None:
    """Print the result of any search: the verdict, the play, its best deviations, and what would help."""
    output.print_game(game)
    low, high = np.min(result.epsilon), np.max(result.epsilon)
    target = f"{high:.4g}" if f"{low:.4g}" == f"{high:.4g}" else f"{low:.4g} to {high:.4g}, by player"
    verdict = "Certified" if result.certified else "Not certified"
    method = f" of {result.method}" if hasattr(result, "method") else ""
    work = "from the observations" if game.empirical else f"after {result.queries:,} queries{method}"
    click.echo(f"{verdict} {work} (target {target})")
    click.echo(gap_sentence(result, getattr(result, "gap_name", "").capitalize() or gap_name))
    print_failures(result)
    output.print_delays(getattr(result, "observed_delays", None))
    (_print_distribution if hasattr(result, "distribution") else _print_strategies)(game, result)
    print_deviations(best_deviations(result, PRINTED_DEVIATIONS))
    if not result.certified and (advice := result.advice):
        click.echo(f"\n{printable(advice)}")


def print_failures(result: Any) -> None:
    if result.failures:
        click.echo(f"Calls that failed or timed out, and were repeated: {result.failures:,}")


def print_deviations(best: BestDeviations | None) -> None:
    if best:
        columns = best.columns()
        output.print_table(list(columns), zip(*columns.values(), strict=True), best.caption())


def payoff_columns(result: Any) -> dict[str, Iterable[float]]:
    """Return each player's mean payoff, if any is known, with its error unless that is 0."""
    if result.payoffs is None or np.isnan(result.payoffs).all():
        return {}
    errors = {"standard error": result.payoff_errors} if np.any(result.payoff_errors) else {}
    return {"mean payoff": result.payoffs} | errors


def _print_distribution(game: Game, result: Any) -> None:
    points = {} if game.discrete else {"mean point": map(brief, result.distribution.means())}
    if columns := payoff_columns(result) | points:
        output.print_first_players(game, columns)
    if game.discrete:
        output.print_likeliest(game, result.distribution)


def _print_strategies(game: Game, result: Any) -> None:
    if is_bayesian(game):
        shown = map(_by_type, result.strategies, game.type_labels, game.action_labels)
        value = f"The first player gets about {result.value:.6g}"
    elif is_discrete(game):
        shown = map(_mixture, result.strategies, game.action_labels)
        value = f"The first player gets {'' if result.exact else 'about '}{result.value:.6g}"
    else:
        shown = map(brief, result.strategies)
        subject = "The cost is" if getattr(game, "is_saddle", False) else "The first player gets"
        value = f"{subject} {'about ' * (result.confidence < 1)}{result.value:.6g}"
    if not np.isnan(result.value):
        click.echo(value)
    output.print_first_players(game, payoff_columns(result) | {"strategy": shown})


def _by_type(strategy: Floats, types: tuple[str, ...], labels: tuple[str, ...]) -> str:
    """The likeliest action of a few types, from the first to the last."""
    shown = np.unique(np.linspace(0, len(types) - 1, _MOST_ACTIONS).round().astype(int))
    return ", ".join(f"type {types[kind]}: {labels[strategy[kind].argmax()]}" for kind in shown)


def _mixture(chances: Floats, labels: tuple[str, ...]) -> str:
    order = [action for action in (-chances).argsort(kind="stable") if chances[action] >= 5e-5]
    parts = [f"{labels[action]} ({chances[action]:.4f})" for action in order[:_MOST_ACTIONS]]
    if rest := order[_MOST_ACTIONS:]:
        parts.append(f"{len(rest):,} more ({chances[rest].sum():.4f})")
    return ", ".join(parts) or f"spread over {len(chances):,} actions"

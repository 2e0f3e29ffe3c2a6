import math
from contextlib import suppress
from typing import Any

import click

from eqlearn.cli import options, output, table_options
from eqlearn.core.labels import printable

_MOST_ACTIONS = 6


@click.command("info")
@click.argument("source", metavar="[GAME]", required=False)
@table_options.add
@options.as_json
def command(source: str | None, as_json: bool) -> None:
    """Describe GAME without playing it. With no GAME, list the catalog.

    GAME is a file, module.py:name or a catalog name.

    \b
    Examples:
      eqlearn info
      eqlearn info games/league.csv
      eqlearn info blotto:coins=6 --json
    """
    from eqlearn.cli.sources import find_game

    if source is None:
        _list_catalog(as_json)
        return
    with output.stdout_reserved():
        game = find_game(source)
    if as_json:
        output.print_json(_facts(game))
    else:
        _describe(game, _facts(game))


def _list_catalog(as_json: bool) -> None:
    from eqlearn import catalog

    entries = {name: catalog.summary(name) for name in catalog.names()}
    if as_json:
        output.print_json(
            {name: {"defaults": defaults, "about": about} for name, (defaults, about) in entries.items()}
        )
        return
    click.echo("Give any command a name, with or without parameters: eqlearn nash blotto:coins=6\n")
    for name, (defaults, about) in entries.items():
        click.echo(f"{click.style(name, bold=True)}{':' * bool(defaults)}{defaults}\n    {about}")


def _facts(game: Any) -> dict[str, Any]:
    """`constant_sum` is None for a game that would have to be played to tell."""

    facts = {"title": game.title, "kind": type(game).__name__, "players": game.players}
    facts |= {"player_labels": game.player_labels, "bounds": game.bounds, "constant_sum": _constant_sum(game)}
    if game.discrete:
        facts |= {"shape": game.shape, "action_labels": game.action_labels}
    else:
        facts |= {"sets": list(map(repr, game.sets)), "sizes": game.sizes}
        facts["exact_gaps"] = any(getattr(game, name, None) is not None for name in ("form", "expression"))
    if hasattr(game, "edges"):
        facts["edges"] = len(game.edges)
    if game.simulated:
        facts["deterministic"] = game.deterministic
    extras = "vectorized", "adaptive", "means", "version", "roles", "reading", "complete"
    return facts | {name: getattr(game, name) for name in extras if hasattr(game, name)}


def _constant_sum(game: Any) -> bool | None:
    from eqlearn.analysis.zero_sum import require_zero_sum
    from eqlearn.core.errors import InputError
    from eqlearn.core.spreads import unequal_totals

    with suppress(InputError):
        if game.empirical:
            from eqlearn.analysis.mean_results import require_opposed

            require_opposed(game)
        else:
            require_zero_sum(game)
        return True
    if game.tabular and game.players > 2:
        return not unequal_totals(game.payoffs.reshape(game.players, -1))
    return False if game.players > 1 and (game.tabular or hasattr(game, "edges")) else None


def _describe(game: Any, facts: dict[str, Any]) -> None:
    from eqlearn.core.arrays import brief

    output.print_game(game)
    words = {
        "constant_sum": ("general-sum", "zero-sum or constant-sum"),
        "deterministic": ("noisy", "deterministic"),
        "vectorized": ("", "vectorized"),
        "adaptive": ("a fixed sequence of losses", "adaptive"),
        "exact_gaps": ("a black box, so gaps are estimates", "exact gaps"),
    }
    traits = [pair[bool(facts[name])] for name, pair in words.items() if facts.get(name) is not None]
    if math.isinf(game.ranges.max()):
        traits.append("no bounds, so sampled certificates are asymptotic")
    if game.version is not None:
        traits.append(f"version {printable(game.version)}")
    if "edges" in facts:
        traits.append(f"{facts['edges']:,} edges")
    if "means" in facts:
        traits.append(f"means {brief(facts['means'])}")
    click.echo(", ".join([facts["kind"], *filter(None, traits)]))
    choices = facts["sets"] if "sets" in facts else map(_actions, facts["action_labels"])
    lowest, highest = game.bounds.T.tolist()
    output.print_first_players(game, {"lowest payoff": lowest, "highest": highest, "actions": choices})


def _actions(labels: tuple[str, ...]) -> str:
    shown = labels if len(labels) <= _MOST_ACTIONS else [*labels[: _MOST_ACTIONS - 2], "...", labels[-1]]
    return f"{len(labels):,}: {', '.join(shown)}"

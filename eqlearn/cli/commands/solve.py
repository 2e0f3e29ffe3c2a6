from typing import Any

import click

from eqlearn.cli import exports, options, output

_OBJECTIVES = "max_welfare", "min_welfare", "max_entropy", "max_gini"


@click.command("solve")
@options.game
@click.option(
    "--concept",
    type=click.Choice(["cce", "ce", "nash"], case_sensitive=False),
    help="By default cce, or nash for a continuous game. nash needs a zero-sum game.",
)
@click.option(
    "--objective",
    type=click.Choice(_OBJECTIVES),
    help="Which equilibrium. By default max_welfare. With nash, only max_entropy applies.",
)
@click.option("--epsilon", default=0.0, help="The gain from deviating that a cce or ce may leave.")
@exports.options()
@options.seed
@options.as_json
def command(
    source: str,
    save: exports.Save,
    concept: str | None,
    objective: str | None,
    epsilon: float,
    seed: int | None,
    as_json: bool,
) -> None:
    """Compute an exact equilibrium of GAME, whose payoffs must be known.

    GAME is a file, module.py:name or a catalog name. Nothing here is random, so --seed has no effect.

    \b
    Examples:
      eqlearn solve games/shapley.nfg --concept ce --objective min_welfare
      eqlearn solve games/league.csv --concept nash
    """
    from eqlearn.cli.sources import find_game

    with output.stdout_reserved():
        game = find_game(source)
    concept = concept or ("cce" if game.discrete else "nash")
    if game.empirical:
        click.echo(
            "Warning: this solves the mean results; cce, nash and rank say how sure they are", err=True
        )
    if concept != "nash":
        save(game, _correlated(game, concept, objective or "max_welfare", epsilon, as_json))
    elif epsilon or objective not in {None, "max_entropy"}:
        raise click.UsageError("--concept nash takes no --epsilon, and no --objective but max_entropy")
    else:
        save(game, _nash(game, objective is not None, as_json))


def _correlated(game: Any, concept: str, objective: str, epsilon: float, as_json: bool) -> Any:
    from eqlearn.analysis.solve import solve_cce, solve_ce

    with output.stdout_reserved():
        found = (solve_ce if concept == "ce" else solve_cce)(game, objective, epsilon)
    if as_json:
        numbers = {"welfare": found.welfare, "payoffs": found.payoffs, "gap": found.gap}
        output.print_json({"concept": concept, "objective": objective, **numbers, **vars(found.distribution)})
        return found
    output.print_game(game)
    click.echo(f"{concept.upper()} with {objective}: welfare {found.welfare:.9g}, gap {found.gap:.3g}")
    output.print_first_players(game, {"payoff": found.payoffs.tolist()})
    output.print_likeliest(game, found.distribution)
    return found


def _nash(game: Any, max_entropy: bool, as_json: bool) -> Any:
    from eqlearn.analysis.zero_sum import solve_zero_sum
    from eqlearn.core.arrays import brief

    with output.stdout_reserved():
        found = solve_zero_sum(game, max_entropy)
    if as_json:
        output.print_json({"concept": "nash", **vars(found)})
        return found
    output.print_game(game)
    kind = "" if found.exact else " (estimated)"
    click.echo(f"Nash equilibrium: value {found.value:.9g}, duality gap {found.gap:.3g}{kind}")
    if not game.discrete:
        output.print_first_players(game, {"point": map(brief, found.strategies)})
        return found
    played = [
        (player, action, chance)
        for player, actions, strategy in zip(
            game.player_labels, game.action_labels, found.strategies, strict=True
        )
        for action, chance in zip(actions, strategy.tolist(), strict=True)
        if chance > 1e-9
    ]
    output.print_first_rows(["player", "action", "probability"], played)
    return found

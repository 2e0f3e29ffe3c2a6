from typing import Any

import click

from eqlearn.cli import exports, options


@click.command("ce")
@options.game
@options.target("gap")
@options.delays
@options.learners
@click.option("--prefer-welfare", is_flag=True, help="Seek high total payoff.")
@options.progress
@options.search_facilities
@exports.options(saveable=True)
@options.seed
@options.as_json
def command(**settings: Any) -> None:
    """Find a correlated equilibrium of GAME, with a bound on its swap regret.

    GAME is a file, module.py:name or a catalog name.

    \b
    Examples:
      eqlearn ce games/noisy_auction.py:game --epsilon 3 --seed 0
      eqlearn ce games/shapley.nfg
    """
    from eqlearn.cli.searches import run_search
    from eqlearn.search.ce import approximate_ce

    run_search(approximate_ce, "CE gap", **settings)

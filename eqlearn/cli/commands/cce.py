from typing import Any

import click

from eqlearn.cli import exports, options


@click.command("cce")
@options.game
@options.target("gap")
@options.delays
@options.learners
@click.option("--refine/--no-refine", default=True, help="With --no-refine, keep to pure bandit play.")
@click.option("--prefer-welfare", is_flag=True, help="For a deterministic simulator: seek high total payoff.")
@options.progress
@options.device
@options.search_facilities
@exports.options(saveable=True)
@options.seed
@options.as_json
def command(**settings: Any) -> None:
    """Find a coarse correlated equilibrium of GAME, with a bound on its gap.

    GAME is a file, module.py:name or a catalog name.

    \b
    Examples:
      eqlearn cce games/noisy_auction.py:game --seed 0
      eqlearn cce games/shapley.nfg --delay 20
    """
    from eqlearn.cli.searches import run_search
    from eqlearn.search.cce import approximate_cce

    run_search(approximate_cce, "CCE gap", **settings)

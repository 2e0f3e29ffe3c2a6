from typing import Any

import click
from click.core import ParameterSource

from eqlearn.cli import exports, options


@click.command("nash")
@options.game
@options.target("sum of the best gains")
@click.option("--bandit", is_flag=True, help="Let bandit learners play. --delay and --learner imply it.")
@options.delays
@options.learners
@options.progress
@options.search_facilities
@exports.options(history=True, saveable=True)
@options.seed
@options.as_json
def command(**settings: Any) -> None:
    """Find a Nash equilibrium of GAME, with a bound on the sum of the best gains.

    GAME is a file, module.py:name or a catalog name. If it is zero-sum, that sum is the duality gap.

    \b
    Examples:
      eqlearn nash blotto:coins=6 --epsilon 1e-6
      eqlearn nash games/league.csv --delay power:0.5 --plot league.png
    """
    from eqlearn.cli.searches import run_search
    from eqlearn.search.nash import approximate_nash

    if click.get_current_context().get_parameter_source("delays") is ParameterSource.DEFAULT:
        del settings["delays"]
    run_search(approximate_nash, "Duality gap", **settings)

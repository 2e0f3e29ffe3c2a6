from typing import Any

import click

from eqlearn.cli import exports, options, output

_SEARCH_ADVICE = "cce, nash and check read them with --samples {file}; "


@click.command("simulate")
@options.game
@click.option("--rounds", type=options.Count(), default=100_000, show_default=True, help="Rounds to play.")
@click.option("--replicas", type=options.Count(), default=1, help="Independent runs to average.")
@options.delays
@options.learners
@click.option("--mixed", is_flag=True, help="Record mixed strategies instead of the actions drawn.")
@options.device
@options.facilities
@exports.options(history=True, saveable=True)
@options.seed
@options.as_json
def command(source: str, save: exports.Save, seed: int | None, as_json: bool, **settings: Any) -> None:
    """Let learners play GAME for a fixed number of rounds.

    GAME is a file, module.py:name or a catalog name.

    \b
    Example:
      eqlearn simulate games/shapley.nfg --rounds 1e6 --delay 1,geometric:50 --replicas 16
    """
    from eqlearn.cli.facilities import provided
    from eqlearn.cli.rescue import Rescue
    from eqlearn.cli.sources import find_game
    from eqlearn.engine.simulate import simulate

    with output.stdout_reserved():
        game = click.get_current_context().obj or find_game(source)  # `run` has loaded its game.
    resuming = "the same command resumes" if settings["checkpoint"] else "only --checkpoint can resume"
    rescue = Rescue(game, source, advice=f"{_SEARCH_ADVICE}{resuming} the run itself.")
    with rescue.watching():
        with output.stdout_reserved(), provided(game, source, **settings) as arguments:
            run = simulate(game, rng=seed, **arguments)
        rescue.samples = run.samples
        try:
            _print_run(game, run, as_json)
        finally:  # Even if nobody reads the output any more.
            save(game, run)


def _print_run(game: Any, run: Any, as_json: bool) -> None:
    from eqlearn.core.arrays import brief

    gap = None if run.history.pooled_gap is None else run.history.pooled_gap[-1]
    regrets = {"regret": run.regret, "discounted_regret": run.discounted_regret}
    if as_json:
        sizes = {"rounds": run.rounds, "replicas": run.replicas, "observed_delays": run.observed_delays}
        averages = {"cce_gap": gap, "payoffs": run.payoffs, "strategies": run.strategies}
        output.print_json(
            {**sizes, **averages, **regrets, "feedback": vars(run.feedback), **vars(run.distribution)}
        )
    else:
        output.print_game(game)
        measured = "" if gap is None else f": CCE gap {gap:.4g}"
        click.echo(f"{run.rounds:,} rounds, {run.replicas:,} replica{'s' * (run.replicas > 1)}{measured}")
        output.print_delays(run.observed_delays)
        columns = {"payoff": run.payoffs, **regrets, **vars(run.feedback)}
        known = {name.replace("_", " "): column for name, column in columns.items() if column is not None}
        output.print_first_players(game, known)
        if game.discrete:
            output.print_likeliest(game, run.distribution)
        else:
            output.print_first_players(game, {"mean point": map(brief, run.strategies)})

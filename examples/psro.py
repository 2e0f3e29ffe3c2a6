"""PSRO on Kuhn poker, with eqlearn as its meta-solver. It needs OpenSpiel.

Each iteration finds a certified equilibrium between the policies so far, from episodes alone, and adds each
player's best response to it. One `Samples` under one `version` keeps old episodes from being played again.
"""

import sys
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np
from matplotlib import pyplot

import eqlearn as eq


class Iteration(NamedTuple):
    """`meta` is eqlearn's result. `true_gap` is what it bounds, and `exploitability` is of the whole game."""

    meta: eq.ApproximateNash | eq.ApproximateCce
    true_gap: float
    exploitability: float


def psro(
    iterations: int = 8, epsilon: float = 0.1, solve: Callable = eq.approximate_cce, rng: int = 0
) -> Iterator[Iteration]:
    """Grow both players' populations from the uniform policy. `solve` may also be `eq.approximate_nash`."""
    import pyspiel
    from open_spiel.python.algorithms.best_response import BestResponsePolicy
    from open_spiel.python.algorithms.exploitability import exploitability
    from open_spiel.python.algorithms.policy_aggregator import PolicyAggregator
    from open_spiel.python.policy import UniformRandomPolicy

    poker, samples, seeds = pyspiel.load_game("kuhn_poker"), eq.Samples(), np.random.default_rng(rng)
    populations = [[UniformRandomPolicy(poker)], [UniformRandomPolicy(poker)]]
    for _ in range(iterations):
        game = eq.adapters.from_openspiel(poker, populations, version="kuhn")
        meta = solve(game, epsilon, samples=samples, rng=seeds)
        table = exact_table(poker, populations)
        if solve is eq.approximate_nash:
            weights, true_gap = meta.strategies, eq.duality_gap(table, meta.strategies).value
        else:
            weights, true_gap = meta.distribution.marginals(), eq.cce_gap(table, meta.distribution).value
        mixture = PolicyAggregator(poker).aggregate([0, 1], populations, weights)
        yield Iteration(meta, true_gap, exploitability(poker, mixture))
        for player, population in enumerate(populations):
            population.append(BestResponsePolicy(poker, player, mixture))


def exact_table(poker, populations) -> eq.FiniteGame:
    """Work out the mean payoffs, which only a game this small allows. The meta-solver never sees them."""
    from open_spiel.python.algorithms.expected_game_score import policy_value

    start, (firsts, seconds) = poker.new_initial_state(), populations
    return eq.FiniteGame.zero_sum(
        [[policy_value(start, [first, second])[0] for second in seconds] for first in firsts]
    )


def main() -> None:
    if not find_spec("pyspiel"):
        print("This example needs OpenSpiel: pip install open_spiel")
        return
    print("policies  new episodes  certified  gap bound  true gap  exploitability")
    episodes, curves = 0, []
    for size, step in enumerate(psro(3, 0.3) if "--quick" in sys.argv else psro(), 1):
        meta = step.meta
        episodes += meta.queries
        curves.append((step.exploitability, meta.gap_bound, step.true_gap))
        print(
            f"{size:8}{meta.queries:14,}{meta.certified!s:>11}{meta.gap_bound:11.3f}"
            f"{step.true_gap:10.3f}{step.exploitability:16.3f}"
        )
    print(f"{episodes:,} episodes in all")

    figure, ax = pyplot.subplots(layout="constrained")
    labels = ["exploitability in the whole game", "bound in the meta-game", "true gap in the meta-game"]
    ax.plot(range(1, len(curves) + 1), curves, "o-", label=labels)
    ax.set(xlabel="policies of each player", ylabel="chips a hand", title="PSRO on Kuhn poker")
    ax.legend(frameon=False)
    figure.savefig("psro.png")


if __name__ == "__main__":
    main()

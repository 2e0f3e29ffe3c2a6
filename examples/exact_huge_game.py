"""An exact equilibrium of a deterministic game with 1e20 profiles, from a few thousand of them.

Twenty firms lobby for one contract. The biggest spender wins it, and nobody gets its money back.
Pass --quick for a smaller game.
"""

import sys

import numpy as np

import eqlearn as eq

FIRMS = 8 if "--quick" in sys.argv else 20
SPENDING = np.arange(10) / 10
WORTH = np.linspace(0.6, 1, FIRMS)


def profits(actions, rng):
    spent = SPENDING[actions]
    most = spent == spent.max(axis=1, keepdims=True)
    return most / most.sum(axis=1, keepdims=True) * WORTH - spent


names = {
    "player_labels": [f"Worth {worth:.2f}" for worth in WORTH],
    "action_labels": [[f"spend {amount}" for amount in SPENDING]] * FIRMS,
}
game = eq.SimulatorGame(
    profits, [len(SPENDING)] * FIRMS, (-1, 1), vectorized=True, deterministic=True, **names
)
for name, prefer_welfare in ("Any CCE", False), ("Preferring welfare", True):
    result = eq.approximate_cce(game, rng=0, prefer_welfare=prefer_welfare)
    print(
        f"{name}: gap {result.gap_bound:.1e} on {len(result.distribution.weights)} profiles, "
        f"after {result.queries:,} queries; the firms keep {result.payoffs.sum():.3f}"
    )
ax = eq.plots.strategies(game, result)
ax.set_title("What each firm spends, by the contract's worth to it")
ax.legend(ax.containers[0], SPENDING, title="spend", loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
ax.figure.savefig("exact_huge_game.png")

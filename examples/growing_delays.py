"""Nash convergence under growing delays: the averages close in, ever more slowly.

Delays of t^(1/2) cost little, and t^(3/4) a good deal more. With d_t = t, the payoff of round t is heard in
round 2t, so each doubling of the run gives the players one more chance to react to each other. Progress then
goes by log t: a million rounds are twenty such chances, and no run that you can wait for gets close.

Saves growing_delays.png. Pass --quick for a short run.
"""

import sys

import numpy as np
from matplotlib import pyplot

import eqlearn as eq

ROUNDS, REPLICAS = (2000, 2) if "--quick" in sys.argv else (1_000_000, 16)

game = eq.catalog.rock_paper_scissors(rock_wins=2)
delays = {
    "1": 1,
    "t^{1/2}": eq.delays.Power(0.5),
    "t^{3/4}": eq.delays.Power(0.75),
    "t": eq.delays.Linear(),
}
uniform = eq.duality_gap(game, [[1 / 3] * 3] * 2).value
equilibrium = eq.solve_zero_sum(game).strategies[0]

print(f"Rock-paper-scissors in which rock wins double. Uniform play has a duality gap of {uniform:.3f}.")
print(f"{'delay':8} {'mean gap':>9} {'least':>9} {'most':>9}")
figure, places = pyplot.subplot_mosaic(
    [["gaps"] * len(delays), list(delays)], figsize=(12, 7), layout="constrained"
)
top = places["gaps"]
for colour, (name, delay) in enumerate(delays.items(), 3):
    history = eq.simulate(game, ROUNDS, delays=delay, replicas=REPLICAS, rng=0, by_replica=True).history
    gaps = history.by_replica.discounted_regret.sum(axis=-1)  # In a matrix game, that is the duality gap.
    print(f"{name:8} {gaps[-1].mean():9.4f} {gaps[-1].min():9.4f} {gaps[-1].max():9.4f}")
    eq.plots.band(history.rounds, gaps, top, style=f"C{colour}-", label=f"$d_t = {name}$")
    ax = places[name]
    for action, label in enumerate(game.action_labels[0]):
        eq.plots.band(history.rounds, history.by_replica.strategies[0][..., action], ax, label=label)
    ax.hlines(np.unique(equilibrium), 1, ROUNDS, "k", ":", linewidth=1, label="equilibrium")
    ax.set(title=f"Row's average, $d_t = {name}$", xlabel="round t", xscale="log", ylim=(0, 1))

top.axhline(uniform, color="grey", linewidth=0.6, label="uniform play")
top.loglog([100, ROUNDS], np.array([100, ROUNDS]) ** -0.5, "k:", label="slope of $t^{-1/2}$")
top.set(xlabel="round t", ylabel="duality gap of the averages")
places["1"].set_ylabel("probability")
for ax in top, places["t"]:
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
figure.suptitle(f"The default learner in self-play. Mean and middle 80% of {REPLICAS} replicas")
figure.savefig("growing_delays.png", dpi=150)

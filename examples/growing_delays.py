"""Nash convergence under growing delays: averages close in, whether or not the learners settle.

Delays of t^(1/2) cost little, and t^(3/4) a good deal more. With d_t = t, the payoff of round t is heard in
round 2t, so each doubling of the run gives the players one more chance to react to each other. Progress then
goes by log t: a million rounds are twenty such chances, and no run that you can wait for gets close.

Saves growing_delays.png. Pass --quick for a short run.
"""

import sys

from matplotlib import pyplot

import eqlearn as eq

ROUNDS = 2000 if "--quick" in sys.argv else 1_000_000
TARGET = 0.001

game = eq.catalog.rock_paper_scissors(rock_wins=2)
delays = {
    "d = 1": 1,
    "d = t^(1/2)": eq.delays.Power(0.5),
    "d = t^(3/4)": eq.delays.Power(0.75),
    "d = t": eq.delays.Linear(),
}
uniform = eq.duality_gap(game, [[1 / 3] * 3] * 2).value

print(f"Rock-paper-scissors in which rock wins double. Uniform play has a duality gap of {uniform:.3f}.")
print(f"{'delay':12} {'rounds':>10} {'gap of the average':>19} {'of the last iterate':>20}")
figure, places = pyplot.subplot_mosaic(
    [["gaps"] * len(delays), list(delays)], figsize=(12, 7), layout="constrained"
)
for name, delay in delays.items():
    result = eq.approximate_nash(game, TARGET, max_queries=ROUNDS, delays=delay, rng=0)
    history = result.history
    print(f"{name:12} {result.queries:10,} {history.gap[-1]:19.4f} {history.iterate_gap[-1]:20.4f}")
    places["gaps"].loglog(history.queries, history.gap, label=name)
    eq.plots.nash_paths(result, places[name]).set(title=f"Row's average, {name}", xlabel="rounds")
    places[name].get_legend().set_visible(name == "d = t")

places["gaps"].axhline(uniform, color="0.5", linestyle=":", label="uniform play")
places["gaps"].set(xlabel="rounds", ylabel="duality gap of the averages")
places["gaps"].legend(frameon=False)
figure.savefig("growing_delays.png")

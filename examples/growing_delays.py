"""Nash convergence under growing delays: averages close in, whether or not the learners settle.

With d_t = t, the payoff of round t is heard in round 2t, so half of all feedback is always on its way.
The average still converges, but so slowly that ten million rounds leave it far from the target.

Saves growing_delays.png. Pass --quick for a short run.
"""

import sys

from matplotlib import pyplot

import eqlearn as eq

ROUNDS = 2000 if "--quick" in sys.argv else 10_000_000
TARGET = 0.01

game = eq.catalog.rock_paper_scissors(rock_wins=2)
delays = {"d = 1": 1, "d = t^(3/4)": eq.delays.Power(0.75), "d = t": eq.delays.Linear()}

print(f"Uniform play has a duality gap of {eq.duality_gap(game, [[1 / 3] * 3] * 2).value:.3f}")
print(f"{'delay':12} {'rounds':>11} {'gap of the average':>19} {'of the last iterate':>20}")
figure, places = pyplot.subplots(1, len(delays), figsize=(16, 6), layout="constrained")
for place, (name, delay) in zip(places, delays.items(), strict=True):
    result = eq.approximate_nash(game, TARGET, max_queries=ROUNDS, delays=delay, rng=0)
    history = result.history
    print(f"{name:12} {result.queries:11,} {history.gap[-1]:19.4f} {history.iterate_gap[-1]:20.4f}")
    result.plot(place)[0].set_title(name)
figure.savefig("growing_delays.png")

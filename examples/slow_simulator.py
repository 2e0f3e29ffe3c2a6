"""A simulator that takes its time, on a pool of threads. No worker waits for a straggler."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import eqlearn as eq

ROUNDS = 200 if "--quick" in sys.argv else 6000


def commute(routes, rng):
    """Four drivers pick one of three roads. A jam takes longer to drive through, and to simulate."""
    crowding = np.bincount(routes, minlength=3)[routes]
    minutes = np.array([10, 14, 18])[routes] + 5 * crowding + rng.uniform(0, 2, 4)
    time.sleep(0.004 * crowding.max() * rng.lognormal())
    return -minutes


drivers, roads = [f"Driver {number}" for number in range(1, 5)], ["short road", "middle road", "long road"]
game = eq.SimulatorGame(commute, [3] * 4, (-40, -15), player_labels=drivers, action_labels=[roads] * 4)
with ThreadPoolExecutor(32) as pool:
    began = time.perf_counter()
    run = eq.simulate(game, ROUNDS, executor=pool, rng=0)
    print(f"{ROUNDS:,} rounds in {time.perf_counter() - began:.1f} s")
    delays = run.observed_delays
    print(f"Feedback came after {np.median(delays):.0f} rounds as a rule, and {delays.max()} at worst")
    print("Share of the trips on each road:", np.mean(run.strategies, axis=0).round(2))

    found = eq.certify(game, run.distribution, max_queries=ROUNDS, executor=pool, rng=1)
    print(f"With 95% confidence, no driver saves more than {found.upper:.2f} minutes on a fixed road")

ax = eq.plots.strategies(game, run)
ax.set_title("The roads that each driver took")
ax.figure.savefig("slow_simulator.png")

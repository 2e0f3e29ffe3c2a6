"""A convex game: three power stations each choose any output, and the price falls as their total rises.

Copy this file when actions are quantities rather than a list. Each payoff must be concave in the player's
own point. If payoffs are quadratic, ConvexGame.quadratic is shorter and compiled.

eqlearn simulate games/cournot.py:game --rounds 20000 --delay 10
"""

import numpy as np

import eqlearn as eq

CAPACITIES = np.array([4.0, 3.0, 2.0])
FUEL_COSTS = np.array([3.0, 2.0, 1.0])
HIGHEST_PRICE = 12
WEAR = 0.05  # Running a station hard costs this times the cube of its output.


def profits(points, rng=None):
    """`points` holds an array for each player. Here each has one coordinate: the station's output."""
    outputs = [point[0] for point in points]
    prices = [HIGHEST_PRICE - sum(outputs[:i] + outputs[i + 1 :]) for i in range(len(outputs))]
    # The own output is squared, not multiplied by a price that holds it, so CVXPY can see it is concave.
    return [
        (price - fuel) * output - output**2 - WEAR * output**3
        for output, price, fuel in zip(outputs, prices, FUEL_COSTS, strict=True)
    ]


game = eq.ConvexGame(
    profits,
    sets=[eq.sets.Box(0, capacity) for capacity in CAPACITIES],  # Or a Ball, a Simplex or a Polytope.
    bounds=(-5, 25),  # No profit lies outside.
    expression=profits,  # Optional. A function that also works on CVXPY expressions makes gaps exact.
    player_labels=["Coal", "Gas", "Hydro"],
    title="Electricity market",
)

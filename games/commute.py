"""Twenty commuters each pick one of ten routes: 1e20 profiles, so it can only be simulated.

eqlearn simulate games/commute.py:game --rounds 20000 --delay 10
"""

import numpy as np

import eqlearn as eq

COMMUTERS = 20
EMPTY_ROAD_MINUTES = np.linspace(20, 38, 10)
MINUTES_PER_CAR = 4
WORST_WEATHER_MINUTES = 5


def payoffs(routes, rng):
    """`routes` has a row for each profile and a column for each commuter. So has the result."""
    cars = (routes[:, :, None] == routes[:, None, :]).sum(axis=2)
    weather = rng.uniform(0, WORST_WEATHER_MINUTES, routes.shape)
    return -(EMPTY_ROAD_MINUTES[routes] + MINUTES_PER_CAR * cars + weather)


longest_trip = EMPTY_ROAD_MINUTES.max() + MINUTES_PER_CAR * COMMUTERS + WORST_WEATHER_MINUTES
game = eq.SimulatorGame(
    payoffs,
    actions=[len(EMPTY_ROAD_MINUTES)] * COMMUTERS,
    bounds=(-longest_trip, -EMPTY_ROAD_MINUTES.min()),
    vectorized=True,
    player_labels=[f"Commuter {number}" for number in range(1, COMMUTERS + 1)],
    action_labels=[list("ABCDEFGHIJ")] * COMMUTERS,
    title="Morning commute",
)

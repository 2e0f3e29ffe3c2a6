"""A simulator in another language: fishery.pl, which needs Perl. Any program that speaks JSON lines will do.

eqlearn cce games/fishery.py:game --workers 4
"""

from pathlib import Path

import eqlearn as eq

game = eq.SimulatorGame(
    eq.Program(["perl", Path(__file__).with_suffix(".pl")], timeout=60),
    actions=[5, 5, 5],
    bounds=(-0.8, 2.4),
    player_labels=["North fleet", "East fleet", "South fleet"],
    action_labels=[[f"{boats} at sea" for boats in range(5)]] * 3,
    title="A shared fishery",
)

"""A trial of five treatments. The best one, E, takes longest to show, and only daily totals are reported.

eqlearn simulate games/trial.py:game --rounds 20000 --delay composite:10:by_arm --learner phaseducb
"""

import eqlearn as eq

CHANCES_OF_RECOVERY = [0.5, 0.5, 0.5, 0.5, 0.7]

game = eq.StochasticBandit(CHANCES_OF_RECOVERY, arm_labels=list("ABCDE"), title="Clinical trial")

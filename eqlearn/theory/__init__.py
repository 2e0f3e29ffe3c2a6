"""What is proved about learning under delays.

Bistritz, Zhou, Chen, Bambos and Blanchet, "No Discounted-Regret Learning in Adversarial Bandits with Delays".
Lemmas and tables are numbered as in that preprint.
"""

from eqlearn.theory.bounds import RegretBound, regret_bound
from eqlearn.theory.conditions import Conditions, exp3_conditions, fkm_conditions, step_order, step_schedule
from eqlearn.theory.orders import Order

__all__ = [
    "Conditions",
    "Order",
    "RegretBound",
    "exp3_conditions",
    "fkm_conditions",
    "regret_bound",
    "step_order",
    "step_schedule",
]

"""Games from other libraries. None of them is imported here: each adapter works on the object it is given."""

from eqlearn.adapters.normal_form import from_gambit, from_nashpy, from_quantecon
from eqlearn.adapters.openspiel import from_openspiel
from eqlearn.adapters.pettingzoo import from_pettingzoo

__all__ = ["from_gambit", "from_nashpy", "from_openspiel", "from_pettingzoo", "from_quantecon"]

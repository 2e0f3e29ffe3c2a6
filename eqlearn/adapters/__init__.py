"""Games from other libraries. None of them is imported until an adapter is given one of its objects."""

from eqlearn.adapters.normal_form import from_gambit, from_nashpy, from_quantecon
from eqlearn.adapters.openspiel.bots import BotFactory
from eqlearn.adapters.openspiel.games import from_openspiel
from eqlearn.adapters.pettingzoo import from_pettingzoo

__all__ = ["BotFactory", "from_gambit", "from_nashpy", "from_openspiel", "from_pettingzoo", "from_quantecon"]

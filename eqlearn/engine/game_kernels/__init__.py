"""How each kind of game is scored and tallied. A new kind is a new file here that registers its kernels."""

import importlib
import pkgutil

from eqlearn.engine.game_kernels.base import kernels_for

for module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{module.name}")

__all__ = ["kernels_for"]

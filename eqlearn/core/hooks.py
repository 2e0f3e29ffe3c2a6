"""The one way up: how a game or a result reaches the layers that show, plot and save it."""

import pkgutil
from os import PathLike
from typing import Any

HOOKS = {
    "show": "eqlearn.reports.markup:fragment",
    "save": "eqlearn.io.results:save_result",
    "plot_run": "eqlearn.plots.convergence:convergence",
    "plot_search": "eqlearn.plots.nash:nash_search",
}


def call_hook(name: str, *arguments: Any) -> Any:
    return pkgutil.resolve_name(HOOKS[name])(*arguments)


class Displayed:
    """A game or a result that a notebook shows as tables."""

    def _repr_html_(self) -> str:
        return str(call_hook("show", self))


class Saveable:
    """A frozen dataclass that `io.results.CLASSES` lists."""

    def save(self, path: str | PathLike[str]) -> None:
        """Write this result to one file, which `eq.load_run` reads.

        Parameters
        ----------
        path
            The file to write.
        """
        call_hook("save", self, path)

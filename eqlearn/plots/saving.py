"""Figures as files, with no window and no global state."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from eqlearn.errors import InputError

_FORMATS = ".png", ".pdf", ".svg"


def check_figure_path(path: Path) -> None:
    """Refuse a path before the work that would be lost with it."""
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"cannot write {path}: a plot's name must end in one of {', '.join(_FORMATS)}")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")


def save_figure(draw: Callable[[Any], object], path: Path) -> None:
    """Call `draw` on fresh axes, and save them."""
    from matplotlib.figure import Figure

    figure = Figure(layout="constrained")
    draw(figure.subplots())
    try:
        figure.savefig(path, dpi=150)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None

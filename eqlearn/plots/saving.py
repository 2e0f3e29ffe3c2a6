"""Figures as files, with no window and no global state."""

import io
from collections.abc import Callable
from pathlib import Path

from matplotlib.figure import Figure

from eqlearn.core.atomic import replacing
from eqlearn.plots.common import PANELS_SIZE


def rendered(draw: Callable[..., object], kind: str) -> bytes:
    """Call `draw` on fresh axes, and return a file of this kind."""
    figure, buffer = Figure((6, 4.2), layout="constrained"), io.BytesIO()
    if isinstance(draw(ax=figure.subplots()), list):
        figure.set_size_inches(PANELS_SIZE)
    figure.savefig(buffer, format=kind, dpi=200)
    return buffer.getvalue()


def save_figure(draw: Callable[..., object], path: Path) -> None:
    content = rendered(draw, path.suffix[1:].lower())
    with replacing(path) as file:
        file.write(content)

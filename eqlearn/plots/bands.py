"""A curve with the spread of its replicas."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from eqlearn.core.checks import finite_array
from eqlearn.core.errors import InputError
from eqlearn.plots.common import axes


def band(
    x: ArrayLike, values: ArrayLike, ax: Axes | None = None, *, style: str = "-", label: str | None = None
) -> Axes:
    """Draw the mean over replicas, and shade from their 10th to their 90th percentile.

    Parameters
    ----------
    x
        Rounds, horizons or any other positions.
    values
        An array [position, replica], such as `run.history.by_replica.cce_gap`.
    ax
        Where to draw. By default, in a new figure.
    style
        A Matplotlib format for the line, such as "C1o--". The band takes its colour.
    label
        The line's name in a legend, which goes to Matplotlib as it is.

    Returns
    -------
    matplotlib.axes.Axes
    """
    positions, table = finite_array(x, "x"), finite_array(values, "values")
    if table.ndim != 2 or not table.size or positions.shape != table.shape[:1]:
        raise InputError(
            f"values must have a row of replicas for each x, but x has shape {positions.shape} "
            f"and values {table.shape}"
        )
    ax = axes(ax)
    (line,) = ax.plot(positions, table.mean(axis=1), style, markersize=4, label=label)
    low, high = np.percentile(table, [10, 90], axis=1)
    ax.fill_between(positions, low, high, color=line.get_color(), alpha=0.22, linewidth=0)
    return ax

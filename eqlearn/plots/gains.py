"""What the players would gain by deviating."""

import numpy as np
from matplotlib.axes import Axes

from eqlearn.certificates.best_deviations import best_deviations
from eqlearn.certificates.findings import Findings
from eqlearn.certificates.wording import confidence_words
from eqlearn.core.errors import InputError, kind_of
from eqlearn.plots.common import axes, draw_intervals, name_rows
from eqlearn.plots.text import literal

_MOST_ROWS = 12


def deviations(result: Findings, ax: Axes | None = None) -> Axes:
    """Plot the gains of the best deviations, each with its interval.

    Parameters
    ----------
    result
        What `certify` or a search returned.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    Axes
        An interval without an end, or that reaches far below the rest, runs to their edge.
    """
    if (best := best_deviations(result, _MOST_ROWS)) is None:
        raise InputError(
            f"this plot needs the deviations of a certificate or a search, not {kind_of(result)}"
        )
    ax = axes(ax)
    draw_intervals(ax, np.array([(row.gain, row.low, row.high) for row in best.rows]).T)
    # A loss is sampled only until it is no gain, and its far lower end would squeeze the rest out of sight.
    least, most = min(best.rows[-1].gain, 0), max(0, *(row.high for row in best.rows))
    if (span := most - least) > 0 and least - span > ax.get_xlim()[0]:
        ax.set_xlim(least - span, most + span / 10)
    names = []
    for row in best.rows:
        replaced = "" if row.told is None else f"{literal(row.told, 16)} to "
        names.append(f"{literal(row.player, 24)}: {replaced}{literal(row.action, 16)}")
    name_rows(ax, names)
    ax.set(xlabel="gain" if best.exact else "estimated gain and its bounds")
    title = [best.caption(), *[confidence_words(result)] * (getattr(result, "confidence", 1) < 1)]
    ax.set_title("\n".join(literal(line, 60) for line in title), fontsize="medium")
    return ax

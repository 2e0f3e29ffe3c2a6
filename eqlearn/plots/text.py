"""Users' labels in figures, where Matplotlib would read some of them as markup."""

from collections.abc import Iterable
from typing import Any

from matplotlib import rcParams
from matplotlib.axes import Axes

from eqlearn.core.labels import printable, shortened

# Places for the legend of a figure that has no empty corner.
ABOVE: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 1), "ncols": 3, "borderaxespad": 0}
BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}

_TEX = str.maketrans(
    {letter: f"\\{letter}" for letter in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def literal(label: str, longest: int = 32) -> str:
    """What to give Matplotlib so that it draws `label` as it stands, shortened if it is long."""
    text = shortened(printable(label), longest)
    if rcParams["text.usetex"]:
        return text.translate(_TEX)
    return text.replace("$", r"\$") if rcParams["text.parse_math"] else text


def legend(ax: Axes, artists: Iterable[Any], **placement: Any) -> None:
    """A legend of these artists, even those whose labels begin with the underscore that would hide them."""
    handles = list(artists)
    box = ax.legend(handles, [" "] * len(handles), **{"edgecolor": "none", "fontsize": "small", **placement})
    for text, handle in zip(box.get_texts(), handles, strict=True):
        text.set_text(str(handle.get_label()))

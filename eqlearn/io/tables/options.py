"""The arguments of `load_game` that say how to read a table, and the error that asks for one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Literal, get_args

from numpy.typing import ArrayLike

from eqlearn.core.errors import InputError

ColumnNames = str | int | Sequence[str | int]
"""One column or several, each by its heading or by its position from 0."""
Labelled = Literal["rows", "columns", "both", "none"]


@dataclass(frozen=True)
class TableOptions:
    """None leaves a matter to the table, which must then be able to mean only one thing."""

    actions: ColumnNames | None = None
    payoffs: ColumnNames | None = None
    costs: ColumnNames | bool | None = None
    winner: ColumnNames | bool | None = None
    sides: Sequence[object] | None = None
    counts: ColumnNames | bool | None = None
    where: Mapping[str, object] | None = None
    symmetric: bool | None = None
    pairs: bool | None = None
    labels: Labelled | None = None
    verbatim: bool | None = None
    bounds: ArrayLike | None = None
    sheet: str | int | None = None

    def __post_init__(self) -> None:
        for name in "symmetric", "pairs", "verbatim":
            if getattr(self, name) not in (None, True, False):
                raise InputError(f"{name} must be True or False, not {getattr(self, name)!r}")
        if self.labels not in (None, *get_args(Labelled)):
            raise InputError(f"labels must be one of {get_args(Labelled)}, not {self.labels!r}")
        if self.where is not None and not isinstance(self.where, Mapping):
            raise InputError(f"where must map headings to values, as in {{'tax': 5}}, not {self.where!r}")
        if self.sides is not None and (not isinstance(self.sides, list | tuple) or len(self.sides) != 2):
            raise InputError("sides must be two values: that of a win by the first player, and by the second")
        if self.winner is not None and (self.payoffs is not None or self.costs not in (None, False)):
            raise InputError("give winner, or payoffs and costs, but not both")

    @property
    def is_empty(self) -> bool:
        return all(value is None for value in vars(self).values())

    @property
    def names_columns(self) -> bool:
        named = self.actions, self.payoffs, self.costs, self.winner, self.counts, self.where
        return any(value is not None and not isinstance(value, bool) for value in named)

    def allow_only(self, names: Sequence[str], source: str) -> None:
        """Refuse any other option, since it would have no effect on this `source`."""
        for field in fields(self):
            if field.name not in names and getattr(self, field.name) is not None:
                raise InputError(f"{field.name}= does not apply to {source}")


def ambiguity(cause: str, *readings: str) -> InputError:
    """Return the error for a table with several readings, each worded as "an argument if it means this"."""
    return InputError(f"{cause}; pass {', or '.join(readings)}")

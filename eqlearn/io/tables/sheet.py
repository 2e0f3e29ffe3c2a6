"""A rectangle of cells, and the labels in them."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from eqlearn.core.arrays import Floats
from eqlearn.core.errors import InputError
from eqlearn.io.safe_csv import unprotect
from eqlearn.io.tables.headings import PAYOFF, WINNER
from eqlearn.io.tables.numerals import is_word, read_numbers
from eqlearn.io.tables.rows import SAMPLE, Row

_INDEX = re.compile(r"|#|Unnamed: [\d.]+")
_SUMMARY = re.compile(r"(?:grand |row |column )?(?:totals?|sum|mean|average|avg\.?|overall):?", re.IGNORECASE)


@dataclass(frozen=True)
class Sheet:
    """`columns[j][i]` is cell `places[j]` of line `lines[i]`. `above` is a likely header, and its line."""

    columns: list[list[str]]
    places: list[int]
    lines: list[int]
    delimiter: str
    title: str
    above: tuple[int, Row] | None = None

    @property
    def top(self) -> list[str]:
        return [column[0] for column in self.columns]

    @cached_property
    def has_header(self) -> bool:
        """Whether the first row holds headings: words, which do not recur as a log's agents do."""
        top = list(filter(None, self.top))
        are_headings = all(map(is_word, top)) or any(map(PAYOFF.search, top)) or any(map(WINNER.search, top))
        return are_headings and not set().union(*(column[1:] for column in self.columns)).issuperset(top)

    def without_row_numbers(self, keep: bool = False) -> "Sheet":
        """Drop the numbers that pandas and R put even before labelled rows, unless told to `keep` them."""
        start = 0
        for first in self.columns[:-1]:
            if not (are_row_numbers(first) or (_INDEX.fullmatch(first[0]) and are_row_numbers(first[1:]))):
                break
            start += 1
        if keep or not start or not mostly_words(self.columns[start][1:]):
            return self
        return replace(self, columns=self.columns[start:], places=self.places[start:])

    def require_no_header(self) -> None:
        """Refuse a table that seems to have lost its header, because that has too few cells."""
        if self.above:
            raise ragged(*self.above, len(self.columns))

    def numbers(self, columns: Sequence[int], headed: bool, labels: Sequence[str] = ()) -> Floats:
        """Return the numbers in these columns, of shape (rows, columns). `labels` name rows in messages."""
        lines = self.lines[headed:]
        if not lines or not columns:
            raise InputError("the table has labels but no payoffs")
        if not headed:
            self.require_no_header()

        def place(index: int) -> str:
            row, column = index // len(columns), columns[index % len(columns)]
            name = repr(self.top[column]) if headed and self.top[column] else column + 1
            return f"line {lines[row]}, {f'row {labels[row]!r}, ' if labels else ''}column {name}"

        cells = [""] * (len(lines) * len(columns))
        for position, column in enumerate(columns):
            cells[position :: len(columns)] = self.columns[column][headed:]
        return read_numbers(cells, self.delimiter, place).reshape(len(lines), -1)


def are_row_numbers(cells: Sequence[str]) -> bool:
    """Whether these are 0, 1, 2, ... or 1, 2, 3, ..."""
    return len(cells) > 1 and any(
        all(cell == str(number) for number, cell in enumerate(cells, first)) for first in (0, 1)
    )


def label(cell: str) -> str:
    return unicodedata.normalize("NFC", unprotect(cell))


def label_key(cell: str) -> str:
    """Return what two spellings of one label have in common."""
    return " ".join(label(cell).casefold().split())


def is_summary(cell: str) -> bool:
    return bool(_SUMMARY.fullmatch(cell))


def mostly_words(cells: Sequence[str]) -> bool:
    sample = cells[:: len(cells) // SAMPLE + 1]
    return 2 * sum(map(is_word, sample)) > len(sample)


def ragged(line: int, row: Row, width: int) -> InputError:
    return InputError(
        f"line {line} has {len(row)} cell{'s' * (len(row) != 1)}, but the table has "
        f"{width} columns; fill in or remove cells, and put quotes round any that holds the separator"
    )

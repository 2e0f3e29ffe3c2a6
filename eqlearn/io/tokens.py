"""Reading text word by word, with errors that name the line, and long runs of numbers in bulk."""

import math
import re
from contextlib import suppress

import numpy as np

from eqlearn.core.arrays import Floats
from eqlearn.core.errors import InputError

# A quote after a backslash never closes a string, whatever comes before the backslash.
_TOKEN = re.compile(r'\s*+("(?:[^"]++|(?<=\\)")*+"|[{},"]|[^\s{},"]+|\Z)')
_NUMBER = re.compile(r"[+-]?(?:[0-9]++/[0-9]++|(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?)")
_COUNT = re.compile(r"[0-9]{1,18}")
_CHUNK = re.compile(r"\S.{0,65536}+\S*+", re.DOTALL)


def with_line_feeds(text: str) -> str:
    """Return `text` with the line ends of Windows and of old Macs replaced."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def to_number(word: str) -> float:
    """The float nearest to a decimal or a fraction, or NaN for any other word."""
    if not _NUMBER.fullmatch(word):
        return math.nan
    numerator, _, denominator = word.partition("/")
    try:
        return int(numerator) / int(denominator) if denominator else float(word)
    except (ArithmeticError, ValueError):
        return math.nan


def to_numbers(text: str) -> Floats:
    """`to_number` of each word, at the speed of NumPy's parser."""
    return np.concatenate([np.empty(0), *(_chunk_to_numbers(found[0]) for found in _CHUNK.finditer(text))])


def _chunk_to_numbers(chunk: str) -> Floats:
    if "/" not in chunk:
        with suppress(ValueError):
            return np.loadtxt([chunk.replace("\n", " ")], comments=None, ndmin=1)
    return np.array([to_number(word) for word in chunk.split()])


def number_lines(rows: Floats) -> str:
    """A line for each row, with every digit that matters. Gambit refuses a plus sign in an exponent."""
    line = " ".join(["%r"] * rows.shape[1]) + "\n"
    text = line * len(rows) % tuple(rows.ravel().tolist())
    return text.replace("e+", "e").replace(".0 ", " ").replace(".0\n", "\n")


class Tokens:
    """The words, braces and strings of a file. `next` is empty at its end."""

    def __init__(self, text: str) -> None:
        self._text, self._end, self.next = text, 0, ""
        self.take()

    def take(self) -> str:
        found = _TOKEN.match(self._text, self._end)
        assert found
        taken, self.next = self.next, found[1]
        self._start, self._end = found.span(1)
        return taken

    def skip(self, token: str) -> bool:
        return self.next == token and bool(self.take())

    def rest(self) -> str:
        return self._text[self._start :]

    def jump(self, characters: int) -> None:
        self._end = self._start + characters
        self.take()

    def error(self, message: str) -> InputError:
        line = self._text.count("\n", 0, min(self._start, len(self._text.rstrip()))) + 1
        return InputError(f"line {line}: {message}")

    def unexpected(self, wanted: str) -> InputError:
        if self.next == '"':
            return self.error("a string starts here and is never closed")
        shown = repr(self.next[:40]) if self.next else "the end of the file"
        stray = (
            "; is there a stray quote before it?" if self._text[self._start - 1 : self._start] == '"' else ""
        )
        return self.error(f"expected {wanted}, found {shown}{stray}")

    def expect(self, wanted: str, *spellings: str) -> None:
        if self.next.upper() not in spellings:
            raise self.unexpected(wanted)
        self.take()

    def string(self, wanted: str) -> str:
        if len(self.next) < 2 or self.next[0] != '"':
            raise self.unexpected(f"{wanted} in double quotes")
        return self.take()[1:-1].replace('\\"', '"')

    def strings(self, wanted: str) -> list[str]:
        self.expect(f"'{{' and {wanted}", "{")
        found = [self.string(wanted)]
        while not self.skip("}"):
            found.append(self.string(f"'}}' or {wanted}"))
        return found

    def count(self, wanted: str) -> int:
        if not _COUNT.fullmatch(self.next) or not int(self.next):
            raise self.unexpected(wanted)
        return int(self.take())

    def action_counts(self, players: int) -> list[int]:
        return [self.count(f"the number of actions of player {player + 1}") for player in range(players)]

    def number(self, wanted: str) -> float:
        if not math.isfinite(to_number(self.next)):
            raise self.unexpected(f"{wanted}, a finite number")
        return to_number(self.take())

    def last_numbers(self, count: int, wanted: str, last_index: int | None = None) -> Floats:
        """The `count` numbers that end the file. With `last_index`, whole numbers from 0 up to it."""
        rest = self.rest()
        numbers = to_numbers(rest)
        valid = np.isfinite(numbers)
        if last_index is not None:
            valid &= (numbers >= 0) & (numbers <= last_index) & (numbers == np.floor(numbers))
        if len(numbers) == count and valid.all():
            return numbers
        good = min(count, int(np.append(valid, False).argmin()))
        words = re.match(rf"(?:\S++\s*+){{{good}}}+", rest)
        assert words
        self.jump(words.end())
        if good == count:
            raise self.unexpected(f"the end of the file after {count:,} numbers")
        self.next = "".join(rest[words.end() :].split(maxsplit=1)[:1])
        raise self.unexpected(f"{wanted} {good + 1:,} of {count:,}")

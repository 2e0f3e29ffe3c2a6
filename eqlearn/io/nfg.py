"""Gambit's strategic-form files, with payoffs listed by profile or by outcome."""

import math
import re
from fractions import Fraction

import numpy as np

from eqlearn.arrays import Floats
from eqlearn.errors import InputError
from eqlearn.games.finite import FiniteGame

# A quote after a backslash never closes a string, whatever comes before the backslash.
_TOKEN = re.compile(r'\s*+("(?:[^"]|(?<=\\)")*+"|[{},"]|[^\s{},"]+|\Z)')
_NUMBER = re.compile(r"[+-]?(?:[0-9]++/[0-9]++|(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?)")
_COUNT = re.compile(r"[0-9]{1,18}")


class _Tokens:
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

    def count(self, wanted: str, least: int, most: float = math.inf) -> int:
        if not _COUNT.fullmatch(self.next) or not least <= int(self.next) <= most:
            raise self.unexpected(wanted)
        return int(self.take())

    def number(self, wanted: str) -> float:
        if not _NUMBER.fullmatch(self.next):
            raise self.unexpected(wanted)
        try:
            value = float(Fraction(self.next) if "/" in self.next else self.next)
        except (ArithmeticError, ValueError):
            value = math.inf
        if math.isinf(value):
            raise self.error(f"the payoff {self.next[:40]} is not a finite number")
        self.take()
        return value


def parse_nfg(text: str) -> FiniteGame:
    tokens = _Tokens(text)
    for spellings in ["NFG"], ["1"], ["R", "D"]:
        tokens.expect("the header 'NFG 1 R'", *spellings)
    title = tokens.string("a title")
    players = tokens.strings("a player's name")
    shape, labels = _actions(tokens, len(players))
    if tokens.next.startswith('"'):
        tokens.string("a comment")
    read = _outcome_body if tokens.skip("{") else _payoff_body
    by_profile = read(tokens, len(players), math.prod(shape))
    if tokens.next:
        raise tokens.unexpected(f"the end of the file after {len(by_profile):,} profiles")
    action_labels = labels or [[str(action + 1) for action in range(count)] for count in shape]
    return FiniteGame(by_profile.T.reshape((len(players), *shape), order="F"), players, action_labels, title)


def _actions(tokens: _Tokens, players: int) -> tuple[list[int], list[list[str]]]:
    tokens.expect("'{' and the players' actions", "{")
    if tokens.next == "{":
        labels = [tokens.strings(f"an action of player {player + 1}") for player in range(players)]
        shape = [len(own) for own in labels]
    else:
        labels = []
        shape = [
            tokens.count(f"the number of actions of player {player + 1}", 1) for player in range(players)
        ]
    tokens.expect(f"'}}' after the actions of {players} players", "}")
    return shape, labels


def _payoff_body(tokens: _Tokens, players: int, profiles: int) -> Floats:
    total = players * profiles
    payoffs = [tokens.number(f"payoff {index + 1:,} of {total:,}") for index in range(total)]
    return np.reshape(payoffs, (profiles, players))


def _outcome_body(tokens: _Tokens, players: int, profiles: int) -> Floats:
    outcomes = [[0.0] * players]
    while not tokens.skip("}"):
        tokens.expect("'{' and an outcome, or '}'", "{")
        tokens.string("the outcome's name")
        outcomes.append([])
        for player in range(players):
            outcomes[-1].append(tokens.number(f"the outcome's payoff for player {player + 1}"))
            tokens.skip(",")
        tokens.expect(f"'}}' after the outcome's {players} payoffs", "}")
    last = len(outcomes) - 1
    wanted = f"an outcome from 0 to {last} for each of {profiles:,} profiles"
    return np.array(outcomes)[[tokens.count(wanted, 0, last) for _ in range(profiles)]]

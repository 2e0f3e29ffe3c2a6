"""Gambit's strategic-form files, with payoffs listed by profile or by outcome."""

import math
import re
from collections.abc import Iterable
from itertools import chain
from urllib.parse import quote, unquote

import numpy as np

from eqlearn.core.arrays import Floats
from eqlearn.core.limits import check_shape
from eqlearn.games.finite import FiniteGame
from eqlearn.io.names import counted
from eqlearn.io.tokens import Tokens, number_lines, to_numbers

# Gambit takes only printable ASCII with single spaces inside, and misreads backslashes.
_UNFIT_FOR_GAMBIT = r"[^ -~]|\\|\A | \Z| (?= )"
_ENCODED = "Names in this file are percent-encoded."

_PUNCTUATION = b'{}",'
_BLANK_PUNCTUATION = bytes.maketrans(_PUNCTUATION, b"    ")
# Each byte of an outcome as a space, as the punctuation mark that it is, or as the n of a number.
_KINDS = bytes(
    byte if byte in _PUNCTUATION else ord(" " if chr(byte).isspace() else "n") for byte in range(256)
)


def parse_nfg(text: str) -> FiniteGame:
    tokens = Tokens(text)
    if tokens.next == "EFG":
        raise tokens.error("this is a game tree; export its strategic form from Gambit as .nfg")
    for spellings in ["NFG"], ["1"], ["R", "D"]:
        tokens.expect("the header 'NFG 1 R'", *spellings)
    title = tokens.string("a title")
    players = tokens.strings("a player's name")
    shape, labels = _actions(tokens, len(players))
    check_shape(shape)
    if tokens.next.startswith('"') and tokens.string("a comment") == _ENCODED:
        title, players = unquote(title), list(map(unquote, players))
        labels = [list(map(unquote, own)) for own in labels]
    read = _outcome_body if tokens.skip("{") else _payoff_body
    payoffs = read(tokens, len(players), math.prod(shape)).T.reshape((len(players), *shape), order="F")
    return FiniteGame(payoffs, players, labels or [counted(count, 1) for count in shape], title)


def _actions(tokens: Tokens, players: int) -> tuple[list[int], list[list[str]]]:
    tokens.expect("'{' and the players' actions", "{")
    if tokens.next == "{":
        labels = [tokens.strings(f"an action of player {player + 1}") for player in range(players)]
        shape = [len(own) for own in labels]
    else:
        shape, labels = tokens.action_counts(players), []
    tokens.expect(f"'}}' after the actions of {players} players", "}")
    return shape, labels


def _payoff_body(tokens: Tokens, players: int, profiles: int) -> Floats:
    return tokens.last_numbers(players * profiles, "payoff").reshape(profiles, players)


def _outcome_body(tokens: Tokens, players: int, profiles: int) -> Floats:
    outcomes = [np.zeros((1, players)), *_outcomes_in_bulk(tokens, players)]
    while not tokens.skip("}"):
        outcomes.append(_outcome(tokens, players))
    table = np.concatenate(outcomes)
    last = len(table) - 1
    chosen = tokens.last_numbers(profiles, f"an outcome from 0 to {last} for profile", last)
    return table.take(chosen.astype(np.intp), axis=0)


def _outcome(tokens: Tokens, players: int) -> Floats:
    tokens.expect("'{' and an outcome, or '}'", "{")
    tokens.string("the outcome's name")
    payoffs = []
    for player in range(players):
        payoffs.append(tokens.number(f"the outcome's payoff for player {player + 1}"))
        tokens.skip(",")
    tokens.expect(f"'}}' after the outcome's {players} payoffs", "}")
    return np.array([payoffs])


def _outcomes_in_bulk(tokens: Tokens, players: int, batch: int = 1 << 17) -> list[Floats]:
    """Take outcomes in batches that fit the cache, for as long as `_outcome` would find no fault."""
    # One byte for each character, and no escaped quotes, so that the other quotes come in pairs.
    rest = tokens.rest().encode("ascii", "replace").replace(b'\\"', b"??")
    form = b'{"' + b"n" * players + b"}"
    start, batches = 0, []
    while rest.startswith(b"{", start):
        # The batch stops short of an outcome whose name it has seen begin.
        pieces = rest[start : start + batch].split(b'"')
        whole = len(pieces) // 2 - 1
        if whole < 1:
            break
        kept, dropped = pieces[: 2 * whole + 1 : 2], b'"'.join(pieces[2 * whole + 1 :])
        kept[-1], brace, gap = kept[-1].rpartition(b"{")
        unnamed = b'"'.join(kept)
        numbers = to_numbers(unnamed.translate(_BLANK_PUNCTUATION).decode())
        if _outline(unnamed) != form * whole or not np.isfinite(numbers).all():
            break
        batches.append(numbers.reshape(whole, players))
        start = min(start + batch, len(rest)) - len(brace + gap + b'"' + dropped)
    tokens.jump(start)
    return batches


def _outline(outcomes: bytes) -> bytes:
    """The kind of each token, as in `{"nn}`, without the commas that may follow numbers."""
    kinds = np.frombuffer(b" " + outcomes.translate(_KINDS), np.uint8)
    in_number = kinds == ord("n")
    outline = kinds[1:].compress((kinds[1:] != ord(" ")) & ~(in_number[1:] & in_number[:-1]))
    after_number = outline[:-1] == ord("n")
    return outline[:1].tobytes() + outline[1:].compress(~after_number | (outline[1:] != ord(","))).tobytes()


def format_nfg(game: FiniteGame) -> str:
    names = chain([game.title], game.player_labels, *game.action_labels)
    encoded = any(re.search(_UNFIT_FOR_GAMBIT, name) for name in names)

    def string(name: str) -> str:
        if encoded:
            name = re.sub(f"%|{_UNFIT_FOR_GAMBIT}", lambda found: quote(found[0]), name)
        return '"' + name.replace('"', '\\"') + '"'

    def braced(words: Iterable[str]) -> str:
        return f"{{ {' '.join(words)} }}"

    if all(labels == counted(len(labels), 1) for labels in game.action_labels):
        actions = braced(map(str, game.shape))
    else:
        actions = braced(braced(map(string, labels)) for labels in game.action_labels)
    header = f"NFG 1 R {string(game.title)}\n{braced(map(string, game.player_labels))}\n{actions}\n"
    comment = f'"{_ENCODED}"\n' if encoded else ""
    return f"{header}{comment}\n{number_lines(game.payoffs.T.reshape(-1, game.players))}"

"""GAMUT's text: a line `[1 2] : [ 0.5 3 ]` for each profile, and comments after `#`."""

import re

import numpy as np

from eqlearn.core.errors import InputError
from eqlearn.core.limits import check_players, check_shape
from eqlearn.games.finite import FiniteGame
from eqlearn.io.names import counted
from eqlearn.io.profiles import mean_payoffs
from eqlearn.io.tokens import number_lines, to_numbers

_START = re.compile(r"(?:\s++|#.*+)*+\[([\d\s]*+)\]\s*+:")
_DECLARED = re.compile(r"^# Actions:((?:[ \t]++[0-9]{1,18})++)", re.MULTILINE)


def is_gamut(text: str) -> bool:
    return bool(_START.match(text))


def parse_gamut(text: str) -> FiniteGame:
    first = _START.match(text)
    players = max(1, len(first[1].split()) if first else 0)
    check_players(players)
    declared = _DECLARED.search(text)
    sizes = list(map(int, declared[1].split())) if declared else []
    check_shape(sizes)
    actions, payoffs = (rf"\[(?:\s*+{word}){{{players}}}\s*+\]" for word in ("[0-9]++", r"[^\s\[\]:]++"))
    form = re.compile(rf"{actions}\s*+:\s*+{payoffs}")
    stripped = enumerate(map(str.strip, text.split("\n")), 1)
    lines = {number: line for number, line in stripped if line and not line.startswith("#")}
    if not lines:
        raise InputError("the file lists no profiles")

    def fault(number: int, message: str) -> InputError:
        return InputError(f"line {number}: {message}, found {lines[number][:60]!r}")

    for number, line in lines.items():
        if not form.fullmatch(line):
            raise fault(number, f"expected [ACTIONS] : [PAYOFFS] with {players} of each")
    words = " ".join(lines.values()).translate(str.maketrans("[]:", "   "))
    rows = to_numbers(words).reshape(len(lines), 2 * players)
    chosen = rows[:, :players]
    most = sizes if len(sizes) == players else len(lines)
    faults = {
        "expected finite payoffs": ~np.isfinite(rows[:, players:]).all(axis=1),
        "expected actions from 1 up to each player's count": ((chosen < 1) | (chosen > most)).any(axis=1),
        "expected each profile once": ~np.isin(range(len(rows)), np.unique(chosen, True, axis=0)[1]),
    }
    for message, faulty in faults.items():
        if faulty.any():
            raise fault(list(lines)[faulty.argmax()], message)
    profiles = chosen.astype(np.int64) - 1
    shape = sizes if len(sizes) == players else (profiles.max(axis=0) + 1).tolist()
    table = mean_payoffs(profiles, rows[:, players:], shape, lambda own: str([a + 1 for a in own]))
    return FiniteGame(table, action_labels=[counted(count, 1) for count in shape])


def format_gamut(game: FiniteGame) -> str:
    profiles = (" ".join(str(a + 1) for a in reversed(own)) for own in np.ndindex(game.shape[::-1]))
    payoffs = number_lines(game.payoffs.T.reshape(-1, game.players)).splitlines()
    header = f"# Players:\t{game.players}\n# Actions:\t{' '.join(map(str, game.shape))}\n"
    return header + "".join(f"[{own}] :\t[ {paid} ]\n" for own, paid in zip(profiles, payoffs, strict=True))

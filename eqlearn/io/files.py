"""Game files, by their extension."""

from os import PathLike
from pathlib import Path

from eqlearn.errors import InputError
from eqlearn.games.base import Game
from eqlearn.io.nfg import parse_nfg


def load_game(path: str | PathLike[str]) -> Game:
    """Read a Gambit `.nfg` file. Loading never runs code."""
    file = Path(path)
    try:
        if file.suffix.lower() != ".nfg":
            raise InputError("the file's name must end in .nfg")
        return parse_nfg(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text; save it as UTF-8") from None
    except InputError as error:
        raise InputError(f"{file}: {error}") from None

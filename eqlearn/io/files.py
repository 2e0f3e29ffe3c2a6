"""Game files, by their extension."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from eqlearn.core.archive import checked_path
from eqlearn.core.atomic import replacing
from eqlearn.core.errors import InputError, kind_of
from eqlearn.core.limits import check_shape
from eqlearn.games.base import Game, require_game
from eqlearn.games.finite import FiniteGame, is_tabular
from eqlearn.io import documents, forms, gam, gamut, nfg, npy, tables
from eqlearn.io.names import warn_of_lost_names


class Format(NamedTuple):
    read: Callable[[Path], Game]
    write: Callable[[Any], str | bytes]
    keeps_names: bool = True
    holds: type[Game] = FiniteGame


def read_text(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig")


def _from_text(parse: Callable[[str], Game]) -> Callable[[Path], Game]:
    return lambda file: parse(read_text(file))


def _parse_any_text(text: str) -> FiniteGame:
    """GAMUT gives any name to its output, which may also be in Gambit's format."""
    if text.startswith("NFG 1 "):
        return nfg.parse_nfg(text)
    return gamut.parse_gamut(text) if gamut.is_gamut(text) else tables.parse_table(text)


def read_document(file: Path) -> Any:
    parse = {".toml": documents.parse_toml, ".json": documents.parse_json}.get(file.suffix.lower())
    if parse is None:
        raise InputError("the file's name must end in .toml or .json")
    return parse(read_text(file))


def _is_experiment(document: Any) -> bool:
    return isinstance(document, dict) and not document.keys().isdisjoint(["game", "rounds"])


def _read_described(file: Path) -> Game:
    document = read_document(file)
    if _is_experiment(document):
        return game_of_experiment(file, documents.Fields.versioned(document).get("game", default=None))
    return forms.from_document(document)


def game_of_experiment(file: Path, given: Any) -> Game:
    """`given` is a game's document, a catalog name, or a game file's path from the experiment's folder."""
    if not given or (isinstance(given, str) and re.search(r"\.py(:\w+)?$", given)):
        raise InputError(
            "the key 'game' must name a game file or a catalog game, or hold a game; a file never runs code, "
            "so pass a Python game as `eqlearn run EXPERIMENT --game module.py:name`"
        )
    if not isinstance(given, str):
        return forms.from_document(given, "game")
    if not Path(given.partition(":")[0]).suffix and not {"/", "\\"} & set(given):
        from eqlearn.catalog import by_name

        return by_name(given)
    with reading(file.parent / given) as named:
        if not named.is_file():
            raise InputError("no such file; the path starts from the experiment's folder")
        read = _format(named).read
        if read is not _read_described:
            return read(named)
        if _is_experiment(document := read_document(named)):
            raise InputError("this is an experiment, not a game")
        return forms.from_document(document)


def _described(dump: Callable[[dict[str, Any]], str]) -> Format:
    return Format(_read_described, lambda game: dump(forms.to_document(game)), holds=Game)


_FORMATS = {
    ".nfg": Format(_from_text(nfg.parse_nfg), nfg.format_nfg),
    ".gam": Format(_from_text(gam.parse_gam), gam.format_gam, keeps_names=False),
    ".game": Format(_from_text(_parse_any_text), gamut.format_gamut, keeps_names=False),
    ".npy": Format(npy.read_npy, npy.format_npy, keeps_names=False),
    ".npz": Format(npy.read_npz, npy.format_npz),
    ".csv": Format(_from_text(tables.parse_table), partial(tables.format_table, delimiter=",")),
    ".tsv": Format(_from_text(tables.parse_table), partial(tables.format_table, delimiter="\t")),
    ".txt": Format(_from_text(_parse_any_text), partial(tables.format_table, delimiter=" ")),
    ".toml": _described(documents.format_toml),
    ".json": _described(documents.format_json),
}


def _format(file: Path) -> Format:
    suffix = file.suffix.lower()
    if suffix not in _FORMATS:
        hint = "; save the sheet as CSV" if suffix in {".xlsx", ".xls", ".ods", ".numbers"} else ""
        raise InputError(f"the file's name must end in one of {', '.join(_FORMATS)}{hint}")
    return _FORMATS[suffix]


@contextmanager
def reading(path: str | PathLike[str]) -> Iterator[Path]:
    """Turn whatever goes wrong with a file into an InputError that names it."""
    file = Path(checked_path(path))
    try:
        yield file
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text; save it as UTF-8") from None
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def load_game(path: str | PathLike[str]) -> Game:
    """Read a game in the format that the file's extension names. Loading never runs code.

    The formats are Gambit's `.nfg`, GameTracer's `.gam`, GAMUT's text (`.game`, `.txt`), NumPy's `.npy`
    and `.npz`, payoff tables (`.csv`, `.tsv`, `.txt`), and eqlearn's own `.toml` and `.json`.
    An experiment's file gives its game.
    """
    with reading(path) as file:
        return _format(file).read(file)


def save_game(game: Game, path: str | PathLike[str]) -> None:
    """Write `game` in the format that the file's extension names, so that `load_game` gives it back.

    Every number is kept exactly. A game that the format cannot hold is refused, and an old file stays
    as it was until the new one is complete. `.gam`, `.game` and `.npy` are for payoffs alone: they warn
    if the game has a title or labels.
    """
    require_game(game)
    file = Path(checked_path(path))
    try:
        chosen = _format(file)
        if not isinstance(game, chosen.holds):
            raise InputError(
                f"this format holds a FiniteGame, not {kind_of(game)}; "
                "polymatrix and quadratic games go in .toml or .json"
            )
        if game.tabular:
            check_shape(game.sizes)
        content = chosen.write(game)
        encoded = content.encode() if isinstance(content, str) else content
    except (InputError, UnicodeEncodeError) as error:
        raise InputError(f"cannot write {file}: {error}") from None
    if is_tabular(game) and not chosen.keeps_names:
        warn_of_lost_names(game, file.suffix)
    with replacing(file) as stream:
        stream.write(encoded)

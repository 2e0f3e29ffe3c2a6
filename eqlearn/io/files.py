"""Game files, by their extension."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from numpy.typing import ArrayLike

from eqlearn.core.archive import checked_path
from eqlearn.core.atomic import replacing
from eqlearn.core.errors import InputError, kind_of
from eqlearn.core.limits import check_shape
from eqlearn.games.base import Game, require_game
from eqlearn.games.finite import FiniteGame, is_tabular
from eqlearn.games.labelled_tables import is_frame
from eqlearn.io import documents, gam, gamut, nfg, npy, tables
from eqlearn.io.names import warn_of_lost_names
from eqlearn.io.tables.options import ColumnNames, Labelled, TableOptions
from eqlearn.io.tokens import with_line_feeds

if TYPE_CHECKING:
    import pandas as pd


class Format(NamedTuple):
    read: Callable[[Path, TableOptions], Game]
    write: Callable[[Any], str | bytes] | None
    keeps_names: bool = True
    holds: type[Game] = FiniteGame


def _read_utf8(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig")


def read_table_text(file: Path) -> str:
    """Decode UTF-8, Excel's plain CSV (Windows-1252) or its Unicode Text."""
    from bs4 import UnicodeDammit

    if not (content := file.read_bytes()).strip(b"\xef\xbb\xbf\xfe\xff"):
        return ""  # The library would log that it could decode nothing.
    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def _from_text(parse: Callable[[str], Game]) -> Callable[[Path, TableOptions], Game]:
    def read(file: Path, options: TableOptions) -> Game:
        options.allow_only([], f"a {file.suffix} file")
        return parse(_read_utf8(file))

    return read


def _format_table(game: FiniteGame, delimiter: str) -> str:
    return tables.format_table(game, delimiter)  # Looked up now, so that other formats never load it.


def _read_workbook(file: Path, options: TableOptions) -> FiniteGame:
    from eqlearn.io.workbooks import read_workbook

    return read_workbook(file, options)


def _read_any_text(file: Path, options: TableOptions) -> FiniteGame:
    """GAMUT gives any name to its output, which may also be in Gambit's format."""
    text = read_table_text(file)
    if file.suffix.lower() in {".txt", ".game"}:
        lines = with_line_feeds(text)
        if lines.startswith("NFG 1 ") or gamut.is_gamut(lines):
            options.allow_only([], "GAMUT's output")
            return nfg.parse_nfg(lines) if lines.startswith("NFG 1 ") else gamut.parse_gamut(lines)
    if options.sheet is not None:
        raise InputError("sheet= applies only to an .xlsx workbook")
    return tables.parse_table(text, options)


def read_document(file: Path) -> Any:
    if file.suffix.lower() == ".json":
        return documents.parse_json(file.read_bytes())
    if file.suffix.lower() == ".toml":
        return documents.parse_toml(_read_utf8(file))
    raise InputError("the file's name must end in .toml or .json")


def _is_experiment(document: Any) -> bool:
    return isinstance(document, dict) and not document.keys().isdisjoint(["game", "rounds"])


def _read_described(file: Path, options: TableOptions) -> Game:
    from eqlearn.io import egta, forms

    document = read_document(file)
    if egta.is_egta(document):
        return egta.read_egta(document, options)
    options.allow_only([], "eqlearn's own documents")
    if _is_experiment(document):
        return game_of_experiment(file, documents.Fields.versioned(document).get("game", default=None))
    return forms.from_document(document)


def game_of_experiment(file: Path, given: Any) -> Game:
    """`given` is a game's document, a catalog name, or a game file's path from the experiment's folder."""
    from eqlearn.io import forms

    if not given or (isinstance(given, str) and re.search(r"\.py(:\w+)?$", given)):
        raise InputError(
            "the key 'game' must name a game file or a catalog game, or hold a game; a file never runs code, "
            "so pass a Python game as `eqlearn run EXPERIMENT --game module.py:name`"
        )
    options = TableOptions()
    if isinstance(given, dict) and "file" in given:
        with documents.Fields(given, "game") as fields:
            options = TableOptions(**{name: fields.get(name, default=None) for name in vars(options)})
            given = fields.get("file", str)
    if not isinstance(given, str):
        return forms.from_document(given, "game")
    if not Path(given.partition(":")[0]).suffix and not {"/", "\\"} & set(given):
        from eqlearn.catalog import by_name

        return by_name(given)
    with reading(file.parent / given) as named:
        if not named.is_file():
            raise InputError("no such file; the path starts from the experiment's folder")
        read = _format(named).read
        if read is _read_described and _is_experiment(read_document(named)):
            raise InputError("this is an experiment, not a game")
        return read(named, options)


def _described(dump: Callable[[dict[str, Any]], str]) -> Format:
    def write(game: Game) -> str:
        from eqlearn.io import forms

        return dump(forms.to_document(game))

    return Format(_read_described, write, holds=Game)


_FORMATS = {
    ".nfg": Format(_from_text(nfg.parse_nfg), nfg.format_nfg),
    ".gam": Format(_from_text(gam.parse_gam), gam.format_gam, keeps_names=False),
    ".game": Format(_read_any_text, gamut.format_gamut, keeps_names=False),
    ".npy": Format(npy.read_npy, npy.format_npy, keeps_names=False),
    ".npz": Format(npy.read_npz, npy.format_npz),
    ".csv": Format(_read_any_text, partial(_format_table, delimiter=",")),
    ".tsv": Format(_read_any_text, partial(_format_table, delimiter="\t")),
    ".txt": Format(_read_any_text, partial(_format_table, delimiter=" ")),
    ".xlsx": Format(_read_workbook, None),
    ".toml": _described(documents.format_toml),
    ".json": _described(documents.format_json),
}


def _format(file: Path) -> Format:
    suffix = file.suffix.lower()
    if suffix not in _FORMATS:
        hint = "; save the sheet as .xlsx or CSV" if suffix in {".xls", ".ods", ".numbers"} else ""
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


def load_game(
    source: "str | PathLike[str] | pd.DataFrame",
    *,
    actions: ColumnNames | None = None,
    payoffs: ColumnNames | None = None,
    costs: ColumnNames | bool | None = None,
    winner: ColumnNames | bool | None = None,
    sides: Sequence[str | int] | None = None,
    counts: ColumnNames | bool | None = None,
    where: Mapping[str, object] | None = None,
    symmetric: bool | None = None,
    pairs: bool | None = None,
    labels: Labelled | None = None,
    verbatim: bool | None = None,
    bounds: ArrayLike | None = None,
    sheet: str | int | None = None,
) -> Game:
    """Read a game from a DataFrame, or from a file in the format that its extension names.

    The formats are tables (`.csv`, `.tsv`, `.txt`, `.xlsx`), Gambit's `.nfg`, GameTracer's `.gam`, GAMUT's
    text (`.game`, `.txt`), NumPy's `.npy` and `.npz`, EGTAOnline's `.json`, and eqlearn's own `.toml` and
    `.json`. An experiment's file gives its game. Loading never runs code.

    A table that can mean only one thing needs no other argument. For any other, the message names the
    readings and the argument that settles each. Columns go by heading, or by position from 0.

    Parameters
    ----------
    source
        A file's path, or a DataFrame.
    actions
        The column of each player's actions. A single column of results is that of the first.
    payoffs, costs
        The column of each player's payoffs, or only the first player's of two. Costs are negated;
        `costs=True` says that all the numbers are costs, as in a matrix of the column player's results.
    winner
        The column that names the winning agent or side, or numbers the side from 0 or from 1. Or a column
        for each side, of which the higher wins. True says so of a matrix of scores such as 2-1.
    sides
        The two values of `winner` that mean a win by the first side, and by the second.
    counts
        The column with each row's number of games, or the columns of wins, losses and perhaps ties. True
        says that rows are observations, one each if a column of counts is in doubt, or that a matrix counts
        wins; False, that the means are exact.
    where
        Keep only the rows with these values, as in `{"tax": 5}`.
    symmetric
        True: the players are interchangeable, so seats are pooled, and a matrix A gives the second player A
        transposed. False: the seats differ, and a single table of payoffs is zero-sum.
    pairs
        Whether each cell of a matrix, or the last axis of an array, holds the players' payoffs.
    labels
        Which sides of a matrix have labels: "rows" in the first column, "columns" in the first row, "both"
        or "none".
    verbatim
        True: every label is an action of its own, even one that looks like a total or a misspelling.
        False: labels that differ only in letter case or spacing are one action.
    bounds
        The lowest and highest result that one game can have. In a league, their middle is an even result.
    sheet
        Of a workbook, by name or position.

    Returns
    -------
    Game
        An `EmpiricalGame` for observations. For a table, `reading` says in a line how it was read.
    """
    options = TableOptions(
        actions,
        payoffs,
        costs,
        winner,
        sides,
        counts,
        where,
        symmetric,
        pairs,
        labels,
        verbatim,
        bounds,
        sheet,
    )
    if hasattr(source, "iloc") and not is_frame(source):
        raise InputError("load_game takes a DataFrame, not a Series: call its reset_index() or unstack()")
    if is_frame(source):
        return tables.read_frame(cast("pd.DataFrame", source), options)
    with reading(cast("str | PathLike[str]", source)) as file:
        return _format(file).read(file, options)


def save_game(game: Game, path: str | PathLike[str]) -> None:
    """Write `game` in the format that the file's extension names, so that `load_game` gives it back.

    Every number is kept exactly. A game that the format cannot hold is refused, and an old file stays
    as it was until the new one is complete. `.gam`, `.game` and `.npy` are for payoffs alone: they warn
    if the game has a title or labels.

    Parameters
    ----------
    game
        A game whose payoffs are known.
    path
        The file to write.
    """
    require_game(game)
    file = Path(checked_path(path))
    try:
        chosen = _format(file)
        if chosen.write is None:
            raise InputError("workbooks are only read; the name must end in .csv for a spreadsheet")
        if not isinstance(game, chosen.holds):
            raise InputError(
                f"this format holds a FiniteGame, not {kind_of(game)}; "
                "polymatrix and quadratic games go in .toml or .json"
            )
        keeps_means = game.empirical and chosen.holds is FiniteGame
        if keeps_means:
            cast("FiniteGame", game).to_finite()
        elif game.tabular:
            check_shape(game.sizes)
        content = chosen.write(game)
        encoded = content.encode() if isinstance(content, str) else content
    except (InputError, UnicodeEncodeError) as error:
        raise InputError(f"cannot write {file}: {error}") from None
    if is_tabular(game) and not chosen.keeps_names:
        warn_of_lost_names(game, file.suffix)
    if keeps_means:
        warnings.warn(
            f"a {file.suffix} file holds only the means, which will load as known payoffs; "
            ".toml and .json keep the counts",
            stacklevel=2,
        )
    with replacing(file) as stream:
        stream.write(encoded)

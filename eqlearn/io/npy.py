"""NumPy's `.npy` and `.npz` files. Pickled objects are never loaded."""

import io
import json
import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from eqlearn.core.arrays import Array, Floats
from eqlearn.core.errors import InputError
from eqlearn.core.limits import check_payoffs, check_players
from eqlearn.games.finite import FiniteGame, likelier_players_axis
from eqlearn.io.documents import VERSION, Fields, parse_json
from eqlearn.io.names import given_names
from eqlearn.io.tables import TableOptions
from eqlearn.io.tables.options import ambiguity

_PLAYERS_FIRST = 2, 0
"""The version of the format that marks our own arrays. NumPy writes it only for huge structured types."""


def read_array(path: Path) -> Array:
    with path.open("rb") as file, damage_reported(".npy"):
        return _read_array(file, path.stat().st_size)


def read_npy(path: Path, options: TableOptions) -> FiniteGame:
    table = read_array(path)
    with path.open("rb") as file:
        is_marked = npy.read_magic(file) == _PLAYERS_FIRST
    return _game(table, TableOptions(pairs=False) if is_marked and options.is_empty else options)


def read_npz(path: Path, options: TableOptions) -> FiniteGame:
    with path.open("rb") as file, damage_reported(".npz"), zipfile.ZipFile(file) as archive:
        members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
        if "payoffs" in members:
            members = {key: members[key] for key in ("payoffs", "names") if key in members}
        check_players(len(members))
        arrays = {
            key: _read_array(archive.open(member), member.file_size, len(members.keys() - {"names"}))
            for key, member in members.items()
        }
    if "payoffs" in arrays and "names" in arrays:
        options.allow_only([], "a saved game")
        with Fields.versioned(parse_json(str(arrays["names"]))) as fields:
            return FiniteGame(_game(arrays["payoffs"], TableOptions(pairs=False)).payoffs, **fields.names())
    if len(arrays) == 1:
        return _game(next(iter(arrays.values())), options)
    if len({array.shape for array in arrays.values()}) != 1 or any(
        array.ndim != len(arrays) for array in arrays.values()
    ):
        found = ", ".join(f"{key} {array.shape}" for key, array in arrays.items()) or "no arrays"
        raise InputError(f"expected an array named payoffs, or one table for each player; found {found}")
    options.allow_only([], "a table for each player")
    return FiniteGame(list(arrays.values()), None if "arr_0" in arrays else list(arrays))


@contextmanager
def damage_reported(suffix: str) -> Iterator[None]:
    """NumPy, zipfile and the decompressors raise errors of a dozen unrelated types on a damaged file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"this is not a valid {suffix} file: {error}") from None


def _read_array(file: IO[bytes], size: int, alike: int = 1) -> Array:
    """Check the header, for `alike` such arrays, first: NumPy sets aside whatever memory it asks for."""
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise InputError("the array holds pickled objects, which could run code; save plain numbers")
    check_payoffs(alike * math.prod(shape) * max(1, dtype.itemsize // 8))
    if math.prod(shape) * dtype.itemsize > size - file.tell():
        raise InputError(f"the file declares an array of shape {shape}, but is too short to hold it")
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def _game(table: Array, options: TableOptions) -> FiniteGame:
    is_matrix = table.ndim == 2 and len(table) != 1
    options.allow_only(["pairs", "symmetric"] if is_matrix else ["pairs"], "this array")
    if options.pairs:
        return FiniteGame(table, players_axis=-1)
    if is_matrix:
        return FiniteGame.symmetric(table) if options.symmetric else FiniteGame.zero_sum(table)
    if table.ndim > 2 and len(table) != table.ndim - 1 == table.shape[-1]:
        raise InputError(
            f"the array of shape {table.shape} has the players on its last axis; pass pairs=True"
        )
    game = FiniteGame(table)
    if options.pairs is None and _may_hold_pairs(game.payoffs, table.dtype == np.float64):
        cause = f"an array of shape {table.shape} may have the players on its first axis or on its last"
        raise ambiguity(cause, "pairs=True for the last", "pairs=False for the first")
    return game


def _may_hold_pairs(payoffs: Floats, may_be_saved: bool) -> bool:
    """Whether the players could be on the last axis. `save_game` writes float64, with the players first."""
    if payoffs.ndim != 3 or not payoffs.shape[-1] == 2 <= payoffs.shape[1]:
        return False
    return (axis := likelier_players_axis(payoffs)) == -1 or (axis is None and not may_be_saved)


def format_npy(game: FiniteGame) -> bytes:
    buffer = io.BytesIO()
    version = _PLAYERS_FIRST if _may_hold_pairs(game.payoffs, may_be_saved=True) else None
    npy.write_array(buffer, game.payoffs, version, allow_pickle=False)
    return buffer.getvalue()


def format_npz(game: FiniteGame) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, payoffs=game.payoffs, names=json.dumps({"version": VERSION, **given_names(game)}))
    return buffer.getvalue()

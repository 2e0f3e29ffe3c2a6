"""The GAME argument."""

import importlib.util
import re
import sys
from pathlib import Path

import click

from eqlearn.cli import output, table_options
from eqlearn.core.errors import EqlearnError, InputError, kind_of
from eqlearn.games.base import Game
from eqlearn.io.files import load_game


def find_game(source: str) -> Game:
    """A file, `module.py:name` where name is a game or a function that returns one, or a catalog name."""
    path, _, name = source.rpartition(":")
    if path.endswith(".py") and name:
        _refuse_table_options()
        return _from_module(Path(path), name)
    if (file := source.removesuffix(":")).endswith(".py"):
        raise InputError(f"say which game in {file} to run, as in {file}:game")
    if re.fullmatch(r"[\w-]{1,50}(:[^/\\]{0,200})?", source, re.ASCII) and not Path(source).is_file():
        from eqlearn.catalog import by_name

        _refuse_table_options()
        return by_name(source)
    return _from_file(source)


def _refuse_table_options() -> None:
    if given := table_options.given():
        raise InputError(f"--{next(iter(given))} applies only to a file that holds a table")


def _from_file(source: str) -> Game:
    """Load a game, with messages that offer options where `load_game` offers arguments."""
    try:
        game = load_game(source, **table_options.given())
    except InputError as error:
        raise InputError(table_options.as_options(str(error))) from None
    if (context := click.get_current_context(silent=True)) and context.params.get("as_json"):
        output.print_reading(game, err=True)
    return game


def _from_module(file: Path, name: str) -> Game:
    # Under its own name the module can be imported again by worker processes.
    module_name = f"game_in_{file.stem}" if file.stem in sys.modules else file.stem
    spec = importlib.util.spec_from_file_location(module_name, file)
    if spec is None or spec.loader is None or not file.is_file():
        raise InputError(f"cannot read {file}: no such file")
    module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(file.resolve().parent))
    try:
        spec.loader.exec_module(module)
        if not hasattr(module, name):
            raise InputError(f"{file} defines no {name!r}")
        found = getattr(module, name)
        game = found() if callable(found) else found
    except EqlearnError:
        raise
    except Exception as error:
        raise InputError(f"running {file}:{name} raised {error!r}") from error
    if not isinstance(game, Game):
        raise InputError(f"{file}:{name} is {kind_of(game)}, not a game")
    return game

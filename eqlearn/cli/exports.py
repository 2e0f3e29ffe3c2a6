"""The options that save a result, for any command that has one."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import eqlearn
from eqlearn.cli.options import Command
from eqlearn.core.errors import InputError
from eqlearn.reports.destinations import FIGURES, PAGES, SHEETS, checked_path

Save = Callable[[Any, Any], None]
"""Takes the game and the result, and writes the files that were asked for."""

_OPTIONS = {
    "save": ((), "Write the result to this file, for eq.load_run."),
    "csv": (SHEETS, "Save the distribution, or the strategies, as .csv or .tsv."),
    "history_csv": (SHEETS, "Save the gaps, regrets and strategies by round, as .csv or .tsv."),
    "plot": (FIGURES, "Save the main figure, as .png, .pdf or .svg."),
    "report": (PAGES, "Save one self-contained .html page of tables and figures."),
}
"""In the order of writing. The numbers go first: they are the quickest to write, and the most to lose."""


def options(history: bool = False, saveable: bool = False) -> Callable[[Command], Command]:
    """Give a command --plot, --report and --csv. Their paths are checked first, and it gets one `save`.

    `history` adds --history-csv, and `saveable` adds --save.
    """
    names = [name for name in _OPTIONS if {"history_csv": history, "save": saveable}.get(name, True)]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def checked(**arguments: Any) -> None:
            given = {name: path for name in names if (path := arguments.pop(name)) is not None}
            paths = {name: checked_path(path, _OPTIONS[name][0]) for name, path in given.items()}
            if paths:
                _require_free(paths, arguments["source"], arguments.get("checkpoint"))
            command(save=functools.partial(_save, paths), **arguments)

        for name in reversed(names):
            click.option(_flag(name), metavar="FILE", type=click.Path(), help=_OPTIONS[name][1])(checked)
        return checked

    return decorate


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _require_free(targets: dict[str, Path], source: str, checkpoint: Path | None) -> None:
    from eqlearn.queries.sample_file import holds_samples

    kept = {
        source: "the game",
        source.rpartition(":")[0]: "the game",
        checkpoint: "the checkpoint or samples",
    }
    uses = {os.path.realpath(path): use for path, use in kept.items() if path}
    for name, path in targets.items():
        if (other := uses.setdefault(os.path.realpath(path), _flag(name))) != _flag(name):
            raise InputError(f"{_flag(name)} would overwrite {path}, which is the file of {other}")
        if holds_samples(path):
            raise InputError(f"{_flag(name)} would overwrite {path}, which holds a simulator's samples")


def _save(paths: dict[str, Path], game: Any, result: Any) -> None:
    """Try every file, and only then report those that failed."""
    faults = {}
    for name, path in paths.items():
        try:
            _write(name, game, result, path)
        except Exception as error:
            faults[_flag(name)] = error
    if not all(isinstance(fault, InputError) for fault in faults.values()):
        raise ExceptionGroup(f"{' and '.join(faults)} failed", list(faults.values()))
    if faults:
        raise InputError("; ".join(f"{flag}: {fault}" for flag, fault in faults.items()))


def _write(name: str, game: Any, result: Any, path: Path) -> None:
    match name:
        case "save":
            result.save(path)
        case "csv":
            eqlearn.export_csv(game, result, path)
        case "history_csv":
            eqlearn.export_csv(game, result.history, path)
        case "plot":
            eqlearn.save_plot(game, result, path)
        case "report":
            eqlearn.save_report(game, result, path)

"""The options that save a result, for any command that has one."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from eqlearn.core.atomic import require_writable
from eqlearn.core.errors import InputError
from eqlearn.reports.destinations import FIGURES, PAGES, SHEETS, checked_path

Save = Callable[[Any, Any], None]
"""Takes the game and the result, and writes the files that were asked for."""

_Command = Callable[..., None]
_OPTIONS = {
    "plot": (FIGURES, "Save the main figure, as .png, .pdf or .svg."),
    "report": (PAGES, "Save one self-contained .html page of tables and figures."),
    "csv": (SHEETS, "Save the distribution, or the strategies, as .csv or .tsv."),
    "history_csv": (SHEETS, "Save the gaps, regrets and strategies by round, as .csv or .tsv."),
}


def options(history: bool = False, saveable: bool = False) -> Callable[[_Command], _Command]:
    """Give a command --plot, --report and --csv. Their paths are checked first, and it gets one `save`.

    `history` adds --history-csv. `saveable` adds --save, which the command gets as `result_file`.
    """
    names = [name for name in _OPTIONS if history or name != "history_csv"]

    def decorate(command: _Command) -> _Command:
        @functools.wraps(command)
        def checked(**arguments: Any) -> None:
            given = {name: arguments.pop(name) for name in names}
            paths = {
                name: checked_path(own, _OPTIONS[name][0]) for name, own in given.items() if own is not None
            }
            targets = {"save": arguments.get("result_file"), **paths}
            _require_distinct(targets, arguments["source"], arguments.get("checkpoint"))
            command(save=functools.partial(_save, paths), **arguments)

        for name in reversed(names):
            click.option(_flag(name), metavar="FILE", type=click.Path(), help=_OPTIONS[name][1])(checked)
        return _result_file(checked) if saveable else checked

    return decorate


def _writable(ctx: click.Context, param: click.Parameter, path: Path | None) -> Path | None:
    if path:
        require_writable(path)
    return path


_result_file = click.option(
    "--save",
    "result_file",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_writable,
    help="Write the result to this file, for eq.load_run.",
)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _require_distinct(targets: dict[str, Path | None], source: str, checkpoint: Path | None) -> None:
    kept = {source: "the game", source.rpartition(":")[0]: "the game", checkpoint: "the checkpoint"}
    uses = {os.path.realpath(path): use for path, use in kept.items() if path}
    for name, path in targets.items():
        if path and (other := uses.setdefault(os.path.realpath(path), _flag(name))) != _flag(name):
            raise InputError(f"{_flag(name)} would overwrite {path}, which is the file of {other}")


def _save(paths: dict[str, Path], game: Any, result: Any) -> None:
    """The numbers go first: they are the quickest to write, and the most to lose."""
    if "csv" in paths or "history_csv" in paths:
        from eqlearn.reports.sheets import export_csv

        if "csv" in paths:
            export_csv(game, result, paths["csv"])
        if "history_csv" in paths:
            export_csv(game, result.history, paths["history_csv"])
    if "plot" in paths:
        from eqlearn.reports.figures import save_plot

        save_plot(game, result, paths["plot"])
    if "report" in paths:
        from eqlearn.reports.page import save_report

        save_report(game, result, paths["report"])

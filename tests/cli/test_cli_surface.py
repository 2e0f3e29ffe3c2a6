"""What holds for every command."""

import subprocess
import sys
import warnings

import click
import pytest

from eqlearn.cli import Commands, cli
from tests.labelled import AWKWARD, awkward_game
from tests.support import ROOT, run_cli

COMMANDS = cli.list_commands(click.Context(cli))


@pytest.mark.parametrize(
    ("command", "unneeded"),
    [
        ("info", ["eqlearn.queries", "eqlearn.io.forms", "eqlearn.io.tables.rows"]),
        (
            "check",
            ["eqlearn.queries.source", "eqlearn.io.forms", "eqlearn.io.tables.rows", "multiprocessing"],
        ),
        ("solve", ["eqlearn.queries", "eqlearn.io.forms"]),
        ("nash", ["eqlearn.engine.match", "eqlearn.io.forms"]),
    ],
)
def test_a_command_on_a_small_game_loads_only_what_it_needs(tmp_path, command, unneeded):
    game, play = tmp_path / "pennies.nfg", tmp_path / "play.json"
    game.write_text('NFG 1 R "" {"a" "b"} {2 2} 1 -1 -1 1 -1 1 1 -1')
    play.write_text("[[0.5, 0.5], [0.5, 0.5]]")
    code = "import sys; from eqlearn.cli import cli; cli(standalone_mode=False); print(*sys.modules)"
    arguments = [command, game, *[play] * (command == "check")]
    printed = subprocess.check_output([sys.executable, "-c", code, *arguments], cwd=ROOT, text=True)
    assert "2 players" in printed
    heavy = [
        "bs4",
        "cvxpy",
        "highspy",
        "importlib.metadata",
        "matplotlib",
        "networkx",
        "numba",
        "pandas",
        "psutil",
        "scipy",
        "tqdm",
    ]
    assert not {*heavy, *unneeded} & set(printed.split())


def test_importing_and_help_load_no_heavy_library():
    code = f"""
import sys

def check(step):
    heavy = {{"numba", "cvxpy", "matplotlib", "scipy", "networkx"}} & set(sys.modules)
    assert not heavy, (step, heavy)

import eqlearn
check("import")
from eqlearn.cli import cli
for command in [[], *([name] for name in {COMMANDS})]:
    assert cli([*command, "--help"], standalone_mode=False) == 0
    check(command)
"""
    finished = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    assert finished.stdout.count("Usage:") == 1 + len(COMMANDS)


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=str)
def test_help_has_an_example(command):
    assert " ".join(["  eqlearn", *command]) in run_cli(*command, "--help").stdout.partition("Example")[2]


@pytest.mark.parametrize("label", AWKWARD)
@pytest.mark.parametrize("command", [["simulate", "--rounds", 10], ["cce"], ["solve"], ["nash"]], ids=str)
def test_labels_stay_text_in_the_terminal(label, command, monkeypatch):
    monkeypatch.setattr("eqlearn.cli.sources.find_game", lambda source: awkward_game(label))
    lines = run_cli(*command, "game", "--seed", 0).stdout.splitlines()
    assert lines[0].startswith(f"{label}: 2 players")
    assert any(line.startswith(f"{label}  ") for line in lines)


def test_a_warning_is_one_plain_line(monkeypatch):
    warning = click.command()(lambda: warnings.warn("two\n  lines \x1b[2J", stacklevel=1))
    monkeypatch.setattr(Commands, "get_command", lambda *_: warning)
    result = run_cli("any")
    assert (result.exit_code, result.stdout, result.stderr) == (0, "", "Warning: two lines \\x1b[2J\n")

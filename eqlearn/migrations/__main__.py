"""Recover the answers in checkpoints of searches by eqlearn 0.1.0, by letting that release replay them."""

import io
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import click

RELEASE = "0615b045f0ad77110189b0b93481f7212cc10008"
"""The commit of 0.1.0."""


@click.command(context_settings={"allow_interspersed_args": False})
@click.option(
    "--clone",
    type=click.Path(exists=True, file_okay=False),
    default=Path(__file__).parents[2],
    help="A Git clone of eqlearn with its history. By default, the one that eqlearn runs from.",
)
@click.argument("program")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def convert(clone: str, program: str, arguments: tuple[str, ...]) -> None:
    """Run PROGRAM under eqlearn 0.1.0 as far as its checkpoints reach, and write their answers beside them.

    PROGRAM is the Python file that wrote the checkpoints, as it was then, or the word eqlearn for the
    command. No checkpoint is changed, and the program is stopped before any of them needs a new query.
    """
    command = ["git", "-C", clone, "archive", "--format=zip", RELEASE, "eqlearn"]
    try:
        release = subprocess.run(command, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise click.UsageError(
            f"Git cannot find eqlearn 0.1.0 in {clone}; give --clone a clone with its whole history"
        ) from error
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(io.BytesIO(release)) as files:
        files.extractall(folder)
        paths = os.pathsep.join(filter(None, [folder, os.environ.get("PYTHONPATH")]))
        replay = [
            sys.executable,
            "-P",
            str(Path(__file__).with_name("replay_in_0_1_0.py")),
            program,
            *arguments,
        ]
        environment = {**os.environ, "PYTHONPATH": paths, "EQLEARN_TRUST_SIMULATOR": "1"}
        sys.exit(subprocess.run(replay, env=environment).returncode)


if __name__ == "__main__":
    convert()

"""What `python -m eqlearn.migrations` runs, with release 0.1.0 in the place of this package.

That release resumes a search by asking the same queries again and reading their answers from the journal.
This listens in, and so learns the profiles.
"""

import importlib
import runpy
import sys
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

_PCG_WORDS = 6


def main() -> None:
    jobs = {name: importlib.import_module(f"eqlearn.jobs.{name}") for name in ("checkpoint", "desk", "job")}
    jobs["checkpoint"].Checkpoint.write = lambda checkpoint: None
    handled: list[Path] = []
    _listen(jobs["desk"].Desk)
    _write_on_exit(jobs["job"].Job, handled)
    sys.argv = sys.argv[1:]
    with suppress(SystemExit):
        if sys.argv[0] == "eqlearn":
            runpy.run_module("eqlearn", run_name="__main__", alter_sys=True)
        else:
            sys.path.insert(1, str(Path(sys.argv[0]).resolve().parent))
            runpy.run_path(sys.argv[0], run_name="__main__")
    if not handled:
        sys.exit("no answers were recovered: the program replayed no checkpoint of a search")


def _listen(desk_type: Any) -> None:
    """Make a desk note what it replays in `heard`, and stop the program before it asks anything new."""
    replay = desk_type._replay

    def noted(desk: Any, asked: Any) -> Any:
        number, values = replay(desk, asked)
        profiles = np.array(asked(number))
        if desk.waiting:
            payoffs = values.reshape(len(profiles), -1)
        else:  # A continuous game, called in turn.
            payoffs = values[:-_PCG_WORDS].reshape(len(profiles), -1) * desk.game.signs
        vars(desk).setdefault("heard", []).append((profiles, payoffs))
        return number, values

    def only_while_replaying(method: Any) -> Any:
        def guarded(desk: Any, *arguments: Any) -> Any:
            if desk.journal is not None and not desk.replaying:
                sys.exit()
            return method(desk, *arguments)

        return guarded

    desk_type._replay = noted
    for name in "submit", "take", "ask_in_turn":
        setattr(desk_type, name, only_while_replaying(getattr(desk_type, name)))


def _write_on_exit(job_type: Any, handled: list[Path]) -> None:
    archive, leave = importlib.import_module("eqlearn.io.archive"), job_type.__exit__

    def write_and_leave(job: Any, kind: Any, error: Any, traceback: Any) -> None:
        desk = job._desk
        while error is None and desk and desk.replaying:  # These landed after the search had ended.
            desk.take()
        if job.checkpoint and job.checkpoint._on_disk and not job.checkpoint._on_disk[1]:  # An empty journal.
            print(
                f"{job.checkpoint.path} needs no conversion: it opens with all that it holds", file=sys.stderr
            )
            handled.append(Path(job.checkpoint.path))
        elif desk and not desk.replaying and (heard := getattr(desk, "heard", None)):
            journal = archive.read_archive(job.checkpoint.path, "checkpoint")[1][0]
            path = Path(
                f"{Path(job.checkpoint.path).resolve()}.{zlib.crc32(journal.tobytes()):08x}.answers.npz"
            )
            profiles, payoffs = map(np.concatenate, zip(*heard, strict=True))
            archive.write_archive(path, "answers", {}, [profiles, payoffs])
            print(f"recovered {len(profiles):,} answers into {path}", file=sys.stderr)
            handled.append(path)
        leave(job, kind, error, traceback)

    job_type.__exit__ = write_and_leave


if __name__ == "__main__":
    main()

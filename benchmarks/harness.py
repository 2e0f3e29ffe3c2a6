"""Measuring, and the rows of the report."""

import importlib.util
import json
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"


class Row(NamedTuple):
    """One measurement. Lower is better, so the report shows baseline / ours."""

    case: str
    ours: float
    unit: str
    baseline: float | None = None
    baseline_name: str = ""


def seconds(job, repeats=3, budget=3.0):
    """The shortest of several runs, which leaves out compilation. A slow job is run fewer times."""
    times = []
    while len(times) < repeats and sum(times) < budget:
        began = time.perf_counter()
        job()
        times.append(time.perf_counter() - began)
    return min(times)


def command_seconds(*arguments, repeats=5, **options):
    """Time `python ARGUMENTS` in new processes."""
    command = [sys.executable, *map(str, arguments)]
    run = partial(subprocess.run, command, cwd=ROOT, check=True, capture_output=True, **options)
    return seconds(run, repeats, budget=30)


def peak_megabytes(code):
    """The most resident memory of a new process that runs `code`. Linux only."""
    probe = f"{code}\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    output = subprocess.run(
        [sys.executable, "-c", probe], cwd=ROOT, check=True, capture_output=True, text=True
    )
    return json.loads(output.stdout.splitlines()[-1]) / 1000


def installed(package):
    return importlib.util.find_spec(package) is not None


def shared_module(name):
    """A baseline or a suite of games from ../shared/bench, or None if that folder is absent."""
    path = SHARED / "bench" / f"{name}.py"
    if not path.is_file():
        return None
    spec = importlib.util.spec_from_file_location(name, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module

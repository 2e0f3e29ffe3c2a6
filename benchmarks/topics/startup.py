"""Whole commands in new processes, beside `python -c "import numba"`. A first run has an empty cache."""

import os
import tempfile

from benchmarks.harness import Row, command_seconds

CCE = "-m", "eqlearn", "cce", "games/shapley.nfg", "--seed", 0


def first_run():
    with tempfile.TemporaryDirectory() as cache:
        return command_seconds(*CCE, repeats=1, env={**os.environ, "NUMBA_CACHE_DIR": cache})


def rows():
    baseline = command_seconds("-c", "import numba"), "import numba"
    yield Row("`eqlearn --help`", command_seconds("-m", "eqlearn", "--help"), "s", *baseline)
    yield Row("`eqlearn cce` on a small file, first run", min(first_run(), first_run()), "s", *baseline)
    command_seconds(*CCE, repeats=1)
    yield Row("`eqlearn cce` on a small file, later runs", command_seconds(*CCE), "s", *baseline)

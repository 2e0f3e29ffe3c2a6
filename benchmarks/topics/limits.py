"""Every command on large inputs, in a new process whose address space is limited to 4 GB. Linux only.

A command has finished if it gave its answer, whether or not that met the target. Seconds are CPU time with
one BLAS thread, and memory is the most that was resident. Games of the form `:NAME` are in
`benchmarks/large_games.py`, and `log.csv` has 2e6 matches among 1,000 agents.

Options are the defaults, apart from those shown. `--max-queries` stands where the default budget takes
minutes; set FULL_BUDGETS=1 to leave it out.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import eqlearn as eq
from benchmarks import large_games
from benchmarks.harness import ROOT
from benchmarks.topics.logs import match_log

COLUMNS = "command", "input", "outcome", "seconds", "peak MB"
CASES = {
    ":many_players": ["info", "cce", "ce", "nash", "check 400x10.json"],
    ":many_noisy_players": [
        "cce --max-queries 5e4 --save a.npz",
        "ce --max-queries 2e5",
        "nash --max-queries 5e5",
        "check 400x10.json",
        "simulate --rounds 3e4",
    ],
    ":many_actions": ["cce --plot a.png", "ce", "nash", "check 2x3000.json"],
    ":many_noisy_actions": ["cce", "ce", "nash --report a.html", "check 2x3000.json"],
    ":many_swaps": ["ce --max-queries 1e6"],
    "random_zero_sum:rows=3000": ["solve", "nash", "rank", "check 2x3000.json", "simulate"],
    "random_game:players=2:actions=3000": ["cce", "nash --max-queries 500"],
    "random_game:players=20:actions=2": ["solve --concept ce", "cce --csv a.csv", "ce", "simulate"],
    "zero_sum_polymatrix:players=2000": ["cce", "ce", "nash", "solve", "check 2000x3.json"],
    "private_first_price:types=1000:bids=100": ["nash", "check 2x1000x100.json", "simulate --report a.html"],
    ":wide_market": ["cce --report a.html", "nash"],
    ":wide_noisy_market": ["nash --max-queries 2e5", "check 10x100.json"],
    "random_saddle:dimension=300": ["solve", "nash"],
    "log.csv": ["info", "rank --report a.html", "cce", "ce", "nash"],
    "shapley": [
        "simulate --rounds 1e6 --replicas 256 --delay power:0.5 --plot a.png",
        "simulate --rounds 1e12 --delay linear",
    ],
    "network.toml": ["run", "run --replicas 1e5"],
    "random_zero_sum:rows=7000": ["solve", "simulate"],
    "random_zero_sum:rows=10000": ["info"],
    "random_game:players=30:actions=3": ["cce"],
    "all_pay_auction:players=20000": ["nash"],
    "agents.csv": ["rank", "nash"],
}
OUTCOMES = {0: "finished", 1: "finished, not certified", 2: "refused"}
LIMITED = """
import atexit, re, resource, time
resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9,) * 2)
peak = lambda: re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
atexit.register(lambda: print("used", time.process_time(), peak()))
from eqlearn.cli import main
main()
"""


def write_inputs(folder):
    for shape in (400, 10), (2, 3000), (2000, 3), (2, 1000, 100), (10, 100):
        uniform = {"strategies": np.full(shape, 1 / shape[-1]).tolist()}
        (folder / f"{'x'.join(map(str, shape))}.json").write_text(json.dumps(uniform))
    match_log(1, 0.1, 2 * 10**6, 1000).to_csv(folder / "log.csv", index=False)
    chain = "".join(f"model-{agent},model-{agent + 1},model_a\n" for agent in range(6000))
    (folder / "agents.csv").write_text(f"model_a,model_b,winner\n{chain}")
    (folder / "network.toml").write_text('version = 1\ngame = "ring.json"\nrounds = 20_000\n')
    eq.save_game(eq.catalog.zero_sum_ring(2000, 3), folder / "ring.json")


def measured(folder, source, name, *options):
    """Return the outcome, the seconds and the megabytes."""
    source = large_games.__file__ * source.startswith(":") + source
    command = [sys.executable, "-c", LIMITED, name, source, *options, *["--seed", "0"] * (name != "info")]
    environment = os.environ | {"PYTHONPATH": str(ROOT), "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    used = re.search(r"^used (\S+) (\d+)$", done.stdout, re.MULTILINE)
    failed = done.returncode != 2 and "Error" in done.stderr
    if failed or not used or done.returncode not in OUTCOMES:
        return f"FAILED with status {done.returncode}: {done.stderr[-200:]!r}", "", ""
    # Bad input has the status of a refusal too, but names no size.
    sizes = re.findall(r"\d[\d,.]*(?:e\d+)?(?: GB)?", done.stderr) if done.returncode == 2 else []
    outcome = OUTCOMES[done.returncode] + f" ({'; '.join(sizes[:3])})" * (done.returncode == 2)
    return outcome, f"{float(used[1]):.1f}", f"{int(used[2]) / 1000:,.0f}"


def rows():
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder))
        for source, commands in CASES.items():
            for command in commands:
                asked = (
                    re.sub(r" --max-queries \S+", "", command) if "FULL_BUDGETS" in os.environ else command
                )
                yield f"`{asked}`", f"`{source}`", *measured(folder, source, *asked.split())

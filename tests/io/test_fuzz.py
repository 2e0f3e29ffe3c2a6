"""Damaged files give a game or an InputError, and nothing else. FUZZ_CASES=20000 makes a long run."""

import contextlib
import os
import random
import re
import shutil

import pytest

import eqlearn as eq
from eqlearn.io.experiments import load_experiment
from tests.support import ROOT, random_game

CASES = int(os.environ.get("FUZZ_CASES", 150))
WORDS = [
    *(bytes([byte]) for byte in b"\0\xff\n\r\t \"'\\{}[]():;,.=#%/-+|0"),
    *b"nan inf -1 1e999 1e308 -1e308 1e-320 1/0 0.5 99999999999999999999 true null [] [[]] {} Total".split(),
    *"é \u0663 \u00b2 \u2028 \ufeff".encode().split(),
    b"",
    b'""',
    b"9" * 5000,
]
WRITTEN = {
    "outcomes.nfg": 'NFG 1 R "t" {"a" "b"} {2 2} "c" {{"x" 1, 2} {"" 1/2 4} {"y" 5 6,} {"" 0 1}} 1 2 0 4',
    "semicolons.csv": "Title\nbid;1;2;3\n1;0,5;1.200,5;3\n2;(4);5;6\n3;7;8;9\n",
    "spaces.txt": "a b\nx 1 2\ny 3 4\n",
    "numbers.csv": "1,2\n3,4\n",
    "numbered.csv": "a1,a2,u1,u2\n1,0,1,2\n0,0,3,4\n",
    "winners.csv": "a,b,winner,games\nx,y,a,3\ny,z,tie,1\nz,x,b,2\ny,x,b,2\n",
    "records.csv": ",x,y,z\nx,-,7-3,4-6\ny,3-7,-,8-2\nz,6-4,2-8,-\n",
    "triangle.csv": ",x,y,z\nx,,.7,.4\ny,,,.8\nz,,,\n",
    "blocks.txt": "2 2\n\n3 0\n5 1\n\n3 5\n0 1\n",
    "egta.json": '{"players": {"r": 2}, "strategies": {"r": ["x", "y"]}, '
    '"profiles": [{"r": [["x", 2, [1, 2]]]}, {"r": [["x", 1, 4], ["y", 1, 0]]}]}',
    "empirical.json": '{"kind": "empirical", "action_labels": [["x", "y"], ["x", "y"]], "even": 0.5, '
    '"profiles": [[0, 1]], "counts": [4], "means": [[1, -1]], "scatter": [[0, -1]], "roles": ["r", "r"]}',
    "convex.json": '{"kind": "quadratic", "slopes": [[1, 2]], "hessians": [[[-1, 0], [0, -1]]], '
    '"players": [{"set": "box", "low": [0, 0], "high": 1}]}',
    "experiment.json": '{"rounds": 5, "seed": 1, "learners": "exp3:step=0.1", "delays": [2, "pareto:1.5"], '
    '"game": {"kind": "finite", "payoffs": [[[1]], [[2]]], "action_labels": [["a"], ["b"]]}}',
}
SAVED = [f"saved.{suffix}" for suffix in ["gam", "game", "npy", "npz", "tsv", "json"]]
COPIED = [
    "shapley.nfg",
    "league.csv",
    "price_war.csv",
    "matches.csv",
    "network.toml",
    "saddle.toml",
    "experiment.toml",
]


def damaged(content, rng):
    pieces = re.findall(rb'"\w*"|[\w.]+|.', content, re.DOTALL)
    for _ in range(rng.choice([1, 1, 2, 5])):
        start, other = rng.randrange(len(pieces) + 1), rng.randrange(len(pieces) + 1)
        new = rng.choice(
            [[rng.choice(WORDS)]] * 3 + [pieces[other : other + rng.randrange(9)], [rng.randbytes(1)]]
        )
        pieces[start : start + rng.choice([0, 1, 1, 1, 1, 4, 999])] = new
    return b"".join(pieces)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", [*WRITTEN, *SAVED, *COPIED])
def test_a_damaged_file_raises_only_input_errors(tmp_path, name):
    file, rng = tmp_path / name, random.Random(name)
    shutil.copy(ROOT / "games" / "network.toml", tmp_path)
    if name in SAVED:
        eq.save_game(random_game((2, 3)), file)
    else:
        text = WRITTEN.get(name) or re.sub("(?m)^#.*\n", "", (ROOT / "games" / name).read_text())
        file.write_text(text)
    load = load_experiment if name.startswith("experiment") else eq.load_game
    content = file.read_bytes()
    load(file)
    for _ in range(CASES):
        file.unlink()
        file.write_bytes(damaged(content, rng))
        with contextlib.suppress(eq.InputError):
            load(file)

"""Games and data that several test modules use."""

import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import strategies as st

import eqlearn as eq
from eqlearn.cli import cli

ROOT = Path(__file__).parents[1]
DATA = ROOT.parent / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the collection of public game files is absent")

seeds = st.integers(0, 2**32)
shapes = st.lists(st.integers(1, 4), min_size=1, max_size=4).map(tuple)


def random_game(shape, seed=0):
    """Each player's payoffs have their own scale and offset."""
    rng = np.random.default_rng(seed)
    return eq.FiniteGame([rng.normal(rng.normal(0, 5), rng.uniform(0.5, 3), shape) for _ in shape])


def public_files(*formats):
    """The names and expected numbers of the public game files in these formats, or in all."""
    expected = json.loads((DATA / "expected.json").read_text()) if DATA.is_dir() else {}
    return {name: entry for name, entry in expected.items() if not formats or entry["format"] in formats}


def run_cli(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)

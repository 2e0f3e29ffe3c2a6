import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

import eqlearn as eq
from eqlearn.core.archive import write_archive
from tests.engine.scenarios import RESULTS, matrix, network, saddle
from tests.slow import assert_same, game_of, noisy
from tests.support import ROOT, random_game, run_cli


@pytest.fixture
def path(tmp_path):
    return tmp_path / "result.npz"


@pytest.mark.parametrize("name", [name for name in RESULTS if "nash" not in name])
def test_a_saved_result_comes_back_the_same(name, path):
    (result := RESULTS[name]()).save(path)
    assert_same(eq.load_run(path), result)
    assert repr(eq.load_run(path)) == repr(result)


ZERO_SUM = {
    "matrix": matrix,
    "network": network,
    "saddle": saddle,
    "simulator": lambda: game_of(lambda profile, rng: [(share := noisy(profile, rng)[0]), 1 - share]),
}


@pytest.mark.parametrize("name", ZERO_SUM)
def test_a_saved_nash_equilibrium_comes_back_the_same_and_can_be_plotted(name, path):
    def texts(result):
        panels = result.plot(Figure().subplots())
        return [(ax.get_title(), ax.get_ylabel(), ax.get_legend_handles_labels()[1]) for ax in panels]

    (result := eq.approximate_nash(ZERO_SUM[name](), 0.2, rng=0)).save(path)
    loaded = eq.load_run(path)
    assert_same(replace(loaded, game=None), replace(result, game=None))
    assert (texts(loaded), loaded._repr_html_()) == (texts(result), result._repr_html_())
    with pytest.raises(eq.EqlearnError):
        eq.duality_gap(loaded.game, loaded.strategies)


@pytest.mark.parametrize("name", ["game.nfg", "work"])
def test_the_saved_result_overwrites_neither_the_game_nor_the_checkpoint(name, tmp_path):
    eq.save_game(random_game((3, 4)), source := tmp_path / "game.nfg")
    found = run_cli("cce", source, "--checkpoint", tmp_path / "work", "--save", tmp_path / name)
    assert (found.exit_code, "would overwrite" in found.stderr) == (2, True)
    assert eq.load_game(source).shape == (3, 4)


def test_the_saved_run_of_version_1_still_opens():
    run = eq.load_run(ROOT / "tests" / "fixtures" / "run-1.npz")
    assert (run.rounds, run.feedback.missing.tolist()) == (20, [3, 3])
    pennies = eq.FiniteGame.zero_sum([[1, -1], [-1, 1]])
    assert eq.cce_gap(pennies, run.distribution).value == pytest.approx(run.history.pooled_gap[-1])


def test_loading_builds_only_results_and_unpickles_nothing(path):
    write_archive(path, "result", {"result": {"Popen": {"args": "true"}}}, {})
    with pytest.raises(eq.InputError, match="no result that this release knows"):
        eq.load_run(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("header.json", json.dumps({"format": "eqlearn result", "version": 1}))
        with archive.open("0.npy", "w") as member:
            np.save(member, np.array([{}]))
    with pytest.raises(eq.InputError, match="Object arrays cannot be loaded"):
        eq.load_run(path)
    write_archive(path, "checkpoint", {}, {})
    with pytest.raises(eq.InputError, match="holds an eqlearn checkpoint"):
        eq.load_run(path)

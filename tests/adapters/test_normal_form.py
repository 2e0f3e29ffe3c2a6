import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import eqlearn as eq
from tests.adapters.support import asymmetric, profiles
from tests.support import DATA, ROOT, needs_data, public_files, random_game


@pytest.fixture
def gambit():
    return pytest.importorskip("pygambit", minversion="17.0.0b1")


def test_no_other_library_is_imported():
    peers = "{'pyspiel', 'nashpy', 'quantecon', 'pygambit', 'pettingzoo', 'numba', 'networkx'}"
    code = f"import sys, eqlearn.adapters; assert not {peers} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)


@pytest.mark.parametrize("library", ["openspiel", "nashpy", "quantecon", "gambit"])
def test_the_wrong_kind_of_object_is_named(library):
    with pytest.raises(eq.InputError, match=r"expected .* not a list"):
        getattr(eq.adapters, f"from_{library}")([[1]])


def test_nashpy():
    nashpy, game = pytest.importorskip("nashpy"), random_game((2, 3))
    theirs = nashpy.Game(*game.payoffs)
    ours = eq.adapters.from_nashpy(theirs)
    assert ours.payoffs[:, 1, 2] == pytest.approx(theirs[[0, 1], [0, 0, 1]])
    assert eq.nash_gap(ours, next(theirs.support_enumeration())).value < 1e-9


@asymmetric
def test_quantecon(game):
    theirs = pytest.importorskip("quantecon").game_theory.NormalFormGame(game.shape)
    for profile in np.ndindex(game.shape):
        theirs[profile] = game.payoffs[:, *profile]
    assert np.array_equal(eq.adapters.from_quantecon(theirs).payoffs, game.payoffs)


def test_quantecon_polymatrix():
    rng, shape = np.random.default_rng(0), (2, 3, 4)
    matrices = {(i, j): rng.random((shape[i], shape[j])) for i, j in [(0, 1), (1, 0), (2, 0), (1, 2)]}
    theirs = pytest.importorskip("quantecon").game_theory.PolymatrixGame(matrices, shape)
    ours = eq.adapters.from_quantecon(theirs)
    table = theirs.to_nfg()
    assert len(ours.edges) == 4
    assert np.allclose(ours.payoffs_at(profiles(ours)), [table[own] for own in np.ndindex(shape)])


@asymmetric
def test_gambit(gambit, game):
    theirs = gambit.StrategicGame.from_arrays(*game.payoffs, title="Three")
    ours = eq.adapters.from_gambit(theirs)
    assert np.array_equal(ours.payoffs, game.payoffs)
    assert (ours.title, ours.action_labels[0][:2]) == ("Three", ("1", "2"))


def test_gambit_16_has_objects_for_players_and_strategies():
    strategies = [SimpleNamespace(label=label) for label in "ab"]
    players = [SimpleNamespace(label="Ann", strategies=strategies)]
    ours = eq.adapters.from_gambit(SimpleNamespace(title="", players=players, to_arrays=lambda: [[1, 2]]))
    assert (ours.player_labels, ours.action_labels) == (("Ann",), (("a", "b"),))


def test_gambit_reads_what_we_write(gambit, tmp_path):
    labels = [["é", " two  spaces "], ["back\\", 'a "b"', "line\nbreak"], ["", "x", "x", "100%"]]
    payoffs = random_game((2, 3, 4)).payoffs * np.array([1e-30, 1, 1e30]).reshape(3, 1, 1, 1)
    eq.save_game(eq.FiniteGame(payoffs, ["é", "a", "a"], labels, "日本\\"), tmp_path / "game.nfg")
    theirs = gambit.read_nfg(str(tmp_path / "game.nfg"))
    assert np.array_equal(eq.adapters.from_gambit(theirs).payoffs, payoffs)


@needs_data
def test_gambit_reads_our_copies_of_the_public_files(gambit, tmp_path):
    for name, expected in public_files().items():
        if "malformed" not in expected:
            game = eq.load_game(DATA / name)
            eq.save_game(game, tmp_path / "game.nfg")
            theirs = gambit.read_nfg(str(tmp_path / "game.nfg"))
            assert np.array_equal(eq.adapters.from_gambit(theirs).payoffs, game.payoffs), name
